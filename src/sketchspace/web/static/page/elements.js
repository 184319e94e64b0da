// @ts-check
// Finding and making the page's elements, with their types.

import { icon } from "../core/icons.js";
import { element, toast } from "../dom.js";

/**
 * @template {Element} [Kind=HTMLElement]
 * @param {string} selector
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function find(selector, kind) {
  const node = document.querySelector(selector);
  if (!(node instanceof (kind ?? HTMLElement))) throw new Error(`The page lacks ${selector}.`);
  return /** @type {Kind} */ (node);
}

/** @type {(id: string) => HTMLButtonElement} */
export const button = (id) => find(`#${id}`, HTMLButtonElement);

/** @type {(selector: string) => HTMLElement[]} */
export const all = (selector) => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))];

/** @type {(name: string, title: string, onclick: (event: MouseEvent) => void, className?: string) => HTMLButtonElement} */
export const iconButton = (name, title, onclick, className = name) =>
  element("button", { className, title, ariaLabel: title, onclick }, icon(name));

/** @type {(node: Element, isOn: boolean) => void} */
export const press = (node, isOn) => node.setAttribute("aria-pressed", `${isOn}`);

/** @type {(text: string, options: {undo?: () => unknown, isError?: boolean}) => void} */
export const offerUndo = toast;

/** Writing an equal value would move the caret.
 * @type {(control: HTMLInputElement | HTMLSelectElement, value: string) => void} */
export function fill(control, value) {
  if (control.value !== value) control.value = value;
}

/** @type {(colour: string, onclick: () => void) => HTMLButtonElement} */
export function swatch(colour, onclick) {
  const node = element("button", { className: "swatch", title: colour, ariaLabel: colour, onclick });
  node.style.background = colour;
  return node;
}

/** Makes the list hold these, and moves as few as it can, since a moved element loses the focus.
 * @type {(list: HTMLElement, wanted: HTMLElement[]) => void} */
export function arrange(list, wanted) {
  const [kept, focused] = [new Set(/** @type {Element[]} */ (wanted)), document.activeElement];
  const place = [...list.children].findIndex((child) => child.contains(focused));
  for (const child of [...list.children]) if (!kept.has(child)) child.remove();
  for (const [n, child] of wanted.entries())
    if (list.children[n] !== child) list.insertBefore(child, list.children[n] ?? null);
  if (place < 0 || !(focused instanceof HTMLElement)) return;
  const heir = wanted[Math.min(place, wanted.length - 1)];
  /** @type {HTMLElement | null | undefined} */
  const next = focused.isConnected
    ? focused
    : (heir?.querySelector(`[class="${focused.className}"]`) ?? heir?.querySelector("button, input"));
  next?.focus({ preventScroll: true });
}

for (const node of all("[data-icon]")) {
  node.prepend(icon(node.dataset.icon ?? ""));
  if (!node.textContent) node.ariaLabel ??= node.title.replace(/ \(.*\)$/, "");
}
