import sys
import time

import numpy as np
import pytest

from plantsim.core.base.kernels import kernel
from plantsim.core.base.progress import Progress, finish
from plantsim.core.stand import culling
from plantsim.core.warmup import waiting, workers
from plantsim.core.warmup.plan import COMPILING, PLAN, warm_up_job_for

STANDS = warm_up_job_for(culling.__name__)


@pytest.fixture(autouse=True)
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTSIM_KERNEL_CACHE", str(tmp_path / "kernels"))


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Gives the workers another script."""

    def use(source):
        (tmp_path / "jobs.py").touch()
        (tmp_path / "worker.py").write_text(source)
        monkeypatch.setattr(workers, "_HERE", tmp_path)

    return use


def run_out(pool):
    while pool.left:
        pool.poll()
        time.sleep(0.01)


def culled(starts):
    """A job with a kernel that this process has not loaded."""
    fresh, one = kernel(culling._keep_inside.py_func), np.ones(1, np.float32)

    def job():
        starts.append(None)
        yield Progress("Culling", 0)
        seen = np.ones(1, np.bool_)
        fresh(np.zeros((0, 3), np.float32), one, one, one, seen)
        return bool(seen[0]), fresh._cache_misses.total(), fresh._cache_hits.total()

    return job


def test_a_job_waits_for_a_worker_and_then_finds_its_kernel_in_the_cache(monkeypatch):
    monkeypatch.setattr(workers, "PLAN", (STANDS,))
    starts, stages = [], []

    def watch(progress):
        stages.append(progress.stage)
        time.sleep(0.02)

    assert finish(waiting.wait_for_kernels(culled(starts), workers.Workers()), watch) == (
        True,
        1,
        1,
    )
    assert len(starts) == 2 and stages[0] == stages[-1] == "Culling" and COMPILING in stages


def test_after_a_worker_fails_the_job_compiles_for_itself(stand_in):
    stand_in("raise SystemExit(3)")
    pool = workers.Workers()
    assert finish(waiting.wait_for_kernels(culled([]), pool)) == (True, 2, 0)
    assert "status 3" in pool.failure
    pool.stop()
    assert STANDS in workers.Workers().left


def test_a_warm_cache_starts_nothing_until_a_kernel_is_missed(stand_in):
    stand_in("")
    run_out(workers.Workers())
    pool = workers.Workers()
    assert pool.left == []
    assert pool.prioritise(STANDS) and pool.left[0] == STANDS and set(pool.left) == set(PLAN)


def test_stopping_ends_the_processes(stand_in):
    stand_in("import time; time.sleep(60)")
    pool = workers.Workers()
    pool.poll()
    processes = list(pool.running.values())
    pool.stop()
    assert processes and all(each.poll() is not None for each in processes) and not pool.left


def test_a_python_that_cannot_start_is_reported(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    pool = workers.Workers()
    pool.poll()
    assert "absent" in pool.failure and not pool.left and not pool.prioritise(STANDS)
