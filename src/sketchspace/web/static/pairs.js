// The pairs view: review what was collected, and retrain on it.

import { LONG_PATIENCE, announceChange, call, deletePair } from "./api.js";
import { byId, caption, counted, element, once, say, timeLeft } from "./dom.js";

const POLL_MS = 600;
const status = byId("retrain-status");
const list = byId("pair-list");

let working = false;
let hasAsked = false;

export const sourceOf = (model) => (model.pairs ? counted(model.pairs, "pair") : "the photos alone");

export async function showPairs({ pairs: count, can_restore: canRestore, model, models, problems, deleted_pairs: deleted }) {
  byId("knows-deleted").textContent = deleted ? `The model in use learned from ${counted(deleted, "pair")} that you have deleted. Retrain to unlearn ${deleted > 1 ? "them" : "it"}.` : "";
  byId("retrain").disabled = working || !(count || model.pairs);
  byId("restore").disabled = working || !canRestore;
  byId("export").hidden = !count;
  byId("no-pairs").hidden = count !== 0;
  byId("models").replaceChildren(...(models.length > 1 ? models.toReversed().map(modelRow) : []));
  if (problems.length) say(status, problems.join(" "), true);
  if (byId("pairs-view").hidden || problems.length) return;
  if (!hasAsked) followRetraining();
  showCards((await call("pairs")).pairs.reverse());
}

// Cards that are there already stay, and the focus moves from a deleted one to its neighbour.
function showCards(pairs) {
  const old = new Map([...list.children].map((card) => [Number(card.dataset.pair), card]));
  const focused = [...list.children].findIndex((card) => card.contains(document.activeElement));
  const kept = new Set(pairs.map(({ id }) => id));
  for (const [id, card] of old) if (!kept.has(id)) card.remove();
  list.prepend(...pairs.filter(({ id }) => !old.has(id)).map(pairCard));
  if (focused < 0 || list.contains(document.activeElement)) return;
  ((list.children[focused] ?? list.lastChild)?.querySelector("button") ?? byId("no-pairs").querySelector("a")).focus();
}

function modelRow(model) {
  const name = element("span", {}, `Model ${model.number}, learned from ${sourceOf(model)}`);
  const use = element("button", { disabled: working, onclick: restoring(model.number) }, "Use");
  return element("li", {}, name, model.in_use ? element("strong", {}, "In use") : use);
}

function pairCard(pair) {
  const picture = (part) =>
    element("img", { loading: "lazy", src: `api/pairs/${pair.id}/${part}`, alt: `The ${part} of ${pair.path}` });
  const onclick = once(async () => {
    if (confirm(`Delete this sketch of ${pair.path}?`)) await deletePair(pair);
  });
  const both = element("div", { className: "both" }, picture("sketch"), picture("photo"));
  const card = element("li", { className: "card" }, both, caption(pair.path), element("button", { onclick }, "Delete"));
  card.dataset.pair = pair.id;
  return card;
}

function showOutcome({ before, after, tested, gallery, message }) {
  const percent = (share) => `${Math.round(100 * share)}%`;
  const row = (tag, name, ...cells) =>
    element("tr", {}, element("th", {}, name), ...cells.map((text) => element(tag, {}, text)));
  const scores = (name, s) => row("td", name, percent(s["acc@1"]), percent(s["acc@10"]));
  const header = row("th", "", "Right photo first", "In the first ten");
  byId("scores").replaceChildren(header, scores("Before", before), scores("After", after));
  byId("scores").hidden = !tested;
  say(status, tested ? `${message} Tested on ${counted(tested, "pair")} among ${counted(gallery, "photo")}.` : message);
}

function setWorking(doing) {
  working = Boolean(doing);
  if (!doing) return announceChange();
  byId("retrain").disabled = byId("restore").disabled = byId("scores").hidden = true;
  for (const button of byId("models").querySelectorAll("button")) button.disabled = true;
  say(status, doing);
}

// The server keeps the progress and the verdict, so they outlast a reload.
async function followRetraining(isStarting = () => false) {
  hasAsked = true;
  for (;;) {
    const wasStarting = isStarting();
    const { running, task, done, total, seconds_left: left, outcome, error } = await call("retrain").catch(({ message }) => ({ error: message }));
    if (!running && !wasStarting) {
      if (outcome) showOutcome(outcome);
      else if (error) say(status, error, true);
      return working && setWorking(false);
    }
    setWorking(task ? `${task}: ${done} of ${total}${timeLeft(left)}…` : "Retraining…");
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

byId("retrain").onclick = () => {
  let isStarting = true;
  setWorking("Retraining…");
  // Its failure, or that another is under way, is in what the server reports.
  call("retrain", { method: "POST", seconds: LONG_PATIENCE }).catch(() => {}).then(() => { isStarting = false; });
  followRetraining(() => isStarting);
};

const restoring = (to) => async () => {
  setWorking("Restoring…");
  try {
    await call("restore", { method: "POST", query: { to }, seconds: LONG_PATIENCE });
    const model = (await call("info")).models.find(({ in_use: inUse }) => inUse);
    say(status, `Model ${model.number}, learned from ${sourceOf(model)}, is now in use.`);
  } catch (error) {
    say(status, error.message, true);
  }
  setWorking(false);
};

byId("restore").onclick = restoring("");
// A verdict is about the pairs as they were.
addEventListener("pairschange", () => {
  if (working) return;
  say(status, "");
  byId("scores").hidden = true;
});
