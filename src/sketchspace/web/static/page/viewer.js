// @ts-check
// The larger view of a photo. It is a step in the browser's history, so Back closes it.

import { call, fetched, LONG_PATIENCE, photoUrl, save } from "../api.js";
import { EMPTY } from "../core/query.js";
import { DOUBLE_CLICK_MS, element, fitFrame, once, reporting, say } from "../dom.js";
import { showPin, togglePin } from "../pinning.js";
import { pictureOf, priceOf, safeLink } from "../products.js";
import { AWAY, dragOriginal, matchesOf, nameOf, originalUrl, thumbnailUrl } from "./card.js";
import { all, button, find, press } from "./elements.js";
import { showFeedback, toggleMark, togglePair } from "./feedback.js";
import { showReasons } from "./reasons.js";
import { branchTo, page, store } from "./state.js";

/** @typedef {import("../core/client.js").Hit} Hit */

const SWIPE_PIXELS = 50;
const LARGEST_SHOWN_AS_IT_IS = 30e6;
const viewer = find("#viewer", HTMLDialogElement);
const picture = find("#viewer-photo", HTMLImageElement);
const [stage, frame, status] = ["#viewer .stage", "#viewer .frame", "#viewer-status"].map((selector) => find(selector));

/** The list that the viewer steps through. */
export const reel = { photos: () => /** @type {Hit[]} */ ([]), hasMore: () => false, more: async () => {} };

/** @type {MouseEvent | null} */
let opening = null;
/** @type {PointerEvent | null} */
let touch = null;
/** @type {any} What the server knows of the photo's file. */
let facts = null;
let isLeaving = false;
let turn = 0;

/** @type {() => Hit} */
const viewed = () => history.state?.viewer;

/** @type {(photo: Hit, click: MouseEvent) => void} */
export function enlarge(photo, click) {
  opening = click;
  history.pushState({ ...history.state, viewer: photo }, "");
  showViewer();
}

function close() {
  if (viewed() && !isLeaving) history.back();
  isLeaving = Boolean(viewed());
}

export async function showViewer() {
  const [photo, ticket] = [viewed(), ++turn];
  isLeaving = false;
  if (!photo) return viewer.close();
  const { product, path } = photo;
  // A relative link belongs to the shop's own site, which this page is not.
  const link = /^https?:/i.test(product?.link) && safeLink(product.link);
  find("#viewer-name").replaceChildren(
    link ? element("a", { href: link, target: "_blank" }, product.title) : nameOf(photo),
  );
  say(status, product ? priceOf(product) : "");
  find("#viewer-feedback").hidden = page.view !== "search";
  find("#viewer-pairs").replaceChildren();
  showFeedback(viewer, photo);
  showPin(button("viewer-pin"), photo);
  showReasons(photo, frame);
  showSteps();
  showFacts(null);
  zoom(false);
  Object.assign(picture, { src: thumbnailUrl(photo.id), alt: nameOf(photo) });
  if (!viewer.open) viewer.showModal();
  try {
    if (page.info.library) {
      const [found] = (await call("details", { method: "POST", json: { photos: [path] } })).photos;
      if (ticket !== turn) return;
      showFacts(found?.id === photo.id ? found : null);
      if (facts?.offline) return say(status, `This photo is ${AWAY}, so only its thumbnail can be shown.`);
    }
    await load(ticket, photoUrl(photo.id, 2048));
  } catch (error) {
    if (ticket === turn) say(status, /** @type {Error} */ (error).message, true);
  }
}

/** A browser saves, copies and drags what it shows, so it is shown the original where it can be.
 * @type {(ticket: number, converted: string) => Promise<void>} */
async function load(ticket, converted) {
  const isForBrowsers =
    facts && /\.(jpe?g|png|webp|gif|avif)$/i.test(facts.path) && facts.bytes < LARGEST_SHOWN_AS_IT_IS;
  for (const src of isForBrowsers ? [originalUrl(facts), converted] : [converted]) {
    const isWhole = await new Promise((resolve) =>
      element("img", { src, onload: () => resolve(true), onerror: () => resolve(false) }),
    );
    if (ticket === turn && isWhole) picture.src = src;
    if (ticket !== turn || isWhole) return;
  }
  await fetched(converted); // The server says why.
}

/** @param {any} found */
function showFacts(found) {
  facts = found;
  for (const node of all("#viewer .needs-file")) node.toggleAttribute("disabled", !facts || facts.offline);
  const { taken, width, height, bytes, camera, rating, caption, keywords, file } = facts ?? {};
  const size = bytes && (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
  const date = taken && new Date(taken).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const stars = rating > 0 ? "★".repeat(rating) : rating < 0 && "Rejected";
  const lines = [
    [caption],
    [date, stars],
    [camera],
    [width && `${width} × ${height}`, size],
    [keywords?.join(", ")],
    [file],
  ];
  const texts = lines.map((parts) => parts.filter(Boolean).join(" · ")).filter(Boolean);
  find("#viewer-facts").replaceChildren(...texts.map((text) => element("p", {}, text)));
}

const position = () => reel.photos().findIndex(({ path }) => path === viewed()?.path);

export function showSteps() {
  button("viewer-previous").ariaDisabled = `${position() < 1}`;
  button("viewer-next").ariaDisabled =
    `${position() < 0 || (position() === reel.photos().length - 1 && !reel.hasMore())}`;
}

const step = reporting(async (/** @type {number} */ by) => {
  const ticket = turn;
  if (position() < 0 || isLeaving) return;
  if (position() + by === reel.photos().length && reel.hasMore()) await reel.more();
  const photo = reel.photos()[position() + by];
  if (!photo || ticket !== turn) return;
  history.replaceState({ ...history.state, viewer: photo }, "");
  showViewer();
});

/** At full size, a pixel of the photo is a pixel of the page. `at` is the point to keep in view.
 * @type {(isOn: boolean, at?: number[]) => void} */
function zoom(isOn, at = [0.5, 0.5]) {
  press(button("viewer-zoom"), stage.classList.toggle("zoomed", isOn));
  frame.style.width = isOn ? `${facts.width ?? picture.naturalWidth}px` : "";
  stage.scrollTo(
    at[0] * stage.scrollWidth - stage.clientWidth / 2,
    at[1] * stage.scrollHeight - stage.clientHeight / 2,
  );
}

const toggleZoom = reporting(async (/** @type {number[]} */ at) => {
  if (!facts || facts.offline) return;
  zoom(!stage.classList.contains("zoomed"), at);
  if (stage.classList.contains("zoomed")) await load(++turn, `api/photos/${facts.id}/full`);
});

/** A clipboard takes no picture but PNG.
 * @param {string} id */
async function asPng(id) {
  const bitmap = await createImageBitmap(
    await (await fetched(`api/photos/${id}/full`, { seconds: LONG_PATIENCE })).blob(),
  );
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
  return canvas.convertToBlob();
}

// The second click of a double click lands on whatever has just opened under the pointer.
viewer.addEventListener(
  "click",
  (event) => {
    const isNear = opening && Math.hypot(event.clientX - opening.clientX, event.clientY - opening.clientY) < 12;
    if (!(opening && isNear && event.detail && event.timeStamp - opening.timeStamp < DOUBLE_CLICK_MS * event.detail))
      return;
    event.stopPropagation();
    event.preventDefault();
  },
  { capture: true },
);
viewer.oncancel = (event) => {
  event.preventDefault();
  close();
};
viewer.onclose = () => viewer.open || close();
addEventListener("keydown", (event) => {
  const action = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), z: () => toggleZoom() }[event.key];
  if (!viewer.open || !action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});
stage.onpointerdown = (event) => {
  touch = event.pointerType !== "mouse" && event.isPrimary ? event : null;
};
stage.onpointerup = ({ clientX, clientY }) => {
  const [across, down] = touch ? [clientX - touch.clientX, clientY - touch.clientY] : [0, 0];
  if (!stage.classList.contains("zoomed") && Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down)))
    step(-Math.sign(across));
};
picture.onload = fitFrame;
picture.onclick = ({ offsetX, offsetY }) => toggleZoom([offsetX / picture.width, offsetY / picture.height]);
picture.ondragstart = (event) => facts && dragOriginal(event, facts);
store.listen(() => viewed() && showFeedback(viewer, viewed()));
button("viewer-close").onclick = close;
button("viewer-previous").onclick = () => step(-1);
button("viewer-next").onclick = () => step(1);
button("viewer-zoom").onclick = () => toggleZoom();
button("viewer-pin").onclick = once(() => togglePin(viewed()));
button("viewer-like").onclick = () => toggleMark(viewed(), "like");
button("viewer-unlike").onclick = () => {
  toggleMark(viewed(), "unlike");
  close();
};
button("viewer-pair").onclick = once(() => togglePair(viewed()));
button("viewer-download").onclick = once(() => save(originalUrl(facts), nameOf(facts)));
button("viewer-copy").onclick = once(async () => {
  if (!navigator.clipboard?.write) throw new Error("This browser lets no page copy a picture here; use Download.");
  await navigator.clipboard.write([new ClipboardItem({ "image/png": asPng(facts.id) })]);
  say(status, "Copied.");
});
button("viewer-similar").onclick = () => {
  const [photo, { without, folder, tags, facets, stack }] = [viewed(), store.state];
  const similar = {
    id: photo.id,
    picture: pictureOf(photo),
    name: nameOf(photo),
    box: matchesOf(photo)[0]?.box ?? null,
  };
  branchTo({ ...EMPTY, without, folder, tags, facets, stack, similar });
};
button("viewer-sketches").onclick = once(async () => {
  const ticket = turn;
  /** @type {{results: {id: number, path: string}[]}} */
  const { results } = await call(`photos/${viewed().id}/sketches`, { query: { k: 12 } });
  const sketches = results.map(({ id, path }) =>
    element("img", { src: `api/pairs/${id}/sketch`, alt: `A sketch of ${path}`, title: path }),
  );
  if (ticket === turn)
    find("#viewer-pairs").replaceChildren(...(sketches.length ? sketches : ["No sketches are collected yet."]));
});
