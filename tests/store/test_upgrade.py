"""The first release's own code stores things, and this one opens them."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, disk_of, sql

from sketchspace import Index, Model
from sketchspace.store import shortlist
from sketchspace.store.database import locked
from sketchspace.store.formats import CATALOG, PAIRS
from sketchspace.study import run, run_study

RELEASE = "b2ef889"
SKETCH = "sketches/teapot-01.ndjson"


@pytest.fixture(scope="module")
def released(demo, tmp_path_factory):
    folder, tests = tmp_path_factory.mktemp("released"), Path(__file__).parents[1]
    archive = ["git", "-C", tests.parent, "archive", "-o", folder / "code.tar", RELEASE, "src"]
    if not shutil.which("git") or subprocess.run(archive, capture_output=True).returncode:
        pytest.skip(f"this checkout's git history does not hold {RELEASE}")
    shutil.unpack_archive(folder / "code.tar", folder)
    shutil.copytree(demo, folder, ignore=shutil.ignore_patterns("index"), dirs_exist_ok=True)
    code = os.environ | {"PYTHONPATH": f"{folder / 'src'}{os.pathsep}{tests}"}
    script = tests / "stored" / "first_release.py"
    subprocess.run([sys.executable, script], cwd=folder, env=code, check=True)
    return folder


@pytest.fixture
def old(released, tmp_path, monkeypatch):
    """A copy of the old index, and what the old code found."""
    monkeypatch.chdir(released)
    shutil.copytree("index", tmp_path / "index")
    assert versions(tmp_path / "index") == [1, 1]
    return tmp_path / "index", json.loads(Path("expected.json").read_text())


def versions(home):
    return [sql(home / kind.file, "PRAGMA user_version")[0][0] for kind in (CATALOG, PAIRS)]


def assert_ranks(index, expected):
    hits = index.search(SKETCH, 20, tags="red")
    assert [hit.path for hit in hits] == list(expected)
    assert [hit.score for hit in hits] == pytest.approx(list(expected.values()), abs=1e-5)


def test_an_index_and_its_pairs_upgrade_with_nothing_encoded_or_lost(old):
    home, expected = old
    pairs, index = sql(home / "pairs.sqlite", "SELECT * FROM pairs"), Index(home)
    assert_ranks(index, expected["retrained"])
    assert sql(home / "pairs-backup-v1.sqlite", "SELECT * FROM pairs") == pairs
    assert [hit.path for hit in index.similar("mugs/mug-01.jpg")] == expected["similar"]
    assert [pair.id for pair in index.pairs()] == list(range(1, 13))
    assert versions(home) == [CATALOG.version, PAIRS.version]
    assert sql(home / "catalog.sqlite", "SELECT name FROM migrations") == [
        ("regions_and_products",)
    ]
    tasks = set()
    assert index.update("photos", progress=lambda task, *_: tasks.add(task)).encoded == 0
    assert (tasks, index.check()) == ({"Reading colours"}, [])
    assert "red" in Path("tags.csv").read_text().split(index.search(color="red")[0].path)[1][:15]
    assert_ranks(index, expected["retrained"])
    exported = {name: Path("exported", name).read_bytes() for name, _ in index.pair_files()}
    assert dict(index.pair_files()) == exported
    assert index.retrain().verdict == "no better"
    index.restore_model()
    assert_ranks(index, expected["unpaired"])
    index.restore_model()
    assert index.add_pair(SKETCH, "vases/vase-01.jpg").id == 14  # The old code deleted 13.
    index.delete_pair(1)
    assert index.retrain().verdict == "unlearned"


def test_a_model_a_pickled_estimator_and_half_a_study_open(old, tmp_path, monkeypatch):
    expected, model = old[1], Model.load("shape.model")
    assert model.info == expected["info"]
    model.save(tmp_path / "model")
    for opened in (model, Model.load(tmp_path / "model")):
        np.testing.assert_allclose(opened.embed_sketches([SKETCH]), expected["sketch"], atol=1e-5)
    estimator = pickle.loads(Path("cca.pickle").read_bytes())
    np.testing.assert_allclose(estimator.transform(np.eye(4)), expected["cca"])

    ran, run_split = [], run.run_split
    monkeypatch.setattr(run, "run_split", lambda *args: ran.append(args[2]) or run_split(*args))
    output = shutil.copytree("half-study", tmp_path / "study")
    means = run_study(".", output=output, repeats=3, features="shape")
    assert (ran, means) == ([2], expected["study"])


def test_a_large_index_keeps_its_cache(old, tmp_path, monkeypatch):
    monkeypatch.setattr(shortlist, "LARGE", 10)
    index = Index(shutil.copytree("large", tmp_path / "large"))
    (cache,) = tmp_path.glob("large/*.faiss")
    assert_ranks(index, old[1]["unpaired"])
    assert index._snapshot.fast is not None
    index.update("photos")
    assert list(tmp_path.glob("large/*.faiss")) == [cache]


def test_an_index_that_cannot_be_written_still_searches(old):
    home, expected = old
    stored = {file.name: file.read_bytes() for file in home.glob("*.sqlite")}
    done = cli("search", SKETCH, "--index", home, "--tags", "red", "--json", preexec_fn=disk_of(0))
    found = [hit["path"] for hit in json.loads(done.stdout)["results"]]
    assert found == list(expected["retrained"])[:10]
    assert "12 pairs" in cli("info", "--check", "--index", home, preexec_fn=disk_of(0)).stdout
    with locked(home, CATALOG):
        assert_ranks(Index(home), expected["retrained"])
    assert {file.name: file.read_bytes() for file in home.glob("*.sqlite")} == stored


# Kills its own process at the Nth statement that changes anything.
KILLED_AT = """
import itertools, os, sqlite3, sys, sketchspace
writes, connect = itertools.count(), sqlite3.connect
def trace(statement):
    if statement.split()[:1] not in (["SELECT"], ["PRAGMA"]) and next(writes) == int(sys.argv[2]):
        os.kill(os.getpid(), 9)
def traced(*arguments, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(trace)
    return db
sqlite3.connect = traced
sketchspace.Index(sys.argv[1]).info()
"""


def test_an_upgrade_killed_anywhere_is_all_or_nothing(old, tmp_path):
    (original, expected), states = old, set()
    for step in range(0, 999, 9):
        home = shutil.copytree(original, tmp_path / f"killed-{step}")
        if subprocess.run([sys.executable, "-c", KILLED_AT, home, str(step)]).returncode == 0:
            break
        states.add(tuple(versions(home)))
        assert_ranks(Index(home), expected["retrained"])
        assert (len(Index(home).pairs()), Index(home).check()) == (12, [])
    assert states == {(1, 1), (2, 1)}


def test_damage_from_before_the_upgrade_is_not_blessed(old, tmp_path):
    home = old[0]
    sql(home / "pairs.sqlite", "UPDATE pairs SET sketch = zeroblob(99) WHERE id = 3")
    assert "1 bad row in pairs" in Index(home).check()[0]
    cut = shutil.copytree("index", tmp_path / "cut")
    for file in cut.glob("*.sqlite"):
        file.write_bytes(file.read_bytes()[:-8000])
    Index(cut).update("photos", rebuild=True, model="shape.model")
    assert (Index(cut).check(), len(Index(cut).pairs()) > 5) == ([], True)
    assert Index(cut).info()["tags"] == Index(home).info()["tags"]


def test_pairs_that_are_missing_beside_their_backup_are_reported(old):
    home = old[0]
    Index(home).pairs()
    (home / "pairs.sqlite").unlink()
    (problem,) = Index(home).check()
    assert "pairs-backup-v1.sqlite" in problem
