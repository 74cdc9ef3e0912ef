"""Reaching Dask: a cluster in this process, or the user's scheduler. Dask is an optional extra."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from ..core.base.errors import PlantSimError
from .worker import stop_jobs

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
# Dask serves HTTP even without a dashboard. With no routes there is nothing to ask for.
_NO_ROUTES: dict[str, Any] = {
    f"distributed.{role}.http.routes": [] for role in ("scheduler", "worker")
}


def require_dask() -> None:
    if find_spec("distributed") is None:
        raise PlantSimError(
            'batch needs Dask; install PlantSim with its extra: pip install ".[batch]"'
        )


def cores() -> int:
    """Those that this process may use, which on a shared node are not all."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def local(slots: int) -> Iterator[Any]:
    """A client that runs so many jobs at once. Each is a process, so threads can wait on them."""
    import dask
    from distributed import Client, LocalCluster

    with (
        dask.config.set(_NO_ROUTES),
        LocalCluster(
            n_workers=1,
            threads_per_worker=slots,
            processes=False,
            protocol="tcp://",
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        try:
            with Client(cluster) as client:
                yield client
        finally:
            stop_jobs()


@contextmanager
def remote(address: str) -> Iterator[Any]:
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise PlantSimError(f"cannot reach a Dask scheduler at {address!r}: {error}") from error
    with client:
        yield client
