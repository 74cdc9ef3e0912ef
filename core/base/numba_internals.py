"""Every use of numba's private interfaces. Check this file when numba's version bound moves.

numba's public cache fails tests/core/base/test_cache.py in two ways. It raises on a damaged entry.
And it tells functions of one name apart by counting from 1 in each process, so kernels that two
processes cached call each other's helpers.
"""

from __future__ import annotations

import hashlib
import inspect
import itertools
import pickle
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.cpu_options import ParallelOptions

from . import cache
from .garbage import collection_paused

__all__ = ["NO_REFERENCE_COUNTS", "ONLY_PRANGE", "cgutils", "use_disk_cache"]

NO_REFERENCE_COUNTS = {"_nrt": False}
_OTHER_LOOPS = ("comprehension", "reduction", "inplace_binop", "setitem", "numpy", "stencil")
ONLY_PRANGE = ParallelOptions(dict.fromkeys([*_OTHER_LOOPS, "fusion"], False))

_FUNCTION_IDS = itertools.count(secrets.randbits(48))


def use_disk_cache(dispatcher: Any) -> None:
    dispatcher._cache = _DiskCache(dispatcher.py_func)
    dispatcher.compile = _compiling()(dispatcher.compile)


@contextmanager
def _compiling() -> Iterator[None]:
    """Number functions from this process's random start, for one of our kernels only.

    Garbage collection is paused too: searching the compiler's objects takes 7% of its time.
    """
    with global_compiler_lock, collection_paused():
        shared = FunctionIdentity._unique_ids
        FunctionIdentity._unique_ids = _FUNCTION_IDS
        try:
            yield
        finally:
            FunctionIdentity._unique_ids = shared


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
