// @ts-check
// What a user says of a result: More, Less, and "This is it", which saves a pair to learn from.

import { deletePair, savePair } from "../api.js";
import { isOnlyDots } from "../core/drawing.js";
import { marked } from "../core/query.js";
import { toast } from "../dom.js";
import { pictureOf } from "../products.js";
import { nameOf } from "./card.js";
import { offerUndo, press } from "./elements.js";
import { page, store } from "./state.js";
import { fileOf } from "./uploads.js";

/** @typedef {import("../core/client.js").Hit} Hit */

/** @type {Map<number, {drawing: string, photo: string}>} The pairs that were saved here, by id. */
const saved = new Map();

const drawingNow = () => JSON.stringify(store.state.strokes.map(({ points }) => points));

/** @type {(photo: Hit) => number | undefined} */
const pairOf = ({ id }) => [...saved].find(([, pair]) => pair.photo === id && pair.drawing === drawingNow())?.[0];

/** @type {(photo: Hit) => string | undefined} */
const wayOf = ({ id }) => store.state.marks.find((mark) => mark.id === id)?.way;

/** @type {(photo: Hit, way: "like" | "unlike" | null) => void} */
const mark = (photo, way) =>
  store.change(marked(store.state, { id: photo.id, picture: pictureOf(photo), name: nameOf(photo) }, way));

/** @type {(photo: Hit, way: "like" | "unlike") => void} */
export const toggleMark = (photo, way) => mark(photo, wayOf(photo) === way ? null : way);

/** @type {(photo: Hit, id: number) => Promise<void>} */
async function unpair(photo, id) {
  await deletePair({ id });
  mark(photo, null);
  toast("The pair was deleted.");
}

/** @param {Hit} photo */
export async function togglePair(photo) {
  const [old, drawing, { scan }] = [pairOf(photo), drawingNow(), store.state];
  if (old !== undefined) return unpair(photo, old);
  const { id } = await savePair({ strokes: JSON.parse(drawing), file: scan && (await fileOf(scan)) }, photo);
  saved.set(id, { drawing, photo: photo.id });
  mark(photo, "like");
  offerUndo(`Saved your sketch with ${nameOf(photo)}.`, { undo: () => unpair(photo, id) });
}

/** Sets the buttons of these kinds among `parent`'s.
 * @type {(parent: HTMLElement, photo: Hit) => void} */
export function showFeedback(parent, photo) {
  for (const node of parent.querySelectorAll("button")) {
    if (node.matches(".like, .unlike")) press(node, wayOf(photo) === node.className);
    if (!node.matches(".mark")) continue;
    press(node, pairOf(photo) !== undefined);
    node.hidden = !page.info.owner || isOnlyDots(store.state);
  }
}

addEventListener("pairschange", (event) => saved.delete(/** @type {CustomEvent} */ (event).detail?.id));
