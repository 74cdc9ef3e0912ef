"""Three-vectors for compiled code, as tuples: they stay in registers, where arrays allocate."""

from __future__ import annotations

import math
from typing import Any

from numpy.typing import NDArray

from .kernels import helper

Vec = tuple[float, float, float]


@helper
def load(rows: NDArray[Any], i: int) -> Vec:
    return (float(rows[i, 0]), float(rows[i, 1]), float(rows[i, 2]))


@helper
def store(rows: NDArray[Any], i: int, v: Vec) -> None:
    rows[i, 0] = v[0]
    rows[i, 1] = v[1]
    rows[i, 2] = v[2]


@helper
def column(matrices: NDArray[Any], i: int, j: int) -> Vec:
    return (float(matrices[i, 0, j]), float(matrices[i, 1, j]), float(matrices[i, 2, j]))


@helper
def store_column(matrices: NDArray[Any], i: int, j: int, v: Vec) -> None:
    matrices[i, 0, j] = v[0]
    matrices[i, 1, j] = v[1]
    matrices[i, 2, j] = v[2]


@helper
def add(a: Vec, b: Vec) -> Vec:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


@helper
def sub(a: Vec, b: Vec) -> Vec:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


@helper
def scale(a: Vec, k: float) -> Vec:
    return (a[0] * k, a[1] * k, a[2] * k)


@helper
def add_scaled(a: Vec, b: Vec, k: float) -> Vec:
    """a + k·b"""
    return (a[0] + b[0] * k, a[1] + b[1] * k, a[2] + b[2] * k)


@helper
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vec, b: Vec) -> Vec:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@helper
def length(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@helper
def normalized(a: Vec) -> Vec:
    """`a` at length 1. The zero vector stays zero."""
    return scale(a, 1.0 / max(length(a), 1e-300))


@helper
def perpendicular(a: Vec) -> Vec:
    """Some unit vector at right angles to unit `a`; +X for a vertical one."""
    seed = (1.0, 0.0, 0.0) if abs(a[0]) < 0.9 else (0.0, 1.0, 0.0)
    return normalized(add_scaled(seed, a, -dot(seed, a)))


@helper
def rotated(v: Vec, axis: Vec, angle: float) -> Vec:
    """`v` turned by `angle` radians about unit `axis`."""
    c = math.cos(angle)
    turned = add_scaled(scale(v, c), cross(axis, v), math.sin(angle))
    return add_scaled(turned, axis, dot(axis, v) * (1.0 - c))
