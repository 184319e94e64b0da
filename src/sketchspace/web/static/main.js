// Switches between the views, and keeps them in step with the index.

import { followSession } from "./session.js"; // First, so that no view reads an earlier session's history.
import { call } from "./api.js";
import { showBoard } from "./boards.js";
import { hasLibrary } from "./cards.js";
import { startCollecting, stopCollecting } from "./collect.js";
import { handDeskTo, pad } from "./desk.js";
import { byId, counted, dismissToast, progressOf, reporting } from "./dom.js";
import { showFilters } from "./filters.js";
import { followLibrary } from "./folders.js";
import { showPairs, sourceOf } from "./pairs.js";
import { loadBoards } from "./pinning.js";
import { comeBack, followHistory, visit } from "./search.js";
import { offerThings } from "./things.js";
import { showViewer } from "./viewer.js";

const WATCH_MS = 3000;
const { classList: is } = document.body;

let view = null;
let switching = false;
let latest = 0;
let watching;
let wasIndexing = false;

function showProgress(progress) {
  const stopped = "Indexing has stopped; run sketchspace index to go on.";
  byId("indexing").textContent = progress ? (progress.running ? progressOf(progress) : stopped) : "";
  if (progress?.running) watching = setTimeout(showIndex, WATCH_MS);
  // Results that moved with every batch could not be clicked, so they wait for the end.
  if (wasIndexing && !progress) comeBack();
  wasIndexing = Boolean(progress);
}

async function showIndex() {
  const ticket = ++latest;
  clearTimeout(watching);
  const info = await call("info").catch((error) => ({ error })); // A search says when the server is away.
  if (info.error?.status === 401) return location.reload(); // The page then asks for the token.
  if (!info.error) followSession(info);
  // Under `sketchspace open`, the page is there before the index is.
  if (info.kept || info.error?.status) await followLibrary();
  if (ticket !== latest) return;
  const wasEmpty = is.contains("empty");
  is.toggle("empty", Boolean(info.error) && is.contains("kept") && !hasLibrary());
  if (!info.error || is.contains("kept")) is.remove("unidentified");
  if (info.error) return;
  const size = info.products ? `${counted(info.products, "product")} · ${counted(info.photos, "photo")}` : counted(info.photos, "photo");
  byId("summary").textContent = info.owner ? `${size} · learned from ${sourceOf(info.model)}` : size;
  if (!info.kept) showProgress(info.progress);
  byId("pair-count").textContent = info.pairs || "";
  byId("numbers-link").hidden = !info.analytics;
  is.toggle("visitor", !info.owner);
  is.toggle("library", info.library);
  is.toggle("shop", info.products > 0);
  visit.follow(info);
  showFilters(info);
  offerThings(info);
  if (wasEmpty) showView();
  await Promise.all([info.owner && reporting(showPairs)(info), info.library && reporting(loadBoards)()]);
}

function wantedView() {
  if (is.contains("empty")) return "folders";
  const isThere = { collect: !is.contains("visitor"), pairs: !is.contains("visitor"), boards: hasLibrary(), folders: is.contains("kept") };
  return Object.keys(isThere).find((name) => isThere[name] && location.hash === `#${name}`) ?? "search";
}

function showView() {
  if (view === wantedView()) return followHistory();
  view = wantedView();
  const hasDesk = view === "search" || view === "collect";
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  byId("desk").hidden = !hasDesk;
  stopCollecting();
  switching = true;
  if (hasDesk) handDeskTo(view);
  switching = false;
  if (view === "collect") startCollecting();
  if (view === "pairs" || view === "boards") showIndex();
  showBoard();
  showViewer();
  comeBack();
}

pad.addEventListener("change", () => view === "search" && !switching && dispatchEvent(new CustomEvent("sketchchange", { detail: "pad" })));
pad.addEventListener("begin", () => dismissToast({ evenUndo: true }));
for (const type of ["pointerdown", "keydown", "change", "drop", "paste", "hashchange"]) addEventListener(type, () => dismissToast(), { capture: true });
addEventListener("close", () => document.body.append(byId("toast")), { capture: true });
addEventListener("popstate", showView);
addEventListener("indexchange", showIndex);
addEventListener("focus", showIndex);
addEventListener("photoschange", () => showIndex().then(comeBack));
addEventListener("retry", () => Promise.all([showIndex(), comeBack()]));
handDeskTo(location.hash === "#collect" ? "collect" : "search"); // Drawing need not wait for the server.
showIndex().then(showView);
