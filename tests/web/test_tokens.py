"""Every server needs a token: where it is kept, and what stands in for it in a browser."""

import os
import pty
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest
from helpers import cli, client, opened, running, start, wait_until

from sketchspace.web import server
from sketchspace.web.settings import Settings
from sketchspace.web.tokens import Sessions, token_in

NOBODY = 65534
as_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root on Linux can be another account"
)


@pytest.fixture
def plain(tmp_path):
    """An environment with no token, whose browser only notes its argument in `browsed`."""
    (script := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" >> "{tmp_path}/browsed"\n')
    script.chmod(0o755)
    kept = {name: value for name, value in os.environ.items() if name != "SKETCHSPACE_TOKEN"}
    return kept | {"BROWSER": str(script)}


def browsed(folder, number=0):
    file = folder / "browsed"
    wait_until(lambda: file.exists() and file.read_text().count("\n") > number)
    return file.read_text().split()[number]


def status(url, route="/api/pairs", **options):
    with client(url, **options) as api:
        return api.get(route).status_code


def signs_in(link):
    with client(link.partition("?")[0], follow_redirects=True) as api:
        return api.get(link).is_success and api.get("/openapi.json").is_success


def bearer(token):
    return {"headers": {"authorization": f"Bearer {token}"}}


@contextmanager
def as_nobody():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


def test_an_index_keeps_one_token_from_its_group_and_from_the_log(home, plain):
    home.chmod(0o770)
    with running(home, "--access-log", env=plain) as (_, url, stop):
        token = (home / "token").read_text().strip()
        assert (home / "token").stat().st_mode & 0o777 == 0o600
        assert {status(url, route) for route in ("/", "/api/info", "/api/photos")} == {401}
        assert status(url, **bearer("wrong")) == 401
        assert status(url, **bearer(token)) == 200
        assert signs_in(f"{url}?token={token}") and not signs_in(f"{url}?token=")
        with client(url) as api:
            cookie = {"cookie": api.get(f"/?token={token}").headers["set-cookie"].split(";")[0]}
        log = stop()
    assert (token in log, str(home / "token") in log) == (False, True)
    assert "GET /api/photos 401" in log
    with running(home, "--port", url.split(":")[2].strip("/"), env=plain) as (_, url, _):
        assert (status(url, **bearer(token)), status(url, headers=cookie)) == (200, 401)


def test_a_given_token_replaces_the_files_and_leaves_the_process_list(home, plain):
    stored = token_in(home)
    flags = ("--token", "sesame", "--metrics-token=watcher")
    with running(home, *flags, env=plain) as (process, url, _):
        assert [status(url, **bearer(token)) for token in (stored, "sesame")] == [401, 200]
        watched = [status(url, route, **bearer("watcher")) for route in ("/metrics", "/api/info")]
        assert watched == [200, 401]
        shown = " ".join(psutil.Process(process.pid).cmdline())
        assert ("serve" in shown, "sesame" in shown, "watcher" in shown) == (True, False, False)


def test_a_token_that_others_could_read_is_replaced_and_a_users_own_is_closed(tmp_path):
    first, file = token_in(tmp_path), tmp_path / "token"
    assert (token_in(tmp_path), list(tmp_path.iterdir())) == (first, [file])
    file.chmod(0o640)
    assert token_in(tmp_path) != first
    file.write_text("my own\n")
    file.chmod(0o644)
    assert (token_in(tmp_path), file.stat().st_mode & 0o777) == ("my own", 0o600)
    file.write_text("")
    assert len(token_in(tmp_path)) == len(first)


@pytest.mark.parametrize("fault", ["read-only", "a link", pytest.param("another's", marks=as_root)])
def test_a_folder_that_cannot_keep_a_token_gets_one_for_the_run(fault, home, tmp_path, monkeypatch):
    def token_unless_read_only(folder):
        if folder == home and fault == "read-only":
            raise PermissionError
        return token_in(folder)

    monkeypatch.delenv("SKETCHSPACE_TOKEN", raising=False)
    monkeypatch.setattr(server, "token_in", token_unless_read_only)
    (shared := tmp_path / "shared").mkdir()
    planted = token_in(tmp_path)
    if fault == "a link":
        (home / "token").symlink_to(tmp_path / "token")
    elif fault == "another's":
        os.chown((tmp_path / "token").rename(home / "token"), NOBODY, -1)
    token, file = server._token(Settings(folder=home), shared)
    assert (file, file.read_text().strip(), token != planted) == (shared / "token", token, True)


def test_the_browsers_code_works_once_and_its_session_on_every_worker(home, plain, tmp_path):
    with running(home, "--open", "--workers", 2, env=plain) as (_, url, _), client(url) as api:
        link = browsed(tmp_path)
        assert (home / "token").read_text().strip() not in link
        assert status(url, **bearer(link.partition("=")[2])) == 401
        cookie = {"cookie": api.get(link).headers["set-cookie"].split(";")[0]}
        assert not signs_in(link)
        assert {status(url, headers=cookie) for _ in range(12)} == {200}
        api.post("/sign-out")
        assert {status(url, headers=cookie) for _ in range(12)} == {401}


def test_a_code_expires(tmp_path, monkeypatch):
    sessions, later = Sessions(tmp_path, "sesame"), time.time() + 121
    first, second = sessions.new_code(), sessions.new_code()
    assert sessions.redeem(first)
    monkeypatch.setattr(time, "time", lambda: later)
    assert not sessions.redeem(second)


@as_root
def test_another_account_can_use_neither_the_code_nor_the_cookie(home, plain, tmp_path):
    with running(home, "--open", env=plain) as (_, url, _), client(url) as mine:
        link, theirs = browsed(tmp_path), client(url)
        assert theirs.get("/healthz", headers={"connection": "close"}).is_success
        with as_nobody():
            assert "set-cookie" not in theirs.get(link).headers
        cookie = {"cookie": mine.get(link).headers["set-cookie"].split(";")[0]}
        assert mine.get("/api/pairs").is_success
        with as_nobody(), closing(theirs):
            for relayed in ({}, {"x-forwarded-for": "127.0.0.1"}):
                assert theirs.get("/api/pairs", headers=cookie | relayed).status_code == 401


def test_a_second_open_signs_in_without_knowing_the_firsts_token(photos, plain, tmp_path):
    index = ("--index", tmp_path / "library")
    with opened(photos / "mugs", *index, "--features", "hog") as url:
        assert status(url, "/api/library") == 401
        assert index[1].stat().st_mode & 0o777 == 0o700
        assert (index[1] / "open.address").stat().st_mode & 0o777 == 0o600
        assert cli("open", *index, env=plain).stdout.split()[:3] == ["Draw", "at", url]
        assert signs_in(browsed(tmp_path))
        with client(url, **bearer("sesame")) as api:
            wait_until(lambda: api.get("/api/info").is_success)
            assert api.get("/api/info").json()["model"]["features"] == "hog"


@pytest.mark.parametrize(
    ("command", "pages"), [("demo --dir shop", ["", "widget"]), ("open --index library", [""])]
)
def test_a_terminal_and_its_browser_need_no_typing(command, pages, plain, tmp_path):
    screen, terminal = pty.openpty()
    options = {"stdout": terminal, "stderr": subprocess.DEVNULL, "cwd": tmp_path, "env": plain}
    with start(*command.split(), "--port", 0, **options) as process, os.fdopen(screen) as lines:
        try:
            os.close(terminal)
            if "demo" in command:  # Its query, a header, and then the best result.
                assert [next(lines) for _ in range(3)][2].split()[-1] == "teapots/teapot-01.jpg"
            printed = (link for line in lines for link in line.split() if "http://" in link)
            for page, link in zip(pages, printed, strict=False):
                with client(link.partition("?")[0], follow_redirects=True) as api:
                    answer = api.get(link)
                assert (answer.status_code, answer.url.path) == (200, f"/{page}")
            assert signs_in(browsed(tmp_path))
        finally:
            process.kill()
