"""`sketchspace serve`."""

from typing import Annotated

from typer import Option

from sketchspace.cli.options import IndexFolder, Port


def serve(
    folder: IndexFolder,
    port: Port = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Beyond loopback needs --token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(metavar="SECRET", envvar="SKETCHSPACE_TOKEN", help="Require this of every client."),
    ] = None,
    browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Serve the drawing page and the HTTP API."""
    from sketchspace.web.server import run

    def announce(url: str) -> None:
        print(f"Draw at {url} (Ctrl-C stops the server)", flush=True)
        if browser:
            import threading
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    run(folder, host, port, token, announce)
