// @ts-check
// A drawing, the things in it, and what each tool does to it. Nothing here is changed in place.

/** @typedef {[number, number]} Point On a square of SIZE, whatever the screen. */
/** @typedef {{points: Point[], thing: number}} Stroke */
/** @typedef {{points: Point[], colour: string}} Wash A broad stroke that only gives a colour. */
/** @typedef {{text?: string, color?: string}} Description */
/**
 * @typedef {object} Drawing
 * @property {Stroke[]} strokes
 * @property {Wash[]} washes
 * @property {Record<number, Description>} described What was typed or chosen for each thing.
 * @property {"auto" | "own" | "one"} grouping Who parts the things: the server, the user, or nobody.
 * @property {number | null} scan The key of an uploaded file, which the strokes only show.
 */
/** @typedef {{id: number, strokes: number[], text: string, color: string}} Thing */

export const SIZE = 512;
export const MOST_THINGS = 5;
/** @type {Drawing} */
export const BLANK = { strokes: [], washes: [], described: {}, grouping: "auto", scan: null };
const REACH = SIZE / 9;
const ERASER_RADIUS = 14;
const DOT_SIZE = 10;
const TRACED_SIZE = 256;

/** @type {(a: Point, b: Point) => number} */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** Adds points, so that neither a long segment nor a quick sweep slips past the eraser.
 * @param {Point[]} line
 * @returns {Point[]} */
export function filledIn(line) {
  return line.flatMap((to, position) => {
    const from = line[position - 1] ?? to;
    const length = Math.max(1, Math.ceil(distance(from, to) / 4));
    /** @type {(axis: number, step: number) => number} */
    const at = (axis, step) => Math.round(10 * (from[axis] + ((to[axis] - from[axis]) * (step + 1)) / length)) / 10;
    return Array.from({ length }, (_, step) => /** @type {Point} */ ([at(0, step), at(1, step)]));
  });
}

/** @type {(sweep: Point[]) => (point: Point) => boolean} */
const isUnder = (sweep) => (point) => sweep.some((other) => distance(point, other) < ERASER_RADIUS);

/** The thing that a line comes closest to, and how close.
 * @param {Stroke[]} strokes
 * @param {Point[]} line */
function nearest(strokes, line) {
  const probes = filledIn(line).filter((_, n) => n % 4 === 0);
  let best = { gap: Infinity, thing: 0 };
  for (const { points, thing } of strokes) {
    for (const point of filledIn(points)) {
      for (const probe of probes) if (distance(point, probe) < best.gap) best = { gap: distance(point, probe), thing };
    }
  }
  return best;
}

/** A wash may stray over a neighbour's lines, so its middle decides.
 * @type {(strokes: Stroke[], wash: Wash) => number} */
function ownerOf(strokes, { points }) {
  const [x, y] = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
  return nearest(strokes, [[x, y]]).thing;
}

/** A thing's colour is the one chosen for it, or else the one that most of it is shaded with.
 * @param {Drawing} drawing
 * @returns {Thing[]} */
export function thingsOf({ strokes, washes, described }) {
  const owners = washes.map((wash) => ownerOf(strokes, wash));
  return [...new Set(strokes.map(({ thing }) => thing))]
    .sort((a, b) => a - b)
    .map((id) => {
      /** @type {Record<string, number>} */
      const amounts = {};
      for (const { colour, points } of washes.filter((_, n) => owners[n] === id)) {
        amounts[colour] = (amounts[colour] ?? 0) + filledIn(points).length;
      }
      const [shade = ""] = Object.keys(amounts).sort((a, b) => amounts[b] - amounts[a]);
      const own = strokes.flatMap(({ thing }, n) => (thing === id ? [n] : []));
      return { id, strokes: own, text: described[id]?.text ?? "", color: described[id]?.color || shade };
    });
}

/** Once one of several things has a colour, they must stay as they are.
 * @type {(drawing: Drawing) => boolean} */
export const isGrouped = (drawing) =>
  drawing.grouping !== "auto" || (drawing.washes.length > 0 && thingsOf(drawing).length > 1);

/** @type {(drawing: Drawing) => boolean} */
export const isOnlyDots = ({ strokes }) =>
  strokes.every(({ points }) => points.every((point) => distance(point, points[0]) < DOT_SIZE));

/** @type {(drawing: Drawing) => number} */
export const newThing = ({ strokes }) => 1 + Math.max(-1, ...strokes.map(({ thing }) => thing));

/** A thing's words and washes go with its last stroke.
 * @type {(drawing: Drawing, strokes: Stroke[]) => Partial<Drawing>} */
function leftWith(drawing, strokes) {
  const left = new Set(strokes.map(({ thing }) => thing));
  const described = Object.fromEntries(Object.entries(drawing.described).filter(([id]) => left.has(Number(id))));
  const washes = drawing.washes.filter((wash) => left.has(ownerOf(drawing.strokes, wash)));
  return strokes.length ? { strokes, washes, described, scan: null } : BLANK;
}

/** @type {(drawing: Drawing, points: Point[]) => Partial<Drawing>} */
export function drawn(drawing, points) {
  const { gap, thing } = nearest(drawing.strokes, points);
  const isApart =
    gap > REACH && drawing.grouping !== "one" && isGrouped(drawing) && thingsOf(drawing).length < MOST_THINGS;
  return { strokes: [...drawing.strokes, { points, thing: isApart ? newThing(drawing) : thing }], scan: null };
}

/** @type {(drawing: Drawing, points: Point[], colour: string) => Partial<Drawing>} */
export function shaded({ strokes, washes, described }, points, colour) {
  const id = ownerOf(strokes, { points, colour });
  return {
    washes: [...washes, { points, colour }],
    described: { ...described, [id]: { ...described[id], color: "" } },
  };
}

/** Cuts strokes where the eraser passed, and takes whole washes.
 * @type {(drawing: Drawing, sweep: Point[]) => Partial<Drawing>} */
export function erased(drawing, sweep) {
  const isRubbed = isUnder(filledIn(sweep));
  const strokes = drawing.strokes.flatMap((stroke) => {
    const all = filledIn(stroke.points);
    /** @type {Point[][]} */
    const pieces = [[]];
    for (const point of all) {
      if (isRubbed(point)) pieces.push([]);
      else pieces[pieces.length - 1].push(point);
    }
    return pieces.length === 1
      ? [stroke]
      : pieces.filter(({ length }) => length > 1).map((points) => ({ ...stroke, points }));
  });
  const washes = drawing.washes.filter(({ points }) => !filledIn(points).some(isRubbed));
  const isCut = strokes.length !== drawing.strokes.length || strokes.some((stroke, n) => stroke !== drawing.strokes[n]);
  return isCut ? leftWith({ ...drawing, washes }, strokes) : washes.length < drawing.washes.length ? { washes } : {};
}

/** Moves the strokes that a sweep touches to a thing.
 * @type {(drawing: Drawing, sweep: Point[], thing: number) => Partial<Drawing>} */
export function moved(drawing, sweep, thing) {
  const isTouched = isUnder(filledIn(sweep));
  const strokes = drawing.strokes.map((stroke) =>
    filledIn(stroke.points).some(isTouched) ? { ...stroke, thing } : stroke,
  );
  if (strokes.every((stroke, n) => stroke === drawing.strokes[n])) return {};
  return { ...leftWith(drawing, strokes), washes: drawing.washes, grouping: "own" };
}

/** @type {(drawing: Drawing, id: number) => Partial<Drawing>} */
export const withoutThing = (drawing, id) =>
  leftWith(
    drawing,
    drawing.strokes.filter(({ thing }) => thing !== id),
  );

/** Choosing a colour, or none, takes the thing's shading off.
 * @type {(drawing: Drawing, id: number, change: Description) => Partial<Drawing>} */
export function describing({ strokes, washes, described, grouping }, id, change) {
  return {
    described: { ...described, [id]: { ...described[id], ...change } },
    washes: "color" in change ? washes.filter((wash) => ownerOf(strokes, wash) !== id) : washes,
    grouping: grouping === "auto" && (change.text || change.color) ? "own" : grouping,
  };
}

/** @type {(drawing: Drawing, grouping: "auto" | "one") => Partial<Drawing>} */
export const joined = ({ strokes }, grouping) => ({
  strokes: strokes.map((stroke) => ({ ...stroke, thing: 0 })),
  described: {},
  grouping,
});

/** @type {(drawing: Drawing) => Partial<Drawing>} */
export function flipped({ strokes, washes }) {
  /** @type {<T extends {points: Point[]}>(line: T) => T} */
  const turned = (line) => ({ ...line, points: line.points.map(([x, y]) => [Math.round(10 * (SIZE - x)) / 10, y]) });
  return { strokes: strokes.map(turned), washes: washes.map(turned), scan: null };
}

/** As the server has parted it. A scan's things come as boxes, on the square that its strokes fill.
 * @type {(drawing: Drawing, found: {box: number[], strokes?: number[]}[]) => Partial<Drawing>} */
export function split({ strokes }, found) {
  const parted = strokes.map(({ points }, n) => {
    const [a, b] = points[points.length >> 1].map((place) => place / SIZE);
    const gaps = found.map(({ box: [x, y, width, height], strokes: own }) =>
      own ? Number(!own.includes(n)) : Math.max(x - a, a - x - width, y - b, b - y - height),
    );
    return { points, thing: gaps.indexOf(Math.min(...gaps)) };
  });
  return parted.some(({ thing }, n) => thing !== strokes[n].thing) ? { strokes: parted } : {};
}

/** From the server's strokes, in the layout of Quick, Draw!
 * @type {(lines: number[][][]) => Stroke[]} */
export const traced = (lines) =>
  lines.map(([xs, ys]) => ({
    points: xs.map((x, n) => [(x * SIZE) / TRACED_SIZE, (ys[n] * SIZE) / TRACED_SIZE]),
    thing: 0,
  }));
