// @ts-check
// The pad with its toolbar and shortcuts. Searching and collecting each lend it their store.

import {
  BLANK,
  drawn,
  erased,
  flipped,
  MOST_THINGS,
  moved,
  newThing,
  SIZE,
  shaded,
  thingsOf,
} from "../core/drawing.js";
import { Pad } from "../core/pad.js";
import { EMPTY, isEmpty } from "../core/query.js";
import { dismissToast, element, tint } from "../dom.js";
import { recall, remember } from "../memory.js";
import { all, button, find, press, swatch } from "./elements.js";
import { COLOURS, store } from "./state.js";

/** @typedef {import("../core/pad.js").Tool} Tool */

/** @type {Tool[]} */
const TOOLS = ["pen", "shade", "eraser", "group"];
const canvas = find("#canvas", HTMLCanvasElement);

/** @type {{store: import("../core/store.js").Store<any>}} */
export const desk = { store };
let gathering = 0; // The thing to which the group tool moves strokes.

export const pad = new Pad(canvas, (tool, points) => {
  const { state } = desk.store;
  const changes = {
    pen: () => drawn(state, points),
    shade: () => shaded(state, points, pad.colour),
    eraser: () => erased(state, points),
    group: () => moved(state, points, gathering),
  };
  desk.store.change(changes[tool](), "stroke");
});

/** @param {import("../core/store.js").Store<any>} lent */
export function lendDesk(lent) {
  if (lent !== desk.store) pad.tool = "pen";
  desk.store = lent;
  showDesk();
}

/** @type {(tool: Tool, thing?: number) => void} */
export function useTool(tool, thing = newThing(desk.store.state)) {
  pad.tool = tool;
  gathering = thing;
  showDesk();
}

/** @param {import("../core/drawing.js").Point[]} points
 * @param {number} number */
function labelOf(points, number) {
  const [x, y] = points.reduce((top, point) => (point[0] + point[1] < top[0] + top[1] ? point : top));
  const label = tint(element("span", { className: "thing" }, `${number + 1}`), number);
  Object.assign(label.style, {
    left: `max(0rem, ${(100 * x) / SIZE}% - 1.3rem)`,
    top: `max(0rem, ${(100 * y) / SIZE}% - 1.3rem)`,
  });
  return label;
}

export function showDesk() {
  const { state, canUndo, canRedo } = desk.store;
  const [things, isBlank] = [thingsOf(state), !state.strokes.length];
  if (isBlank) pad.tool = "pen";
  for (const tool of TOOLS) press(button(tool), tool === pad.tool);
  for (const node of all("#palette button")) press(node, node.title === pad.colour);
  for (const id of ["eraser", "shade", "flip"]) button(id).disabled = isBlank;
  button("group").disabled = isBlank || (things.length === MOST_THINGS && pad.tool !== "group");
  button("undo").disabled = !canUndo;
  button("redo").disabled = !canRedo;
  button("clear").disabled = desk.store === store ? isEmpty(state) : isBlank;
  find("#palette").hidden = pad.tool !== "shade";
  find("#group-hint").hidden = pad.tool !== "group";
  find("#hint").hidden = !isBlank;
  canvas.dataset.tool = pad.tool;
  const several = things.length > 1 ? things : [];
  const labels = several.map(({ strokes }, n) =>
    labelOf(
      strokes.flatMap((at) => state.strokes[at].points),
      n,
    ),
  );
  find("#thing-labels").replaceChildren(...labels);
  pad.show(state, Object.fromEntries(several.map(({ id }, n) => [id, getComputedStyle(labels[n]).backgroundColor])));
}

/** @param {boolean} isLarge */
function enlarge(isLarge) {
  remember("large pad", isLarge);
  press(button("enlarge"), document.body.classList.toggle("large-pad", isLarge));
}

for (const tool of TOOLS) button(tool).onclick = () => useTool(tool === "group" && pad.tool === tool ? "pen" : tool);
for (const colour of COLOURS) {
  const choose = () => {
    pad.colour = colour;
    showDesk();
  };
  find("#palette").append(swatch(colour, choose));
}
button("undo").onclick = () => desk.store.undo();
button("redo").onclick = () => desk.store.redo();
button("flip").onclick = () => desk.store.change(flipped(desk.store.state));
button("clear").onclick = () => desk.store.change(desk.store === store ? EMPTY : BLANK);
button("enlarge").onclick = () => enlarge(!document.body.classList.contains("large-pad"));
canvas.addEventListener("pointerdown", () => dismissToast({ evenUndo: true }));
store.listen(showDesk);
enlarge(recall("large pad", false));

// Each button declares its own shortcut, which works while the button is on show.
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.closest("input, select, dialog");
  if (event.altKey || isTyping || !/^[a-z]$/i.test(event.key)) return;
  const held = `${event.ctrlKey || event.metaKey ? "Control+" : ""}${event.shiftKey ? "Shift+" : ""}`;
  const keys = `${held}${event.key.toUpperCase()}`.replace("Control+Y", "Control+Shift+Z");
  const [meant] = all(`[aria-keyshortcuts="${keys}"]`);
  if (!meant?.checkVisibility() || (event.repeat && !held)) return;
  event.preventDefault();
  meant.click();
});
