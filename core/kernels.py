"""The decorators through which all code is compiled, so that every kernel gets the same settings.

Compiling is the main cost that a new user feels. A `kernel` is callable from Python and cached on
disk; a `helper` is callable only from compiled code and is cached as part of its callers.
"""

from __future__ import annotations

import gc
import hashlib
import inspect
import itertools
import pickle
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.cpu_options import ParallelOptions
from numba.extending import register_jitable

from . import cache

F = TypeVar("F", bound=Callable[..., Any])

# Official Blender builds carry their own TBB, which numba must not pick up.
numba.config.THREADING_LAYER_PRIORITY = ["omp", "workqueue", "tbb"]

# numba tells functions of one name apart by counting from 1 in each process. Kernels that two
# processes cached would then call each other's helpers, so each process counts from elsewhere.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))

prange = cast("type[range]", numba.prange)

_SHARED: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    return _cached(function)


def parallel_kernel(function: F) -> F:
    """A kernel whose `prange` loops use all cores. Iterations must not depend on each other."""
    only_prange = dict.fromkeys(
        ["comprehension", "reduction", "inplace_binop", "setitem", "numpy", "stencil", "fusion"],
        False,
    )
    return _cached(function, parallel=ParallelOptions(only_prange))


def helper(function: F) -> F:
    """Compiled code that allocates no array, and so is spared reference counting."""
    return cast(F, numba.njit(no_cpython_wrapper=True, _nrt=False, **_SHARED)(function))


def inlined_helper(function: F) -> F:
    """A helper that is too long for LLVM to inline unasked, and too hot to be called."""
    options = {"no_cpython_wrapper": True, "_nrt": False, "forceinline": True}
    return cast(F, numba.njit(**options, **_SHARED)(function))


def formula(function: F) -> F:
    """One body for two callers: Python runs it on numpy arrays, compiled code on scalars."""
    return cast(F, register_jitable(error_model="numpy")(function))


def _cached(function: F, **options: Any) -> F:
    dispatcher: Any = numba.njit(**_SHARED, **options)(function)
    dispatcher._cache = _DiskCache(function)
    dispatcher.compile = _uncollected()(dispatcher.compile)
    return cast(F, dispatcher)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Compiling makes millions of objects, and searching them for cycles takes 7% of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


class _DiskCache(NullCache):  # type: ignore[misc]
    """Takes the place of numba's own cache, for the reasons given in `cache`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._folder = cache.folder_for(function.__module__, Path(inspect.getfile(function)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        stored = cache.load(self._entry(signature, context.codegen()))
        return stored and CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        # Code that holds an address, as of a large global array, is valid in this process only.
        if not result.library.has_dynamic_globals:
            cache.store(self._entry(signature, result.codegen), serialize.dumps(result._reduce()))

    def _entry(self, signature: Any, codegen: Any) -> Path:
        captured = [cell.cell_contents for cell in self._function.__closure__ or ()]
        versions = sys.version, numba.__version__, np.__version__
        key = repr((signature, captured, versions, codegen.magic_tuple()))
        name = f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        return self._folder / name
