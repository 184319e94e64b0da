// The canvas. Strokes are lists of [x, y] on a square of SIZE, whatever the screen. Washes are
// {colour, points}: broad strokes that lie under the lines, and are no part of their shape.

export const SIZE = 512;
export const BLANK = Object.freeze({ strokes: [], washes: [], grouping: null, file: null });
const PEN_WIDTH = 3;
const WASH_WIDTH = 34;
const ERASER_RADIUS = 14;
const DOT_SIZE = 10;
const PALM_WIDTH = 160; // iOS gives a flat finger up to 130.
const PEN_NEARBY_MS = 600;

export const asQuickDraw = (strokes) => strokes.map((line) => [line.map(([x]) => x), line.map(([, y]) => y)]);

export class Pad extends EventTarget {
  tool = "pen"; // Or eraser; shade, in `colour`; or pick, which tells of the strokes that it touches.
  colour = "red";
  #tints = [];
  #canvas;
  #history = [BLANK];
  #position = 0;
  #gesture = null;
  #penSeen = -Infinity;

  constructor(canvas) {
    super();
    this.#canvas = canvas;
    canvas.addEventListener("pointerdown", (event) => this.#begin(event));
    canvas.addEventListener("pointermove", (event) => this.#extend(event));
    canvas.addEventListener("pointerup", (event) => this.#end(event));
    canvas.addEventListener("pointercancel", (event) => this.#end(event));
    new ResizeObserver(() => this.#paint()).observe(canvas);
    addEventListener("resize", () => this.#paint()); // Zooming changes the pixel ratio.
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#paint());
  }

  get sketch() { return this.#history[this.#position]; }
  get isBlank() { return this.sketch.strokes.length === 0; }
  get isDrawing() { return this.#gesture !== null; }
  get isOnlyDots() {
    return this.sketch.strokes.every((line) => line.every(([x, y]) => Math.hypot(x - line[0][0], y - line[0][1]) < DOT_SIZE));
  }
  // A colour for each stroke, in place of the pen's.
  set tints(colours) {
    this.#tints = colours;
    this.#paint();
  }
  get canUndo() { return this.#position > 0; }
  get canRedo() { return this.#position < this.#history.length - 1; }

  // The drawing with all that undo and redo can reach, so that it can be put away and brought back.
  get state() { return { history: [...this.#history], position: this.#position }; }
  set state({ history, position }) {
    this.#history = [...history];
    this.#go(position);
  }

  set(sketch) {
    this.#history.splice(this.#position + 1, Infinity, sketch);
    this.#go(this.#position + 1);
  }

  // Adds to the last step, without being another.
  amend(more) { this.#history[this.#position] = { ...this.sketch, ...more }; }

  undo() { if (this.canUndo) this.#go(this.#position - 1); }
  redo() { if (this.canRedo) this.#go(this.#position + 1); }
  clear() { if (!this.isBlank) this.set({ ...this.sketch, ...BLANK }); }

  #go(position) {
    this.#position = position;
    this.#gesture = null;
    this.#paint();
    this.dispatchEvent(new Event("change"));
  }

  #isPalm({ pointerType, width, height, timeStamp }) {
    return pointerType === "touch" && (Math.min(width, height) > PALM_WIDTH || timeStamp - this.#penSeen < PEN_NEARBY_MS);
  }

  #begin(event) {
    const penEraser = event.button === 5;
    if (event.pointerType === "pen" && this.#gesture?.kind === "touch") this.#gesture = null; // That was the palm.
    if (this.#gesture || this.#isPalm(event) || (event.button !== 0 && !penEraser)) return;
    try {
      this.#canvas.setPointerCapture(event.pointerId);
    } catch {
      // The pointer has gone already.
    }
    const tool = penEraser ? "eraser" : this.tool;
    let { strokes, washes = [] } = this.sketch;
    if (tool === "pen") strokes = [...strokes, []];
    if (tool === "shade") washes = [...washes, { colour: this.colour, points: [] }];
    this.#gesture = { pointer: event.pointerId, kind: event.pointerType, tool, strokes, washes, sweep: [], last: this.#point(event) };
    this.dispatchEvent(new Event("begin"));
    this.#extend(event);
  }

  #extend(event) {
    if (event.pointerType === "pen") this.#penSeen = event.timeStamp;
    const gesture = this.#gesture;
    if (gesture?.pointer !== event.pointerId) return;
    const samples = event.getCoalescedEvents?.() ?? [];
    for (const point of (samples.length ? samples : [event]).map((one) => this.#point(one))) {
      const sweep = filledIn([gesture.last, point]);
      if (gesture.tool === "pen") gesture.strokes.at(-1).push(point);
      else if (gesture.tool === "shade") gesture.washes.at(-1).points.push(point);
      else if (gesture.tool === "pick") gesture.sweep.push(...sweep);
      else Object.assign(gesture, { strokes: erased(gesture.strokes, sweep), washes: erasedWashes(gesture.washes, sweep) });
      gesture.last = point;
    }
    this.#paint();
  }

  #end(event) {
    if (this.#gesture?.pointer !== event.pointerId) return;
    const { tool, strokes, washes, sweep } = this.#gesture;
    this.#gesture = null;
    // The system cancels what it takes for a palm or a swipe, and that must leave no mark.
    if (event.type === "pointercancel") return this.#go(this.#position);
    const picked = strokes.flatMap((line, n) => (sweep.length && filledIn(line).some(isUnder(sweep)) ? [n] : []));
    if (picked.length) this.dispatchEvent(new CustomEvent("pick", { detail: picked }));
    else if (strokes !== this.sketch.strokes) this.set({ ...this.sketch, strokes, washes, file: null, ...(!strokes.length && BLANK) });
    else if (washes.length + (this.sketch.washes?.length ?? 0) && washes !== this.sketch.washes) {
      this.#history.splice(++this.#position, Infinity, { ...this.#history[this.#position - 1], washes });
      if (tool === "shade") this.dispatchEvent(new Event("shade"));
      this.#go(this.#position);
    }
  }

  #point({ clientX, clientY }) {
    const box = this.#canvas.getBoundingClientRect();
    const shares = [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    return shares.map((share) => Math.round(Math.min(1, Math.max(0, share)) * SIZE * 10) / 10);
  }

  #paint() {
    const canvas = this.#canvas;
    const side = Math.round(canvas.clientWidth * devicePixelRatio);
    if (canvas.width !== side || canvas.height !== side) canvas.width = canvas.height = side;
    const pen = canvas.getContext("2d");
    pen.setTransform(side / SIZE, 0, 0, side / SIZE, 0, 0);
    pen.clearRect(0, 0, SIZE, SIZE);
    const trace = (points, style) => {
      Object.assign(pen, { lineCap: "round", lineJoin: "round" }, style).beginPath();
      pen.moveTo(points[0][0] - 0.01, points[0][1]); // A stroke of no length would not show.
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
    };
    const { strokes, washes = [] } = this.#gesture ?? this.sketch;
    const ink = getComputedStyle(canvas).color;
    const tints = this.#gesture?.tool === "eraser" ? [] : this.#tints;
    for (const { colour, points } of washes) trace(points, { strokeStyle: colour, lineWidth: WASH_WIDTH, globalAlpha: 0.45 });
    strokes.forEach((line, n) => trace(line, { strokeStyle: tints[n] ?? ink, lineWidth: PEN_WIDTH, globalAlpha: 1 }));
  }
}

// Adds points, so that neither a long segment nor a quick sweep slips past the eraser.
function filledIn(line) {
  return line.flatMap(([x, y], position) => {
    const [fromX, fromY] = line[position - 1] ?? [x, y];
    const length = Math.max(1, Math.ceil(Math.hypot(x - fromX, y - fromY) / 4));
    const share = (step) => (step + 1) / length;
    return Array.from({ length }, (_, n) => [fromX + (x - fromX) * share(n), fromY + (y - fromY) * share(n)]);
  });
}

const isUnder = (sweep) => ([x, y]) => sweep.some(([a, b]) => Math.hypot(x - a, y - b) < ERASER_RADIUS);

function erasedWashes(washes, sweep) {
  const kept = washes.filter(({ points }) => !filledIn(points).some(isUnder(sweep)));
  return kept.length < washes.length ? kept : washes;
}

// Cuts strokes where the eraser passed; returns the same list if it touched nothing.
function erased(strokes, sweep) {
  const rubbed = isUnder(sweep);
  let changed = false;
  const kept = strokes.flatMap((line) => {
    const points = filledIn(line);
    if (!points.some(rubbed)) return [line];
    changed = true;
    const pieces = [[]];
    for (const point of points) {
      if (rubbed(point)) pieces.push([]);
      else pieces.at(-1).push(point);
    }
    return pieces.filter((piece) => piece.length > 1);
  });
  return changed ? kept : strokes;
}
