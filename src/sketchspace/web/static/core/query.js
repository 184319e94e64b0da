// @ts-check
// The query: one plain object that holds all that is searched for. The request is derived from it.

import { BLANK, isGrouped, thingsOf } from "./drawing.js";

/** @typedef {{id: string, picture: string, name: string, way: "like" | "unlike"}} Mark */
/**
 * @typedef {object} Besides
 * @property {string} text
 * @property {string} color
 * @property {{url: string, box: number[] | null, original: number | null} | null} photo
 *   Its URL holds the picture itself; `original` is the key of the uploaded file.
 * @property {{id: string, picture: string, name: string, box: number[] | null} | null} similar An indexed photo.
 * @property {Mark[]} marks
 * @property {string} without
 * @property {string} folder
 * @property {string[]} tags
 * @property {Record<string, string>} facets Each value, by the start of its condition, such as "price<=".
 * @property {boolean} mirror
 * @property {boolean} stack
 * @property {{id: string, text: string} | null} search What the server counts it as, and its fullest words.
 */
/** @typedef {import("./drawing.js").Drawing & Besides} Query */
/**
 * @typedef {object} Request
 * @property {string} route
 * @property {Record<string, any>} parameters
 * @property {import("./drawing.js").Point[][] | null} strokes
 * @property {number | null} scan
 * @property {string | null} photo
 */

export const NO_FILTERS = { color: "", without: "", folder: "", tags: [], facets: {}, mirror: true, stack: true };
/** @type {Query} */
export const EMPTY = { ...BLANK, ...NO_FILTERS, text: "", photo: null, similar: null, marks: [], search: null };
const LONGEST_SLIP = 3;

export const randomId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** Whether anything ranks the photos. Filters only narrow them.
 * @type {(query: Query) => boolean} */
export const isAsked = ({ strokes, photo, similar, text, color, marks }) =>
  Boolean(strokes.length || photo || similar || text.trim() || color || marks.some(({ way }) => way === "like"));

/** @type {(query: Query) => boolean} */
export const isEmpty = (query) => JSON.stringify(requestOf(query)) === JSON.stringify(requestOf(EMPTY));

/** With no `way`, the photo's mark is taken off.
 * @type {(query: Query, photo: Omit<Mark, "way">, way: Mark["way"] | null, most?: number) => Partial<Query>} */
export const marked = ({ marks }, photo, way, most = 100) => ({
  marks: [...marks.filter(({ id }) => id !== photo.id), ...(way ? [{ ...photo, way }] : [])].slice(-most),
});

/** What follows from any change. A new search begins from nothing, or with other words.
 * @type {(before: Query, after: Query) => Query} */
export function settled(before, after) {
  const similar = after.strokes.length || after.photo ? null : after.similar;
  const [text, old] = [after.text.trim().toLowerCase(), after.search?.text ?? ""];
  const isRubbedOut = old.startsWith(text);
  const goesOn = isRubbedOut || text.startsWith(old.slice(0, Math.max(1, old.length - LONGEST_SLIP)));
  if (!after.search || !isAsked(before) || !goesOn || similar !== after.similar) {
    return { ...after, similar, search: { id: randomId(), text } };
  }
  return isRubbedOut ? after : { ...after, search: { ...after.search, text } };
}

/** @type {(query: Query) => Request} */
export function requestOf(query) {
  const { strokes, photo, similar, marks } = query;
  const things = thingsOf(query);
  // A lone shaded thing is not named, so that the server can still tell when a second is drawn.
  const areNamed = things.length > 0 && (isGrouped(query) || Boolean(query.color && things[0].color));
  const named = things.map((one) => ({
    strokes: one.strokes,
    text: one.text.trim() || undefined,
    color: one.color || undefined,
  }));
  /** @type {(wanted: Mark["way"]) => string[]} */
  const ids = (wanted) => marks.filter(({ way }) => way === wanted).map(({ id }) => id);
  const facets = Object.entries(query.facets).flatMap(([start, value]) => (value ? [start + value] : []));
  return {
    route: similar ? `photos/${similar.id}/similar` : "search",
    parameters: {
      text: query.text.trim(),
      color: query.color || (areNamed ? "" : (things[0]?.color ?? "")),
      things: areNamed ? JSON.stringify(named) : "",
      box: (similar ?? photo)?.box?.join(",") ?? "",
      like: ids("like"),
      unlike: ids("unlike"),
      without: query.without.trim(),
      folder: query.folder,
      where: [...facets, ...query.tags.map((tag) => `tag==${tag}`)],
      mirror: query.mirror ? "" : false,
      stack: query.stack || "",
    },
    strokes: strokes.length ? strokes.map(({ points }) => points) : null,
    scan: areNamed ? null : query.scan,
    photo: photo?.url ?? null,
  };
}
