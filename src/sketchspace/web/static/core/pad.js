// @ts-check
// The canvas. It shows a drawing and reports each gesture, and keeps no drawing of its own.

import { BLANK, erased, SIZE } from "./drawing.js";

/** @typedef {import("./drawing.js").Drawing} Drawing */
/** @typedef {import("./drawing.js").Point} Point */
/** @typedef {"pen" | "eraser" | "shade" | "group"} Tool */

const PEN_WIDTH = 3;
const THINNEST_PIXELS = 1.8;
const WASH_WIDTH = 34;
const PALM_WIDTH = 160; // iOS gives a flat finger up to 130.
const PEN_NEARBY_MS = 600;
const PENS_ERASER = 5;

export class Pad {
  /** @type {Tool} */
  tool = "pen";
  colour = "red";
  #drawing = BLANK;
  /** @type {Record<number, string>} */
  #tints = {};
  /** @type {{pointer: number, kind: string, tool: Tool, points: Point[], left: Drawing} | null} */
  #gesture = null;
  #penSeen = -Infinity;
  #canvas;
  #onGesture;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(tool: Tool, points: Point[]) => void} onGesture
   */
  constructor(canvas, onGesture) {
    this.#canvas = canvas;
    this.#onGesture = onGesture;
    canvas.addEventListener("pointerdown", (event) => this.#begin(event));
    canvas.addEventListener("pointermove", (event) => this.#extend(event));
    canvas.addEventListener("pointerup", (event) => this.#end(event));
    canvas.addEventListener("pointercancel", (event) => this.#end(event));
    new ResizeObserver(() => this.#paint()).observe(canvas);
    addEventListener("resize", () => this.#paint()); // Zooming changes the pixel ratio.
    // Only a transition tells that the ink's colour has changed, whatever switched the theme.
    canvas.style.setProperty("transition", "color 1ms", "important");
    canvas.addEventListener("transitionend", () => this.#paint());
  }

  get isDrawing() {
    return this.#gesture !== null;
  }

  /** `tints` are the things' colours, in place of the pen's.
   * @type {(drawing: Drawing, tints?: Record<number, string>) => void} */
  show(drawing, tints = {}) {
    this.#drawing = drawing;
    this.#tints = tints;
    this.#paint();
  }

  /** @param {PointerEvent} event */
  #begin(event) {
    const { pointerId: pointer, pointerType: kind, width, height, timeStamp, button } = event;
    const isPalm =
      kind === "touch" && (Math.min(width, height) > PALM_WIDTH || timeStamp - this.#penSeen < PEN_NEARBY_MS);
    if (kind === "pen" && this.#gesture?.kind === "touch") this.#gesture = null; // That was the palm.
    if (this.#gesture || isPalm || ![0, PENS_ERASER].includes(button)) return;
    try {
      this.#canvas.setPointerCapture(pointer);
    } catch {
      // The pointer has gone already.
    }
    this.#gesture = { pointer, kind, tool: button ? "eraser" : this.tool, points: [], left: this.#drawing };
    this.#extend(event);
  }

  /** @param {PointerEvent} event */
  #extend(event) {
    if (event.pointerType === "pen") this.#penSeen = event.timeStamp;
    const gesture = this.#gesture;
    if (gesture?.pointer !== event.pointerId) return;
    const samples = event.getCoalescedEvents?.() ?? [];
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    /** @type {(share: number) => number} */
    const placed = (share) => Math.round(Math.min(1, Math.max(0, share)) * SIZE * 10) / 10;
    const last = Math.max(0, gesture.points.length - 1);
    for (const { clientX, clientY } of samples.length ? samples : [event]) {
      gesture.points.push([placed((clientX - left) / width), placed((clientY - top) / height)]);
    }
    if (gesture.tool === "eraser")
      gesture.left = { ...gesture.left, ...erased(gesture.left, gesture.points.slice(last)) };
    this.#paint();
  }

  /** @param {PointerEvent} event */
  #end(event) {
    const gesture = this.#gesture;
    if (gesture?.pointer !== event.pointerId) return;
    this.#gesture = null;
    // The system cancels what it takes for a palm or a swipe, and that must leave no mark.
    if (event.type === "pointerup") this.#onGesture(gesture.tool, gesture.points);
    this.#paint();
  }

  #paint() {
    const [canvas, gesture] = [this.#canvas, this.#gesture];
    const side = Math.round(canvas.clientWidth * devicePixelRatio);
    const pen = canvas.getContext("2d");
    if (!pen || !side) return;
    if (canvas.width !== side || canvas.height !== side) Object.assign(canvas, { width: side, height: side });
    pen.setTransform(side / SIZE, 0, 0, side / SIZE, 0, 0);
    pen.clearRect(0, 0, SIZE, SIZE);
    /** @type {(points: Point[], strokeStyle: string, lineWidth: number, globalAlpha?: number) => void} */
    const trace = (points, strokeStyle, lineWidth, globalAlpha = 1) => {
      Object.assign(pen, { lineCap: "round", lineJoin: "round", strokeStyle, lineWidth, globalAlpha }).beginPath();
      pen.moveTo(points[0][0] - 0.01, points[0][1]); // A stroke of no length would not show.
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
    };
    const { strokes, washes } = gesture?.tool === "eraser" ? gesture.left : this.#drawing;
    const [ink, width] = [
      getComputedStyle(canvas).color,
      Math.max(PEN_WIDTH, (THINNEST_PIXELS * SIZE) / canvas.clientWidth),
    ];
    const newWashes = gesture?.tool === "shade" ? [{ points: gesture.points, colour: this.colour }] : [];
    for (const { points, colour } of [...washes, ...newWashes]) trace(points, colour, WASH_WIDTH, 0.45);
    for (const { points, thing } of strokes) trace(points, this.#tints[thing] ?? ink, width);
    if (gesture?.tool === "pen") trace(gesture.points, ink, width);
  }
}
