"""A retraining's progress and verdict, where any worker and a reloaded page can find them."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sketchspace.common.files import write_atomically
from sketchspace.common.jobs import Job
from sketchspace.errors import BusyError, SketchspaceError
from sketchspace.index import Index, Retraining
from sketchspace.web.settings import stopping

_IDLE: dict[str, Any] = {"task": None, "done": 0, "total": 0, "seconds_left": None}
_NO_VERDICT = {"outcome": None, "error": None}


class Retrainer:
    def __init__(self, index: Index, shared: Path) -> None:
        self._index, self._note, self._lock = index, shared / "retraining.json", shared / "lock"

    def run(self) -> Retraining:
        try:
            with FileLock(self._lock, timeout=0.3):
                self._write()
                try:
                    outcome = self._index.retrain(
                        progress=(job := Job(lambda *_: self._report(job)))
                    )
                except SketchspaceError as error:
                    self._write(error=str(error))
                    raise
                self._write(outcome=asdict(outcome))
                return outcome
        except Timeout:
            raise BusyError("A retraining is under way already.") from None

    def activity(self) -> dict[str, Any]:
        try:
            with FileLock(self._lock, timeout=0.1):
                return self._read() | _IDLE | {"running": False}
        except Timeout:
            return self._read() | {"running": True}

    def forget(self) -> None:
        """After a change of the model or the pairs, the last verdict would mislead."""
        with suppress(Timeout), FileLock(self._lock, timeout=0.1):
            self._note.unlink(missing_ok=True)

    def _report(self, job: Job) -> None:
        if stopping.is_set():
            raise BusyError("The server is stopping, so nothing changed.")
        self._write(**{name: job.status()[name] for name in _IDLE})

    def _read(self) -> dict[str, Any]:
        with suppress(OSError):
            return dict(json.loads(self._note.read_bytes()))
        return _IDLE | _NO_VERDICT

    def _write(self, **facts: Any) -> None:
        with suppress(SketchspaceError):
            write_atomically(self._note, json.dumps(_IDLE | _NO_VERDICT | facts).encode())
