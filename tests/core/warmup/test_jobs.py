"""The warm-up jobs reach every kernel, with the types that real jobs use."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from plantsim.core.warmup.plan import PLAN, warm_up_job_for


@pytest.fixture(scope="module")
def census():
    """Taken in a new process, since this one has called kernels already."""
    script = Path(__file__).with_name("census.py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_every_kernel_is_reached_by_the_warm_up_job_that_claims_it(census):
    assert len(census["kernels"]) > 50
    missed = []
    for name in census["kernels"]:
        job = warm_up_job_for(name.rpartition(".")[0])
        if job is None or name not in census["called"][job.name]:
            missed.append(name)
    assert not missed, "call these from their job in core/warmup/jobs.py; see plan.py"


def test_real_jobs_need_no_types_that_the_warm_up_jobs_left_out(census):
    assert census["new signatures"] == []


def test_the_first_warm_up_jobs_do_not_compile_each_others_kernels(census):
    """They run side by side, so shared work would delay the first plant."""
    for job in PLAN[:4]:
        others = {
            name.rpartition(".")[2]
            for name in census["called"][job.name]
            if warm_up_job_for(name.rpartition(".")[0]) != job
        }
        assert others <= {"_transport", "_accumulate"}, job.name
