// The drawing tools, their shortcuts, and the ways to bring in a sketch.

import { call } from "./api.js";
import { byId, element, reporting, toast } from "./dom.js";
import { keepFile, keptFile } from "./files.js";
import { COLOURS, clearWordsAndColour, hasWordsOrColour } from "./filters.js";
import { asBlob, recall, remember } from "./memory.js";
import { BLANK, Pad, SIZE } from "./pad.js";
import { hasPhoto, removePhoto, usePhoto } from "./photo.js";
import { redrawn } from "./redraw.js";
import { clearMarks, hasMarks } from "./steering.js";

const TRACE_SIZE = 256;
const STEPS_REMEMBERED = 10;
const LARGEST_SKETCH = 2048;
const MOST_VISITOR_BYTES = 10e6;
const TOOLS = ["pen", "eraser", "shade"];

export const pad = new Pad(byId("canvas"));

const drawings = {}; // Searching and collecting each have their own.
let owner = null;
let loads = 0;
let isOwnDrag = false;

for (const view of ["search", "collect"]) {
  const { history, position } = recall(`${view} drawing`, { history: [BLANK], position: 0 });
  // A scan is searched with as a file; its strokes only show it.
  const withFile = async (sketch) => ({ ...sketch, key: sketch.file, file: await keptFile(sketch.file) });
  drawings[view] = { history: await Promise.all(history.map(withFile)), position };
}

export function handDeskTo(view) {
  if (view === owner) return;
  owner = view;
  if (pad.tool !== "eraser") useTool("pen");
  pad.state = drawings[view];
}

function keepDrawing() {
  const { history, position } = (drawings[owner] = pad.state);
  const recent = history.slice(Math.max(0, position - STEPS_REMEMBERED), position + 1);
  remember(`${owner} drawing`, { history: recent.map((sketch) => ({ ...sketch, file: sketch.file && sketch.key })), position: recent.length - 1 });
}

function showTraced(strokes, file = null, key = null) {
  const scale = SIZE / TRACE_SIZE;
  if (owner === "search") clearMarks();
  pad.set({ ...pad.sketch, ...BLANK, strokes: strokes.map(([xs, ys]) => xs.map((x, n) => [x * scale, ys[n] * scale])), file, key });
}

// The server takes few formats from a visitor, so the browser converts what it can, such as an iPhone's HEIC.
async function acceptable(file) {
  const isRefused = file.size > MOST_VISITOR_BYTES || /^image\/(?!jpeg|png|webp|svg)/.test(file.type);
  const converted = isRefused && document.body.classList.contains("visitor") && await redrawn(file, LARGEST_SKETCH);
  return converted ? asBlob(converted) : file;
}

// `kind` is "sketch" when the user has said so; otherwise the server's guess decides.
const loadFile = reporting(async (chosen, kind = null) => {
  if (!chosen || byId("desk").hidden) return;
  const ticket = ++loads;
  byId("paper").ariaBusy = true;
  try {
    // A copy, since the file on disk may be renamed or changed before the next search.
    const file = new Blob([await (await acceptable(chosen)).arrayBuffer()]);
    const traced = await call("trace", { method: "POST", sketch: { file } });
    const key = await keepFile(file);
    if (ticket !== loads) return; // Something newer was drawn or loaded meanwhile.
    if ((kind ?? traced.kind) === "photo" && owner === "search") return await usePhoto(file);
    if (!traced.strokes.length) throw new Error("No lines can be found in that picture.");
    showTraced(traced.strokes, file, key);
    if (traced.kind === "photo" && !kind) toast("That looks like a photo, not a sketch.");
  } finally {
    byId("paper").ariaBusy = false;
  }
});

export function useTool(tool) {
  pad.tool = tool;
  for (const name of TOOLS) byId(name).ariaPressed = name === tool;
  byId("palette").hidden = tool !== "shade";
  for (const swatch of byId("palette").children) swatch.ariaPressed = swatch.title === pad.colour;
  byId("canvas").dataset.tool = tool;
  dispatchEvent(new Event("toolchange"));
}

function swatchOf(colour) {
  const onclick = () => {
    pad.colour = colour;
    useTool("shade");
  };
  const swatch = element("button", { title: colour, ariaLabel: colour, onclick });
  swatch.style.background = colour;
  return swatch;
}

function showClear() {
  byId("clear").disabled = pad.isBlank && !(owner === "search" && (hasPhoto() || hasMarks() || hasWordsOrColour() || history.state?.detour));
}

// The pictures go first, so that one can draw again without typing again.
function clear() {
  if (owner !== "search") return pad.clear();
  if (pad.isBlank && !hasPhoto() && !hasMarks() && !history.state?.detour) clearWordsAndColour();
  loads += 1;
  removePhoto();
  clearMarks();
  pad.clear();
  dispatchEvent(new Event("sketchchange"));
}

addEventListener("searching", showClear);
pad.addEventListener("begin", () => {
  loads += 1;
  byId("hint").hidden = true;
});
pad.addEventListener("change", () => {
  loads += 1;
  keepDrawing();
  byId("taken-as-sketch").hidden = !pad.sketch.file || owner !== "search";
  byId("hint").hidden = !pad.isBlank;
  byId("undo").disabled = !pad.canUndo;
  byId("redo").disabled = !pad.canRedo;
  byId("eraser").disabled = byId("shade").disabled = pad.isBlank;
  showClear();
  if (pad.isBlank) useTool("pen");
});

for (const tool of TOOLS) byId(tool).onclick = () => useTool(tool);
byId("palette").append(...COLOURS.map(swatchOf));
byId("undo").onclick = () => pad.undo();
byId("redo").onclick = () => pad.redo();
byId("clear").onclick = clear;
byId("example").onclick = reporting(async () => {
  const ticket = ++loads;
  const { strokes } = await call("example");
  if (ticket === loads) showTraced(strokes);
});
byId("as-photo").onclick = reporting(async () => {
  await usePhoto(pad.sketch.file);
  pad.undo();
});
addEventListener("takeassketch", ({ detail }) => loadFile(detail, "sketch"));
byId("upload").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  loadFile(target.files[0]);
  target.value = "";
};

addEventListener("paste", ({ clipboardData }) => loadFile(clipboardData.files[0]));
for (const type of ["dragstart", "dragend", "pointerdown"]) addEventListener(type, () => { isOwnDrag = type === "dragstart"; });
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    if (isOwnDrag) return;
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") loadFile(event.dataTransfer.files[0]);
  });
}

// Each button declares its own shortcut, which works while the button is on show.
addEventListener("keydown", (event) => {
  if (event.altKey || !/^[a-z]$/i.test(event.key) || event.target.closest("input, select, dialog")) return;
  const held = `${event.ctrlKey || event.metaKey ? "Control+" : ""}${event.shiftKey ? "Shift+" : ""}`;
  const keys = `${held}${event.key.toUpperCase()}`.replace("Control+Y", "Control+Shift+Z");
  const button = document.querySelector(`[aria-keyshortcuts="${keys}"]`);
  if (!button?.offsetParent || event.repeat && !held) return;
  event.preventDefault();
  button.click();
});
