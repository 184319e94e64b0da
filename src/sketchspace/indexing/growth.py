"""Letting searches see an update while it runs: its progress, and the photos read so far."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace

from sketchspace.common.jobs import Job, roughly
from sketchspace.common.work import Progress, silent
from sketchspace.features.describe import Describer
from sketchspace.indexing.choice import Choice, fitted
from sketchspace.indexing.publish import publish
from sketchspace.indexing.sample import Sample
from sketchspace.store.catalog.catalog import Catalog

FIRST_BATCH = 32
_SECONDS_BETWEEN, _MOST_SHARE_OF_TIME = 2.0, 0.1
# Until the end, a model is fitted only when its sample has become this many times larger.
_GROWTH_TO_REFIT = 4
# A pseudo-sketch costs as much as a photo, and these early ones will mostly be thrown away.
_FEWEST_PSEUDO_SKETCHES, _PHOTOS_A_PSEUDO_SKETCH = 8, 16
_SECONDS_WORTH_AN_ESTIMATE = 60
_LATER_STAGES_AS_FIRST = (2, 5.5)  # For small photos, and for busy ones.

log = logging.getLogger("sketchspace")


class Growth:
    """Decides when to publish a batch. Without `in_batches`, searches see only the progress."""

    def __init__(self, catalog: Catalog, progress: Progress, in_batches: bool) -> None:
        self._catalog, self.in_batches = catalog, in_batches
        self._job = progress if isinstance(progress, Job) else Job(progress)
        self._shown, self._files = catalog.photos.count(), catalog.scanned.listed()
        self._read, self._unshown, self._due = 0, 0, time.monotonic() + _SECONDS_BETWEEN

    def report(self, task: str, done: int, total: int) -> None:
        """A `Progress` that other processes can read too."""
        if total > FIRST_BATCH:
            last = self._job.status()
            left = last["seconds_left"] if last["task"] == task else None
            facts = {"task": task, "done": done, "total": total, "seconds_left": left}
            self._catalog.state.progress = facts | {
                "files": self._files if self.in_batches else None
            }
        self._job(task, done, total)

    def count_read(self, count: int, has_later_stages: bool) -> None:
        if self._read < FIRST_BATCH <= self._read + count:
            self._estimate(has_later_stages)
        self._read, self._unshown = self._read + count, self._unshown + count

    @property
    def is_due(self) -> bool:
        has_doubled = self._unshown >= max(self._shown, FIRST_BATCH)
        is_time = self._shown > 0 and time.monotonic() >= self._due
        return self.in_batches and (has_doubled or is_time)

    def show(self, choice: Choice, describer: Describer, change: Callable[[], bool]) -> Choice:
        """Publish a change of the photos, with a provisional model if the last one is outgrown."""
        catalog, start = self._catalog, time.monotonic()
        sketched = (self._shown + self._unshown) // _PHOTOS_A_PSEUDO_SKETCH
        sample = Sample(
            catalog, "scanned", choice.extractor, max(sketched, _FEWEST_PSEUDO_SKETCHES)
        )
        size = len(choice.entry.digests) if choice.entry else 0
        if len(sample.digests) >= _GROWTH_TO_REFIT * size or not choice.suits(sample):
            catalog.state.provisional = True
            choice = fitted(choice, sample, replace(describer, progress=silent), afresh=True)
            start = time.monotonic()
        choice = publish(catalog, choice, silent, change=change, more_to_come=True)
        self._shown, self._unshown, now = catalog.state.photos, 0, time.monotonic()
        self._due = now + max(_SECONDS_BETWEEN, (now - start) / _MOST_SHARE_OF_TIME)
        return choice

    def _estimate(self, has_later_stages: bool) -> None:
        if (left := self._job.status()["seconds_left"] or 0) >= _SECONDS_WORTH_AN_ESTIMATE:
            least, most = (roughly(times * left) for times in _LATER_STAGES_AS_FIRST)
            later = f" Refining them then takes from {least} to {most}, unless you give --quick."
            now = " Searches work meanwhile." * self.in_batches
            log.info(
                "Reading the photos will take %s.%s%s", roughly(left), later * has_later_stages, now
            )
