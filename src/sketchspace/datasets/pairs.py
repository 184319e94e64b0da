"""Reads PAIRS: a CSV, a folder that holds one, or a folder in the field's layout."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sketchspace.common.arguments import as_path
from sketchspace.common.names import composed, spellings
from sketchspace.common.tables import Record, read_records, split_tags
from sketchspace.common.types import Array, PathLike
from sketchspace.datasets.layout import SPLITS, match_by_name
from sketchspace.errors import ArgumentError, InputError
from sketchspace.imaging.io.limits import MAX_SHOWN_SIDE
from sketchspace.imaging.sources import Drawing, naming, only_drawing, photo_pixels

_NAMES_LISTED = 20
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.0)?")


@dataclass(frozen=True)
class Pair:
    """A sketch and the photo that it depicts.

    Attributes:
        sketch: The sketch's file; or its bytes, a Pillow image, an array, or strokes.
        photo: The photo's file; or its bytes, a Pillow image or an array.
        label: Their class, which supervised methods and MAP need.
        split: `train`, `validation`, `test` or None.
        tags: Words that describe the photo.
    """

    sketch: Any
    photo: Any
    label: str | None = None
    split: str | None = None
    tags: tuple[str, ...] = ()


class InMemory(bytes):
    """A picture that came without a file, as a file's content. Messages call it by its `name`."""

    name = ""

    def __str__(self) -> str:
        return self.name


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
        return [Pair(*found) for found in match_by_name(path.absolute())]
    table = path / "pairs.csv" if path.is_dir() else path
    pairs = [_pair(record, table) for record in read_records(table, ("sketch", "photo"))]
    if not pairs:
        raise InputError(f"{table} lists no pairs.")
    return pairs


def as_pairs(source: PathLike | Iterable[Pair]) -> list[Pair]:
    """Read a path, or check pairs. Each picture is then a `Path`, or else `InMemory`."""
    is_path = isinstance(source, str | os.PathLike) or not isinstance(source, Iterable)
    pairs: list[Any] = read_pairs(source) if is_path else list(source)  # type: ignore[arg-type]
    for pair in pairs:
        if not isinstance(pair, Pair):
            raise ArgumentError(f"Each pair must be a Pair, not {type(pair).__name__}.")
    if not pairs:
        raise InputError("There are no pairs.")
    return [
        replace(pair, sketch=_file(pair.sketch, "sketch", n), photo=_file(pair.photo, "photo", n))
        for n, pair in enumerate(pairs, start=1)
    ]


def file_names(pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    """Each sketch's and photo's path, from the folder that holds them all."""
    files = [file for pair in pairs for file in (pair.sketch, pair.photo)]
    paths = {file: file.absolute() for file in files if isinstance(file, Path)}
    root = os.path.commonpath([path.parent for path in paths.values()]) if paths else ""
    names = [paths[f].relative_to(root).as_posix() if f in paths else str(f) for f in files]
    return list(zip(names[::2], names[1::2], strict=True))


def require_files(pairs: Sequence[Pair]) -> None:
    """Refuse with one message that lists the missing files together."""
    files = dict.fromkeys(file for pair in pairs for file in (pair.sketch, pair.photo))
    paths = (file for file in files if isinstance(file, Path))
    missing = [str(file) for file in paths if not os.path.isfile(file)]  # noqa: PTH113 (never raises)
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


def as_file(drawing: Drawing) -> tuple[str, bytes]:
    """The suffix and content of a file that holds these strokes or pixels without loss."""
    if isinstance(drawing, list):
        record = {"drawing": [stroke.T.tolist() for stroke in drawing]}
        return ".ndjson", f"{json.dumps(record, separators=(',', ':'))}\n".encode()
    order = cv2.COLOR_RGB2BGR if drawing.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    return ".png", cv2.imencode(".png", cv2.cvtColor(drawing, order))[1].tobytes()


def _file(picture: Any, side: str, number: int) -> Path | InMemory:
    if isinstance(picture, str | os.PathLike | InMemory):
        return picture if isinstance(picture, InMemory) else Path(picture)
    with naming(name := f"the {side} of pair {number}"):
        if not isinstance(picture, bytes):
            picture = as_file(
                only_drawing(picture) if side == "sketch" else photo_pixels(picture, MAX_SHOWN_SIDE)
            )[1]
    (file := InMemory(picture)).name = name
    return file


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
