"""CSV as spreadsheets save it, and CSV that spreadsheets open safely."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sketchspace.errors import InputError

DELIMITERS = ",;\t|"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_HEADER_WITHIN = 20


class Row(NamedTuple):
    """A row's cells, stripped, and the line on which it ends."""

    line: int
    cells: list[str]


class Record(NamedTuple):
    """A row's cells by column name."""

    line: int
    cells: dict[str, str]


def read_text(path: Path) -> str:
    """Read UTF-8, with or without a byte order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f'{path}, line {line}, is not UTF-8: save it as "CSV UTF-8".') from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {str(error.strerror).lower()}.") from None


def split_rows(text: str, delimiter: str, path: Path) -> list[Row]:
    """The rows that are not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [Row(reader.line_num, [_unguarded(c.strip()) for c in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}, is not valid CSV: {error}.") from None
    return [row for row in rows if any(row.cells)]


def read_records(path: Path, required: Collection[str]) -> list[Record]:
    """Find the header that names the required columns, and read the rows below it."""
    text = read_text(path)
    for delimiter in DELIMITERS:
        rows = split_rows(text, delimiter, path)
        for position, row in enumerate(rows[:_HEADER_WITHIN]):
            header = [cell.lower() for cell in row.cells]
            if set(required) <= set(header):
                return _records(header, rows[position + 1 :], path)
    raise InputError(f"{path} has no header row with the columns {' and '.join(required)}.")


def _records(header: list[str], rows: Sequence[Row], path: Path) -> list[Record]:
    for name in header:
        if name and header.count(name) > 1:
            raise InputError(f"{path} has two columns named {name}.")
    records = []
    for row in rows:
        if any(row.cells[len(header) :]):
            raise InputError(
                f"{path}, line {row.line}, has more cells than the header; "
                "put quotes round a cell that holds the separator."
            )
        if any("\n" in cell and "." in cell for cell in row.cells):  # It swallowed file names.
            raise InputError(f"{path} has a quote that is never closed, before line {row.line}.")
        if [cell.lower() for cell in row.cells] != header:  # Joined files repeat the header.
            records.append(Record(row.line, dict(zip(header, row.cells, strict=False))))
    return records


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which no text can run as a formula. `split_rows` undoes the guard."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_guarded(c) for c in row] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def split_tags(text: str) -> tuple[str, ...]:
    """Lower-case words, separated by spaces, commas or semicolons, each once."""
    return tuple(dict.fromkeys(re.findall(r"[^\s,;]+", text.casefold())))


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
