"""Arguments that several commands share."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

PAIRS_HELP = "A pairs CSV, a folder that holds pairs.csv, or folders of sketches and photos."

Pairs = Annotated[Path, Argument(metavar="PAIRS", help=PAIRS_HELP)]
Photos = Annotated[
    list[Path] | None, Argument(metavar="[PHOTOS...]", help="Folders to add to those it remembers.")
]
IndexFolder = Annotated[Path, Option("--index", metavar="DIR", help="The index's folder.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Force = Annotated[bool, Option("--force", help="Replace files that sketchspace did not write.")]
_KINDS = "auto|shape|hog|deep|scene|module:Name"


def _handed_on(features: str | None) -> str | None:
    """A server's workers and indexer are other processes, and need the user's encoder too."""
    if features and ":" in features:
        os.environ["SKETCHSPACE_FEATURES"] = features
    return features


Features = Annotated[str, Option(metavar=_KINDS, help="How pictures are described.")]
UnpairedFeatures = Annotated[
    str | None,
    Option(
        "--features",
        metavar=_KINDS,
        help="Features to use without a model; at first auto.",
        callback=_handed_on,
    ),
]
Encoder = Annotated[
    str | None,
    Option(
        "--features",
        metavar="module:Name",
        help="Your own encoder, if the index has one.",
        callback=_handed_on,
    ),
]
Gallery = Annotated[
    Path | None, Option(metavar="DIR", help="Search among this folder's photos too.")
]
Metrics = Annotated[
    str, Option(metavar="A,B", help="The table's columns: any acc@K, p@K, map and map@K.")
]
Direction = Annotated[
    str | None, Option(metavar="NAME", help="One direction alone, such as sketch_to_photo.")
]
Partial = Annotated[bool, Option("--partial", help="Rank after each stroke too, for m@A and m@B.")]
Backbone = Annotated[
    str | None, Option(metavar="NAME", help="A SigLIP or, for deep, DINOv2 hub name or folder.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Share the work through this Dask scheduler.")
]
Port = Annotated[int | None, Option(min=0, max=65535, metavar="N", help="0 picks a free port.")]
