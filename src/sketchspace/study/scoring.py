"""Fitting a method on one split's training rows, and scoring it on the test rows."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from sketchspace import metrics
from sketchspace.common.types import Array
from sketchspace.features.describe import describing
from sketchspace.model.protocol import ON_THE_FLY, Protocol, Ranking, Scores, needs_labels
from sketchspace.model.training import train
from sketchspace.study.data import Views, class_members
from sketchspace.study.pictures import searched, stages_of
from sketchspace.study.rows import Row
from sketchspace.subspace import CCA3V, external
from sketchspace.subspace.linalg import PrincipalAxes

KEPT_VARIANCE = 0.95
CMC_RANKS = range(1, 51)


class Fit(NamedTuple):
    """Each direction's ranking, the seconds of fitting with any PCA, and the embedded items."""

    rankings: list[Ranking]
    seconds: float
    embedded: Sequence[Array] = ()


class Split:
    """Training and test rows. The PCA is fitted once, on the training rows, for all methods.

    `items` are the rows at which each view's test items first stand. The gallery of the first
    direction goes on with the `others`, which are places among the views' distractors.
    """

    def __init__(self, views: Views, trained: Array, tested: Array) -> None:
        self._views, self._trained, self.test = views, trained, views.where(tested)
        items, partners = self.test.items()
        self._firsts, self.items = items, [np.flatnonzero(tested)[first] for first in items]
        self._groups = [np.unique(self.test.groups, return_inverse=True)[1][i] for i in items]
        self.others = views.others_for(trained, tested)
        partners.resize(len(items[0]), len(items[1]) + len(self.others))
        forward = Protocol(partners)
        if views.labels is not None:
            asked, among = (views.labels[rows] for rows in self.items)
            if views.distractors:
                among = np.concatenate([among, np.asarray(views.distractors.labels)[self.others]])
            forward = replace(forward, labels=(asked, among))
        if views.unfinished:
            strokes = np.array([len(views.unfinished[row]) + 1 for row in self.items[0]])
            forward = replace(forward, strokes=strokes)
        self.protocols = forward, forward.reversed()

    @cached_property
    def train(self) -> Views:
        return self._views.where(self._trained)

    def pictures(self) -> tuple[list[Any], list[Any]]:
        """The files of the sketches, and of the photos that they search."""
        pairs, more = self._views.pairs, self._views.distractors
        others = [more.files[place] for place in self.others] if more else []
        return [pairs[r].sketch for r in self.items[0]], [
            pairs[r].photo for r in self.items[1]
        ] + others

    def fit(self, row: Row, estimator: Any) -> Fit:
        train, asked, seconds = self._reduced if row.pca else (self.train, self._asked, 0.0)
        if estimator is None:
            both = [asked[0] - train.a.mean(axis=0), asked[1] - train.b.mean(axis=0)]
        else:
            # An estimator embeds paired rows, so the shorter view repeats.
            longest = max(map(len, asked))
            views = [train.a, train.b, *(view[np.arange(longest) % len(view)] for view in asked)]
            labels = train.labels if isinstance(estimator, CCA3V) else train.classes()
            if row.is_own:  # It may write to what it is given.
                views, labels = [view.copy() for view in views], train.given_labels()
                labels = None if labels is None else labels.copy()
            start = time.perf_counter()
            external.fit(estimator, views[0], views[1], labels)
            seconds += time.perf_counter() - start
            both = list(external.embed(estimator, *views[2:]))
        size = len(self.test.a)
        queries, paired = (view[rows] for view, rows in zip(both, self._firsts, strict=True))
        stages, others = (view[size : len(given)] for view, given in zip(both, asked, strict=True))
        gallery = np.vstack([paired, others])

        def scores(asking: Array, among: Array) -> Scores:
            return lambda rows: row.compare(asking[rows], among)

        forward = Ranking(scores(queries, gallery), scores(stages, gallery))
        return Fit([forward, Ranking(scores(paired, queries))], seconds, (queries, gallery))

    def search(self) -> tuple[Fit, dict[str, Any]]:
        """As `train` and then `search` would, with what the model says of its training."""
        views, (sketches, files) = self._views, self.pictures()
        assert views.extractor
        pairs = [replace(pair, split=None) for pair in compress(views.pairs, self._trained)]
        model, count = train(pairs, features=views.extractor), len(sketches)
        sketches += (
            [one for sketch in sketches for one in stages_of(sketch)] if views.unfinished else []
        )
        with describing(model.extractor, len(sketches) + len(files)) as describer:
            found = searched(model, describer, sketches, files, *describer.photos(files))
        return Fit(found.rankings(count, len(self.items[1])), np.nan), model.training

    def maps(self, fit: Fit) -> list[float]:
        """MAP in each direction."""
        both = zip(self.protocols, fit.rankings, strict=True)
        return [float(each.measured(ranking, ["map"])["map"].mean()) for each, ranking in both]

    def measured(
        self, side: int, by_rank: Fit, by_label: Fit, measures: Sequence[str], in_full: bool
    ) -> dict[str, Any]:
        """Each measure's mean and, `in_full`, the ranks and how far each group moves that mean."""
        protocol, labelled = self.protocols[side], by_label.rankings[side]
        of_ranks = ["acc@1", "acc@10", *(name for name in measures if not needs_labels(name))]
        values = protocol.measured(by_rank.rankings[side], of_ranks)
        ranks = values.pop("rank")
        result: dict[str, Any] = {"cmc": [float(np.mean(ranks <= k)) for k in CMC_RANKS]}
        if protocol.labels is not None:
            values |= protocol.measured(labelled, ["map", *filter(needs_labels, measures), "pr"])
            del values["rank"]
            members = class_members(protocol.labels[0]).items()
            result["classes"] = {n: float(values["map"][m].mean()) for n, m in members if m.any()}
        result |= {name: each.mean(axis=0).tolist() for name, each in values.items()}
        if in_full:
            result["ranks"], result["shares"] = ranks.astype(int).tolist(), {}
            for name in (name for name, each in values.items() if each.ndim == 1):
                gaps = values[name] - values[name].mean()
                shares = np.bincount(self._groups[side], gaps) / len(gaps)
                if needs_labels(name):
                    shares += self._gallery_shares(side, labelled.whole, name)
                result["shares"][name] = shares.tolist()
        return result

    def chance(self, side: int, measures: Sequence[str]) -> dict[str, Any]:
        """The exact expectations of a random ranking, and why any measure is `lacking`."""
        protocol, cutoffs = self.protocols[side], [f"acc@{k}" for k in CMC_RANKS]
        names = ["acc@1", "acc@10", *["map"] * (protocol.labels is not None)]
        names += [name for name in measures if not (side and name in ON_THE_FLY)]
        found: dict[str, Any] = {"cmc": list(protocol.chance(cutoffs).values())}
        found["lacking"] = {name: why for name in names if (why := protocol.why_not(name))}
        return found | protocol.chance(names)

    def _gallery_shares(self, side: int, scores: Scores, name: str) -> Array:
        """A group also moves a measure by label by being in other queries' gallery."""
        protocol, asked, among = self.protocols[side], self._groups[side], self._groups[1 - side]
        shares = np.zeros(len(among))
        for rows, table in protocol.blocks(scores):
            without = metrics.leaving_each_out(table, protocol.alike(rows), name)[:, : len(among)]
            changes = without.mean(axis=1, keepdims=True) - without
            shares += (changes * (asked[rows, None] != among)).sum(axis=0)
        return np.bincount(among, shares - shares.mean()) / len(asked)

    @cached_property
    def _asked(self) -> list[Array]:
        """Each view's test rows, and then the unfinished sketches or the distractors."""
        stages, more = self._views.unfinished, self._views.distractors
        a = [self.test.a, *(stages[row] for row in self.items[0] if stages)]
        return [
            np.vstack(a),
            np.vstack([self.test.b, more.b[self.others]]) if more else self.test.b,
        ]

    @cached_property
    def _reduced(self) -> tuple[Views, list[Array], float]:
        start = time.perf_counter()
        train_a, test_a = _principal_scores(self.train.a, self._asked[0])
        train_b, test_b = _principal_scores(self.train.b, self._asked[1])
        train = replace(self.train, a=train_a, b=train_b)
        return train, [test_a, test_b], time.perf_counter() - start


def _principal_scores(train: Array, test: Array) -> tuple[Array, Array]:
    mean = train.mean(axis=0, dtype=np.float64)
    axes = PrincipalAxes.of(train - mean, KEPT_VARIANCE)
    return axes.scores, (test - mean) @ axes.basis()
