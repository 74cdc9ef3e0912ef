"""Batches on this machine's own Dask, with a stand-in for Blender."""

from pathlib import Path

import psutil
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.launcher import cluster
from plantsim.launcher.main import main


def test_failures_are_named_crashes_retried_and_only_the_rest_resumed(
    machine, fake_blender, downloads, capfd, monkeypatch
):
    tasks = fake_blender().with_name("blender.tasks")
    monkeypatch.chdir(machine)
    monkeypatch.setenv("TMPDIR", str(machine))  # for the logs of crashes
    Path("kept.laz").touch()

    def run(*rows, options=()):
        """The stand-in ends as its last file says."""
        Path("jobs.csv").write_text("\n".join(["verb,file,file", *rows]))
        tasks.write_text("")
        status = main(["batch", "jobs.csv", *options])
        return status, tasks.read_text().count("verb")

    assert run("tree,,die", "wheat,,1", "scan,kept.laz,0") == (1, 3 + 1 + 1)
    out, err = capfd.readouterr()
    assert "line 4 done" in out and "[3/3" in out and "2 of 3 jobs failed" in err
    assert "line 2: it stopped with status" in err and "line 3: --command plantsim wheat 1" in err
    assert "wheat 1" in Path("jobs.batch/line-3.log").read_text()

    mended = "scan,kept.laz,0", "wheat,,0"
    assert run(*mended) == (0, 1)
    with Path("jobs.batch/done.jsonl").open("a") as journal:
        journal.write('\n{"arguments": ["tre')
    assert run(*mended) == (0, 0)
    assert run(mended[1], options=["--again"]) == (0, 1)
    Path("kept.laz").unlink()
    assert run(*mended) == (0, 1)


def test_dask_listens_on_loopback_alone():
    with cluster.local(1):
        sockets = psutil.Process().net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("options", "has_dask", "cause"),
    [
        ([], False, "[batch]"),
        (["--workers", "0"], True, "--workers"),
        (["--scheduler", "tpc://127.0.0.1:1"], True, "cannot reach a Dask scheduler"),
    ],
)
def test_a_mistake_gets_one_line(machine, capsys, monkeypatch, options, has_dask, cause):
    monkeypatch.chdir(machine)
    monkeypatch.setattr(cluster, "find_spec", lambda name: has_dask or None)
    Path("jobs.csv").write_text("verb\nwheat")
    assert main(["batch", "jobs.csv", *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("jobs.csv --workers 0", "--workers must be from 1 to 1,000"),
        ("jobs.csv --workers 1001", "--workers must be from 1 to 1,000"),
        ("jobs.csv", "batch needs Dask"),
        ("missing.csv", "cannot read missing.csv"),
        ("missing.py --seeds 0-1", "cannot run missing.py"),
        ("long.csv", "long.csv, line 2: field larger"),
    ],
)
def test_a_batch_that_cannot_start_says_why_and_writes_nothing(
    tmp_path, capfd, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster, "find_spec", lambda _: None)
    Path("jobs.csv").write_text("verb\nwheat")
    Path("long.csv").write_text("verb\n" + "x" * 200_000)
    assert main(["batch", *arguments.split()]) == 1
    assert cause in capfd.readouterr().err and len(list(tmp_path.iterdir())) == 2


def test_a_scheduler_whose_address_is_none_is_named():
    with (
        pytest.raises(PlantSimError, match="cannot reach a Dask scheduler at 'misspelt://"),
        cluster.remote("misspelt://127.0.0.1"),
    ):
        pass
