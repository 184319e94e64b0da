"""One update: list the sources' files, read what has changed stage by stage, and publish it."""

import logging
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from sketchspace.common.work import Progress
from sketchspace.errors import DownloadError, InputError
from sketchspace.features.blocks import BOX
from sketchspace.features.describe import Describer, describing
from sketchspace.features.extractor import Reader
from sketchspace.imaging.io import metadata
from sketchspace.indexing import stages
from sketchspace.indexing.choice import choose, fitted
from sketchspace.indexing.details import publish_details
from sketchspace.indexing.growth import Growth
from sketchspace.indexing.previews import Previews
from sketchspace.indexing.publish import publish
from sketchspace.indexing.sample import Sample
from sketchspace.indexing.scan import Scan
from sketchspace.indexing.source import Source
from sketchspace.options import UpdateOptions
from sketchspace.store.catalog.blocks import Blocks, Content
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.folders import number_of
from sketchspace.store.catalog.photos import Difference
from sketchspace.store.thumbnails import Thumbnails, writing_thumbnails

log = logging.getLogger("sketchspace")


class Counts(NamedTuple):
    """Of photos."""

    photos: int
    added: int
    removed: int
    encoded: int
    skipped: int


def check_loss(what: str, lost: int, before: int, max_loss: float | None) -> None:
    """`max_loss` is in percent."""
    if max_loss is not None and 100 * lost > max_loss * before:
        raise InputError(
            f"{lost:,} of the {before:,} {what} would be lost, which is over the limit of "
            f"{max_loss:g}% (--max-loss); the index was left as it is."
        )


class Update:
    """The photos and items of any other source than these stay as they are.

    After the catalogue was `repaired`, every photo is embedded again.
    """

    def __init__(
        self,
        catalog: Catalog,
        sources: Sequence[Source],
        options: UpdateOptions,
        executor: Executor | None,
        progress: Progress,
        repaired: bool = False,
    ) -> None:
        self._catalog, self._sources, self._options = catalog, sources, options
        self._executor, self._progress, self._repaired = executor, progress, repaired
        with catalog.transaction():
            catalog.scanned.begin()
            for source in sources:
                source.list_files()
        self._untouched = catalog.folders.besides({source.name for source in sources})
        self._kept, self._before = catalog.scanned.kept(), catalog.photos.count()
        self._choice, self._auto = choose(catalog, options, self._can_read_all)
        self._growth = Growth(catalog, progress, in_batches=self._only_grows())
        self._difference: Difference | None = None
        self._added_early = 0

    def run(self) -> Counts:
        catalog = self._catalog
        with writing_thumbnails(catalog.home) as thumbnails:
            with catalog.unsynced():
                encoded = self._read(thumbnails)
            afresh = self._options.rebuild or self._repaired or bool(catalog.state.provisional)
            publish(catalog, self._choice, self._progress, change=self._finish, embed_all=afresh)
            thumbnails.keep_only(catalog.features.digests_in_use())
        for source in self._sources:
            source.clean_up()
        assert self._difference is not None
        added, removed, lost, _ = self._difference
        if 2 * lost > self._before and self._options.max_loss is None:
            log.info("%d of the index's %d photos have left it.", lost, self._before)
        skipped = len(catalog.scanned.skipped())
        return Counts(catalog.state.photos, self._added_early + added, removed, encoded, skipped)

    def _read(self, thumbnails: Thumbnails) -> int:
        """Make every stage's blocks, and fit the model. Return how many photos were encoded."""
        catalog, rebuild = self._catalog, self._options.rebuild
        with catalog.transaction():
            first, *later = map(catalog.features.blocks, self._passes())
            self._require_readable(first)
            if catalog.state.tried != metadata.VERSION:
                catalog.scanned.retry_skipped()
                catalog.state.tried = metadata.VERSION
            changed = catalog.scanned.compare(first, self._untouched, everything=rebuild)
            if rebuild and not self._kept:
                first.forget_pseudo_sketches()
        with self._describing(first.reader, changed) as describer:
            scan = Scan(catalog, previews := Previews(catalog, thumbnails), describer)
            encoded = scan.read_changed(changed, rebuild, partial(self._batch_read, describer))
            with catalog.transaction():
                for source in self._sources:
                    source.files_read()
            encoded += len(
                previews.catch_up(describer, self._sources, self._can_read) - scan.encoded
            )
            encoded += self._fill(first)
            if not first.lowest_hashes("scanned", 1):
                if changed:
                    raise InputError("None of the pictures can be read.")
                return 0
            if self._growth.in_batches and any(map(self._lacking, later)):
                self._choice = self._growth.show(self._choice, describer, self._change_all)
            encoded = max([encoded, *map(self._fill, later)])
            sample = Sample(catalog, "scanned", self._choice.extractor)
            afresh = rebuild or bool(catalog.state.provisional)
            self._choice = fitted(self._choice, sample, describer, afresh=afresh)
        return encoded

    def _passes(self) -> list[Reader]:
        """In batches, every photo gets a stage before any gets the next.

        The last stage always has a pass of its own, since an index can do without it.
        """
        own, *others = stages.readers_of(self._catalog, self._choice.extractor, self._options.words)
        if self._options.quick:
            return [own.stages()[0]]
        return [*(own.stages() if self._growth.in_batches else own.stages()[-2:]), *others]

    def _describing(self, reader: Reader, files: int) -> AbstractContextManager[Describer]:
        return describing(reader, files, self._executor, self._growth.report, caching=False)

    def _lacking(self, stage: Blocks) -> list[Content]:
        """The photos that lack a block: its stage is to come, or it has a new version."""
        lacking = stage.lacking("scanned", stage.reader.made)
        return [content for content in lacking if self._can_read(content.path)]

    def _fill(self, stage: Blocks) -> int:
        with self._describing(stage.reader, len(wanted := self._lacking(stage))) as describer:
            after_each = partial(self._show_if_due, describer)
            try:
                return stages.fill(self._catalog, stage, wanted, describer, after_each)
            except DownloadError as error:
                if stage.reader not in self._choice.extractor.stages()[2:]:
                    raise
                log.warning("%s Until then, busy photos are searched by rougher regions.", error)
                return 0

    def _batch_read(self, describer: Describer, count: int) -> None:
        self._growth.count_read(count, has_later_stages=describer.reader.stage == 0)
        self._show_if_due(describer)

    def _show_if_due(self, describer: Describer) -> None:
        """Other features can take over only once every photo on show has them."""
        if self._growth.is_due and (self._is_in_use or not self._blocks.lacking("photos", [BOX])):
            self._choice = self._growth.show(self._choice, describer, self._add_new)

    def _add_new(self) -> bool:
        """Show the photos that are surely new. Whatever has left waits for `_change_all`."""
        catalog, changed = self._catalog, False
        for source in self._sources:
            changed |= catalog.folders.publish(source.name, source.folders, only=False)
        added = catalog.photos.take_new(self._blocks, self._untouched)
        self._added_early += added
        for source in self._sources:
            changed |= source.publish_batch()
        changed |= self._auto.store(catalog)
        return publish_details(catalog, self._sources) or changed or added > 0

    def _change_all(self) -> bool:
        """It is done once, as soon as may be: after the first stage, or else at the end."""
        catalog, changed = self._catalog, False
        self._difference = difference = catalog.photos.take_scanned(self._blocks, self._untouched)
        check_loss("photos", difference.lost, self._before, self._options.max_loss)
        for source in self._sources:
            changed |= catalog.folders.publish(source.name, source.folders, only=True)
        for source in self._sources:
            changed |= source.publish(difference)
        catalog.features.expire_departed(at_once=self._options.rebuild)
        catalog.state.words = bool(catalog.state.words or self._options.words)
        changed |= self._auto.store(catalog)
        return publish_details(catalog, self._sources) or changed or any(difference)

    def _finish(self) -> bool:
        state = self._catalog.state
        was_unfinished = state.progress is not None and self._difference is not None
        state.progress, state.provisional = None, False
        return self._change_all() if self._difference is None else was_unfinished

    @property
    def _blocks(self) -> Blocks:
        return self._catalog.features.blocks(self._choice.extractor)

    @property
    def _is_in_use(self) -> bool:
        entry = self._choice.entry
        return self._catalog.state.model in (None, entry and entry.number)

    def _only_grows(self) -> bool:
        """Anything but more photos for the same model switches all at once, unless `auto` asks."""
        options = self._options
        is_atomic = options.rebuild or self._repaired or options.max_loss is not None
        is_atomic |= any(source.switches_at_once for source in self._sources)
        return not is_atomic and (
            self._is_in_use or not (options.features or options.model or options.backbone)
        )

    def _can_read(self, path: bytes) -> bool:
        return path not in self._kept and number_of(path) not in self._untouched

    def _can_read_all(self) -> bool:
        return not self._kept and not self._untouched

    def _require_readable(self, blocks: Blocks) -> None:
        """Other features can only be made from the files, and offline photos must not be lost."""
        if self._can_read_all() or (self._is_in_use and not self._kept):
            return
        for content in blocks.lacking("photos", [BOX]):
            if not self._can_read(content.path):
                raise stages.unreadable(self._catalog, content)
