// @ts-check
// What a chip opens: a drawn thing's words, colour and strokes; and the box on a photo.

import { describing, joined, thingsOf } from "../core/drawing.js";
import { fitFrame, placeBox } from "../dom.js";
import { asBlob } from "../memory.js";
import { useTool } from "./desk.js";
import { all, button, fill, find } from "./elements.js";
import { COLOURS, page, store } from "./state.js";
import { fileOf, load } from "./uploads.js";

const SMALLEST_BOX = 0.03;
const [thingEditor, photoEditor] = [find("#thing-editor"), find("#photo-editor")];
const [words, colour] = [find("#thing-words", HTMLInputElement), find("#thing-colour", HTMLSelectElement)];
const [frame, picture, box] = [
  find("#query-frame"),
  find("#query-frame img", HTMLImageElement),
  find("#query-frame .box"),
];

let edited = 0;
/** @type {number[] | null} */
let corner = null;

/** @param {number} id */
export function editThing(id) {
  edited = id;
  thingEditor.showPopover();
  show();
  all("#thing-editor :is(input, select)")
    .find((control) => control.checkVisibility())
    ?.focus();
}

export function editPhoto() {
  photoEditor.showPopover();
  button("as-sketch").focus();
}

function show() {
  const { photo, scan, grouping } = store.state;
  const things = thingsOf(store.state);
  const thing = things.find(({ id }) => id === edited);
  if (!thing) thingEditor.hidePopover();
  if (!photo) photoEditor.hidePopover();
  fill(words, thing?.text ?? "");
  fill(colour, thing?.color ?? "");
  find("#thing-words-field").hidden = !page.info.spaces.includes("words");
  button("move-strokes").hidden = button("one-thing").hidden = things.length < 2;
  button("own-things").hidden = grouping === "auto";
  button("as-photo").hidden = !scan;
  button("whole-photo").hidden = !photo?.box;
  if (photo && picture.src !== photo.url) picture.src = photo.url;
  placeBox(box, photo?.box);
}

/** @param {PointerEvent} event */
function boxTo({ clientX, clientY }) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  const point = [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(1, Math.max(0, share)));
  const from = corner ?? point;
  corner = from;
  const sides = point.map((share, axis) => Math.abs(share - from[axis]));
  return [...point.map((share, axis) => Math.min(share, from[axis])), ...sides].map((n) => Math.floor(n * 1e3) / 1e3);
}

/** @param {number[] | null} part */
const usePart = (part) => store.state.photo && store.change({ photo: { ...store.state.photo, box: part } });

/** @type {(id: string, action: () => void) => void} */
function closing(id, action) {
  button(id).onclick = () => {
    for (const editor of [thingEditor, photoEditor]) editor.hidePopover();
    action();
  };
}

colour.append(...COLOURS.map((name) => new Option(name)));
words.oninput = () => store.change(describing(store.state, edited, { text: words.value }), `typing thing ${edited}`);
colour.oninput = () => store.change(describing(store.state, edited, { color: colour.value }));
closing("move-strokes", () => useTool("group", edited));
closing("one-thing", () => store.change(joined(store.state, "one")));
closing("own-things", () => store.change(joined(store.state, "auto")));
closing("as-photo", async () => load(await fileOf(store.state.scan ?? 0), "photo"));
closing("as-sketch", async () => {
  const { photo } = store.state;
  if (photo) await load((await fileOf(photo.original ?? 0)) ?? asBlob(photo.url), "sketch");
});
button("whole-photo").onclick = () => usePart(null);
picture.onload = fitFrame;
frame.onpointerdown = (event) => {
  frame.setPointerCapture(event.pointerId);
  corner = null;
  boxTo(event);
};
frame.onpointermove = (event) => corner && placeBox(box, boxTo(event));
frame.onpointerup = frame.onpointercancel = (event) => {
  const part = corner && event.type === "pointerup" && boxTo(event);
  corner = null;
  if (part && Math.min(part[2], part[3]) >= SMALLEST_BOX) usePart(part);
  show();
};
// Each panel hangs from the bar, wherever that has scrolled to.
for (const panel of all("[popover]")) {
  panel.addEventListener("beforetoggle", () => {
    const { bottom, left, right } = find("#bar").getBoundingClientRect();
    for (const [name, value] of Object.entries({ bottom, left, right }))
      panel.style.setProperty(`--${name}`, `${value}px`);
  });
}
store.listen(show);
show();
