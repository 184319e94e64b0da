"""`sketchspace serve`, and how every command starts a server."""

import os
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from sketchspace.cli.flags import with_flags
from sketchspace.cli.options import Encoder
from sketchspace.web.settings import Settings

if TYPE_CHECKING:
    from sketchspace.web.server import Running

_SECRETS = {"--token": "SKETCHSPACE_TOKEN", "--metrics-token": "SKETCHSPACE_METRICS_TOKEN"}


@with_flags(Settings)
def serve(options: Settings, features: Encoder = None) -> None:
    """Serve the drawing page and the HTTP API."""
    _hide_secrets()
    metrics_token = options.metrics_token or os.environ.get("SKETCHSPACE_METRICS_TOKEN", "")
    start(options.model_copy(update={"metrics_token": metrics_token}))


def start(settings: Settings, on_ready: Callable[["Running"], None] | None = None) -> None:
    """Serve until interrupted. Once it is ready, print its address, and open any browser."""
    from sketchspace.web.server import run

    def announce(server: "Running") -> None:
        if on_ready:
            on_ready(server)
        # Anything but a terminal is a log, which must not hold the token.
        signed_in = f"?{urlencode({'token': server.token})}" if sys.stdout.isatty() else ""
        print(f"Draw at {server.url}{signed_in} (Ctrl-C stops the server)")
        if settings.widget or settings.public:
            query = "" if settings.public else signed_in
            print(f"See the storefront widget at {server.url}widget{query}")
        if settings.analytics:
            print(f"Read the numbers at {server.url}analytics{signed_in}")
        if server.token_file:
            print(f"The token to sign in with is in {server.token_file}")
        sys.stdout.flush()
        if settings.open:
            code = server.sessions.new_code()
            threading.Thread(target=open_browser, args=(server.url, code), daemon=True).start()

    run(settings, announce)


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
