"""Reading the built-in rows' results from pieces of versions 1 and 2, a file a split."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sketchspace.common.types import Array
from sketchspace.study.data import Views
from sketchspace.study.protocol import Protocol, Result
from sketchspace.study.rows import Row, rows_for

_GRIDS_WIDENED_SINCE_1 = ("LCFS", "JFSSL")


class OlderPieces:
    """Those that a run today would repeat to the digit."""

    def __init__(
        self,
        root: Path,
        views: Views,
        fingerprint: str,
        protocol: Protocol,
        masks: list[Array],
        random: tuple[int, int] | None,
    ) -> None:
        recipe = "1 Protocol(tested={}, seed={}, tune={}) ".format(*random or (0, 0), protocol.tune)
        self.folders = [root / short_hash(start + fingerprint) for start in (recipe, "2 ")]
        self._protocol, self._masks = protocol, masks
        # Their items were each row of the first view, and each group of the second.
        self._is_usable = any(map(Path.exists, self.folders)) and (
            views.items()[1].shape == (len(views.a), len(np.unique(views.groups)))
        )
        self._first_names = {
            self._key(row): row.name
            for row in (rows_for(views) if self._is_usable and not protocol.measures else ())
            if not (protocol.tune and row.name.endswith(_GRIDS_WIDENED_SINCE_1))
        }

    def result(self, row: Row, repeat: int) -> Result | None:
        # They lack the shares that a single split needs, and were tuned for each goal.
        if not self._is_usable or row.is_own or self._protocol.single or self._protocol.goal:
            return None
        key = self._key(row)
        first = read_piece(self.folders[0] / f"split-{repeat}.json") or {}
        second = read_piece(self._second("split", repeat)) or {}
        found: Result | None = second.get(key) or first.get(self._first_names.get(key))
        return found

    def lambdas(self, l1: float) -> Any:
        files = self._second(f"lambda-{l1}", 0), self.folders[0] / f"lambda-{l1}.json"
        return (read_piece(files[0]) or read_piece(files[1])) if self._is_usable else None

    def _second(self, kind: str, repeat: int) -> Path:
        return self.folders[1] / f"{kind}-{repeat}-{_name(self._masks[repeat])}.json"

    def _key(self, row: Row) -> str:
        protocol = self._protocol
        tuning = [row.candidates, protocol.unseen] if protocol.tune and row.candidates else None
        return _name([row.estimator, row.pca, row.compare, tuning, protocol.measures])


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def read_piece(file: Path) -> Any:
    """None if it is missing or damaged, so that it is made again."""
    with suppress(OSError, ValueError):
        return json.loads(file.read_bytes())
    return None


def _name(value: object) -> str:
    """What version 2 called a mask, or one of our estimators with its settings."""
    return short_hash("\n".join(_lines(value)))


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif hasattr(value, "__qualname__"):
        yield f"sketchspace {value.__qualname__} "
    elif isinstance(value, list | tuple | dict) or hasattr(value, "get_params"):
        yield type(value).__name__
        if isinstance(value, dict):
            value = [part for key in sorted(value, key=repr) for part in (key, value[key])]
        for part in value if isinstance(value, list | tuple) else (type(value), vars(value)):
            yield from _lines(part)
    else:
        yield repr(value)
