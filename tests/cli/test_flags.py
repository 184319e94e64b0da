"""The flags that no other test gives. Those of research have a file of their own."""

import json
import os
import sys
import zipfile
from functools import partial

import pytest
from helpers import OWNER, client, collect_misleading_pairs, paths, running
from tiny_networks import tiny_backbone
from typer.testing import CliRunner

import sketchspace
from sketchspace import Index, SketchspaceError
from sketchspace.cli import app, serve
from sketchspace.datasets import demo as demos
from sketchspace.options import Thing

MUG, LAMP, VASE = "mugs/mug-01.jpg", "lamps/lamp-01.jpg", "vases/vase-01.jpg"


def run(*words):
    """A command in this process, which is quicker; gives what it prints."""
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def is_forced(file, *words):
    """Whether the command refuses to replace a file of the user's, and does it when forced."""
    file.parent.mkdir(exist_ok=True)
    file.write_text("mine")
    with pytest.raises(SketchspaceError, match="--force"):
        run(*words)
    run(*words, "--force")
    return file.read_bytes() != b"mine"


def test_version():
    assert run("--version").split() == ["sketchspace", sketchspace.__version__]


def test_index_takes_tags_and_searches_a_private_field(index, home, tmp_path):
    (tags := tmp_path / "tags.csv").write_text(f"photo,tags\n{LAMP},mine\n")
    (feed := tmp_path / "feed.csv").write_text(f"id,title,image_link,maker\n1,Mug,{MUG},Acme\n")
    run("index", "--index", home, "--tags", tags, "--products", feed, "--search-field", "maker")
    assert paths(index.search(where="tag=mine")) == [LAMP]
    assert paths(index.search(text="acme")) == [MUG]


def test_index_takes_words_a_backbone_and_one_stage(tiny_networks, photos, tmp_path):
    def indexed(name, *flags):
        run("index", photos / "mugs", "--index", tmp_path / name, *flags)
        return Index(tmp_path / name)

    assert "words" in indexed("a", "--features", "shape", "--words").info()["spaces"]
    assert indexed("b", "--features", "scene", "--quick").info()["unrefined"] == 4
    own = indexed("c", "--features", "deep", "--backbone", tiny_backbone(tmp_path / "own"))
    assert own.model.extractor.networks[0].name == str(tmp_path / "own")


def test_search_takes_a_sketch_whole_and_forces_a_sheet(demo, sketch, tmp_path, monkeypatch):
    groups, real = [], Index.search

    def noting(index, *given, request, **others):
        groups.append(request.things)
        return real(index, *given, request=request, **others)

    monkeypatch.setattr(Index, "search", noting)
    run(*(search := ("search", sketch, "--index", demo / "index")))
    run(*search, "--whole")
    assert groups == [[], [Thing()]]
    assert is_forced(sheet := tmp_path / "sheet.png", *search, "--sheet", sheet)


def test_retrain_prints_json(index, home, demo):
    collect_misleading_pairs(index, demo)
    outcome = json.loads(run("retrain", "--index", home, "--json"))
    assert (outcome["pairs"], outcome["adopted"]) == (12, True)


def test_demo_and_open_serve_as_they_are_told(tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr(serve, "start", lambda given, *_: served.append((given.port, given.open)))
    monkeypatch.setattr(demos, "write_demo", partial(demos.write_demo, per_kind=1))
    assert is_forced(tmp_path / "shop/result.png", "demo", "--dir", tmp_path / "shop", "--no-serve")
    run("demo", "--dir", tmp_path / "shop", "--port", 81)
    run("open", "--index", tmp_path / "library", "--port", 82)
    run("open", "--index", tmp_path / "library", "--port", 83, "--no-browser")
    assert served == [(81, False), (82, True), (83, False)]


@pytest.mark.parametrize("command", ["index . --index new", "train . -o new", "study . -o new"])
def test_a_scheduler_is_asked_for(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SketchspaceError, match=r"\[cluster\]"):
        run(*command.split(), "--scheduler", "nowhere")


def test_a_board_is_arranged_exported_backed_up_and_deleted(index, home, photos, tmp_path):
    def board(*words):
        return run("board", *words, "--index", home)

    index.boards.add("old", [MUG, LAMP, VASE, "mugs/mug-02.jpg"])
    board("remove", "old", "mugs/mug-02.jpg")
    board("move", "old", MUG, "--to", 2)
    board("rename", "old", "new")
    assert [pin.path for pin in index.boards.photos("new")] == [LAMP, MUG, VASE]
    (photos / VASE).unlink()
    out = tmp_path / "out.zip"
    assert is_forced(out, "board", "export", "new", out, "--skip-missing", "--index", home)
    assert zipfile.ZipFile(out).namelist() == ["lamp-01.jpg", "mug-01.jpg"]
    (home / "token").write_text("secret")
    run("backup", tmp_path / "copy", "--index", home)
    board("delete", "new")
    assert (index.boards.counts(), Index(tmp_path / "copy").boards.counts()) == ({}, {"new": 3})
    assert not (tmp_path / "copy" / "token").exists()


def test_serve_listens_trusts_and_counts_as_it_is_told(shop, home):
    flags = ["--public", "--host", "localhost", "--trust-proxy", "192.0.2.9"]
    flags += ["--analytics", "--analytics-days", 3]
    monitored = os.environ | {"SKETCHSPACE_TOKEN": "sesame", "SKETCHSPACE_METRICS_TOKEN": "watch"}
    with running(home, *flags, env=monitored) as (_, url, stop), client(url) as api:
        assert url.startswith("http://localhost:")
        for proxy in ("192.0.2.9", "192.0.2.10"):
            api.get("/api/info", headers={"x-forwarded-for": f"198.51.100.7, {proxy}"})
        assert api.get("/metrics", headers={"authorization": "Bearer watch"}).is_success
        assert api.get("/api/analytics", headers=OWNER).json()["retention_days"] == 3
        log = stop().splitlines()
    clients = [line.split()[1] for line in log if "/api/info" in line]
    assert clients == ["198.51.100.7", "192.0.2.10"]
