// Switches between the three views, and keeps them in step with the index.

import { call } from "./api.js";
import { nextPhoto, stopCollecting } from "./collect.js";
import { pad } from "./desk.js";
import { byId, counted, reporting } from "./dom.js";
import { BLANK } from "./pad.js";
import { showPairs, sourceOf } from "./pairs.js";
import { showFilters } from "./search.js";

let view = null;
let searchSketch = BLANK;
let latest = 0;

const showIndex = reporting(async () => {
  const ticket = ++latest;
  const info = await call("info");
  if (ticket !== latest) return;
  byId("summary").textContent = `${counted(info.photos, "photo")} · learned from ${sourceOf(info.model)}`;
  byId("pair-count").textContent = info.pairs || "";
  showFilters(info);
  await showPairs(info);
});

function showView() {
  if (view === "search") searchSketch = pad.sketch;
  view = ["collect", "pairs"].find((name) => location.hash === `#${name}`) ?? "search";
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  byId("desk").hidden = view === "pairs";
  stopCollecting();
  if (view === "collect") nextPhoto();
  if (view === "search") pad.reset(searchSketch);
  showIndex();
}

addEventListener("hashchange", showView);
addEventListener("indexchange", showIndex);
addEventListener("focus", showIndex);
showView();
