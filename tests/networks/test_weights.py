"""Downloading weights, from a hub of our own on loopback."""

import errno
import hashlib
import json
from http.server import BaseHTTPRequestHandler

import pytest
from helpers import site

from sketchspace.cli import output
from sketchspace.errors import DownloadError, StorageError
from sketchspace.networks.weights import Backbone

FILES = {"config.json": b"{}", "model.safetensors": bytes(3_000_000)}
COMMIT = "ab" * 20
NETWORK = Backbone(
    "our/network", COMMIT, hashlib.sha256(FILES["model.safetensors"]).hexdigest()[:16]
)


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        path = self.path.partition("?")[0]
        listed = [
            {"type": "file", "path": name, "rfilename": name, "size": len(data), "oid": COMMIT}
            for name, data in FILES.items()
        ]
        about = (
            listed if "/tree/" in path else {"id": NETWORK.name, "sha": COMMIT, "siblings": listed}
        )
        body = FILES.get(name := path.rpartition("/")[2]) or json.dumps(about).encode()
        self.send_response(200)
        for header, value in {
            "x-repo-commit": COMMIT,
            "etag": hashlib.sha1(name.encode()).hexdigest(),
            "content-length": len(body),
        }.items():
            self.send_header(header, value)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    from huggingface_hub import constants

    with site(Hub) as url:
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": url, "HUGGINGFACE_CO_URL_TEMPLATE": template}
        for name, value in (
            settings | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": False}
        ).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield


def test_damaged_weights_are_fetched_afresh_but_only_once(monkeypatch):
    (file := NETWORK.folder() / "model.safetensors").write_bytes(b"damaged")
    assert (NETWORK.folder() / file.name).read_bytes() == FILES[file.name]
    file.write_bytes(b"damaged")
    monkeypatch.setitem(FILES, file.name, bytes(range(250)) * 12_000)
    with pytest.raises(StorageError, match="even after"):
        NETWORK.folder()


def test_a_download_is_shown_as_other_work_is(capsys):
    with output.progress_bars() as job:
        NETWORK.folder()
        status = job.status()
    assert (status["task"], status["done"], status["total"]) == (
        "Downloading our/network, MB",
        3,
        3,
    )
    assert "Fetching" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (RuntimeError("CAS service error : IO Error: No space left on device"), "disk is full"),
        (PermissionError(errno.EACCES, "Permission denied", "blobs"), "cannot be written"),
        (ConnectionError(), "connection"),
    ],
)
def test_a_failed_download_names_its_cause(error, said, monkeypatch):
    def failing(*_, **__):
        raise error

    monkeypatch.setattr("huggingface_hub.file_download.http_get", failing)
    with pytest.raises(DownloadError, match=said):
        NETWORK.folder()
