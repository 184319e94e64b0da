// The folders view of `sketchspace open`, and the progress of its indexing.

import { call } from "./api.js";
import { OFFLINE } from "./page/card.js";
import { byId, counted, element, once, progressOf, reporting, say } from "./dom.js";

const BUSY_MS = 1000;
const IDLE_MS = 3000;
const chooser = byId("chooser");

let last = null;
let latest = 0;
let polling;
let browsing = 0;

// Whether this page may steer the indexing. From then on it follows it.
export async function followLibrary() {
  const ticket = ++latest;
  clearTimeout(polling);
  const status = await call("library").catch(() => null);
  if (ticket !== latest) return Boolean(status);
  if (status) show(status);
  if (last && !document.hidden) polling = setTimeout(followLibrary, last.state === "working" ? BUSY_MS : IDLE_MS);
  return Boolean(status);
}

async function ask(verb, path) {
  await call(`library/${verb}`, { method: "POST", json: { path } });
  await followLibrary();
}

function show(status) {
  const { state, error, folders, excluded, notes, revision, skipped, skipped_count: skips, in_cloud: inCloud } = status;
  const work = status.task ? progressOf(status) : "Looking for changes…";
  document.body.classList.add("kept");
  say(byId("indexing"), { paused: "Indexing is paused", working: work }[state] ?? (error ? "Indexing has a problem: see Folders" : ""));
  Object.assign(byId("progress"), { hidden: state === "idle" || !status.total, max: status.total || 1, value: status.done });
  Object.assign(byId("pause"), { hidden: state === "idle", textContent: state === "paused" ? "Resume" : "Pause" });
  byId("folders-error").textContent = error ?? "";
  byId("folders-retry").hidden = !error || state !== "idle";
  byId("in-cloud").hidden = !inCloud;
  byId("in-cloud").firstChild.textContent = `Only in the cloud, and not yet searched: ${counted(inCloud ?? 0, "photo")}.`;
  const lists = (some) => JSON.stringify([some?.folders, some?.excluded, some?.notes, some?.skipped]);
  if (lists(status) !== lists(last)) {
    byId("folder-list").replaceChildren(...folders.map(folderRow), ...excluded.map(excludedRow));
    byId("folder-notes").replaceChildren(...notes.map((note) => element("li", {}, note)));
    byId("skipped").hidden = !skips;
    byId("skipped").firstChild.textContent = `${counted(skips, "file")} skipped`;
    byId("skipped-list").replaceChildren(...skipped.map(({ path, reason }) => element("li", {}, element("bdi", {}, path), `: ${reason}`)));
    byId("no-folders").hidden = folders.length > 0;
  }
  const away = (some) => JSON.stringify(some?.folders.filter(({ offline }) => offline).map(({ path }) => path));
  const before = last;
  last = status;
  if (!before) return;
  if (revision !== before.revision) dispatchEvent(new Event("indexchange"));
  // Results that moved with every batch could not be clicked, so they wait for the work to stop.
  status.shownRevision = state === "working" ? before.shownRevision ?? before.revision : revision;
  if (status.shownRevision !== (before.shownRevision ?? before.revision) || away(status) !== away(before)) dispatchEvent(new Event("photoschange"));
}

function row(name, remark, button) {
  return element("li", {}, element("span", {}, element("bdi", {}, name), element("small", {}, remark)), button);
}

function folderRow({ path, photos, offline }) {
  const onclick = once(() => confirm(`Forget ${path}? Its files are not touched, but its photos leave the index.`) && ask("forget", path));
  return row(path, `${counted(photos, "photo")}${offline ? `, ${OFFLINE}` : ""}`, element("button", { onclick }, "Forget"));
}

const excludedRow = (pattern) => row(pattern, "Excluded", element("button", { onclick: once(() => ask("include", pattern)) }, "Include"));

async function browse(path) {
  const ticket = ++browsing;
  try {
    const found = await call("library/browse", { method: "POST", json: { path } });
    if (ticket !== browsing) return;
    const entry = (folder) => element("button", { type: "button", onclick: () => browse(folder.path) }, folder.name);
    byId("chooser-path").value = found.path;
    byId("chooser-places").replaceChildren(...found.places.map(entry));
    byId("chooser-folders").replaceChildren(...(found.parent ? [{ name: "↑ Up", path: found.parent }] : []).concat(found.folders).map(entry));
    say(byId("chooser-status"), "");
  } catch (error) {
    say(byId("chooser-status"), error.message, true);
  }
}

const choosing = (verb, title) => async () => {
  chooser.dataset.verb = verb;
  byId("chooser-title").textContent = byId("chooser-ok").textContent = title;
  await browse(verb === "exclude" ? last.folders.find(({ offline }) => !offline)?.path : "");
  if (!chooser.open) chooser.showModal();
};

chooser.querySelector("form").onsubmit = async (event) => {
  event.preventDefault();
  try {
    await ask(chooser.dataset.verb, byId("chooser-path").value);
    chooser.close();
  } catch (error) {
    say(byId("chooser-status"), error.message, true);
  }
};
byId("chooser-cancel").onclick = () => chooser.close();
byId("add-folder").onclick = choosing("add", "Add this folder");
byId("exclude-folder").onclick = choosing("exclude", "Exclude this folder");
byId("pause").onclick = once(() => ask(last.state === "paused" ? "resume" : "pause"));
byId("fetch").onclick = once(() => ask("fetch"));
byId("folders-retry").onclick = reporting(() => ask("resume"));
addEventListener("popstate", () => chooser.close());
document.addEventListener("visibilitychange", () => last && followLibrary());
