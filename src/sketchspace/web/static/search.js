// The search view: results for what is asked, or for a photo chosen from them.

import { call } from "./api.js";
import { hasLibrary, photoCard } from "./cards.js";
import { pad } from "./desk.js";
import { byId, caption, element, once, say } from "./dom.js";
import { asked, chooseColour, mirrors } from "./filters.js";
import { canPair, markButton } from "./marks.js";
import { recall, remember } from "./memory.js";
import { askedPhoto } from "./photo.js";
import { pinButton } from "./pinning.js";
import { session } from "./session.js";
import { askedMarks, dropMissing, hasMarks, steeringButtons } from "./steering.js";
import { askedDrawing, showFound } from "./things.js";
import { enlarge, paging, showSteps, showViewer, viewed } from "./viewer.js";
import { Visit } from "./visit.js";

const PAGE = 30;
const MOST_RESTORED = 3000;
const RETRY_MS = 3000;
const REST_MS = 400;
const grid = byId("results");
export const visit = new Visit("page");

let asking = null;
let retrying;
let showsDraft = false;
let shownDetour;
let settled = null; // The name of the list on show, unless another is on its way.
// For the search and each detour from it: how many results were loaded, and how far down.
let places = recall("places", {});

// {route: "similar" | "sketches", photo} while an indexed photo is the query.
const detour = () => history.state?.detour;
const listName = () => JSON.stringify(detour() ?? null);
const loaded = () => grid.querySelectorAll(":scope > :not(.member)").length;
const isKept = () => document.body.classList.contains("kept");

function keepPlace(more = {}) {
  if (settled !== listName() || grid.closest("section").hidden) return;
  places[settled] = { ...places[settled], count: loaded(), top: scrollY, ...more };
}

// Shows the list as it was left.
export const comeBack = () => refresh(0, places[listName()]);

function askAfresh(draft) {
  places = {};
  refresh(0, null, draft);
}

function refineAtRest() {
  retrying = setTimeout(() => (pad.isDrawing ? refineAtRest() : refresh()), REST_MS);
}

async function refresh(offset = 0, place = null, draft = false) {
  asking?.abort(); // A late answer never replaces a newer one.
  clearTimeout(retrying);
  if (grid.closest("section").hidden) return;
  const { signal } = (asking = new AbortController());
  shownDetour = JSON.stringify(detour());
  if (!offset) settled = null;
  const k = Math.min(Math.max(place?.count ?? 0, PAGE), MOST_RESTORED);
  dispatchEvent(new Event("searching"));
  byId("more").disabled = true;
  grid.ariaBusy = draft || !showsDraft; // A draft stays bright while it is refined.
  byId("back").hidden = !detour();
  const view = await fetchView({ k: document.body.classList.contains("visitor") ? Math.min(k, 90) : k, offset, draft: draft || "", ...asked(), ...askedMarks() }, place, signal).catch((error) => ({ title: "Matches", cards: [], error }));
  const hasDropped = view.error?.status === 404 && await dropMissing();
  if (signal.aborted) return;
  if (hasDropped) return refresh(offset, place);
  grid.ariaBusy = false;
  byId("more").disabled = showsDraft = Boolean(view.draft);
  if (showsDraft) refineAtRest();
  byId("results-title").textContent = view.title;
  const notice = view.notices?.find(({ code }) => code === "weak_match")?.message;
  const trouble = view.error?.message ?? view.notices?.filter(({ code }) => code !== "weak_match").map(({ message }) => message).join(" ");
  say(byId("status"), [notice, trouble].filter(Boolean).join(" ") || view.status, Boolean(trouble));
  byId("status").classList.toggle("weak", Boolean(notice));
  if (view.things) showFound(view.things);
  offerColour(view.wash);
  byId("retry").hidden = !view.error?.passing;
  if (view.error?.passing) {
    retrying = setTimeout(() => dispatchEvent(new Event("retry")), RETRY_MS);
    return;
  }
  grid.classList.toggle("ranked", Boolean(view.ranked));
  byId("more").hidden = !view.ranked && !view.paged || view.cards.length < PAGE || view.cards.length % PAGE > 0;
  for (const card of offset ? view.cards : []) card.classList.add("arriving");
  if (offset) grid.append(...view.cards);
  else replaceCards(view.cards);
  if (place) scrollTo({ top: place.top });
  else if (!offset && grid.getBoundingClientRect().top < 0) scrollTo({ top: 0 });
  settled = listName();
  keepPlace({ random: view.random });
  showSteps();
  return view.cards;
}

// The keyboard keeps its place: on the same button of the same photo, or else of the one in its stead.
function replaceCards(cards) {
  const [button, card] = [document.activeElement, document.activeElement.closest("#results .card")];
  const next = cards.find(({ photo }) => photo?.id === card?.photo?.id) ?? cards[[...grid.children].indexOf(card)];
  grid.replaceChildren(...cards);
  if (card && button.className) next?.querySelector(`.${button.classList[0]}`)?.focus({ preventScroll: true });
}

function offerColour(wash) {
  Object.assign(byId("use-wash"), { hidden: !wash, onclick: () => chooseColour(wash) }).style.borderLeft = `.6rem solid ${wash}`;
}

async function fetchView(query, place, signal) {
  const { offset } = query;
  const cardsOf = (results, card = resultCard) => results.map((found, n) => card(found, offset + n + 1));
  if (detour()?.route === "sketches") {
    const { photo } = detour();
    const { results } = await call(`photos/${photo.id}/sketches`, { query: { k: PAGE }, signal });
    const status = results.length ? "Best first." : "No sketches are collected yet.";
    return { title: `Sketches like ${photo.path}`, status, cards: cardsOf(results, sketchCard) };
  }
  if (detour()) {
    const { photo } = detour();
    const { results, notices } = await call(`photos/${photo.id}/similar`, { query: { ...query, box: photo.box?.join(","), visit: visit.id }, signal });
    const status = results.length || offset ? "Best first." : "There are no other photos here.";
    return { title: `Photos like ${photo.product?.title ?? photo.path}`, status, notices, ranked: true, cards: cardsOf(results) };
  }
  const photo = askedPhoto();
  const { sketch, things, color } = askedDrawing();
  const ranked = Boolean(sketch || photo || query.text || query.color || query.like.length);
  const isUnasked = !ranked && !query.where.length && !query.folder;
  const isShop = document.body.classList.contains("shop");
  if (isUnasked && !isShop && !isKept() && !hasMarks() && !query.without) {
    const { photos } = place?.random ? await recalled(place.random, signal) : await call("photos", { query: { k: PAGE }, signal });
    const status = "Draw one of these, or try the example. Matches appear after every stroke.";
    return { title: "From your catalogue", status, random: photos, cards: cardsOf(photos) };
  }
  if (isUnasked) query.where.push(isShop ? "product" : "folder=/");
  Object.assign(query, { things, color: query.color || color, box: photo?.box, mirror: mirrors() ? "" : false, visit: visit.id });
  const { results, notices, ...told } = await call("search", { method: "POST", query, sketch, photo: photo?.file, signal });
  let status = `Best first.${canPair() ? " “This is it” saves a pair to learn from." : ""}`;
  if (!ranked) status = "Draw, or type some words, to search among these.";
  if (!results.length && !offset) status = "Nothing matches. Try fewer filters or other words.";
  // The page has its own switch between a sketch and a photo.
  const others = notices.filter(({ code }) => code !== "sketch_is_photo");
  return { title: ranked ? "Matches" : "From your catalogue", status, notices: others, ...told, wash: !query.color && told.wash, ranked, paged: true, cards: cardsOf(results) };
}

async function recalled(photos, signal) {
  const known = hasLibrary() ? await call("details", { method: "POST", json: { photos: photos.map(({ path }) => path) }, signal }) : { photos };
  return known.photos.length === photos.length ? known : call("photos", { query: { k: PAGE }, signal });
}

function resultCard(found, rank) {
  // Whoever takes a stack's photo away wants the original, not an export of it.
  const photo = found.largest ? { ...found, ...found.largest, offline: false } : found;
  const card = photoCard(photo, (click) => {
    if (rank && grid.classList.contains("ranked")) visit.opened(photo, rank);
    enlarge(photo, click);
  });
  if (rank) card.prepend(element("span", { className: "rank" }, rank));
  if (hasLibrary()) card.append(pinButton(photo));
  if (photo.stack?.length > 1) card.append(stackButton(card, photo.stack.filter((path) => path !== photo.path)));
  card.append(steeringButtons(photo));
  if (canPair()) card.append(markButton(photo));
  return card;
}

// A stack opens in place: its other photos follow it in the grid.
function stackButton(card, others) {
  let members = [];
  const onclick = once(async () => {
    const { photos } = members.length ? { photos: [] } : await call("details", { method: "POST", json: { photos: others.slice(0, 1000) } });
    for (const member of members) member.remove();
    members = photos.map((photo) => resultCard(photo));
    for (const member of members) member.classList.add("member");
    card.after(...members);
    button.ariaExpanded = members.length > 0;
  });
  const title = `A stack of ${others.length + 1} photos`;
  const button = element("button", { className: "stack", title, ariaLabel: title, ariaExpanded: false, onclick }, `×${others.length + 1}`);
  return button;
}

function sketchCard(pair) {
  const picture = element("img", { src: `api/pairs/${pair.id}/sketch`, alt: `A sketch of ${pair.path}` });
  return element("li", { className: "card" }, picture, caption(pair.path));
}

// After Back or Forward within this view.
export function followHistory() {
  showViewer();
  if (JSON.stringify(detour()) !== shownDetour) comeBack();
}

for (const route of ["similar", "sketches"]) {
  byId(`viewer-${route}`).onclick = () => {
    history.replaceState({ detour: { route, photo: viewed() }, session }, "", location.hash === "#boards" ? "#search" : location.href);
    delete places[listName()];
    dispatchEvent(new Event("popstate"));
    byId("back").focus();
  };
}

function leaveDetour() {
  if (detour()) history.pushState(null, "");
}

paging.hasMore = () => byId("more").offsetParent !== null;
paging.more = () => refresh(loaded());
history.scrollRestoration = "manual"; // The browser would do it before the results are there.
addEventListener("scroll", () => keepPlace(), { passive: true });
addEventListener("click", () => keepPlace(), { capture: true });
addEventListener("pagehide", () => remember("places", places));
addEventListener("sketchchange", ({ detail }) => {
  leaveDetour();
  askAfresh(detail === "pad");
});
addEventListener("querychange", () => askAfresh());
byId("back").onclick = () => {
  leaveDetour();
  comeBack();
};
byId("more").onclick = async () => (await paging.more())?.[0]?.querySelector("button")?.focus({ preventScroll: true });
byId("retry").onclick = () => dispatchEvent(new Event("retry"));
// A library scrolls on by itself.
new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && isKept() && !byId("more").disabled && paging.more(), { rootMargin: "600px" }).observe(byId("more"));
