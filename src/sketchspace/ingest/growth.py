"""Letting searches see an update while it runs: its progress, and the new photos read so far."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sketchspace.common.jobs import Job
from sketchspace.common.work import Progress, silent
from sketchspace.features.describe import Describer
from sketchspace.ingest.choice import Choice, fitted
from sketchspace.ingest.publish import publish
from sketchspace.ingest.sample import Sample
from sketchspace.model.examples import SAMPLED_PHOTOS
from sketchspace.store.catalog import Catalog
from sketchspace.store.paths import common_root

FIRST_BATCH = 32
_SECONDS_BETWEEN, _MOST_SHARE_OF_TIME = 2.0, 0.1
# Until the end, a model is fitted only when the photos have become this many times more.
_GROWTH_TO_REFIT = 4
# A pseudo-sketch costs as much as a photo, and these early ones will mostly be thrown away.
_FEWEST_PSEUDO_SKETCHES, _PHOTOS_A_PSEUDO_SKETCH = 8, 16


class Growth:
    """Without `in_batches`, searches see only the progress, and the caller publishes it all."""

    def __init__(
        self,
        catalog: Catalog,
        roots: Sequence[Path],
        choice: Choice,
        progress: Progress,
        in_batches: bool,
    ) -> None:
        self.choice, self.added = choice, 0
        self._catalog, self._roots, self._in_batches = catalog, roots, in_batches
        self._job = progress if isinstance(progress, Job) else Job(progress)
        self._shown, self._files = catalog.photos.count(), catalog.scanned.listed()
        self._fitted_at = len(choice.entry.digests) if choice.entry and choice.model else 0
        if self._fitted_at == SAMPLED_PHOTOS and not catalog.state["provisional"]:
            self._fitted_at = self._files
        self._unshown, self._due = 0, time.monotonic() + _SECONDS_BETWEEN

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
        self._unshown += count
        photos = self._shown + self._unshown
        has_doubled = self._unshown >= max(self._shown, FIRST_BATCH)
        if not self._in_batches or not (has_doubled or (self._shown and self._is_due)):
            return
        if _GROWTH_TO_REFIT * self._fitted_at <= min(photos, _GROWTH_TO_REFIT * SAMPLED_PHOTOS):
            pseudo = max(_FEWEST_PSEUDO_SKETCHES, photos // _PHOTOS_A_PSEUDO_SKETCH)
            sample = Sample(self._catalog, "scanned", self.choice.extractor, sketched=pseudo)
            self._catalog.state.update(provisional=1)
            quiet, root = replace(describer, progress=silent), common_root(self._roots)
            self.choice, self._fitted_at = fitted(self.choice, sample, root, quiet, True), photos
        self._show()

    def refined(self) -> None:
        """A photo has more blocks. Show them, if it is time."""
        if self._in_batches and self._shown and self._is_due:
            self._show()

    @property
    def _is_due(self) -> bool:
        return time.monotonic() >= self._due

    def _show(self) -> None:
        catalog, start = self._catalog, time.monotonic()

        def add_photos() -> bool:
            moved = catalog.photos.replace_roots(self._roots)
            added = catalog.photos.take_new(catalog.features.of(self.choice.extractor))
            self.added, self._shown, self._unshown = self.added + added, self._shown + added, 0
            return moved or added > 0

        self.choice = publish(
            catalog, self.choice, silent, change_photos=add_photos, more_to_come=True
        )
        now = time.monotonic()
        self._due = now + max(_SECONDS_BETWEEN, (now - start) / _MOST_SHARE_OF_TIME)
