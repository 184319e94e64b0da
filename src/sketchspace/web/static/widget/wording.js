// What the widget says, and in which language. The attribute text-NAME replaces each string.

const ENGLISH = {
  hint: "Draw what you are looking for.",
  canvas: "Draw what you are looking for",
  words: "Add words",
  without: "Without…",
  undo: "Undo",
  clear: "Clear",
  photo: "Photo",
  "your-photo": "Your photo",
  like: "Like this",
  unlike: "Not like this",
  remove: "Remove",
  more: "More",
  retry: "Try again",
  found: "Best matches first.",
  weak: "Nothing is very like that. These are the nearest.",
  "unknown-words": "Nothing has those words.",
  nothing: "Nothing matches.",
  similar: "Similar products",
  from: "from {price}",
  "sold-out": "Sold out",
  "bad-photo": "That photo cannot be used. Try a JPEG or PNG.",
  busy: "The search is busy. Try again in a moment.",
  unreachable: "The search cannot be reached.",
  unavailable: "Search by drawing is not available.",
};

export const textOf = (host, name) => host.getAttribute(`text-${name}`) ?? (name === "hint" ? host.getAttribute("hint") : null) ?? ENGLISH[name];

export const languageOf = (node) => (node ? node.closest("[lang]")?.lang ?? languageOf(node.getRootNode().host) : "");

// A store view's code need not be a locale; the browser's own then writes the prices.
export function localeOf(host) {
  try {
    return Intl.getCanonicalLocales(languageOf(host).replaceAll("_", "-"))[0];
  } catch {
    return undefined;
  }
}
