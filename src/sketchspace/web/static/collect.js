// The collecting view: show a photo briefly, and ask for a sketch of it.
// Each step of the drawing's history names its photo, so undo brings both back together, and
// shows the photo again. What is saved leaves the history.

import { call, deletePair, photoUrl, savePair } from "./api.js";
import { pad } from "./desk.js";
import { byId, once, reporting, say, toast } from "./dom.js";
import { BLANK } from "./pad.js";

const SECONDS = 5;
const prompt = byId("prompt");
const status = byId("collect-status");
const shown = new Set();

let collecting = false;
let countdown;
let turn = 0;
let saving = false;
let lastSeen = null;

export function stopCollecting() {
  collecting = false;
  turn += 1;
  hidePhoto();
}

export function startCollecting() {
  collecting = true;
  lastSeen = pad.sketch.photo;
  showState();
  if (pad.isBlank || !lastSeen) nextPhoto();
}

const startAfresh = (sketch) => { pad.state = { history: [sketch], position: 0 }; };

const nextPhoto = reporting(async () => {
  const ticket = ++turn;
  const { photos } = await call("photos", { query: { k: 20, unpaired_first: true } });
  const photo = photos.find(({ id, offline }) => !shown.has(id) && !offline) ?? photos[0];
  if (ticket !== turn) return;
  shown.add(photo.id);
  lastSeen = null;
  if (pad.isBlank || !pad.sketch.photo) startAfresh({ ...BLANK, photo });
  else pad.set({ ...BLANK, photo });
});

async function showPhoto() {
  const { photo } = pad.sketch;
  const ticket = ++turn;
  if (!photo) return;
  hidePhoto();
  prompt.firstChild.src = photoUrl(photo.id, 900);
  await prompt.firstChild.decode().catch(() => {
    if (ticket === turn) throw new Error(`${photo.path} cannot be shown. Try another photo.`);
  });
  if (ticket !== turn) return;
  let left = SECONDS;
  prompt.hidden = false;
  prompt.lastChild.textContent = left;
  prompt.scrollIntoView({ block: "nearest" });
  showState();
  countdown = setInterval(() => {
    left -= 1;
    prompt.lastChild.textContent = left;
    if (left === 0) hidePhoto();
  }, 1000);
}

function hidePhoto() {
  clearInterval(countdown);
  prompt.hidden = true;
  showState();
}

function showState() {
  byId("collect-save").disabled = pad.isOnlyDots || !pad.sketch.photo;
  let task = pad.isOnlyDots && !pad.isBlank ? "A dot is too little to learn from. Draw its outline." : "Now draw it from memory.";
  if (!prompt.hidden) task = "Look closely. Tap the photo when you are ready.";
  if (!pad.sketch.photo) task = pad.isBlank ? "" : "There is no photo to draw yet. Press “Another photo”.";
  say(status, saving ? "Saving…" : collecting ? task : "");
}

pad.addEventListener("change", reporting(async () => {
  hidePhoto();
  if (!collecting || pad.sketch.photo?.id === lastSeen?.id) return;
  lastSeen = pad.sketch.photo;
  await showPhoto();
}));
prompt.onclick = hidePhoto;
byId("collect-peek").onclick = reporting(showPhoto);
byId("collect-skip").onclick = () => {
  const { sketch, isBlank } = pad;
  if (!isBlank) toast("Your drawing was set aside.", { undo: () => collecting && pad.set(sketch) });
  return nextPhoto();
};
byId("collect-save").onclick = once(async () => {
  const { sketch } = pad;
  saving = true;
  showState();
  const pair = await savePair(sketch, sketch.photo).finally(() => {
    saving = false;
    showState();
  });
  toast("Saved.", {
    undo: async () => {
      await deletePair(pair);
      turn += 1;
      if (collecting) pad.set(sketch);
      toast(collecting ? "The pair was deleted, and your drawing is back." : "The pair was deleted.");
    },
  });
  if (!collecting || pad.sketch.photo !== sketch.photo) return;
  startAfresh(BLANK);
  await nextPhoto();
});
