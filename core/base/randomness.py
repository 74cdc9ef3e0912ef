"""Random numbers that are a pure function of (seed, purpose, index).

With a sequential generator, one extra draw shifts every later one: a larger leaf would regrow the
branches. Hashing the index instead also gives the same plant at any thread count and on any
numpy version. The mixer is SplitMix64's finaliser.
"""

from __future__ import annotations

import hashlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .kernels import formula, helper
from .vectors import Vec

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_A = np.uint64(0xBF58476D1CE4E5B9)
_MIX_B = np.uint64(0x94D049BB133111EB)


def key(seed: int, purpose: str) -> np.uint64:
    """The key of an independent stream of draws."""
    digest = hashlib.blake2b(f"{seed}/{purpose}".encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


@formula
def subkey(stream: Any, index: Any) -> Any:
    """The key of an independent stream for each index."""
    x = stream + (np.uint64(index) + np.uint64(1)) * _GOLDEN
    x = (x ^ (x >> np.uint64(30))) * _MIX_A
    x = (x ^ (x >> np.uint64(27))) * _MIX_B
    return x ^ (x >> np.uint64(31))


@formula
def draw(stream: Any, index: Any) -> Any:
    """Draw number `index` of a stream, uniform in [0, 1). This is what kernels call."""
    return (subkey(stream, index) >> np.uint64(11)) * 2.0**-53


def uniform(seed: int, purpose: str, *index: ArrayLike) -> Floats:
    """Draws in [0, 1), one for each element of the broadcast integer indices."""
    stream: Any = key(seed, purpose)
    *outer, last = (np.asarray(part).astype(np.uint64) for part in index)
    with np.errstate(over="ignore"):
        for part in outer:
            stream = subkey(stream, part)
        return np.asarray(draw(stream, last), dtype=np.float64)


def normal(seed: int, purpose: str, *index: ArrayLike) -> Floats:
    """Standard normal draws, cut off at ±2.5 so that no organ is a freak."""
    radius = np.sqrt(-2 * np.log1p(-uniform(seed, purpose, *index, 0)))
    value = radius * np.cos(2 * np.pi * uniform(seed, purpose, *index, 1))
    return np.asarray(np.clip(value, -2.5, 2.5), dtype=np.float64)


@helper
def scatter(stream: np.uint64, index: int) -> Vec:
    """A random vector, each part from -1 to 1."""
    x, y, z = draw(stream, 3 * index), draw(stream, 3 * index + 1), draw(stream, 3 * index + 2)
    return (2 * x - 1, 2 * y - 1, 2 * z - 1)
