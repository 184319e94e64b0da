// @ts-check
// The widget: a shopper's controls change the query, and its view is drawn from that and the answer.

import { call } from "../api.js";
import { Client } from "../core/client.js";
import { drawn, erased } from "../core/drawing.js";
import { Pad } from "../core/pad.js";
import { EMPTY, isAsked, isEmpty, marked, settled } from "../core/query.js";
import { Store } from "../core/store.js";
import { recall, remember } from "../memory.js";
import { pictureOf } from "../products.js";
import { shrunk } from "./photo.js";
import { View } from "./view.js";
import { languageOf } from "./wording.js";

/** @typedef {import("../core/client.js").Answer} Answer */
/** @typedef {import("../core/client.js").Failure} Failure */
/** @typedef {import("../core/client.js").Hit} Hit */
/** @typedef {import("../core/query.js").Request} Request */

const MOST_RESTORED = 100;
const MOST_MARKS = 8;
const OUR_ATTRIBUTES = /^(where|k|currency|hint|lang|product|text-.*)$/;

export class Widget {
  #host;
  #server;
  #view;
  #store;
  #pad;
  #client;
  /** @type {{products: number, spaces: string[], analytics: boolean} | undefined} */
  #info;
  /** @type {Hit[]} */
  #shown = [];
  /** @type {Promise<unknown> | undefined} */
  #choosing;

  /**
   * @param {HTMLElement} host
   * @param {URL} server
   */
  constructor(host, server) {
    this.#host = host;
    this.#server = server.href;
    this.#view = new View(host, server);
    const key = `widget ${location.search} ${host.id || [...document.querySelectorAll(host.localName)].indexOf(host)}`;
    const store = new Store(key, EMPTY, settled);
    this.#store = store;
    this.#pad = new Pad(this.#view.canvas, (tool, points) =>
      store.change((tool === "pen" ? drawn : erased)(store.state, points), "stroke"),
    );
    this.#client = new Client(store, {
      server: this.#server,
      pageSize: () => Math.min(MOST_RESTORED, Math.max(1, Math.floor(Number(host.getAttribute("k"))) || 12)),
      completed: (request, signal) => this.#completed(request, signal),
      isCounted: () => Boolean(this.#info?.analytics) && !this.#product,
      isDrawing: () => this.#pad.isDrawing,
      show: (answer) => this.#showAnswer(answer),
    });
    store.listen(() => this.#showQuery());
    this.#listen();
    this.#showQuery();
    this.#comeBack(`place ${key}`);
  }

  get #product() {
    return this.#host.getAttribute("product");
  }

  /** The browser restores the scroll place before the cards are there, when the page is still short.
   * @param {string} key */
  async #comeBack(key) {
    const { count, top } = recall(key, { count: 0, top: 0 });
    const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    let isWanted = count > 0 && arrival?.type !== "navigate" && !this.#product;
    for (const type of ["wheel", "pointerdown", "keydown"])
      addEventListener(
        type,
        () => {
          isWanted = false;
        },
        { once: true, passive: true },
      );
    addEventListener("pagehide", () => remember(key, { count: this.#client.answer.hits.length, top: scrollY }));
    await this.#client.search(Math.min(count, MOST_RESTORED));
    if (isWanted) scrollTo({ top, behavior: "instant" });
  }

  #listen() {
    const [{ box, buttons, file, words, without }, store] = [this.#view, this.#store];
    buttons.undo.onclick = () => store.undo();
    buttons.clear.onclick = () => store.change(EMPTY);
    buttons.photo.onclick = () => file.click();
    buttons.more.onclick = () => this.#client.more();
    buttons.retry.onclick = () => this.#client.retry();
    words.oninput = () => store.change({ text: words.value }, "typing words");
    without.oninput = () => store.change({ without: without.value }, "typing without");
    file.onchange = () => {
      if (file.files.length) this.#usePhoto(file.files[0]);
      file.value = "";
    };
    box.ondragover = (/** @type {DragEvent} */ event) => {
      if (!this.#product && event.dataTransfer?.types.includes("Files")) event.preventDefault();
    };
    box.ondrop = box.onpaste = (/** @type {DragEvent & ClipboardEvent} */ event) => {
      const given = (event.dataTransfer ?? event.clipboardData)?.files[0];
      if (!given || this.#product) return;
      event.preventDefault();
      this.#usePhoto(given);
    };
    const observer = new MutationObserver((changes) => {
      if (!changes.some(({ attributeName }) => OUR_ATTRIBUTES.test(attributeName ?? ""))) return;
      this.#showQuery();
      this.#client.search();
    });
    observer.observe(this.#host, { attributes: true });
    observer.observe(document.documentElement, { attributeFilter: ["lang"] });
  }

  /** @param {File} file */
  async #usePhoto(file) {
    const choosing = shrunk(file, this.#server);
    this.#choosing = choosing;
    const outcome = await choosing.catch((error) => error);
    if (choosing !== this.#choosing) return;
    if (outcome instanceof Error) this.#view.status.textContent = this.#explained(outcome, "bad-photo");
    else this.#store.change({ photo: { url: outcome, box: null, original: null }, search: null });
  }

  /** @type {(request: Request, signal: AbortSignal) => Promise<Request | null>} */
  async #completed(request, signal) {
    const own = { where: (this.#host.getAttribute("where") ?? "").split(";"), lang: languageOf(this.#host) };
    const product = this.#product;
    if (product)
      return { route: "products/similar", parameters: { ...own, product }, strokes: null, scan: null, photo: null };
    this.#info ??= await call("info", { signal, server: this.#server });
    this.#view.words.hidden = this.#view.without.hidden =
      !this.#info?.products && !this.#info?.spaces.includes("words");
    if (this.#info?.products) own.where.unshift("product");
    return isAsked(this.#store.state) ? { ...request, parameters: { ...request.parameters, ...own } } : null;
  }

  #showQuery() {
    const [view, store, query] = [this.#view, this.#store, this.#store.state];
    /** @type {(picture: {src: string, name: string, kind?: string}, change: () => object) => HTMLElement} */
    const chip = ({ src, name, kind }, change) =>
      view.chip({ src, name, kind }, () => {
        store.change(change());
        (view.asked.lastChild ?? view.buttons.photo).focus({ preventScroll: true });
      });
    const photos = query.photo
      ? [chip({ src: query.photo.url, name: view.text("your-photo") }, () => ({ photo: null }))]
      : [];
    const marks = query.marks.map((mark) =>
      chip({ src: view.pictureUrl(mark.picture), name: mark.name, kind: mark.way }, () =>
        marked(store.state, mark, null),
      ),
    );
    view.asked.replaceChildren(...(this.#product ? [] : [...photos, ...marks]));
    view.desk.hidden = Boolean(this.#product);
    view.buttons.undo.disabled = !store.canUndo;
    view.buttons.clear.disabled = isEmpty(query);
    if (view.words.value !== query.text) view.words.value = query.text;
    if (view.without.value !== query.without) view.without.value = query.without;
    view.label();
    this.#pad.show(query);
  }

  /** @param {Hit} hit */
  #item(hit) {
    /** The mark is on the photo that matched, which may not be the one on the card.
     * @type {(way: "like" | "unlike", name: string) => void} */
    const mark = (way, name) => {
      this.#store.change(marked(this.#store.state, { id: hit.id, picture: pictureOf(hit), name }, way, MOST_MARKS));
      // The button goes with its card, and a keyboard's user would be left nowhere.
      this.#view.asked.lastChild.focus({ preventScroll: true });
    };
    const item = this.#view.item(hit, !this.#product && mark);
    // The middle button opens a product too.
    item.firstChild.onclick = item.firstChild.onauxclick = (/** @type {MouseEvent} */ { button }) => {
      if (button < 2) this.#client.opened(hit);
    };
    return item;
  }

  /** @param {Answer} answer */
  #showAnswer({ hits, notices, isBusy, isStale, hasMore, error }) {
    const { box, cards, status, buttons } = this.#view;
    // A page may be of a product that has no photo, or is newer than the index.
    box.hidden = Boolean(this.#product) && (error ? error.status === 404 : !hits.length);
    cards.ariaBusy = isBusy && isStale;
    cards.classList.toggle("stale", isStale && Boolean(error));
    buttons.retry.hidden = !error;
    buttons.more.ariaBusy = isBusy;
    buttons.more.hidden = !hasMore || isStale || Boolean(error); // While it works it stays, to take a second tap.
    if (isBusy) return;
    const codes = notices.map(({ code }) => code);
    let outcome = codes.includes("weak_match") ? "weak" : codes.includes("no_text_match") ? "unknown-words" : "found";
    if (!hits.length) outcome = isAsked(this.#store.state) ? "nothing" : "hint";
    status.textContent = error
      ? this.#explained(error, "unavailable")
      : this.#view.text(this.#product ? "similar" : outcome);
    if (hits === this.#shown) return;
    const kept = hits[0] === this.#shown[0] ? this.#shown.length : 0;
    const items = hits.slice(kept).map((hit) => this.#item(hit));
    if (kept) cards.append(...items);
    else cards.replaceChildren(...items);
    if (kept && buttons.more.matches(":focus-visible")) items[0]?.firstChild.focus({ preventScroll: true });
    this.#shown = hits;
    this.#host.dispatchEvent(new CustomEvent("results", { detail: hits.slice(kept) }));
  }

  /** A shopper is told in the shop's words, and the page's maker gets the reason.
   * @type {(error: Failure, otherwise: string) => string} */
  #explained({ status, passing, message }, otherwise) {
    if (!passing) console.warn(`sketchspace: ${message}`);
    return this.#view.text(passing ? (status ? "busy" : "unreachable") : otherwise);
  }
}
