"""What every request must pass, and the headers of every answer."""

import ipaddress
import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import anyio
from limits import RateLimitItemPerMinute, storage, strategies
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sketchspace.web.access import Access, refusal
from sketchspace.web.settings import (
    MAX_REQUEST_BYTES,
    VISITOR_REQUEST_BYTES,
    Settings,
    stopping,
)

_PATIENCE = 30
# For each kind of a visitor's request: how many times `rate`, and how many at once in a worker.
_ALLOWANCES = {"search": (1, 24), "other": (30, 400)}


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings, self._access = app, settings, Access(settings)
        self._rates = strategies.MovingWindowRateLimiter(storage.MemoryStorage())
        self._busy = Counter[str]()
        framers = " ".join(settings.origins) or "'none'"
        self._headers = {
            "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; "
            f"frame-ancestors {framers}; base-uri 'none'",
            "cross-origin-resource-policy": "cross-origin" if settings.public else "same-origin",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
            "cache-control": "no-cache",
        } | ({"vary": "origin"} if settings.origins else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        owner = scope["sketchspace.owner"] = self._access.is_owner(Request(scope))
        body = _Body(receive, MAX_REQUEST_BYTES if owner else VISITOR_REQUEST_BYTES)
        request = Request(scope, body)
        headers = self._headers | self._cors(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                given = MutableHeaders(scope=message)
                for name, value in headers.items():
                    given.setdefault(name, value)
            await send(message)

        kind = None if owner or scope["path"] == "/healthz" else _kind(request)
        try:
            answer = (kind and self._held_back(request, kind)) or await self._access.intercept(
                request
            )
            body.check(request.headers.get("content-length", "") * (answer is None))
        except HTTPException as error:
            answer = refusal(error.status_code, error.detail)
        except ClientDisconnect:
            return
        # A slow upload takes no processor, so a request counts as busy once all of it is here.
        body.when_whole = lambda: self._busy.update([kind or ""])
        if request.method != "POST":
            body.finish()
        try:
            await (answer or self._app)(scope, body, send_with_headers)
        finally:
            self._busy[kind or ""] -= body.counted

    def _cors(self, request: Request) -> dict[str, str]:
        if not self._access.allows_origin(origin := request.headers.get("origin")):
            return {}
        return {
            "access-control-allow-origin": str(origin),
            "access-control-allow-methods": "GET, POST, DELETE",
            "access-control-allow-headers": "content-type, authorization",
            "access-control-expose-headers": "retry-after",
            "access-control-max-age": "3600",
        }

    def _held_back(self, request: Request, kind: str) -> Response | None:
        times, at_once = _ALLOWANCES[kind]
        if self._busy[kind] >= at_once:
            return refusal(503, "The server is busy; try again in a moment.", retry_after="1")
        limit, client = RateLimitItemPerMinute(times * self._settings.rate), _client(request)
        if self._rates.hit(limit, kind, client):
            return None
        wait = math.ceil(self._rates.get_window_stats(limit, kind, client).reset_time - time.time())
        reason = f"That is over the limit of {limit.amount} requests a minute; try again shortly."
        return refusal(429, reason, retry_after=str(max(wait, 1)))


class _Body:
    """A `Receive` that gives up on a body that is too large, or stops coming."""

    def __init__(self, receive: Receive, most: int) -> None:
        self._receive, self._most, self._received = receive, most, 0
        self._is_whole = self.counted = False
        self.when_whole: Callable[[], None] | None = None

    def check(self, length: str) -> None:
        if length.isdecimal() and (len(length) > 18 or int(length) > self._most):
            raise HTTPException(413, f"The request is over the limit of {self._most >> 20} MB.")

    def finish(self) -> None:
        if self.when_whole and not self.counted:
            self.counted = True
            self.when_whole()

    async def __call__(self) -> Message:
        if self._is_whole:
            return await self._receive()
        for _ in range(_PATIENCE):
            with anyio.move_on_after(1):
                message = await self._receive()
                self._received += len(message.get("body", b""))
                self.check(str(self._received))
                if not message.get("more_body"):
                    self._is_whole = True
                    self.finish()
                return message
            if stopping.is_set():
                break
        raise HTTPException(408, "The rest of the request did not come.", {"connection": "close"})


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
