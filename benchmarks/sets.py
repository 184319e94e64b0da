"""The real sets as feature arrays, so that many splits can be learned without re-reading them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.common import DATA
from sketchspace.datasets import read_pairs
from sketchspace.features.describe import describing
from sketchspace.features.registry import make_extractor
from sketchspace.metrics import match_ranks, relevance
from sketchspace.model.examples import (
    PSEUDO_SKETCHED_PHOTOS,
    PseudoSketches,
    RealPairs,
    sample_order,
)
from sketchspace.model.scoring import score_table

PAPER_SETS = ("shoes", "chairs")
TRAINING_SETS = (*PAPER_SETS, "chairs-v2-train")


@dataclass
class Described:
    pairs: list
    real: RealPairs
    queries: list
    digests: np.ndarray
    pseudo: list
    extractor: object

    @property
    def official_test(self):
        return np.array([pair.split == "test" for pair in self.pairs])

    def gallery(self, rows):
        """The first of `rows` for each photo among them."""
        return np.flatnonzero(rows)[np.unique(self.real.groups[rows], return_index=True)[1]]

    def pseudo_sketches(self, rows):
        """What an index of these rows' photos would learn from."""
        gallery = self.gallery(rows)
        sample = gallery[sample_order(self.digests[gallery].tolist())]
        made = [self.pseudo[group] for group in self.real.groups[sample[:PSEUDO_SKETCHED_PHOTOS]]]
        return PseudoSketches.of([self.real.regions[row] for row in sample], made)

    def asked(self, rows):
        return [self.queries[row] for row in np.flatnonzero(rows)]

    def scores(self, projection, rows, queries=None):
        photos = [self.real.regions[row] for row in self.gallery(rows)]
        asked = self.asked(rows) if queries is None else queries
        return score_table(projection.adapted(photos), asked, photos)

    def accuracy(self, scores, rows, k=1):
        groups = self.real.groups[rows]
        return 100 * np.mean(match_ranks(scores, relevance(groups, np.unique(groups))) <= k)


@cache
def described(name, features="shape", backbone=None, pseudo=True):
    pairs, extractor = read_pairs(DATA / name), make_extractor(features, backbone)
    files = list(dict.fromkeys(pair.photo for pair in pairs))
    groups = np.array([files.index(pair.photo) for pair in pairs])
    sketches = [pair.sketch for pair in pairs]
    with describing(extractor, len(pairs)) as describer:
        digests, photos = describer.photos(files)
        real = RealPairs(describer.sketches(sketches)[1], [photos[g] for g in groups], groups)
        made = list(describer.pseudo_sketches(list(zip(files, digests, strict=True)) * pseudo))
        return Described(
            pairs,
            real,
            describer.queries(sketches),
            np.array(digests, object)[groups],
            made,
            extractor,
        )
