"""Nodes whose parents come first, as growers hold them: sums over them, and skeletons from them.

The wind has its own sum toward the roots (plant/sums.py), so that on first use neither stage waits
for the other's kernels to compile.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, floats, starts
from ..indices import chain_ends, renumbering
from ..kernels import kernel
from ..plant.skeleton import Skeleton


def carried(parent: Ints, values: ArrayLike) -> Floats:
    """For each node, the sum of `values` (nodes, ...) over itself and all that it bears."""
    return _summed(parent, values, inward=True)


def inherited(parent: Ints, values: ArrayLike) -> Floats:
    """For each node, the sum of `values` (nodes, ...) along the path from its root."""
    return _summed(parent, values, inward=False)


def skeleton_of(position: Floats, parent: Ints, radius: Floats) -> Skeleton:
    """The nodes in branches, each continued at every fork by its thickest child."""
    index = np.arange(len(parent))
    by_radius = np.argsort(radius, kind="stable")
    rank = np.empty_like(index)
    rank[by_radius] = index
    thickest = np.zeros(len(parent) + 1, dtype=rank.dtype)
    np.maximum.at(thickest, parent, rank)
    begins = (parent < 0) | (thickest[parent] != rank)
    first = chain_ends(np.where(begins, index, parent))
    order = np.argsort(first, kind="stable")
    renumbered = np.append(np.argsort(order), -1)
    sizes = np.bincount(first, minlength=len(parent))[begins]
    return Skeleton.of(position[order], renumbered[parent[order]], radius[order], starts(sizes))


def pruned(skeleton: Skeleton, cut: Flags) -> tuple[Skeleton, Ints]:
    """The skeleton without the `cut` nodes and all they bear, and each node's new number or -1."""
    kept = inherited(skeleton.parent, cut) == 0
    number = renumbering(kept)
    sizes = np.bincount(skeleton.branch[kept], minlength=len(skeleton.woody))
    rest = Skeleton.of(
        skeleton.position[kept],
        number[skeleton.parent[kept]],
        skeleton.radius[kept],
        starts(sizes[sizes > 0]),
        skeleton.woody[sizes > 0],
    )
    return rest, number[:-1]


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
