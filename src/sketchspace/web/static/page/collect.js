// @ts-check
// The collecting view: show a photo briefly, and ask for a sketch of it.
// Each step names its photo, so Undo brings both back together. What is saved leaves the steps.

import { call, deletePair, photoUrl, savePair } from "../api.js";
import { BLANK, isOnlyDots } from "../core/drawing.js";
import { Store } from "../core/store.js";
import { once, reporting, say, toast } from "../dom.js";
import { showDesk } from "./desk.js";
import { button, find, offerUndo } from "./elements.js";
import { page } from "./state.js";
import { fileOf } from "./uploads.js";

/** @typedef {import("../core/client.js").Hit} Hit */

const SECONDS = 5;
const [prompt, picture, clock] = [find("#prompt"), find("#prompt img", HTMLImageElement), find("#prompt span")];
const shown = new Set();

export const exercise = new Store("collect", { ...BLANK, subject: /** @type {Hit | null} */ (null) });
let countdown = 0;
let turn = 0;
let isSaving = false;
let lastSeen = "";

/** @param {Hit | null} subject */
const startAfresh = (subject) => exercise.open(exercise.key, [{ ...BLANK, subject }]);

/** After any change of view. */
export function followCollecting() {
  const { strokes, subject } = exercise.state;
  turn += 1;
  lastSeen = subject?.id ?? "";
  hidePhoto();
  if (page.view === "collect" && !(strokes.length && subject)) nextPhoto();
}

const nextPhoto = reporting(async () => {
  const ticket = ++turn;
  /** @type {{photos: Hit[]}} */
  const { photos } = await call("photos", { query: { k: 20, unpaired_first: true } });
  const subject = photos.find(({ id, offline }) => !shown.has(id) && !offline) ?? photos[0];
  if (ticket !== turn || !subject) return;
  shown.add(subject.id);
  lastSeen = "";
  if (exercise.state.strokes.length && exercise.state.subject) exercise.change({ ...BLANK, subject });
  else startAfresh(subject);
});

const showPhoto = reporting(async () => {
  const [{ subject }, ticket] = [exercise.state, ++turn];
  if (!subject) return;
  hidePhoto();
  picture.src = photoUrl(subject.id, 900);
  const isWhole = await picture.decode().then(
    () => true,
    () => false,
  );
  if (ticket !== turn) return;
  if (!isWhole) throw new Error(`${subject.path} cannot be shown. Try another photo.`);
  clock.textContent = `${SECONDS}`;
  prompt.hidden = false;
  prompt.scrollIntoView({ block: "nearest" });
  showTask();
  countdown = setInterval(() => {
    clock.textContent = `${Number(clock.textContent) - 1}`;
    if (clock.textContent === "0") hidePhoto();
  }, 1000);
});

function hidePhoto() {
  clearInterval(countdown);
  prompt.hidden = true;
  showTask();
}

function showTask() {
  const { strokes, subject } = exercise.state;
  const isTooLittle = isOnlyDots(exercise.state);
  button("collect-save").disabled = isTooLittle || !subject;
  let task =
    isTooLittle && strokes.length ? "A dot is too little to learn from. Draw its outline." : "Now draw it from memory.";
  if (!prompt.hidden) task = "Look closely. Tap the photo when you are ready.";
  if (!subject) task = strokes.length ? "There is no photo to draw yet. Press “Another photo”." : "";
  say(find("#collect-status"), isSaving ? "Saving…" : task);
}

exercise.listen(() => {
  const id = exercise.state.subject?.id ?? "";
  showDesk();
  hidePhoto();
  if (page.view === "collect" && id !== lastSeen) showPhoto();
  lastSeen = id;
});
prompt.onclick = hidePhoto;
button("collect-peek").onclick = showPhoto;
button("collect-skip").onclick = () => {
  const { state } = exercise;
  if (state.strokes.length) offerUndo("Your drawing was set aside.", { undo: () => exercise.change(state) });
  nextPhoto();
};
button("collect-save").onclick = once(async () => {
  const { state } = exercise;
  isSaving = true;
  showTask();
  const sketch = { strokes: state.strokes.map(({ points }) => points), file: state.scan && (await fileOf(state.scan)) };
  const pair = await savePair(sketch, state.subject).finally(() => {
    isSaving = false;
    showTask();
  });
  const undo = async () => {
    await deletePair(pair);
    turn += 1;
    exercise.change(state);
    toast("The pair was deleted, and your drawing is back.");
  };
  offerUndo("Saved.", { undo });
  if (exercise.state.subject !== state.subject) return;
  startAfresh(null);
  if (page.view === "collect") await nextPhoto();
});
