"""What an operator sees: the logs, `/healthz`, and Prometheus's `/metrics`."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import UTC, datetime
from urllib.parse import quote

import prometheus_client as prometheus
from fastapi import APIRouter, Response
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sketchspace.errors import SketchspaceError
from sketchspace.index import Health, Index
from sketchspace.web.exchange import AsciiJSON
from sketchspace.web.settings import Settings

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")
_LOST = "Some photos' files are gone or have changed. Connect their disk, or run sketchspace index."
_REST = 50

serving_visitor = ContextVar("serving_visitor", default=False)
server_log = logging.getLogger("sketchspace.server")
"""For the server's own troubles. It is heard whoever is being served."""


def is_fit_for_the_log(record: logging.LogRecord) -> bool:
    """The library's warnings quote the query, and a visitor gets them in the answer anyway."""
    return not (serving_visitor.get() and record.args)  # With none, it can quote nothing.


def monitored(app: ASGIApp, settings: Settings, registry: prometheus.CollectorRegistry) -> ASGIApp:
    """Count and log requests, but no query string, which may hold the token or shoppers' words."""
    labels = ["method", "route", "status"]
    requests = prometheus.Counter("sketchspace_requests", "Requests.", labels, registry=registry)
    durations = prometheus.Histogram(
        "sketchspace_request_seconds", "Time to answer.", ["route"], registry=registry
    )

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        start, status, path = time.perf_counter(), 500, quote(scope["path"][:200], errors="replace")

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await app(scope, receive, noting)
        finally:
            seconds = time.perf_counter() - start
            route = getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            requests.labels(method, route, status).inc()
            durations.labels(route).observe(seconds)
            if settings.access_log or settings.public:
                client = quote((scope.get("client") or ["-"])[0], ":")
                line = f"{client} {method} {path} {status} {1000 * seconds:.0f} ms"
                sys.stderr.write(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {line}\n")

    return answer


class _Checkup(Collector):
    """Anyone may ask for one, so after each it rests `_REST` times as long as that took."""

    def __init__(self, index: Index) -> None:
        self._index, self._looking = index, threading.Lock()
        self._last: Health | None = None
        self._due = 0.0

    def health(self) -> Health:
        len(self._index)  # An index that cannot be read is never put down to an old answer.
        if self._looking.acquire(blocking=self._last is None):
            try:
                if (start := time.monotonic()) >= self._due:
                    self._last = self._index.health()
                    self._due = (now := time.monotonic()) + min(_REST * (now - start), 60)
            finally:
                self._looking.release()
        assert self._last is not None
        return self._last

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            health = self.health()
        except SketchspaceError:
            health = None
        yield _gauge("index_up", "1 while the index can be read.", health is not None)
        if health:
            yield _gauge("photos", "Indexed photos.", health.photos)
            yield _gauge("photos_lost", "Photos whose files are gone or changed.", health.lost)
            yield _gauge("products", "Published products.", health.products)
        if health and health.feed_time is not None:
            age = time.time() - health.feed_time
            yield _gauge("feed_age_seconds", "Time since the feed in use was exported.", age)


def router(index: Index, settings: Settings, registry: prometheus.CollectorRegistry) -> APIRouter:
    """`registry` has this worker's counts of requests."""
    api, exposed = APIRouter(include_in_schema=False), prometheus.CollectorRegistry()
    exposed.register(checkup := _Checkup(index))
    exposed.register(MultiProcessCollector(None) if settings.workers > 1 else registry)  # type: ignore[no-untyped-call]

    @api.api_route("/healthz", methods=["GET", "HEAD"])
    def health() -> AsciiJSON:
        # Still 200, since a restart brings no photo back; and no number, since anyone may ask.
        if checkup.health().lost:
            return AsciiJSON({"status": "degraded", "problems": [_LOST]})
        return AsciiJSON({"status": "ok"})

    @api.get("/metrics")
    def metrics() -> Response:
        text = prometheus.generate_latest(exposed)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    return api


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"sketchspace_{name}", meaning, value)
