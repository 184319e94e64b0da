"""`sketchspace serve`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

from typer import Option

from sketchspace.cli.options import IndexFolder, Port
from sketchspace.cli.output import note
from sketchspace.errors import InputError

if TYPE_CHECKING:
    from sketchspace.web.settings import Settings


def serve(
    folder: IndexFolder,
    port: Port = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Beyond loopback needs --token or --public.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(metavar="SECRET", envvar="SKETCHSPACE_TOKEN", help="The owner's password."),
    ] = None,
    browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
    public: Annotated[
        bool, Option("--public", help="Let anyone search; all else needs the token.")
    ] = False,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A site that may call the API or frame it.")
    ] = None,
    show_field: Annotated[
        list[str] | None, Option(metavar="NAME", help="A private feed column to show to anyone.")
    ] = None,
    rate: Annotated[
        int, Option(min=1, metavar="N", help="Searches a minute for each public client.")
    ] = 240,
    trust_proxy: Annotated[
        list[str] | None, Option(metavar="ADDRESS", help="A proxy that is not on this machine.")
    ] = None,
    workers: Annotated[int, Option(min=1, max=64, metavar="N", help="Server processes.")] = 1,
    access_log: Annotated[
        bool, Option("--access-log", help="Log each request, as --public always does.")
    ] = False,
    show_unlisted: Annotated[
        bool, Option("--show-unlisted", help="Show visitors paths, and photos of no product.")
    ] = False,
    metrics_token: Annotated[
        str | None,
        Option(metavar="SECRET", envvar="SKETCHSPACE_METRICS_TOKEN", help="Opens only /metrics."),
    ] = None,
    analytics: Annotated[
        bool, Option("--analytics", help="Count searches and clicks, for the page /analytics.")
    ] = False,
    analytics_days: Annotated[
        int | None,
        Option(min=1, max=3650, metavar="N", help="Keep a search this long; 90 by default."),
    ] = None,
    keep_drawings: Annotated[
        bool, Option("--keep-drawings", help="Keep drawings that led to a click, for review.")
    ] = False,
) -> None:
    """Serve the drawing page and the HTTP API."""
    from sketchspace.web.settings import ANALYTICS_DAYS, Settings, origin_of

    if (analytics_days or keep_drawings) and not analytics:
        raise InputError("--analytics-days and --keep-drawings need --analytics.")
    if analytics and public and not token:
        note("Searches will be counted, but reading the numbers needs a server with a token.")
    settings = Settings(
        folder,
        token or None,
        public,
        origins=tuple(map(origin_of, allow_origin or ())),
        shown_fields=tuple(show_field or ()),
        rate=rate,
        proxies=tuple(trust_proxy or ()),
        workers=workers,
        access_log=access_log or public,
        widget=public,
        show_unlisted=show_unlisted,
        metrics_token=metrics_token or None,
        analytics=analytics,
        analytics_days=analytics_days or ANALYTICS_DAYS,
        keep_drawings=keep_drawings,
    )
    start(settings, host, port, browser)


def start(
    settings: "Settings", host: str, port: int, browser: bool, address_file: Path | None = None
) -> None:
    """The address is printed, and left in any `address_file`."""
    from sketchspace.web.server import run

    def announce(url: str) -> None:
        link = f"{url}?{urlencode({'token': settings.token})}" if settings.token else url
        if address_file:
            address_file.write_text(url)
        # Anything but a terminal is a log, which must not hold the token.
        print(f"Draw at {link if sys.stdout.isatty() else url} (Ctrl-C stops the server)")
        if settings.widget:
            print(f"See the storefront widget at {url}widget")
        if settings.analytics:
            print(f"Read the numbers at {url}analytics")
        sys.stdout.flush()
        if browser:
            import threading
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    run(settings, host, port, announce)
