"""Draw a thing, and find that very thing in a folder of photos."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sketchspace.errors import SketchspaceError

if TYPE_CHECKING:
    from sketchspace.common.jobs import Job
    from sketchspace.features.own import Encoder
    from sketchspace.index import (
        Boards,
        Changes,
        CollectedPair,
        FeedReport,
        Hit,
        Hits,
        Index,
        Item,
        ModelRecord,
        Notice,
        Pin,
        Retraining,
        Vectors,
    )
    from sketchspace.model.model import Model
    from sketchspace.model.training import train
    from sketchspace.options import SearchRequest, UpdateOptions
    from sketchspace.study.evaluation import evaluate

# These libraries report to their makers unless told not to before they are first imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__version__ = "0.2.0"
__all__ = [
    "Boards",
    "Changes",
    "CollectedPair",
    "Encoder",
    "FeedReport",
    "Hit",
    "Hits",
    "Index",
    "Item",
    "Job",
    "Model",
    "ModelRecord",
    "Notice",
    "Pin",
    "Retraining",
    "SearchRequest",
    "SketchspaceError",
    "UpdateOptions",
    "Vectors",
    "evaluate",
    "train",
]

# Imported on first use, so that the command line starts at once. The rest are in `index`.
_HOMES = {
    "SearchRequest": "options",
    "UpdateOptions": "options",
    "Encoder": "features.own",
    "Job": "common.jobs",
    "Model": "model.model",
    "evaluate": "study.evaluation",
    "train": "model.training",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'sketchspace' has no attribute {name!r}")
    return getattr(import_module(f"sketchspace.{_HOMES.get(name, 'index')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
