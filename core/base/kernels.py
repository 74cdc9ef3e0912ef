"""The decorators through which all code is compiled, so that every kernel gets the same settings.

Compiling is the main cost that a new user feels. A `kernel` is callable from Python and cached on
disk; a `helper` is callable only from compiled code and is cached as part of its callers.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from .numba_internals import NO_REFERENCE_COUNTS, ONLY_PRANGE, use_disk_cache

F = TypeVar("F", bound=Callable[..., Any])

# Official Blender builds carry their own TBB, which numba must not pick up.
numba.config.THREADING_LAYER_PRIORITY = ["omp", "workqueue", "tbb"]

prange = cast("type[range]", numba.prange)

_SHARED: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    return _cached(function)


def parallel_kernel(function: F) -> F:
    """A kernel whose `prange` loops use all cores. Iterations must not depend on each other."""
    return _cached(function, parallel=ONLY_PRANGE)


def helper(function: F) -> F:
    """Compiled code that allocates no array, and so is spared reference counting."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **NO_REFERENCE_COUNTS, **_SHARED)(function))


def inlined_helper(function: F) -> F:
    """A helper that is too long for LLVM to inline unasked, and too hot to be called."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **NO_REFERENCE_COUNTS}
    return cast(F, numba.njit(**options, **_SHARED)(function))


def formula(function: F) -> F:
    """One body for two callers: Python runs it on numpy arrays, compiled code on scalars."""
    return cast(F, register_jitable(error_model="numpy")(function))


def _cached(function: F, **options: Any) -> F:
    dispatcher: Any = numba.njit(**_SHARED, **options)(function)
    use_disk_cache(dispatcher)
    return cast(F, dispatcher)
