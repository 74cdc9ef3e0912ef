"""A batch on a real Dask scheduler, whose two workers are processes on this machine's loopback."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil

PATIENCE = 300  # s; it only ends a hang
SCRIPT = """
import os, sys, time
from pathlib import Path
from bl_ext.user_default.plantsim import api

folder, *seeds = sys.argv[sys.argv.index("--") + 1 :]
for seed in seeds:
    plot = api.add_wheat(seed=int(seed), rows=1, columns=1, stage="tillering", resolve=False)
    if (folder, seed) == ("batch", "1") and not Path("midway").exists():
        Path("pid").write_text(str(os.getpid()))
        Path("pid").rename("midway")
        time.sleep(600)
    api.write_organ_table(plot, Path(folder, f"{seed}.csv"))
    with Path(f"{folder}.finished").open("a") as finished:
        finished.write(f"{seed}\\n")
"""


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def test_a_killed_workers_job_is_done_once_by_the_other(installation, plantsim, tmp_path):
    (tmp_path / "plots.py").write_text(SCRIPT)
    with ThreadPoolExecutor() as threads, ExitStack() as stack:

        def start(role, *options):
            command = [sys.executable, "-P", "-m", "dask", role, *options, "--no-dashboard"]
            command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(
                command, cwd=tmp_path, env=os.environ | installation.settings
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        card = tmp_path / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", card)
        options = "--scheduler-file", card, "--nthreads", "1", "--no-nanny"
        workers = [start("worker", *options) for _ in range(2)]
        serial = plantsim("run", "plots.py", "serial", 0, 1, 2, cwd=tmp_path)
        assert serial.returncode == 0, serial.stderr
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        options = "--seeds", "0-2", "--scheduler", json.loads(card.read_text())["address"]
        command = "batch", "plots.py", *options, "--", "batch", "{seed}"
        running = threads.submit(plantsim, *command, cwd=tmp_path)

        wait_for(lambda: (tmp_path / "midway").exists() or running.done())
        assert not running.done(), running.result()
        blender = psutil.Process(int((tmp_path / "midway").read_text()))
        (victim,) = (each for each in workers if each.pid in {p.pid for p in blender.parents()})
        victim.kill()
        wait_for(lambda: not blender.is_running())
        batch = running.result()

    assert batch.returncode == 0, batch.stdout + batch.stderr
    assert sorted((tmp_path / "batch.finished").read_text().split()) == ["0", "1", "2"]
    expected, found = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}
        for folder in ("serial", "batch")
    )
    assert found == expected and len(set(found.values())) == 3
    assert "3 of 3 jobs were done before" in plantsim(*command, cwd=tmp_path).stdout
