"""`datasets fetch`, against a server on loopback."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import cli

from sketchspace.datasets import fetch
from sketchspace.errors import InputError, StorageError


@contextmanager
def mirror(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler, bind_and_activate=False) as server:
        server.request_queue_size = 32
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("name", ["shoes", "chairs"])
def test_fetch_verifies_credits_and_derives_the_pairs(name, data, tmp_path):
    with mirror(data) as url:
        done = cli("datasets", "fetch", name, "-o", tmp_path, "--mirror", url)
        assert "Sketch Me That Shoe" in done.stderr
        assert (tmp_path / "pairs.csv").read_text() == (data / name / "pairs.csv").read_text()
        (tmp_path / "train" / "images" / "7.jpg").write_bytes(b"changed")
        with pytest.raises(StorageError, match="checksum"):
            fetch(name, tmp_path, mirror=url)


def test_a_missing_file_or_unknown_name_is_one_sentence(tmp_path):
    with mirror(tmp_path) as url, pytest.raises(InputError, match="Cannot fetch"):
        fetch("shoes", tmp_path / "shoes-copy", mirror=url)
    with pytest.raises(InputError, match="shoes or chairs"):
        fetch("hats")
