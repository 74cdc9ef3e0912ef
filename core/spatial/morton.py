"""Morton codes: the order along a Z curve, in which near points mostly follow each other."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Ints, ints

BITS = 20  # of each coordinate in a code
# Ten bits, with two zeros after each.
_SPREAD = sum(((np.arange(1024, dtype=np.int64) >> bit) & 1) << 3 * bit for bit in range(10))


def morton_codes(points: Floats, cell: float) -> NDArray[np.int64]:
    """The code of the grid cell that holds each point."""
    code = np.zeros(len(points), np.int64)
    for axis, part in enumerate(points.T):
        index = np.minimum((part - part.min()) / cell, 2**BITS - 1).astype(np.int64)
        code |= (np.take(_SPREAD, index & 1023) | np.take(_SPREAD, index >> 10) << 30) << axis
    return code


def morton_order(points: Floats) -> Ints:
    cell = max(float(np.ptp(points, axis=0).max()), 1e-9) / 1023
    return ints(np.argsort(morton_codes(points, cell), kind="stable"))
