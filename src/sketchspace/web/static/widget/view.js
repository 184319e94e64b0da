// The widget's elements. It knows nothing of searching.

import { icon } from "../core/icons.js";
import { element } from "../dom.js";
import { pictureOf, priceOf, safeLink } from "../products.js";
import { sheet } from "./style.js";
import { localeOf, textOf } from "./wording.js";

const part = (tag, name, properties = {}, ...children) => element(tag, { part: name, ...properties }, ...children);
const group = (className, ...children) => element("div", { className }, ...children);

export class View {
  canvas = part("canvas", "canvas", { role: "img" });
  words = part("input", "words", { type: "search", maxLength: 300, hidden: true });
  without = part("input", "words without", { type: "search", maxLength: 300, hidden: true });
  file = element("input", { type: "file", accept: "image/*", hidden: true });
  buttons = Object.fromEntries(["undo", "clear", "photo", "more", "retry"].map((name) => [name, part("button", `button ${name}`)]));
  status = part("p", "status", { role: "status" });
  asked = group("asked");
  cards = part("div", "results", { className: "cards" });
  #host;
  #server;

  constructor(host, server) {
    [this.#host, this.#server] = [host, server];
    const { undo, clear, photo, more, retry } = this.buttons;
    this.desk = group("desk", this.canvas, group("tools", undo, clear, photo), group("words", this.words, this.without), this.file);
    this.box = group("box", this.desk, group("found", this.asked, group("told", this.status, retry), this.cards, more));
    host.shadowRoot.adoptedStyleSheets = [...host.shadowRoot.adoptedStyleSheets, sheet];
    host.shadowRoot.append(this.box);
  }

  text(name) { return textOf(this.#host, name); }

  label() {
    this.canvas.ariaLabel = this.text("canvas");
    for (const name of ["words", "without"]) this[name].placeholder = this[name].ariaLabel = this.text(name);
    for (const [name, button] of Object.entries(this.buttons)) button.textContent = this.text(name);
  }

  // Without `steer`, the card has no buttons.
  item(hit, steer) {
    const { path, product } = hit;
    const link = safeLink(product?.link);
    const money = { usualCurrency: this.#host.getAttribute("currency"), locale: localeOf(this.#host), from: this.text("from") };
    const picture = part("img", "picture", { src: this.pictureUrl(pictureOf(hit)), alt: "" });
    const title = part("span", "title", {}, product?.title ?? path.split("/").pop());
    const price = part("strong", "price", {}, product ? priceOf(product, money) : "");
    const soldOut = product?.availability === "out_of_stock" ? [part("small", "stock", {}, this.text("sold-out"))] : [];
    const card = part(link ? "a" : "div", "card", { className: "card", ...(link && { href: link }) }, picture, title, price, ...soldOut);
    const button = (kind) => {
      const ariaLabel = `${this.text(kind)}: ${title.textContent}`;
      return part("button", `button ${kind}`, { title: this.text(kind), ariaLabel, onclick: () => steer(kind, title.textContent) }, icon(kind));
    };
    return group("item", card, ...(steer ? ["like", "unlike"].map(button) : []));
  }

  // A picture that is part of the search. A tap takes it out.
  chip({ src, name, kind }, onclick) {
    const title = `${this.text("remove")}: ${kind ? `${this.text(kind)}, ${name}` : name}`;
    return part("button", "button chip", { title, ariaLabel: title, onclick }, ...(kind ? [icon(kind)] : []), element("img", { src, alt: "" }), "✕");
  }

  pictureUrl(id) { return `${this.#server}api/photos/${id}?size=320`; }
}
