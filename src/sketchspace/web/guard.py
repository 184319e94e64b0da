"""Middleware that applies access control, rate and size limits, and security headers."""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, AsyncExitStack, nullcontext
from functools import partial
from pathlib import Path

import anyio
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sketchspace.web.access import Access
from sketchspace.web.exchange import AsciiJSON
from sketchspace.web.monitoring import serving_visitor
from sketchspace.web.rate_limits import RateLimits
from sketchspace.web.settings import MAX_REQUEST_BYTES, VISITOR_REQUEST_BYTES, Settings, stopping

_PATIENCE = 30
_READ_AHEAD = 2**16


def guarded(app: ASGIApp, settings: Settings, shared: Path) -> ASGIApp:
    """`app` behind the guard. CORS lies outside it, so that a widget can read a refusal too."""
    return CORSMiddleware(
        _Guard(app, settings, shared),
        allow_origins=settings.allow_origin,
        allow_methods=("GET", "POST", "PUT", "DELETE"),
        allow_headers=("authorization",),
        expose_headers=("retry-after",),
        max_age=3600,
    )


class _Guard:
    def __init__(self, app: ASGIApp, settings: Settings, shared: Path) -> None:
        self._app, self._access = app, Access(settings, shared)
        self._limits = RateLimits(settings.rate)
        framers = " ".join(settings.allow_origin) or "'none'"
        self._headers = {
            "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; "
            f"frame-ancestors {framers}; base-uri 'none'",
            "cross-origin-resource-policy": "cross-origin" if settings.public else "same-origin",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
            "cache-control": "no-cache",
        } | ({"vary": "origin"} if settings.allow_origin else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        owner = scope["sketchspace.owner"] = self._access.is_owner(Request(scope))
        serving_visitor.set(not owner)
        body = _Body(receive, MAX_REQUEST_BYTES if owner else VISITOR_REQUEST_BYTES)
        request = Request(scope, body)
        is_personal = owner and not scope["path"].startswith("/static/")
        # After Sign out, a browser must find nothing of the owner's in its cache.
        headers = self._headers | ({"cache-control": "no-store"} if is_personal else {})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                given = MutableHeaders(scope=message)
                for name, value in headers.items():
                    given.setdefault(name, value)
                if is_personal:  # For the pictures, which say that they may be kept.
                    given.add_vary_header("cookie")
            await send(message)

        length = request.headers.get("content-length", "")
        async with AsyncExitStack() as held:
            try:
                if not owner and scope["path"] != "/healthz":
                    if length.strip("0") or "transfer-encoding" in request.headers:
                        await body.read_ahead(length)
                    await held.enter_async_context(self._limits.turn(request))
                    body.waiting = partial(self._limits.uploading, request)
                answer = await self._access.intercept(request)
                body.check(length * (answer is None))
            except HTTPException as error:
                answer = AsciiJSON({"detail": error.detail}, error.status_code, error.headers)
            except ClientDisconnect:
                return
            await (answer or self._app)(scope, body, send_with_headers)


class _Body:
    """A `Receive` that gives up on a body that is too large, or stops coming."""

    def __init__(self, receive: Receive, most: int) -> None:
        self._receive, self._most, self._received = receive, most, 0
        self._is_whole, self._ahead = False, deque[Message]()
        self.waiting: Callable[[], AbstractContextManager[None]] = nullcontext

    def check(self, length: str) -> None:
        if self._is_too_long(length):
            raise HTTPException(413, f"The request is over the limit of {self._most >> 20} MB.")

    async def read_ahead(self, length: str) -> None:
        """All of a small body, so that one which stalls holds no turn meanwhile."""
        while not (self._is_whole or self._received >= _READ_AHEAD or self._is_too_long(length)):
            self._ahead.append(await self._next())

    async def __call__(self) -> Message:
        if self._ahead:
            return self._ahead.popleft()
        return await (self._receive() if self._is_whole else self._next())

    def _is_too_long(self, length: str) -> bool:
        return length.isdecimal() and (len(length) > 18 or int(length) > self._most)

    async def _next(self) -> Message:
        for _ in range(_PATIENCE):
            with anyio.move_on_after(1), self.waiting():
                message = await self._receive()
                self._received += len(message.get("body", b""))
                self.check(str(self._received))
                self._is_whole = not message.get("more_body")
                return message
            if stopping.is_set():
                break
        raise HTTPException(408, "The rest of the request did not come.", {"connection": "close"})
