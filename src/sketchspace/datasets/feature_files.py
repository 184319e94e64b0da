"""Reads features and labels from .npy, .npz, .mat and CSV, written FILE or FILE:KEY."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import io, sparse

from sketchspace.common.tables import NO_DELIMITER, Row, read_text, split_rows
from sketchspace.common.types import Array
from sketchspace.datasets.pairs import check_label_case
from sketchspace.datasets.sheets import Ids, Sheet, as_numbers, is_counter, is_number, rows_of
from sketchspace.errors import InputError

_BINARY = (".npy", ".npz", ".mat")
_LABEL_HEADERS = ("label", "labels", "class", "category", "target", "species", "y")
_MISSING = ("", "nan", "NaN", "NA", "<NA>", "#N/A")
_NO_FEATURES = (*_LABEL_HEADERS[:-1], "split", "fold")
_ROW_HEADERS = ("id", "index", "name", "file", "sample_id")


class AmbiguousHeaderError(InputError):
    """Only the number of rows in the other view could settle it."""


@dataclass(frozen=True)
class Columns:
    """A row a sample. A table also has `names` for its columns, `ids`, and columns set `aside`."""

    values: Array
    names: list[str] = field(default_factory=list)
    ids: Ids = field(default_factory=dict)
    aside: list[str] = field(default_factory=list)

    def without(self, columns: list[int]) -> "Columns":
        names = [name for column, name in enumerate(self.names) if column not in columns]
        aside = self.aside + [self.names[column] for column in columns]
        return replace(self, values=np.delete(self.values, columns, 1), names=names, aside=aside)


def read_view(spec: str, count: int | None = None, labels: str | None = None) -> Columns:
    """Finite numbers. `count` is the number of rows, if known, and `labels` the labels' spec."""
    path, key = _parse(spec)
    if path.suffix.lower() in _BINARY:
        return Columns(checked_features(_stored_array(path, key), spec))
    sheet = _feature_sheet(path, count)
    label_key = (_parse(labels)[1] or "") if labels and _parse(labels)[0].samefile(path) else ""
    aside = set(sheet.row_names())
    for column, position in enumerate(sheet.positions):
        name = sheet.name(column).lower()
        is_label = label_key.lower() == (str(position) if label_key.isdigit() else name)
        is_text = sheet.header and not any(map(is_number, sheet.column(column)))
        if is_text or is_label or name in _NO_FEATURES:
            aside.add(column)
    kept = [column for column in range(len(sheet.positions)) if column not in aside]
    if not kept:
        raise InputError(f"{path} has no column of numbers besides ids and labels.")
    names = [[sheet.name(column) for column in columns] for columns in (kept, sorted(aside))]
    return Columns(checked_features(as_numbers(sheet, kept), spec), names[0], sheet.ids(), names[1])


def read_label_columns(spec: str, count: int) -> Columns:
    """From a vector, a matrix of 0 and 1, or a table's column or columns."""
    path, key = _parse(spec)
    if path.suffix.lower() in _BINARY:
        return Columns(checked_labels(_stored_array(path, key), count, spec))
    sheet, columns = _label_sheet(path, key, count)
    values = sheet.column(columns[0]) if len(columns) == 1 else _indicators(sheet, columns)
    names = [sheet.name(column) for column in columns]
    ids = {name: cells for name, cells in sheet.ids().items() if cells != sheet.column(columns[0])}
    return Columns(checked_labels(values, count, spec, names if sheet.header else None), names, ids)


def checked_features(values: ArrayLike, name: str) -> Array:
    matrix = _dense(values)
    if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{name} must be a matrix of numbers, not {matrix.dtype} {matrix.shape}.")
    if len(bad := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
        raise InputError(f"{name}, row {bad[0] + 1}, holds NaN or infinity.")
    return matrix.astype(np.float64)


def checked_labels(
    values: ArrayLike, count: int, name: str, classes: list[str] | None = None
) -> Array:
    if isinstance(values, list | tuple) and _are_lists_of_labels(values):
        classes = sorted({str(label) for row in values for label in row})
        values = [[name in map(str, row) for name in classes] for row in values]
    labels = np.squeeze(_dense(values))
    is_marks = labels.ndim == 2 and any(np.isin(labels, (no, 1)).all() for no in (0, -1))
    if is_marks and len(labels) == count:
        labels = labels == 1
        if (labels.sum(axis=1) != 1).any():
            return np.asarray(labels)
        labels = np.array(classes or range(labels.shape[1]))[labels.argmax(axis=1)]
    if labels.shape != (count,):
        raise InputError(
            f"{name} must hold one label for each of {count} rows, not {labels.shape}."
        )
    names = np.array([str(np.squeeze(label)).strip() for label in labels])
    if len(missing := np.flatnonzero(np.isin(names, _MISSING))):
        cell = str(names[missing[0]])
        hint = f"; if {cell} is a class, rename it" if cell == "NA" else ""
        raise InputError(f"{name} has no label for row {missing[0] + 1}{hint}.")
    check_label_case(names.tolist())
    return names


def _are_lists_of_labels(rows: Sequence[Any]) -> bool:
    """Unlike a matrix's rows, they differ in length, or are sets."""
    if not all(isinstance(row, list | tuple | set | frozenset) for row in rows):
        return False
    return len(set(map(len, rows))) > 1 or any(isinstance(row, set | frozenset) for row in rows)


def _indicators(sheet: Sheet, columns: list[int]) -> Array:
    """The columns as 0 and 1, and as NaN where a cell is neither."""

    def mark(cell: str) -> float:
        number = float(cell.replace(",", ".")) if is_number(cell) else np.nan
        return {"true": 1, "false": 0}.get(cell.lower(), number)

    return np.array([[mark(row.cells[column]) for column in columns] for row in sheet.rows])


def _parse(spec: str) -> tuple[Path, str | None]:
    name, _, key = spec.rpartition(":")
    if Path(spec).is_file():
        return Path(spec).absolute(), None
    if Path(name).is_file():
        return Path(name).absolute(), key
    raise InputError(f"There is no file at {spec}.")


def _stored_array(path: Path, key: str | None) -> Array:
    try:
        stored = io.loadmat(path) if path.suffix.lower() == ".mat" else np.load(path)
        if isinstance(stored, np.ndarray):
            return stored
        arrays = {name: stored[name] for name in stored if not name.startswith("__")}
    except NotImplementedError:
        raise InputError(f"{path} is a MATLAB v7.3 file; save it with -v7.") from None
    except Exception as error:  # The readers have many exceptions for damaged files.
        raise InputError(f"Cannot read {path} as arrays: {error}") from None
    if key is None and len(arrays) == 1:
        (key,) = arrays
    if key not in arrays:
        raise InputError(f"Choose an array in {path} as {path.name}:KEY, from {', '.join(arrays)}.")
    return _dense(arrays[key])


def _dense(values: Any) -> Array:
    return np.asarray(values.toarray() if sparse.issparse(values) else values)


def _feature_sheet(path: Path, count: int | None) -> Sheet:
    rows, header = rows_of(path, numbers=True), None
    width = len(list(filter(None, rows[-1].cells)))
    while rows and _is_heading(rows, width, count, path):
        cells = rows.pop(0).cells
        filled = list(filter(None, cells))
        numbers = list(filter(is_number, filled))
        is_data = numbers and not is_counter(numbers) and not _is_a_scale(numbers, rows)
        header = None if is_data or len(filled) < min(2, width - 1) else cells
        is_whole = len(filled) + (not cells[0]) >= width
        if header and (numbers or (is_whole and rows and any(map(is_number, rows[0].cells)))):
            break
    if not rows:
        raise InputError(f"{path} holds no rows of numbers.")
    is_title = header and len(list(filter(None, header))) < width - 1
    return Sheet.of(path, None if is_title else header, rows)


def _is_heading(rows: list[Row], width: int, count: int | None, path: Path) -> bool:
    """Whether the first row is a title, column names, or the 0, 1, 2, ... that pandas writes."""
    cells = rows[0].cells
    filled = [cell for cell in cells if cell]
    numbers = [cell for cell in filled if is_number(cell)]
    if not numbers or (len(filled) < width and not is_number(filled[0])):
        return True
    below = rows[-1].cells
    pairs = [(top, bottom) for top, bottom in zip(cells, below, strict=False) if bottom]
    is_broken = any(is_number(top) and not is_number(bottom) for top, bottom in pairs)
    if _is_a_scale(numbers, rows[1:]) and not is_broken and count != len(rows):
        return True
    if not is_counter(numbers) or len(rows) == 1 or is_broken:
        return False
    is_named = any(not is_number(top) and is_number(bottom) for top, bottom in pairs)
    if is_named or (not cells[0] and below[0]) or cells[0].lower() in _ROW_HEADERS:
        return True
    if count in (len(rows), len(rows) - 1):
        return count < len(rows)
    if len(numbers) > 4 or any(is_number(c) and not c.isdigit() for r in rows[1:] for c in r.cells):
        return len(numbers) > 1
    raise AmbiguousHeaderError(
        f"{path}, line {rows[0].line}: {','.join(filled)} may be a header or a row of data; "
        "give the columns a header of names."
    )


def _is_a_scale(numbers: list[str], below: list[Row]) -> bool:
    """Whole numbers in even steps, such as wavelengths, above rows that hold fractions."""
    if len(numbers) < 3 or not all(cell.isdecimal() and len(cell) < 12 for cell in numbers):
        return False
    steps = {int(right) - int(left) for left, right in pairwise(numbers)}
    fractions = (any(is_number(c) and not c.isdigit() for c in row.cells) for row in below[:20])
    return len(steps) == 1 and steps != {0} and bool(below) and all(fractions)


def _label_sheet(path: Path, key: str | None, count: int) -> tuple[Sheet, list[int]]:
    """The table, and its column of labels or its columns of 0 and 1."""
    rows = rows_of(path, numbers=False)
    if key and len(rows[0].cells) == 1 and key.lower() not in (rows[0].cells[0].lower(), "1"):
        spaced = rows_of(path, numbers=True)
        rows = spaced if len({len(row.cells) for row in spaced[1:]}) == 1 else rows
    header = rows[-count - 1].cells if len(rows) > count else None
    has_one_heading, by_number = header and len(header) == 1, key and key.isdigit()
    if has_one_heading and not by_number:
        whole = split_rows(read_text(path), NO_DELIMITER, path)
        is_numbered = is_counter([row.cells[0] for row in rows[-count:]])
        if not is_numbered and not all(map(is_number, filter(None, rows[-1].cells[1:]))):
            rows = whole  # Under a single heading, a separator is part of the label.
    wanted = (key.lower(),) if key else _LABEL_HEADERS
    for position, row in enumerate(rows[: max(1, len(rows) - count + 1)]):
        named = set(wanted) & {cell.lower() for cell in row.cells}
        if named and not by_number and (key or len(rows) > count or named != {"y"}):
            sheet = Sheet.of(path, row.cells, rows[position + 1 :])
            names = [sheet.name(column).lower() for column in range(len(sheet.positions))]
            if found := [name for name in wanted if name in names]:
                return sheet, [names.index(found[0])]
    # A first row that is also a label is more likely one row too many, unless it is pandas' 0.
    if has_one_heading and header != ["0"] and any(row.cells == header for row in rows[-count:]):
        header = None
    sheet = Sheet.of(path, header, rows[-count:] if header and len(rows) <= count + 3 else rows)
    if key and by_number and int(key) in sheet.positions:
        return sheet, [sheet.positions.index(int(key))]
    columns = sorted(set(range(len(sheet.positions))) - set(sheet.row_names())) or [0]
    are_labels = len(columns) == 1 or np.isin(_indicators(sheet, columns), (-1, 0, 1)).all()
    if key is None and are_labels:
        return sheet, columns
    raise InputError(
        f"Choose the label column of {path} as {path.name}:NAME or {path.name}:NUMBER."
    )
