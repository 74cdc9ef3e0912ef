"""What a command prints while it works."""

from __future__ import annotations

import time
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from ...core.base.progress import Progress
from ...core.warmup.plan import COMPILING
from ...core.warmup.waiting import before_compiling
from ..plant import records

_QUIET_SPELL = 2.0  # s between lines about one stage


class ProgressLines:
    """Prints a line when the stage changes, and now and then during a long one."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._stage = ""
        self._printed = 0.0

    def __call__(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.stage != self._stage or now - self._printed > _QUIET_SPELL:
            self._stage, self._printed = progress.stage, now
            say(f"{self._subject}: {progress.fraction:4.0%} {progress.stage}")


def announce_compiling() -> AbstractContextManager[Any]:
    """Within this, a line explains each pause for the compiler."""
    once = cache(lambda job: say(f"{COMPILING}: {job.name}"))
    return before_compiling(once)


def say(line: str) -> None:
    print(line, flush=True)


def summarise(plant: Any) -> None:
    report = records.report_of(plant)
    parts = [f"{report[name]:,} {name}" for name in ("plants", "vertices") if name in report]
    if collisions := report.get("collisions"):
        parts.append(f"{collisions['after']:,} of {collisions['before']:,} collisions left")
    if "wind" in report:
        parts.append(f"sways at {report['frequency_hz']:.2f} Hz")
    say(f"{plant.name}: {', '.join(parts)}")
