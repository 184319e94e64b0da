// @ts-check
// The results: it shows the client's answer, and keeps each query's place in them.

import { call } from "../api.js";
import { Client } from "../core/client.js";
import { icon } from "../core/icons.js";
import { isAsked, isEmpty, requestOf } from "../core/query.js";
import { element, once, say } from "../dom.js";
import { recall, remember } from "../memory.js";
import { pinButton } from "../pinning.js";
import { Card } from "./card.js";
import { pad } from "./desk.js";
import { button, find, iconButton, press } from "./elements.js";
import { showFeedback, toggleMark, togglePair } from "./feedback.js";
import { Grid } from "./grid.js";
import { page, store } from "./state.js";
import { fileOf } from "./uploads.js";
import { enlarge, showSteps } from "./viewer.js";

/** @typedef {import("../core/client.js").Hit} Hit */
/** @typedef {import("../core/client.js").Answer} Answer */

const PAGE = 60;
const MOST_RESTORED = 3000;
const RETRY_MS = 3000;
const HINTS = ["weak_match", "no_text_match"];
const list = find("#results");

/** @type {Map<string, Hit[]>} The other photos of each open stack. */
const opened = new Map();
/** @type {Hit[] | null} */
let shown = null;
/** @type {number | null} How far down the answer that is on its way is to be shown. */
let wantedTop = null;
let shownFor = "";
let retrying = 0;

export const client = new Client(store, {
  server: "",
  pageSize: () => PAGE,
  isCounted: () => page.info.analytics,
  isDrawing: () => pad.isDrawing,
  fileOf,
  show,
  async completed({ parameters, ...request }) {
    const isListing = !isAsked(store.state);
    const where = [...parameters.where, ...(isListing && page.info.products ? ["product"] : [])];
    return { ...request, parameters: { ...parameters, where, newest: isListing || "", explain: !isListing || "" } };
  },
});

export const results = new Grid(list, (photo, isLazy) => {
  const open = (/** @type {Hit} */ hit, /** @type {MouseEvent} */ click) => {
    client.opened(hit);
    enlarge(hit, click);
  };
  const card = new Card(photo, open, isLazy);
  if (page.info.library) card.actions.append(pinButton(photo));
  card.actions.append(
    iconButton("like", "More like this", () => toggleMark(card.photo, "like")),
    iconButton("unlike", "Less like this", () => toggleMark(card.photo, "unlike")),
    iconButton(
      "check",
      "This is it",
      once(() => togglePair(card.photo)),
      "mark",
    ),
  );
  // The second click of a double click would land on whatever has moved under the pointer.
  card.actions.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
  return card;
});

/** Shows the list as it was left. */
export function comeBack() {
  if (page.view !== "search") return;
  const { count, top } = recall(`place ${store.key}`, { count: 0, top: 0 });
  wantedTop = top;
  client.search(Math.min(count, MOST_RESTORED));
}

function keepPlace() {
  const { hits, isStale } = client.answer;
  if (page.view === "search" && wantedTop === null && !isStale)
    remember(`place ${store.key}`, { count: hits.length, top: scrollY });
}

/** @param {Hit} photo */
function stackButton({ stack = [], path, key = path }) {
  const onclick = once(async () => {
    const others = stack.filter((other) => other !== path).slice(0, 1000);
    if (!opened.delete(key))
      opened.set(key, (await call("details", { method: "POST", json: { photos: others } })).photos);
    await showCards(client.answer.hits);
    /** @type {HTMLElement | null | undefined} */
    const successor = results.cards.find(({ photo }) => photo.key === key)?.node.querySelector(".stack");
    successor?.focus({ preventScroll: true });
  });
  const title = `A stack of ${stack.length} photos`;
  return element(
    "button",
    { className: "stack", title, ariaLabel: title, ariaExpanded: opened.has(key), onclick },
    icon("stack"),
    `${stack.length}`,
  );
}

/** @type {(photo?: Hit) => string} */
const monthOf = (photo) =>
  photo?.fields?.taken
    ? new Date(photo.fields.taken).toLocaleDateString(undefined, { month: "short", year: "numeric" })
    : "";

/** @param {Hit[]} hits */
function showCards(hits) {
  // Whoever takes a stack's photo away wants the original, not an export of it.
  const photos = hits.flatMap((hit) => [
    hit.largest ? { ...hit, ...hit.largest, offline: false } : hit,
    ...(opened.get(hit.key ?? "") ?? []),
  ]);
  const isByDate = page.info.library && !isAsked(store.state);
  let month = "";
  return results.show(photos, ({ node, photo, badges, actions }) => {
    node.classList.toggle("member", !photo.key);
    if (isByDate && photo.key && monthOf(photo) !== month) {
      month = monthOf(photo);
      badges.prepend(element("span", { className: "month" }, month || "No date"));
    }
    if ((photo.stack?.length ?? 0) > 1) badges.append(stackButton(photo));
    showFeedback(actions, photo);
  });
}

/** @param {Answer} answer */
function showStatus({ hits, notices, wash, error }) {
  // The sketch's chip has its own switch to a photo.
  const told = error ? [] : notices.filter(({ code }) => code !== "sketch_is_photo");
  let usual = isAsked(store.state) ? "Best first" : "Draw, or add words, to search among these.";
  if (!hits.length)
    usual = isEmpty(store.state) ? "There are no photos yet." : "Nothing matches. Try fewer filters or other words.";
  const status = find("#status");
  say(status, error?.message ?? (told.map(({ message }) => message).join(" ") || usual), Boolean(error));
  status.classList.toggle(
    "weak",
    told.some(({ code }) => HINTS.includes(code)),
  );
  button("retry").hidden = !error?.passing;
  button("use-wash").hidden = !wash || Boolean(requestOf(store.state).parameters.color);
  button("use-wash").onclick = () => store.change({ color: wash });
  button("use-wash").style.borderLeft = `.6rem solid ${wash}`;
}

/** @param {Answer} answer */
async function show(answer) {
  const { hits, isBusy, isStale, isDraft, hasMore, error } = answer;
  clearTimeout(retrying);
  if (error?.passing && !isBusy) retrying = setTimeout(() => dispatchEvent(new Event("retry")), RETRY_MS);
  button("more").hidden = !hasMore || isStale;
  button("more").disabled = isBusy || isDraft;
  list.classList.toggle("stale", isStale && Boolean(error));
  if (isBusy) list.ariaBusy = "true";
  if (isBusy) return;
  showStatus(answer);
  if (!isStale && hits !== shown) {
    const asked = JSON.stringify(requestOf({ ...store.state, marks: [] }));
    if (asked !== shownFor) opened.clear();
    if (!(await showCards(hits)) || answer.hits !== client.answer.hits) return;
    // On a phone the pad lies above the results, and must not move under the pen.
    const firstTop = scrollY + list.getBoundingClientRect().top - find("#top").offsetHeight;
    scrollTo({ top: wantedTop ?? (asked === shownFor ? scrollY : Math.min(scrollY, firstTop)) });
    [shown, shownFor, wantedTop] = [hits, asked, null];
    for (const node of [list, find("#viewing")]) node.classList.toggle("ranked", isAsked(store.state));
    keepPlace();
    showSteps();
  }
  list.ariaBusy = `${client.answer.isBusy}`;
  if (!error) nearingEnd.unobserve(button("more"));
  if (!error) nearingEnd.observe(button("more"));
}

/** A way of viewing that the tab remembers.
 * @type {(name: string, usually: boolean) => void} */
function viewing(name, usually) {
  const set = (/** @type {boolean} */ isOn) => {
    remember(name, isOn);
    press(button(name), document.body.classList.toggle(name, isOn));
    results.sharpenAtRest();
  };
  button(name).onclick = () => set(!document.body.classList.contains(name));
  set(recall(name, usually));
}

const nearingEnd = new IntersectionObserver(
  (seen) => seen.at(-1)?.isIntersecting && !client.answer.error && client.more(),
  { rootMargin: "300px" },
);

viewing("show-boxes", true);
viewing("zoom-matches", false);
store.listen((cause) => {
  if (cause !== "open" && cause !== "amend") wantedTop = null;
  for (const { actions, photo } of results.cards) showFeedback(actions, photo);
});
history.scrollRestoration = "manual"; // The browser would do it before the results are there.
addEventListener("scroll", keepPlace, { passive: true });
addEventListener("click", keepPlace, { capture: true });
button("more").onclick = () => client.more();
button("retry").onclick = () => dispatchEvent(new Event("retry"));
