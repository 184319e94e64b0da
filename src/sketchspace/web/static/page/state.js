// @ts-check
// The page's query, what it knows of the index, and how the browser's history leads to a query.

import { EMPTY, randomId, settled } from "../core/query.js";
import { Store } from "../core/store.js";
import { recall, remember } from "../memory.js";
import { session } from "../session.js";

/** @typedef {import("../core/query.js").Query} Query */
/** @typedef {{shown?: boolean, values?: string[], counts?: number[], min?: any, max?: any}} Field */
/**
 * @typedef {object} Info What `/api/info` gives.
 * @property {boolean} owner
 * @property {boolean} library
 * @property {boolean} analytics
 * @property {number} products
 * @property {string[]} spaces
 * @property {string[]} folders
 * @property {string[]} tags
 * @property {Record<string, Field>} fields
 * @property {Record<string, Field>} details
 */

export const COLOURS = "red orange yellow green turquoise blue purple pink brown beige black grey white".split(" ");
const QUERIES_KEPT = 8;

/** @type {{info: Info, view: string}} */
export const page = {
  info: {
    owner: false,
    library: false,
    analytics: false,
    products: 0,
    spaces: [],
    folders: [],
    tags: [],
    fields: {},
    details: {},
  },
  view: "",
};

/** A step of the history names its query. One that a tab's link made takes the latest. */
export function queryKey() {
  const key = history.state?.query ?? recall("latest query", "query");
  history.replaceState({ ...history.state, query: key, session }, "");
  remember("latest query", key);
  return key;
}

export const store = new Store(queryKey(), EMPTY, settled);

/** Replaces the history's last step with another query, so that Back leads to this one, whole.
 * @param {Query} query */
export function branchTo(query) {
  /** @type {string[]} */
  const keys = [...recall("queries", []), `query ${randomId()}`];
  for (const old of keys.slice(0, -QUERIES_KEPT)) remember(old, null);
  remember("queries", keys.slice(-QUERIES_KEPT));
  history.replaceState({ query: keys.at(-1), session }, "", "#search");
  store.open(queryKey(), [store.state, settled(EMPTY, query)]);
  dispatchEvent(new Event("popstate"));
}
