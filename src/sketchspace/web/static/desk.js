// The drawing tools, their shortcuts, and the ways to bring in a sketch.

import { call } from "./api.js";
import { byId, reporting } from "./dom.js";
import { Pad, SIZE } from "./pad.js";

const TRACE_SIZE = 256;

export const pad = new Pad(byId("canvas"));

let loads = 0;

async function load(request, file = null) {
  const ticket = ++loads;
  const { strokes } = await request;
  if (ticket !== loads) return; // Something newer was drawn or loaded meanwhile.
  const scale = SIZE / TRACE_SIZE;
  pad.set({ strokes: strokes.map(([xs, ys]) => xs.map((x, n) => [x * scale, ys[n] * scale])), file });
}

const loadFile = reporting(async (file) => {
  if (file) await load(call("trace", { method: "POST", sketch: { file } }), file);
});

function chooseTool(erasing) {
  pad.erasing = erasing;
  byId("pen").ariaPressed = !erasing;
  byId("eraser").ariaPressed = erasing;
  byId("canvas").classList.toggle("erasing", erasing);
}

pad.addEventListener("begin", () => {
  loads += 1;
  byId("hint").hidden = true;
});
pad.addEventListener("change", () => {
  loads += 1;
  byId("hint").hidden = !pad.isBlank;
  byId("undo").disabled = !pad.canUndo;
  byId("redo").disabled = !pad.canRedo;
  byId("clear").disabled = byId("eraser").disabled = pad.isBlank;
  if (pad.isBlank) chooseTool(false);
});

byId("pen").onclick = () => chooseTool(false);
byId("eraser").onclick = () => chooseTool(true);
byId("undo").onclick = () => pad.undo();
byId("redo").onclick = () => pad.redo();
byId("clear").onclick = () => pad.clear();
byId("example").onclick = reporting(() => load(call("example")));
byId("upload").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  loadFile(target.files[0]);
  target.value = "";
};

addEventListener("paste", ({ clipboardData }) => loadFile(clipboardData.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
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
  if (!button?.offsetParent) return;
  event.preventDefault();
  button.click();
});
