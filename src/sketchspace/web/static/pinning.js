// The board in hand, and the buttons that put photos on it.

import { call } from "./api.js";
import { icon } from "./core/icons.js";
import { byId, element, once, reporting, toast } from "./dom.js";
import { recall, remember } from "./memory.js";

const FIRST_NAME = "My board";

export const shelf = { boards: [], name: recall("board", null), photos: [] };
let latest = 0;

export async function loadBoards(wanted = shelf.name) {
  const ticket = ++latest;
  const { boards } = await call("boards");
  const same = (name) => name.toLowerCase() === wanted?.trim().replace(/\s+/g, " ").normalize().toLowerCase();
  const name = (boards.find((board) => same(board.name)) ?? boards.at(-1))?.name ?? null;
  const { photos } = name ? await call("board", { query: { name } }) : { photos: [] };
  if (ticket !== latest) return;
  Object.assign(shelf, { boards, name, photos });
  remember("board", name);
  for (const menu of document.querySelectorAll(".board-menu")) {
    menu.replaceChildren(...boards.map((board) => new Option(`${board.name} (${board.count})`, board.name)), new Option("New board…", ""));
    menu.value = name ?? "";
    menu.closest("label").hidden = !name;
  }
  for (const button of document.querySelectorAll(".pin")) if (button.pins) showPin(button, button.pins);
  dispatchEvent(new Event("boardchange"));
}

export async function changeBoard(verb, name, photos = [], query = {}) {
  await call(`board/${verb}`, { method: "POST", query: { name, ...query }, json: { photos: photos.map(({ path }) => path) } });
  await loadBoards(verb === "rename" ? query.to : name);
}

export async function newBoard() {
  const name = prompt("A name for the new board");
  await (name?.trim() ? changeBoard("add", name) : loadBoards());
}

const positionOf = (photo) => shelf.photos.findIndex(({ path }) => path === photo.path);

export function showPin(button, photo) {
  const [isOn, name] = [positionOf(photo) >= 0, shelf.name ?? FIRST_NAME];
  const title = isOn ? `Take off ${name}` : `Add to ${name}`;
  return Object.assign(button, { pins: photo, ariaPressed: isOn, title, ariaLabel: title });
}

export async function togglePin(photo) {
  const [to, name] = [positionOf(photo), shelf.name ?? FIRST_NAME];
  await changeBoard(to < 0 ? "add" : "remove", name, [photo]);
  if (to < 0) return toast(`Added to ${name}.`, { undo: () => changeBoard("remove", name, [photo]) });
  const back = photo.problem ? { path: photo.id } : photo; // Its file may have gone.
  toast(`Taken off ${name}.`, { undo: () => changeBoard("add", name, [back]).then(() => changeBoard("move", name, [back], { to })) });
}

export const pinButton = (photo) => showPin(element("button", { className: "pin", onclick: once(() => togglePin(photo)) }, icon("boards")), photo);

for (const menu of document.querySelectorAll(".board-menu")) menu.onchange = reporting(() => (menu.value ? loadBoards(menu.value) : newBoard()));
byId("new-board").onclick = reporting(newBoard);
