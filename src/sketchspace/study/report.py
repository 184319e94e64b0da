"""Writing a study's files: one self-contained page, with its tables and figures beside it."""

import base64
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from sketchspace.common.outputs import RECORD, Outputs
from sketchspace.common.tables import csv_bytes
from sketchspace.datasets.pairs import Pair, file_names
from sketchspace.study import retrievals
from sketchspace.study.comparisons import Comparisons
from sketchspace.study.data import class_members
from sketchspace.study.figures import figures, sweep_figure
from sketchspace.study.formatting import TEMPLATES
from sketchspace.study.protocol import runs
from sketchspace.study.results import Results, value
from sketchspace.study.scoring import KEPT_VARIANCE, Split
from sketchspace.study.splits import split_table
from sketchspace.study.tables import sweep_table, tables

_THUMBNAIL = 128
_FILES = (
    "report.html",
    "study.json",
    "results.csv",
    "seeds.csv",
    "settings.csv",
    "splits.csv",
    "ranks.csv",
)
_TABLE_OR_FIGURE = re.compile(
    r"((p-values-)?(map|m-at-[AB]|(acc|map|map-retrieved|map-least|p)-at-\d+)|precision-recall|jfssl-lambdas"
    r"|main|cmc|box-plots|intervals|ap-by-class|grids|fit-times|on-the-fly|retrievals)\.(csv|tex|pdf|png)"
)


def outputs_in(folder: Path, force: bool) -> Outputs:
    """What writes a report there. Raises InputError if a file of the user's is in its way."""
    outputs = Outputs(force, folder)
    files = [*(folder / name for name in _FILES), *_tables_and_figures(folder)]
    if any(folder.glob("splits/*/*.json")) and not (folder / RECORD).exists():
        outputs.adopt(files)  # A study of an earlier release, which kept no record.
    for file in files:
        outputs.check(file)
    return outputs


def write_report(
    folder: Path,
    outputs: Outputs,
    results: Results,
    tests: Comparisons,
    notes: list[str],
    facts: dict[str, Any],
    pairs: Sequence[Pair],
    sweep: Callable[[], list[Any]] | None,
) -> None:
    """The `sweep` is slow, so it runs once all else is written, and is then added."""
    made, drawn = tables(results, tests), figures(results, tests)
    split = results.study.split(0)
    found = {method: results.splits[0][method]["samples"] for method in _compared(results)}
    shown = next(iter(found))
    if pairs:
        drawn = [*drawn, retrievals.figure(*split.pictures(), split.protocols[0], found)]
    labels = results.study.views.given_labels()
    page = partial(
        TEMPLATES.get_template("report.html").render,
        results=results,
        notes=notes,
        facts=facts,
        classes=[] if labels is None else list(class_members(labels).items()),
        variance=KEPT_VARIANCE,
        tables=made,
        shown=shown,
        samples=[] if pairs else _samples(split, found[shown]),
        base64=lambda data: base64.b64encode(data).decode(),
    )

    def write(files: dict[str, bytes]) -> None:
        files["report.html"] = page(figures=drawn).encode(errors="backslashreplace")
        for name, data in files.items():
            outputs.write(folder / name, data)

    files = {
        "results.csv": csv_bytes(_result_rows(results)),
        "seeds.csv": csv_bytes(_seed_rows(results)),
        "settings.csv": csv_bytes(_settings_rows(results)),
        "ranks.csv": csv_bytes(_rank_rows(results, split, pairs)),
        "splits.csv": csv_bytes(split_table(results.study.masks, pairs)),
        "study.json": json.dumps(facts | {"notes": notes}, indent=1).encode(),
    }
    for more in [table.files for table in made] + [figure.files for figure in drawn]:
        files |= more
    for file in _tables_and_figures(folder):
        if f"{file.parent.name}/{file.name}" not in files and outputs.may_replace(file):
            file.unlink()  # An earlier run's, which would pass for this one's.
    write(files)
    if sweep:
        grid = np.array(sweep())
        drawn = [*drawn, sweep_figure(results, grid)]
        write(sweep_table(results, grid).files | drawn[-1].files)


def _tables_and_figures(folder: Path) -> list[Path]:
    found = (*folder.glob("tables/*"), *folder.glob("figures/*"))
    return [file for file in found if _TABLE_OR_FIGURE.fullmatch(file.name)]


def _result_rows(results: Results) -> Iterator[Sequence[object]]:
    yield "method", "direction", "repeat", "metric", "value"
    columns = [(side, metric) for side in results.shown for metric in results.recorded(side)]
    for method, (side, metric) in product(results.methods, columns):
        for repeat, mean in enumerate(results.values(method, side, metric).tolist()):
            yield method, results.directions[side], repeat, metric, mean


def _seed_rows(results: Results) -> Iterator[Sequence[object]]:
    """The values of each run, where a row had several on a split."""
    yield "method", "direction", "repeat", "run", "metric", "value"
    for method, side, (repeat, split) in product(
        results.rows, results.shown, enumerate(results.splits)
    ):
        several = runs(split[method]) if split[method]["others"] else []
        for (number, run), metric in product(enumerate(several), results.recorded(side)):
            yield method, results.directions[side], repeat, number, metric, value(run, side, metric)


def _settings_rows(results: Results) -> Iterator[Sequence[object]]:
    yield "method", "repeat", "tuned_for", "settings", "run"
    for (repeat, split), method in product(enumerate(results.splits), results.rows):
        for number, run in enumerate(runs(split[method])):
            for goal, settings in run["settings"].items():
                if settings and results.study.goal in (None, goal):
                    yield method, repeat, goal, json.dumps(settings), number


def _rank_rows(results: Results, split: Split, pairs: Sequence[Pair]) -> Iterator[Sequence[object]]:
    """On a single split, for each method's first run. An earlier release stored none."""
    yield "method", "row", *["sketch", "photo"] * bool(pairs), "rank"
    names = file_names(pairs)
    for method in results.rows:
        ranks = results.splits[0][method].get("ranks", [()])[0]
        for row, rank in zip(split.items[0].tolist(), ranks, strict=False):
            yield method, row + 1, *(names[row] if pairs else ()), rank


def _compared(results: Results) -> list[str]:
    """The best row on acc@1, and the baseline or else the next best."""
    best, *others = sorted(results.rows, key=lambda m: -results.values(m, 0, "acc@1").mean())
    return [best, *([results.baseline] if results.baseline in others else others[:1])]


def _samples(split: Split, found: list[list[int]]) -> list[list[dict[str, object]]]:
    """For a few queries that are no pictures, the query's row and then its results'."""
    (queries, gallery), partners = split.items, split.protocols[0].partners
    return [
        [{"name": f"row {queries[query] + 1}"}]
        + [{"name": f"row {gallery[n] + 1}", "own": partners[query, n]} for n in places]
        for query, places in zip(retrievals.sample_queries(len(queries)), found, strict=True)
    ]
