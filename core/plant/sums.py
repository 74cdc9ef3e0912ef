"""Sums over a skeleton: along each branch, over each branch, and over all that a node carries."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats
from ..base.kernels import kernel
from .skeleton import Skeleton
from .subtrees import subtree_sum


class SubtreeLoad(NamedTuple):
    """A quantity such as mass or drag, summed over each node and all that the node carries."""

    total: Floats  # (nodes,)
    centre: Floats  # (nodes, 3) m
    spread: Floats  # (nodes,) m², the mean squared distance from the centre

    @classmethod
    def of(cls, skeleton: Skeleton, amount: Floats) -> SubtreeLoad:
        return cls.from_moments(subtree_sum(skeleton.parent, moments(skeleton.position, amount)))

    @classmethod
    def from_moments(cls, sums: Floats) -> SubtreeLoad:
        total = np.maximum(sums[:, 0], 1e-30)
        centre = sums[:, 1:4] / total[:, None]
        spread = sums[:, 4] / total - np.einsum("nx,nx->n", centre, centre)
        return cls(total, floats(centre), np.maximum(spread, 0))

    def moment_about(self, points: Floats) -> Floats:
        """(nodes,) the total times its arm."""
        return floats(self.total * np.linalg.norm(self.centre - points, axis=1))


def moments(points: Floats, amount: Floats) -> Floats:
    """(n, 5) the zeroth, first and second moments about the origin, which can be summed."""
    squared = np.einsum("nx,nx->n", points, points)
    return floats(amount[:, None] * np.column_stack([np.ones(len(points)), points, squared]))


def along_branches(skeleton: Skeleton, values: Floats) -> Floats:
    """`values` (nodes, ...) summed from the start of each node's branch up to the node."""
    sums = np.array(values, dtype=np.float64, order="C")
    _run_along(skeleton.branch_start, sums.reshape(len(sums), -1))
    return sums


def previous(skeleton: Skeleton, values: Floats) -> Floats:
    """`values` (nodes, ...) at the node before on the same branch; 0 at a branch's first."""
    shifted = np.roll(values, 1, axis=0)
    shifted[skeleton.branch_start[:-1]] = 0
    return shifted


def following(skeleton: Skeleton, values: Floats) -> Floats:
    """`values` (nodes, ...) at the next node on the same branch; 0 at a branch's last."""
    shifted = np.roll(values, -1, axis=0)
    shifted[skeleton.branch_start[1:] - 1] = 0
    return shifted


def per_branch(skeleton: Skeleton, values: Floats) -> Floats:
    """`values` (nodes, ...) summed over each branch."""
    return floats(np.add.reduceat(values, skeleton.branch_start[:-1]))


@kernel
def _run_along(branch_start: Ints, sums: Floats) -> None:
    for branch in range(len(branch_start) - 1):
        for node in range(branch_start[branch] + 1, branch_start[branch + 1]):
            for column in range(sums.shape[1]):
                sums[node, column] += sums[node - 1, column]
