"""`Keeper`: runs updates in the background, as files change and as the owner asks."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from sketchspace.errors import InputError, SketchspaceError
from sketchspace.index import Index
from sketchspace.keeping.watching import changes
from sketchspace.keeping.worker import work

_SECONDS_IF_BUSY, _MOST_NOTES = 5, 20
_NO_PROGRESS = {"task": None, "done": 0, "total": 0, "seconds_left": None}

log = logging.getLogger("sketchspace")


class Keeper:
    """A wish interrupts the update in hand, which loses nothing, and is carried out by the next."""

    def __init__(self, folder: Path, features: str | None = None) -> None:
        self._folder, self._index, self._features = folder, Index(folder), features
        # Whether each folder is to be added or forgotten, and each pattern excluded or included.
        self._folders: dict[str, bool] = {}
        self._patterns: dict[str, bool] = {}
        self._changed, self._stop = threading.Condition(), threading.Event()
        self._is_due = self._is_paused = self._is_about_a_wish = False
        self._line: Connection | None = None
        self._progress: dict[str, Any] = _NO_PROGRESS
        self._error: str | None = None
        self._notes: list[str] = []
        self._threads = [threading.Thread(target=t, daemon=True) for t in (self._watch, self._run)]

    def __enter__(self) -> "Keeper":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        with self._changed:
            self._stop.set()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def status(self) -> dict[str, Any]:
        """The folders, with any that are still to come, and how the work stands."""
        known = self._known()
        with self._changed:
            listed = {folder["path"] for folder in known["folders"]}
            coming = [
                {"path": path, "photos": 0, "offline": False}
                for path, is_added in self._folders.items()
                if is_added and path not in listed
            ]
            state = "working" if self._line or self._is_due else "idle"
            return self._progress | {
                "state": "paused" if self._is_paused else state,
                "revision": known["revision"],
                "error": self._error,
                "notes": list(self._notes),
                "folders": [
                    f for f in known["folders"] + coming if self._folders.get(f["path"], 1)
                ],
                "excluded": sorted(
                    p for p in {*known["excluded"], *self._patterns} if self._patterns.get(p, True)
                ),
            }

    def add(self, folders: Iterable[Path]) -> None:
        paths, known = {f: os.path.realpath(f) for f in folders}, self._listed()
        for folder, path in paths.items():
            if path not in known and not os.path.isdir(path):  # noqa: PTH112 (it never raises)
                raise InputError(f"There is no folder at {folder}.")
        self._wish(self._folders, dict.fromkeys(paths.values(), True))

    def forget(self, folder: str) -> None:
        if folder not in (listed := self._listed()):
            raise InputError(f"{folder} is not one of the index's folders.")
        if listed == [folder] and self._known()["folders"]:
            raise InputError("An index needs a folder: add another before forgetting the last.")
        self._wish(self._folders, {folder: False})

    def exclude(self, pattern: str, is_excluded: bool) -> None:
        self._wish(self._patterns, {pattern: is_excluded})

    def pause(self, is_paused: bool) -> None:
        with self._changed:
            self._is_paused = is_paused
            self._tell("pause" if is_paused else "resume")
            self._changed.notify_all()

    def catch_up(self) -> None:
        with self._changed:
            self._is_due = True
            self._changed.notify_all()

    def _wish(self, wishes: dict[str, bool], new: dict[str, bool]) -> None:
        with self._changed:
            wishes |= new
            self._error = None
            self._tell("cancel")
            self.catch_up()

    def _tell(self, command: str) -> None:
        if self._line:
            with suppress(OSError):
                self._line.send(command)

    def _known(self) -> dict[str, Any]:
        with suppress(SketchspaceError):
            return {"revision": self._index.revision} | self._index.folders()
        return {"revision": None, "folders": [], "excluded": []}

    def _listed(self) -> list[str]:
        return [folder["path"] for folder in self.status()["folders"]]

    def _watch(self) -> None:
        for _ in changes(self._folder, self._stop):
            self.catch_up()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._stop.is_set() or (self._is_due and not self._is_paused)
                )
                if self._stop.is_set():
                    return
                sent = dict(self._folders), dict(self._patterns)
                self._line, theirs = multiprocessing.Pipe()
                self._is_due, self._notes = False, []
            outcome, message = self._update(self._options(*sent), self._line, theirs)
            with self._changed:
                self._line.close()
                self._line, self._progress = None, _NO_PROGRESS
                self._settle(outcome, message, *sent)
            if outcome == "busy":
                self._stop.wait(_SECONDS_IF_BUSY)

    def _settle(
        self, outcome: str, message: str | None, folders: dict[str, bool], patterns: dict[str, bool]
    ) -> None:
        # A wish that failed is told of until the next one, however many updates come between.
        if message or not self._error or not self._is_about_a_wish:
            self._error, self._is_about_a_wish = (
                message,
                outcome == "failed" and bool(folders or patterns),
            )
        if outcome in ("busy", "cancelled"):
            self._is_due = True
            return
        if outcome == "failed":
            log.warning("%s", message)
            self._is_due |= bool(folders or patterns) and bool(self._known()["folders"])
        else:
            self._features = None
        for wishes, sent in ((self._folders, folders), (self._patterns, patterns)):
            for name, _ in sent.items() & wishes.items():
                del wishes[name]

    def _options(
        self, folders: dict[str, bool], patterns: dict[str, bool]
    ) -> dict[str, Any] | None:
        """None if there is nothing to index."""
        known = self._known()
        listed, added = {f["path"] for f in known["folders"]}, [f for f in folders if folders[f]]
        options = {
            "add": added,
            "forget": [f for f in folders if not folders[f] and f in listed],
            "exclude": [p for p in patterns if patterns[p]],
            "include": [p for p in patterns if not patterns[p] and p in known["excluded"]],
            "features": self._features,
        }
        return options if listed or added else None

    def _update(
        self, options: dict[str, Any] | None, line: Connection, theirs: Connection
    ) -> tuple[str, str | None]:
        with theirs:
            if options is None:
                return "done", None
            context = multiprocessing.get_context("spawn")
            (worker := context.Process(target=work, args=(self._folder, options, theirs))).start()
        try:
            while not self._stop.is_set():
                if not line.poll(0.2):
                    continue
                kind, value = line.recv()
                if kind == "progress":
                    self._progress = value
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
