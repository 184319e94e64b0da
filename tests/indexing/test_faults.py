"""Kills, full disks, rivals and damage, with real processes."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pytest
from helpers import (
    add_variations,
    cli,
    collect_misleading_pairs,
    disk_of,
    paths,
    ranking,
    start,
    wait_until,
)

from sketchspace import Index, Model
from sketchspace.datasets import read_pairs
from sketchspace.errors import StorageError
from sketchspace.store.database.connection import uri_of

# Runs a call, and kills its own process at the first report of a task.
KILLED_AT = """
import os, sys, sketchspace
def progress(task, done, total):
    if task == sys.argv[1] and done:
        os.kill(os.getpid(), 9)
index = sketchspace.Index(sys.argv[2])
index.update(sys.argv[3], progress=progress) if sys.argv[3:] else index.retrain(progress=progress)
"""


def kill_at(task, *arguments):
    done = subprocess.run([sys.executable, "-c", KILLED_AT, task, *arguments], timeout=120)
    assert done.returncode == -signal.SIGKILL


def scanned(home):
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db:
        return db.execute("SELECT count(*) FROM scanned").fetchone()[0]


def test_index_killed_in_each_phase_still_answers_and_keeps_the_work(index, home, photos, sketch):
    before = set(paths(index.search(sketch, 99)))
    add_variations(photos, 40)
    for task in ("Reading photos", "Making pseudo-sketches", "Embedding"):
        kill_at(task, home, photos)
        assert (set(paths(index.search(sketch, 99))) >= before, index.check()) == (True, [])
    assert index.update(photos).encoded == 0
    undisturbed = Index(home.with_name("undisturbed"))
    undisturbed.update(photos)
    assert ranking(index, sketch) == ranking(undisturbed, sketch)


def test_searches_work_during_indexing_and_after_a_kill_from_outside(index, home, photos, sketch):
    before = ranking(index, sketch)
    add_variations(photos, 300)
    with start("index", photos, "--index", home) as writer:
        wait_until(lambda: scanned(home) > 20)
        writer.send_signal(signal.SIGSTOP)
        try:
            assert set(dict(ranking(index, sketch))) >= set(dict(before))
            assert "Another process" in cli("index", photos, "--index", home, status=1).stderr
        finally:
            writer.kill()
    changes = index.update(photos)
    assert changes.photos == 320
    assert changes.encoded < 300


def test_a_killed_first_run_leaves_no_half_index(photos, sketch, tmp_path):
    kill_at("Embedding", tmp_path / "new", photos)
    with pytest.raises(StorageError, match="no index"):
        Index(tmp_path / "new").search(sketch)
    assert Index(tmp_path / "new").update(photos).encoded == 0


def test_a_killed_retrain_changes_nothing(index, home, demo, sketch):
    before = ranking(index, sketch)
    collect_misleading_pairs(index, demo)
    for task in ("Measuring the new model", "Embedding"):
        kill_at(task, home)
        assert ranking(index, sketch) == before
    assert index.retrain().adopted


def test_train_leaves_the_old_model_when_killed_or_out_of_space(index, demo, tmp_path):
    index.model.save(file := tmp_path / "model")
    assert (
        "Cannot write" in cli("train", demo, "-o", file, status=1, preexec_fn=disk_of(9000)).stderr
    )
    halfway = "import os, sketchspace.cli as c; os.fsync = lambda _: os.kill(os.getpid(), 9)"
    done = subprocess.run([sys.executable, "-c", f"{halfway}; c.main()", "train", demo, "-o", file])
    assert done.returncode == -signal.SIGKILL
    assert Model.load(file).info["pairs"] == 0


def test_a_full_disk_says_so_loses_nothing_and_still_searches(index, home, photos, sketch):
    before = ranking(index, sketch)
    add_variations(photos, 40)
    done = cli("index", photos, "--index", home, status=1, preexec_fn=disk_of(400_000))
    assert "disk is full" in done.stderr
    assert (set(dict(ranking(index, sketch))) >= set(dict(before)), index.check()) == (True, [])
    assert before[0][0] in cli("search", sketch, "--index", home, preexec_fn=disk_of(0)).stdout
    assert index.update(photos).photos == 60


def test_a_full_disk_leaves_no_half_export(index, demo, home, tmp_path):
    collect_misleading_pairs(index, demo)
    sizes = [len(data) for _, data in index.pair_files()]
    assert sizes[0] < max(sizes)
    (tmp_path / "empty").mkdir()
    for name in ("new", "empty"):
        export = ("pairs", "export", tmp_path / name, "--index", home)
        done = cli(*export, status=1, preexec_fn=disk_of(max(sizes) - 1))
        assert f"Cannot write {tmp_path / name}:" in done.stderr
    assert not (tmp_path / "new").exists()
    assert not any((tmp_path / "empty").iterdir())


def test_a_killed_export_leaves_no_pairs_and_can_be_run_again(index, demo, home, tmp_path):
    collect_misleading_pairs(index, demo)
    kill = "import os, sketchspace.cli as c; n = iter(range(20)); os.fsync = lambda _: next(n, None) is None and os.kill(os.getpid(), 9)"  # noqa: E501
    export = ("pairs", "export", tmp_path / "out", "--index", home)
    assert subprocess.run([sys.executable, "-c", f"{kill}; c.main()", *export]).returncode == -9
    assert "no pairs.csv" in cli("train", tmp_path / "out", "-o", tmp_path / "m", status=1).stderr
    cli(*export)
    assert len(read_pairs(tmp_path / "out")) == 12


def test_a_photo_overwritten_during_a_run_leaves_no_wrong_pseudo_sketches(
    demo, photos, sketch, tmp_path
):
    victim = photos / "teapots/teapot-01.jpg"
    original = victim.read_bytes()

    def overwrite(task, done, total):
        if (task, done) == ("Reading photos", total):
            victim.write_bytes((photos / "lamps/lamp-01.jpg").read_bytes())

    index = Index(tmp_path / "index")
    index.update(photos, progress=overwrite)
    victim.write_bytes(original)
    (photos / "vases/vase-01.jpg").unlink()
    index.update(photos)
    undisturbed = Index(tmp_path / "undisturbed")
    undisturbed.update(photos)
    assert ranking(index, sketch) == ranking(undisturbed, sketch)


def test_a_newer_index_is_refused_even_by_a_rebuild(index, home, photos, sketch):
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    for use in (lambda: index.search(sketch), lambda: index.update(photos, rebuild=True)):
        with pytest.raises(StorageError, match="newer version"):
            use()


def test_ctrl_c_with_workers_running_prints_no_traceback(photos, tmp_path):
    add_variations(photos, 400)
    with start("index", photos, "--index", tmp_path / "index", stderr=subprocess.PIPE) as run:
        run.stderr.readline()
        run.send_signal(signal.SIGINT)
        output = run.communicate(timeout=60)[1]
    assert (run.returncode, "Error" in output, "Traceback" in output) == (130, False, False)


def test_a_unc_path_is_no_host_to_sqlite():
    assert uri_of(PureWindowsPath(r"\\nas\share\a b.sqlite")) == "file:////nas/share/a%20b.sqlite"
