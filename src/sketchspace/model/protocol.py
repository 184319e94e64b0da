"""A retrieval protocol: which gallery items are right for each query, and the measures of that.

`evaluate`, a study, training and retraining all measure through it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from sketchspace import metrics
from sketchspace.common.arguments import as_texts
from sketchspace.common.types import Array
from sketchspace.errors import InputError

ON_THE_FLY = ("m@A", "m@B")
CURVES = ("percentile", "reciprocal_rank")
STEPS = 20
"""The on-the-fly curves have a point for each twentieth of a sketch's strokes."""

Scores: TypeAlias = Callable[[slice], Array]
"""Some rows of a (queries, gallery) table, which need never be held whole."""


class Ranking(NamedTuple):
    """The scores of the queries, and of each one's `unfinished` stages in turn."""

    whole: Scores
    unfinished: Scores | None = None

    @classmethod
    def of(cls, table: Array, queries: int | None = None) -> "Ranking":
        """Any rows after the queries' are of unfinished stages."""
        return cls(table[:queries].__getitem__, table[queries:].__getitem__)


@dataclass(frozen=True)
class Protocol:
    """`partners` marks each query's own items, which acc@K looks for. MAP and P@K go by `labels`.

    Those are the queries' and the gallery's. A query with n `strokes` is also ranked after each of
    its first n - 1. `within_label`, only items with its label are searched.
    """

    partners: sparse.csr_array
    labels: tuple[Array, Array] | None = None
    strokes: Array | None = None
    within_label: bool = False

    @classmethod
    def of(cls, own: Array, size: int) -> "Protocol":
        """From the place of each query's partner in a gallery of that size."""
        places = np.arange(len(own)), own
        return cls(sparse.csr_array((np.ones(len(own), bool), places), (len(own), size)))

    def reversed(self) -> "Protocol":
        """The items with a partner, which come first, search the queries."""
        partners, labels = self.partners.T.tocsr(), self.labels and self.labels[::-1]
        turned = replace(self, partners=partners, labels=labels, strokes=None)
        return turned._asking(np.flatnonzero(partners.sum(axis=1)))

    def ranks(self, scores: Scores) -> Array:
        """Of each query's best partner, from 1."""
        blocks = ((table, self.partners[rows].toarray()) for rows, table in self.blocks(scores))
        return np.concatenate([metrics.match_ranks(*block) for block in blocks])

    def measured(self, ranking: Ranking, names: Sequence[str]) -> dict[str, Array]:
        """Each query's `rank` and measures, and any (queries, curves, steps) `curves`."""
        found = {"rank": (ranks := self.ranks(ranking.whole))}
        found |= {name: ranks <= _cutoff(name) for name in names if name.startswith("acc@")}
        if by_label := list(filter(needs_labels, names)):
            blocks = ((table, self.alike(rows)) for rows, table in self.blocks(ranking.whole))
            found |= metrics.by_query(blocks, by_label)
        if self.strokes is not None and ranking.unfinished and ON_THE_FLY[0] in names:
            found |= self._on_the_fly(self.strokes, ranks, ranking.unfinished)
        return found

    def chance(self, names: Iterable[str]) -> dict[str, float]:
        """Each measure's exact expectation under a random ranking."""
        found, sizes, own = {}, self.sizes(), self.partners.sum(axis=1)
        alike = own if self.labels is None else self._counts(self.alike)
        for name in names:
            cases = np.column_stack([alike if needs_labels(name) else own, sizes])
            cases, counts = np.unique(cases, axis=0, return_counts=True)
            each = [metrics.by_chance(name, *case) for case in cases.tolist()]
            found[name] = float(np.average(each, weights=counts))
        return found

    def why_not(self, name: str) -> str | None:
        """Why a measure would say nothing here, if every ranking gets the same value."""
        size = int(self.sizes().max())
        if name.startswith(("acc@", "p@")) and _cutoff(name) >= size:
            return f"only {size} item{'s are' if size > 1 else ' is'} searched"
        if needs_labels(name) and (self._counts(self.alike) == self.sizes()).all():
            return "all that is searched has the query's label"
        return None

    def sizes(self) -> Array:
        """How many items each query searches."""
        queries, size = self.partners.shape
        return self._counts(self._allowed) if self.within_label else np.full(queries, size)

    def alike(self, rows: slice) -> Array:
        assert self.labels is not None
        return metrics.relevance(self.labels[0][rows], self.labels[1])

    def blocks(self, scores: Scores) -> Iterator[tuple[slice, Array]]:
        for rows in metrics.row_blocks(*self.partners.shape):
            table = scores(rows)
            if self.within_label:
                table = np.where(self._allowed(rows), table, table.min() - 1)
            yield rows, table

    def first_results(self, scores: Scores, queries: Iterable[int], count: int) -> list[list[int]]:
        """For each of these queries. Among equal scores its partners come last, as in `ranks`."""
        found = []
        for rows in (slice(query, query + 1) for query in queries):
            order = np.lexsort((self.partners[rows].toarray()[0], -scores(rows)[0]))
            order = order[self._allowed(rows)[0, order]] if self.within_label else order
            found.append(order[:count].tolist())
        return found

    def _on_the_fly(self, strokes: Array, last: Array, scores: Scores) -> dict[str, Array]:
        """m@A and m@B are the exact areas under the two curves."""
        owners, ends = np.repeat(np.arange(len(strokes)), strokes - 1), strokes.cumsum()
        early = self._asking(owners).ranks(scores) if len(owners) else np.empty(0)
        ranks, sizes = np.insert(early, (strokes - 1).cumsum(), last), self.sizes().repeat(strokes)
        percentiles = 1 - (ranks - 1) / np.maximum(sizes - 1, 1)
        values = np.array([percentiles, 1 / ranks])
        areas = np.add.reduceat(values, ends - strokes, axis=1) / strokes
        undrawn = np.outer(strokes, np.arange(STEPS)[::-1]) // STEPS
        curves = values[:, ends[:, None] - 1 - undrawn].swapaxes(0, 1)
        return dict(zip(ON_THE_FLY, areas, strict=True)) | {"curves": curves}

    def _asking(self, queries: Array) -> "Protocol":
        labels = self.labels and (self.labels[0][queries], self.labels[1])
        return replace(self, partners=self.partners[queries], labels=labels)

    def _allowed(self, rows: slice) -> Array:
        return np.asarray(self.alike(rows) | self.partners[rows].toarray())

    def _counts(self, marked: Callable[[slice], Array]) -> Array:
        blocks = metrics.row_blocks(*self.partners.shape)
        return np.concatenate([marked(rows).sum(axis=1) for rows in blocks])


def metric_names(given: str | Iterable[str], has_labels: bool, partial: bool) -> tuple[str, ...]:
    """What a caller asks for, checked and in order. m@A and m@B come with `partial` alone."""
    texts = (name for text in as_texts(given, "metrics") for name in text.split(","))
    names = dict.fromkeys(name.strip().lower().replace("map@all", "map") for name in texts)
    known = {"", "pr", *(name.lower() for name in ON_THE_FLY if partial)}
    for name in (asked := tuple(name for name in names if name not in known)):
        if name in map(str.lower, ON_THE_FLY):
            raise InputError("m@A and m@B need --partial.")
        metrics.measure(name)
        if needs_labels(name) and not has_labels:
            raise InputError(f"{name} needs labels.")
    return asked


def needs_labels(name: str) -> bool:
    return not name.startswith(("acc@", "m@"))


def _cutoff(name: str) -> int:
    return int(name.partition("@")[2])
