"""Clients that ask for too much, or for nothing, and a machine that is busy."""

import resource
import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pytest
from anyio.from_thread import start_blocking_portal
from helpers import client, in_process, running, wait_until
from starlette.requests import Request

from sketchspace import Hits, Index
from sketchspace.imaging.io import vector
from sketchspace.web import connections, server
from sketchspace.web.rate_limits import RateLimits
from sketchspace.web.settings import Settings

SVG = b'<svg viewBox="0 0 9 9"><circle cx="5" cy="5" r="3"/></svg>'
HEAD = b"POST /api/search HTTP/1.1\r\nHost: localhost\r\n"
HALF_SENT = (b"", HEAD, HEAD + b"Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{")


@contextmanager
def in_a_thread(home):
    """A real server, whose code a test can change."""
    import uvicorn

    from sketchspace.web.app import create_app

    settings = Settings(folder=home, public=True, show_unlisted=True)
    with socket.create_server(("127.0.0.1", 0)) as listener, TemporaryDirectory() as shared:
        served = uvicorn.Server(server._config(create_app(settings, Index(home), Path(shared)), []))
        (thread := threading.Thread(target=served.run, args=([listener],))).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            served.should_exit = True
            thread.join()


def connect(url, sent):
    connection = socket.create_connection(("127.0.0.1", urlsplit(url).port), 60)
    connection.sendall(sent)
    return connection


@pytest.mark.parametrize(
    ("clients", "refusal", "refused"), [(1, 429, 64 - 16), (64, 503, 64 - 24)], ids=["one", "many"]
)
def test_one_client_cannot_fill_the_server(clients, refusal, refused, demo, monkeypatch):
    go_on = threading.Event()
    with in_a_thread(demo / "index") as url, client(url) as api, ThreadPoolExecutor(65) as threads:

        def search(address):
            return api.post("/api/search?color=red", headers={"x-forwarded-for": address})

        monkeypatch.setattr(Index, "search", lambda *_, **__: go_on.wait(60) and Hits())
        try:
            asked = [threads.submit(search, f"192.0.2.{n % clients}") for n in range(64)]
            wait_until(lambda: sum(answer.done() for answer in asked) >= refused, 30)
            other = threads.submit(search, "198.51.100.1")
            with suppress(TimeoutError):
                other.result(0.3)
        finally:
            go_on.set()
        statuses = sorted(answer.result().status_code for answer in asked)
        assert statuses == [200] * (64 - refused) + [refusal] * refused
        assert other.result().status_code == 200 or clients > 1
        assert search("192.0.2.0").status_code == 200


def test_silent_connections_make_room_for_others(demo):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (192, 192))

    with (
        running(demo / "index", "--public", "--show-unlisted", preexec_fn=few_files) as (
            _,
            url,
            stop,
        ),
        ExitStack() as stack,
    ):
        for n in range(200):
            stack.enter_context(connect(url, HALF_SENT[n % 3]))
        with client(url) as api:
            # Sooner than the first of them is timed out.
            assert api.get("/healthz", timeout=8).status_code == 200
            assert api.post("/api/search?color=red", timeout=8).status_code == 200
        stack.close()
        assert "open files" not in stop()


def test_a_connection_that_gets_nowhere_is_closed_but_a_slow_answer_is_not(demo, monkeypatch):
    monkeypatch.setattr(connections, "_SECONDS_TO_ASK", 0.2)
    monkeypatch.setattr(connections, "_SECONDS_TO_READ", 0.2)
    go_on = threading.Event()
    monkeypatch.setattr(Index, "search", lambda *_, **__: go_on.wait(60) and Hits())

    def is_closed(connection):
        try:
            connection.sendall(b"x")  # Headers that never end.
        except OSError:
            return True
        return False

    with in_a_thread(demo / "index") as url, client(url) as api, ExitStack() as stack:
        wait_until(lambda: api.get("/healthz").is_success)
        stack.callback(go_on.set)
        slow = stack.enter_context(
            connect(url, HEAD.replace(b"search", b"search?text=a") + b"\r\n")
        )
        idle = stack.enter_context(connect(url, b""))
        never_read = b"GET /static/style.css HTTP/1.1\r\nHost: localhost\r\n\r\n" * 600
        for sent in (HEAD, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n" + HEAD, never_read):
            stalled = stack.enter_context(connect(url, sent))
            wait_until(lambda stalled=stalled: is_closed(stalled), 20)
        assert select.select([idle], [], [], 20)[0] and idle.recv(1) == b""
        go_on.set()
        assert slow.recv(99).startswith(b"HTTP/1.1 200")


def test_a_drawing_that_a_busy_machine_cannot_render_is_not_blamed(home, photos, monkeypatch):
    (photos / "disc.svg").write_bytes(SVG)
    with monkeypatch.context() as busy, in_process(home, show_unlisted=True) as api:
        busy.setattr(vector, "_LONGEST_WAIT", 0)
        answer = api.post("/api/search", files={"sketch": SVG})
        assert (answer.status_code, answer.headers.get("retry-after")) == (503, "2")
        Index(home).update()
        assert "too busy" in Index(home).skipped()["disc.svg"]
    assert Index(home).update().added == 1


def test_a_client_that_has_left_is_forgotten(monkeypatch):
    shares, later = RateLimits(rate=10**6), time.time() + 61

    async def ask(address):
        scope = {"type": "http", "method": "POST", "path": "/", "client": (address, 1)}
        async with shares.turn(Request(scope)):
            shares._rates.storage.timer.join()  # It sweeps after each request.
        return repr([vars(shares._rates.storage), list(shares._queues)])

    with start_blocking_portal() as portal:
        assert "192.0.2.1" in portal.call(ask, "192.0.2.1")
        monkeypatch.setattr(time, "time", lambda: later)
        assert "192.0.2.1" not in portal.call(ask, "198.51.100.1")
