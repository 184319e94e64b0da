"""The study's tables, each ready for HTML, CSV and LaTeX."""

from dataclasses import dataclass

import numpy as np

from sketchspace.common.types import Array
from sketchspace.study.results import Results, corrected_p, student_p

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


@dataclass(frozen=True)
class Table:
    """A row a method. `groups` are headings that each span all of `columns`."""

    name: str
    caption: str
    groups: list[str]
    columns: list[str]
    rows: dict[str, list[float]]
    style: str
    best: str | None = None

    def cells(self, method: str) -> list[str]:
        return ["-" if np.isnan(v) else format(v, self.style) for v in self.rows[method]]

    def csv_rows(self) -> list[list[object]]:
        header = [f"{group}: {column}" for group in self.groups for column in self.columns]
        return [["method", *header], *([method, *row] for method, row in self.rows.items())]

    def latex(self) -> str:
        span = len(self.columns)
        groups = [rf"\multicolumn{{{span}}}{{c}}{{{g.translate(_LATEX)}}}" for g in self.groups]
        body = [["Method", *self.columns * len(groups)], *([m, *self.cells(m)] for m in self.rows)]
        lines = [" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in body]
        return "\n".join(
            [
                r"\begin{table}\centering\small",
                rf"\caption{{{self.caption.translate(_LATEX)}}}",
                rf"\begin{{tabular}}{{l{'r' * span * len(groups)}}}\hline",
                " & ".join(["", *groups]) + r" \\",
                lines[0] + r"\hline",
                *lines[1:],
                "\\hline\\end{tabular}\n\\end{table}\n",
            ]
        )


def tables(results: Results) -> list[Table]:
    """The paper's Tables 1 to 5, and the same for acc@K."""
    made = [_summary(results, metric) for metric in results.metrics]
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
    return metric.replace("map", "MAP")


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
    name = metric.replace("@", "-at-")
    return Table(name, caption, results.titles, columns, rows, ".4f", results.best(metric))


def _p_values(results: Results, metric: str) -> Table:
    best, rows = results.best(metric), dict[str, list[float]]()
    for method in results.methods:
        for direction in (0, 1) if method != best else ():
            pair = (
                results.values(best, direction, metric),
                results.values(method, direction, metric),
            )
            tests = [student_p(*pair), corrected_p(*pair, results.tested / results.trained)]
            rows.setdefault(method, []).extend(tests)
    caption = f"p-values for {metric_title(metric)} against the best row, {best}."
    name = f"p-values-{metric.replace('@', '-at-')}"
    return Table(name, caption, results.titles, ["t-test", "corrected"], rows, ".2g")
