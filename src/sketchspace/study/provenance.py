"""Recording a study's command, versions and data hashes, so that it can be reproduced."""

import hashlib
import os
import platform
import shlex
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from sketchspace.common.files import digest_of
from sketchspace.study.protocol import Study

_PACKAGES = ("sketchspace", "numpy", "scipy", "scikit-learn", "pillow", "matplotlib")


def provenance(study: Study, sources: Sequence[object], **options: Any) -> dict[str, Any]:
    """`sources` are the data as the caller gave it; those that name files are hashed."""
    views, masks, rows = study.views, study.masks, study.rows
    program = Path(sys.argv[0]).name.replace("__main__.py", "sketchspace") if sys.argv else ""
    named = {type(row.estimator).__module__.partition(".")[0] for row in rows}
    named |= {"torch"} if any(row.is_own for row in rows) else set()
    theirs = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(named)}
    specs = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]
    files = [Path(name) for s in specs for name in (s, s.rpartition(":")[0], f"{s}/pairs.csv")]
    arrays = {"view a": views.a, "view b": views.b, "labels": views.labels}
    for row in (row for row in rows if row.views):
        features = row.views and row.views.extractor and row.views.extractor.title
        arrays |= {f"{features}, view {side}": getattr(row.views, side) for side in "ab"}
    arrays["gallery"] = views.distractors and views.distractors.b
    hashes = {
        n: hashlib.sha256(a.tobytes()).hexdigest() for n, a in arrays.items() if a is not None
    }
    for file in filter(Path.is_file, files):
        with file.open("rb") as content:
            hashes[file.name] = hashlib.file_digest(content, "sha256").hexdigest()
    return {
        "command": shlex.join([program, *sys.argv[1:]]),
        **options,
        "splits": f"{len(masks)}, hash {digest_of(np.array(masks).tobytes()).hex()}",
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES}
        | {name: str(number) for name, number in theirs.items() if number and name != "sklearn"},
        "sha256": hashes,
        "methods": {
            row.name: _described(row.estimator) for row in rows if row.estimator is not None
        },
    }


def _described(estimator: object) -> str:
    text = " ".join(repr(estimator).split())
    return type(estimator).__name__ if " at 0x" in text else text
