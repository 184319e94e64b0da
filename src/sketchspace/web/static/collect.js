// The collecting view: show a photo briefly, and ask for a sketch of it.
// Each step of the drawing's history names its photo, so undo brings both back together.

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

export function stopCollecting() {
  collecting = false;
  turn += 1;
  hidePhoto();
}

export function startCollecting() {
  collecting = true;
  showState();
  if (pad.isBlank) nextPhoto();
}

const nextPhoto = reporting(async () => {
  const ticket = ++turn;
  const { photos } = await call("photos", { query: { k: 20, unpaired_first: true } });
  const photo = photos.find(({ id }) => !shown.has(id)) ?? photos[0];
  if (ticket !== turn) return;
  shown.add(photo.id);
  pad.set({ ...BLANK, photo });
  await showPhoto();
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
  say(status, "Look closely. Tap the photo when you are ready.");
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
  const task = pad.isOnlyDots && !pad.isBlank ? "A dot is too little to learn from. Draw its outline." : "Now draw it from memory.";
  say(status, collecting && pad.sketch.photo ? task : "");
}

pad.addEventListener("change", hidePhoto);
prompt.onclick = hidePhoto;
byId("collect-peek").onclick = reporting(showPhoto);
byId("collect-skip").onclick = () => {
  const { sketch, isBlank } = pad;
  if (!isBlank) toast("Your drawing was set aside.", { undo: () => collecting && pad.set(sketch) });
  return nextPhoto();
};
byId("collect-save").onclick = once(async () => {
  const { sketch } = pad;
  const ticket = turn;
  say(status, "Saving…");
  const pair = await savePair(sketch, sketch.photo).finally(showState);
  toast("Saved.", {
    undo: async () => {
      await deletePair(pair);
      if (collecting) pad.set(sketch);
      toast(collecting ? "The pair was deleted, and your drawing is back." : "The pair was deleted.");
    },
  });
  if (ticket === turn) await nextPhoto();
});
