// The words, colour and filters that go with a search.

import { byId, element } from "./dom.js";
import { recall, remember } from "./memory.js";

const COLOURS = ["red", "orange", "yellow", "green", "turquoise", "blue", "purple", "pink", "brown", "beige", "black", "grey", "white"];
const FOLDERS_IN_A_MENU = 20;
const TYPING_PAUSE = 300;

const chosen = recall("filters", { text: "", color: "", mirror: true, tags: "", folder: "", facets: {} });
let known = { fields: {}, tags: [], folders: [] };
let shown = "";
let typing;

export function asked() {
  const facets = Object.entries(chosen.facets).filter(([start, value]) => value !== "" && start.replace(/[<>]?=$/, "") in known.fields);
  const tags = chosen.tags.split(/[\s,;]+/).filter(Boolean);
  const where = [...facets.map(([start, value]) => start + value), ...tags.map((tag) => `tag=${tag}`)];
  const count = where.length + Boolean(chosen.folder);
  byId("filter-count").textContent = count || "";
  byId("reset-filters").hidden = !count;
  return { text: chosen.text.trim(), color: chosen.color, folder: chosen.folder, where };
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
  const end = (sign, word, placeholder) =>
    bound(element("input", { type: "number", step: "any", placeholder, ariaLabel: `${title} ${word}` }), chosen.facets, name + sign);
  return element("label", {}, title, element("span", { className: "range" }, end(">=", "from", min), "–", end("<=", "to", max)));
}

function folderControl(folders) {
  const options = folders.map((name) => new Option(name, name));
  if (folders.length <= FOLDERS_IN_A_MENU && (!chosen.folder || folders.includes(chosen.folder))) {
    return element("select", { id: "folder" }, new Option("All", ""), ...options);
  }
  byId("folders").replaceChildren(...options);
  const box = element("input", { id: "folder", type: "search", placeholder: "Type to find one", autocomplete: "off" });
  box.setAttribute("list", "folders");
  return box;
}

// Rebuilds the controls only if the index's choices have changed, since that would take the focus.
export function showFilters(info, always = false) {
  const { folders, tags, fields, spaces, products } = (known = info);
  const choices = JSON.stringify([folders, tags, fields, spaces]);
  if (choices === shown && !always) return;
  shown = choices;
  const reads = spaces.includes("words");
  byId("words").placeholder = reads ? "Words, such as red leather" : products ? "Words in titles" : "Words (index with --words first)";
  byId("folder").replaceWith(bound(folderControl(folders), chosen, "folder"));
  byId("folder-field").hidden = !folders.length;
  byId("vocabulary").replaceChildren(...tags.map((tag) => new Option(tag, tag)));
  byId("tags-field").hidden = !tags.length;
  bound(byId("tags"), chosen, "tags");
  const useful = ({ shown: isShown, values, min, max }) => isShown && (values ? values.length > 1 : min < max);
  byId("facets").replaceChildren(...Object.entries(fields).filter(([, field]) => useful(field)).map(facet));
}

function showColour() {
  const isSwatch = chosen.color.startsWith("#");
  byId("colour").value = isSwatch ? "swatch" : chosen.color;
  byId("swatch").hidden = !isSwatch;
  if (isSwatch) byId("swatch").value = chosen.color;
}

byId("colour").append(...COLOURS.map((name) => new Option(name, name)), new Option("a swatch…", "swatch"));
byId("colour").oninput = byId("swatch").oninput = () => {
  chosen.color = byId(byId("colour").value === "swatch" ? "swatch" : "colour").value;
  showColour();
  changed(chosen.color.startsWith("#") ? TYPING_PAUSE : 0);
};
byId("mirror").checked = chosen.mirror;
byId("mirror").onchange = ({ target }) => {
  chosen.mirror = target.checked;
  changed();
};
byId("reset-filters").onclick = () => {
  Object.assign(chosen, { tags: "", folder: "", facets: {} });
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
