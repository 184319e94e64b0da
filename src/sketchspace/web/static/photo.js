// A photo as the query, and the box that is dragged on it.

import { send } from "./api.js";
import { byId, fitFrame, placeBox } from "./dom.js";
import { keepFile, keptFile } from "./files.js";
import { asBlob, asDataUrl, recall, remember } from "./memory.js";

const SMALLEST_BOX = 0.03;
const frame = byId("query-frame");

let photo = recall("photo", null); // {url, box, key}, where the URL holds the picture itself.
let original = null;
let corner = null;

export const askedPhoto = () => photo && { file: asBlob(photo.url), box: photo.box?.join(",") };

export async function usePhoto(file) {
  const preview = await (await send("preview", { method: "POST", photo: file })).blob();
  original = file;
  change({ url: await asDataUrl(preview), box: null, key: await keepFile(file) });
  await frame.firstChild.decode().catch(() => {}); // It may have been removed already.
  fitFrame({ target: frame.firstChild });
  frame.scrollIntoView({ block: "nearest" });
}

export const hasPhoto = () => Boolean(photo);
export const removePhoto = () => photo && change(null);

function change(next) {
  remember("photo", (photo = next));
  show();
  dispatchEvent(new Event("sketchchange"));
}

function show() {
  byId("query-photo").hidden = !photo;
  byId("whole-photo").hidden = !photo?.box;
  if (photo && frame.firstChild.src !== photo.url) frame.firstChild.src = photo.url;
  placeBox(frame.lastChild, photo?.box);
}

function boxTo({ clientX, clientY }) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  const point = [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(1, Math.max(0, share)));
  corner ??= point;
  const start = point.map((share, axis) => Math.min(share, corner[axis]));
  return [...start, ...point.map((share, axis) => Math.abs(share - corner[axis]))].map((n) => Math.floor(n * 1e3) / 1e3);
}

frame.onpointerdown = (event) => {
  frame.setPointerCapture(event.pointerId);
  corner = null;
  boxTo(event);
};
frame.onpointermove = (event) => corner && placeBox(frame.lastChild, boxTo(event));
frame.onpointerup = frame.onpointercancel = (event) => {
  const box = corner && event.type === "pointerup" && boxTo(event);
  corner = null;
  if (box && Math.min(box[2], box[3]) >= SMALLEST_BOX) change({ ...photo, box });
  else show();
};
byId("whole-photo").onclick = () => change({ ...photo, box: null });
byId("remove-photo").onclick = () => {
  change(null);
  byId("upload").focus();
};
frame.firstChild.onload = fitFrame;
byId("as-sketch").onclick = async () => {
  const { key, url } = photo;
  dispatchEvent(new CustomEvent("takeassketch", { detail: original ?? await keptFile(key) ?? asBlob(url) }));
  change(null);
};
show();
