// "This is it": saving the drawing with a result, and showing which results it is saved with.

import { deletePair, savePair } from "./api.js";
import { pad } from "./desk.js";
import { element, once, toast } from "./dom.js";
import { steer } from "./steering.js";

const saved = new Map(); // For the drawing on the desk: each marked photo's pair, by the photo's id.
let drawing = null;

export const canPair = () => !pad.isOnlyDots && !document.body.classList.contains("visitor");

export function showMark(button, photo) {
  const isMarked = drawing === pad.sketch && saved.has(photo.id);
  Object.assign(button, { marks: photo, ariaPressed: isMarked, textContent: isMarked ? "✓ Saved" : "This is it" });
  return button;
}

function showMarks() {
  for (const button of document.querySelectorAll(".mark")) if (button.marks) showMark(button, button.marks);
}

export async function toggleMark(photo) {
  const { sketch } = pad;
  if (drawing === sketch && saved.has(photo.id)) return unmark(saved.get(photo.id));
  const pair = await savePair(sketch, photo);
  if (drawing !== sketch) saved.clear();
  drawing = sketch;
  saved.set(photo.id, pair);
  steer(photo, "like");
  showMarks();
  toast(`Saved your sketch with ${photo.path}.`, { undo: () => unmark(pair) });
}

const unmark = (pair) => deletePair(pair).then(() => {
  steer({ id: pair.photo_id });
  toast("The pair was deleted.");
});

export const markButton = (photo) => showMark(element("button", { className: "mark", onclick: once(() => toggleMark(photo)) }), photo);

addEventListener("pairschange", ({ detail: deleted }) => {
  if (deleted && saved.get(deleted.photo_id)?.id === deleted.id) saved.delete(deleted.photo_id);
  showMarks();
});
