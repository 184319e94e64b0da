// The things in the drawing: which strokes make each, and each one's own words and colour.
//
// A grouping is {things: [{text, color}], anchors: [[x, y, thing]]}. A stroke belongs with its
// nearest anchor, so a grouping outlasts the eraser and further strokes.

import { pad, useTool } from "./desk.js";
import { TYPING_PAUSE, byId, element, tint } from "./dom.js";
import { COLOURS } from "./filters.js";
import { SIZE } from "./pad.js";

const MOST_THINGS = 5;
const REACH = SIZE / 9; // A stroke further than this from every thing begins another.
const ONE = { things: [{}], anchors: [] };

let found = ONE; // As the server last split it.
let reads = false;
let chosen = null; // The thing to which strokes are being moved.
let shownRows = "";
let typing;

const middleOf = (line) => line[line.length >> 1];
const anchorsOf = (strokes, owners) => strokes.flatMap((line, n) => line.filter((_, at) => at % 8 === (line.length >> 1) % 8).map(([x, y]) => [x, y, owners[n]]));

function nearest(anchors, [x, y]) {
  let best = [Infinity, 0];
  for (const [a, b, thing] of anchors) if (Math.hypot(x - a, y - b) < best[0]) best = [Math.hypot(x - a, y - b), thing];
  return best;
}

// The things that still have strokes, and each stroke's thing.
function grouped({ strokes, grouping } = pad.sketch) {
  const { things: named, anchors: old } = grouping ?? found;
  const [things, anchors] = [[...named], [...old]];
  const owners = strokes.map((line) => {
    const [distance, thing] = nearest(anchors, middleOf(line));
    if (!distance || !anchors.length) return thing;
    const isApart = grouping && things.length > 1 && things.length < MOST_THINGS && line.every((point) => nearest(anchors, point)[0] > REACH);
    const own = isApart ? things.push({}) - 1 : thing;
    anchors.push(...anchorsOf([line], [own]));
    return own;
  });
  const kept = things.flatMap((_, n) => (owners.includes(n) ? [n] : []));
  return { things: kept.map((n) => things[n]), owners: owners.map((n) => kept.indexOf(n)) };
}

const groupingOf = ({ things, owners }) => ({ things, anchors: anchorsOf(pad.sketch.strokes, owners) });
const regroup = (next) => pad.set({ ...pad.sketch, grouping: next && groupingOf(next) });

// For each thing, the colour with which most of it is shaded.
function shades({ things, owners }) {
  const anchors = anchorsOf(pad.sketch.strokes, owners);
  const amounts = things.map(() => ({}));
  for (const { colour, points } of anchors.length ? pad.sketch.washes ?? [] : []) {
    for (const point of points) {
      const own = amounts[nearest(anchors, point)[1]];
      own[colour] = (own[colour] ?? 0) + 1;
    }
  }
  return amounts.map((own) => Object.keys(own).sort((a, b) => own[b] - own[a])[0]);
}

// What a search sends: the sketch, and any grouping or colour.
export function askedDrawing() {
  if (pad.isBlank) return {};
  const now = grouped();
  const colours = shades(now);
  if (!pad.sketch.grouping) return { sketch: pad.sketch, color: colours.find(Boolean) };
  const things = now.things.map(({ text, color }, n) => ({ strokes: now.owners.flatMap((own, stroke) => (own === n ? [stroke] : [])), text, color: color || colours[n] }));
  return { sketch: { strokes: pad.sketch.strokes }, things: JSON.stringify(things) };
}

export function showFound(things = [{}]) {
  const { strokes } = pad.sketch;
  // A scan's things come as boxes, on the square that its traced strokes fill.
  const outside = ({ box: [x, y, width, height] = [0, 0, 1, 1] }, [a, b]) => Math.max(x - a / SIZE, a / SIZE - x - width, y - b / SIZE, b / SIZE - y - height);
  const ownerOf = (line, n) => {
    const distances = things.map((thing) => (thing.strokes ? -thing.strokes.includes(n) : outside(thing, middleOf(line))));
    return distances.indexOf(Math.min(...distances));
  };
  if (!pad.sketch.grouping) found = groupingOf({ things: things.map(() => ({})), owners: strokes.map(ownerOf) });
  showThings();
}

export function offerThings(info) {
  reads = info.spaces.includes("words");
  showThings();
}

function describe(number, change, pause = 0) {
  const now = grouped();
  now.things[number] = { ...now.things[number], ...change };
  clearTimeout(typing);
  typing = setTimeout(() => regroup(now), pause);
}

function row(number) {
  const name = `Thing ${number + 1}`;
  const pick = tint(element("button", { className: "thing", title: "Move strokes to this thing", ariaLabel: `Move strokes to thing ${number + 1}`, onclick: () => choose(chosen === number ? null : number) }, number + 1), number);
  const words = element("input", { type: "search", placeholder: "Its words", ariaLabel: `${name}: words`, maxLength: 100, hidden: !reads, oninput: () => describe(number, { text: words.value }, TYPING_PAUSE) });
  const colour = element("select", { ariaLabel: `${name}: colour`, oninput: () => describe(number, { color: colour.value }) }, new Option("Any colour", ""), ...COLOURS.map((one) => new Option(one, one)));
  return element("li", {}, pick, words, colour);
}

export function showThings() {
  const isSearch = !byId("group").hidden;
  const { things, owners } = isSearch ? grouped() : { things: [], owners: [] };
  const isSeveral = things.length > 1;
  if (pad.tool !== "pick") chosen = null;
  const count = Math.max(things.length, (chosen ?? -1) + 1);
  if (shownRows !== (shownRows = `${count} ${reads}`)) byId("thing-list").replaceChildren(...Array.from({ length: count }, (_, n) => row(n)));
  const colours = shades({ things, owners });
  [...byId("thing-list").children].forEach(({ children: [pick, words, colour] }, n) => {
    pick.ariaPressed = n === chosen;
    words.disabled = colour.disabled = !things[n];
    if (document.activeElement !== words) words.value = things[n]?.text ?? "";
    colour.value = things[n]?.color || colours[n] || "";
  });
  byId("things").hidden = pad.isBlank || !(count > 1 || pad.sketch.grouping);
  byId("things-hint").hidden = chosen === null;
  byId("one-thing").hidden = !isSeveral;
  byId("own-things").hidden = !pad.sketch.grouping;
  byId("group").disabled = pad.isBlank || (things.length === MOST_THINGS && chosen === null);
  byId("group").ariaPressed = chosen !== null;
  const labels = (isSeveral ? things : []).map((_, n) => {
    const points = pad.sketch.strokes.filter((line, stroke) => owners[stroke] === n).flat();
    const [x, y] = points.reduce((top, point) => (point[0] + point[1] < top[0] + top[1] ? point : top));
    const label = tint(element("span", { className: "thing" }, n + 1), n);
    Object.assign(label.style, { left: `max(0rem, ${(100 * x) / SIZE}% - 1.6rem)`, top: `max(0rem, ${(100 * y) / SIZE}% - 1.6rem)` });
    return label;
  });
  byId("thing-labels").replaceChildren(...labels);
  pad.tints = isSeveral ? owners.map((n) => getComputedStyle(labels[n]).backgroundColor) : [];
}

function choose(number) {
  chosen = number;
  useTool(number === null ? "pen" : "pick");
}

pad.addEventListener("pick", ({ detail: picked }) => {
  const { things, owners } = grouped();
  const target = (things[chosen] ??= {});
  const moved = { things, owners: owners.map((own, n) => (picked.includes(n) ? chosen : own)) };
  chosen = grouped({ ...pad.sketch, grouping: groupingOf(moved) }).things.indexOf(target);
  regroup(moved);
});
// A colour is for the thing that it was put on, so the things must then stay as they are.
pad.addEventListener("shade", () => {
  const now = grouped();
  if (now.things.length > 1) pad.amend({ grouping: groupingOf(now) });
});
pad.addEventListener("change", () => {
  clearTimeout(typing);
  if (pad.isBlank) found = ONE;
  showThings();
});
addEventListener("toolchange", showThings);
byId("group").onclick = () => choose(chosen === null ? grouped().things.length : null);
byId("one-thing").onclick = () => {
  choose(null);
  regroup({ things: [{}], owners: pad.sketch.strokes.map(() => 0) });
};
byId("own-things").onclick = () => {
  choose(null);
  regroup(null);
};
