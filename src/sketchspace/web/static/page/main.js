// @ts-check
// Switches between the views, and keeps them in step with the index and the browser's history.

import { call } from "../api.js";
import { counted, dismissToast, progressOf, reporting } from "../dom.js";
import { followLibrary } from "../folders.js";
import { showPairs, sourceOf } from "../pairs.js";
import { loadBoards } from "../pinning.js";
import { followSession } from "../session.js";
import { board, showBoard } from "./board.js";
import { showChips } from "./chips.js";
import { exercise, followCollecting } from "./collect.js";
import { lendDesk } from "./desk.js";
import { all, find } from "./elements.js";
import { offerFilters } from "./filters.js";
import { client, comeBack, results } from "./results.js";
import { page, queryKey, store } from "./state.js";
import { reel, showViewer } from "./viewer.js";

const WATCH_MS = 3000;
const { classList: is } = document.body;

let turn = 0;
let watching = 0;
let wasIndexing = false;
let shownKey = "";

/** @param {any} progress Of an update that the server did not start. */
function showProgress(progress) {
  const stopped = "Indexing has stopped; run sketchspace index to go on.";
  find("#indexing").textContent = progress ? (progress.running ? progressOf(progress) : stopped) : "";
  if (progress?.running) watching = setTimeout(showIndex, WATCH_MS);
  // Results that moved with every batch could not be clicked, so they wait for the end.
  if (wasIndexing && !progress) comeBack();
  wasIndexing = Boolean(progress);
}

async function showIndex() {
  const ticket = ++turn;
  clearTimeout(watching);
  const info = await call("info").catch((error) => ({ error })); // A search says when the server is away.
  if (info.error?.status === 401) return location.reload(); // The page then asks for the token.
  if (!info.error) followSession(info);
  // Under `sketchspace open`, the page is there before the index is.
  if (info.kept || info.error?.status) await followLibrary();
  if (ticket !== turn) return;
  const isFirst = !page.info.spaces.length;
  is.toggle("empty", Boolean(info.error) && is.contains("kept") && !page.info.library);
  if (!info.error || is.contains("kept")) is.remove("unidentified");
  if (info.error) return;
  page.info = info;
  const size = [info.products && counted(info.products, "product"), counted(info.photos, "photo")];
  const learned = info.owner && `learned from ${sourceOf(info.model)}`;
  find("#summary").textContent = [...size, learned].filter(Boolean).join(" · ");
  find("#pair-count").textContent = info.pairs || "";
  find("#numbers-link").hidden = !info.analytics;
  if (!info.kept) showProgress(info.progress);
  is.toggle("visitor", !info.owner);
  is.toggle("library", info.library);
  offerFilters();
  showChips();
  if (isFirst) showView(true);
  await Promise.all([info.owner && reporting(showPairs)(info), info.library && reporting(loadBoards)()]);
}

function wantedView() {
  if (is.contains("empty")) return "folders";
  const { owner, library } = page.info;
  const isThere = { collect: owner, pairs: owner, boards: library, folders: is.contains("kept") };
  return Object.entries(isThere).find(([name, there]) => there && location.hash === `#${name}`)?.[0] ?? "search";
}

function showView(isAfresh = false) {
  if (queryKey() !== store.key) store.open(queryKey());
  const isOther = isAfresh || page.view !== wantedView();
  page.view = document.body.dataset.showing = wantedView();
  for (const part of all("[data-view]")) part.hidden = !part.dataset.view?.split(" ").includes(page.view);
  for (const link of all("[data-for]"))
    link.ariaCurrent = link.dataset.for?.split(" ").includes(page.view) ? "page" : null;
  if (isOther) {
    lendDesk(page.view === "collect" ? exercise : store);
    followCollecting();
    showBoard();
    if (page.view === "pairs" || page.view === "boards") showIndex();
  }
  if (isOther || shownKey !== store.key) comeBack();
  shownKey = store.key;
  showViewer();
}

Object.assign(reel, {
  photos: () => (page.view === "boards" ? board : results).cards.map(({ photo }) => photo),
  hasMore: () => page.view === "search" && client.answer.hasMore,
  more: () => client.more(),
});
for (const type of ["pointerdown", "keydown", "change", "drop", "paste", "hashchange"]) {
  addEventListener(type, () => dismissToast(), { capture: true });
}
addEventListener("close", () => document.body.append(find("#toast")), { capture: true });
addEventListener("popstate", () => showView());
addEventListener("indexchange", showIndex);
addEventListener("focus", showIndex);
addEventListener("photoschange", () => showIndex().then(comeBack));
addEventListener("retry", () => Promise.all([showIndex(), client.retry()]));
// Drawing need not wait for the server.
lendDesk(location.hash === "#collect" ? exercise : store);
showChips();
showIndex().then(() => showView());
