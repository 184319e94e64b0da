"""Splits a table of features into header and body, and finds the columns that hold ids."""

import logging
import re
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from sketchspace.common.tables import DELIMITERS, NO_DELIMITER, Row, read_text, split_rows
from sketchspace.common.types import Array
from sketchspace.errors import InputError

Ids = dict[str, list[str]]

_SUMMARIES = ("total", "grand total", "sum", "mean", "average")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_ID = re.compile(r"(?i:(^|[\W_])(id|uid|uuid)$|^id[\W_][a-z])|[a-z](Id|ID)$")
_ROW_NAME = re.compile(
    r"(^|[\W_])(index|idx|(row|file)?_?names?|file|path|key|no|nr|number|row|sample|#)\W*$"
    r"|^unnamed: \d+$|^\.\.\.1$",
    re.IGNORECASE,
)
_PERHAPS_ID = re.compile(r"id$|^(sku|subject|participant|patient|item|image|photo)$", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*)0{0,20}(\d{1,40})(\.0+|\D*)")
_QUOTED_ROW_NAME = re.compile(r'^"[^"\n]*" +[^\s,;|]', re.MULTILINE)
_ALWAYS_ROW_NAMES = ("index", "name", "file", "filename", "path")
_FEWEST_TO_COUNT = 8

log = logging.getLogger("sketchspace")


def is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)
    except ValueError:
        return False
    return True


def is_counter(cells: list[str]) -> bool:
    """Whether they are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))


def rows_of(path: Path, *, numbers: bool) -> list[Row]:
    """Split on the separator that all the last rows use. Commas come last: they may be decimal."""
    text = read_text(path)
    if len(_QUOTED_ROW_NAME.findall(text)) >= max(2, text.count("\n") - 1):  # R's write.table.
        return split_rows(text, " ", path)
    for delimiter in (*DELIMITERS[1:], ","):
        # A quote may seem open only because the separator is another.
        with nullcontext() if delimiter == "," else suppress(InputError):
            rows = split_rows(text, delimiter, path)
            body = rows[min(3, len(rows) // 2) :]  # A title may come first.
            if rows and sum(len(row.cells) > 1 for row in body) >= 0.9 * len(body):
                return rows
    if not (rows := split_rows(text, NO_DELIMITER, path)):
        raise InputError(f"{path} is empty.")
    if numbers:  # Spaces, as numpy.savetxt separates.
        return [Row(r.line, [c.strip('"') for c in r.cells[0].split()]) for r in rows]
    return rows


@dataclass(frozen=True)
class Sheet:
    """Equally wide rows, less the empty columns. `positions` are the columns' numbers, from 1."""

    path: Path
    header: list[str] | None
    rows: list[Row]
    positions: list[int]

    @classmethod
    def of(cls, path: Path, header: list[str] | None, rows: list[Row]) -> "Sheet":
        if not rows:
            raise InputError(f"{path} holds no rows below its header.")
        words = [cell for cell in rows[-1].cells if cell.lower() in _SUMMARIES]
        if len(rows[-1].cells) > 1 and any(all(w not in r.cells for r in rows[:-1]) for w in words):
            raise InputError(f"{path}, line {rows[-1].line}, sums up the other rows; remove it.")
        width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
        if header is not None and len(header) == width - 1 and any(r.cells[-1] for r in rows):
            header = ["", *header]  # R leaves out the heading of its row names.
        used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})

        def cells(row: list[str]) -> list[str]:
            return [row[column] if column < len(row) else "" for column in used]

        body = [Row(row.line, cells(row.cells)) for row in rows]
        return cls(path, header and cells(header), body, [column + 1 for column in used])

    def column(self, number: int) -> list[str]:
        return [row.cells[number] for row in self.rows]

    def name(self, number: int) -> str:
        return (self.header and self.header[number]) or f"column {self.positions[number]}"

    def row_names(self) -> list[int]:
        """The columns that identify or count the rows."""
        return [c for c in range(len(self.positions)) if self._names_rows(c)]

    def ids(self) -> Ids:
        """Those columns, by their headings in lower case."""
        named = {self.header[c].lower() if self.header else "": c for c in self.row_names()}
        return {name: self.column(column) for name, column in named.items()}

    def _names_rows(self, column: int) -> bool:
        heading = self.header[column] if self.header else None
        if heading and (_ID.search(heading) or heading.lower() in _ALWAYS_ROW_NAMES):
            return True
        if heading == "" and column == 0:
            return True
        cells, is_long = self.column(column), len(self.rows) >= _FEWEST_TO_COUNT
        if heading and (_ROW_NAME.search(heading) or (is_long and _PERHAPS_ID.search(heading))):
            is_name = all(cell.isdigit() or not is_number(cell) for cell in cells)
            return is_name and len(set(cells)) == len(cells)  # heat_index is a measurement.
        if heading and not any(map(is_number, cells)):
            return is_long and len(set(cells)) == len(cells)
        # Row numbers come first, and stay with their rows when those are sorted.
        ordered = sorted(cells, key=lambda cell: (len(cell), cell)) if column == 0 else cells
        return is_long and is_counter(ordered)


def matched_order(first: Ids, second: Ids, both: str) -> list[int] | None:
    """Which of the second table's rows goes with each of the first's; None for the same order."""

    def doubt(names: tuple[str, str]) -> int:
        counters = is_counter(first[names[0]]) + is_counter(second[names[1]])
        return (2 if counters == 2 else 0) if names[0] == names[1] else (3 if counters else 1)

    for left, right in sorted(product(first, second), key=doubt):
        ours, theirs = first[left], second[right]
        if set(ours) != set(theirs) and sorted(_bare(ours)) == sorted(_bare(theirs)):
            ours, theirs = _bare(ours), _bare(theirs)
        if len(ours) != len(theirs) or not set(ours) & set(theirs):
            continue
        if ours == theirs or (is_counter(ours) and is_counter(theirs)):
            return None
        if sorted(ours) != sorted(theirs):
            if left != right or is_counter(ours) or is_counter(theirs):
                continue
            lone = sorted(set(ours) ^ set(theirs))[:1] or ["a repeated one"]
            raise InputError(f"{both} have different values of {left}, such as {lone[0]}.")
        if len(set(ours)) < len(ours) or not (left and right):
            raise InputError(
                f"{both} list their rows in different orders, by {left or 'their first columns'}; "
                "sort them alike, or give each row an id of its own in a column headed id."
            )
        place = {name: row for row, name in enumerate(theirs)}
        return [place[name] for name in ours]
    for name in sorted(first.keys() & second.keys()):
        ours, theirs = first[name], second[name]
        if len(ours) == len(theirs) and not (is_counter(ours) or is_counter(theirs)):
            raise InputError(
                f"{both} share no value of {name or 'their first columns'}. Give matching rows the "
                "same id or, to pair the rows by position, remove that column from one."
            )
    if all(any(not is_counter(cells) for cells in ids.values()) for ids in (first, second)):
        log.info("%s share no ids, so their rows are paired by position.", both)
    return None


def _bare(ids: list[str]) -> list[str]:
    """Less what a program may change in all of them: a prefix, a suffix, or zeros."""
    parts = [_NUMBERED.fullmatch(name) for name in ids]
    if all(parts) and len({(part[1], part[3]) for part in parts if part}) == 1:
        return [part[2] for part in parts if part]
    return ids if any(map(is_number, ids)) else [name.rpartition(".")[0] or name for name in ids]


def as_numbers(sheet: Sheet, columns: list[int]) -> Array:
    """Those columns, with decimal commas read unless they could mark thousands."""
    table = [[row.cells[column] for column in columns] for row in sheet.rows]
    with suppress(ValueError):
        return np.array(table, np.float64)
    cells = [(row.line, row.cells[column]) for row in sheet.rows for column in columns]
    for line, cell in cells:
        if not is_number(cell):
            raise InputError(f"{sheet.path}, line {line}: {cell!r} is not a number.")
    commas = [(line, cell) for line, cell in cells if "," in cell]
    if any("." in cell for _, cell in cells) or all(_THOUSANDS.fullmatch(c) for _, c in commas):
        line, cell = commas[0]
        raise InputError(
            f"{sheet.path}, line {line}: the comma in {cell!r} may mark decimals or thousands; "
            "save the numbers with a decimal point and no grouping."
        )
    return np.array([[float(cell.replace(",", ".")) for cell in row] for row in table])
