"""Building the study's tables from its results."""

import numpy as np

from sketchspace.common.types import Array
from sketchspace.datasets.pairs import whole_numbers
from sketchspace.study.comparisons import Comparisons
from sketchspace.study.effort import efforts, imbalance
from sketchspace.study.formatting import Table
from sketchspace.study.protocol import LAMBDAS
from sketchspace.study.results import BOTH, Results
from sketchspace.study.statistics import LEVEL, RESAMPLES

_DIVISORS = {
    "map": "all its relevant items",
    "map-retrieved": "its relevant items in the first R",
    "map-least": "R or the number of its relevant items, whichever is less",
}


def tables(results: Results, tests: Comparisons) -> list[Table]:
    """Tables to publish; then the paper's Tables 1 to 5, and the same for the other metrics."""
    made = [_main(results, tests), _intervals(results, tests), _effort(results), _classes(results)]
    made += [_summary(results, metric) for metric in results.metrics]
    made += [_p_values(results, tests, metric) for metric in results.main_metrics]
    return [table for table in (*made, _times(results)) if table.rows]


def sweep_table(results: Results, grid: Array) -> Table:
    names = [f"{weight:g}" for weight in LAMBDAS]
    rows = {n: row.T.ravel().tolist() for n, row in zip(names, grid, strict=True)}
    caption = "JFSSL's MAP on the first split: a row for each λ1, and a column for each λ2."
    return Table("jfssl-lambdas", caption, results.titles[:BOTH], names, rows, ".3f", heading="λ1")


def metric_title(metric: str) -> str:
    return metric.replace("map", "MAP").replace("p@", "P@")


def _main(results: Results, tests: Comparisons) -> Table:
    rows: dict[str, list[float]] = {method: [] for method in results.methods}
    columns = list(map(metric_title, results.main_metrics))
    table = Table("main", _caption(results, tests), results.titles, columns, rows, ".3f")
    table.marks.update({(m, -1): "‡" for m in rows if results.has_two_models(m)})
    for number, column in enumerate(tests.columns):
        samples = {method: results.samples(method, *column) for method in rows}
        means = {method: float(found.mean()) for method, found in samples.items()}
        for method, mean in means.items():
            rows[method].append(mean)
            if len(samples[method]) > 1:
                table.spreads[method, number] = float(samples[method].std(ddof=1))
            if mean == np.nanmax(list(means.values())):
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
    if study.tune:
        goal = {None: "", "map": " for MAP", "acc": " for acc@K"}[study.goal]
        parts.append(f"Settings were tuned{goal} within the training rows.")
    if any(map(results.has_two_models, results.methods)):
        parts.append("‡ marks two models in one row: acc@K is from one tuned for it, not for MAP.")
    return " ".join(parts + results.caveats() + imbalance(results) + tests.notes())


def _intervals(results: Results, tests: Comparisons) -> Table:
    rows = {
        method: [end for column in tests.columns for end in tests.intervals[method, column]]
        for method in (results.rows if tests.intervals else ())
    }
    caption = (
        f"{1 - LEVEL:.0%} intervals, from {RESAMPLES} bootstrap samples of the {results.tested} "
        "test items, and from the seeds of a random method that ran with several."
    )
    columns = [f"{metric_title(m)} {end}" for m in results.main_metrics for end in ("from", "to")]
    return Table("intervals", caption, results.titles, columns, rows, ".3f")


def _effort(results: Results) -> Table:
    caption = "Each method's grid, and its seeds and fits on one split, tuning included."
    caption = " ".join([caption, *imbalance(results)])
    columns = ["grid", "settings", "seeds", "fits"]
    return Table("grids", caption, ["Effort"], columns, efforts(results), "d")


def _classes(results: Results) -> Table:
    """Classes may be hundreds, so they are the rows."""
    found = {m: [results.class_means(m, d) for d in (0, 1)] for m in results.rows}
    found = {method: both for method, both in found.items() if both[0]}
    names = np.array(sorted({name for both in found.values() for side in both for name in side}))
    shown, rows = whole_numbers(names), dict[str, list[float]]()
    for place in np.argsort(shown):
        pairs = ([side.get(names[place], np.nan) for side in both] for both in found.values())
        rows[str(shown[place])] = [sum(pair) / 2 for pair in pairs]
    bold = {(name, int(np.argmax(row))) for name, row in rows.items()}
    caption = "Average precision by the query's class; the best is in bold."
    titles = results.titles[BOTH:]
    return Table("ap-by-class", caption, titles, list(found), rows, ".3f", bold, heading="Class")


def _summary(results: Results, metric: str) -> Table:
    def described(values: Array) -> list[float]:
        variance = values.var(ddof=1) if len(values) > 1 else np.nan
        return [values.min(), values.max(), values.mean(), variance, variance**0.5]

    rows = {
        method: [float(v) for d in (0, 1) for v in described(results.samples(method, d, metric))]
        for method in results.methods
    }
    over = "the seeds of one split" if results.study.single else f"{len(results.splits)} splits"
    caption = f"{metric_title(metric)} over {over}."
    columns = ["min", "max", "mean", "var", "std"]
    if metric.startswith("map") and "@" in metric:
        caption += f" Each query's precisions are divided by {_DIVISORS[metric.partition('@')[0]]}."
    name = metric.replace("@", "-at-")
    bold = {(max(rows, key=lambda m: rows[m][column]), column) for column in (2, 7)}
    return Table(name, caption, results.titles[:BOTH], columns, rows, ".4f", bold)


def _p_values(results: Results, tests: Comparisons, metric: str) -> Table:
    sides = [tests.p_values((direction, metric)) for direction in (0, 1, BOTH)]
    rows = {method: [p for side in sides for p in side[method]] for method in sides[0]}
    other = results.baseline or f"the best row, {tests.against[metric]}"
    caption = (
        f"p-values for {metric_title(metric)} against {other}. Holm corrects for the rows of one "
        "column; the main table's marks use the correction for the whole table. A dash is no claim."
    )
    name = f"p-values-{metric.replace('@', '-at-')}"
    columns = [*tests.test_names, *(f"{test}, Holm" for test in tests.test_names), "whole table"]
    return Table(name, caption, results.titles, columns, rows, ".2g")


def _times(results: Results) -> Table:
    seconds = {
        method: [float(np.mean([run["seconds"] for run in results.runs(method)]))]
        for method, row in results.rows.items()
        if row.estimator is not None
    }
    caption = "Mean time of one fit, any PCA included."
    return Table("fit-times", caption, ["Fit"], ["seconds"], seconds, ".3f")
