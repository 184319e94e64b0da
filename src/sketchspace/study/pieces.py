"""The finished pieces of a study, kept so that it resumes, and so that a new row runs alone."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sketchspace.common.files import write_atomically
from sketchspace.common.types import Array
from sketchspace.study.data import Views
from sketchspace.study.identity import identity
from sketchspace.study.protocol import Protocol
from sketchspace.study.rows import Row, rows_for

# Raise this whenever a piece's numbers or layout change, so that no study mixes the two.
_VERSION = 2
_GRIDS_WIDENED_SINCE_1 = ("LCFS", "JFSSL")


class Pieces:
    """A file a split holds each row's result, under a hash of all that it rests on.

    `random` is the size and seed of random splits, by which version 1 named its pieces.
    """

    def __init__(
        self,
        output: Path,
        views: Views,
        protocol: Protocol,
        masks: list[Array],
        random: tuple[int, int] | None,
    ) -> None:
        self._protocol, self._masks, self.fingerprint = protocol, masks, views.fingerprint()
        self._folder = output / "splits" / _hash(f"{_VERSION} {self.fingerprint}")
        self._first_folder = None
        self._first_names: dict[str, str] = {}
        if random is not None:
            recipe = "1 Protocol(tested={}, seed={}, tune={}) ".format(*random, protocol.tune)
            self._first_folder = output / "splits" / _hash(recipe + self.fingerprint)
        for row in () if protocol.measures else rows_for(views):
            if not (protocol.tune and row.name.endswith(_GRIDS_WIDENED_SINCE_1)):
                self._first_names[self.key(row)] = row.name

    def key(self, row: Row) -> str:
        protocol = self._protocol
        tuning = [row.candidates, protocol.unseen] if protocol.tune and row.candidates else None
        return identity([row.estimator, row.pca, row.compare, tuning, protocol.measures])

    def rows(self, repeat: int) -> dict[str, Any]:
        """A split's results, by `key`."""
        first = (self._first_folder and _read(self._first_folder / f"split-{repeat}.json")) or {}
        found = {key: first[name] for key, name in self._first_names.items() if name in first}
        return found | (_read(self._file("split", repeat)) or {})

    def keep_rows(self, repeat: int, results: dict[str, Any]) -> dict[str, Any]:
        """Return them as they will be read back."""
        file = self._file("split", repeat)
        text = json.dumps((_read(file) or {}) | results, default=_plain)
        write_atomically(file, text.encode())
        return dict(json.loads(text))

    def lambdas(self, l1: float) -> Any:
        first = self._first_folder and _read(self._first_folder / f"lambda-{l1}.json")
        return _read(self._file(f"lambda-{l1}", 0)) or first

    def keep_lambdas(self, l1: float, values: Any) -> None:
        write_atomically(self._file(f"lambda-{l1}", 0), json.dumps(values).encode())

    def _file(self, kind: str, repeat: int) -> Path:
        return self._folder / f"{kind}-{repeat}-{identity(self._masks[repeat])}.json"


def _hash(recipe: str) -> str:
    return hashlib.sha256(recipe.encode()).hexdigest()[:16]


def _read(file: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(file.read_bytes())
    return None


def _plain(setting: object) -> object:
    return setting.tolist() if isinstance(setting, np.generic | np.ndarray) else repr(setting)
