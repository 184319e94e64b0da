"""Writing a study's files: one self-contained page, with its tables and figures beside it."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from sketchspace.common.outputs import RECORD, Outputs
from sketchspace.common.tables import csv_bytes
from sketchspace.common.types import Array
from sketchspace.datasets.pairs import Pair
from sketchspace.imaging.display.thumbnails import jpeg, photo_thumbnail, sketch_thumbnail
from sketchspace.imaging.sources import load_sketch
from sketchspace.study.comparisons import Comparisons
from sketchspace.study.data import Views
from sketchspace.study.figures import Drawn, figures, sweep_figure
from sketchspace.study.formatting import Table
from sketchspace.study.protocol import runs, sample_queries
from sketchspace.study.results import Results
from sketchspace.study.scoring import KEPT_VARIANCE
from sketchspace.study.splits import split_table
from sketchspace.study.tables import result_rows, seed_rows, sweep_table, tables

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


def _tables_and_figures(folder: Path) -> list[Path]:
    found = (*folder.glob("tables/*"), *folder.glob("figures/*"))
    return [file for file in found if _TABLE_OR_FIGURE.fullmatch(file.name)]


@dataclass
class Report:
    """report.html, study.json, four CSV files, `tables/` and `figures/`."""

    folder: Path
    outputs: Outputs
    results: Results
    tests: Comparisons
    notes: list[str]
    facts: dict[str, Any]
    views: Views
    masks: list[Array]
    pairs: Sequence[Pair]
    _page: dict[str, Any] = field(default_factory=dict)

    def write(self) -> None:
        results, made = self.results, tables(self.results, self.tests)
        drawn = list(figures(results, self.tests))
        files = {
            "results.csv": csv_bytes(result_rows(results)),
            "seeds.csv": csv_bytes(seed_rows(results)),
            "settings.csv": csv_bytes(_settings_rows(results)),
            "splits.csv": csv_bytes(split_table(self.masks, self.pairs)),
            "study.json": json.dumps(self.facts | {"notes": self.notes}, indent=1).encode(),
        }
        files |= {name: data for table in made for name, data in _files(table).items()}
        for name, data in files.items():
            self.outputs.write(self.folder / name, data)
        for file in _tables_and_figures(self.folder):
            if f"{file.parent.name}/{file.name}" not in files and self.outputs.may_replace(file):
                file.unlink()  # An earlier run's, which would pass for this one's.
        shown = max(results.rows, key=lambda method: results.values(method, 0, "acc@1").mean())
        found = results.splits[0][shown]["samples"]
        self._page = {"tables": made, "figures": [], "shown": shown}
        self._page["samples"] = _samples(found, self.masks[0], self.views, self.pairs)
        self._add(drawn)

    def add_sweep(self, grid: list[Any]) -> None:
        for name, data in _files(sweep_table(self.results, grid)).items():
            self.outputs.write(self.folder / name, data)
        self._add([sweep_figure(self.results, grid)])

    def _add(self, drawn: list[Drawn]) -> None:
        for name, caption, files in drawn:
            for kind, data in files.items():
                self.outputs.write(self.folder / "figures" / f"{name}.{kind}", data)
            self._page["figures"].append((caption, _data_url("png", files["png"])))
        templates = Environment(loader=PackageLoader("sketchspace.study"), autoescape=True)
        page = templates.get_template("report.html").render(
            results=self.results,
            notes=self.notes,
            facts=self.facts,
            views=self.views,
            classes=_classes(self.views.given_labels()),
            variance=KEPT_VARIANCE,
            **self._page,
        )
        self.outputs.write(self.folder / "report.html", page.encode(errors="backslashreplace"))


def _files(table: Table) -> dict[str, bytes]:
    kinds = {"csv": csv_bytes(table.csv_rows()), "tex": table.latex().encode()}
    return {f"tables/{table.name}.{kind}": data for kind, data in kinds.items()}


def _classes(labels: Array | None) -> list[tuple[object, int]]:
    if labels is None:
        return []
    if labels.ndim == 2:
        return list(enumerate(labels.sum(axis=0).tolist(), start=1))
    return list(zip(*np.unique(labels, return_counts=True), strict=True))


def _settings_rows(results: Results) -> Sequence[Sequence[object]]:
    return [["method", "repeat", "tuned_for", "settings", "run"]] + [
        [method, repeat, goal, json.dumps(settings), number]
        for repeat, split in enumerate(results.splits)
        for method in results.rows
        for number, run in enumerate(runs(split[method]))
        for goal, settings in run["settings"].items()
        if settings and results.protocol.goal in (None, goal)
    ]


def _samples(
    found: list[list[int]], held_out: Array, views: Views, pairs: Sequence[Pair]
) -> list[list[dict[str, object]]]:
    """For a few queries of the first split, the query and then its results."""
    rows = np.flatnonzero(held_out)
    firsts, partners = views.where(held_out).items()
    queries, gallery = (rows[first] for first in firsts)

    def tile(row: int, own: bool | None) -> dict[str, object]:
        """A query's `own` is None."""
        if not pairs:
            return {"name": f"row {row + 1}", "own": own}
        file = pairs[row].sketch if own is None else pairs[row].photo
        if own is None:
            pixels = sketch_thumbnail(load_sketch(file), _THUMBNAIL)
        else:
            pixels = photo_thumbnail(file, _THUMBNAIL)
        return {"name": file.name, "own": own, "picture": _data_url("jpeg", jpeg(pixels))}

    return [
        [tile(queries[query], None), *(tile(gallery[n], bool(partners[query, n])) for n in places)]
        for query, places in zip(sample_queries(len(queries)), found, strict=True)
    ]


def _data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
