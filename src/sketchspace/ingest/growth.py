"""Letting searches see an update while it runs: its progress, and what it has read so far."""

import json
import logging
import time
from collections.abc import Callable
from dataclasses import replace

from sketchspace.common.jobs import Job, roughly
from sketchspace.common.work import Progress, silent
from sketchspace.features.describe import Describer
from sketchspace.ingest.choice import Choice, fitted
from sketchspace.ingest.details import publish_details
from sketchspace.ingest.listing import Listing
from sketchspace.ingest.publish import publish
from sketchspace.ingest.sample import Sample
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.paths import common_root

FIRST_BATCH = 32
_SECONDS_BETWEEN, _MOST_SHARE_OF_TIME = 2.0, 0.1
# Until the end, a model is fitted only when its sample has become this many times larger.
_GROWTH_TO_REFIT = 4
# A pseudo-sketch costs as much as a photo, and these early ones will mostly be thrown away.
_FEWEST_PSEUDO_SKETCHES, _PHOTOS_A_PSEUDO_SKETCH = 8, 16
_SECONDS_WORTH_AN_ESTIMATE = 60
_LATER_STAGES_AS_FIRST = (2, 4.5)  # For small photos, and for busy ones.

log = logging.getLogger("sketchspace")


class Growth:
    """Without `in_batches`, searches see only the progress, and the caller publishes it all."""

    def __init__(
        self,
        catalog: Catalog,
        listing: Listing,
        choice: Choice,
        progress: Progress,
        in_batches: bool,
    ) -> None:
        self.choice, self.added = choice, 0
        self._catalog, self._listing, self._in_batches = catalog, listing, in_batches
        self._roots = listing.roots
        self._job = progress if isinstance(progress, Job) else Job(progress)
        self._shown, self._files = catalog.photos.count(), catalog.scanned.listed()
        self._read, self._unshown, self._due = 0, 0, time.monotonic() + _SECONDS_BETWEEN

    def report(self, task: str, done: int, total: int) -> None:
        """A `Progress` that other processes can read too."""
        if total > FIRST_BATCH:
            last = self._job.status()
            left = last["seconds_left"] if last["task"] == task else None
            facts = {"task": task, "done": done, "total": total, "seconds_left": left}
            files = {"files": self._files if self._in_batches else None}
            self._catalog.state.update(progress=json.dumps(facts | files))
        self._job(task, done, total)

    def read(self, describer: Describer, count: int) -> None:
        """So many more photos are stored. Show them, if it is time."""
        if self._read < FIRST_BATCH <= self._read + count:
            self._estimate(has_later_stages=describer.reader.stage is not None)
        self._read, self._unshown = self._read + count, self._unshown + count
        has_doubled = self._unshown >= max(self._shown, FIRST_BATCH)
        if self._in_batches and (has_doubled or (self._shown and self._is_due)):
            self.show(describer)

    def refined(self, describer: Describer) -> None:
        """A photo has more blocks. Show them, if it is time."""
        if self._in_batches and self._shown and self._is_due:
            self.show(describer)

    def show(self, describer: Describer, change_photos: Callable[[], bool] | None = None) -> None:
        """Publish the new photos, or make the caller's change."""
        catalog, start, choice = self._catalog, time.monotonic(), self.choice
        sketched = (self._shown + self._unshown) // _PHOTOS_A_PSEUDO_SKETCH
        sample = Sample(
            catalog, "scanned", choice.extractor, max(sketched, _FEWEST_PSEUDO_SKETCHES)
        )
        size = len(choice.entry.digests) if choice.entry else 0
        if len(sample.digests) >= _GROWTH_TO_REFIT * size or not choice.suits(sample):
            catalog.state.update(provisional=1)
            quiet, root = replace(describer, progress=silent), common_root(self._roots)
            choice, start = fitted(choice, sample, root, quiet, True), time.monotonic()
        change = change_photos or self._add_photos
        self.choice = publish(catalog, choice, silent, change_photos=change, more_to_come=True)
        self._shown, self._unshown, now = catalog.state["photos"], 0, time.monotonic()
        self._due = now + max(_SECONDS_BETWEEN, (now - start) / _MOST_SHARE_OF_TIME)

    @property
    def _is_due(self) -> bool:
        return time.monotonic() >= self._due

    def _add_photos(self) -> bool:
        moved = self._catalog.photos.replace_roots(self._roots)
        added = self._catalog.photos.take_new(self._catalog.features.of(self.choice.extractor))
        self.added += added
        return publish_details(self._catalog, self._listing) or moved or added > 0

    def _estimate(self, has_later_stages: bool) -> None:
        if (left := self._job.status()["seconds_left"] or 0) >= _SECONDS_WORTH_AN_ESTIMATE:
            least, most = (roughly(times * left) for times in _LATER_STAGES_AS_FIRST)
            later = f" Refining them then takes from {least} to {most}, unless you give --quick."
            now = " Searches work meanwhile." * self._in_batches
            log.info(
                "Reading the photos will take %s.%s%s", roughly(left), later * has_later_stages, now
            )
