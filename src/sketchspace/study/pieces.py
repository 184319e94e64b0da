"""Storing each finished result (a piece), so that a study resumes and a new row runs alone."""

import hashlib
import json
import re
import shutil
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sketchspace.common.files import write_atomically
from sketchspace.study.protocol import Result, Study
from sketchspace.study.rows import Row
from sketchspace.subspace.external import as_json, settings_of

# Raise this whenever a piece's numbers or layout change, so that no study mixes the two.
_VERSION = 3


class Pieces:
    """A file for each row on each split, named by all that it rests on but the method's code."""

    def __init__(self, output: Path, study: Study) -> None:
        self.root, self.fingerprint = output.absolute() / "splits", study.views.fingerprint()
        self._folder = self.root / short_hash(f"{_VERSION} {self.fingerprint}")
        self._keys = {row.name: _key(row, study) for row in study.rows}
        # Earlier releases scored the rows that are now left out, so such a split has another name.
        self._splits = [
            short_hash(mask.tobytes().hex() + "-" * study.left_out(repeat))
            for repeat, mask in enumerate(study.masks)
        ]

    def forget_all(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def forget(self, row: Row) -> None:
        """All that a user's row ever gave here, lest a resumed run mix old code and new."""
        for file in self.root.glob(f"*/{_owner(row)}-*.json"):
            file.unlink()

    def result(self, row: Row, repeat: int) -> Any:
        return read_piece(self._file(self._keys[row.name], repeat))

    def keep(self, row: Row, repeat: int, result: Result) -> None:
        if "error" not in result:
            write_atomically(self._file(self._keys[row.name], repeat), as_json(result).encode())

    def lambdas(self, l1: float) -> Any:
        return read_piece(self._file(f"lambda-{l1}", 0))

    def keep_lambdas(self, l1: float, values: Any) -> None:
        write_atomically(self._file(f"lambda-{l1}", 0), as_json(values).encode())

    def _file(self, key: str, repeat: int) -> Path:
        return self._folder / f"{key}-{repeat}-{self._splits[repeat]}.json"


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def read_piece(file: Path) -> Any:
    """None if it is missing or damaged, so that it is made again."""
    with suppress(OSError, ValueError):
        return json.loads(file.read_bytes())
    return None


def _owner(row: Row) -> str:
    return f"own-{short_hash(row.name)}" if row.is_own else "row"


def _key(row: Row, study: Study) -> str:
    method = type(row.estimator).__name__, settings_of(row.estimator), row.pca, row.compare.__name__
    tuning = study.tune and row.candidates and (row.candidates, study.unseen, study.goal)
    recipe: tuple[object, ...] = (
        method,
        tuning or None,
        study.measures,
        study.single,
        row.is_own * study.seed,
    )
    if row.views:
        recipe += (row.views.fingerprint(),)
    if row.searches:  # It follows the product from release to release.
        recipe += (version("sketchspace"), (row.views or study.views).extractor)
    return f"{_owner(row)}-{short_hash(re.sub(r' at 0x[0-9a-fA-F]+', '', repr(recipe)))}"
