"""The catalogue's sample: the photos with the lowest hashes, and their pseudo-sketches."""

from dataclasses import replace
from functools import cached_property

from sketchspace.common.disks import is_at_hand
from sketchspace.features.blocks import Rows
from sketchspace.features.describe import Describer, pseudo_rows
from sketchspace.features.extractor import Extractor
from sketchspace.indexing.files import to_describe
from sketchspace.model.examples import PSEUDO_SKETCHED_PHOTOS, SAMPLED_PHOTOS, PseudoSketches
from sketchspace.store.catalog.blocks import Among, Content
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.models import ModelEntry

# A small folder is quick to embed, and each of its photos adds directions of its own.
_SMALL_SAMPLE = 64
_MOST_DRIFT = 0.1
_SHARE_FOR_A_STAGE = 0.25


class Sample:
    """Described photos, in the order of `sample_order`. The first are `sketched`.

    They have all the blocks of its `extractor`: the latest stage that enough photos have reached.
    """

    def __init__(
        self,
        catalog: Catalog,
        among: Among,
        extractor: Extractor,
        sketched: int = PSEUDO_SKETCHED_PHOTOS,
    ) -> None:
        self._catalog, self._contents = catalog, list[Content]()
        for stage in extractor.stages():
            blocks = catalog.features.blocks(stage)
            contents = blocks.lowest_hashes(among, SAMPLED_PHOTOS)
            if len(contents) < _SHARE_FOR_A_STAGE * len(self._contents):
                break
            self.extractor, self._blocks, self._contents = stage, blocks, contents
        self._sketched = self._contents[: min(sketched, PSEUDO_SKETCHED_PHOTOS)]
        self.digests = [content.digest for content in self._contents]

    @cached_property
    def photos(self) -> list[Rows]:
        return [self._blocks.regions(content.id) for content in self._contents]

    def has_drifted(self, entry: ModelEntry) -> bool:
        """Whether it differs enough from the sample of that model to be worth learning from."""
        changed = len(entry.digests ^ set(self.digests))
        if len(self.digests) < _SMALL_SAMPLE:
            return changed > 0
        return changed > _MOST_DRIFT * len(self.digests)

    def pseudo_sketches(self, describer: Describer) -> PseudoSketches | None:
        """They are made from the files only where they are not stored yet."""
        rows = {content: self._blocks.pseudo_sketches(content.id) for content in self._sketched}
        catalog = self._catalog
        missing = [c for c in rows if rows[c] is None and is_at_hand(catalog.folders.file(c.path))]
        describer = replace(describer, reader=self.extractor)
        files = ((to_describe(catalog, photo), photo.digest) for photo in missing)
        made = describer.each(pseudo_rows, files, "Making pseudo-sketches", len(missing))
        for row, content in zip(made, missing, strict=True):
            if row is not None:
                with self._catalog.transaction():
                    self._blocks.add_pseudo_sketches(content.id, row)
                rows[content] = self._blocks.pseudo_sketches(content.id)
        return PseudoSketches.of(self.photos, rows.values())
