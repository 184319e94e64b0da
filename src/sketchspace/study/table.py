"""One table, ready for HTML, CSV and LaTeX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from sketchspace.study import latex

_SYMBOLS = {"*": "*", "†": r"\dagger", "‡": r"\ddagger"}


@dataclass(frozen=True)
class Table:
    """`groups` are headings that each span all of `columns`, and `heading` is over the names.

    A cell may have a `spread` and a `mark`, and be `bold`; each is keyed by row and column.
    Column -1 is the row's name.
    """

    name: str
    caption: str
    groups: Sequence[str]
    columns: Sequence[str]
    rows: Mapping[str, Sequence[float | str]]
    style: str
    bold: set[tuple[str, int]] = field(default_factory=set)
    spreads: dict[tuple[str, int], float] = field(default_factory=dict)
    marks: dict[tuple[str, int], str] = field(default_factory=dict)
    heading: str = "Method"

    def cells(self, row: str) -> list[tuple[str, bool, str]]:
        """Each cell's text, whether it is bold, and its mark. The first is the row's name."""
        cells = []
        for column, value in enumerate([row, *self.rows[row]], start=-1):
            key = row, column
            text = (
                value if isinstance(value, str) else format(value, self.style).replace("nan", "-")
            )
            if not np.isnan(spread := self.spreads.get(key, np.nan)):
                text += f" ± {spread:{self.style}}"
            cells.append((text, key in self.bold, self.marks.get(key, "")))
        return cells

    def csv_rows(self) -> list[Sequence[object]]:
        header = [f"{group}: {column}" for group in self.groups for column in self.columns]
        return [[self.heading.lower(), *header], *([name, *row] for name, row in self.rows.items())]

    def latex(self) -> str:
        def cell(text: str, bold: bool, mark: str) -> str:
            number = rf"\textbf{{{latex.escaped(text)}}}" if bold else latex.escaped(text)
            return number + (rf"\rlap{{$^{_SYMBOLS[mark]}$}}" if mark else "")

        rows = [[cell(*each) for each in self.cells(name)] for name in self.rows]
        return latex.table(self.caption, self.name, self.heading, self.groups, self.columns, rows)
