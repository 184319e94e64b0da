"""Noticing that files have changed, or that a disk has come or gone."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sketchspace.errors import SketchspaceError
from sketchspace.imaging.io.folders import is_passed_over
from sketchspace.imaging.sources import PHOTO_SUFFIXES
from sketchspace.library.disks import identity_of
from sketchspace.library.folders import described
from sketchspace.store.catalog.catalog import reading

_LOOK_SECONDS, _QUIET_MS, _LONGEST_BURST_MS = 2, 700, 30_000
# A network drive tells nobody of what other machines write to it.
_SECONDS_BETWEEN_SCANS, _SECONDS_IF_UNWATCHED = 3600, 300
_SUFFIXES = PHOTO_SUFFIXES | {".xmp"}

log = logging.getLogger("sketchspace")


def changes(home: Path, stop: threading.Event) -> Iterator[None]:
    """Yield whenever the index in `home` may need an update, and first when watching begins."""
    disks = _Disks(home)
    while not stop.is_set():
        if not (before := disks.state()):
            stop.wait(_LOOK_SECONDS / 4)
            continue
        due = 0.0
        for has_changed in _watch([p for p in before if before[p]], home.resolve(), stop):
            if disks.state() != before:
                break
            if has_changed or time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_SCANS
                yield


class _Disks:
    def __init__(self, home: Path) -> None:
        self._home, self._places, self._revision = home, list[Path](), ""

    def state(self) -> dict[Path, object]:
        """For each directory that may come and go: what it is, or None while it is not there."""
        with suppress(SketchspaceError), reading(self._home) as catalog:
            if (revision := catalog.state.revision or "") != self._revision:
                self._places, self._revision = (
                    list(map(Path, described(catalog)["disks"])),
                    revision,
                )
        return {place: identity_of(place) for place in self._places}


def _watch(places: Sequence[Path], index: Path, stop: threading.Event) -> Iterator[bool]:
    """Every few seconds, whether files have changed. It ends a while after watching has failed."""
    from watchfiles import watch

    try:
        if places:
            notices = watch(
                *places,
                watch_filter=partial(_matters, places, index),
                debounce=_LONGEST_BURST_MS,
                step=_QUIET_MS,
                stop_event=stop,
                rust_timeout=1000 * _LOOK_SECONDS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            yield from map(bool, notices)
    except (OSError, RuntimeError, UnicodeError) as error:
        log.warning("Cannot watch the folders (%s); trying again in 5 minutes.", error)
        yield True
    for _ in range(_SECONDS_IF_UNWATCHED // _LOOK_SECONDS):
        if stop.wait(_LOOK_SECONDS):
            return
        yield False


def _matters(places: Sequence[Path], index: Path, change: object, name: str) -> bool:
    path = Path(name)
    top = max(filter(path.is_relative_to, places), default=path.parent)
    steps = (step for step in (path, *path.parents) if step.parent.is_relative_to(top))
    if any(is_passed_over(str(step.parent), step.name) for step in steps):
        return False
    if path.suffix.lower() in _SUFFIXES:
        return True
    # What has gone may have been a folder. The index's own files change with every update.
    is_file = os.path.isfile(path)  # noqa: PTH113 (it never raises)
    return not is_file and index not in (path, path.parent) and not _is_temporary(path)


def _is_temporary(path: Path) -> bool:
    return path.name.endswith(("-wal", "-shm", "-journal", ".lock", ".tmp", "~"))
