"""What the text index is made from: two corpora of numbered documents, and which are stale."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from sketchspace.store.catalog.state import State
from sketchspace.store.database.rows import Tables

Corpus = Literal["items", "photos"]
"""Photos stand apart, so that no guess at a visitor's word can rest on a file's name."""
CORPORA: tuple[Corpus, ...] = ("items", "photos")

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Texts(NamedTuple):
    """A document in one language; in '' for its own. Each label and each code is a line.

    `names` are matched only whole.
    """

    language: str
    title: str
    labels: str
    description: str
    codes: str = ""
    link: str | None = None
    names: tuple[str, ...] = ()


class Documents(Tables):
    def count(self, corpus: Corpus) -> int:
        return self._db.count("items" if corpus == "items" else "details")

    def rows(self, corpus: Corpus, *, only_stale: bool = False) -> Iterator[tuple[int, Texts]]:
        """A document's rows follow one another."""
        table, number = ("item_texts", "item") if corpus == "items" else ("details", "id")
        stale = f"WHERE {number} IN (SELECT number FROM stale_texts WHERE corpus = '{corpus}')"
        for row in self._db.rows(f"{table} {stale * only_stale} ORDER BY {number}"):
            if corpus == "items":
                yield row[0], Texts(*row[1:])
            else:
                yield row[0], _of_photo(json.loads(row[4]), json.loads(row[12]), row[11] or "")

    def stale(self, corpus: Corpus) -> list[int]:
        return self._db.values("SELECT number FROM stale_texts WHERE corpus = ?", corpus)

    def mark_stale(self, corpus: Corpus, numbers: Iterable[int]) -> None:
        if corpus in State.of(self).text_files:
            self._db.insert("stale_texts", ((corpus, number) for number in numbers), "IGNORE")

    def name_file(self, corpus: Corpus, name: str | None) -> None:
        """Record the file that holds the corpus as it is now, or that none does."""
        state = State.of(self)
        state.text_files = {
            c: file for c, file in (state.text_files | {corpus: name}).items() if file
        }
        self._db.execute("DELETE FROM stale_texts WHERE corpus = ?", (corpus,))


def _of_photo(name: str, keywords: list[str], caption: str) -> Texts:
    """`name` has its folders too. "McQueen" is there both in parts and whole."""
    *folders, file = name.encode(errors="replace").decode().split("/")
    stem = file.rpartition(".")[0] or file
    title, labels = (
        "\n".join(dict.fromkeys([*lines, *(_CAMEL_CASE.sub(" ", line) for line in lines)]))
        for lines in ([stem], [*folders, *keywords])
    )
    return Texts("", title, labels, caption, names=(file,) * bool(file))
