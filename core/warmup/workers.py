"""Runs the rehearsals in other processes, a few at a time. Nothing here waits, or imports numba.

Each rehearsal gets a process of its own, so its end is the only message, and a worker whose
Blender has crashed outlives it by seconds. A finished one leaves a stamp beside the kernels. Stamps
are only a hint: a kernel that turns out to be missing has all rehearsals run again.
"""

from __future__ import annotations

import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from .. import cache
from .plan import PLAN, Rehearsal

_HERE = Path(__file__).parent
_PACKAGE = __name__.removesuffix(".core.warmup.workers")
_MOST_AT_ONCE = 4  # Each takes about 300 MB.


class Workers:
    def __init__(self) -> None:
        self.running: dict[Rehearsal, subprocess.Popen[bytes]] = {}
        self.failure = ""  # why a worker stopped; its kernels then compile where they are called
        self._libraries = _library_folders()
        self._tried: set[Rehearsal] = set()
        self._waiting = [each for each in PLAN if not self._stamp(each).exists()]

    @property
    def left(self) -> list[Rehearsal]:
        return [*self.running, *self._waiting]

    def hurry(self, rehearsal: Rehearsal) -> bool:
        """Put a rehearsal next. False if it has had its turn, so that waiting would not help."""
        if rehearsal in self._tried:
            return rehearsal in self.running
        if rehearsal not in self._waiting:
            self._waiting = [each for each in PLAN if each not in self._tried]
        self._waiting.sort(key=lambda each: each != rehearsal)
        return True

    def attend(self) -> None:
        """Collect the workers that have ended, and start the next."""
        for rehearsal, process in list(self.running.items()):
            if process.poll() is not None:
                del self.running[rehearsal]
                self._collect(rehearsal, process.returncode)
        while self._waiting and len(self.running) < min(os.cpu_count() or 1, _MOST_AT_ONCE):
            rehearsal = self._waiting.pop(0)
            self._tried.add(rehearsal)
            try:
                self.running[rehearsal] = self._start(rehearsal)
            except OSError as error:
                self.failure = str(error)

    def stop(self) -> None:
        """A cache entry appears whole or not at all, so a killed worker damages nothing."""
        self._waiting.clear()
        while self.running:
            process = self.running.popitem()[1]
            process.kill()
            process.wait()

    def _start(self, rehearsal: Rehearsal) -> subprocess.Popen[bytes]:
        # Blender ignores the user's Python settings, and so must its Python here.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        environment["PYTHONPATH"] = os.pathsep.join(self._libraries)
        environment["PLANTSIM_KERNEL_CACHE"] = str(cache.root())
        log = self._log(rehearsal)
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as output:
            return subprocess.Popen(
                [sys.executable, "-P", "-s", _HERE / "worker.py", _PACKAGE, rehearsal.name],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def _collect(self, rehearsal: Rehearsal, status: int) -> None:
        if status:
            self.failure = f"a worker stopped with status {status}; see {self._log(rehearsal)}"
            return
        with suppress(OSError):  # Without its stamp, a rehearsal merely runs again next time.
            self._stamp(rehearsal).touch()

    def _stamp(self, rehearsal: Rehearsal) -> Path:
        """Any change of the code or the Python moves it."""
        folder = cache.folder_for(f"{_PACKAGE} {sys.version}", _HERE / "rehearsals.py")
        return folder / rehearsal.name

    def _log(self, rehearsal: Rehearsal) -> Path:
        return self._stamp(rehearsal).with_suffix(".log")


def _library_folders() -> list[str]:
    """Where this process would find its libraries. Blender keeps wheels where no Python looks."""
    folders = []
    for name in ("numba", "llvmlite", "numpy"):
        spec = find_spec(name)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        folders.append(str(Path(spec.origin).parents[1]))
    return list(dict.fromkeys(folders))
