"""A server's settings, and the limits on its public visitors."""

import threading
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from sketchspace.common.arguments import FilePath, Text, Texts, Whole
from sketchspace.errors import InputError
from sketchspace.options import PYTHON_ONLY, Flag, Options, Switch, option

MAX_REQUEST_BYTES = 64 * 2**20
VISITOR_REQUEST_BYTES = 10 * 2**20
VISITOR_PIXELS = 52_000_000
VISITOR_RESULTS, VISITOR_OFFSET = 100, 5000

stopping = threading.Event()
"""Set once this process has been told to stop."""


def _origin(url: str) -> str:
    """As a browser sends it: scheme, host and any unusual port."""
    if url == "*":
        return url
    try:
        parts = urlsplit(url.strip())
        host, usual = (parts.hostname or "").encode("idna").decode(), {"http": 80, "https": 443}
        port = "" if parts.port in (None, usual[parts.scheme]) else f":{parts.port}"
        if not host or not all(c.isalnum() or c in ".-_:" for c in host):
            raise ValueError
    except (ValueError, KeyError):
        raise InputError(f"An origin is like https://shop.example, unlike {url}.") from None
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


class Settings(Options):
    """The flags of `serve`, and what the other commands add to them."""

    folder: FilePath = option(..., "The index's folder.", Flag("DIR", ("--index",)))
    port: Whole = option(8000, "8000 by default; 0 picks a free port.", "N", ge=0, le=65535)
    host: Text = option("127.0.0.1", "The address to listen on; 127.0.0.1 by default.", "ADDRESS")
    token: Text = option("", "Replaces the index's own, as SKETCHSPACE_TOKEN does.", "SECRET")
    open: Switch = option(False, "Open the page in a browser.")
    public: Switch = option(False, "Let anyone search; all else needs the token.")
    allow_origin: list[Annotated[str, AfterValidator(_origin)]] = option(
        [], "A site that may call the API or frame it.", "URL"
    )
    show_field: Texts = option([], "A private feed column to show to anyone.", "NAME")
    show_unlisted: Switch = option(False, "Show visitors every photo, with its path.")
    rate: Whole = option(240, "Searches a minute for each visitor; 240 by default.", "N", ge=1)
    trust_proxy: Texts = option([], "A proxy that is not on this machine.", "ADDRESS")
    workers: Whole = option(1, "Server processes; 1 by default.", "N", ge=1, le=64)
    access_log: Switch = option(False, "Log each request, as --public always does.")
    metrics_token: Text = option(
        "", "Opens only /metrics, as SKETCHSPACE_METRICS_TOKEN does.", "SECRET"
    )
    analytics: Switch = option(False, "Count searches and clicks, for the page /analytics.")
    analytics_days: Whole = option(90, "Days to keep a search; 90 by default.", "N", ge=1, le=3650)
    keep_drawings: Switch = option(False, "Keep drawings that led to a click, for review.")
    widget: Switch = option(False, "Serve the widget, as `public` does.", PYTHON_ONLY)
    indexer: Any = option(None, "The `BackgroundIndexer` of `open`.", PYTHON_ONLY)

    @model_validator(mode="after")
    def _check_analytics(self) -> Self:
        if (self.keep_drawings or "analytics_days" in self.model_fields_set) and not self.analytics:
            raise InputError("--analytics-days and --keep-drawings need --analytics.")
        return self
