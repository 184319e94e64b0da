"""`sketchspace serve`, and how every command starts a server."""

import os
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

from typer import Option

from sketchspace.cli.options import IndexFolder, Port
from sketchspace.errors import InputError

if TYPE_CHECKING:
    from sketchspace.web.server import Running
    from sketchspace.web.settings import Settings

_SECRETS = {"--token": "SKETCHSPACE_TOKEN", "--metrics-token": "SKETCHSPACE_METRICS_TOKEN"}


def serve(
    folder: IndexFolder,
    port: Port = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(metavar="SECRET", envvar="SKETCHSPACE_TOKEN", help="Replaces the index's own."),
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
        bool, Option("--show-unlisted", help="Show visitors every photo, with its path.")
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

    _hide_secrets()
    if (analytics_days or keep_drawings) and not analytics:
        raise InputError("--analytics-days and --keep-drawings need --analytics.")
    settings = Settings(
        folder,
        token or "",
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
    settings: "Settings",
    host: str,
    port: int,
    browser: bool,
    on_ready: Callable[["Running"], None] | None = None,
) -> None:
    """Serve until interrupted. Once it is ready, print its address, and open any `browser`."""
    from sketchspace.web.server import run

    def announce(server: "Running") -> None:
        if on_ready:
            on_ready(server)
        # Anything but a terminal is a log, which must not hold the token.
        signed_in = f"?{urlencode({'token': server.token})}" if sys.stdout.isatty() else ""
        print(f"Draw at {server.url}{signed_in} (Ctrl-C stops the server)")
        if settings.widget:
            query = "" if settings.public else signed_in
            print(f"See the storefront widget at {server.url}widget{query}")
        if settings.analytics:
            print(f"Read the numbers at {server.url}analytics{signed_in}")
        if server.token_file:
            print(f"The token to sign in with is in {server.token_file}")
        sys.stdout.flush()
        if browser:
            code = server.sessions.new_code()
            threading.Thread(target=open_browser, args=(server.url, code), daemon=True).start()

    run(settings, host, port, announce)


def open_browser(url: str, code: str) -> None:
    """A browser's arguments show in the process list, so it gets a code, and never the token."""
    import webbrowser

    webbrowser.open(f"{url}?code={code}")


def _hide_secrets() -> None:
    """Start again with any token in the environment, which other accounts cannot read."""
    kept, moved, words = [], {}, iter(sys.orig_argv[1:])
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in _SECRETS:
            moved[_SECRETS[flag]] = value if equals else next(words, "")
        else:
            kept.append(word)
    if moved and os.name == "posix":
        os.execve(sys.executable, [sys.executable, *kept], os.environ | moved)
