"""CSV as spreadsheets save it, and CSV that spreadsheets open safely."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.names import composed
from sketchspace.errors import InputError

DELIMITERS = ",;\t|"
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_HEADER_WITHIN = 20
_END = "end-of-the-table"
_PICTURE_NAME = re.compile(r"\.(png|jpe?g|svg|ndjson|webp|tiff?|gif|bmp|heic)\b", re.IGNORECASE)

csv.field_size_limit(2**24)  # A shop's description of a product can be a whole web page.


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
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f'{path}, line {line}, is not UTF-8: save it as "CSV UTF-8".') from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {str(error.strerror).lower()}.") from None


def split_rows(text: str, delimiter: str, path: Path) -> list[Row]:
    """The rows that are not empty."""
    lines = io.StringIO(f"{text}\n{_END}", newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [Row(reader.line_num, [_unguarded(c.strip()) for c in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}, is not valid CSV: {error}.") from None
    if rows[-1].cells != [_END]:
        line = rows[-2].line + 1 if rows[1:] else 1
        raise InputError(f"{path}, line {line}, has a quote that is never closed.")
    return [row for row in rows[:-1] if any(row.cells)]


def read_records(path: Path, required: Collection[str]) -> list[Record]:
    """Find the header that names the required columns, and read the rows below it."""
    records = find_records(read_text(path), path, lambda header: set(required) <= set(header))
    if records is None:
        raise InputError(f"{path} has no header row with the columns {' and '.join(required)}.")
    return list(records)


def find_records(
    text: str,
    path: Path,
    is_header: Callable[[list[str]], bool],
    may_repeat: Callable[[str], bool] = lambda heading: False,
) -> Iterator[Record] | None:
    """The rows below the first line whose lower-case cells pass for the header.

    The cells of a heading that `may_repeat` are joined with commas.
    """
    for line in islice(filter(str.strip, io.StringIO(text, newline="")), _HEADER_WITHIN):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            if is_header(header := [cell.strip().lower() for cell in cells]):
                rows = split_rows(text, delimiter, path)
                titles = [[c.lower() for c in r.cells] for r in rows[: 2 * _HEADER_WITHIN]]
                if header in titles:
                    repeated = {name for name in header if name and header.count(name) > 1}
                    if twice := [name for name in sorted(repeated) if not may_repeat(name)]:
                        raise InputError(f"{path} has two columns named {twice[0]}.")
                    below = rows[titles.index(header) + 1 :]
                    return _records(header, repeated, below, delimiter, path)
    return None


def _records(
    header: list[str], repeated: set[str], rows: Sequence[Row], delimiter: str, path: Path
) -> Iterator[Record]:
    width = max(2, len(list(filter(None, header)))) - 1
    for row in rows:
        if any(row.cells[len(header) :]):
            raise InputError(
                f"{path}, line {row.line}, has more cells than the header; "
                "put quotes round a cell that holds the separator."
            )
        if any(_holds_a_row(cell, delimiter, width) for cell in row.cells if "\n" in cell):
            raise InputError(f"{path} has a quote that is never closed, before line {row.line}.")
        if [cell.lower() for cell in row.cells] != header:  # Joined files repeat the header.
            named = list(zip(header, row.cells, strict=False))
            joined = {n: ", ".join(c for of, c in named if of == n and c) for n in repeated}
            yield Record(row.line, dict(named) | joined)


def _holds_a_row(cell: str, delimiter: str, width: int) -> bool:
    """Whether two stray quotes have made one cell of whole rows' worth of cells."""
    parts = re.split(f"[{delimiter}\r\n]", cell)
    is_whole_rows = cell.count(delimiter) == width * cell.count("\n")
    if is_whole_rows and any(_PICTURE_NAME.search(part) and "<" not in part for part in parts):
        return True
    inner = cell.split("\n")[1:]
    return any(line.count(delimiter) == width and _PICTURE_NAME.search(line) for line in inner)


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which no text can run as a formula. `split_rows` undoes the guard."""
    lines = []
    for row in rows:
        # Only with its default line ending does the writer quote both kinds of line break.
        csv.writer(line := io.StringIO()).writerow([_guarded(cell) for cell in row])
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines).encode(errors="backslashreplace")


def split_tags(text: str) -> tuple[str, ...]:
    """Lower-case words, separated by spaces, commas or semicolons, each once."""
    return tuple(dict.fromkeys(re.findall(r"[^\s,;]+", composed(text.casefold()))))


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
