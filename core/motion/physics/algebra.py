"""3×3 matrices and unit quaternions for compiled code, as tuples."""

from __future__ import annotations

import math

from ...base.arrays import Floats
from ...base.kernels import helper
from ...base.vectors import Vec, add, add_scaled, cross, dot, scale

Mat = tuple[Vec, Vec, Vec]  # rows
Quat = tuple[float, Vec]


@helper
def read(block: Floats, node: int, row: int) -> Vec:
    return (block[node, row, 0], block[node, row, 1], block[node, row, 2])


@helper
def write(block: Floats, node: int, row: int, v: Vec) -> None:
    block[node, row, 0], block[node, row, 1], block[node, row, 2] = v


@helper
def add_to(block: Floats, node: int, row: int, v: Vec) -> None:
    write(block, node, row, add(read(block, node, row), v))


@helper
def read_matrix(block: Floats, node: int, row: int) -> Mat:
    return (read(block, node, row), read(block, node, row + 1), read(block, node, row + 2))


@helper
def write_matrix(block: Floats, node: int, row: int, m: Mat) -> None:
    write(block, node, row, m[0])
    write(block, node, row + 1, m[1])
    write(block, node, row + 2, m[2])


@helper
def add_to_matrix(block: Floats, node: int, row: int, m: Mat) -> None:
    write_matrix(block, node, row, plus(read_matrix(block, node, row), m, 1.0))


@helper
def plus(a: Mat, b: Mat, k: float) -> Mat:
    """a + k·b"""
    return (add_scaled(a[0], b[0], k), add_scaled(a[1], b[1], k), add_scaled(a[2], b[2], k))


@helper
def transposed(m: Mat) -> Mat:
    a, b, c = m
    return ((a[0], b[0], c[0]), (a[1], b[1], c[1]), (a[2], b[2], c[2]))


@helper
def apply(m: Mat, v: Vec) -> Vec:
    return (dot(m[0], v), dot(m[1], v), dot(m[2], v))


@helper
def apply_transposed(m: Mat, v: Vec) -> Vec:
    return add_scaled(add_scaled(scale(m[0], v[0]), m[1], v[1]), m[2], v[2])


@helper
def matmul(a: Mat, b: Mat) -> Mat:
    return (apply_transposed(b, a[0]), apply_transposed(b, a[1]), apply_transposed(b, a[2]))


@helper
def cross_mat(v: Vec, m: Mat) -> Mat:
    """`v` crossed with each column."""
    return (
        add_scaled(scale(m[2], v[1]), m[1], -v[2]),
        add_scaled(scale(m[0], v[2]), m[2], -v[0]),
        add_scaled(scale(m[1], v[0]), m[0], -v[1]),
    )


@helper
def inverse(m: Mat) -> Mat:
    a, b, c = m
    first = cross(b, c)
    k = 1.0 / dot(a, first)
    return transposed((scale(first, k), scale(cross(c, a), k), scale(cross(a, b), k)))


@helper
def axial(axis: Vec, along: float, across: float) -> Mat:
    """The matrix that scales by `along` in the direction of unit `axis`, and by `across` it."""
    v = scale(axis, along - across)
    return (
        add_scaled((across, 0.0, 0.0), v, axis[0]),
        add_scaled((0.0, across, 0.0), v, axis[1]),
        add_scaled((0.0, 0.0, across), v, axis[2]),
    )


@helper
def load_quat(turns: Floats, i: int) -> Quat:
    return (float(turns[i, 0]), (float(turns[i, 1]), float(turns[i, 2]), float(turns[i, 3])))


@helper
def store_quat(turns: Floats, i: int, q: Quat) -> None:
    turns[i, 0] = q[0]
    turns[i, 1], turns[i, 2], turns[i, 3] = q[1]


@helper
def multiply(a: Quat, b: Quat) -> Quat:
    """`b`, and then `a`."""
    return (
        a[0] * b[0] - dot(a[1], b[1]),
        add_scaled(add_scaled(cross(a[1], b[1]), a[1], b[0]), b[1], a[0]),
    )


@helper
def conjugate(q: Quat) -> Quat:
    return (q[0], scale(q[1], -1.0))


@helper
def rotate(q: Quat, v: Vec) -> Vec:
    twice = scale(cross(q[1], v), 2.0)
    return add(add_scaled(v, twice, q[0]), cross(q[1], twice))


@helper
def rotation_vector(q: Quat) -> Vec:
    """The axis times 2·tan(angle / 2), which is the angle if small, and large near a half turn."""
    return scale(q[1], 2.0 / math.copysign(max(abs(q[0]), 0.05), q[0]))


@helper
def compose_turn(q: Quat, angle: Vec) -> Quat:
    """`q`, and then the turn whose `rotation_vector` is given."""
    w, v = multiply((1.0, scale(angle, 0.5)), q)
    k = 1.0 / math.sqrt(w * w + dot(v, v))
    return (w * k, scale(v, k))
