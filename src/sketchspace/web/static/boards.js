// The boards view: ordering a board, and taking its photos away.

import { call, save } from "./api.js";
import { OFFLINE, photoCard } from "./cards.js";
import { byId, counted, element, once, reporting } from "./dom.js";
import { changeBoard, loadBoards, shelf, togglePin } from "./pinning.js";
import { enlarge } from "./viewer.js";

const grid = byId("board");
let dragged = null;
let shown = "";

const move = (photo, to) => changeBoard("move", shelf.name, [photo], { to });

function boardCard(pin, position) {
  const photo = { ...pin, offline: pin.problem === OFFLINE };
  const card = photoCard(photo, (click) => enlarge(photo, click));
  const tool = (text, title, action, disabled) => element("button", { title, ariaLabel: title, disabled, onclick: once(action) }, text);
  card.append(element("div", { className: "tools" },
    tool("←", "Move earlier", () => move(photo, position - 1), position === 0),
    tool("→", "Move later", () => move(photo, position + 1), position === shelf.photos.length - 1),
    tool("✕", "Take off the board", () => togglePin(photo), false)));
  card.addEventListener("dragstart", () => { dragged = photo; });
  card.ondragend = () => { dragged = null; };
  card.ondrop = reporting(() => dragged && move(dragged, position));
  return card;
}

export function showBoard() {
  const now = JSON.stringify([shelf.name, shelf.photos]);
  if (grid.closest("section").hidden || now === shown) return;
  shown = now;
  for (const id of ["board-zip", "board-sheet"]) byId(id).hidden = !shelf.photos.length;
  for (const id of ["rename-board", "delete-board"]) byId(id).hidden = !shelf.name;
  byId("empty-board").hidden = shelf.photos.length > 0;
  const [path, title] = [document.activeElement.closest("#board .card")?.photo.path, document.activeElement.title];
  grid.replaceChildren(...shelf.photos.map(boardCard));
  [...grid.children].find(({ photo }) => photo.path === path)?.querySelector(`[title="${title}"]`)?.focus();
}

async function exportBoard(kind) {
  await loadBoards(); // A disk may have gone since the board was shown.
  const away = kind === "zip" ? shelf.photos.filter(({ problem }) => problem) : [];
  const rest = shelf.photos.length - away.length;
  if (away.length && rest && !confirm(`${counted(away.length, "original")} cannot be had: ${away[0].path} is ${away[0].problem}. Export the other ${rest}?`)) return;
  await save(`api/board/export?${new URLSearchParams({ name: shelf.name, kind, skip_missing: away.length > 0 })}`, `${shelf.name}.${kind}`);
}

byId("board-zip").onclick = once(() => exportBoard("zip"));
byId("board-sheet").onclick = once(() => exportBoard("jpg"));
byId("rename-board").onclick = once(async () => {
  const to = prompt("A new name for the board", shelf.name);
  if (to?.trim()) await changeBoard("rename", shelf.name, [], { to });
});
byId("delete-board").onclick = once(async () => {
  if (!confirm(`Remove the board ${shelf.name}? Its photos stay where they are.`)) return;
  await call("board", { method: "DELETE", query: { name: shelf.name } });
  await loadBoards();
});
addEventListener("boardchange", showBoard);
