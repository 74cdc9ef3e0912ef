"""Long jobs as resumable steps.

Extensions may not use threads, and a callback cannot hand control back to Blender's event loop.
So a long job is a generator: it yields `Progress` between short pieces of work and returns its
result. Whoever drives it may pause at any yield, and cancels by dropping it. Jobs only compute;
Blender data is written after they return.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    stage: str
    fraction: float


Steps = Generator[Progress, None, T]
Watch = Callable[[Progress], object] | None


def finish(steps: Steps[T], watch: Watch = None) -> T:
    """Run a job to its end. An exception from `watch` cancels it."""
    # A traceback that is kept, as a console does, would keep the job's scratch files and data.
    with closing(steps):
        while True:
            try:
                progress = next(steps)
            except StopIteration as done:
                result: T = done.value
                return result
            if watch is not None:
                watch(progress)


def within(steps: Steps[T], start: float, end: float, title: str = "") -> Steps[T]:
    """Run a job as the part of a larger one that lies between two fractions.

    A `title` replaces the names of its stages.
    """
    while True:
        try:
            stage, fraction = next(steps)
        except StopIteration as done:
            result: T = done.value
            return result
        yield Progress(title or stage, start + (end - start) * fraction)


def in_turn(jobs: Sequence[Steps[T]], start: float, end: float) -> Steps[list[T]]:
    """Run jobs one after another, each in an equal share of what lies between two fractions."""
    results = []
    for index, job in enumerate(jobs):
        low, high = (start + (end - start) * each / len(jobs) for each in (index, index + 1))
        results.append((yield from within(job, low, high)))
    return results
