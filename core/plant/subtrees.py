"""Sums over a forest of nodes whose parents come first."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats, Ints, floats
from ..base.kernels import kernel


def subtree_sum(parent: Ints, values: ArrayLike) -> Floats:
    """For each node, the sum of `values` (nodes, ...) over itself and all that it bears."""
    return _summed(parent, values, inward=True)


def path_sum(parent: Ints, values: ArrayLike) -> Floats:
    """For each node, the sum of `values` (nodes, ...) along the path from its root."""
    return _summed(parent, values, inward=False)


def _summed(parent: Ints, values: ArrayLike, *, inward: bool) -> Floats:
    sums = np.array(values, dtype=np.float64, order="C")
    _accumulate(parent, sums.reshape(len(parent), -1), inward)
    return floats(sums)


@kernel
def _accumulate(parent: Ints, sums: Floats, inward: bool) -> None:
    for turn in range(len(parent)):
        node = len(parent) - 1 - turn if inward else turn
        if parent[node] >= 0:
            for k in range(sums.shape[1]):
                if inward:
                    sums[parent[node], k] += sums[node, k]
                else:
                    sums[node, k] += sums[parent[node], k]
