"""One job of a batch, as a Dask worker runs it: the `plantsim` command in a process of its own."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from . import package
from .system import cause

_LOG_ENDING = 100_000  # bytes of a failed job's output to keep
_CAUSE = re.compile(r"^(?:plantsim: |[\w.]+(?:Error|Exception)\b|\S+: error: ).*", re.MULTILINE)
_running: set[subprocess.Popen[bytes]] = set()  # the jobs that this process is running


class Outcome(NamedTuple):
    failure: str = ""  # its cause, if it failed
    output: str = ""
    files: tuple[str, ...] = ()  # those that its arguments name, and that exist now


class LostError(Exception):
    """Blender crashed or was killed, so another attempt may succeed. Holds an Outcome's fields."""


def run_job(arguments: tuple[str, ...], folder: str, version: str, threads: int) -> Outcome:
    """`threads` bounds those of the kernels; 0 leaves that to the worker's environment."""
    if package.version() != version:
        return Outcome(f"the worker has PlantSim {package.version()}, and not {version}")
    if not Path(folder).is_dir():
        return Outcome(f"the worker has no folder {folder}; it must share that with this machine")
    limits = {"NUMBA_NUM_THREADS": str(threads)} if threads else {}
    with tempfile.TemporaryFile() as log:
        status = _status(arguments, folder, limits | dict(os.environ), log.fileno())
        log.seek(max(log.seek(0, os.SEEK_END) - _LOG_ENDING, 0))
        output = log.read().decode(errors="replace")
    if status == 0:
        named = (
            word.partition("=")[2] if word.startswith("--") else word for word in arguments[1:]
        )
        # Unlike Path.exists, this takes any text.
        files = (name for name in named if name and os.path.exists(Path(folder, name)))  # noqa: PTH110
        return Outcome(files=tuple(files))
    if status in (1, 2):
        return Outcome(
            (_CAUSE.findall(output) or [cause(output)])[-1].removeprefix("plantsim: "), output
        )
    raise LostError(f"it stopped with status {status}", output)


def stop_jobs() -> None:
    """End those of this process, and wait until they have removed their unfinished files."""
    running = list(_running)
    for process in running:
        if process.stdin:
            process.stdin.close()
    for process in running:
        process.wait()


def _status(arguments: tuple[str, ...], folder: str, environment: dict[str, str], log: int) -> int:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.tethered", *arguments],
        cwd=folder,
        env=environment | {"PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
    ) as process:
        _running.add(process)
        try:
            return process.wait()
        finally:
            _running.remove(process)
