// @ts-check
// Why a result came: each part's share of its score, and the box where that part matched.

import { element, tint } from "../dom.js";
import { boxOf, matchesOf } from "./card.js";
import { find } from "./elements.js";

/** @type {Record<string, string>} */
const PARTS = {
  sketch: "Drawing",
  photo: "Photo",
  words: "Words",
  color: "Colour",
  text: "Its own texts",
  tags: "Tags",
  like: "More like",
  unlike: "Less like",
  without: "Without",
};

/** Lists them, and puts their boxes in `frame`. Pointing at one shows its box alone.
 * @type {(photo: import("../core/client.js").Hit, frame: HTMLElement) => void} */
export function showReasons(photo, frame) {
  const { reasons = [] } = photo;
  /** @type {(some: typeof reasons) => void} */
  const showBoxes = (some) => {
    for (const box of frame.querySelectorAll(".box")) box.remove();
    frame.append(...some.map(boxOf));
  };
  const rows = reasons.map((reason) => {
    const { part, share, thing } = reason;
    const name = `${thing === undefined ? "" : `Thing ${thing + 1}: `}${PARTS[part] ?? part}`;
    const bar = element("i", { className: share < 0 ? "against" : "" });
    bar.style.width = `${100 * Math.abs(share)}%`;
    const point = () => showBoxes([reason]);
    const leave = () => showBoxes(matchesOf(photo));
    const percent = `${share < 0 ? "−" : ""}${Math.round(100 * Math.abs(share))}%`;
    const pointing = { onmouseenter: point, onfocus: point, onclick: point, onmouseleave: leave, onblur: leave };
    const row = element(
      "li",
      {},
      element("button", pointing, element("span", {}, name), element("span", {}, percent), bar),
    );
    return thing === undefined ? row : tint(row, thing);
  });
  find("#reasons").replaceChildren(...rows);
  find("#why").hidden = !rows.length;
  showBoxes(matchesOf(photo));
}
