"""Jobs that wait for a worker to compile their kernels, instead of compiling them on the spot.

A kernel is called deep inside a job, where nothing can yield. So the call raises just before numba
would compile, the job is dropped, and it starts again once a worker has compiled that kernel.
That loses only time, since jobs write nothing until their end.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from numba.core import event

from ..base.progress import Progress, Steps
from .plan import COMPILING, PLAN, WarmUpJob, warm_up_job_for
from .workers import Workers

T = TypeVar("T")


class _NotCompiledError(Exception):
    def __init__(self, job: WarmUpJob) -> None:
        self.job = job


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, callback: Callable[[WarmUpJob], object]) -> None:
        self._notice = callback

    def on_start(self, started: Any) -> None:
        if job := warm_up_job_for(started.data["dispatcher"].py_func.__module__):
            self._notice(job)

    def on_end(self, ended: Any) -> None:
        pass


def before_compiling(callback: Callable[[WarmUpJob], object]) -> AbstractContextManager[Any]:
    """Within this, `callback` is called before any kernel that is not in the cache compiles."""
    listening: AbstractContextManager[Any]
    listening = event.install_listener("numba:compile", _Listener(callback))
    return listening


def wait_for_kernels(start: Callable[[], Steps[T]], workers: Workers) -> Steps[T]:
    """The job that `start` returns. While it waits, its stage is COMPILING."""

    def defer(job: WarmUpJob) -> None:
        if workers.prioritise(job):
            raise _NotCompiledError(job)

    steps = None
    while True:
        try:
            with before_compiling(defer):
                steps = steps or start()
                progress = next(steps)
        except StopIteration as done:
            result: T = done.value
            return result
        except _NotCompiledError as missing:
            steps, awaited = None, missing.job
        else:
            yield progress
            continue
        while awaited in workers.left:
            yield Progress(COMPILING, 1 - len(workers.left) / len(PLAN))
            workers.poll()
