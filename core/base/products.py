"""Large matrix products.

numpy hands these to whatever BLAS it was built with, and in Blender that is the reference one, or
none: a tenth of the speed of this loop.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Singles, singles
from .kernels import kernel

_STRIP = 512  # columns at a time, so that the rows in use stay in the first-level cache


def product(left: ArrayLike, right: ArrayLike) -> Singles:
    """(m, k) times (k, ...), in single precision."""
    result = np.zeros((np.shape(left)[0], *np.shape(right)[1:]), np.float32)
    add_product(result, left, right)
    return result


def add_product(total: Singles, left: ArrayLike, right: ArrayLike) -> None:
    """Add (m, k) times (k, ...) to contiguous `total` (m, ...)."""
    factors, rows = singles(left), singles(right)
    if total.size and rows.size:
        assert total.flags.c_contiguous and total.shape == (len(factors), *rows.shape[1:])
        assert factors.shape[1] == len(rows)
        _add_product(total.reshape(len(total), -1), factors, rows.reshape(len(rows), -1))


@kernel
def _add_product(total: Singles, left: Singles, right: Singles) -> None:
    depth, columns = right.shape
    for start in range(0, columns, _STRIP):
        # Unsigned indices spare the test for negative ones, which would stop vectorisation.
        strip = range(np.uint64(start), np.uint64(min(start + _STRIP, columns)))
        for i in range(len(total)):
            for k in range(0, depth - 3, 4):
                a, b, c, d = left[i, k], left[i, k + 1], left[i, k + 2], left[i, k + 3]
                for j in strip:
                    near = a * right[k, j] + b * right[k + 1, j]
                    total[i, j] += near + (c * right[k + 2, j] + d * right[k + 3, j])
            for k in range(depth - depth % 4, depth):
                a = left[i, k]
                for j in strip:
                    total[i, j] += a * right[k, j]
