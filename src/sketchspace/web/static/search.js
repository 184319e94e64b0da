// The search view: results for what is asked, or for a photo chosen from them.

import { call, deletePair, fetched, photoUrl, savePair } from "./api.js";
import { pad } from "./desk.js";
import { byId, caption, element, fitFrame, once, placeBox, say, toast } from "./dom.js";
import { asked, mirrors } from "./filters.js";
import { askedPhoto } from "./photo.js";
import { priceOf } from "./products.js";
import { closeViewer, enlarge, showViewer, viewed } from "./viewer.js";

const PAGE = 30;
const RETRY_MS = 3000;
const grid = byId("results");

let asking = null;
let retrying;
let shownDetour;

// {route: "similar" | "sketches", photo} while an indexed photo is the query.
const detour = () => history.state?.detour;
const canPair = () => !pad.isOnlyDots && !document.body.classList.contains("visitor");

export async function refresh(offset = 0) {
  asking?.abort(); // A late answer never replaces a newer one.
  clearTimeout(retrying);
  if (grid.closest("section").hidden) return;
  const { signal } = (asking = new AbortController());
  shownDetour = JSON.stringify(detour());
  grid.ariaBusy = byId("more").disabled = true;
  byId("back").hidden = !detour();
  const view = await fetchView(offset, signal).catch((error) => ({ title: "Matches", cards: [], error }));
  if (signal.aborted) return;
  grid.ariaBusy = byId("more").disabled = false;
  byId("results-title").textContent = view.title;
  const trouble = view.error?.message ?? view.warnings?.join(" ");
  say(byId("status"), trouble || view.status, Boolean(trouble));
  byId("retry").hidden = !view.error?.passing;
  if (view.error?.passing) {
    retrying = setTimeout(() => dispatchEvent(new Event("retry")), RETRY_MS);
    return;
  }
  grid.classList.toggle("ranked", Boolean(view.ranked));
  byId("more").hidden = !view.ranked && !view.paged || view.cards.length < PAGE;
  if (offset) {
    grid.append(...view.cards);
    view.cards[0]?.querySelector("button")?.focus({ preventScroll: true });
    return;
  }
  grid.replaceChildren(...view.cards);
  if (grid.getBoundingClientRect().top < 0) scrollTo({ top: 0 });
}

async function fetchView(offset, signal) {
  const query = { k: PAGE, offset, ...asked() };
  const cardsOf = (results, card = photoCard) => results.map((found, n) => card(found, offset + n + 1));
  if (detour()?.route === "sketches") {
    const { photo } = detour();
    const { results } = await call(`photos/${photo.id}/sketches`, { query: { k: PAGE }, signal });
    const status = results.length ? "Best first." : "No sketches are collected yet.";
    return { title: `Sketches like ${photo.path}`, status, cards: cardsOf(results, sketchCard) };
  }
  if (detour()) {
    const { photo } = detour();
    const { results, warnings } = await call(`photos/${photo.id}/similar`, { query: { ...query, box: photo.box?.join(",") }, signal });
    const status = results.length || offset ? "Best first." : "There are no other photos here.";
    return { title: `Photos like ${photo.product?.title ?? photo.path}`, status, warnings, ranked: true, cards: cardsOf(results) };
  }
  const photo = askedPhoto();
  const ranked = Boolean(!pad.isBlank || photo || query.text || query.color);
  const sketch = pad.isBlank ? null : pad.sketch;
  if (!ranked && !query.where.length && !query.folder && !document.body.classList.contains("shop")) {
    const { photos } = await call("photos", { query: { k: PAGE }, signal });
    const status = "Draw one of these, or try the example. Matches appear after every stroke.";
    return { title: "From your catalogue", status, cards: cardsOf(photos) };
  }
  if (!ranked && !query.where.length && !query.folder) query.where.push("product");
  Object.assign(query, { box: photo?.box, mirror: mirrors() ? "" : false });
  const { results, warnings } = await call("search", { method: "POST", query, sketch, photo: photo?.file, signal });
  let status = `Best first.${canPair() ? " “This is it” saves a pair to learn from." : ""}`;
  if (!ranked) status = "Draw, or type some words, to search among these.";
  if (!results.length && !offset) status = "Nothing matches. Try fewer filters or other words.";
  // The page has its own switch between a sketch and a photo.
  const others = warnings.filter((warning) => !warning.includes("(--photo)"));
  return { title: ranked ? "Matches" : "From your catalogue", status, warnings: others, ranked, paged: true, cards: cardsOf(results) };
}

async function confirm(photo) {
  closeViewer();
  const pair = await savePair(pad.sketch, photo);
  toast(`Saved your sketch with ${photo.path}.`, { undo: () => deletePair(pair).then(() => toast("The pair was deleted.")) });
}

function photoCard(photo, rank) {
  const picture = element("img", { src: photoUrl(photo.id, 320), alt: photo.path, draggable: false, onload: fitFrame });
  const frame = element("span", { className: "frame" }, picture, placeBox(element("span", { className: "box" }), photo.box));
  picture.onerror = () => fetched(picture.src).catch((error) => frame.replaceWith(element("small", {}, error.message)));
  const open = element("button", { className: "open stage", title: "Enlarge", onclick: (click) => enlarge(photo, click) }, frame);
  const card = element("li", { className: "card" }, element("span", { className: "rank" }, rank), open);
  card.append(photo.product ? caption(photo.product.title, priceOf(photo.product), true) : caption(photo.path));
  if (photo.product?.availability === "out_of_stock") card.append(element("small", { className: "stock" }, "Sold out"));
  if (canPair()) card.append(element("button", { onclick: once(() => confirm(photo)) }, "This is it"));
  return card;
}

function sketchCard(pair) {
  const picture = element("img", { src: `api/pairs/${pair.id}/sketch`, alt: `A sketch of ${pair.path}` });
  return element("li", { className: "card" }, picture, caption(pair.path));
}

// After Back or Forward within this view.
export function followHistory() {
  showViewer();
  if (JSON.stringify(detour()) !== shownDetour) refresh();
}

for (const route of ["similar", "sketches"]) {
  byId(`viewer-${route}`).onclick = () => {
    history.replaceState({ detour: { route, photo: viewed() } }, "");
    followHistory();
    byId("back").focus();
  };
}

function backToSketch() {
  if (detour()) history.pushState(null, "");
  refresh();
}

pad.addEventListener("change", () => { byId("viewer-pair").hidden = !canPair(); });
addEventListener("sketchchange", backToSketch);
addEventListener("querychange", () => refresh());
byId("back").onclick = backToSketch;
byId("more").onclick = () => refresh(grid.childElementCount);
byId("retry").onclick = () => dispatchEvent(new Event("retry"));
byId("viewer-pair").onclick = once(() => confirm(viewed()));
