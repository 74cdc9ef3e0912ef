"""Array types, and the ragged-array bookkeeping that every stage needs."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]


def floats(values: ArrayLike) -> Floats:
    """Contiguous float64. Kernels compile once per dtype and layout, so inputs are normalised."""
    return np.ascontiguousarray(values, dtype=np.float64)


def singles(values: ArrayLike) -> Singles:
    return np.ascontiguousarray(values, dtype=np.float32)


def ints(values: ArrayLike) -> Ints:
    return np.ascontiguousarray(values, dtype=np.int32)


def flags(values: ArrayLike) -> Flags:
    return np.ascontiguousarray(values, dtype=np.bool_)


def starts(counts: ArrayLike) -> Ints:
    """Offsets (n + 1,) of n runs laid end to end: run i is `start[i]:start[i + 1]`."""
    return ints(np.concatenate([[0], np.cumsum(counts)]))


def owners(start: Ints) -> Ints:
    """The run that each element belongs to."""
    return np.repeat(np.arange(len(start) - 1, dtype=np.int32), np.diff(start))


def gather(start: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """Lay the chosen runs end to end: the source index of each element, and the new offsets."""
    counts = start[runs + 1] - start[runs]
    new_start = starts(counts)
    shift = np.repeat(start[runs] - new_start[:-1], counts)
    return ints(np.arange(new_start[-1], dtype=np.int32) + shift), new_start


def unit(vectors: ArrayLike) -> Floats:
    """Vectors (..., 3) scaled to length 1. Zero vectors stay zero."""
    values = floats(vectors)
    return floats(values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-300))


def rotations(axis: ArrayLike, angle: ArrayLike) -> Floats:
    """Matrices (..., 3, 3) that turn by `angle` radians about unit `axis` (..., 3)."""
    cross = np.cross(np.eye(3), floats(axis)[..., None, :])
    turn = np.asarray(angle, dtype=np.float64)[..., None, None]
    return floats(np.eye(3) + np.sin(turn) * cross + (1 - np.cos(turn)) * (cross @ cross))


def transformed(matrix: ArrayLike, points: ArrayLike) -> Floats:
    """Points (..., 3) through a (4, 4) matrix."""
    affine = floats(matrix)
    return floats(floats(points) @ affine[:3, :3].T + affine[:3, 3])


def eased(share: Floats) -> Floats:
    """Smoothstep: level up to 0, and from 1."""
    clipped = np.clip(share, 0, 1)
    return floats(clipped * clipped * (3 - 2 * clipped))
