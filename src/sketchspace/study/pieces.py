"""Storing each finished result (a piece), so that a study resumes and a new row runs alone."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sketchspace.common.files import write_atomically
from sketchspace.common.types import Array
from sketchspace.study.data import Views
from sketchspace.study.protocol import Protocol, Result
from sketchspace.study.rows import Row
from sketchspace.subspace.loading import plain, settings_of

# Raise this whenever a piece's numbers or layout change, so that no study mixes the two.
_VERSION = 3


class Pieces:
    """A file for each row on each split, named by all that it rests on but the method's code."""

    def __init__(
        self,
        output: Path,
        views: Views,
        protocol: Protocol,
        rows: Iterable[Row],
        masks: list[Array],
    ) -> None:
        self.root, self.fingerprint = output.absolute() / "splits", views.fingerprint()
        self._folder = self.root / short_hash(f"{_VERSION} {self.fingerprint}")
        self._splits = [short_hash(mask.tobytes().hex()) for mask in masks]
        self._keys = {row.name: _key(row, protocol) for row in rows}

    def forget_all(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def forget(self, row: Row) -> None:
        """All that a user's row ever gave here, lest a resumed run mix old code and new."""
        for file in self.root.glob(f"*/{_owner(row)}-*.json"):
            file.unlink()

    def result(self, row: Row, repeat: int) -> Result | None:
        found: Result | None = read_piece(self._file(self._keys[row.name], repeat))
        return found

    def keep(self, row: Row, repeat: int, result: Result) -> None:
        if "error" not in result:
            write_atomically(self._file(self._keys[row.name], repeat), _text(result).encode())

    def lambdas(self, l1: float) -> Any:
        return read_piece(self._file(f"lambda-{l1}", 0))

    def keep_lambdas(self, l1: float, values: Any) -> None:
        write_atomically(self._file(f"lambda-{l1}", 0), _text(values).encode())

    def _file(self, key: str, repeat: int) -> Path:
        return self._folder / f"{key}-{repeat}-{self._splits[repeat]}.json"


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def read_piece(file: Path) -> Any:
    """None if it is missing or damaged, so that it is made again."""
    with suppress(OSError, ValueError):
        return json.loads(file.read_bytes())
    return None


def as_stored(result: Result) -> Result:
    return dict(json.loads(_text(result)))


def _owner(row: Row) -> str:
    return f"own-{short_hash(row.name)}" if row.is_own else "row"


def _key(row: Row, protocol: Protocol) -> str:
    settings = {} if row.estimator is None else settings_of(row.estimator)
    method = type(row.estimator).__name__, settings, row.pca, row.compare.__name__
    tuning = protocol.tune and row.candidates and (row.candidates, protocol.unseen, protocol.goal)
    recipe = method, tuning or None, protocol.measures, protocol.single, row.is_own * protocol.seed
    return f"{_owner(row)}-{short_hash(re.sub(r' at 0x[0-9a-fA-F]+', '', repr(recipe)))}"


def _text(value: object) -> str:
    return json.dumps(value, default=plain)
