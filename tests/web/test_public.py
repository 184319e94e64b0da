"""A server that faces the public: who may do what, its limits, and running it."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from helpers import OWNER, client, owner, running, serving, strokes_of, wait_until

SHOP = "https://shop.example"
CLOSED = [
    ("GET", "/api/pairs"),
    ("POST", "/api/pairs"),
    ("GET", "/api/pairs.zip"),
    ("DELETE", "/api/pairs/1"),
    ("GET", "/api/pairs/1/sketch"),
    ("GET", f"/api/photos/{'0' * 32}/sketches"),
    ("POST", "/api/retrain"),
    ("GET", "/api/retrain"),
    ("POST", "/api/restore"),
    ("GET", "/metrics"),
]


@pytest.fixture
def costed(index, photos, demo, tmp_path):
    lines = (demo / "feed.csv").read_text().splitlines()
    rows = [f"{lines[0]},cost,finish", *(f"{line},3.21,matt" for line in lines[1:])]
    (tmp_path / "feed.csv").write_text("\n".join(rows))
    index.update(photos, products=tmp_path / "feed.csv")


def test_visitors_search_and_see_pictures_and_nothing_else(costed, home, photos, sketch, tmp_path):
    options = (
        "--public",
        "--token",
        "sesame",
        "--allow-origin",
        f"{SHOP}/",
        "--show-field",
        "finish",
    )
    body = {"json": {"strokes": strokes_of(sketch)}}
    with running(home, *options) as (_, url, stop), client(url) as api:
        found = api.post("/api/search?where=price<50&where=finish=matt&colour=red", **body)
        first = found.json()["results"][0]
        assert (first["product"]["id"], "'colour'" in found.json()["warnings"][0]) == (
            "teapot-01",
            True,
        )
        assert [api.request(*route).status_code for route in CLOSED] == [401] * len(CLOSED)
        assert "sketchspace_requests_total" in api.get("/metrics", headers=OWNER).text
        assert api.post("/api/search?where=cost>1", headers=OWNER).json()["results"]
        probe = api.post("/api/search?where=cost>1", **body)
        assert (probe.status_code, probe.text.count("cost")) == (400, 1)
        info = api.get("/api/info")
        assert info.json()["fields"]["price"] == {"shown": True, "min": 9.9, "max": 66.9}
        assert not any("cost" in r.text or "3.21" in r.text for r in (info, found))

        picture = api.get(f"/api/photos/{first['id']}", headers={"sec-fetch-site": "cross-site"})
        again = api.get(picture.url, headers={"if-none-match": picture.headers["etag"]})
        assert (picture.status_code, again.status_code) == (200, 304)
        assert SHOP in api.get("/").headers["content-security-policy"]
        for origin, status in ((SHOP, 200), (f"{SHOP}.other.example", 403)):
            answer = api.post("/api/search", headers={"origin": origin}, **body)
            assert answer.status_code == status
            assert answer.headers.get("access-control-allow-origin") == (
                SHOP if status == 200 else None
            )
            asking = {"origin": origin, "access-control-request-method": "PUT"}
            assert api.options("/api/items/1", headers=asking).is_success == (status == 200)

        assert api.post("/api/search?k=101", **body).status_code == 422
        assert api.post("/api/search", files={"sketch": bytes(11 * 2**20)}).status_code == 413
        api.get("/?token=sesame")
        assert api.get("/api/pairs").status_code == 200
        assert api.get("/api/pairs", headers={"origin": SHOP}).status_code == 401
        api.cookies.clear()
        (home / "catalog.sqlite").write_bytes(b"broken")
        for route in ("/api/info", "/healthz"):
            assert (api.get(route).status_code, str(tmp_path) in api.get(route).text) == (
                503,
                False,
            )
        output = stop()
    assert ("sesame" in output, "POST /api/search 200" in output) == (False, True)


def test_without_a_token_the_rest_is_closed_and_each_client_has_a_rate(home):
    with serving(home, "--public", "--show-unlisted", "--rate", 4) as url, client(url) as api:

        def searches(address):
            headers = {"x-forwarded-for": address}
            return [api.post("/api/search?color=red", headers=headers) for _ in range(5)]

        for address in ("192.0.2.1", "192.0.2.2"):
            answers = searches(address)
            assert [answer.status_code for answer in answers] == [200] * 4 + [429]
        assert 0 < int(answers[-1].headers["retry-after"]) <= 60
        assert {api.request(*route).status_code for route in CLOSED} == {401}
        assert [api.get(route).status_code for route in ("/healthz", "/embed.js")] == [200, 200]


def test_behind_a_proxy(demo):
    proxied = {"host": "shop.example", "origin": f"{SHOP}:8443", "x-forwarded-proto": "https"}
    with serving(demo / "index", "--token", "sesame") as url, client(url, headers=proxied) as api:
        assert api.post("/api/search?color=red", headers=OWNER).status_code == 200
        assert api.post("/sign-in", data={"token": "wrong"}).status_code == 401
        cookie = api.post("/sign-in", data={"token": "sesame"}).headers["set-cookie"]
        assert ("Secure" in cookie, "Path" in cookie) == (True, False)
        prefixed = api.get("/?token=sesame", headers={"x-forwarded-prefix": "/draw"})
        assert "Path=/draw" in prefixed.headers["set-cookie"]
        assert [api.get(route).status_code for route in ("/healthz", "/embed.js")] == [200, 401]
        gone = api.post("/sign-out", headers={"x-forwarded-prefix": "/draw"}).headers["set-cookie"]
        assert gone.startswith(f'{cookie.partition("=")[0]}="";')
        assert ("Path=/draw" in gone, "Max-Age=0" in gone) == (True, True)


def test_workers_share_metrics_come_back_without_the_index_and_stop_together(home):
    with running(home, "--workers", 2) as (server, url, stop):

        def workers():
            children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
            return {c for c in children if b"spawn_main" in Path(f"/proc/{c}/cmdline").read_bytes()}

        def get(route):
            with owner(url) as api:
                return api.get(route)

        if not Path("/proc").is_dir():
            pytest.skip("the workers are found through /proc")
        assert {get("/api/info").status_code for _ in range(12)} == {200}
        wait_until(lambda: 'route="/api/info",status="200"} 12.0' in get("/metrics").text, 5)
        before, away = workers(), home.rename(home.with_name("away"))
        for worker in before:
            os.kill(int(worker), signal.SIGKILL)
        wait_until(lambda: len(workers() - before) == 2)
        last = workers()
        assert get("/healthz").status_code == 503
        assert "sketchspace_index_up 0.0" in get("/metrics").text
        away.rename(home)
        assert get("/healthz").status_code == 200
        stop()
    assert not any(Path(f"/proc/{worker}").exists() for worker in last)


def test_a_stop_just_as_the_address_is_printed_is_not_lost(demo):
    script = f"""
import signal
from sketchspace.web import server, settings
given = settings.Settings(folder={str(demo / "index")!r}, port=0, token="sesame")
server.run(given, lambda _: signal.raise_signal(signal.SIGTERM))
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


def test_dropped_and_half_sent_uploads_neither_log_nor_block_a_stop(home):
    head = "POST /api/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n"
    head += "Authorization: Bearer sesame\r\nContent-Type: "
    with running(home) as (_, url, stop), client(url) as api:
        connections = []
        for kind in ("application/json", "multipart/form-data; boundary=b") * 2:
            connections.append(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
            connections[-1].sendall(f"{head}{kind}\r\n\r\n--b".encode())
        assert api.get("/healthz").status_code == 200
        for connection in connections[:2]:
            connection.close()
        stop()
        assert all(b" 408 " in connection.recv(99) for connection in connections[2:])


def test_hostile_drawings_are_refused_while_searches_go_on(demo, sketch):
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 99 99">'
    nested = f'{opening}{"<g>" * 250}<path d="M0 0L9 9" stroke="red"/>{"</g>" * 250}</svg>'
    blur = '<filter id="b"><feMorphology radius="30"/><feGaussianBlur stdDeviation="9"/></filter>'
    slow = opening + blur + '<path d="M0 0L99 99" stroke="red" filter="url(#b)"/>' * 3000 + "</svg>"
    with serving(demo / "index") as url, owner(url) as api, ThreadPoolExecutor(1) as thread:
        assert api.post("/api/search", files={"sketch": nested.encode()}).status_code == 413
        hostile, answered = (
            thread.submit(api.post, "/api/search", files={"sketch": slow.encode()}),
            0,
        )
        while not hostile.done() and answered < 10:
            answered += api.post("/api/search", files={"sketch": sketch.read_bytes()}).is_success
        assert (answered, hostile.result().status_code) == (10, 413)
