"""Writing a study's files: one self-contained page, with its tables and figures beside it."""

import base64
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from sketchspace.common.files import write_atomically
from sketchspace.common.tables import csv_bytes
from sketchspace.common.types import Array
from sketchspace.datasets.pairs import Pair
from sketchspace.imaging.sources import load_sketch
from sketchspace.imaging.thumbnails import jpeg, photo_thumbnail, sketch_thumbnail
from sketchspace.study.data import Views
from sketchspace.study.figures import figures
from sketchspace.study.protocol import sample_queries
from sketchspace.study.results import Results
from sketchspace.study.rows import CHANCE
from sketchspace.study.split import KEPT_VARIANCE
from sketchspace.study.splits import split_table
from sketchspace.study.tables import result_rows, tables

_THUMBNAIL = 128
_OPTIONAL = re.compile(
    r"((p-values-)?(map|(map|map-retrieved|map-least|p)-at-\d+)\.(csv|tex)"
    r"|(precision-recall|jfssl-lambdas)\.(pdf|png))"
)


def write_report(
    folder: Path,
    results: Results,
    facts: dict[str, Any],
    views: Views,
    masks: list[Array],
    pairs: Sequence[Pair],
) -> None:
    """Write report.html, study.json, three CSV files, `tables/` and `figures/`."""
    write_atomically(folder / "results.csv", csv_bytes(result_rows(results)))
    write_atomically(folder / "settings.csv", csv_bytes(_settings_rows(results)))
    write_atomically(folder / "splits.csv", csv_bytes(split_table(masks, pairs)))
    write_atomically(
        folder / "study.json", json.dumps(facts | {"notes": results.notes}, indent=1).encode()
    )
    made, drawn = tables(results), figures(results)
    files = {
        f"figures/{name}.{kind}": data for name, _, saved in drawn for kind, data in saved.items()
    }
    for table in made:
        files[f"tables/{table.name}.csv"] = csv_bytes(table.csv_rows())
        files[f"tables/{table.name}.tex"] = table.latex().encode()
    for name, data in files.items():
        write_atomically(folder / name, data)
    for file in (*folder.glob("tables/*"), *folder.glob("figures/*")):
        if _OPTIONAL.fullmatch(file.name) and f"{file.parent.name}/{file.name}" not in files:
            file.unlink()  # An earlier run's, which would pass for this one's.
    shown = max(
        (m for m in results.methods if m != CHANCE), key=lambda m: results.curves(m, 0)[:, 0].mean()
    )
    templates = Environment(loader=PackageLoader("sketchspace.study"), autoescape=True)
    page = templates.get_template("report.html").render(
        results=results,
        facts=facts,
        views=views,
        classes=_classes(views.labels),
        variance=KEPT_VARIANCE,
        tables=made,
        figures=[(caption, _data_url("png", saved["png"])) for _, caption, saved in drawn],
        shown=shown,
        samples=_samples(results.splits[0][shown]["samples"], masks[0], views, pairs),
    )
    write_atomically(folder / "report.html", page.encode(errors="backslashreplace"))


def _classes(labels: Array | None) -> list[tuple[object, int]]:
    if labels is None:
        return []
    if labels.ndim == 2:
        return list(enumerate(labels.sum(axis=0).tolist(), start=1))
    return list(zip(*np.unique_counts(labels), strict=True))


def _settings_rows(results: Results) -> list[list[object]]:
    rows: list[list[object]] = [["method", "repeat", "tuned_for", "settings"]]
    for repeat, split in enumerate(results.splits):
        for method, result in split.items():
            chosen = result.get("settings", {}).items()
            rows += [[method, repeat, goal, json.dumps(s)] for goal, s in chosen if s]
    return rows


def _samples(
    found: list[list[int]], held_out: Array, views: Views, pairs: Sequence[Pair]
) -> list[list[dict[str, object]]]:
    """For a few queries of the first split, the query and then its results."""
    rows = np.flatnonzero(held_out)
    gallery = rows[views.where(held_out).gallery_rows()]

    def tile(row: int, query: int | None) -> dict[str, object]:
        own = query is not None and views.groups[row] == views.groups[query]
        if not pairs:
            return {"name": f"row {row + 1}", "own": own}
        file = pairs[row].sketch if query is None else pairs[row].photo
        if query is None:
            pixels = sketch_thumbnail(load_sketch(file), _THUMBNAIL)
        else:
            pixels = photo_thumbnail(file, _THUMBNAIL)
        return {"name": file.name, "own": own, "picture": _data_url("jpeg", jpeg(pixels))}

    return [
        [tile(query, None), *(tile(row, query) for row in gallery[positions])]
        for query, positions in zip(rows[sample_queries(len(rows))], found, strict=True)
    ]


def _data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
