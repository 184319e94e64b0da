"""Starting the server, in one process or several, and stopping it gently."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from sketchspace.errors import BusyError, InputError, SketchspaceError
from sketchspace.web.connections import ACCEPTED_AT_ONCE, Connection
from sketchspace.web.settings import Settings, stopping
from sketchspace.web.tokens import Sessions, token_in

_GRACE = 20
_BACKLOG = 2048
_SECONDS_BETWEEN_STARTS = 0.5

_Ready = Callable[[], None]
_Tell = Callable[[str], None] | None

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Running:
    """A server that can be opened. There is no `token_file` if the token was given."""

    url: str
    token: str
    token_file: Path | None
    sessions: Sessions


def run(settings: Settings, announce: Callable[[Running], None]) -> None:
    """Serve until interrupted, and call `announce` once the page can be opened."""
    host, port = settings.host, settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0].lower()
        raise InputError(f"Cannot listen on {host} port {port}: {reason}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = _own_address() if host in ("", "0.0.0.0", "::") else host
    url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with listener, tempfile.TemporaryDirectory(prefix="sketchspace-") as folder:
        token, file = _token(settings, shared := Path(folder))
        settings = settings.model_copy(update={"token": token})
        ready = partial(announce, Running(url, token, file, Sessions(shared, token)))
        (_serve if settings.workers == 1 else _supervise)(settings, listener, shared, ready)


def _token(settings: Settings, shared: Path) -> tuple[str, Path | None]:
    """The token and its file: the given one, or the index's, or else one for this run alone."""
    if given := (settings.token or os.environ.get("SKETCHSPACE_TOKEN", "")).strip():
        return given, None
    # A mistyped folder gets no file.
    if settings.indexer or any(settings.folder.glob("*.sqlite")):
        with suppress(OSError):
            return token_in(settings.folder), settings.folder / "token"
    return token_in(shared), shared / "token"


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # asyncio has one number for how many it accepts at once, and how many may wait for that.
        for listener in sockets or ():
            listener.listen(_BACKLOG)
        self.should_exit |= stopping.is_set()  # The signal came before uvicorn listened for it.

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        stopping.set()
        super().handle_exit(sig, frame)


def _serve(settings: Settings, listener: socket.socket, shared: Path, ready: _Ready | None) -> None:
    """Without `ready`, it replaces a worker, and answers 503 for as long as the index is away."""
    import cv2
    from threadpoolctl import threadpool_limits

    from sketchspace.index import Index
    from sketchspace.web.app import create_app
    from sketchspace.web.audience import NO_FEED

    # Requests already run side by side, so threads within one would only fight for the cores.
    threadpool_limits(1, user_api="blas")
    cv2.setNumThreads(1)
    index = Index(settings.folder)

    def warm_up(*passing: type[SketchspaceError]) -> None:
        with suppress(*passing):
            index.search([[[0, 1], [0, 1]]], 1)

    if settings.indexer:  # It makes or mends the index, and the page need not wait for a network.
        threading.Thread(target=warm_up, args=(SketchspaceError,), daemon=True).start()
    else:  # A broken index should fail now, but the page can wait for its first photos.
        warm_up(BusyError if ready else SketchspaceError)
    with suppress(BusyError):  # `Audience` refuses visitors for as long as there is no feed.
        if ready and settings.public and not settings.show_unlisted and index.storefront is None:
            raise InputError(NO_FEED)
    config = _config(create_app(settings, index, shared), settings.trust_proxy)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    if ready and not stopping.is_set():
        ready()
    _Server(config).run([listener])


def _config(app: ASGIApp, proxies: list[str]) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        backlog=ACCEPTED_AT_ONCE,
        log_level="error",  # Its warnings are about malformed requests, which anyone can send.
        access_log=False,
        forwarded_allow_ips=["127.0.0.1", "::1", *proxies],
        timeout_graceful_shutdown=_GRACE,
    )


def _supervise(settings: Settings, listener: socket.socket, shared: Path, ready: _Ready) -> None:
    """Keep that many workers running. Each maps the same vector files."""
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(shared)
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // settings.workers)))
    context = multiprocessing.get_context("spawn")
    news, workers = context.SimpleQueue(), list[BaseProcess]()

    def start(tell: _Tell) -> None:
        while len(workers) < settings.workers:
            worker = context.Process(target=_work, args=(settings, listener, shared, tell))
            worker.start()
            workers.append(worker)

    try:
        start(news.put)
        for _ in workers:
            while news.empty() and not stopping.wait(0.02):
                if not all(worker.is_alive() for worker in workers) and news.empty():
                    raise SketchspaceError("A worker could not start.")
            if not stopping.is_set() and (problem := news.get()):
                raise SketchspaceError(problem)
        ready()
        # From here on nothing that befalls a worker ends the others.
        while not stopping.wait(_SECONDS_BETWEEN_STARTS):
            workers[:] = [worker for worker in workers if worker.is_alive()]
            if len(workers) < settings.workers and not stopping.wait(0.2):
                log.warning("A worker has ended; starting another.")
                with suppress(OSError):  # No process can be made just now.
                    start(None)
    finally:
        listener.close()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(_GRACE + 2)
            worker.kill()


def _work(settings: Settings, listener: socket.socket, shared: Path, tell: _Tell) -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=follow_parent, daemon=True).start()
    try:
        with suppress(KeyboardInterrupt):
            _serve(settings, listener, shared, partial(tell, "") if tell else None)
    except SketchspaceError as error:
        (tell or log.warning)(str(error))
        sys.exit(1)


def _own_address() -> str:
    """The address at which other devices reach this machine. No packet is sent to find it."""
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(("192.0.2.1", 9))  # An address that is kept for examples.
        return str(probe.getsockname()[0])
    return socket.gethostname()
