"""`Job`: watching, pausing and cancelling long work, through the progress that it reports."""

import threading
import time
from typing import Any

from sketchspace.common.work import Progress, silent
from sketchspace.errors import CancelledError


class Job:
    """A `progress` for an update, a training, a retraining or a study, that threads can control.

    Any thread may read its `status`, or pause or cancel it, which takes effect at the work's
    next report.

    Args:
        progress: Is passed each report, as `(task, done, total)`.
    """

    def __init__(self, progress: Progress = silent) -> None:
        self._progress, self._state, self._changed = progress, "running", threading.Condition()
        self._status: dict[str, Any] = {"task": None, "done": 0, "total": 0, "seconds_left": None}
        # For each task: how many were done, and when, at its first report of any.
        self._starts: dict[str, tuple[int, float]] = {}
        self._seconds_paused = 0.0

    def __call__(self, task: str, done: int, total: int) -> None:
        now, left = time.monotonic() - self._seconds_paused, None
        first, start = self._starts.get(task, (done + 1, now))
        if done > first:
            left = (now - start) * (total - done) / (done - first)
        elif done < first:  # Until some is done, the time goes into starting up.
            self._starts[task] = (done or total + 1, now)
        self._status = {"task": task, "done": done, "total": total, "seconds_left": left}
        self._progress(task, done, total)
        with self._changed:
            paused = time.monotonic()
            self._changed.wait_for(lambda: self._state != "paused")
            self._seconds_paused += time.monotonic() - paused
            if self._state == "cancelled":
                raise CancelledError("Cancelled; run it again to go on.")

    def status(self) -> dict[str, Any]:
        """Say how far the work has come.

        Returns:
            `state` (running, paused or cancelled), and the current `task` with its `done`, `total`
            and `seconds_left`, which is None until it can be estimated.
        """
        return {"state": self._state} | self._status

    def pause(self) -> None:
        """Hold the work until `resume` or `cancel`."""
        self._become("paused")

    def resume(self) -> None:
        """Let paused work go on."""
        self._become("running")

    def cancel(self) -> None:
        """Have the work raise `CancelledError`. What it has saved is kept for the next run."""
        self._become("cancelled")

    def _become(self, state: str) -> None:
        with self._changed:
            if self._state != "cancelled":
                self._state = state
            self._changed.notify_all()


def roughly(seconds: float) -> str:
    """Such as "about 20 minutes"."""
    count, unit = (seconds / 60, "minute") if seconds < 5400 else (seconds / 3600, "hour")
    return f"about {max(round(count), 1)} {unit}{'s' * (round(count) > 1)}"
