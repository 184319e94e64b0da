"""`sketchspace serve`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

from typer import Option

from sketchspace.cli.options import IndexFolder, Port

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
) -> None:
    """Serve the drawing page and the HTTP API."""
    from sketchspace.web.settings import Settings, origin_of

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
    )
    start(settings, host, port, browser)


def start(
    settings: "Settings", host: str, port: int, browser: bool, note: Path | None = None
) -> None:
    """`note` is a file in which to leave the address."""
    from sketchspace.web.server import run

    def announce(url: str) -> None:
        link = f"{url}?{urlencode({'token': settings.token})}" if settings.token else url
        if note:
            note.write_text(url)
        # Anything but a terminal is a log, which must not hold the token.
        print(f"Draw at {link if sys.stdout.isatty() else url} (Ctrl-C stops the server)")
        if settings.widget:
            print(f"See the storefront widget at {url}widget")
        sys.stdout.flush()
        if browser:
            import threading
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    run(settings, host, port, announce)
