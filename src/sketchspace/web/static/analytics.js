// The owner's page of numbers, and the review of visitors' drawings.

import { call, photoUrl } from "./api.js";
import { byId, counted, element, once, say } from "./dom.js";
import { followSession } from "./session.js";

const PERIODS = [1, 7, 30, 90, 365];
const RANKS = [["First", 1], ["Second", 2], ["Third", 3], ["4 to 6", 6], ["7 to 12", 12], ["Further down", Infinity]];
const COLUMNS = { Searches: "searches", Clicked: "clicked", Nothing: "empty", Weak: "weak" };
const review = byId("review");

let latest = 0;

const share = (part, whole) => (whole ? `${Math.round(100 * part / whole)}%` : "");
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const dayOf = ({ name }) => new Date(name).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });

function showTable(id, headings, rows) {
  const head = element("tr", {}, ...headings.map((text) => element("th", { scope: "col" }, text)));
  const line = ([name, ...cells]) =>
    element("tr", {}, element("th", { scope: "row" }, element("bdi", {}, name)), ...cells.map((cell) => element("td", {}, cell.toLocaleString())));
  const table = element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows.map(line)));
  byId(id).replaceChildren(rows.length ? table : element("p", {}, "None in this period."));
}

const showTallies = (id, first, columns, tallies) =>
  showTable(id, [first, ...columns], tallies.map((tally) => [tally.name, ...columns.map((column) => tally[COLUMNS[column]])]));

function showTotals({ searches, clicked, empty, weak }) {
  const total = (name, count, extra = share(count, searches)) =>
    element("div", { className: "panel" }, element("dt", {}, name), element("dd", {}, `${count.toLocaleString()} `, element("small", {}, extra)));
  byId("totals").replaceChildren(total("Searches", searches, ""), total("Led to a click", clicked), total("Found nothing", empty), total("No good match", weak));
}

function showDays(days) {
  const most = Math.max(...days.map(({ searches }) => searches));
  byId("days").style.setProperty("--count", days.length);
  byId("days").replaceChildren(...days.map((day) => {
    const title = `${dayOf(day)}: ${day.searches.toLocaleString()} searched, ${day.clicked.toLocaleString()} clicked`;
    const bar = element("li", { title, ariaLabel: title });
    bar.style.height = `${100 * day.searches / (most || 1)}%`;
    return bar;
  }));
  const labels = [dayOf(days[0]), `At most ${most.toLocaleString()} a day`, dayOf(days.at(-1))];
  byId("days-range").replaceChildren(...labels.map((text) => element("span", {}, text)));
  byId("days").parentNode.hidden = days.length < 2 || !most;
}

function showRanks(ranks) {
  const upTo = (last) => sum(ranks.filter(({ rank }) => rank <= last).map(({ clicks }) => clicks));
  const rows = RANKS.map(([name, last], n) => [name, upTo(last) - upTo(RANKS[n - 1]?.[1] ?? 0)]);
  showTable("ranks", ["Result", "Clicks", "Share"], ranks.length ? rows.map((row) => [...row, share(row[1], upTo(Infinity))]) : []);
}

function showPeriods({ days, retention_days: longest }) {
  const periods = [...new Set([...PERIODS.filter((count) => count < longest), longest, days.length])].sort((a, b) => a - b);
  byId("period").replaceChildren(...periods.map((count) => new Option(count === 1 ? "Today" : `Last ${count} days`, count)));
  byId("period").value = days.length;
}

function pairCard({ id, photo_id: photo, rank, words, kinds }) {
  const route = `analytics/pairs/${id}`;
  const picture = (src, alt) => element("img", { loading: "lazy", src, alt });
  const both = element("div", { className: "both" }, picture(`api/${route}/sketch`, "A visitor's drawing"), picture(photoUrl(photo, 256), "The photo that they opened"));
  const button = (name, method) => element("button", {
    onclick: once(async () => {
      await call(route, { method });
      // The card keeps its place, so that a second click cannot land on the next one.
      const verdict = element("button", { ariaDisabled: true, className: "verdict" }, `${name}ed`);
      tools.replaceChildren(verdict);
      verdict.focus();
      await showReview();
    }),
  }, name);
  const tools = element("div", { className: "tools" }, button("Accept", "POST"), button("Dismiss", "DELETE"));
  const others = kinds.filter((kind) => kind !== "sketch" && (kind !== "words" || words)).map((kind) => ({ words: `the words “${words}”`, similar: "a liked photo" })[kind] ?? `a ${kind}`);
  const found = element("p", { className: "caption" }, `Result no. ${rank}, found by the drawing${others.length ? ` with ${others.join(" and ")}` : " alone"}`);
  return element("li", { className: "card", pair: id }, both, found, tools);
}

async function showReview() {
  const { count, pairs } = await call("analytics/pairs");
  byId("waiting").textContent = count ? count.toLocaleString() : "";
  const shown = new Set([...review.children].map((card) => card.pair));
  review.append(...pairs.filter(({ id }) => !shown.has(id)).map(pairCard));
}

async function show() {
  const ticket = ++latest;
  const days = Math.floor(new URLSearchParams(location.search).get("days"));
  try {
    const numbers = await call("analytics", { query: { days: days >= 1 ? days : "" } });
    if (ticket !== latest) return;
    showPeriods(numbers);
    showTotals(numbers);
    showDays(numbers.days);
    showRanks(numbers.ranks);
    showTallies("top-words", "Words", ["Searches", "Clicked"], numbers.top_words);
    showTallies("empty-words", "Words", ["Searches"], numbers.empty_words);
    showTallies("weak-words", "Words", ["Searches", "Clicked"], numbers.weak_words);
    showTallies("kinds", "Kind", Object.keys(COLUMNS), numbers.kinds.map((kind) => ({ ...kind, name: kind.name.replaceAll(" ", " + ") })));
    say(byId("status"), `Days are in UTC.${numbers.public ? " Your own searches on this site are not counted." : ""}`);
    byId("review-note").textContent = numbers.drawings
      ? "Accept a drawing only if it shows that very photo: people also click on what they did not draw."
      : "Drawings are not being kept. To review them here, start the server with --keep-drawings.";
    byId("retention").textContent = `Each search is kept for ${counted(numbers.retention_days, "day")}: its time, its words and its clicks. No address, cookie or uploaded file is kept.`;
  } catch (error) {
    if (ticket === latest) say(byId("status"), error.status === 401 ? "You have signed out. Reload to sign in." : error.message, true);
  }
}

byId("period").onchange = ({ target }) => {
  history.pushState(null, "", `?days=${target.value}`);
  show();
};
byId("delete-all").onclick = once(async () => {
  if (!confirm("Delete every search, click and drawing? The pairs that you have accepted stay.")) return;
  await call("analytics", { method: "DELETE" });
  review.replaceChildren();
  await Promise.all([show(), showReview()]);
});
addEventListener("popstate", show);
show();
// If these fail, so does `show`, which says why.
showReview().catch(() => {});
call("info").then(followSession, () => {});
