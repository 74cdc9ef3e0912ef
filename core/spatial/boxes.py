"""Which of many moving boxes overlap.

The organs' hierarchies are built once, for shapes that keep still. These boxes all move in every
step, so the tree is the cheapest there is to refill: a heap over boxes sorted along a Z curve.
"""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import PlantSimError
from ..base.kernels import helper, kernel

MOST_PAIRS = 20_000_000


def box_tree(boxes: Floats) -> Floats:
    """From boxes (n, 2, 3), low corner first. Box 1 holds all; box i holds 2i and 2i + 1."""
    leaves = 1 << (len(boxes) - 1).bit_length()
    tree = np.empty((2 * leaves, 2, 3))
    tree[leaves:, 0], tree[leaves:, 1] = np.inf, -np.inf
    tree[leaves : leaves + len(boxes)] = boxes
    _fill(tree)
    return tree


def overlaps(tree: Floats, boxes: Floats, *, same: bool = False) -> Ints:
    """(pairs, 2): a box and a leaf. If they are the `same` boxes, each pair once."""
    pairs = np.empty((16 * len(boxes), 2), np.int32)
    while (count := _search(tree, boxes, same, pairs)) > len(pairs):
        if count > MOST_PAIRS:
            raise PlantSimError(
                f"over {MOST_PAIRS:,} pairs of branches and faces are about to touch; "
                "use lighter obstacles, or fewer plants in one place"
            )
        pairs = np.empty((count, 2), np.int32)
    return pairs[:count]


@kernel
def _fill(tree: Floats) -> None:
    for i in range(len(tree) // 2 - 1, 0, -1):
        for axis in range(3):
            tree[i, 0, axis] = min(tree[2 * i, 0, axis], tree[2 * i + 1, 0, axis])
            tree[i, 1, axis] = max(tree[2 * i, 1, axis], tree[2 * i + 1, 1, axis])


@helper
def _meet(tree: Floats, i: int, boxes: Floats, j: int) -> bool:
    met = True
    for axis in range(3):
        met &= (tree[i, 0, axis] <= boxes[j, 1, axis]) & (boxes[j, 0, axis] <= tree[i, 1, axis])
    return met


@helper
def after(i: int) -> int:
    """The next box to the right of box i's subtree, or 0 after the last."""
    while i & 1:
        i >>= 1
    return i + 1 if i else 0


@kernel
def _search(tree: Floats, boxes: Floats, same: bool, pairs: Ints) -> int:
    leaves, count = len(tree) // 2, 0
    for box in range(len(boxes)):
        i = after(leaves + box) if same else 1
        while i and count <= MOST_PAIRS:
            if not _meet(tree, i, boxes, box):
                i = after(i)
            elif i < leaves:
                i *= 2
            else:
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = box, i - leaves
                count += 1
                i = after(i)
    return count
