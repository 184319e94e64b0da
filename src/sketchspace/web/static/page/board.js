// @ts-check
// The boards view: ordering a board, and taking its photos away.

import { call, save } from "../api.js";
import { counted, once, reporting } from "../dom.js";
import { changeBoard, loadBoards, shelf, togglePin } from "../pinning.js";
import { Card } from "./card.js";
import { button, find, iconButton } from "./elements.js";
import { Grid } from "./grid.js";
import { page } from "./state.js";
import { enlarge } from "./viewer.js";

/** @typedef {import("../core/client.js").Hit} Hit */

/** @type {() => Hit[]} */
const pins = () => shelf.photos;
/** @type {Hit | null} */
let dragged = null;

export const board = new Grid(find("#board"), (photo, isLazy) => {
  const card = new Card(photo, enlarge, isLazy);
  /** @type {(moved: Hit, by?: number) => Promise<void>} */
  const move = (moved, by = 0) =>
    changeBoard("move", shelf.name, [moved], { to: Math.max(0, board.cards.indexOf(card) + by) });
  card.actions.append(
    iconButton(
      "previous",
      "Move earlier",
      once(() => move(photo, -1)),
    ),
    iconButton(
      "next",
      "Move later",
      once(() => move(photo, 1)),
    ),
    iconButton(
      "close",
      "Take off the board",
      once(() => togglePin(photo)),
    ),
  );
  card.node.ondragstart = card.node.ondragend = ({ type }) => {
    dragged = type === "dragstart" ? photo : null;
  };
  card.node.ondrop = reporting(() => dragged && move(dragged));
  return card;
});

export function showBoard() {
  if (page.view !== "boards") return;
  for (const id of ["board-zip", "board-sheet"]) button(id).hidden = !pins().length;
  for (const id of ["rename-board", "delete-board"]) button(id).hidden = !shelf.name;
  find("#empty-board").hidden = pins().length > 0;
  board.show(
    pins().map((pin) => ({ ...pin, offline: Boolean(pin.problem) })),
    () => {},
  );
}

/** @param {"zip" | "jpg"} kind */
async function exportBoard(kind) {
  await loadBoards(); // A disk may have gone since the board was shown.
  const away = kind === "zip" ? pins().filter(({ problem }) => problem) : [];
  const rest = pins().length - away.length;
  const question = () =>
    `${counted(away.length, "original")} cannot be had: ${away[0].path} is ${away[0].problem}. Export the other ${rest}?`;
  if (away.length && rest && !confirm(question())) return;
  const asked = new URLSearchParams({ name: shelf.name, kind, skip_missing: `${away.length > 0}` });
  await save(`api/board/export?${asked}`, `${shelf.name}.${kind}`);
}

button("board-zip").onclick = once(() => exportBoard("zip"));
button("board-sheet").onclick = once(() => exportBoard("jpg"));
button("rename-board").onclick = once(async () => {
  const to = prompt("A new name for the board", shelf.name);
  if (to?.trim()) await changeBoard("rename", shelf.name, [], { to });
});
button("delete-board").onclick = once(async () => {
  if (!confirm(`Remove the board ${shelf.name}? Its photos stay where they are.`)) return;
  await call("board", { method: "DELETE", query: { name: shelf.name } });
  await loadBoards();
});
addEventListener("boardchange", showBoard);
