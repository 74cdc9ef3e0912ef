"""One Blender, be it the program or a Python with the bpy module, and how to give it a task."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..core.base.errors import PlantSimError
from ..core.base.files import staged
from .system import cache, cause, digest

OLDEST = (4, 2)

_DRIVER = Path(__file__).with_name("driver.py")
_PROBE_SECONDS = 120  # Far above a first start from a slow disk; it only ends a hang.


class Launch(NamedTuple):
    command: list[str]
    environment: dict[str, str]

    def run_quietly(self, timeout: float | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.command,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )


class BuildInfo(NamedTuple):
    version: str
    python: str
    platform: str


@dataclass(frozen=True)
class Blender:
    program: Path
    facts: BuildInfo

    def __str__(self) -> str:
        return f"Blender {self.facts.version} ({self.program})"

    @property
    def is_module(self) -> bool:
        return _is_python(self.program)

    def install(self, archive: Path, profile: Path | None) -> None:
        """Install and enable an extension zip in `profile`, or in the user's own if None."""
        result = self._task("install", profile, archive=str(archive)).run_quietly()
        if result.returncode:
            raise PlantSimError(f"cannot install in {self}: {cause(result.stderr)}")

    def verb(self, arguments: Sequence[str], profile: Path, log: Path) -> Launch:
        launch = self._task("verb", profile, arguments=arguments, log=str(log))
        if not self.is_module:
            launch.command.extend(["--command", "plantsim", *arguments])
        return launch

    def script(
        self, path: Path, arguments: Sequence[str], profile: Path, *, bare: bool = False
    ) -> Launch:
        """A `bare` Blender has factory settings, no PlantSim, and runs no script of a .blend."""
        options = ["--factory-startup", "--disable-autoexec"] if bare else []
        details = {"path": str(path.absolute()), "arguments": arguments, "bare": bare}
        return self._task("script", profile, options, **details)

    def _task(
        self, task: str, profile: Path | None, options: Sequence[str] = (), /, **details: Any
    ) -> Launch:
        return _launch(self.program, self.facts, task, profile, options, details)


def probe(program: Path) -> Blender:
    """Ask `program` what it is. Starting it takes a second, so the answer is kept."""
    record = _probe_cache(program)
    try:
        facts = BuildInfo(**json.loads(record.read_bytes()))
    except (OSError, ValueError, TypeError):
        facts = _run_probe(program)
        if not _is_python(program):  # A Python stays the same file when its bpy goes.
            with staged(record) as draft:
                draft.write_text(json.dumps(facts._asdict()))
    return Blender(program, facts)


def _run_probe(program: Path) -> BuildInfo:
    launch = _launch(program, None, "probe", cache() / "empty-profile", ["--factory-startup"], {})
    try:
        result = launch.run_quietly(_PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        raise PlantSimError(f"{program} did not answer in {_PROBE_SECONDS} s") from None
    except OSError as error:
        raise PlantSimError(f"cannot start {program}: {error.strerror}") from error
    answer = re.search(r"^PLANTSIM_FACTS (.*)", result.stdout, re.MULTILINE)
    if not answer:
        raise PlantSimError(f"{program} is no working Blender: {cause(result.stderr)}")
    facts = BuildInfo(**json.loads(answer[1]))
    if tuple(map(int, facts.version.split("."))) < OLDEST:
        raise PlantSimError(f"{program} is Blender {facts.version}; PlantSim needs 4.2 or newer")
    return facts


def _launch(
    program: Path,
    facts: BuildInfo | None,
    task: str,
    profile: Path | None,
    options: Sequence[str],
    details: dict[str, Any],
) -> Launch:
    request = {
        "task": task,
        "details": details,
        "facts": facts._asdict() if facts else None,
        "record": str(_probe_cache(program)),
    }
    environment = {**os.environ, "PLANTSIM_TASK": json.dumps(request)}
    if profile is not None:
        # Each of BLENDER_USER_CONFIG, _EXTENSIONS and so on would lead back to the user's own.
        environment = {k: v for k, v in environment.items() if not k.startswith("BLENDER_USER_")}
        profile.mkdir(parents=True, exist_ok=True)  # Blender 4.2 ignores one that is missing.
        environment["BLENDER_USER_RESOURCES"] = str(profile)
    if _is_python(program):
        return Launch([str(program), "-P", str(_DRIVER)], environment)
    # A distribution's Blender takes the first Python on PATH for its own, even a venv's.
    environment["PATH"] = os.pathsep.join([str(program.resolve().parent), *os.get_exec_path()])
    background = ["--background", "--python-exit-code", "1", "--python", str(_DRIVER)]
    return Launch([str(program), *options, *background], environment)


def _is_python(program: Path) -> bool:
    return program.name.lower().startswith("python")


def _probe_cache(program: Path) -> Path:
    status = program.stat()
    return cache() / "blenders" / f"{digest(program, status.st_mtime_ns, status.st_size)}.json"
