// Building the page. Text only ever goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export function caption(path, score) {
  const name = element("bdi", { title: path }, path.split("/").pop());
  const extra = score === undefined ? [] : [element("span", { title: "Score" }, score.toFixed(2))];
  return element("div", { className: "caption" }, name, ...extra);
}

export function say(node, text, isError = false) {
  node.textContent = text;
  node.classList.toggle("error", isError);
}

let toastTimer;

export function toast(text, { isError = false, undo } = {}) {
  const node = byId("toast");
  say(node, text, isError);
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

// Wraps an event handler so that its failure is shown.
export const reporting = (action) => async (...values) => {
  try {
    await action(...values);
  } catch (error) {
    toast(error.message, { isError: true });
  }
};
