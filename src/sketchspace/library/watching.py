"""Noticing that files have changed, or that a disk has come or gone."""

import logging
import math
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sketchspace.errors import SketchspaceError
from sketchspace.imaging.io.folders import is_passed_over
from sketchspace.library.disks import identity_of
from sketchspace.library.folders import described
from sketchspace.library.source import SUFFIXES
from sketchspace.store.catalog.catalog import reading

_LOOK_SECONDS, _QUIET_MS, _LONGEST_BURST_MS = 2, 700, 30_000
# A network drive tells nobody of what other machines write to it.
_SECONDS_BETWEEN_SCANS, _SECONDS_IF_UNWATCHED = 3600, 300
_SECONDS_BETWEEN_POLLS = 30  # On WSL, watchfiles looks at every file instead of asking the system.
_FAILURES = OSError, RuntimeError, UnicodeError

log = logging.getLogger("sketchspace")


def changes(home: Path, stop: threading.Event) -> Iterator[None]:
    """Yield whenever the index in `home` may need an update, and first when watching begins."""
    disks = _Disks(home)
    while not stop.is_set():
        if not (before := disks.state()):
            stop.wait(_LOOK_SECONDS / 4)
            continue
        last = -math.inf
        for has_changed, seconds in _watch([p for p in before if before[p]], home.resolve(), stop):
            if disks.state() != before:
                break
            if has_changed or time.monotonic() >= last + seconds:
                last = time.monotonic()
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


def _watch(
    places: Sequence[Path], index: Path, stop: threading.Event
) -> Iterator[tuple[bool, int]]:
    """Every few seconds: whether files have changed, and how long to trust that they have not.

    It ends a while after watching has failed, so that it is tried again.
    """
    from watchfiles import watch

    notices = partial(
        watch,
        *places,
        watch_filter=partial(_matters, places, index),
        debounce=_LONGEST_BURST_MS,
        step=_QUIET_MS,
        stop_event=stop,
        rust_timeout=1000 * _LOOK_SECONDS,
        yield_on_timeout=True,
        poll_delay_ms=1000 * _SECONDS_BETWEEN_POLLS,
    )
    try:
        # Told to ignore permissions, watchfiles would hide the system's limit on watches too.
        for changed in notices(ignore_permission_denied=False) if places else ():
            yield bool(changed), _SECONDS_BETWEEN_SCANS
    except _FAILURES as error:
        log.warning("Cannot watch all the folders (%s); looking at them every 5 minutes.", error)
        yield True, _SECONDS_IF_UNWATCHED
        if isinstance(error, PermissionError):  # Such as of lost+found. The rest may be watched.
            with suppress(*_FAILURES):
                for changed in notices(ignore_permission_denied=True):
                    yield bool(changed), _SECONDS_IF_UNWATCHED
    again = time.monotonic() + _SECONDS_BETWEEN_SCANS
    while time.monotonic() < again and not stop.wait(_LOOK_SECONDS):
        yield False, _SECONDS_IF_UNWATCHED


def _matters(places: Sequence[Path], index: Path, change: object, name: str) -> bool:
    path = Path(name)
    top = max(filter(path.is_relative_to, places), default=path.parent)
    steps = (step for step in (path, *path.parents) if step.parent.is_relative_to(top))
    if any(is_passed_over(str(step.parent), step.name) for step in steps):
        return False
    if path.suffix.lower() in SUFFIXES:
        return True
    # What has gone may have been a folder. The index's own files change with every update.
    is_file = os.path.isfile(path)  # noqa: PTH113 (it never raises)
    return not is_file and index not in (path, path.parent) and not _is_temporary(path)


def _is_temporary(path: Path) -> bool:
    return path.name.endswith(("-wal", "-shm", "-journal", ".lock", ".tmp", "~"))
