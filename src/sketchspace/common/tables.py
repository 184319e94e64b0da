"""Reads CSV as spreadsheets save it, and writes CSV that spreadsheets open safely."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice, pairwise, product
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.names import composed
from sketchspace.errors import InputError

DELIMITERS, NO_DELIMITER = ",;\t|", "\x1f"
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_SPACES, _INVISIBLE = re.compile(r"[^\S\r\n]+"), re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_HEADER_WITHIN, _LONGEST_HEADER = 20, 100_000
_END = "end-of-the-table"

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
    is_export: bool = False,
) -> Iterator[Record] | None:
    """The rows below the first line whose lower-case cells pass for the header.

    The cells of a heading that `may_repeat` are joined, each with a line end. None means that
    there is no such header. An export may have been cut short, so a last row that lacks both cells
    and its line end is refused; and if it has a tab for each column on each line, a line is a row,
    whatever quotes it holds. Raises InputError, with the line, for a table that would be misread.
    """
    lines = io.StringIO(text, newline="").readlines()
    starts = islice((number for number, line in enumerate(lines) if line.strip()), _HEADER_WITHIN)
    # A quoted heading may run on over several lines.
    for start, length, delimiter in product(starts, (1, _HEADER_WITHIN), DELIMITERS):
        top = (line[:_LONGEST_HEADER] for line in lines[start : start + length])
        cells = next(csv.reader(top, delimiter=delimiter, skipinitialspace=True))
        if not is_header(_headings(cells)):
            continue
        tabbed = _tabbed_rows(lines, start) if is_export and delimiter == "\t" else []
        rows = tabbed or [row for row in split_rows(text, delimiter, path) if row.line > start]
        if rows and is_header(_headings(rows[0].cells)):
            if not tabbed and '"' in text:
                _check_quotes(lines, start, rows, delimiter, path)
            if is_export:
                _check_end(lines, rows, path)
            return _records(rows, may_repeat, path)
    return None


def _tabbed_rows(lines: list[str], top: int) -> list[Row]:
    """A row a line, with a quote as plain text unless it encloses a cell; none if widths differ."""
    filled = [(n, line.split("\t")) for n, line in enumerate(lines[top:], top + 1) if line.strip()]
    is_cut_in_quotes = re.search(r'\t"[^"\t\r\n]*\Z', lines[-1])
    if len({len(cells) for _, cells in filled}) > 1 or is_cut_in_quotes:
        return []

    def unquoted(cell: str) -> str:
        is_quoted = re.fullmatch(r'"[^"]*(""[^"]*)*"', cell)
        return _unguarded(cell[1:-1].replace('""', '"').strip() if is_quoted else cell)

    rows = (Row(line, [unquoted(cell.strip()) for cell in cells]) for line, cells in filled)
    return [row for row in rows if any(row.cells)]


def _headings(cells: list[str]) -> list[str]:
    """In lower case, with plain spaces, and without the characters that nobody can see."""
    return [_SPACES.sub(" ", _INVISIBLE.sub("", cell)).strip().lower() for cell in cells]


def _records(rows: list[Row], may_repeat: Callable[[str], bool], path: Path) -> Iterator[Record]:
    header = _headings(rows[0].cells)
    repeated = sorted({name for name in header if name and header.count(name) > 1})
    if twice := [name for name in repeated if not may_repeat(name)]:
        raise InputError(f"{path} has two columns named {twice[0]}.")
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}, has more cells than the header; "
                "put quotes round a cell that holds the separator."
            )
        if _headings(cells[:1]) != header[:1] or _headings(cells) != header:  # Joins repeat it.
            named = list(zip(header, cells, strict=False))
            joined = {n: "".join(f"{c}\n" for of, c in named if of == n and c) for n in repeated}
            yield Record(line, dict(named) | joined)


def _check_end(lines: list[str], rows: list[Row], path: Path) -> None:
    line, cells = rows[-1]
    if line == len(lines) and lines[-1][-1] not in "\r\n" and any(rows[0].cells[len(cells) :]):
        raise InputError(
            f"{path} seems cut short: line {line} lacks cells and its line end. "
            "Export it again or, if it is whole, end that line."
        )


def _check_quotes(lines: list[str], top: int, rows: list[Row], delimiter: str, path: Path) -> None:
    """Refuse a row in which two stray quotes may have joined several rows or cells."""
    # Prose has a space after its commas, and HTML may be indented with tabs.
    separator = re.compile(re.escape(delimiter) + "(?! )" * (f"{delimiter} " not in lines[top]))
    quoted = re.compile(rf'(?<![^{delimiter}])"[^"]*"')
    header, blank = rows[0].cells, f"{delimiter} \r\n"
    full = max(2, len(list(filter(None, header))))
    ends = list(pairwise([top, *(row.line for row in rows)]))
    widths = (len(row.cells) for row, (a, b) in zip(rows, ends, strict=True) if b - a == 1)
    least = min(full, max(min(widths, default=full), full // 2 + 1))  # Rows may omit last cells.

    def is_wide(line: str) -> bool:
        return len(separator.findall(line.lstrip())) + 1 >= least

    def is_row(line: str) -> bool:
        bare = quoted.sub("", line)
        return is_wide(bare) and bare.rstrip(blank).count(delimiter) < len(header)

    for row, end in zip(rows, ends, strict=True):
        source = {n + 1: lines[n] for n in range(*end) if lines[n].strip(blank)}
        if len(source) <= 1 and len(row.cells) >= full:
            continue
        first, texts = min(source, default=row.line), list(source.values())
        if (row is rows[0] or any(map(is_wide, texts))) and not _is_valid(texts, delimiter):
            raise InputError(f"{path}, line {first}, has a quote that is never closed.")
        # A writer that doubles the quotes within a cell leaves no stray ones.
        is_escaped = any(re.search(r'\w""', text) for text in texts)
        if sum(map(is_row, texts)) > max(1, len(texts) / 2) and not is_escaped:
            raise InputError(
                f"{path}, lines {first} to {row.line}, may be one row, or several that stray "
                "quotes have joined. Remove those quotes or, if it is one row, its line breaks."
            )


def _is_valid(lines: list[str], delimiter: str) -> bool:
    """Whether each quoted cell ends at its closing quote, or at spaces after it."""
    trimmed = (re.sub(rf'" +(?=[{delimiter}\r\n]|$)', '"', line) for line in lines)
    try:
        list(csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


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
