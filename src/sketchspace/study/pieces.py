"""The finished pieces of a study, kept so that it resumes, and so that a new row runs alone."""

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sketchspace.common.files import write_atomically
from sketchspace.common.types import Array
from sketchspace.study.data import Views
from sketchspace.study.older_pieces import OlderPieces, read_piece, short_hash
from sketchspace.study.protocol import Protocol, Result
from sketchspace.study.rows import Row
from sketchspace.subspace.loading import plain, settings_of

# Raise this whenever a piece's numbers or layout change, so that no study mixes the two.
_VERSION = 3


class Pieces:
    """A file for each row on each split, named by all that it rests on but the method's code.

    `random` is the size and seed of random splits, by which version 1 named its pieces.
    """

    def __init__(
        self,
        output: Path,
        views: Views,
        protocol: Protocol,
        rows: Iterable[Row],
        masks: list[Array],
        random: tuple[int, int] | None,
    ) -> None:
        fingerprint = views.fingerprint()
        self._folder = output.absolute() / "splits" / short_hash(f"{_VERSION} {fingerprint}")
        self._older = OlderPieces(output / "splits", views, fingerprint, protocol, masks, random)
        self._splits = [short_hash(mask.tobytes().hex()) for mask in masks]
        self._keys = {row.name: _key(row, protocol) for row in rows}

    def forget_all(self) -> None:
        for folder in (self._folder, *self._older.folders):
            shutil.rmtree(folder, ignore_errors=True)

    def forget(self, row: Row) -> None:
        """All that a user's row ever gave here, lest a resumed run mix old code and new."""
        for file in self._folder.parent.glob(f"*/{_owner(row)}-*.json"):
            file.unlink()

    def result(self, row: Row, repeat: int) -> Result | None:
        found: Result | None = read_piece(self._file(self._keys[row.name], repeat))
        return found or self._older.result(row, repeat)

    def keep(self, row: Row, repeat: int, result: Result) -> None:
        if "error" not in result:
            write_atomically(self._file(self._keys[row.name], repeat), _text(result).encode())

    def lambdas(self, l1: float) -> Any:
        return read_piece(self._file(f"lambda-{l1}", 0)) or self._older.lambdas(l1)

    def keep_lambdas(self, l1: float, values: Any) -> None:
        write_atomically(self._file(f"lambda-{l1}", 0), _text(values).encode())

    def _file(self, key: str, repeat: int) -> Path:
        return self._folder / f"{key}-{repeat}-{self._splits[repeat]}.json"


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
