"""Formatting a table for HTML, CSV and LaTeX. Any text stays text."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from sketchspace.common.tables import csv_bytes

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

    @property
    def files(self) -> dict[str, bytes]:
        header = [f"{group}: {column}" for group in self.groups for column in self.columns]
        rows: list[list[object]] = [[self.heading.lower(), *header]]
        rows += [[name, *row] for name, row in self.rows.items()]
        name = f"tables/{self.name}"
        return {f"{name}.csv": csv_bytes(rows), f"{name}.tex": self.latex().encode()}

    def latex(self) -> str:
        span, groups = len(self.columns), self.groups
        rows = ([_latex_cell(*cell) for cell in self.cells(name)] for name in self.rows)
        spans = [rf"\multicolumn{{{span}}}{{c}}{{{_escaped(group)}}}" for group in groups]
        rules = [
            rf"\cmidrule(lr){{{2 + n * span}-{1 + (n + 1) * span}}}" for n in range(len(groups))
        ]
        lines = [
            r"% Needs \usepackage{booktabs}. With graphicx, a table that is too wide shrinks.",
            r"\begin{table}\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_escaped(self.caption)}}}\label{{tab:{self.name}}}\smallskip",
            r"\sbox0{%",
            rf"\begin{{tabular}}{{l{'r' * span * len(groups)}}}\toprule",
            " & ".join(["", *spans]) + r" \\" + "".join(rules),
            " & ".join([_escaped(self.heading), *[_escaped(c) for c in self.columns] * len(groups)])
            + r" \\\midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule\end{tabular}}",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox"
            r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\makebox[\linewidth]{\usebox0}",
            "\\end{table}\n",
        ]
        return "\n".join(lines)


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
