"""The collected pairs as a retraining found them, and how models fare on them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np
from scipy.stats import rankdata

from sketchspace.common.arrays import grouped_folds
from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows
from sketchspace.features.describe import Describer
from sketchspace.features.extractor import Extractor
from sketchspace.feedback.evidence import Evidence
from sketchspace.indexing.sample import Sample
from sketchspace.model.examples import RealPairs, pair_key
from sketchspace.model.projection import Projection
from sketchspace.model.protocol import Protocol
from sketchspace.model.training import fit
from sketchspace.model.validation import FOLDS, cross_validate
from sketchspace.search.ranking import any_busy, photo_scores
from sketchspace.search.sketch_query import described_sketches
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.work.pairs import Pairs

_DISTRACTORS = 2000

Learner = Callable[[Array], Projection]
"""Makes a projection that has seen no pair outside a mask."""


class Trial:
    """It reads the pairs once, so those added or deleted later make no difference to it."""

    def __init__(self, catalog: Catalog, extractor: Extractor, describer: Describer) -> None:
        self.sample = Sample(catalog, "photos", extractor)
        self._progress, self.extractor = describer.progress, self.sample.extractor
        self._blocks, photos = catalog.features.blocks(self.extractor), dict[bytes, Rows]()
        describer = replace(describer, reader=self.extractor)
        with Pairs.reading(catalog.home) as stored:
            pairs, self.withdrawn = list(stored), stored.withdrawn()
            digests = sorted({pair.digest for pair in pairs})
            contents = {digest: self._blocks.content_of(digest, whole=True) for digest in digests}
            departed = [stored.photo(d) for d, content in contents.items() if content is None]
        photos.update(zip(*describer.photos(departed), strict=True))
        photos |= {d: self._blocks.regions(c) for d, c in contents.items() if c}
        drawings, stages = describer.sketches([pair.sketch for pair in pairs])
        position = {digest: number for number, digest in enumerate(digests)}
        groups = np.array([position[pair.digest] for pair in pairs], int)
        self.real = RealPairs(stages, [photos[pair.digest] for pair in pairs], groups)
        self.numbers = [pair.id for pair in pairs]
        self.keys = list(map(pair_key, drawings, (pair.digest for pair in pairs)))
        others = self._blocks.lowest_hashes("photos", _DISTRACTORS)
        self._paired = [photos[digest] for digest in digests]
        self._distractors = [photo.id for photo in others if photo.digest not in photos]
        self.gallery = len(self._paired) + len(self._distractors)
        read = partial(described_sketches, may_be_several=any_busy(self.sample.photos))
        self._asked = list(describer.each(read, [p.sketch for p in pairs], "Reading sketches"))
        self._pseudo = self.sample.pseudo_sketches(describer)

    def learn(
        self, rows: Array, method: str = "SharedSubspace", settings: dict[str, Any] | None = None
    ) -> Projection:
        """Learn from some of the pairs, beside the index's pseudo-sketches."""
        projection = fit(
            self.extractor, method, self.real.where(rows), self._pseudo, settings or {}
        )
        return projection.adapted(self.sample.photos)

    def compare(self, before: Learner, tested: Array) -> Evidence:
        """Rank the photos of the `tested` pairs with `before` and with a new model.

        A third of them is held out at a time, and the new model learns from all other pairs.
        """
        rows, folds = np.flatnonzero(tested), []
        for fold in grouped_folds(self.real.groups[rows], FOLDS, seed=0):
            folds.append(np.isin(np.arange(len(tested)), rows[fold]))
        measure = partial(cross_validate, self._ranks, folds=folds, progress=self._progress)
        (old,) = measure([before], task="Measuring the current model")
        (new,) = measure([self.learn], task="Measuring the new model")
        groups = np.concatenate([self.real.groups[fold] for fold in folds])
        after, luck = np.hstack(new)
        return Evidence(np.hstack(old)[0], after, luck, groups, self.gallery)

    def _ranks(self, learn: Learner, held_out: Array) -> Array:
        """Two rows: each sketch's rank for its own photo, and its mean for the other held out."""
        gallery = chain(self._paired, map(self._blocks.regions, self._distractors))
        projection = learn(~held_out)
        asked = [sketch.part(projection) for sketch in compress(self._asked, held_out)]
        scores = photo_scores(projection, asked, gallery)
        protocol = Protocol.of(self.real.groups[held_out], self.gallery)
        own = protocol.partners.toarray()
        others, ranks = own.any(axis=0) & ~own, rankdata(-scores, axis=1)
        luck = (ranks * others).sum(axis=1) / np.maximum(others.sum(axis=1), 1)
        return np.array([protocol.ranks(scores.__getitem__), luck])
