"""A server's settings, and the limits on its public visitors."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from sketchspace.errors import InputError

if TYPE_CHECKING:
    from sketchspace.index.background import BackgroundIndexer

MAX_REQUEST_BYTES = 64 * 2**20
VISITOR_REQUEST_BYTES = 10 * 2**20
VISITOR_PIXELS = 52_000_000
VISITOR_RESULTS, VISITOR_OFFSET = 100, 5000
ANALYTICS_DAYS = 90

stopping = threading.Event()
"""Set once this process has been told to stop."""


@dataclass(frozen=True)
class Settings:
    """Without a `token`, `run` takes the index's. `shared` is a folder for the workers' notes."""

    folder: Path
    token: str = ""
    public: bool = False
    origins: tuple[str, ...] = ()
    shown_fields: tuple[str, ...] = ()
    rate: int = 240
    proxies: tuple[str, ...] = ()
    workers: int = 1
    access_log: bool = False
    widget: bool = False
    show_unlisted: bool = False
    metrics_token: str | None = None
    analytics: bool = False
    analytics_days: int = ANALYTICS_DAYS
    keep_drawings: bool = False
    shared: Path | None = None
    indexer: "BackgroundIndexer | None" = None


def origin_of(url: str) -> str:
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
