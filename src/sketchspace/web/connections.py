"""HTTP connections: closes idle ones, so that they cannot use up the open files."""

import asyncio
import sys
import time
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from sketchspace.web.accounts import account_of

ACCEPTED_AT_ONCE = 16
"""A burst must not overshoot the limit on open files before any connection can be closed."""

_MOST = 4096
_SECONDS_TO_ASK, _SECONDS_TO_READ = 10.0, 60.0


class Connection(H11Protocol):
    """uvicorn times only the pause between two requests, and closes nothing to make room."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        # Each request's state starts as this, which no forwarding header can change.
        self.app_state = self.app_state | {"account": account_of(self.client, self.server)}
        self._last_heard, self._uploaded = time.monotonic(), 0
        self._timer: asyncio.TimerHandle
        self._watch(None)
        if len(self.connections) > _room():
            others = (c for c in self.connections if isinstance(c, Connection))
            quietest = min(filter(Connection._is_waiting, others), key=lambda c: c._last_heard)
            self.connections.discard(quietest)
            quietest.transport.abort()

    def data_received(self, data: bytes) -> None:
        self._last_heard = time.monotonic()
        self._uploaded += len(data) * (self.conn.their_state is h11.SEND_BODY)
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _is_waiting(self) -> bool:
        """For its client to send more, or to read what it was sent."""
        is_unread = self.transport.get_write_buffer_size() > 0
        return is_unread or not self._is_answering() or self.cycle.more_body

    def _watch(self, before: object) -> None:
        """Headers that trickle in are no progress. `Guard` answers a body that stops coming."""
        unread = self.transport.get_write_buffer_size()
        progress = (self.cycle, self._is_answering(), self._uploaded, unread)
        if progress == before and (unread or not self._is_answering()):
            self.transport.abort()
        seconds = _SECONDS_TO_READ if unread else _SECONDS_TO_ASK
        self._timer = self.loop.call_later(seconds, self._watch, progress)


def _room() -> int:
    """Half of the files that may be open. The index and large uploads need the rest."""
    if sys.platform == "win32":
        return _MOST
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _MOST if files == resource.RLIM_INFINITY else min(_MOST, files // 2)
