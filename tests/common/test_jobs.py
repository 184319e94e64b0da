import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import add_variations, collect_misleading_pairs, ranking, wait_until
from threadpoolctl import threadpool_info, threadpool_limits

from sketchspace import Index, Job
from sketchspace.cli import output
from sketchspace.common import jobs
from sketchspace.common.work import blas_threads_for
from sketchspace.errors import CancelledError
from sketchspace.study import run_study


def cancelled_at(task, least):
    def watch(name, done, total):
        if name == task and done >= least:
            job.cancel()

    return (job := Job(watch))


def test_time_left_leaves_out_the_start_and_any_pause(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(jobs.time, "monotonic", lambda: now[0])
    job = Job()
    for now[0], done in ((0, 0), (50, 10), (55, 20)):
        job("Reading", done, 100)
    assert job.status() == {
        **{"state": "running", "task": "Reading"},
        **{"done": 20, "total": 100, "seconds_left": 40},
    }
    job.pause()
    (thread := threading.Thread(target=job, args=("Reading", 20, 100))).start()
    wait_until(lambda: job._changed._waiters)
    now[0] += 1000
    job.resume()
    thread.join()
    now[0] += 5
    job("Reading", 30, 100)
    assert job.status()["seconds_left"] == 35


def test_indexing_pauses_resumes_and_is_cancelled_with_its_work_kept(photos, sketch, tmp_path):
    add_variations(photos, 80)
    index = Index(tmp_path / "index")
    job = Job(lambda task, done, total: done in (48, 64) and job.pause())
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(index.update, photos, progress=job)
        for done in (48, 64):
            job.resume()
            wait_until(
                lambda n=done: (job.status()["state"], job.status()["done"]) == ("paused", n)
            )
            assert index.search(sketch)
            assert (index.info()["progress"]["done"], running.done()) == (done, False)
        job.cancel()
        with pytest.raises(CancelledError):
            running.result()
    assert index.update(photos).encoded == 100 - 64


def test_a_cancelled_retraining_changes_nothing(index, demo, sketch):
    before = ranking(index, sketch)
    collect_misleading_pairs(index, demo)
    with pytest.raises(CancelledError):
        index.retrain(progress=cancelled_at("Embedding", 1))
    assert ranking(index, sketch) == before


def test_a_cancelled_study_goes_on(tmp_path):
    views, reports = tuple(np.random.default_rng(0).normal(size=(2, 40, 5))), []
    options = {"views": views, "output": tmp_path, "repeats": 4, "methods": ["CCA"]}
    with pytest.raises(CancelledError):
        run_study(**options, progress=cancelled_at("Splits", 2))
    run_study(**options, progress=lambda task, done, total: reports.append(done))
    assert reports == [2, 3, 4]


def test_a_pipe_hears_from_work_that_reports_nothing(capsys, monkeypatch):
    monkeypatch.setattr(output, "_FIRST_LINE_SECONDS", 0.01)
    with output.progress_bars() as job:
        wait_until(lambda: "Starting" in capsys.readouterr().err)
        job("Slow", 1, 3)
        wait_until(lambda: "Slow: 1/3" in capsys.readouterr().err)


def test_overlapping_limits_leave_blas_as_it_was():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), blas_threads_for(0), blas_threads_for(0)
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert (threads(), 2 in before) == (before, True)
