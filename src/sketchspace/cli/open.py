"""`sketchspace open`."""

import os
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from sketchspace.cli import serve
from sketchspace.cli.options import Photos, Port, UnpairedFeatures
from sketchspace.errors import InputError
from sketchspace.web.settings import Settings

_USUAL_PORT = 8642


def open_library(
    photos: Photos = None,
    folder: Annotated[
        Path | None,
        Option("--index", metavar="DIR", help="The index's folder, if not the usual one."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    port: Port = None,
    features: UnpairedFeatures = None,
) -> None:
    """Open your photo library, and keep it up to date."""
    from filelock import FileLock, Timeout
    from platformdirs import user_data_path

    from sketchspace.index.background import BackgroundIndexer
    from sketchspace.web.server import Running
    from sketchspace.web.tokens import A_SECOND_OPEN

    usual = os.environ.get("SKETCHSPACE_INDEX") or user_data_path("sketchspace") / "index"
    folder = folder or Path(usual)
    indexer, address = BackgroundIndexer(folder, features), folder / "open.address"
    if photos:
        indexer.change_folders(add=photos)
    folder.mkdir(0o700, parents=True, exist_ok=True)

    def leave_address(server: Running) -> None:
        address.touch(0o600, exist_ok=False)
        address.write_text(f"{server.url} {server.sessions.begin(A_SECOND_OPEN)}")

    try:
        with FileLock(folder / "open.lock", timeout=0):
            address.unlink(missing_ok=True)
            print(f"The index is in {folder}", file=sys.stderr)
            chosen = _free_port() if port is None else port
            settings = Settings(folder=folder, port=chosen, open=not no_browser, indexer=indexer)
            with indexer:
                serve.start(settings, leave_address)
    except Timeout:
        _join(address, photos or (), not no_browser)


def _free_port() -> int:
    """The same one each time if it can be had, so that a bookmark keeps working."""
    with suppress(OSError), socket.create_server(("127.0.0.1", _USUAL_PORT)):
        return _USUAL_PORT
    return 0


def _join(address: Path, photos: Sequence[Path], browser: bool) -> None:
    """It is open already, so that server takes the folders."""
    import requests

    try:
        url, _, secret = address.read_text().partition(" ")
        with requests.Session() as session:
            session.trust_env = False  # No proxy lies between two programs on one machine.
            session.headers["authorization"] = f"Bearer {secret}"
            for path in photos:
                body = {"path": str(path.resolve())}
                session.post(f"{url}api/library/add", json=body, timeout=30).raise_for_status()
            (answer := session.post(f"{url}sign-in/code", timeout=30)).raise_for_status()
    except PermissionError:
        raise InputError("The library is open already, in another account.") from None
    except OSError:
        raise InputError("The library is open already, but not ready yet; try again.") from None
    code = answer.json()["code"]
    is_wanted_here = sys.stdout.isatty() and not browser
    print(f"Draw at {url}{f'?code={code}' * is_wanted_here} (it is open already)")
    if browser:
        serve.open_browser(url, code)
