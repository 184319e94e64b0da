"""Nothing reports to its maker. Each test runs a fresh process in a fresh home folder."""

import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest
from helpers import COMMAND, site
from tiny_networks import tiny_backbone

NO_NETWORK = ["unshare", "--map-root-user", "--net"]


@pytest.fixture
def bare(tmp_path):
    """An environment with none of the switches, such as CI, that silence a library anyway."""
    (tmp_path / "home").mkdir()
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    return kept | {"HOME": str(tmp_path / "home"), "SKETCHSPACE_RUNTIME": "onnx"}


def test_indexing_with_a_network_needs_no_connection_and_leaves_no_report(bare, demo, tmp_path):
    pytest.importorskip("transformers", reason="the deep extra is not installed")
    if not shutil.which("unshare") or subprocess.run([*NO_NETWORK, "true"]).returncode:
        pytest.skip("a process cannot be cut off from the network here")
    backbone = tiny_backbone(tmp_path / "backbone")
    command = ["index", demo / "photos" / "teapots", "--index", tmp_path / "index"]
    command += ["--features", "deep", "--backbone", backbone]
    subprocess.run([*NO_NETWORK, *COMMAND, *command], env=bare, check=True)
    left = [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert any(path.suffix == ".onnx" for path in left)
    assert {path.relative_to(tmp_path / "home").parts[1] for path in left} == {"sketchspace"}


@pytest.mark.parametrize("first", ["sketchspace", "huggingface_hub.constants"])
def test_a_download_asks_for_the_weights_and_tells_nothing_of_the_user(first, bare, tmp_path):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self)
            self.send_error(404)

    (login := tmp_path / "home" / ".cache" / "huggingface" / "token").parent.mkdir(parents=True)
    login.write_text("hf_someone")
    code = f"import {first}; from sketchspace.networks import weights as w"
    code += "; w.Backbone.named(w.DINOV2).folder()"
    with site(Hub) as url:
        done = subprocess.run(
            [sys.executable, "-c", code], env=bare | {"HF_ENDPOINT": url}, capture_output=True
        )
    assert asked and b"Cannot download the network" in done.stderr
    for request in asked:
        assert "facebook/dinov2-small" in request.path
        assert "authorization" not in request.headers
        assert "torch" not in request.headers["user-agent"]
