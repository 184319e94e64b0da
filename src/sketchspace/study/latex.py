"""Tables as LaTeX, with booktabs rules. Any text stays text."""

import unicodedata
from collections.abc import Sequence

_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''"},
    # After a row's end, a bracket or a star would be read as its option.
    **{"[": "{[}", "]": "{]}", "*": "{*}", "±": r"$\pm$", "×": r"$\times$", "→": r"$\to$"},
    **{"²": "$^2$", "–": "--", "—": "---", "ß": r"\ss{}", "ø": r"\o{}", "ł": r"\l{}", "’": "'"},
    **{
        "ℓ": r"$\ell$",
        "†": r"$\dagger$",
        "‡": r"$\ddagger$",
        "æ": r"\ae{}",
    },
    **{"≥": r"$\geq$", "≤": r"$\leq$"},
    **{"Ł": r"\L{}", "Ø": r"\O{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}"},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_GREEK_CAPITALS = "gamma delta theta lambda xi pi sigma phi psi omega".split()  # noqa: SIM905


def escaped(text: str) -> str:
    """It compiles with any engine: a character that the standard fonts lack becomes U+XXXX."""
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def table(
    caption: str,
    label: str,
    heading: str,
    groups: Sequence[str],
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
) -> str:
    """`groups` each span all of `columns`. The cells of `rows` are LaTeX already."""
    span = len(columns)
    spans = [rf"\multicolumn{{{span}}}{{c}}{{{escaped(group)}}}" for group in groups]
    rules = [rf"\cmidrule(lr){{{2 + n * span}-{1 + (n + 1) * span}}}" for n in range(len(groups))]
    lines = [
        r"% Needs \usepackage{booktabs}. With graphicx, a table that is too wide shrinks to fit.",
        r"\begin{table}\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escaped(caption)}}}\label{{tab:{label}}}\smallskip",
        r"\sbox0{%",
        rf"\begin{{tabular}}{{l{'r' * span * len(groups)}}}\toprule",
        " & ".join(["", *spans]) + r" \\" + "".join(rules),
        " & ".join([escaped(heading), *[escaped(c) for c in columns] * len(groups)])
        + r" \\\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule\end{tabular}}",
        r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
        r"\makebox[\linewidth]{\usebox0}",
        "\\end{table}\n",
    ]
    return "\n".join(lines)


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
