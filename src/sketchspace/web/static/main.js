// Switches between the three views, and keeps them in step with the index.

import { call } from "./api.js";
import { startCollecting, stopCollecting } from "./collect.js";
import { handDeskTo, pad } from "./desk.js";
import { byId, counted, reporting, timeLeft } from "./dom.js";
import { showFilters } from "./filters.js";
import { showPairs, sourceOf } from "./pairs.js";
import { followHistory, refresh } from "./search.js";
import { showViewer } from "./viewer.js";

const WATCH_MS = 3000;

let view = null;
let switching = false;
let latest = 0;
let watching;
let wasIndexing = false;

function progressOf({ progress }) {
  if (!progress) return "";
  if (!progress.running) return "Indexing has stopped; run sketchspace index to go on.";
  const { task, done, total, seconds_left: left } = progress;
  return `${task}: ${done.toLocaleString()} of ${total.toLocaleString()}${timeLeft(left)}`;
}

async function showIndex() {
  const ticket = ++latest;
  clearTimeout(watching);
  const info = await call("info").catch(() => null); // A search says when the server is away.
  if (!info || ticket !== latest) return;
  const size = info.products ? `${counted(info.products, "product")} · ${counted(info.photos, "photo")}` : counted(info.photos, "photo");
  byId("summary").textContent = info.owner ? `${size} · learned from ${sourceOf(info.model)}` : size;
  byId("indexing").textContent = progressOf(info);
  if (info.progress?.running) watching = setTimeout(showIndex, WATCH_MS);
  // Results that moved with every batch could not be clicked, so they wait for the end.
  if (wasIndexing && !info.progress) refresh();
  wasIndexing = Boolean(info.progress);
  byId("pair-count").textContent = info.pairs || "";
  document.body.classList.toggle("visitor", !info.owner);
  document.body.classList.toggle("shop", info.products > 0);
  showFilters(info);
  if (info.owner) await reporting(showPairs)(info);
}

function showView() {
  const wanted = document.body.classList.contains("visitor") ? null : ["collect", "pairs"].find((name) => location.hash === `#${name}`);
  if (view === (wanted ?? "search")) return followHistory();
  view = wanted ?? "search";
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  byId("desk").hidden = view === "pairs";
  stopCollecting();
  switching = true;
  if (view !== "pairs") handDeskTo(view);
  switching = false;
  if (view === "collect") startCollecting();
  if (view === "pairs") showIndex();
  showViewer();
  refresh();
}

pad.addEventListener("change", () => view === "search" && !switching && dispatchEvent(new Event("sketchchange")));
addEventListener("popstate", showView);
addEventListener("indexchange", showIndex);
addEventListener("focus", showIndex);
addEventListener("retry", () => showIndex().then(() => refresh()));
handDeskTo(location.hash === "#collect" ? "collect" : "search"); // Drawing need not wait for the server.
showIndex().then(showView);
