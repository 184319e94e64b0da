"""Rate and concurrency limits on a worker's visitors: on each, and on all together."""

import ipaddress
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

import anyio
from limits import RateLimitItemPerMinute, storage, strategies
from starlette.exceptions import HTTPException
from starlette.requests import Request

BUSY = "The server is busy; try again in a moment."


class _Allowance(NamedTuple):
    """For one kind of request. A client's others wait while it has `each_at_work`."""

    times_the_rate: int
    all_at_work: int
    each_at_work: int
    each_waiting: int


_ALLOWANCES = {"search": _Allowance(1, 24, 4, 12), "other": _Allowance(30, 400, 8, 200)}


class RateLimits:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        # A moving window would remember every client for good, and go over them all each time.
        self._rates = strategies.FixedWindowRateLimiter(storage.MemoryStorage())
        self._at_work = Counter[str]()
        self._queues = WeakValueDictionary[tuple[str, str], anyio.Semaphore]()

    @asynccontextmanager
    async def turn(self, request: Request) -> AsyncIterator[None]:
        """Wait behind the client's own requests, so that it delays nobody else; or be refused."""
        kind, client = _kind(request), _client(request)
        allowance = _ALLOWANCES[kind]
        queue = self._queues.setdefault((kind, client), anyio.Semaphore(allowance.each_at_work))
        if queue.statistics().tasks_waiting >= allowance.each_waiting:
            most = allowance.each_at_work + allowance.each_waiting
            raise _too_many(f"{most} requests at once", 1)
        limit = RateLimitItemPerMinute(allowance.times_the_rate * self._rate)
        if not self._rates.hit(limit, kind, client):
            reset = self._rates.get_window_stats(limit, kind, client).reset_time
            raise _too_many(f"{limit.amount} requests a minute", math.ceil(reset - time.time()))
        async with queue:
            if self._at_work[kind] >= allowance.all_at_work:
                raise HTTPException(503, BUSY, {"retry-after": "1"})
            with self._counted(kind, 1):
                yield

    def uploading(self, request: Request) -> AbstractContextManager[None]:
        """Within a turn. Waiting for a slow upload takes no processor, so it is not work."""
        return self._counted(_kind(request), -1)

    @contextmanager
    def _counted(self, kind: str, change: int) -> Iterator[None]:
        self._at_work[kind] += change
        try:
            yield
        finally:
            self._at_work[kind] -= change


def _too_many(limit: str, seconds: int) -> HTTPException:
    reason = f"That is over the limit of {limit}; try again shortly."
    return HTTPException(429, reason, {"retry-after": str(max(seconds, 1))})


def _kind(request: Request) -> str:
    path = request.scope["path"]
    is_work = request.method == "POST" or path.endswith(("/similar", "/example"))
    return "search" if is_work or "token" in request.query_params else "other"


def _client(request: Request) -> str:
    host = request.client.host if request.client else ""
    with suppress(ValueError):  # One IPv6 customer has a whole network of addresses.
        address = ipaddress.IPv6Address(host)
        return str(address.ipv4_mapped or int(address) >> 64)
    return host
