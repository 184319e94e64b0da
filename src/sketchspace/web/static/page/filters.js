// @ts-check
// The panels for a colour and for filters. They offer what the index has, and show what the query has.

import { NO_FILTERS } from "../core/query.js";
import { element } from "../dom.js";
import { all, button, fill, find, press, swatch } from "./elements.js";
import { COLOURS, page, store } from "./state.js";

/** @typedef {import("./state.js").Field} Field */

const [tags, without, folder, other] = ["#tags", "#without", "#folder", "#other-colour"].map((id) =>
  find(id, HTMLInputElement),
);
const SWITCHES = /** @type {const} */ (["mirror", "stack"]);

/** @type {(HTMLInputElement | HTMLSelectElement)[]} Each is named for the start of its condition. */
let facets = [];
let offered = "";

/** @type {(name: string) => string} */
export const titleOf = (name) =>
  name === "color" ? "Colour" : name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @type {(field: Field) => boolean} */
const canNarrow = ({ shown = true, values, min, max }) => shown && (values ? values.length > 1 : min < max);

/** @type {(tag: "input" | "select", name: string, properties: object, ...options: HTMLOptionElement[]) => HTMLElement} */
function control(tag, name, properties, ...options) {
  const oninput = () =>
    store.change(
      { facets: { ...store.state.facets, [name]: node.value } },
      tag === "input" ? `typing ${name}` : "step",
    );
  const node = element(tag, { name, oninput, ...properties }, ...options);
  facets.push(node);
  return node;
}

/** @param {[string, Field]} entry */
function facet([name, { min, max, values, counts }]) {
  const title = titleOf(name);
  /** @type {(sign: string, options: HTMLOptionElement[]) => HTMLElement} */
  const menu = (sign, options) =>
    element("label", {}, title, control("select", name + sign, {}, new Option("Any", ""), ...options));
  if (values) {
    const options = values.map((value, n) => new Option(`${value.replaceAll("_", " ")} (${counts?.[n]})`, value));
    return menu(
      "==",
      options.sort((a, b) => a.value.localeCompare(b.value, undefined, { numeric: true })),
    );
  }
  if (name === "rating" && !(name in page.info.fields)) {
    return menu(
      ">=",
      [1, 2, 3, 4, 5].map((n) => new Option(`${"★".repeat(n)}${n < 5 ? " or more" : ""}`, `${n}`)),
    );
  }
  const type = typeof min === "string" ? "date" : "number";
  /** @type {(sign: string, word: string, placeholder: string) => HTMLElement} */
  const end = (sign, word, placeholder) =>
    control("input", name + sign, { type, step: "any", placeholder, ariaLabel: `${title} ${word}` });
  return element(
    "label",
    { className: type },
    title,
    element("span", { className: "range" }, end(">=", "from", min), "–", end("<=", "to", max)),
  );
}

/** Builds the controls again only if the index's choices have changed, since that takes the focus. */
export function offerFilters() {
  const { folders, tags: known, fields, details, products, library } = page.info;
  const choices = JSON.stringify([folders, known, fields, details, products]);
  if (choices === offered) return;
  [offered, facets] = [choices, []];
  const entries = Object.entries({ ...(products ? {} : details), ...fields });
  const useful = entries.filter(
    ([name, field]) => canNarrow(field) || (name === "rating" && field.max > 0 && !(name in fields)),
  );
  find("#facets").replaceChildren(...useful.map(facet));
  find("#folder-names").replaceChildren(...folders.map((name) => new Option(name)));
  find("#vocabulary").replaceChildren(...known.map((tag) => new Option(tag)));
  find("#folder-field").hidden = !folders.length;
  find("#tags-field").hidden = !known.length;
  find("#stack-field").hidden = !library || products > 0;
  // A shop's own colours are a filter, which takes the place of ours.
  button("show-colours").hidden = useful.some(([name]) => name === "color");
  show();
}

function show() {
  const query = store.state;
  for (const node of facets) fill(node, query.facets[node.name] ?? "");
  for (const node of all("#swatches button")) press(node, node.title === query.color);
  for (const name of SWITCHES) find(`#${name}`, HTMLInputElement).checked = query[name];
  fill(without, query.without);
  fill(folder, query.folder);
}

function addTag() {
  const tag = tags.value.trim();
  tags.value = "";
  if (tag && !store.state.tags.includes(tag)) store.change({ tags: [...store.state.tags, tag] });
}

for (const colour of COLOURS) {
  const choose = () => {
    store.change({ color: colour === store.state.color ? "" : colour });
    find("#colours").hidePopover();
  };
  find("#swatches").append(swatch(colour, choose));
}
for (const name of SWITCHES) find(`#${name}`).onchange = () => store.change({ [name]: !store.state[name] });
other.oninput = () => store.change({ color: other.value }, "typing colour");
without.oninput = () => store.change({ without: without.value }, "typing without");
folder.oninput = () => store.change({ folder: folder.value }, "typing folder");
tags.onchange = addTag;
tags.onkeydown = ({ key, isComposing }) => {
  if (key === "Enter" && !isComposing) addTag();
};
button("reset-filters").onclick = () => store.change(NO_FILTERS);
store.listen(show);
