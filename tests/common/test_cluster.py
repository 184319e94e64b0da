"""A real Dask scheduler with two worker processes, on loopback."""

import os
import signal
import time

import numpy as np
import pytest
from helpers import add_variations, cli, ranking

from sketchspace import Index, Model, train
from sketchspace.common import cluster as clusters
from sketchspace.common.cluster import cluster
from sketchspace.errors import InputError, SketchspaceError
from sketchspace.study import run_study


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as workers,
        workers.get_client() as client,
    ):
        yield client


def test_train_and_study_equal_the_local_results(client, demo, sketch, tmp_path):
    scheduler = ("--scheduler", client.scheduler.address)
    cli("train", demo, "-o", tmp_path / "model", *scheduler)
    remote, local = Model.load(tmp_path / "model"), train(demo)
    assert remote.info == local.info
    np.testing.assert_allclose(
        remote.embed_sketches([sketch]), local.embed_sketches([sketch]), atol=1e-4
    )
    cli("study", demo, "-o", tmp_path / "remote", "--repeats", 2, "--features", "shape", *scheduler)
    run_study(demo, output=tmp_path / "local", repeats=2, features="shape")
    assert (tmp_path / "remote/results.csv").read_text() == (
        tmp_path / "local/results.csv"
    ).read_text()
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 20


def test_killing_a_worker_midway_loses_nothing(client, photos, sketch, tmp_path):
    add_variations(photos, 250)
    victims = list(client.run(os.getpid).values())[:1]

    def kill_one(task, done, total):
        while victims:
            assert done < total
            os.kill(victims.pop(), signal.SIGKILL)

    remote, local = Index(tmp_path / "remote"), Index(tmp_path / "local")
    with cluster(client.scheduler.address) as executor:
        assert remote.update(photos, executor=executor, progress=kill_one).photos == 270
    local.update(photos)
    assert not victims
    assert ranking(remote, sketch) == ranking(local, sketch)


def test_a_scheduler_without_workers_or_one_that_goes_away_is_one_sentence(monkeypatch):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    monkeypatch.setattr(clusters, "_PATIENCE", 1)
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "processes": False,
        "protocol": "tcp",
    }
    with distributed.LocalCluster(n_workers=0, **options) as empty:
        with (
            pytest.raises(InputError, match="no workers"),
            clusters.cluster(empty.scheduler_address),
        ):
            pass
        empty.scale(1)
        empty.wait_for_workers(1)
        with (
            pytest.raises(SketchspaceError, match="went away"),
            clusters.cluster(empty.scheduler_address) as pool,
        ):
            slow = pool.submit(time.sleep, 3)
            empty.sync(empty.scheduler.close)
            slow.result(30)
