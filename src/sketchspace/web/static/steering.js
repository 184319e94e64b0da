// The photos that are marked to steer the search: more like these, and less like those.

import { fetched } from "./api.js";
import { nameOf, thumbnailUrl } from "./cards.js";
import { DOUBLE_CLICK_MS, byId, element, toast } from "./dom.js";
import { recall, remember } from "./memory.js";

const MOST_MARKS = 100;
const WAYS = { like: ["More", "More like this"], unlike: ["Less", "Less like this"] };

let marks = recall("marks", []); // {id, path, title, way}
let lastClick = -Infinity;

const marked = (way) => marks.filter((mark) => mark.way === way).map(({ id }) => id);
const wayOf = ({ id }) => marks.find((mark) => mark.id === id)?.way;

export const askedMarks = () => ({ like: marked("like"), unlike: marked("unlike") });
export const hasMarks = () => marks.length > 0;

function keep(next) {
  remember("marks", (marks = next.slice(-MOST_MARKS)));
  show();
}

function change(next) {
  keep(next);
  dispatchEvent(new Event("querychange"));
}

// With no `way`, its mark is taken off.
export function steer({ id, path, product }, way) {
  if (wayOf({ id }) !== way) change([...marks.filter((mark) => mark.id !== id), ...(way ? [{ id, path, title: product?.title, way }] : [])]);
}

export function clearMarks() {
  const before = marks;
  if (!before.length) return;
  change([]);
  toast("The marks were cleared.", { undo: () => change(before) });
}

// Returns whether any marked photo had left the index.
export async function dropMissing() {
  const areGone = await Promise.all(marks.map((mark) => fetched(thumbnailUrl(mark), { cache: "no-store" }).then(() => false, ({ status }) => status === 404)));
  keep(marks.filter((_, n) => !areGone[n]));
  return areGone.includes(true);
}

export function steeringButtons(photo) {
  const button = ([way, [text, title]]) => {
    const onclick = ({ timeStamp }) => {
      lastClick = timeStamp;
      steer(photo, wayOf(photo) === way ? undefined : way);
    };
    return element("button", { className: way, title, ariaLabel: title, ariaPressed: wayOf(photo) === way, onclick }, text);
  };
  return element("div", { className: "tools steer" }, ...Object.entries(WAYS).map(button));
}

function show() {
  byId("marks").hidden = !marks.length;
  for (const way of Object.keys(WAYS)) {
    const buttons = marks.filter((mark) => mark.way === way).map((mark) => {
      const title = `Take the mark off ${mark.title ?? nameOf(mark)}`;
      return element("button", { title, ariaLabel: title, onclick: () => steer(mark) }, element("img", { src: thumbnailUrl(mark), alt: "" }));
    });
    byId(`marks-${way}`).replaceChildren(element("span", {}, `${WAYS[way][0]} like`), ...buttons);
    byId(`marks-${way}`).hidden = !buttons.length;
  }
}

// The second click of a double click would land on whatever has moved under the pointer.
addEventListener("click", (event) => event.detail > 1 && event.timeStamp - lastClick < DOUBLE_CLICK_MS && event.stopPropagation(), { capture: true });
byId("clear-marks").onclick = clearMarks;
addEventListener("searching", show);
