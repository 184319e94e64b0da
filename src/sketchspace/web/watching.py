"""The access log, and Prometheus's metrics."""

import logging
import sys
import time
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sketchspace.web.settings import Settings

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")

serving_visitor = ContextVar("serving_visitor", default=False)
server_log = logging.getLogger("sketchspace.server")
"""For the server's own troubles. It is heard whoever is being served."""


def keep_visitors_out_of_the_log() -> None:
    """The library's warnings quote the query, and a visitor gets them in the answer anyway."""
    logging.getLogger("sketchspace").addFilter(_is_not_for_a_visitor)


def _is_not_for_a_visitor(record: logging.LogRecord) -> bool:
    return not (serving_visitor.get() and record.args)  # With none, it can quote nothing.


class Metrics:
    def __init__(self, settings: Settings) -> None:
        self._registry = self._exposed = CollectorRegistry()
        own: dict[str, Any] = {"namespace": "sketchspace", "registry": self._registry}
        self.requests = Counter("requests", "Requests.", ["method", "route", "status"], **own)
        self.seconds = Histogram("request_seconds", "Time to answer.", ["route"], **own)
        if settings.workers > 1:
            self._exposed = CollectorRegistry()
            MultiProcessCollector(self._exposed)  # type: ignore[no-untyped-call]

    def text(self) -> bytes:
        return generate_latest(self._exposed)


class Watcher:
    """ASGI middleware. It logs no query string, which may hold the token or a shopper's words."""

    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self._app, self._metrics, self._access_log = app, metrics, access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status, path = time.perf_counter(), 500, scope["path"]

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            seconds, route = (
                time.perf_counter() - start,
                getattr(scope.get("route"), "path", "other"),
            )
            method = scope["method"] if scope["method"] in _METHODS else "other"
            self._metrics.requests.labels(method, route, status).inc()
            self._metrics.seconds.labels(route).observe(seconds)
            if self._access_log:
                client = quote((scope.get("client") or ["-"])[0], ":")
                when, shown = (
                    f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
                    quote(path[:200], errors="replace"),
                )
                sys.stderr.write(
                    f"{when} {client} {method} {shown} {status} {1000 * seconds:.0f} ms\n"
                )
