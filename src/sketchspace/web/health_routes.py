"""Routes for monitors: `/healthz` and `/metrics`."""

import threading
import time
from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from sketchspace.errors import SketchspaceError
from sketchspace.index import Health, Index
from sketchspace.web.exchange import AsciiJSON
from sketchspace.web.watching import Metrics

_LOST = "Some photos' files are gone or have changed. Connect their disk, or run sketchspace index."
_REST = 50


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


def router(index: Index, metrics: Metrics) -> APIRouter:
    """The routes for `index`."""
    api, checkup, gauges = APIRouter(include_in_schema=False), _Checkup(index), CollectorRegistry()
    gauges.register(checkup)

    @api.api_route("/healthz", methods=["GET", "HEAD"])
    def health() -> AsciiJSON:
        # Still 200, since a restart brings no photo back; and no number, since anyone may ask.
        if checkup.health().lost:
            return AsciiJSON({"status": "degraded", "problems": [_LOST]})
        return AsciiJSON({"status": "ok"})

    @api.get("/metrics")
    def measurements() -> Response:
        return Response(metrics.text() + generate_latest(gauges), media_type=CONTENT_TYPE_LATEST)

    return api


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"sketchspace_{name}", meaning, value)
