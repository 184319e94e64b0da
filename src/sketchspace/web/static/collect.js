// The collecting view: show a photo briefly, and ask for a sketch of it.

import { call, deletePair, photoUrl, savePair } from "./api.js";
import { pad } from "./desk.js";
import { byId, reporting, say, toast } from "./dom.js";

const SECONDS = 5;
const prompt = byId("prompt");
const shown = new Set();

let photo = null;
let countdown;
let turn = 0;

export function stopCollecting() {
  turn += 1;
  photo = null;
  hidePhoto();
}

export const nextPhoto = reporting(async () => {
  stopCollecting();
  const ticket = turn;
  pad.reset();
  const { photos } = await call("photos", { query: { k: 20 } });
  const next = photos.find(({ id }) => !shown.has(id)) ?? photos[0];
  if (ticket !== turn) return;
  prompt.firstChild.src = photoUrl(next.id, 900);
  await prompt.firstChild.decode().catch(() => {
    if (ticket === turn) throw new Error(`${next.path} cannot be shown. Try another photo.`);
  });
  if (ticket !== turn) return;
  photo = next;
  shown.add(photo.id);
  showPhoto();
});

function showPhoto() {
  if (!photo) return;
  let left = SECONDS;
  clearInterval(countdown);
  prompt.hidden = false;
  prompt.lastChild.textContent = left;
  prompt.scrollIntoView({ block: "nearest" });
  say(byId("collect-status"), "Look closely. Tap the photo when you are ready.");
  countdown = setInterval(() => {
    left -= 1;
    prompt.lastChild.textContent = left;
    if (left === 0) hidePhoto();
  }, 1000);
}

function hidePhoto() {
  clearInterval(countdown);
  prompt.hidden = true;
  say(byId("collect-status"), photo ? "Now draw it from memory." : "");
}

const allowSaving = () => { byId("collect-save").disabled = pad.isBlank || !photo; };

pad.addEventListener("change", allowSaving);
prompt.onclick = hidePhoto;
byId("collect-peek").onclick = showPhoto;
byId("collect-skip").onclick = nextPhoto;
byId("collect-save").onclick = reporting(async () => {
  const ticket = turn;
  byId("collect-save").disabled = true;
  const pair = await savePair(pad.sketch, photo).finally(allowSaving);
  toast("Saved.", { undo: () => deletePair(pair) });
  if (ticket === turn) await nextPhoto();
});
