"""`sketchspace evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from sketchspace.cli.options import AsJson, Backbone, Pairs, UnpairedFeatures
from sketchspace.cli.output import print_table, progress_bars


def evaluate(
    pairs: Pairs,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Without one, learn from the photos alone.")
    ] = None,
    features: UnpairedFeatures = None,
    backbone: Backbone = None,
    as_json: AsJson = False,
    gallery: Annotated[
        Path | None, Option(metavar="DIR", help="Search among this folder's photos too.")
    ] = None,
    within_label: Annotated[
        bool, Option("--within-label", help="Search only the photos of the sketch's own label.")
    ] = False,
) -> None:
    """Measure accuracy on the test split."""
    from sketchspace.model import evaluation

    with progress_bars() as progress:
        report = evaluation.evaluate(
            pairs,
            model,
            features=features,
            backbone=backbone,
            gallery=gallery,
            within_label=within_label,
            progress=progress,
        )
    if as_json:
        print(json.dumps(report))
        return
    print("Split: {split}. Sketches: {sketches}. Photos: {photos}.".format(**report))
    if report["left_out"]:
        print(
            "Pairs left out, as the model learned from their photos: {left_out}.".format(**report)
        )
    for direction, rankings in report["results"].items():
        print()
        rows = [
            [name.replace("_", " "), *(_shown(metric, value) for metric, value in row.items())]
            for name, row in rankings.items()
        ]
        metrics = [name.replace("map", "MAP") for name in rankings["model"]]
        print_table([direction.replace("_", " ").capitalize(), *metrics], rows)


def _shown(metric: str, value: float) -> str:
    return f"{value:.3f}" if metric == "map" else f"{value:6.1%}"
