"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

PAIRS_HELP = "A pairs CSV, a folder that holds pairs.csv, or folders of sketches and photos."

Pairs = Annotated[Path, Argument(metavar="PAIRS", help=PAIRS_HELP)]
IndexFolder = Annotated[Path, Option("--index", metavar="DIR", help="The index's folder.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Features = Annotated[str, Option(metavar="shape|hog|deep", help="How pictures are described.")]
UnpairedFeatures = Annotated[
    str | None,
    Option("--features", metavar="shape|hog|deep", help="Features to use without a model."),
]
Backbone = Annotated[
    str | None, Option(metavar="NAME", help="For deep: a DINOv2 or SigLIP hub name or folder.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Share the work through this Dask scheduler.")
]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free port.")]
