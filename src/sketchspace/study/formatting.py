"""Formatting a table for HTML, CSV and LaTeX. Any text stays text."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise, product
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from sketchspace.common.tables import csv_bytes
from sketchspace.model.protocol import needs_labels

TEMPLATES = Environment(loader=PackageLoader("sketchspace.study"), autoescape=True)

_LETTERS = dict(zip("ßøØłŁæÆœŒ", ("ss", "o", "O", "l", "L", "ae", "AE", "oe", "OE"), strict=True))
_MATHS = {"±": "pm", "×": "times", "→": "to", "ℓ": "ell", "≥": "geq", "≤": "leq"}
_SPECIAL = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After a row's end, a bracket or a star would be read as its option.
    **{character: f"{{{character}}}" for character in "[]*"},
    **{character: f"\\{name}{{}}" for character, name in _LETTERS.items()},
    **{character: f"$\\{name}$" for character, name in _MATHS.items()},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''", "’": "'"},
    **{"²": "$^2$", "–": "--", "—": "---", "†": r"$\dagger$", "‡": r"$\ddagger$"},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_GREEK_CAPITALS = "gamma delta theta lambda xi pi sigma phi psi omega".split()  # noqa: SIM905
_SYMBOLS = {"*": "*", "†": r"\dagger", "‡": r"\ddagger"}


@dataclass(frozen=True)
class Table:
    """`groups` are headings that each span all of `columns`, and `heading` is over the names.

    A cell may have a `spread` and a `mark`, and be `bold`; each is keyed by row and column.
    Column -1 is the row's name. The rows have no cells for the groups and columns that are
    `absent`. Columns in `percent` are shown so, but stay fractions in CSV.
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
    absent: Collection[tuple[str, str]] = ()
    percent: Collection[str] = ()

    @property
    def layout(self) -> list[tuple[str, str]]:
        """Each cell's group and column."""
        return [place for place in product(self.groups, self.columns) if place not in self.absent]

    def headings(self) -> dict[str, list[str]]:
        """Each group's columns, as they are shown."""
        found: dict[str, list[str]] = {}
        for group, column in self.layout:
            found.setdefault(group, []).append(column + " (%)" * (column in self.percent))
        return found

    def plain(self) -> Iterator[list[list[str]]]:
        """For each group, its heading line and its rows, without spreads or marks."""
        bare, start = replace(self, spreads={}), 1
        for group, titles in self.headings().items():
            cells = ([text for text, *_ in bare.cells(row)] for row in self.rows)
            yield [[group, *titles], *([c[0], *c[start : start + len(titles)]] for c in cells)]
            start += len(titles)

    def html(self) -> str:
        return TEMPLATES.get_template("table.html").render(table=self)

    def cells(self, row: str) -> list[tuple[str, bool, str]]:
        """Each cell's text, whether it is bold, and its mark. The first is the row's name."""
        cells, layout = [], self.layout
        for column, value in enumerate([row, *self.rows[row]], start=-1):
            key = row, column
            is_percent = column >= 0 and layout[column][1] in self.percent
            scale, style = (100, ".1f") if is_percent else (1, self.style)
            text = (
                value if isinstance(value, str) else f"{scale * value:{style}}".replace("nan", "-")
            )
            if not np.isnan(spread := self.spreads.get(key, np.nan)):
                text += f" ± {scale * spread:{style}}"
            cells.append((text, key in self.bold, self.marks.get(key, "")))
        return cells

    @property
    def files(self) -> dict[str, bytes]:
        header = [f"{group}: {column}" for group, column in self.layout]
        rows: list[list[object]] = [[self.heading.lower(), *header]]
        rows += [[name, *row] for name, row in self.rows.items()]
        name = f"tables/{self.name}"
        return {f"{name}.csv": csv_bytes(rows), f"{name}.tex": self.latex().encode()}

    def latex(self) -> str:
        headings = self.headings()
        titles = [_escaped(title) for titles in headings.values() for title in titles]
        starts = accumulate(map(len, headings.values()), initial=2)
        rows = ([_latex_cell(*cell) for cell in self.cells(name)] for name in self.rows)
        spans = [rf"\multicolumn{{{len(c)}}}{{c}}{{{_escaped(g)}}}" for g, c in headings.items()]
        rules = [rf"\cmidrule(lr){{{start}-{after - 1}}}" for start, after in pairwise(starts)]
        lines = [
            r"% Needs \usepackage{booktabs}. With graphicx, a table that is too wide shrinks.",
            r"\begin{table}\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_escaped(self.caption)}}}\label{{tab:{self.name}}}\smallskip",
            r"\sbox0{%",
            rf"\begin{{tabular}}{{l{'r' * len(titles)}}}\toprule",
            " & ".join(["", *spans]) + r" \\" + "".join(rules),
            " & ".join([_escaped(self.heading), *titles]) + r" \\\midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule\end{tabular}}",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox"
            r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\makebox[\linewidth]{\usebox0}",
            "\\end{table}\n",
        ]
        return "\n".join(lines)


class Measured(dict[str, Any]):
    """Figures by name. A notebook shows them as their main table."""

    def __init__(self, figures: Mapping[str, Any], table: Table) -> None:
        super().__init__(figures)
        self.table = table

    def latex(self) -> str:
        """The main table, for a document that loads booktabs."""
        return self.table.latex()

    def _repr_html_(self) -> str:
        return self.table.html()


def metric_title(metric: str) -> str:
    return metric.replace("map", "MAP").replace("p@", "P@")


def is_percent(metric: str) -> bool:
    """As papers give them: accuracies, m@A and m@B are, and MAP and P@K are not."""
    return not needs_labels(metric)


def measures_table(
    name: str, caption: str, cells: Mapping[str, Mapping[tuple[str, str], float]]
) -> Table:
    """From each row's values by group and metric."""
    places = list(next(iter(cells.values())))
    groups = list(dict.fromkeys(group for group, _ in places))
    titles = {metric: metric_title(metric) for _, metric in places}
    layout = [place for place in product(groups, titles) if place in places]
    rows = {row: [values[place] for place in layout] for row, values in cells.items()}
    absent = {(g, titles[m]) for g, m in product(groups, titles) if (g, m) not in places}
    percent = {titles[metric] for metric in filter(is_percent, titles)}
    return Table(
        name, caption, groups, list(titles.values()), rows, ".3f", absent=absent, percent=percent
    )


def _latex_cell(text: str, bold: bool, mark: str) -> str:
    number = rf"\textbf{{{_escaped(text)}}}" if bold else _escaped(text)
    return number + (rf"\rlap{{$^{_SYMBOLS[mark]}$}}" if mark else "")


def _escaped(text: str) -> str:
    """It compiles with any engine: a character that the standard fonts lack becomes U+XXXX."""
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _character(character: str) -> str:
    if character in _SPECIAL or (character.isascii() and character.isprintable()):
        return _SPECIAL.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    name = unicodedata.name(character, "").lower().replace("lamda", "lambda").split()
    if "α" <= character <= "ω" and len(name) == 4 and name[3] != "omicron":
        return f"$\\{name[3]}$"
    if "Α" <= character <= "Ω" and name[3:] and name[3] in _GREEK_CAPITALS:
        return f"$\\{name[3].title()}$"
    return f"U+{ord(character):04X}"
