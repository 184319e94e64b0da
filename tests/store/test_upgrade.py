"""Each release's own code stores things, and this one opens them."""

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
from sketchspace.features import detection
from sketchspace.index import SearchLog
from sketchspace.model.model import learned_alike
from sketchspace.store.caches import shortlist
from sketchspace.store.catalog.catalog import changing
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import CATALOG, PAIRS
from sketchspace.study import run_study, schedule

RELEASES = {"b2ef889": [1, 1], "1da5e01": [2, 2], "fa148ce": [5, 2]}
"""The versions of each one's catalogue and pairs."""
SKETCH = "sketches/teapot-01.ndjson"


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def released(release, demo, tmp_path_factory):
    folder, tests = tmp_path_factory.mktemp("released"), Path(__file__).parents[1]
    archive = ["git", "-C", tests.parent, "archive", "-o", folder / "code.tar", release, "src"]
    if not shutil.which("git") or subprocess.run(archive, capture_output=True).returncode:
        pytest.skip(f"this checkout's git history does not hold {release}")
    shutil.unpack_archive(folder / "code.tar", folder)
    shutil.copytree(demo, folder, ignore=shutil.ignore_patterns("index"), dirs_exist_ok=True)
    (folder / "src/pi_heif.py").write_text("from pillow_heif import *")  # The same interface.
    code = os.environ | {"PYTHONPATH": f"{folder / 'src'}{os.pathsep}{tests}"}
    script = tests / "stored" / "release.py"
    subprocess.run([sys.executable, script, release], cwd=folder, env=code, check=True)
    return folder


@pytest.fixture
def old(release, released, tmp_path, monkeypatch):
    """A copy of the old index, and what the old code found."""
    monkeypatch.chdir(released)
    shutil.copytree("index", tmp_path / "index")
    assert versions(tmp_path / "index") == RELEASES[release]
    return tmp_path / "index", json.loads(Path("expected.json").read_text())


def versions(home):
    return [sql(home / kind.file, "PRAGMA user_version")[0][0] for kind in (CATALOG, PAIRS)]


def assert_ranks(index, expected):
    hits = index.search(SKETCH, 20, tags="red")
    assert [hit.path for hit in hits] == list(expected)
    assert [hit.score for hit in hits] == pytest.approx(list(expected.values()), abs=1e-5)


@pytest.mark.parametrize(
    ("release", "names"),
    [
        ("b2ef889", ["deep"]),
        *(
            (release, names)
            for release in list(RELEASES)[1:]
            for names in (["shop"], ["deep", "scene", "words"])
        ),
    ],
    indirect=["release"],
    scope="module",
    ids=str,
)
def test_other_kinds_of_index_rank_the_same_from_their_stored_features(
    release, names, old, tmp_path
):
    if "deep" in names:
        pytest.importorskip("transformers", reason="the deep extra is not installed")
    for name in names:
        home, (folder, answers), tasks = tmp_path / name, old[1][name], set()
        index, file = Index(shutil.copytree(name, home)), home / CATALOG.file
        for step in ("opened", "embedded again", "fitted again"):
            for query, expected in answers:
                found = {hit.path: hit.score for hit in index.search(**query)}
                if "text" in query and release == "1da5e01":  # Having all the words gave no lead.
                    found = {path: score - 20 * (score > 10) for path, score in found.items()}
                slack = 1e-5 if step == "opened" else 0.01
                if (name, release) == ("scene", "fa148ce") and step != "opened":
                    slack = 0.05  # An update learns again, now with query expansion.
                assert found == pytest.approx(expected, abs=slack)
            sql(file, "INSERT INTO outdated SELECT id FROM contents")
            if step != "opened":
                with changing(home) as catalog:
                    catalog.state.provisional = True
            index.update(
                folder, quick=name == "scene", progress=lambda task, *_, seen=tasks: seen.add(task)
            )
        assert (tasks - {"Reading colours", "Making thumbnails"}, index.check()) == (
            {"Embedding"},
            [],
        )


@pytest.mark.parametrize("release", ["fa148ce"], indirect=True, scope="module")
def test_a_scene_index_gains_the_detectors_regions_and_keeps_its_trained_model(
    old, tiny_networks, tmp_path
):
    index, sizes = Index(shutil.copytree("busy", tmp_path / "busy")), []
    scores = {hit.path: hit.score for hit in index.search(SKETCH)}
    assert scores == pytest.approx(old[1]["busy"], abs=1e-3)
    before, trained = index.vectors(), index.model
    assert (index.info()["unrefined"], before.paths.count("busy-0.jpg")) == (8, 2 + 5)
    changes = index.update(progress=lambda *_: sizes.append(len(index.search(SKETCH))))
    assert (changes.encoded, set(sizes), index.info()["unrefined"]) == (4, {8}, 0)
    after = index.vectors()
    assert after.paths.count("busy-0.jpg") == 2 + detection.MOST_OBJECTS
    assert (learned_alike(index.model, trained), index.model.info["pairs"]) == (True, 15)
    assert after.fingerprint != before.fingerprint  # It is centred on the new regions.
    assert (index.update().encoded, index.check()) == (0, [])


def test_an_index_and_its_pairs_upgrade_with_nothing_encoded_or_lost(release, old):
    home, expected = old
    pairs, index = sql(home / "pairs.sqlite", "SELECT * FROM pairs"), Index(home)
    assert_ranks(index, expected["retrained"])
    (backup,) = home.glob("pairs-backup-v*.sqlite")
    assert sql(backup, "SELECT * FROM pairs") == pairs
    assert [hit.path for hit in index.similar("mugs/mug-01.jpg")] == expected["similar"]
    assert [pair.id for pair in index.pairs()] == list(range(1, 13))
    assert versions(home) == [CATALOG.version, PAIRS.version]
    assert sql(home / "catalog.sqlite", "SELECT max(version) FROM migrations") == [(6,)]
    tasks = set()
    assert index.update("photos", progress=lambda task, *_: tasks.add(task)).encoded == 0
    assert (tasks, index.check()) == (
        {
            "Making thumbnails",
            *["Reading colours", "Embedding"] * (release == "b2ef889"),
        },
        [],
    )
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

    ran, run_split = [], schedule.run_split
    monkeypatch.setattr(
        schedule, "run_split", lambda *args: ran.append(args[1]) or run_split(*args)
    )
    output = shutil.copytree("half-study", tmp_path / "study")
    means = run_study(".", output=output, repeats=3, features="shape")
    assert (ran, means) == ([2], expected["study"])


def test_a_large_index_keeps_its_cache(release, old, tmp_path, monkeypatch):
    monkeypatch.setattr(shortlist, "LARGE", 10)
    index = Index(shutil.copytree("large", tmp_path / "large"))
    (cache,) = tmp_path.glob("large/*.faiss")
    assert_ranks(index, old[1]["unpaired"])
    assert index._searcher.snapshot.fast is not None
    index.update("photos")
    # With the colours that the first release lacked, every region is a new one.
    assert (list(tmp_path.glob("large/*.faiss")) == [cache]) == (release != "b2ef889")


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
sketchspace.Index(sys.argv[1]).restore_model(2)
print(next(writes))
"""


def test_an_upgrade_killed_anywhere_is_all_or_nothing(release, old, tmp_path):
    (original, expected), states = old, set()

    def killed_at(step):
        home = shutil.copytree(original, tmp_path / f"killed-{step}")
        command = [sys.executable, "-c", KILLED_AT, home, str(step)]
        return home, subprocess.run(command, capture_output=True)

    writes = int(killed_at(-1)[1].stdout)
    for step in np.linspace(9, writes - 2, 7).astype(int):
        home, done = killed_at(step)
        assert done.returncode == -9
        states.add(tuple(versions(home)))
        assert_ranks(Index(home), expected["retrained"])
        assert (len(Index(home).pairs()), Index(home).check()) == (12, [])
        assert Index(home).update("photos").encoded == 0
    assert {catalog for catalog, _ in states} == {RELEASES[release][0], CATALOG.version}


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


@pytest.mark.parametrize("release", ["b2ef889"], indirect=True, scope="module")
def test_pairs_that_are_missing_beside_their_backup_are_reported(old):
    home = old[0]
    Index(home).info()
    (home / "pairs.sqlite").unlink()
    (problem,) = Index(home).check()
    assert "pairs-backup-v" in problem


@pytest.mark.parametrize("release", ["fa148ce"], indirect=True, scope="module")
def test_a_library_on_two_disks_keeps_its_folders_tags_boards_and_search_log(old, tmp_path):
    expected = old[1]["library"]
    index = Index(home := shutil.copytree("library", tmp_path / "library"))
    for _ in range(2):
        listed = index.folders()
        assert (listed["folders"], listed["excluded"]) == (expected["folders"], ["*-04.jpg"])
        assert [hit.path for hit in index.search(where="tag=sale")] == expected["sale"]
        assert [[pin.path, pin.problem] for pin in index.boards.photos("Finds")] == expected["pins"]
        assert [hit.path for hit in index.search(SKETCH, 99)] == expected["found"]
        assert SearchLog(home, 36_500).report(36_500)["top_words"] == expected["words"]
        assert (index.update().encoded, index.check()) == (0, [])
