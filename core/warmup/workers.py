"""Runs the warm-up jobs in other processes, a few at a time. Nothing here waits, or imports numba.

Each warm-up job gets a process of its own, so its exit is the only message, and if Blender
crashes a worker ends within seconds. A finished one leaves a stamp beside the kernels. Stamps
are only a hint: a kernel that turns out to be missing has all warm-up jobs run again.
"""

from __future__ import annotations

import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from ..base import cache
from .plan import PLAN, WarmUpJob

_HERE = Path(__file__).parent
_PACKAGE = __name__.removesuffix(".core.warmup.workers")
_MOST_AT_ONCE = 4  # Each takes about 300 MB.


class Workers:
    def __init__(self) -> None:
        self.running: dict[WarmUpJob, subprocess.Popen[bytes]] = {}
        self.failure = ""  # why a worker stopped; its kernels then compile where they are called
        self._libraries = _library_folders()
        self._tried: set[WarmUpJob] = set()
        self._waiting = [each for each in PLAN if not self._stamp(each).exists()]

    @property
    def left(self) -> list[WarmUpJob]:
        return [*self.running, *self._waiting]

    def prioritise(self, job: WarmUpJob) -> bool:
        """Put a warm-up job next. False if it has already run, so that waiting would not help."""
        if job in self._tried:
            return job in self.running
        if job not in self._waiting:
            self._waiting = [each for each in PLAN if each not in self._tried]
        self._waiting.sort(key=lambda each: each != job)
        return True

    def poll(self) -> None:
        """Collect the workers that have ended, and start the next."""
        for job, process in list(self.running.items()):
            if process.poll() is not None:
                del self.running[job]
                self._collect(job, process.returncode)
        while self._waiting and len(self.running) < min(os.cpu_count() or 1, _MOST_AT_ONCE):
            job = self._waiting.pop(0)
            self._tried.add(job)
            try:
                self.running[job] = self._start(job)
            except OSError as error:
                self.failure = f"cannot start {sys.executable}: {error}"

    def stop(self) -> None:
        """A cache entry appears whole or not at all, so a killed worker damages nothing."""
        self._waiting.clear()
        while self.running:
            process = self.running.popitem()[1]
            process.kill()
            process.wait()

    def _start(self, job: WarmUpJob) -> subprocess.Popen[bytes]:
        # Blender ignores the user's Python settings, and so must its Python here.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        environment["PYTHONPATH"] = os.pathsep.join(self._libraries)
        environment["PLANTSIM_KERNEL_CACHE"] = str(cache.root())
        log = self._log(job)
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as output:
            return subprocess.Popen(
                [sys.executable, "-P", "-s", _HERE / "worker.py", _PACKAGE, job.name],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def _collect(self, job: WarmUpJob, status: int) -> None:
        if status:
            self.failure = f"a worker stopped with status {status}; see {self._log(job)}"
            return
        with suppress(OSError):  # Without its stamp, a warm-up job merely runs again next time.
            self._stamp(job).touch()

    def _stamp(self, job: WarmUpJob) -> Path:
        """Its path changes with the code and with the Python version."""
        folder = cache.folder_for(f"{_PACKAGE} {sys.version}", _HERE / "jobs.py")
        return folder / job.name

    def _log(self, job: WarmUpJob) -> Path:
        return self._stamp(job).with_suffix(".log")


def _library_folders() -> list[str]:
    """Where this process would find its libraries. Blender keeps wheels where no Python looks."""
    folders = []
    for name in ("numba", "llvmlite", "numpy"):
        spec = find_spec(name)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        folders.append(str(Path(spec.origin).parents[1]))
    return list(dict.fromkeys(folders))
