// The words, colour and filters that go with a search.

import { TYPING_PAUSE, byId, element } from "./dom.js";
import { recall, remember } from "./memory.js";

export const COLOURS = ["red", "orange", "yellow", "green", "turquoise", "blue", "purple", "pink", "brown", "beige", "black", "grey", "white"];
const FOLDERS_IN_A_MENU = 20;

const chosen = recall("filters", { text: "", color: "", mirror: true, stack: true, tags: "", folder: "", facets: {} });
let known = { fields: {}, details: {}, tags: [], folders: [] };
let shown = "";
let typing;

const useful = ({ shown: isShown = true, values, min, max }) => isShown && (values ? values.length > 1 : min < max);
// A shop's own colours take the place of ours in the one menu, and there they filter.
const shopColours = () => (known.fields.color?.values && useful(known.fields.color) ? known.fields.color.values : null);

function offered() {
  const fields = Object.entries({ ...(!known.products && known.details), ...known.fields });
  return Object.fromEntries(fields.filter(([name, field]) => name !== "color" && (useful(field) || name === "rating" && field.max > 0 && !(name in known.fields))));
}

export function asked() {
  const facets = Object.entries(chosen.facets).filter(([start, value]) => value !== "" && start.replace(/[<>]?=$/, "") in offered());
  const tags = chosen.tags.split(/[\s,;]+/).filter(Boolean);
  const where = [...facets.map(([start, value]) => start + value), ...tags.map((tag) => `tag=${tag}`)];
  const count = where.length + Boolean(chosen.folder) + Boolean(chosen.without?.trim());
  byId("filter-count").textContent = count || "";
  byId("reset-filters").hidden = !count;
  const isShops = shopColours()?.includes(chosen.color);
  if (isShops) where.push(`color=${chosen.color}`);
  const isOurs = chosen.color.startsWith("#") || COLOURS.includes(chosen.color.toLowerCase());
  const stack = known.library && chosen.stack !== false ? true : "";
  return { text: chosen.text.trim(), color: isOurs && !isShops ? chosen.color : "", without: chosen.without?.trim(), folder: chosen.folder, where, stack };
}

export const hasWordsOrColour = () => Boolean(chosen.text || chosen.color);

export function clearWordsAndColour() {
  byId("words").value = chosen.text = chosen.color = "";
  showColour();
  remember("filters", chosen);
}

export const mirrors = () => chosen.mirror;

function changed(pause = 0) {
  remember("filters", chosen);
  clearTimeout(typing);
  typing = setTimeout(() => dispatchEvent(new Event("querychange")), pause);
}

function bound(control, owner, name) {
  control.value = owner[name] ?? "";
  control.oninput = () => {
    owner[name] = control.value;
    changed(control.tagName === "INPUT" ? TYPING_PAUSE : 0);
  };
  return control;
}

function facet([name, { min, max, values, counts }]) {
  const title = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  if (values) {
    const options = values.map((value, n) => new Option(`${value.replaceAll("_", " ")} (${counts[n]})`, value));
    options.sort((a, b) => a.value.localeCompare(b.value, undefined, { numeric: true }));
    const menu = element("select", { name }, new Option("Any", ""), ...options);
    return element("label", {}, title, bound(menu, chosen.facets, `${name}=`));
  }
  if (name === "rating" && !(name in known.fields)) {
    const stars = [1, 2, 3, 4, 5].map((n) => new Option(`${"★".repeat(n)}${n < 5 ? " or more" : ""}`, n));
    return element("label", {}, title, bound(element("select", { name }, new Option("Any", ""), ...stars), chosen.facets, "rating>="));
  }
  const type = typeof min === "string" ? "date" : "number";
  const end = (sign, word, placeholder) =>
    bound(element("input", { type, step: "any", placeholder, ariaLabel: `${title} ${word}` }), chosen.facets, name + sign);
  return element("label", { className: type }, title, element("span", { className: "range" }, end(">=", "from", min), "–", end("<=", "to", max)));
}

function folderControl(folders) {
  const options = folders.map((name) => new Option(name, name));
  if (folders.length <= FOLDERS_IN_A_MENU && (!chosen.folder || folders.includes(chosen.folder))) {
    return element("select", { id: "folder" }, new Option("All", ""), ...options);
  }
  byId("folder-names").replaceChildren(...options);
  const box = element("input", { id: "folder", type: "search", placeholder: "Type to find one", autocomplete: "off" });
  box.setAttribute("list", "folder-names");
  return box;
}

// Rebuilds the controls only if the index's choices have changed, since that would take the focus.
export function showFilters(info, always = false) {
  const { folders, tags, fields, details, spaces, products, library } = (known = info);
  const choices = JSON.stringify([folders, tags, fields, details, spaces]);
  if (choices === shown && !always) return;
  shown = choices;
  const reads = spaces.includes("words");
  byId("words").placeholder = reads ? "Words, such as red leather" : products ? "Words in titles" : info.owner ? "Names, keywords or captions" : "Words";
  byId("folder").replaceWith(bound(folderControl(folders), chosen, "folder"));
  byId("folder-field").hidden = !folders.length;
  byId("vocabulary").replaceChildren(...tags.map((tag) => new Option(tag, tag)));
  byId("tags-field").hidden = !tags.length;
  bound(byId("tags"), chosen, "tags");
  bound(byId("without"), chosen, "without");
  byId("facets").replaceChildren(...Object.entries(offered()).map(facet));
  byId("stack").closest("label").hidden = !library || products > 0;
  showColour();
}

// The swatch is never on show: the menu opens its picker, and then holds what was picked.
function showColour() {
  const names = new Set([...(shopColours() ?? COLOURS), ...(chosen.color ? [chosen.color] : [])]);
  const others = shopColours() ? [] : [new Option("another…", "swatch")];
  byId("colour").replaceChildren(new Option("Any colour", ""), ...[...names].map((name) => new Option(name, name)), ...others);
  byId("colour").value = chosen.color;
  byId("colour").style.borderLeft = CSS.supports("color", chosen.color) ? `.6rem solid ${chosen.color}` : "";
}

export function chooseColour(colour, pause) {
  chosen.color = colour;
  showColour();
  changed(pause);
}

byId("colour").oninput = ({ target }) => {
  if (target.value !== "swatch") return chooseColour(target.value, 0);
  target.value = chosen.color;
  byId("swatch").click();
};
byId("swatch").oninput = ({ target }) => chooseColour(target.value, TYPING_PAUSE);
for (const name of ["mirror", "stack"]) {
  byId(name).checked = chosen[name] !== false;
  byId(name).onchange = ({ target }) => {
    chosen[name] = target.checked;
    changed();
  };
}
byId("reset-filters").onclick = () => {
  Object.assign(chosen, { tags: "", without: "", folder: "", facets: {} });
  showFilters(known, true);
  byId("show-filters").focus();
  changed();
};
function openFilters(isOpen) {
  byId("filters").hidden = !isOpen;
  byId("show-filters").ariaExpanded = isOpen;
}
byId("show-filters").onclick = () => openFilters(byId("filters").hidden);
openFilters(matchMedia("(min-width: 60rem) and (min-height: 36rem)").matches);
bound(byId("words"), chosen, "text");
showColour();
