// @ts-check
// The bar: a chip for each part of the query, so that all that is searched can be seen and removed.

import { describing, thingsOf, withoutThing } from "../core/drawing.js";
import { icon } from "../core/icons.js";
import { marked } from "../core/query.js";
import { element, tint } from "../dom.js";
import { thumbnailUrl } from "./card.js";
import { editPhoto, editThing } from "./editors.js";
import { arrange, button, fill, find, iconButton } from "./elements.js";
import { titleOf } from "./filters.js";
import { page, store } from "./state.js";

/** @typedef {import("./state.js").Query} Query */
/**
 * @typedef {object} Chip
 * @property {string} kind
 * @property {string} label
 * @property {(query: Query) => Partial<Query>} removed
 * @property {string} [key] What tells it from others of its kind, if its label may not.
 * @property {string} [picture]
 * @property {string} [colour]
 * @property {number} [thing] Its thing's place, where there are several.
 * @property {() => void} [edit]
 */

/** @type {Record<string, string>} */
const SIGNS = { "==": ":", ">=": " ≥", "<=": " ≤" };
const words = find("#words", HTMLInputElement);
const list = find("#chips");

/** @type {Map<string, HTMLElement>} */
let shown = new Map();

/** @type {(query: Query) => Chip[]} */
function drawnChips(query) {
  const things = thingsOf(query);
  return things.flatMap(({ id, text, color }, n) => {
    const own = { key: `${id}`, thing: things.length > 1 ? n : undefined, edit: () => editThing(id) };
    const label = things.length > 1 ? `Thing ${n + 1}` : query.scan ? "Sketch" : "Drawing";
    /** @type {Chip[]} */
    const chips = [{ ...own, kind: "thing", label, removed: (now) => withoutThing(now, id) }];
    if (text.trim())
      chips.push({
        ...own,
        kind: "thing-text",
        label: text.trim(),
        removed: (now) => describing(now, id, { text: "" }),
      });
    if (color)
      chips.push({
        ...own,
        kind: "thing-color",
        label: color,
        colour: color,
        removed: (now) => describing(now, id, { color: "" }),
      });
    return chips;
  });
}

/** @type {(query: Query) => Chip[]} */
function chipsOf(query) {
  const { photo, similar, color, marks, without, folder, tags, facets, mirror, stack } = query;
  const chips = drawnChips(query);
  /** @type {(kind: string, label: string, removed: Chip["removed"], more?: Partial<Chip>) => void} */
  const add = (kind, label, removed, more) => chips.push({ kind, label, removed, ...more });
  if (photo)
    add("photo", photo.box ? "Part of a photo" : "Photo", () => ({ photo: null }), {
      picture: photo.url,
      edit: editPhoto,
    });
  if (similar)
    add("similar", `Like ${similar.name}`, () => ({ similar: null }), { picture: thumbnailUrl(similar.picture) });
  if (color) add("color", color, () => ({ color: "" }), { colour: color });
  for (const mark of marks) {
    const label = `${mark.way === "like" ? "More" : "Less"} like ${mark.name}`;
    add(mark.way, label, (now) => marked(now, mark, null), { key: mark.id, picture: thumbnailUrl(mark.picture) });
  }
  if (without.trim()) add("without", `Without ${without.trim()}`, () => ({ without: "" }));
  if (folder) add("folder", `In ${folder}`, () => ({ folder: "" }));
  for (const tag of tags) add("tag", `Tag: ${tag}`, (now) => ({ tags: now.tags.filter((other) => other !== tag) }));
  for (const [start, value] of Object.entries(facets)) {
    const label = `${titleOf(start.slice(0, -2))}${SIGNS[start.slice(-2)]} ${value.replaceAll("_", " ")}`;
    if (value) add("facet", label, (now) => ({ facets: { ...now.facets, [start]: "" } }));
  }
  if (!mirror) add("mirror", "No mirror images", () => ({ mirror: true }));
  if (!stack) add("stack", "Copies apart", () => ({ stack: true }));
  return chips;
}

/** @param {Chip} chip */
function nodeOf({ kind, label, removed, picture, colour, thing, edit }) {
  const isMark = kind === "like" || kind === "unlike";
  const body = element(edit ? "button" : "span", { className: "body", title: label, onclick: edit });
  if (picture) body.append(element("img", { src: picture, alt: "" }));
  if (colour) body.appendChild(element("i")).style.background = colour;
  if (isMark || kind === "thing") body.append(icon(isMark ? kind : "pen"));
  body.append(element("bdi", { className: isMark ? "unseen" : "" }, label));
  // The second click of a double click would land on the next chip.
  const remove = iconButton(
    "close",
    `Remove ${label}`,
    ({ detail }) => detail < 2 && store.change(removed(store.state)),
  );
  const node = element("li", { className: "chip" }, body, remove);
  node.dataset.kind = kind;
  return thing === undefined ? node : tint(node, thing);
}

export function showChips() {
  const { spaces, products, owner } = page.info;
  const hadFocus = list.contains(document.activeElement);
  shown = new Map(
    chipsOf(store.state).map((chip) => {
      const key = JSON.stringify(chip);
      return [key, shown.get(key) ?? nodeOf(chip)];
    }),
  );
  arrange(list, [...shown.values()]);
  if (hadFocus && !shown.size) button("show-filters").focus();
  fill(words, store.state.text);
  find("#typed").classList.toggle("chip", store.state.text !== "");
  words.placeholder =
    spaces.includes("words") || products ? "Add words" : owner ? "Names, keywords or captions" : "Words";
}

words.oninput = () => store.change({ text: words.value }, "typing words");
button("remove-words").onclick = () => {
  store.change({ text: "" });
  words.focus();
};
store.listen(showChips);
