// The search view: results for the sketch, or for a photo chosen from them.

import { call, deletePair, photoUrl, savePair } from "./api.js";
import { pad } from "./desk.js";
import { byId, caption, element, reporting, say, toast } from "./dom.js";

const RESULTS = 30;
const grid = byId("results");
const viewer = byId("viewer");

let latest = 0;
let detour = null; // {route: "similar" | "sketches", photo} while a photo is the query.

async function refresh() {
  if (grid.closest("section").hidden) return;
  const ticket = ++latest;
  grid.ariaBusy = true;
  byId("back").hidden = !detour;
  const view = await fetchView().catch((error) => ({ title: "Matches", cards: [], error }));
  if (ticket !== latest) return; // A late answer never replaces a newer one.
  grid.ariaBusy = false;
  byId("results-title").textContent = view.title;
  say(byId("status"), view.error?.message ?? view.status, Boolean(view.error));
  grid.classList.toggle("ranked", !pad.isBlank || Boolean(detour));
  grid.replaceChildren(...view.cards);
}

async function fetchView() {
  const query = { k: RESULTS, folder: byId("folder").value };
  if (detour) {
    const { route, photo } = detour;
    const { results } = await call(`photos/${photo.id}/${route}`, { query });
    const [kind, card] = route === "similar" ? ["Photos", photoCard] : ["Sketches", sketchCard];
    const none = route === "similar" ? "There are no other photos here." : "No sketches are collected yet.";
    return { title: `${kind} like ${photo.path}`, status: results.length ? "Best first." : none, cards: results.map(card) };
  }
  if (pad.isBlank) {
    const { photos } = await call("photos", { query: { k: RESULTS } });
    const status = "Draw one of these, or try the example. Matches appear after every stroke.";
    return { title: "From your catalogue", status, cards: photos.map(photoCard) };
  }
  query.tags = byId("tags").value;
  const { results } = await call("search", { method: "POST", query, sketch: pad.sketch });
  const status = results.length ? "Best first. “This is it” saves a pair to learn from." : "This folder has no photos.";
  return { title: "Matches", status, cards: results.map(photoCard) };
}

const confirm = reporting(async (photo) => {
  viewer.close();
  const pair = await savePair(pad.sketch, photo);
  toast(`Saved your sketch with ${photo.path}.`, { undo: () => deletePair(pair) });
});

function photoCard(photo) {
  const picture = element("img", { src: photoUrl(photo.id, 320), alt: photo.path, draggable: false });
  const open = element("button", { className: "open", title: "Enlarge", onclick: () => enlarge(photo) }, picture);
  const card = element("li", { className: "card" }, open, caption(photo.path, photo.score));
  if (!pad.isBlank) card.append(element("button", { onclick: () => confirm(photo) }, "This is it"));
  return card;
}

function sketchCard(pair) {
  const picture = element("img", { src: `api/pairs/${pair.id}/sketch`, alt: `A sketch of ${pair.path}` });
  return element("li", { className: "card" }, picture, caption(pair.path, pair.score));
}

function enlarge(photo) {
  byId("viewer-name").textContent = photo.path;
  byId("viewer-photo").removeAttribute("src"); // Or the last photo shows until this one loads.
  Object.assign(byId("viewer-photo"), { src: photoUrl(photo.id, 1400), alt: photo.path });
  Object.assign(byId("viewer-pair"), { hidden: pad.isBlank, onclick: () => confirm(photo) });
  for (const route of ["similar", "sketches"]) {
    byId(`viewer-${route}`).onclick = () => {
      viewer.close();
      follow({ route, photo });
      byId("back").focus();
    };
  }
  viewer.showModal();
}

function follow(next) {
  detour = next;
  refresh();
}

export function showFilters({ folders, tags }) {
  const select = byId("folder");
  const chosen = select.value;
  select.replaceChildren(new Option("All", ""), ...folders.map((name) => new Option(name, name)));
  select.value = folders.includes(chosen) ? chosen : "";
  byId("folder-field").hidden = !folders.length;
  byId("vocabulary").replaceChildren(...tags.map((tag) => new Option(tag, tag)));
  byId("tags-field").hidden = !tags.length;
  byId("tags").placeholder = tags.slice(0, 2).join(" ");
}

pad.addEventListener("change", () => follow(null));
byId("back").onclick = () => follow(null);
byId("folder").onchange = refresh;
byId("tags").oninput = () => pad.isBlank || follow(null);
byId("viewer-close").onclick = () => viewer.close();
