// What a shopper asks of the widget, and the pages of results that answer it.

import { call } from "../api.js";
import { asBlob, recall, remember } from "../memory.js";
import { Pad } from "../pad.js";
import { pictureOf } from "../products.js";
import { Visit } from "../visit.js";
import { shrunk } from "./photo.js";
import { View } from "./view.js";
import { languageOf } from "./wording.js";

const TYPING_PAUSE = 350;
const MOST_AT_ONCE = 100;
const MOST_MARKS = 8;
const OUR_ATTRIBUTES = /^(where|k|currency|hint|lang|product|text-.*)$/;

export class Widget {
  #host;
  #server;
  #view;
  #pad;
  #key;
  #visit;
  #photo; // A URL that holds the picture.
  #marks; // {id, name, kind: "like" | "unlike"}
  #info;
  #asking;
  #choosing;

  constructor(host, server) {
    [this.#host, this.#server] = [host, server];
    const view = (this.#view = new View(host, server));
    this.#pad = new Pad(view.canvas);

    // A shopper opens a product and comes back.
    this.#key = `widget ${host.id || [...document.querySelectorAll(host.localName)].indexOf(host)}`;
    this.#visit = new Visit(this.#key, server);
    const { strokes = [], text = "", without = "", photo = null, marks = [], count = 0 } = recall(this.#key, {});
    if (strokes.length) this.#pad.set({ strokes, file: null });
    [view.words.value, view.without.value, this.#photo, this.#marks] = [text, without, photo, marks];

    this.#listen();
    this.#search(0, count);
  }

  get #product() { return this.#host.getAttribute("product"); }
  get #isAsked() {
    return !this.#pad.isBlank || Boolean(this.#view.words.value.trim() || this.#photo) || this.#marks.some(({ kind }) => kind === "like");
  }

  #listen() {
    const { box, buttons, cards, file, words, without } = this.#view;
    const search = () => this.#search();
    let typing;
    this.#pad.addEventListener("change", search);
    buttons.undo.onclick = () => this.#pad.undo();
    buttons.clear.onclick = () => this.#pad.clear();
    buttons.photo.onclick = () => file.click();
    buttons.more.onclick = () => buttons.more.ariaBusy === "true" || this.#search(cards.childElementCount);
    words.oninput = without.oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(search, TYPING_PAUSE);
    };
    file.onchange = () => {
      if (file.files.length) this.#usePhoto(file.files[0]);
      file.value = "";
    };
    box.ondragover = (event) => { if (!this.#product && event.dataTransfer.types.includes("Files")) event.preventDefault(); };
    box.ondrop = box.onpaste = (event) => {
      const [given] = (event.dataTransfer ?? event.clipboardData).files;
      if (!given || this.#product) return;
      event.preventDefault();
      this.#usePhoto(given);
    };
    const onChange = (changes) => changes.some(({ attributeName }) => OUR_ATTRIBUTES.test(attributeName)) && search();
    const observer = new MutationObserver(onChange);
    observer.observe(this.#host, { attributes: true });
    observer.observe(document.documentElement, { attributeFilter: ["lang"] });
  }

  async #usePhoto(file) {
    const choosing = (this.#choosing = shrunk(file, this.#server));
    const outcome = await choosing.catch((error) => error);
    if (choosing !== this.#choosing) return;
    if (outcome instanceof Error) {
      this.#view.status.textContent = outcome.passing ? this.#explained(outcome) : this.#view.text("bad-photo");
      return;
    }
    this.#photo = outcome;
    this.#search();
  }

  #mark(mark) {
    this.#marks = [...this.#marks.filter(({ id }) => id !== mark.id), mark].slice(-MOST_MARKS);
    this.#search();
    // The button goes with its card, and a keyboard's user would be left nowhere.
    this.#view.asked.lastChild.focus({ preventScroll: true });
    this.#view.asked.scrollIntoView({ block: "nearest" });
  }

  #showAsked() {
    const view = this.#view;
    const chip = (picture, remove) => view.chip(picture, () => {
      remove();
      this.#search();
      (view.asked.lastChild ?? view.buttons.photo).focus({ preventScroll: true });
    });
    const photos = this.#photo ? [chip({ src: this.#photo, name: view.text("your-photo") }, () => { this.#photo = null; })] : [];
    const marks = this.#marks.map((mark) => chip({ ...mark, src: view.pictureUrl(mark.id) }, () => {
      this.#marks = this.#marks.filter((other) => other !== mark);
    }));
    view.asked.replaceChildren(...(this.#product ? [] : [...photos, ...marks]));
    view.desk.hidden = Boolean(this.#product);
    view.buttons.undo.disabled = !this.#pad.canUndo;
    view.buttons.clear.disabled = this.#pad.isBlank;
    view.label();
  }

  #remember(count) {
    const { words, without } = this.#view;
    remember(this.#key, { strokes: this.#pad.sketch.strokes, text: words.value, without: without.value, photo: this.#photo, marks: this.#marks, count });
  }

  // With an `offset` it adds a page to those on show. Without, it asks for at least `count` anew.
  async #search(offset = 0, count = 0) {
    this.#asking?.abort();
    const { signal } = (this.#asking = new AbortController());
    const view = this.#view;
    const { cards, status, buttons: { more, retry } } = view;
    const k = Math.min(MOST_AT_ONCE, Math.max(count, Number(this.#host.getAttribute("k")) || 12));
    const busy = offset ? more : cards;
    if (!offset) {
      this.#showAsked();
      this.#remember(count);
    }
    more.hidden = !offset; // While it works it stays in its place, to take a second tap.
    retry.hidden = true;
    more.ariaBusy = cards.ariaBusy = false;
    busy.ariaBusy = true;
    try {
      const answer = await this.#ask({ k, offset }, signal);
      if (signal.aborted) return;
      this.#show(answer, offset, k);
    } catch (error) {
      if (signal.aborted) return;
      status.textContent = this.#explained(error);
      [more.hidden, retry.hidden] = [true, false];
      retry.onclick = () => this.#search(offset, count);
    }
    busy.ariaBusy = false;
  }

  async #ask(page, signal) {
    const { words, without } = this.#view;
    const [server, product] = [this.#server, this.#product];
    const where = (this.#host.getAttribute("where") ?? "").split(";");
    const query = { ...page, where, lang: languageOf(this.#host) };
    if (product) {
      // A page may be of a product that has no photo, or is newer than the index.
      const unlessMissing = (error) => (error.status === 404 ? { results: [] } : Promise.reject(error));
      return call("products/similar", { query: { ...query, product }, signal, server }).catch(unlessMissing);
    }
    const { products, spaces } = (this.#info ??= await call("info", { signal, server }));
    this.#visit.follow(this.#info);
    words.hidden = without.hidden = !products && !spaces.includes("words");
    if (!this.#isAsked) return { results: [] };
    if (products) where.unshift("product");
    const marked = (wanted) => this.#marks.filter(({ kind }) => kind === wanted).map(({ id }) => id);
    Object.assign(query, { text: words.value, without: without.value, like: marked("like"), unlike: marked("unlike"), visit: this.#visit.id });
    const sketch = this.#pad.isBlank ? null : this.#pad.sketch;
    return call("search", { method: "POST", query, sketch, photo: this.#photo && asBlob(this.#photo), signal, server });
  }

  #show({ results, weak }, offset, k) {
    const view = this.#view;
    const { box, cards, status, buttons: { more } } = view;
    const steering = (hit) => !this.#product && ((kind, name) => this.#mark({ id: pictureOf(hit), name, kind }));
    const items = results.map((hit) => view.item(hit, steering(hit)));
    for (const [n, { firstChild: card }] of this.#product ? [] : items.entries()) {
      // The middle button opens a product too.
      card.onclick = card.onauxclick = ({ button }) => { if (button < 2) this.#visit.opened(results[n], offset + n + 1); };
    }
    if (offset) cards.append(...items);
    else cards.replaceChildren(...items);
    if (offset && more.matches(":focus-visible")) items[0]?.firstChild.focus({ preventScroll: true });
    more.hidden = results.length < k;
    const isEmpty = !cards.childElementCount;
    box.hidden = Boolean(this.#product) && isEmpty;
    const outcome = isEmpty ? "nothing" : weak ? "weak" : "found";
    status.textContent = view.text(this.#product ? "similar" : this.#isAsked ? outcome : "hint");
    this.#remember(cards.childElementCount);
    this.#host.dispatchEvent(new CustomEvent("results", { detail: results }));
  }

  // What is not the server's or the network's doing is the page's, and its maker needs the reason.
  #explained({ status, passing, message }) {
    return passing ? this.#view.text(status ? "busy" : "unreachable") : message;
  }
}
