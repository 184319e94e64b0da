"""The study's tables, each ready for HTML, CSV and LaTeX."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from sketchspace.common.types import Array
from sketchspace.study import latex
from sketchspace.study.results import Results

_LEVEL = 0.05
_DIVISORS = {
    "map": "all its relevant items",
    "map-retrieved": "its relevant items in the first R",
    "map-least": "R or the number of its relevant items, whichever is less",
}


@dataclass(frozen=True)
class Table:
    """A row a method. `groups` are headings that each span all of `columns`.

    A cell may have a `spread` and a `mark`, and be `bold`; each is keyed by method and column.
    """

    name: str
    caption: str
    groups: list[str]
    columns: list[str]
    rows: dict[str, list[float]]
    style: str
    bold: set[tuple[str, int]] = field(default_factory=set)
    spreads: dict[tuple[str, int], float] = field(default_factory=dict)
    marks: dict[tuple[str, int], str] = field(default_factory=dict)

    def cells(self, method: str) -> list[tuple[str, bool, str]]:
        """Each cell's text, whether it is bold, and its mark."""
        cells = []
        for column, value in enumerate(self.rows[method]):
            key, text = (method, column), "-" if np.isnan(value) else format(value, self.style)
            if not np.isnan(spread := self.spreads.get(key, np.nan)):
                text += f" ± {spread:{self.style}}"
            cells.append((text, key in self.bold, self.marks.get(key, "")))
        return cells

    def csv_rows(self) -> list[list[object]]:
        header = [f"{group}: {column}" for group in self.groups for column in self.columns]
        return [["method", *header], *([method, *row] for method, row in self.rows.items())]

    def latex(self) -> str:
        def cell(text: str, bold: bool, mark: str) -> str:
            number = rf"\textbf{{{latex.escaped(text)}}}" if bold else latex.escaped(text)
            symbol = mark.replace("†", r"\dagger")
            return number + (rf"\rlap{{$^{symbol}$}}" if mark else "")

        rows = [[latex.escaped(m), *(cell(*c) for c in self.cells(m))] for m in self.rows]
        return latex.table(self.caption, self.name, self.groups, self.columns, rows)


def tables(results: Results) -> list[Table]:
    """A table to publish; then the paper's Tables 1 to 5, and the same for the other metrics."""
    made = [_main(results), *(_summary(results, metric) for metric in results.metrics)]
    made += [_p_values(results, metric) for metric in results.metrics[:-1]]
    seconds = {
        method: [float(np.mean([split[method]["seconds"] for split in results.splits]))]
        for method in results.methods
        if results.splits[0][method].get("seconds")
    }
    caption = "Mean time of one fit, any PCA included."
    return [*made, Table("fit-times", caption, ["Fit"], ["seconds"], seconds, ".3f")]


def result_rows(results: Results) -> list[list[object]]:
    """results.csv: every value of every split."""
    rows: list[list[object]] = [["method", "direction", "repeat", "metric", "value"]]
    for method in results.methods:
        for direction, name in enumerate(results.directions):
            for metric in results.metrics:
                values = results.values(method, direction, metric).tolist()
                rows += [[method, name, repeat, metric, v] for repeat, v in enumerate(values)]
    return rows


def metric_title(metric: str) -> str:
    return metric.replace("map", "MAP").replace("p@", "P@")


def _summary(results: Results, metric: str) -> Table:
    def described(values: Array) -> list[float]:
        variance = values.var(ddof=1) if len(values) > 1 else np.nan
        return [
            float(v) for v in (values.min(), values.max(), values.mean(), variance, variance**0.5)
        ]

    rows = {
        method: [v for d in (0, 1) for v in described(results.values(method, d, metric))]
        for method in results.methods
    }
    caption = f"{metric_title(metric)} over {len(results.splits)} splits."
    columns = ["min", "max", "mean", "var", "std"]
    if metric.startswith("map") and "@" in metric:
        caption += f" Each query's precisions are divided by {_DIVISORS[metric.partition('@')[0]]}."
    name = metric.replace("@", "-at-")
    bold = {(max(rows, key=lambda m: rows[m][column]), column) for column in (2, 7)}
    return Table(name, caption, results.titles, columns, rows, ".4f", bold)


def _main(results: Results) -> Table:
    metrics, count = (
        results.metrics[:-1] if "map" in results.metrics else results.metrics,
        len(results.splits),
    )
    caption = "Results on one split; the best is in bold."
    if count > 1:
        other = results.baseline or "the best row"
        caption = (
            f"Mean ± s.d. over {count} splits; the best is in bold. * is above and † below {other} "
            f"at the {_LEVEL} level (corrected resampled t-test, with Holm's correction)."
        )
    rows: dict[str, list[float]] = {method: [] for method in results.methods}
    table = Table("main", caption, results.titles, list(map(metric_title, metrics)), rows, ".3f")
    for column, (direction, metric) in enumerate(product((0, 1), metrics)):
        values = {method: results.values(method, direction, metric) for method in rows}
        means = {method: float(found.mean()) for method, found in values.items()}
        tests, base = results.p_values(metric, direction), means[results.against(metric)]
        for method, mean in means.items():
            rows[method].append(mean)
            if count > 1:
                table.spreads[method, column] = float(values[method].std(ddof=1))
            if mean == np.nanmax(list(means.values())):
                table.bold.add((method, column))
            if method in tests and tests[method][-1] < _LEVEL:
                table.marks[method, column] = "*" if mean > base else "†"
    return table


def _p_values(results: Results, metric: str) -> Table:
    forward, backward = (results.p_values(metric, direction) for direction in (0, 1))
    rows = {method: forward[method] + backward[method] for method in forward}
    other = results.baseline or f"the best row, {results.best(metric)}"
    caption = f"p-values for {metric_title(metric)} against {other}."
    name = f"p-values-{metric.replace('@', '-at-')}"
    columns = ["t-test", "corrected", "t-test, Holm", "corrected, Holm"]
    return Table(name, caption, results.titles, columns, rows, ".2g")
