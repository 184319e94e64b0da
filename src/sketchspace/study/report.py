"""Writing a study's files: one self-contained page, with its tables and figures beside it."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader

from sketchspace.common.files import write_atomically
from sketchspace.common.tables import csv_bytes
from sketchspace.datasets.pairs import Pair
from sketchspace.imaging.sources import load_sketch
from sketchspace.imaging.thumbnails import jpeg, photo_thumbnail, sketch_thumbnail
from sketchspace.study.data import Views, held_out_rows
from sketchspace.study.figures import figures
from sketchspace.study.protocol import Protocol, sample_queries
from sketchspace.study.results import Results
from sketchspace.study.rows import CHANCE, KEPT_VARIANCE
from sketchspace.study.tables import result_rows, tables

_THUMBNAIL = 128


def write_report(
    folder: Path,
    results: Results,
    protocol: Protocol,
    views: Views,
    pairs: Sequence[Pair],
    source: str,
) -> None:
    """Write report.html, results.csv, settings.csv, `tables/` and `figures/`."""
    write_atomically(folder / "results.csv", csv_bytes(result_rows(results)))
    write_atomically(folder / "settings.csv", csv_bytes(_settings_rows(results)))
    made = tables(results)
    for table in made:
        write_atomically(folder / "tables" / f"{table.name}.csv", csv_bytes(table.csv_rows()))
        write_atomically(folder / "tables" / f"{table.name}.tex", table.latex().encode())
    pictures = []
    for name, caption, figure in figures(results):
        for kind in ("pdf", "png"):
            data = io.BytesIO()
            figure.savefig(data, format=kind, dpi=130)
            write_atomically(folder / "figures" / f"{name}.{kind}", data.getvalue())
        pictures.append((caption, _data_url("png", data.getvalue())))
    shown = max(
        (m for m in results.methods if m != CHANCE), key=lambda m: results.curves(m, 0)[:, 0].mean()
    )
    templates = Environment(loader=PackageLoader("sketchspace.study"), autoescape=True)
    page = templates.get_template("report.html").render(
        results=results,
        protocol=protocol,
        views=views,
        source=source,
        classes=None
        if views.labels is None
        else list(zip(*np.unique_counts(views.labels), strict=True)),
        variance=KEPT_VARIANCE,
        tables=made,
        figures=pictures,
        shown=shown,
        samples=_samples(results.splits[0][shown]["samples"], protocol, views, pairs),
    )
    write_atomically(folder / "report.html", page.encode(errors="backslashreplace"))


def _settings_rows(results: Results) -> list[list[object]]:
    rows: list[list[object]] = [["method", "repeat", "tuned_for", "settings"]]
    for repeat, split in enumerate(results.splits):
        for method, result in split.items():
            chosen = result.get("settings", {}).items()
            rows += [[method, repeat, goal, json.dumps(s)] for goal, s in chosen if s]
    return rows


def _samples(
    found: list[list[int]], protocol: Protocol, views: Views, pairs: Sequence[Pair]
) -> list[list[dict[str, object]]]:
    """For a few queries of the first split, the query and then its results."""
    held_out = held_out_rows(views, protocol.tested, protocol.seed, 0)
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
