// The pairs view: review what was collected, and retrain on it.

import { announceChange, call, deletePair } from "./api.js";
import { byId, caption, counted, element, reporting, say } from "./dom.js";

const status = byId("retrain-status");

let working = false;

export const sourceOf = (model) => (model.pairs ? counted(model.pairs, "pair") : "the photos alone");

export async function showPairs({ pairs: count, can_restore: canRestore, model, models, problems }) {
  byId("retrain").disabled = working || !(count || model.pairs);
  byId("restore").disabled = working || !canRestore;
  byId("export").hidden = !count;
  byId("no-pairs").hidden = count !== 0;
  byId("models").replaceChildren(...(models.length > 1 ? models.toReversed().map(modelRow) : []));
  if (problems.length) say(status, problems.join(" "), true);
  if (byId("pairs-view").hidden || problems.length) return;
  const { pairs } = await call("pairs");
  byId("pair-list").replaceChildren(...pairs.reverse().map(pairCard));
}

function modelRow(model) {
  const name = element("span", {}, `Model ${model.number}, learned from ${sourceOf(model)}`);
  const use = element("button", { disabled: working, onclick: restoring(model.number) }, "Use");
  return element("li", {}, name, model.in_use ? element("strong", {}, "In use") : use);
}

function pairCard(pair) {
  const picture = (part) =>
    element("img", { loading: "lazy", src: `api/pairs/${pair.id}/${part}`, alt: `The ${part} of ${pair.path}` });
  const onclick = reporting(async () => {
    if (confirm(`Delete this sketch of ${pair.path}?`)) await deletePair(pair);
  });
  const both = element("div", { className: "both" }, picture("sketch"), picture("photo"));
  return element("li", { className: "card" }, both, caption(pair.path), element("button", { onclick }, "Delete"));
}

function showScores({ before, after }) {
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const row = (tag, name, ...cells) =>
    element("tr", {}, element("th", {}, name), ...cells.map((text) => element(tag, {}, text)));
  const scores = (name, s) => row("td", name, percent(s["acc@1"]), percent(s["acc@10"]), s.mrr.toFixed(3));
  const header = row("th", "", "Found first", "In top 10", "Mean 1/rank");
  byId("scores").replaceChildren(header, scores("Before", before), scores("After", after));
  byId("scores").hidden = false;
}

// Runs a change of model, and shows the sentence that it returns.
const changingModel = (doing, action) => async () => {
  working = byId("retrain").disabled = byId("restore").disabled = byId("scores").hidden = true;
  for (const button of byId("models").querySelectorAll("button")) button.disabled = true;
  say(status, doing);
  const poll = setInterval(async () => {
    const { task, done, total } = await call("retrain").catch(() => ({}));
    if (task && working) say(status, `${task}: ${done} of ${total}…`);
  }, 500);
  try {
    say(status, await action());
  } catch (error) {
    say(status, error.message, true);
  }
  clearInterval(poll);
  working = false;
  announceChange();
};

byId("retrain").onclick = changingModel("Retraining…", async () => {
  const outcome = await call("retrain", { method: "POST" });
  if (!outcome.tested) return outcome.message;
  showScores(outcome);
  return `${outcome.message} Tested on ${counted(outcome.tested, "pair")} among ${counted(outcome.gallery, "photo")}.`;
});

const restoring = (to) => changingModel("Restoring…", async () => {
  await call("restore", { method: "POST", query: { to } });
  const model = (await call("info")).models.find(({ in_use: inUse }) => inUse);
  return `Model ${model.number}, learned from ${sourceOf(model)}, is now in use.`;
});

byId("restore").onclick = restoring("");
