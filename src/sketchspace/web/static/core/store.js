// @ts-check
// Holds one state, with all that Undo and Redo can reach, and keeps it through a reload.

import { recall, remember } from "../memory.js";

const MOST_STEPS = 200;
const STEPS_REMEMBERED = 12;
const MOST_CHARACTERS = 1_500_000;

/** @typedef {"stroke" | "amend" | "open" | "step" | `typing ${string}`} Cause */

/** @template {Record<string, any>} State */
export class Store {
  /** @type {State[]} */
  #steps = [];
  #position = 0;
  #key = "";
  /** @type {Cause} */
  #cause = "open";
  /** @type {((cause: Cause) => void)[]} */
  #listeners = [];
  #initial;
  #settled;

  /**
   * @param {string} key The name under which the tab remembers it.
   * @param {State} initial
   * @param {(before: State, after: State) => State} settled Has the last word on each change.
   */
  constructor(key, initial, settled = (_, after) => after) {
    this.#initial = initial;
    this.#settled = settled;
    this.open(key);
  }

  get state() {
    return this.#steps[this.#position];
  }

  get key() {
    return this.#key;
  }

  get canUndo() {
    return this.#position > 0;
  }

  get canRedo() {
    return this.#position < this.#steps.length - 1;
  }

  /** @param {(cause: Cause) => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  /** A run of typing in one field is one step, and what amends a step is none.
   * @param {Partial<State>} change
   * @param {Cause} cause */
  change(change, cause = "step") {
    if (Object.entries(change).every(([name, value]) => value === this.state[name])) return;
    const next = this.#settled(this.state, { ...this.state, ...change });
    if (cause === "amend" || (cause.startsWith("typing") && cause === this.#cause)) {
      this.#steps[this.#position] = next;
      this.#go(this.#position, cause);
    } else {
      this.#steps = [...this.#steps.slice(0, this.#position + 1), next].slice(-MOST_STEPS);
      this.#go(this.#steps.length - 1, cause);
    }
  }

  undo() {
    if (this.canUndo) this.#go(this.#position - 1, "step");
  }

  redo() {
    if (this.canRedo) this.#go(this.#position + 1, "step");
  }

  /** Turns to what is remembered under `key`, or begins again with `steps`.
   * @param {string} key
   * @param {State[]} [steps] */
  open(key, steps) {
    /** @type {{values: unknown[], steps: Record<string, number>[], position: number}} */
    const kept = recall(key, { values: [], steps: [{}], position: 0 });
    const unpacked = kept.steps.map((step) => Object.entries(step).map(([name, at]) => [name, kept.values[at]]));
    this.#key = key;
    this.#steps = steps ?? unpacked.map((entries) => ({ ...this.#initial, ...Object.fromEntries(entries) }));
    this.#go(steps ? steps.length - 1 : kept.position, "open");
  }

  /** @type {(position: number, cause: Cause) => void} */
  #go(position, cause) {
    this.#position = position;
    if (cause !== "amend") this.#cause = cause;
    // The tab's storage is small, and if it overflowed, a reload would bring back an older state.
    const kept = this.#packed(STEPS_REMEMBERED);
    remember(this.#key, JSON.stringify(kept).length < MOST_CHARACTERS ? kept : this.#packed(0));
    for (const listener of this.#listeners) listener(cause);
  }

  /** The steps so far before and after this one. They share most of their values, of which a photo is large.
   * @param {number} reach */
  #packed(reach) {
    const places = new Map();
    const first = Math.max(0, this.#position - reach);
    const steps = this.#steps.slice(first, this.#position + reach + 1).map((step) => {
      for (const value of Object.values(step)) if (!places.has(value)) places.set(value, places.size);
      return Object.fromEntries(Object.entries(step).map(([name, value]) => [name, places.get(value)]));
    });
    return { values: [...places.keys()], steps, position: this.#position - first };
  }
}
