"""The kernel cache, used by real processes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import plantsim
from plantsim.core.base import cache

MODULE = """
import numba
from plantsim.core.base.kernels import kernel

def scaling(factor):
    return numba.njit(_dbg_optnone=True)(lambda x: factor * x)  # like a helper too long to inline

twice, thrice = scaling(2), scaling(3)  # two functions of one name

@kernel
def double(x):
    return twice(x)

@kernel
def triple(x):
    return thrice(x)

@kernel
def square(x):
    return x * x
"""

# Prints the value of each call, and whether it had to be compiled.
RUN = """
import json, sys, sample
results = []
for name, x in json.loads(sys.argv[1]):
    kernel = getattr(sample, name)
    before = kernel.stats.cache_misses.total()
    results.append([kernel(x), kernel.stats.cache_misses.total() > before])
print(json.dumps(results))
"""

DIE_WHILE_SAVING = """
import os, pathlib
def half(path, content):
    with path.open("wb") as file:
        file.write(content[: len(content) // 2])
    os._exit(9)
pathlib.Path.write_bytes = half
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "sample.py").write_text(MODULE)
    package = Path(plantsim.__file__).resolve().parents[1]

    def start(*calls, folder=tmp_path / "kernels", first=""):
        env = {"PLANTSIM_KERNEL_CACHE": str(folder), "PYTHONPATH": str(package)}
        return subprocess.Popen(
            [sys.executable, "-B", "-c", first + RUN, json.dumps(calls)],
            cwd=tmp_path,
            env=os.environ | env,
            stdout=subprocess.PIPE,
        )

    return start


def results(process):
    output, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return json.loads(output)


def test_two_processes_fill_a_cold_cache_and_a_third_uses_the_work_of_both(start):
    first = start(("double", 5), ("square", 3), ("square", 2.5))
    second = start(("triple", 5), ("square", 1.5), ("square", 4))
    assert [value for value, _ in results(first)] == [10, 9, 6.25]
    assert [value for value, _ in results(second)] == [15, 2.25, 16]
    third = start(("double", 7), ("triple", 7), ("square", 3), ("square", 0.5))
    assert results(third) == [[14, False], [21, False], [9, False], [0.25, False]]


def test_a_killed_process_and_a_damaged_entry_cost_only_a_compilation(start, tmp_path):
    killed = start(("square", 3), first=DIE_WHILE_SAVING)
    killed.communicate(timeout=120)
    assert killed.returncode == 9
    assert results(start(("square", 3))) == [[9, True]]
    (entry,) = tmp_path.glob("kernels/*/square-*")
    entry.write_bytes(entry.read_bytes()[:-100])
    assert results(start(("square", 3))) == [[9, True]]
    assert cache.load(entry)


def test_a_cache_that_cannot_be_made_stops_nothing_and_nothing_is_written_elsewhere(
    start, tmp_path
):
    assert results(start(("square", 3), folder=tmp_path / "sample.py" / "kernels")) == [[9, True]]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["sample.py"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:-1],
        lambda whole: whole[:20],
        lambda whole: bytes(len(whole)),
        lambda whole: whole[:-9] + b"?" + whole[-8:],
        lambda whole: os.urandom(500),
    ],
)
def test_a_damaged_entry_is_missing_until_it_is_stored_again(tmp_path, damage):
    entry, code = tmp_path / "entry", bytes(range(256))
    cache.store(entry, code)
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.load(entry) is None
    cache.store(entry, code)
    assert cache.load(entry) == code


def test_an_entry_under_another_kernels_name_is_not_run(tmp_path):
    cache.store(tmp_path / "one", b"code")
    shutil.copy(tmp_path / "one", tmp_path / "other")
    assert cache.load(tmp_path / "other") is None


@pytest.mark.parametrize("refused", ["mkdir", "write_bytes", "replace"])
def test_a_read_only_cache_is_still_read(tmp_path, monkeypatch, refused):
    def refuse(*args, **options):  # Permissions would not stop a test that runs as root.
        raise PermissionError(13, "Permission denied")

    cache.store(tmp_path / "old", b"code")
    monkeypatch.setattr(Path, refused, refuse)
    cache.store(tmp_path / "new", b"more")
    assert [path.name for path in tmp_path.iterdir()] == ["old"]
    assert cache.load(tmp_path / "old") == b"code"


def test_compiling_leaves_numba_as_other_add_ons_expect_it(start):
    first = """
from numba.core.bytecode import FunctionIdentity as Identity
shared = Identity._unique_ids
import sample
sample.double(1)
assert Identity._unique_ids is shared and next(shared) < 10**6
"""
    assert results(start(("square", 3), first=first)) == [[9, True]]
