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
from jinja2 import Environment, PackageLoader

from sketchspace.common.outputs import RECORD, Outputs
from sketchspace.common.tables import csv_bytes
from sketchspace.datasets.pairs import Pair
from sketchspace.imaging.display.thumbnails import jpeg, photo_thumbnail, sketch_thumbnail
from sketchspace.imaging.sources import load_sketch
from sketchspace.study.comparisons import Comparisons
from sketchspace.study.data import class_members
from sketchspace.study.figures import figures, sweep_figure
from sketchspace.study.protocol import runs, sample_queries
from sketchspace.study.results import Results, value
from sketchspace.study.scoring import KEPT_VARIANCE
from sketchspace.study.splits import split_table
from sketchspace.study.tables import sweep_table, tables

_THUMBNAIL = 128
_FILES = ("report.html", "study.json", "results.csv", "seeds.csv", "settings.csv", "splits.csv")
_TABLE_OR_FIGURE = re.compile(
    r"((p-values-)?(map|(acc|map|map-retrieved|map-least|p)-at-\d+)|precision-recall|jfssl-lambdas"
    r"|main|cmc|box-plots|intervals|ap-by-class|grids|fit-times)\.(csv|tex|pdf|png)"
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
    shown = max(results.rows, key=lambda method: results.values(method, 0, "acc@1").mean())
    labels = results.study.views.given_labels()
    templates = Environment(loader=PackageLoader("sketchspace.study"), autoescape=True)
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = partial(
        templates.get_template("report.html").render,
        results=results,
        notes=notes,
        facts=facts,
        classes=[] if labels is None else list(class_members(labels).items()),
        variance=KEPT_VARIANCE,
        tables=made,
        shown=shown,
        samples=_samples(results, shown, pairs),
    )

    def write(files: dict[str, bytes]) -> None:
        files["report.html"] = page(figures=drawn).encode(errors="backslashreplace")
        for name, data in files.items():
            outputs.write(folder / name, data)

    files = {
        "results.csv": csv_bytes(_result_rows(results)),
        "seeds.csv": csv_bytes(_seed_rows(results)),
        "settings.csv": csv_bytes(_settings_rows(results)),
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
    for method, side, metric in product(results.methods, (0, 1), results.metrics):
        for repeat, mean in enumerate(results.values(method, side, metric).tolist()):
            yield method, results.directions[side], repeat, metric, mean


def _seed_rows(results: Results) -> Iterator[Sequence[object]]:
    """The values of each run, where a row had several on a split."""
    yield "method", "direction", "repeat", "run", "metric", "value"
    for method, side, (repeat, split) in product(results.rows, (0, 1), enumerate(results.splits)):
        several = runs(split[method]) if split[method]["others"] else []
        for (number, run), metric in product(enumerate(several), results.metrics):
            yield method, results.directions[side], repeat, number, metric, value(run, side, metric)


def _settings_rows(results: Results) -> Iterator[Sequence[object]]:
    yield "method", "repeat", "tuned_for", "settings", "run"
    for (repeat, split), method in product(enumerate(results.splits), results.rows):
        for number, run in enumerate(runs(split[method])):
            for goal, settings in run["settings"].items():
                if settings and results.study.goal in (None, goal):
                    yield method, repeat, goal, json.dumps(settings), number


def _samples(results: Results, method: str, pairs: Sequence[Pair]) -> list[list[dict[str, object]]]:
    """For a few queries of the first split, the query and then its results."""
    views, found = results.study.views, results.splits[0][method]["samples"]
    tested = views.tested(results.study.masks[0])
    items, partners = views.where(tested).items()
    queries, gallery = (np.flatnonzero(tested)[first] for first in items)

    def tile(row: int, own: bool | None) -> dict[str, object]:
        """A query's `own` is None."""
        if not pairs:
            return {"name": f"row {row + 1}", "own": own}
        file = pairs[row].sketch if own is None else pairs[row].photo
        if own is None:
            pixels = sketch_thumbnail(load_sketch(file), _THUMBNAIL)
        else:
            pixels = photo_thumbnail(file, _THUMBNAIL)
        return {"name": file.name, "own": own, "jpeg": jpeg(pixels)}

    return [
        [tile(queries[query], None), *(tile(gallery[n], bool(partners[query, n])) for n in places)]
        for query, places in zip(sample_queries(len(queries)), found, strict=True)
    ]
