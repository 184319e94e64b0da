"""`sketchspace evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from sketchspace.cli.options import (
    AsJson,
    Backbone,
    Direction,
    Force,
    Gallery,
    Metrics,
    Pairs,
    Partial,
    UnpairedFeatures,
)
from sketchspace.cli.output import print_table, progress_bars


def evaluate(
    pairs: Pairs,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Without one, learn from the photos alone.")
    ] = None,
    features: UnpairedFeatures = None,
    backbone: Backbone = None,
    as_json: AsJson = False,
    split: Annotated[
        str | None,
        Option(metavar="KIND", help="Train first, on an official, random or unseen-class split."),
    ] = None,
    gallery: Gallery = None,
    within_label: Annotated[
        bool, Option("--within-label", help="Search only the photos of the sketch's own label.")
    ] = False,
    metrics: Metrics = "",
    direction: Direction = None,
    partial: Partial = False,
    ranks: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write the rank of each sketch's photo.")
    ] = None,
    figure: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw sketches beside their first ten, as PDF or PNG."),
    ] = None,
    force: Force = False,
) -> None:
    """Measure accuracy on the test split."""
    options = dict(locals())  # Each flag is named after the function's argument.
    from sketchspace.study import evaluation

    del options["as_json"]
    with progress_bars() as progress:
        report = evaluation.evaluate(**options, progress=progress)
    if as_json:
        print(json.dumps(report))
        return
    print(report.table.caption)
    for header, *rows in report.table.plain():
        print()
        print_table(header, rows)
    if partial:
        print()
        curves = report["curves"]["model"]
        points = zip(report["drawn"], *curves.values(), strict=True)
        rows = [[f"{drawn:.0%}", *(f"{100 * v:.1f}" for v in values)] for drawn, *values in points]
        print_table(["Strokes drawn", *(f"{name.replace('_', ' ')} (%)" for name in curves)], rows)
