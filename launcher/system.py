"""The launcher's cache folder, and the ways it waits for and calls other programs."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..core.base.errors import PlantSimError


def cache() -> Path:
    if chosen := os.environ.get("PLANTSIM_CACHE"):
        return Path(chosen).absolute()
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "plantsim")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches" / "plantsim"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "plantsim").absolute()


def digest(*parts: object) -> str:
    """A short name that changes when any of the parts does."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def say(message: str) -> None:
    print(f"plantsim: {message}", file=sys.stderr, flush=True)


def call(command: Sequence[str | Path], doing: str) -> str:
    """A program's standard output. If it fails, the error says what we were `doing`, and why."""
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if result.returncode:
        raise PlantSimError(f"cannot {doing}: {cause(result.stderr or result.stdout)}")
    return result.stdout


def cause(output: str) -> str:
    """The line of a failed program's output that best says why: apt's first error, or the last."""
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["it said nothing"]
    return next((line for line in lines if line.startswith("E: ")), lines[-1])


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Let one process at a time work on `path`. The system frees the lock if its holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(path.name + ".lock").open("ab") as file:
        _wait_for(file)
        yield


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """An empty folder that becomes `folder` only if the block succeeds. Hold `locked(folder)`."""
    draft = folder.with_name(folder.name + ".partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


if sys.platform == "win32":
    import errno
    import msvcrt

    def _wait_for(file: IO[bytes]) -> None:
        while True:
            try:
                return msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
            except OSError as error:
                if error.errno != errno.EDEADLOCK:  # Windows gives up after ten seconds.
                    raise

else:
    import fcntl

    def _wait_for(file: IO[bytes]) -> None:
        fcntl.flock(file, fcntl.LOCK_EX)
