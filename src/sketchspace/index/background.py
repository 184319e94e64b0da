"""The background indexer: it runs updates as files change, and as the owner changes the folders.

Each update has a process of its own, which can have a low priority, and gives its memory back.
"""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

from typing_extensions import TypedDict

from sketchspace.common.jobs import Job
from sketchspace.common.work import showing_downloads
from sketchspace.errors import BusyError, CancelledError, SketchspaceError
from sketchspace.index.index import Index
from sketchspace.indexing.scan import SKIPPED
from sketchspace.library.folders import FolderInfo
from sketchspace.library.watching import changes
from sketchspace.store.catalog.catalog import reading

__all__ = ["BackgroundIndexer", "Status", "changes"]

_SECONDS_IF_BUSY, _MOST_NOTES, _MOST_SKIPPED = 5, 20, 200
_NICENESS, _BELOW_NORMAL = 10, 0x4000

log = logging.getLogger("sketchspace")


class Skipped(TypedDict):
    """A file that cannot be read."""

    path: str
    reason: str


class Status(TypedDict):
    """How indexing stands, the first `skipped` files, and the folders as the owner left them."""

    state: Literal["idle", "working", "paused"]
    task: str | None
    done: int
    total: int
    seconds_left: float | None
    revision: str | None
    error: str | None
    notes: list[str]
    skipped: list[Skipped]
    skipped_count: int
    in_cloud: int
    folders: list[FolderInfo]
    excluded: list[str]


class BackgroundIndexer:
    """A change of the folders is saved at once. It interrupts the update in hand, at no loss."""

    def __init__(self, home: Path, features: str | None = None) -> None:
        self._home, self._index, self._features = home, Index(home), features
        self._changed, self._stop = threading.Condition(), threading.Event()
        self._is_due, self._is_paused = True, False
        self._ahead, self._fetch = 0, False
        self._line: Connection | None = None
        self._progress = Job().status()
        self._error: str | None = None
        self._notes: list[str] = []
        self._threads = [threading.Thread(target=t, daemon=True) for t in (self._watch, self._run)]

    def __enter__(self) -> "BackgroundIndexer":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        with self._changed:
            self._stop.set()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def status(self) -> Status:
        with self._changed:  # First, so that "idle" never comes with the folders of before.
            is_working, progress = bool(self._line or self._is_due), self._progress
        revision, folders, excluded = None, list[FolderInfo](), list[str]()
        skipped, count, in_cloud = list[Skipped](), 0, 0
        with suppress(SketchspaceError):
            with reading(self._home, searchable=False) as catalog:
                count = len(reasons := catalog.scanned.skipped())
                skipped = [
                    Skipped(path=catalog.folders.shown(path), reason=reasons[path])
                    for path in list(reasons)[:_MOST_SKIPPED]
                ]
            listed = self._index.folders()
            folders, excluded, in_cloud = listed["folders"], listed["excluded"], listed["in_cloud"]
            revision = self._index.revision
        return Status(
            state="paused" if self._is_paused else "working" if is_working else "idle",
            task=progress["task"],
            done=progress["done"],
            total=progress["total"],
            seconds_left=progress["seconds_left"],
            revision=revision,
            error=self._error,
            notes=self._notes,
            skipped=skipped,
            skipped_count=count,
            in_cloud=in_cloud,
            folders=folders,
            excluded=excluded,
        )

    def change_folders(self, **options: Any) -> None:
        """As `Index.change_folders` takes them."""
        self._index.change_folders(**options)
        with self._changed:
            self._error = None
            self._tell("cancel")
            self.catch_up()

    def fetch(self) -> None:
        """Download and index the photos that are now only in the cloud."""
        with self._changed:
            self._fetch = True
            self._tell("cancel")
            self.catch_up()

    def pause(self, is_paused: bool) -> None:
        with self._changed:
            self._is_paused = is_paused
            self._tell("pause" if is_paused else "resume")
            self._changed.notify_all()

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Stop the update in hand so that the block can write to the index, and then go on."""
        try:
            with self._changed:
                self._ahead += 1
                self._changed.wait_for(lambda: self._line is None)
            yield
        finally:
            with self._changed:
                self._ahead -= 1
                self._changed.notify_all()

    def catch_up(self) -> None:
        with self._changed:
            self._is_due = True
            self._changed.notify_all()

    def _tell(self, command: str) -> None:
        if self._line:
            with suppress(OSError):
                self._line.send(command)

    def _watch(self) -> None:
        for _ in changes(self._home, self._stop):
            self.catch_up()

    def _may_begin(self) -> bool:
        return self._is_due and not self._is_paused and not self._ahead

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stop.is_set() or self._may_begin())
                if self._stop.is_set():
                    return
                self._line, theirs = multiprocessing.Pipe()
                self._is_due, self._notes = False, []
                options, self._fetch = {"features": self._features, "fetch": self._fetch}, False
            outcome, message = self._update(self._line, theirs, options)
            with self._changed:
                self._line.close()
                self._line, self._progress, self._error = None, Job().status(), message
                if outcome in ("busy", "cancelled"):
                    self._is_due, self._fetch = True, self._fetch or bool(options["fetch"])
                self._changed.notify_all()
            if outcome == "failed":
                log.warning("%s", message)
            elif outcome == "done":
                self._features = None
            elif outcome == "busy":
                self._stop.wait(_SECONDS_IF_BUSY)

    def _update(
        self, line: Connection, theirs: Connection, options: dict[str, Any]
    ) -> tuple[str, str | None]:
        with theirs:
            if not any(self._home.glob("*.sqlite")):
                return "waiting for a folder", None
            arguments = self._home, options, theirs
            worker = multiprocessing.get_context("spawn").Process(target=_work, args=arguments)
            worker.start()
        try:
            while not (self._stop.is_set() or self._ahead):
                if not line.poll(0.2):
                    continue
                kind, value = line.recv()
                if kind == "progress":
                    self._progress = value
                elif kind == "skipped":  # The status lists them from the catalogue.
                    log.warning("%s", value)
                elif kind == "note":
                    log.warning("%s", value)
                    self._notes = [*self._notes, value][-_MOST_NOTES:]
                else:
                    worker.join(_SECONDS_IF_BUSY)
                    return kind, value
            return "cancelled", None
        except (EOFError, OSError):
            return "failed", "Indexing has stopped, perhaps for lack of memory."
        finally:
            worker.kill()
            worker.join()


class _Parent(logging.Handler):
    """A worker's line to the indexer, which gets its warnings too."""

    def __init__(self, line: Connection) -> None:
        super().__init__(logging.WARNING)
        self._line, self._sending = line, threading.Lock()
        self.job = Job(lambda *_: self.tell("progress", self.job.status()))

    def tell(self, kind: str, value: object) -> None:
        with self._sending, suppress(OSError):
            self._line.send((kind, value))

    def emit(self, record: logging.LogRecord) -> None:
        self.tell("skipped" if record.msg == SKIPPED else "note", record.getMessage())

    def obey(self) -> None:
        """Its commands are "pause", "resume" and "cancel"."""
        with suppress(EOFError, OSError):
            while True:
                getattr(self.job, self._line.recv())()
        os._exit(1)  # The parent has gone. An update may be killed at any point.


def _work(home: Path, options: dict[str, Any], line: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    _lower_priority()
    logging.getLogger("sketchspace").handlers = [parent := _Parent(line)]
    threading.Thread(target=parent.obey, daemon=True).start()
    try:
        with showing_downloads(parent.job):
            Index(home).update(progress=parent.job, **options)
        parent.tell("done", None)
    except CancelledError:
        parent.tell("cancelled", None)
    except BusyError as error:
        parent.tell("busy", str(error))
    except (SketchspaceError, OSError) as error:
        parent.tell("failed", str(error))


def _lower_priority() -> None:
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL)
    else:
        with suppress(OSError):
            os.nice(_NICENESS)
