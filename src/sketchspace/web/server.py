"""Starting the server."""

import socket
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

import cv2
import uvicorn
from threadpoolctl import threadpool_limits

from sketchspace.errors import InputError
from sketchspace.index import Index
from sketchspace.web.app import create_app
from sketchspace.web.guard import is_loopback


def run(
    folder: Path, host: str, port: int, token: str | None, announce: Callable[[str], None]
) -> None:
    """Serve until interrupted. `announce` gets the page's address once it can be opened."""
    if not token and not is_loopback(host):
        raise InputError(f"Serving on {host} reaches beyond this machine, so it needs --token.")
    # Requests already run side by side, so threads within one would only fight for the cores.
    threadpool_limits(1, user_api="blas")
    cv2.setNumThreads(1)
    Index(folder).search([[[0, 1], [0, 1]]], 1)  # A broken index should fail now, not on the page.
    app = create_app(folder, token)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0].lower()
        raise InputError(f"Cannot listen on {host} port {port}: {reason}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{host}]" if ":" in host else host
    query = f"?{urlencode({'token': token})}" if token else ""
    announce(f"http://{name}:{listener.getsockname()[1]}/{query}")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
