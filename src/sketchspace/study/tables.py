"""Building the study's tables from its results."""

from dataclasses import replace
from itertools import product

import numpy as np

from sketchspace.common.types import Array
from sketchspace.datasets.pairs import whole_numbers
from sketchspace.model.protocol import CURVES, STEPS
from sketchspace.study.comparisons import Comparisons
from sketchspace.study.effort import efforts, imbalance
from sketchspace.study.formatting import Table, is_percent, measures_table, metric_title
from sketchspace.study.protocol import LAMBDAS
from sketchspace.study.results import BOTH, Results
from sketchspace.study.statistics import LEVEL, RESAMPLES

_DIVISORS = {
    "map": "all its relevant items",
    "map-retrieved": "its relevant items in the first {}",
    "map-least": "{} or the number of its relevant items, whichever is less",
}


def tables(results: Results, tests: Comparisons) -> list[Table]:
    """Tables to publish; then the paper's Tables 1 to 5, and the same for the other metrics."""
    made = [
        main_table(results, tests),
        _intervals(results, tests),
        _effort(results),
        _classes(results),
    ]
    made += [_summary(results, metric) for metric in results.metrics if results.sides(metric)]
    made += [_p_values(results, tests, metric) for metric in results.main_metrics]
    return [table for table in (*made, _times(results), _on_the_fly(results)) if table.rows]


def sweep_table(results: Results, grid: Array) -> Table:
    names = [f"{weight:g}" for weight in LAMBDAS]
    rows = {n: row.T.ravel().tolist() for n, row in zip(names, grid, strict=True)}
    caption = "JFSSL's MAP on the first split: a row for each λ1, and a column for each λ2."
    return Table("jfssl-lambdas", caption, results.titles[:BOTH], names, rows, ".3f", heading="λ1")


def main_table(results: Results, tests: Comparisons) -> Table:
    places = {column: (results.titles[column[0]], column[1]) for column in tests.columns}
    samples = {(m, c): results.samples(m, *c) for m in results.methods for c in tests.columns}
    cells = {m: {places[c]: float(samples[m, c].mean()) for c in places} for m in results.methods}
    table = measures_table("main", _caption(results, tests), cells)
    table.marks.update({(m, -1): "‡" for m in cells if results.has_two_models(m)})
    for column, place in places.items():
        number = table.layout.index((place[0], metric_title(place[1])))
        means = {method: row[place] for method, row in cells.items()}
        for method, mean in means.items():
            if len(found := samples[method, column]) > 1:
                table.spreads[method, number] = float(found.std(ddof=1))
            if mean == max(means.values()):
                table.bold.add((method, number))
        base = means[tests.against[column[1]]]
        for method in tests.significant(column):
            table.marks[method, number] = "*" if means[method] > base else "†"
    return table


def _caption(results: Results, tests: Comparisons) -> str:
    """All that a reader needs who sees only this table."""
    study, seeds = results.study, max(len(results.runs(m)) for m in results.methods)
    start, test = f"Mean ± s.d. over {len(results.splits)} splits", "corrected resampled t-test"
    if study.single:
        start = "Results on one split" + f", as mean ± s.d. over {seeds} seeds" * (seeds > 1)
        start += " for a random method" * (seeds > 1)
        test = "paired t-test over the test items" + " and the seeds" * (seeds > 1)
    parts = [f"{start}; the best is in bold."]
    if tests.count:
        parts.append(
            f"* is above and † below {results.baseline or 'the best row'} at the {LEVEL} level "
            f"({test}, with Holm's correction for {tests.count} comparisons)."
        )
    parts += filter(None, map(_divisor, results.main_metrics))
    if study.tune:
        goal = {None: "", "map": " for MAP", "acc": " for acc@K"}[study.goal]
        parts.append(f"Settings were tuned{goal} within the training rows.")
    if any(map(results.has_two_models, results.methods)):
        parts.append("‡ marks two models in one row: acc@K is from one tuned for it, not for MAP.")
    return " ".join(parts + results.caveats() + imbalance(results) + tests.notes())


def _divisor(metric: str) -> str:
    kind, _, cutoff = metric.partition("@")
    if not (cutoff and kind in _DIVISORS):
        return ""
    divisor = _DIVISORS[kind].format(cutoff)
    return f"{metric_title(metric)} divides a query's summed precisions by {divisor}."


def _on_the_fly(results: Results) -> Table:
    """A row for each share of the strokes."""
    curves = {
        m: results.values(m, 0, "curves").mean(axis=0)
        for m in results.rows
        if results.study.views.unfinished
    }
    steps = range(STEPS if curves else 0)
    rows = {
        f"{(step + 1) / STEPS:.0%}": [
            float(each[n, step]) for n in range(len(CURVES)) for each in curves.values()
        ]
        for step in steps
    }
    caption = "The rank of a sketch's own photo as it is drawn, by the share of its strokes."
    groups = [name.replace("_", " ") for name in CURVES]
    return Table(
        "on-the-fly", caption, groups, list(curves), rows, "", heading="Drawn", percent=list(curves)
    )


def _intervals(results: Results, tests: Comparisons) -> Table:
    rows = {
        method: [end for column in tests.columns for end in tests.intervals[method, column]]
        for method in (results.rows if tests.intervals else ())
    }
    caption = (
        f"{1 - LEVEL:.0%} intervals, from {RESAMPLES} bootstrap samples of the {results.tested} "
        "test items, and from the seeds of a random method that ran with several."
    )
    ends = {f"{metric_title(m)} {end}": m for m in results.main_metrics for end in ("from", "to")}
    places = product(enumerate(results.titles), ends.items())
    absent = {(title, end) for (side, title), (end, m) in places if side not in results.sides(m)}
    table = Table("intervals", caption, results.titles, list(ends), rows, ".3f", absent=absent)
    return replace(table, percent=[end for end, metric in ends.items() if is_percent(metric)])


def _effort(results: Results) -> Table:
    caption = "Each method's grid, and its seeds and fits on one split, tuning included."
    caption = " ".join([caption, *imbalance(results)])
    columns = ["grid", "settings", "seeds", "fits"]
    return Table("grids", caption, ["Effort"], columns, efforts(results), "d")


def _classes(results: Results) -> Table:
    """Classes may be hundreds, so they are the rows."""
    found = {m: [results.class_means(m, d) for d in results.shown] for m in results.rows}
    found = {method: both for method, both in found.items() if both[0]}
    names = np.array(sorted({name for both in found.values() for side in both for name in side}))
    shown, rows = whole_numbers(names), dict[str, list[float]]()
    for place in np.argsort(shown):
        pairs = ([side.get(names[place], np.nan) for side in both] for both in found.values())
        rows[str(shown[place])] = [sum(pair) / len(pair) for pair in pairs]
    bold = {(name, int(np.argmax(row))) for name, row in rows.items()}
    caption = "Average precision by the query's class; the best is in bold."
    titles = [results.titles[BOTH if results.shown[1:] else results.shown[0]]]
    return Table("ap-by-class", caption, titles, list(found), rows, ".3f", bold, heading="Class")


def _summary(results: Results, metric: str) -> Table:
    def described(values: Array) -> list[float]:
        variance = values.var(ddof=1) if len(values) > 1 else np.nan
        return [values.min(), values.max(), values.mean(), variance, variance**0.5]

    sides = results.sides(metric)[:BOTH]
    rows = {
        method: [float(v) for d in sides for v in described(results.samples(method, d, metric))]
        for method in results.methods
    }
    over = "the seeds of one split" if results.study.single else f"{len(results.splits)} splits"
    caption = f"{metric_title(metric)} over {over}. {_divisor(metric)}".strip()
    columns = ["min", "max", "mean", "var", "std"]
    name = metric.replace("@", "-at-")
    bold = {(max(rows, key=lambda m: rows[m][column]), column) for column in (2, 7)[: len(sides)]}
    return Table(name, caption, [results.titles[d] for d in sides], columns, rows, ".4f", bold)


def _p_values(results: Results, tests: Comparisons, metric: str) -> Table:
    sides = [tests.p_values((direction, metric)) for direction in results.sides(metric)]
    rows = {method: [p for side in sides for p in side[method]] for method in sides[0]}
    other = results.baseline or f"the best row, {tests.against[metric]}"
    caption = (
        f"p-values for {metric_title(metric)} against {other}. Holm corrects for the rows of one "
        "column; the main table's marks use the correction for the whole table. A dash is no claim."
    )
    name = f"p-values-{metric.replace('@', '-at-')}"
    columns = [*tests.test_names, *(f"{test}, Holm" for test in tests.test_names), "whole table"]
    titles = [results.titles[direction] for direction in results.sides(metric)]
    return Table(name, caption, titles, columns, rows, ".2g")


def _times(results: Results) -> Table:
    seconds = {
        method: [float(np.mean([run["seconds"] for run in results.runs(method)]))]
        for method, row in results.rows.items()
        if row.estimator is not None
    }
    caption = "Mean time of one fit, any PCA included."
    return Table("fit-times", caption, ["Fit"], ["seconds"], seconds, ".3f")
