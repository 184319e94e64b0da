"""A researcher's own arrays: .npy, .npz, .mat and CSV, written FILE or FILE:KEY."""

import re
from pathlib import Path

import numpy as np
from scipy import io, sparse

from sketchspace.common.tables import DELIMITERS, Row, read_text, split_rows
from sketchspace.common.types import Array
from sketchspace.datasets.pairs import warn_of_mixed_case
from sketchspace.errors import InputError

_BINARY = (".npy", ".npz", ".mat")
_LABEL_HEADERS = ("label", "labels", "class", "category", "y")
_ROW_NAME_HEADERS = ("id", "index", "name", "file", "filename", "path", "unnamed: 0")
_SUMMARIES = ("total", "grand total", "sum", "mean", "average")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def read_features(spec: str) -> Array:
    """A matrix of finite numbers, a row a sample."""
    path, key = _parse(spec)
    matrix = _stored_array(path, key) if path.suffix.lower() in _BINARY else _numbers(path)
    if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{spec} must be a matrix of numbers, not {matrix.dtype} {matrix.shape}.")
    if len(bad := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
        raise InputError(f"{spec}, row {bad[0] + 1}, holds NaN or infinity.")
    return matrix.astype(np.float64)


def read_labels(spec: str, count: int) -> Array:
    """`count` labels as text, from a vector, a one-hot matrix or a column of a table."""
    path, key = _parse(spec)
    if path.suffix.lower() in _BINARY:
        labels = np.squeeze(_stored_array(path, key))
    else:
        labels = _label_column(path, key, count)
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    if labels.shape != (count,):
        raise InputError(
            f"{spec} must hold one label for each of {count} rows, not {labels.shape}."
        )
    names = np.array([str(np.squeeze(label)).strip() for label in labels])
    if len(missing := np.flatnonzero(np.isin(names, ("", "nan")))):
        raise InputError(f"{spec} has no label for row {missing[0] + 1}.")
    warn_of_mixed_case(names.tolist())
    return names


def _parse(spec: str) -> tuple[Path, str | None]:
    name, _, key = spec.rpartition(":")
    if Path(spec).is_file():
        return Path(spec), None
    if Path(name).is_file():
        return Path(name), key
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
    return np.asarray(arrays[key].toarray() if sparse.issparse(arrays[key]) else arrays[key])


def _rows(path: Path) -> list[Row]:
    """Split on the separator that the last line uses. Commas come last: they may be decimal."""
    text = read_text(path)
    for delimiter in (*DELIMITERS[1:], DELIMITERS[0]):
        rows = split_rows(text, delimiter, path)
        if rows and len(rows[-1].cells) > 1:
            return rows
    if not rows:
        raise InputError(f"{path} is empty.")
    return rows


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)
    except ValueError:
        return False
    return True


def _numbers(path: Path) -> Array:
    rows = _rows(path)
    if all(len(row.cells) == 1 for row in rows):  # Spaces, as numpy.savetxt writes.
        rows = [Row(row.line, row.cells[0].split()) for row in rows]
    used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    header: list[str] = []
    while rows and _is_heading(rows[0].cells, used):
        header = rows.pop(0).cells
    if not rows:
        raise InputError(f"{path} holds no rows of numbers.")
    if len(header) > max(used[-1], 1):
        unnamed = [] if header[used[0]] else used[:1]
        used = [c for c in used if c not in unnamed and header[c].lower() not in _ROW_NAME_HEADERS]
    if any(cell.lower() in _SUMMARIES for cell in rows[-1].cells):
        raise InputError(f"{path}, line {rows[-1].line}, sums up the other rows; remove it.")
    used = [c for c in used if any(c < len(row.cells) and row.cells[c] for row in rows)]
    table = [[row.cells[c] if c < len(row.cells) else "" for c in used] for row in rows]
    for row, cells in zip(rows, table, strict=True):
        if (bad := next((cell for cell in cells if not _is_number(cell)), None)) is not None:
            raise InputError(f"{path}, line {row.line}: {bad!r} is not a number.")
    commas = [(r.line, c) for r, cells in zip(rows, table, strict=True) for c in cells if "," in c]
    has_points = any("." in cell for cells in table for cell in cells)
    if commas and (has_points or all(_THOUSANDS.fullmatch(cell) for _, cell in commas)):
        line, cell = commas[0]
        raise InputError(
            f"{path}, line {line}: the comma in {cell!r} may mark decimals or thousands; "
            "save the numbers with a decimal point and no grouping."
        )
    return np.array([[float(cell.replace(",", ".")) for cell in cells] for cells in table])


def _is_heading(cells: list[str], used: list[int]) -> bool:
    """Whether a row is a title, column names, or the 0, 1, 2, ... that pandas writes."""
    filled = [cell for cell in cells if cell]
    numbered = len(filled) > 2 and filled == [str(n) for n in range(len(filled))]
    is_title = len(filled) < len(used) and not _is_number(filled[0])
    return numbered or is_title or not any(map(_is_number, filled))


def _label_column(path: Path, key: str | None, count: int) -> Array:
    rows = _rows(path)
    wanted = (key.lower(),) if key else _LABEL_HEADERS
    for position, row in enumerate(rows[: max(1, len(rows) - count + 1)]):
        columns = [c for c, cell in enumerate(row.cells) if cell.lower() in wanted]
        if columns and (key or len(rows) > count or row.cells[columns[0]].lower() != "y"):
            below = rows[position + 1 :]
            return np.array(["".join(row.cells[columns[0] : columns[0] + 1]) for row in below])
    filled = [[cell for cell in row.cells if cell] for row in rows]
    if key is None and all(len(cells) == 1 for cells in filled):
        return np.array(filled).ravel()
    if key and key.isdigit():
        return np.array(["".join(row.cells[int(key) - 1 : int(key)]) for row in rows])
    raise InputError(
        f"Choose the label column of {path} as {path.name}:NAME or {path.name}:NUMBER."
    )
