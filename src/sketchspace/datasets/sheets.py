"""A researcher's CSV as a header and a body, and which of its columns only name the rows."""

import logging
import re
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from sketchspace.common.tables import DELIMITERS, Row, read_text, split_rows
from sketchspace.common.types import Array
from sketchspace.errors import InputError

_SUMMARIES = ("total", "grand total", "sum", "mean", "average")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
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
NO_DELIMITER = "\x1f"

log = logging.getLogger("sketchspace")


def is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)
    except ValueError:
        return False
    return True


def is_counter(cells: list[str]) -> bool:
    """Whether they are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))


def rows_of(path: Path, *, numbers: bool) -> list[Row]:
    """Split on the separator that all the last rows use. Commas come last: they may be decimal."""
    text = read_text(path)
    if len(_QUOTED_ROW_NAME.findall(text)) >= max(2, text.count("\n") - 1):  # R's write.table.
        return split_rows(text, " ", path)
    for delimiter in (*DELIMITERS[1:], DELIMITERS[0], NO_DELIMITER):
        try:
            rows = split_rows(text, delimiter, path)
        except InputError:
            if delimiter in (DELIMITERS[0], NO_DELIMITER):
                raise
            continue
        body = rows[min(3, len(rows) // 2) :]  # A title may come first.
        if rows and sum(len(row.cells) > 1 for row in body) >= 0.9 * len(body):
            return rows
    if not rows:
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

    def ids(self) -> dict[str, list[str]]:
        """Those columns, by their headings in lower case."""
        named = {self.header[c].lower() if self.header else "": c for c in self.row_names()}
        return {name: self.column(column) for name, column in named.items()}

    def _names_rows(self, column: int) -> bool:
        heading = self.header[column] if self.header else None
        if heading is not None and (_ID.search(heading) or heading.lower() in _ALWAYS_ROW_NAMES):
            return True
        if heading == "" and column == 0:
            return True
        first, is_long = self.rows[0].cells[column], len(self.rows) >= _FEWEST_TO_COUNT
        is_text = heading and is_long and not is_number(first)
        if heading and (_ROW_NAME.search(heading) or (is_long and _PERHAPS_ID.search(heading))):
            cells = self.column(column)  # heat_index is a measurement.
            is_name = all(cell.isdigit() or not is_number(cell) for cell in cells)
            return is_name and len(set(cells)) == len(cells)
        if not is_long or not (is_text or first in ("0", "1") or (column == 0 and first.isdigit())):
            return False
        cells = self.column(column)
        if is_text:
            return len(set(cells)) == len(cells) and not any(map(is_number, cells))
        # Row numbers come first, and stay with their rows when those are sorted.
        return is_counter(sorted(cells, key=lambda c: (len(c), c)) if column == 0 else cells)


def matched_order(
    first: dict[str, list[str]], second: dict[str, list[str]], both: str
) -> list[int] | None:
    """Which of the second table's rows goes with each of the first's; None for the same order."""

    def doubt(names: tuple[str, str]) -> int:
        counters = is_counter(first[names[0]]) + is_counter(second[names[1]])
        return (2 if counters == 2 else 0) if names[0] == names[1] else (3 if counters else 1)

    for left, right in sorted(product(first, second), key=doubt):
        ours, theirs = first[left], second[right]
        if set(ours) != set(theirs):
            bare = _bare(ours), _bare(theirs)
            if sorted(bare[0]) == sorted(bare[1]):
                ours, theirs = bare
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
    if all(any(not is_counter(cells) for cells in ids.values()) for ids in (first, second)):
        log.warning("%s share no ids, so their rows are paired by position.", both)
    return None


def _bare(ids: list[str]) -> list[str]:
    """Less what a program may change in all of them: a prefix, a suffix, or zeros."""
    parts = [_NUMBERED.fullmatch(name) for name in ids]
    if all(parts) and len({(part[1], part[3]) for part in parts if part}) == 1:
        return [part[2] for part in parts if part]
    return (
        [name.rpartition(".")[0] or name for name in ids] if not any(map(is_number, ids)) else ids
    )


def as_numbers(sheet: Sheet, columns: list[int]) -> Array:
    """Those columns, with decimal commas read unless they could mark thousands."""
    table = [[row.cells[column] for column in columns] for row in sheet.rows]
    try:
        return np.array(table, np.float64)
    except ValueError:
        pass
    for row, cells in zip(sheet.rows, table, strict=True):
        if (bad := next((cell for cell in cells if not is_number(cell)), None)) is not None:
            raise InputError(f"{sheet.path}, line {row.line}: {bad!r} is not a number.")
    commas = [
        (r.line, c) for r, row in zip(sheet.rows, table, strict=True) for c in row if "," in c
    ]
    has_points = any("." in cell for cells in table for cell in cells)
    if has_points or all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for _, cell in commas):
        line, cell = commas[0]
        raise InputError(
            f"{sheet.path}, line {line}: the comma in {cell!r} may mark decimals or thousands; "
            "save the numbers with a decimal point and no grouping."
        )
    return np.array([[float(cell.replace(",", ".")) for cell in cells] for cells in table])
