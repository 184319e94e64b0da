// @ts-check
// A grid of cards. Those that stay glide to their new places, and those in view are made sharp.

import { pictureOf } from "../products.js";
import { arrange } from "./elements.js";

/** @typedef {import("./card.js").Card} Card */
/** @typedef {import("../core/client.js").Hit} Hit */

const FIRST_SCREEN = 36;
const LONGEST_WAIT_MS = 200;
const GLIDE = { duration: 220, easing: "ease-out" };
const REST_MS = 350;

/** @type {(box: DOMRect) => boolean} */
const isInView = ({ top, bottom, width }) => width > 0 && bottom > 0 && top < innerHeight;

export class Grid {
  /** @type {Map<string, Card>} */
  #cards = new Map();
  #turn = 0;
  #resting = 0;
  #make;

  /**
   * @param {HTMLElement} list
   * @param {(photo: Hit, isLazy: boolean) => Card} make
   */
  constructor(list, make) {
    this.list = list;
    this.#make = make;
    new ResizeObserver(() => this.sharpenAtRest()).observe(list);
    addEventListener("scroll", () => this.sharpenAtRest(), { passive: true });
    list.addEventListener("keydown", (event) => this.#step(event));
  }

  get cards() {
    return [...this.#cards.values()];
  }

  /** Says whether these were shown, and not overtaken while their pictures came.
   * @param {Hit[]} photos
   * @param {(card: Card, position: number) => void} decorate */
  async show(photos, decorate) {
    const turn = ++this.#turn;
    /** @type {Map<string, [Card, Hit]>} */
    const next = new Map();
    for (const photo of photos) {
      const key = `${photo.key ?? photo.path} ${pictureOf(photo)}`;
      next.set(key, [this.#cards.get(key) ?? this.#make(photo, next.size >= FIRST_SCREEN), photo]);
    }
    // An empty frame would flash, and then change its width.
    const first = [...next.values()].slice(0, FIRST_SCREEN).filter(([card]) => !card.picture.complete);
    const late = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS));
    if (first.length) await Promise.race([Promise.allSettled(first.map(([card]) => card.picture.decode())), late]);
    if (turn !== this.#turn) return false;
    const before = new Map(this.cards.map((card) => [card, card.node.getBoundingClientRect()]));
    this.#cards = new Map([...next].map(([key, [card]]) => [key, card]));
    for (const [position, [card, photo]] of [...next.values()].entries()) {
      card.show(photo);
      decorate(card, position);
    }
    arrange(
      this.list,
      this.cards.map(({ node }) => node),
    );
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) this.#glide(before);
    this.sharpenAtRest();
    return true;
  }

  sharpenAtRest() {
    clearTimeout(this.#resting);
    const resting = setTimeout(async () => {
      // One at a time, since each is decoded from its original, and a search must not wait for that.
      for (const card of this.cards.filter(({ node }) => isInView(node.getBoundingClientRect()))) {
        if (resting === this.#resting && this.list.ariaBusy !== "true") await card.sharpen();
      }
    }, REST_MS);
    this.#resting = resting;
  }

  /** @param {Map<Card, DOMRect>} before */
  #glide(before) {
    for (const card of this.cards) for (const animation of card.node.getAnimations()) animation.cancel();
    for (const [card, to] of this.cards.map((one) => /** @type {const} */ ([one, one.node.getBoundingClientRect()]))) {
      const from = before.get(card);
      if (!isInView(to)) continue;
      if (!from || !isInView(from)) card.node.animate({ opacity: [0.4, 1] }, GLIDE);
      else if (Math.hypot(from.x - to.x, from.y - to.y, from.width - to.width) > 1) {
        const start = `translate(${from.x - to.x}px, ${from.y - to.y}px) scale(${from.width / to.width})`;
        card.node.animate({ transform: [start, "none"] }, GLIDE);
      }
    }
  }

  /** The arrow keys go from photo to photo, past their actions.
   * @param {KeyboardEvent} event */
  #step(event) {
    const way = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!way || event.altKey || event.metaKey) return;
    const nodes = this.cards.map(({ node }) => node);
    if (way < 0) nodes.reverse();
    const [here, ...onward] = nodes.slice(nodes.findIndex((node) => node.contains(document.activeElement)));
    const middle = here.offsetLeft + here.offsetWidth / 2;
    const isInLine = (/** @type {HTMLElement} */ node) =>
      Math.abs(node.offsetLeft + node.offsetWidth / 2 - middle) <= node.offsetWidth / 2 + 4;
    event.preventDefault();
    (/Up|Down/.test(event.key) ? onward.find(isInLine) : onward[0])?.querySelector("button")?.focus();
  }
}
