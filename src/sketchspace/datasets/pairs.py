"""Reads PAIRS: a CSV, a folder that holds one, or a folder in the field's layout."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sketchspace.common.arguments import as_path
from sketchspace.common.names import composed, spellings
from sketchspace.common.tables import Record, read_records, split_tags
from sketchspace.common.types import Array, PathLike
from sketchspace.datasets.layout import SPLITS, match_by_name
from sketchspace.errors import ArgumentError, InputError

_NAMES_LISTED = 20
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.0)?")


@dataclass(frozen=True)
class Pair:
    """A sketch and the photo that it depicts.

    Attributes:
        sketch: The sketch's file.
        photo: The photo's file.
        label: Their class, which supervised methods and MAP need.
        split: `train`, `validation`, `test` or None.
        tags: Words that describe the photo.
    """

    sketch: Path
    photo: Path
    label: str | None = None
    split: str | None = None
    tags: tuple[str, ...] = ()


def read_pairs(source: PathLike) -> list[Pair]:
    """Read pairs, without opening any picture.

    Args:
        source: A table with `sketch` and `photo` columns, or a folder with a `pairs.csv` or
            with sketches and photos that match by name.

    Returns:
        The pairs, in order.

    Raises:
        InputError: The source is missing, malformed or lists no pairs.
    """
    path = as_path(source, "The pairs")
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    if path.is_dir() and not (path / "pairs.csv").exists():
        return [Pair(s, p, split=split) for s, p, split in match_by_name(path.absolute())]
    table = path / "pairs.csv" if path.is_dir() else path
    pairs = [_pair(record, table) for record in read_records(table, ("sketch", "photo"))]
    if not pairs:
        raise InputError(f"{table} lists no pairs.")
    return pairs


def as_pairs(source: PathLike | Iterable[Pair]) -> list[Pair]:
    """Read a path, or pass pairs through."""
    is_path = isinstance(source, str | os.PathLike) or not isinstance(source, Iterable)
    pairs: list[Any] = read_pairs(source) if is_path else list(source)  # type: ignore[arg-type]
    for pair in pairs:
        if not isinstance(pair, Pair):
            raise ArgumentError(f"Each pair must be a Pair, not {type(pair).__name__}.")
    if not pairs:
        raise InputError("There are no pairs.")
    return pairs


def require_files(pairs: Sequence[Pair]) -> None:
    """Refuse with one message that lists the missing files together."""
    files = dict.fromkeys(file for pair in pairs for file in (pair.sketch, pair.photo))
    missing = [str(file) for file in files if not os.path.isfile(file)]  # noqa: PTH113 (never raises)
    if missing:
        raise InputError(f"The pairs name missing files ({len(missing)}): {listing(missing)}.")


def labels_of(pairs: Sequence[Pair]) -> list[str] | None:
    """Every pair's label, or None if there are none."""
    unlabelled = [str(pair.sketch) for pair in pairs if pair.label is None]
    if len(unlabelled) == len(pairs):
        return None
    if unlabelled:
        raise InputError(f"Some pairs have labels, but these have none: {listing(unlabelled)}.")
    check_label_case(labels := [str(pair.label) for pair in pairs])
    return labels


def whole_numbers(labels: Array) -> Array:
    """Labels as integers if each is the plain text of one, such as 7 or 7.0; else as they are."""
    names = np.unique(labels).tolist() if labels.dtype.kind == "U" else [""]
    if not all(map(_WHOLE.fullmatch, names)) or len(set(map(float, names))) < len(names):
        return labels
    return labels.astype(np.float64).astype(np.int64)


def check_label_case(labels: Iterable[str]) -> None:
    """Refuse Boot beside boot, which may be one class or two. A beside a is two letters."""
    words = sorted({label for label in labels if len(label) > 1})
    counts = Counter(word.casefold() for word in words)
    if alike := [word for word in words if counts[word.casefold()] > 1]:
        raise InputError(
            f"These labels differ only in case: {listing(alike)}. Spell them alike or, if they "
            "are different classes, rename one."
        )


def listing(names: Sequence[str]) -> str:
    """Names for a message, cut short if there are very many."""
    more = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")


def _pair(record: Record, table: Path) -> Pair:
    cells = record.cells
    for column in ("sketch", "photo"):
        if not cells.get(column):
            raise InputError(f"{table}, line {record.line}, has no {column}.")
    split = cells.get("split", "").lower()
    if split and split not in SPLITS:
        raise InputError(
            f"{table}, line {record.line}: the split is {split!r}, not train, validation or test."
        )
    return Pair(
        _locate(table, cells["sketch"]),
        _locate(table, cells["photo"]),
        composed(cells.get("label", "")) or None,
        SPLITS.get(split),
        split_tags(cells.get("tags", "")),
    )


def _locate(table: Path, cell: str) -> Path:
    names = spellings(cell.replace("\\", "/"))
    files = [os.path.normpath(table.absolute().parent / name) for name in names]
    return Path(next(filter(os.path.exists, files), files[0]) if files[1:] else files[0])
