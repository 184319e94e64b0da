// @ts-check
// Keeps an answer in step with a store's query. A late answer never replaces a newer one.

import { call, send } from "../api.js";
import { asBlob, recall, remember } from "../memory.js";
import { isGrouped, split } from "./drawing.js";
import { isAsked, randomId, requestOf } from "./query.js";

/** @typedef {import("./query.js").Query} Query */
/** @typedef {import("./query.js").Request} Request */
/** @typedef {{part: string, share: number, box?: number[], thing?: number}} Reason */
/**
 * @typedef {object} Hit A result, or a photo of a stack or a board.
 * @property {string} id
 * @property {string} path
 * @property {string} [key]
 * @property {number[]} [box]
 * @property {Reason[]} [reasons]
 * @property {Record<string, any>} [fields]
 * @property {any} product
 * @property {string[]} [stack]
 * @property {{id: string, path: string}} [largest]
 * @property {boolean} [offline]
 * @property {string | null} [problem]
 */
/** @typedef {Error & {status?: number, passing?: boolean}} Failure */
/**
 * @typedef {object} Answer
 * @property {Hit[]} hits
 * @property {{code: string, message: string}[]} notices
 * @property {string} wash The colour that an uploaded sketch is shaded with.
 * @property {boolean} isBusy
 * @property {boolean} isDraft
 * @property {boolean} isStale Whether the hits are for another query than the store's.
 * @property {boolean} hasMore
 * @property {Failure | null} error
 */
/**
 * @typedef {object} Host The page or the widget.
 * @property {string} server
 * @property {() => number} pageSize
 * @property {(request: Request, signal: AbortSignal) => Promise<Request | null>} completed With what is the host's own.
 * @property {() => boolean} isCounted Whether the server counts searches.
 * @property {() => boolean} isDrawing
 * @property {(answer: Answer) => void} show
 * @property {(key: number) => Promise<Blob | null>} [fileOf]
 */

const TYPING_PAUSE = 300;
const REST_MS = 400;
const MOST_AT_ONCE = 100;

export class Client {
  /** @type {Answer} */
  answer = {
    hits: [],
    notices: [],
    wash: "",
    isBusy: false,
    isDraft: false,
    isStale: true,
    hasMore: false,
    error: null,
  };
  #store;
  #host;
  #asked = "";
  #unmarked = "";
  #timer = 0;
  #asking = new AbortController();
  #again = () => this.search();

  /**
   * @param {import("./store.js").Store<Query>} store
   * @param {Host} host
   */
  constructor(store, host) {
    this.#store = store;
    this.#host = host;
    store.listen((cause) => {
      if (cause === "open" || this.#signature() === this.#asked) return;
      // A mark is made far down the list, which must not shrink under the pointer.
      const count = this.#signature({ marks: [] }) === this.#unmarked ? this.answer.hits.length : 0;
      if (cause.startsWith("typing")) {
        this.#begin({ isStale: true });
        this.#timer = setTimeout(() => this.search(), TYPING_PAUSE);
      } else this.search(count, cause === "stroke" || (cause === "amend" && this.answer.isDraft));
    });
  }

  /** Asks afresh, for at least `count` hits. A draft is refined once the pen rests. */
  search(count = 0, isDraft = false) {
    return this.#load([], Math.max(count, this.#host.pageSize()), isDraft);
  }

  async more() {
    const { hits, hasMore, isBusy, isDraft, isStale } = this.answer;
    if (hasMore && !(isBusy || isDraft || isStale)) await this.#load(hits, hits.length + this.#host.pageSize(), false);
  }

  retry() {
    return this.#again();
  }

  /** Tells a server that counts them of a click.
   * @param {Hit} hit */
  opened(hit) {
    const rank = 1 + this.answer.hits.findIndex(({ key }) => key === hit.key);
    if (!(rank && this.#host.isCounted() && isAsked(this.#store.state))) return;
    const given = new URLSearchParams({ ...this.#ids(), photo: hit.id, rank: `${rank}`, text: this.#store.state.text });
    // The page is about to be left, and a click that is not counted must not trouble the shopper.
    fetch(`${this.#host.server}api/clicks?${given}`, { method: "POST", keepalive: true }).catch(() => {});
  }

  /** @returns {Record<string, string>} */
  #ids() {
    if (!this.#host.isCounted()) return {};
    const visit = recall("visit", randomId());
    remember("visit", visit);
    return { visit, search: this.#store.state.search?.id ?? "" };
  }

  /** @param {Partial<Query>} [change] */
  #signature(change) {
    return JSON.stringify(requestOf({ ...this.#store.state, ...change }));
  }

  /** @param {Partial<Answer>} change */
  #tell(change) {
    this.answer = { ...this.answer, ...change };
    this.#host.show(this.answer);
  }

  /** @param {Partial<Answer>} change */
  #begin(change) {
    this.#asking.abort();
    clearTimeout(this.#timer);
    this.#asking = new AbortController();
    this.#asked = this.#signature();
    this.#unmarked = this.#signature({ marks: [] });
    this.#tell({ isBusy: true, ...change });
    return this.#asking.signal;
  }

  /** @type {(had: Hit[], count: number, draft: boolean) => Promise<void>} */
  async #load(had, count, draft) {
    const signal = this.#begin({ isStale: this.#signature() !== this.#asked || this.answer.isStale });
    this.#again = () => this.#load(had, count, false);
    try {
      let [hits, hasMore] = [had, true];
      /** @type {any} */
      let told;
      while (hasMore && hits.length < count) {
        const k = Math.min(count - hits.length, MOST_AT_ONCE);
        told = await this.#fetch({ k, offset: hits.length, draft: draft || "" }, signal);
        if (signal.aborted) return;
        [hits, hasMore] = [[...hits, ...told.results], told.results.length === k];
      }
      const isDraft = Boolean(told.draft);
      this.#tell({
        hits,
        hasMore,
        isDraft,
        notices: told.notices ?? [],
        wash: told.wash ?? "",
        isBusy: false,
        isStale: false,
        error: null,
      });
      if (isDraft) this.#refineAtRest(count);
      if (told.things && !isGrouped(this.#store.state))
        this.#store.change(split(this.#store.state, told.things), "amend");
    } catch (thrown) {
      const error = /** @type {Failure} */ (thrown);
      if (error.status === 404) await this.#dropWithdrawnMarks(signal);
      if (!signal.aborted) this.#tell({ error, isBusy: false, isStale: !had.length });
    }
  }

  /** @param {number} count */
  #refineAtRest(count) {
    this.#timer = setTimeout(() => (this.#host.isDrawing() ? this.#refineAtRest(count) : this.search(count)), REST_MS);
  }

  /** @type {(page: Record<string, unknown>, signal: AbortSignal) => Promise<any>} */
  async #fetch(page, signal) {
    const request = await this.#host.completed(requestOf(this.#store.state), signal);
    if (!request) return { results: [] };
    const { route, parameters, strokes, scan, photo } = request;
    return call(route, {
      method: route === "search" ? "POST" : "GET",
      query: { ...parameters, ...page, ...this.#ids() },
      sketch: strokes && { strokes, file: scan && (await this.#host.fileOf?.(scan)) },
      photo: photo && asBlob(photo),
      server: this.#host.server,
      signal,
    });
  }

  /** If any has left the index, the query changes, and is asked again.
   * @param {AbortSignal} signal */
  async #dropWithdrawnMarks(signal) {
    const { marks } = this.#store.state;
    // The address is a new one, since the browser may still hold the picture.
    const asking = { query: { size: 32, at: Date.now() }, server: this.#host.server, signal };
    const statuses = await Promise.all(marks.map(({ id }) => send(`photos/${id}`, asking).catch((error) => error)));
    const left = marks.filter((_, n) => statuses[n].status !== 404);
    if (left.length < marks.length && !signal.aborted) this.#store.change({ marks: left }, "amend");
  }
}
