"""The catalogue's sample: the photos with the lowest hashes, and their pseudo-sketches."""

import os
from functools import cached_property
from pathlib import Path
from typing import Literal

from sketchspace.features.describe import Describer
from sketchspace.features.extractor import Extractor, Regions
from sketchspace.model.examples import PSEUDO_SKETCHED_PHOTOS, SAMPLED_PHOTOS, PseudoSketches
from sketchspace.store.catalog import Catalog
from sketchspace.store.models import ModelEntry

# A small folder is quick to embed, and each of its photos adds directions of its own.
_SMALL_SAMPLE = 64
_MOST_DRIFT = 0.1


class Sample:
    """Photos that have features, in the order of `sample_order`."""

    def __init__(
        self,
        catalog: Catalog,
        among: Literal["scanned", "photos"],
        extractor: Extractor,
        size: int = SAMPLED_PHOTOS,
    ) -> None:
        self._catalog = catalog
        self._key = catalog.features.register(extractor)
        self._contents = catalog.features.lowest_hashes(among, self._key, size)
        self.digests = [content.digest for content in self._contents]

    @cached_property
    def photos(self) -> list[Regions]:
        return [self._catalog.features.regions(c.id, self._key) for c in self._contents]

    def has_drifted(self, entry: ModelEntry) -> bool:
        """Whether it differs enough from the sample of that model to be worth learning from."""
        changed = len(entry.digests ^ set(self.digests))
        if len(self.digests) < _SMALL_SAMPLE:
            return changed > 0
        return changed > _MOST_DRIFT * len(self.digests)

    def pseudo_sketches(self, root: Path, describer: Describer) -> PseudoSketches | None:
        """They are made from the files only where they are not stored yet."""
        stored, chosen = self._catalog.features, self._contents[:PSEUDO_SKETCHED_PHOTOS]
        width = self.photos[0].features.shape[1]
        rows = {c: stored.pseudo_sketches(c.id, self._key, width) for c in chosen}
        missing = [content for content, row in rows.items() if row is None]
        made = describer.pseudo_sketches([(root / os.fsdecode(c.path), c.digest) for c in missing])
        with self._catalog.transaction():
            for content, row in zip(missing, made, strict=True):
                if row is not None:
                    stored.add_pseudo_sketches(content.id, self._key, row)
                    rows[content] = row
        return PseudoSketches.of(self.photos, list(rows.values()))
