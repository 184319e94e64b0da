// Building the page. Text only ever goes in as text nodes, never as markup.

export const DOUBLE_CLICK_MS = 500;

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const caption = (name) => element("div", { className: "caption" }, element("bdi", { title: name }, name.split("/").pop()));

// Lays `node` over the part of its parent that a box of fractions names. The whole needs no box.
export function placeBox(node, box) {
  node.hidden = !box || box[2] * box[3] > 0.999;
  ["left", "top", "width", "height"].forEach((side, n) => { node.style[side] = `${100 * (box?.[n] ?? 0)}%`; });
  return node;
}

export function tint(node, thing) {
  node.dataset.thing = thing + 1;
  return node;
}

// Gives a loaded picture's frame its proportions, so that a box in the frame lies on the picture.
export function fitFrame({ target }) {
  target.parentNode?.style.setProperty("--ratio", target.naturalWidth / target.naturalHeight);
}

export function say(node, text, isError = false) {
  node.textContent = text;
  node.classList.toggle("error", isError);
  const { top, bottom, height } = node.getBoundingClientRect();
  if (isError && height && (bottom < 0 || top > innerHeight)) toast(text, { isError });
}

let toastTimer;

export function toast(text, { isError = false, undo } = {}) {
  const node = byId("toast");
  // An open dialog lies above all else.
  (document.querySelector("dialog[open]") ?? document.body).append(node);
  node.replaceChildren(element("span", { title: text }, text));
  node.classList.toggle("error", isError);
  if (undo) {
    const onclick = reporting(() => {
      node.replaceChildren();
      return undo();
    });
    node.append(element("button", { onclick }, "Undo"));
  }
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.replaceChildren(), 7000);
}

// What was said of the last action goes when the next begins, unless it can still be undone.
export function dismissToast({ evenUndo = false } = {}) {
  if (evenUndo || !byId("toast").querySelector("button")) byId("toast").replaceChildren();
}

// Wraps an event handler so that its failure is shown.
export const reporting = (action) => async (...values) => {
  try {
    await action(...values);
  } catch (error) {
    toast(error.message, { isError: true });
  }
};

// The same for a button, which shows that it is at work and takes no second press meanwhile.
export const once = (action) => reporting(async ({ currentTarget: button }) => {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = true;
  try {
    await action();
  } finally {
    button.ariaBusy = false;
  }
});

export function timeLeft(seconds) {
  if (!(seconds >= 45)) return "";
  return `, about ${seconds < 5400 ? counted(Math.round(seconds / 60), "minute") : counted(Math.round(seconds / 3600), "hour")} left`;
}

export const progressOf = ({ task, done, total, seconds_left: left }) => `${task}: ${done.toLocaleString()} of ${total.toLocaleString()}${timeLeft(left)}`;
