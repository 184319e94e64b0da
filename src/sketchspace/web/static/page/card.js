// @ts-check
// A photo in a grid, and the ways to its pictures and its file.

import { fetched, photoUrl } from "../api.js";
import { icon } from "../core/icons.js";
import { element, placeBox, tint } from "../dom.js";
import { pictureOf, priceOf } from "../products.js";
import { page } from "./state.js";

/** @typedef {import("../core/client.js").Hit} Hit */

export const OFFLINE = "on a disk that is not connected";
export const AWAY = `${OFFLINE}, or only in the cloud`;
const THUMBNAIL_SIDE = 320;
const LARGER_SIDES = [480, 640, 960, 1280, 2048];
const MOST_ZOOM = 4;
const LONG_PRESS_MS = 450;

/** To a shop's visitor, a path is only an id.
 * @type {(photo: Hit) => string} */
export const nameOf = ({ path, product }) => product?.title ?? path.split("/").pop();

/** @type {(id: string) => string} */
export const thumbnailUrl = (id) => (page.info.library ? `api/photos/${id}/thumbnail` : photoUrl(id, THUMBNAIL_SIDE));

/** @type {(photo: Hit) => string} */
export const originalUrl = ({ id, path }) =>
  new URL(`api/photos/${id}/original?${new URLSearchParams({ path })}`, document.baseURI).href;

/** What is dropped on a desktop or another program is the original, under its own name.
 * @type {(event: DragEvent, photo: Hit) => void} */
export function dragOriginal({ dataTransfer }, photo) {
  if (photo.offline || !page.info.library) return;
  dataTransfer?.setData(
    "DownloadURL",
    `application/octet-stream:${photo.path.split("/").pop()?.replaceAll(":", "_")}:${originalUrl(photo)}`,
  );
  dataTransfer?.setData("text/uri-list", originalUrl(photo));
}

/** Where the search's first part matched: one reason for each of its things.
 * @type {(photo: Hit) => import("../core/client.js").Reason[]} */
export const matchesOf = ({ reasons = [] }) => reasons.filter(({ part, box }) => box && part === reasons[0].part);

/** @type {(reason: import("../core/client.js").Reason) => HTMLElement} */
export function boxOf({ box, thing }) {
  const node = placeBox(element("span", { className: "box" }), box);
  return thing === undefined ? node : tint(node, thing);
}

/** How far to zoom for the boxes to fill most of the frame, and the corner that is then in view.
 * @param {number[][]} boxes */
function zoomTo(boxes) {
  const spans = [0, 1].map((n) => [
    Math.min(...boxes.map((box) => box[n])),
    Math.max(...boxes.map((box) => box[n] + box[n + 2])),
  ]);
  const zoom = Math.max(1, Math.min(MOST_ZOOM, ...spans.map(([from, to]) => 0.85 / (to - from))));
  const [x, y] = spans.map(([from, to]) => Math.max(0, Math.min(1 - 1 / zoom, (from + to - 1 / zoom) / 2)));
  return { zoom, x, y };
}

export class Card {
  picture = element("img", { decoding: "async", alt: "", draggable: false });
  /** @type {HTMLElement} */
  actions = element("div", { className: "actions" });
  /** @type {HTMLElement} */
  badges = element("div", { className: "badges" });
  #frame = element("span", { className: "view" }, this.picture);
  #open = element("button", { className: "open" }, this.#frame);
  #caption = element("div", { className: "label" });
  /** @type {HTMLElement} */
  node = element("li", { className: "photo" }, this.#open, this.badges, this.actions, this.#caption);
  #side = THUMBNAIL_SIDE;
  #pressing = 0;

  /**
   * @param {Hit} photo
   * @param {(photo: Hit, click: MouseEvent) => void} onOpen
   * @param {boolean} isLazy
   */
  constructor(photo, onOpen, isLazy) {
    this.photo = photo;
    const { picture, node } = this;
    const { width, height } = pictureOf(photo) === photo.id ? (photo.fields ?? {}) : {};
    if (page.info.library && width > 0 && height > 0) node.style.setProperty("--ratio", `${width / height}`);
    Object.assign(picture, { loading: isLazy ? "lazy" : "eager", src: thumbnailUrl(pictureOf(photo)) });
    picture.onload = () => node.style.setProperty("--ratio", `${picture.naturalWidth / picture.naturalHeight}`);
    picture.onerror = () =>
      fetched(picture.src).catch((error) => this.#frame.replaceWith(element("small", {}, error.message)));
    node.addEventListener("dragstart", (event) => dragOriginal(event, this.photo));
    // A long press shows the actions, as hovering does, and the click that ends it opens nothing.
    let [isByFinger, wasLong] = [false, false];
    const hold = () => {
      wasLong = true;
      node.classList.add("held");
    };
    this.#open.onpointerdown = (/** @type {PointerEvent} */ { pointerType }) => {
      [isByFinger, wasLong] = [pointerType !== "mouse", false];
      node.draggable = page.info.library && !isByFinger;
      if (isByFinger) this.#pressing = setTimeout(hold, LONG_PRESS_MS);
    };
    this.#open.onpointerup = this.#open.onpointercancel = () => clearTimeout(this.#pressing);
    // Android may take the press for its own menu first.
    this.#open.oncontextmenu = () => {
      if (isByFinger) hold();
      return !isByFinger;
    };
    this.#open.onclick = (/** @type {MouseEvent} */ click) =>
      (wasLong && click.detail) || click.detail > 1 || onOpen(this.photo, click);
  }

  /** @param {Hit} photo */
  show(photo) {
    this.photo = photo;
    const { product, offline, problem } = photo;
    const matches = pictureOf(photo) === photo.id ? matchesOf(photo) : [];
    for (const box of this.#frame.querySelectorAll(".box")) box.remove();
    this.#frame.append(...matches.map(boxOf));
    const view = matches.length ? zoomTo(matches.map(({ box = [] }) => box)) : { zoom: 1, x: 0, y: 0 };
    for (const [name, value] of Object.entries(view)) this.node.style.setProperty(`--${name}`, `${value}`);
    this.#open.ariaLabel = nameOf(photo);
    this.node.classList.toggle("product", Boolean(product));
    this.#caption.replaceChildren(
      element("bdi", {}, nameOf(photo)),
      ...(product ? [element("span", {}, priceOf(product))] : []),
    );
    this.badges.replaceChildren();
    if (product?.availability === "out_of_stock") this.badges.append(element("span", {}, "Sold out"));
    const title = problem ?? (offline ? AWAY : "");
    if (title)
      this.badges.append(
        element("span", { className: "away", title }, icon("offline"), element("span", { className: "unseen" }, title)),
      );
  }

  /** Swaps the thumbnail for a picture with as many pixels as the screen shows of it. */
  async sharpen() {
    const { width, height } = this.picture.getBoundingClientRect();
    const needed = Math.max(width, height) * devicePixelRatio;
    const side = LARGER_SIDES.find((one) => one >= needed) ?? Math.max(...LARGER_SIDES);
    if (needed <= this.#side || side <= this.#side || this.photo.offline || this.photo.problem) return;
    this.#side = side;
    const larger = element("img", { src: photoUrl(pictureOf(this.photo), side) });
    // If the original cannot be had, the thumbnail stays.
    await larger.decode().then(
      () => Object.assign(this.picture, { src: larger.src }),
      () => {},
    );
  }
}

addEventListener("pointerdown", ({ target }) => {
  for (const held of document.querySelectorAll(".held"))
    if (!held.contains(/** @type {Node} */ (target))) held.classList.remove("held");
});
// Browsers misjudge whether a machine can hover, so the pointer in use decides.
document.body.classList.toggle("touching", matchMedia("(pointer: coarse)").matches);
addEventListener("pointerover", ({ pointerType }) =>
  document.body.classList.toggle("touching", pointerType === "touch"),
);
