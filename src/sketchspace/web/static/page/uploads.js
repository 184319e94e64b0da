// @ts-check
// The ways to bring in a sketch or a photo: upload, drop, paste and the example.

import { call, send } from "../api.js";
import { BLANK, traced } from "../core/drawing.js";
import { reporting, toast } from "../dom.js";
import { keepFile, keptFile } from "../files.js";
import { asBlob, asDataUrl } from "../memory.js";
import { redrawn } from "../redraw.js";
import { desk } from "./desk.js";
import { button, find } from "./elements.js";
import { page, store } from "./state.js";

const MOST_MEGABYTES = 63;
const MOST_VISITOR_BYTES = 10e6;
const PATIENCE = 60; // The first upload may have to wait for a network to load.
const LARGEST_SKETCH = 2048;
const chooser = find("#file", HTMLInputElement);

/** @type {Map<number, Blob>} */
const files = new Map();
let turn = 0;
let isOwnDrag = false;

/** @type {(key: number) => Promise<Blob | null>} */
export const fileOf = async (key) => files.get(key) ?? keptFile(key);

/** A new picture takes the place of any other that was brought in, and of the marks made for it.
 * @param {Partial<import("./state.js").Query>} picture */
function use(picture) {
  if (desk.store !== store) return desk.store.change(picture);
  store.change({ ...(store.state.scan ? BLANK : {}), photo: null, marks: [], search: null, ...picture });
}

/** The server takes few formats from a visitor, so the browser converts what it can, such as an iPhone's HEIC.
 * @param {Blob} file */
async function acceptable(file) {
  if (file.size > MOST_MEGABYTES * 2 ** 20) throw new Error(`That file is over the limit of ${MOST_MEGABYTES} MB.`);
  const isRefused = file.size > MOST_VISITOR_BYTES || /^image\/(?!jpeg|png|webp|svg)/.test(file.type);
  const converted = isRefused && !page.info.owner && (await redrawn(file, LARGEST_SKETCH));
  // A copy, since the file on disk may be renamed or changed before the next search.
  return converted ? asBlob(converted) : new Blob([await file.arrayBuffer()]);
}

/** Runs `work`, and uses its picture unless something newer was drawn or brought in meanwhile.
 * @param {() => Promise<Partial<import("./state.js").Query>>} work */
async function bringIn(work) {
  const [ticket, lent, { strokes }] = [++turn, desk.store, desk.store.state];
  find("#paper").ariaBusy = "true";
  try {
    const picture = await work();
    const isUntouched = desk.store.state.strokes.at(-1)?.points === strokes.at(-1)?.points;
    if (ticket === turn && lent === desk.store && isUntouched) use(picture);
  } finally {
    if (ticket === turn) find("#paper").ariaBusy = "false";
  }
}

/** Without a `kind`, the server's guess decides.
 * @type {(chosen?: Blob | null, kind?: "sketch" | "photo") => Promise<void>} */
export const load = reporting(async (/** @type {Blob} */ chosen, /** @type {string} */ kind) => {
  if (!chosen || find("#desk").hidden) return;
  await bringIn(async () => {
    const file = await acceptable(chosen);
    const found = await call("trace", { method: "POST", sketch: { file }, seconds: PATIENCE });
    const key = (await keepFile(file)) ?? Math.random();
    files.set(key, file);
    if ((kind ?? found.kind) === "photo" && desk.store === store) {
      const asking = { method: "POST", photo: file };
      const preview = await (await send("preview", asking)).blob();
      return { photo: { url: await asDataUrl(preview), box: null, original: key } };
    }
    if (!found.strokes.length) throw new Error("No lines can be found in that picture.");
    if (found.kind === "photo" && !kind) toast("That looks like a photo, not a sketch.");
    return { ...BLANK, strokes: traced(found.strokes), scan: key };
  });
});

button("example").onclick = reporting(() =>
  bringIn(async () => ({ ...BLANK, strokes: traced((await call("example")).strokes) })),
);
button("upload").onclick = () => chooser.click();
chooser.onchange = () => {
  load(chooser.files?.[0]);
  chooser.value = "";
};
addEventListener("paste", ({ clipboardData }) => load(clipboardData?.files[0]));
for (const type of ["dragstart", "dragend", "pointerdown"]) {
  addEventListener(type, () => {
    isOwnDrag = type === "dragstart";
  });
}
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  addEventListener(type, (event) => {
    event.preventDefault();
    if (isOwnDrag) return;
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") load(event.dataTransfer?.files[0]);
  });
}
