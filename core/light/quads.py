"""The collision hierarchies, regrouped so that a ray tests four boxes or triangles at once.

A ray spends its time on branches that the processor cannot predict. Four children to a node halve
the depth, and their boxes fill one vector register for each side.
"""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.kernels import helper, kernel
from ..collide.boxes import Record, Records
from ..collide.hierarchy import DEEPEST

QUAD = np.dtype(
    [
        ("sides", np.float32, (6, 4)),  # rows: least X, Y and Z, then greatest; a column a child
        ("child", np.int32, 4),  # a QUAD, or the bitwise complement of a leaf
    ]
)
PACKET = np.dtype(
    [
        ("corner", np.float32, (3, 4)),  # rows: X, Y and Z; a column a triangle
        ("first_edge", np.float32, (3, 4)),
        ("second_edge", np.float32, (3, 4)),
        ("triangle", np.int32, 4),  # -1 in a spare column
    ]
)
STACK = 3 * DEEPEST + 4  # for one hierarchy. A step down leaves at most three children waiting.
_FAR = 1e18  # m. A spare child's box is inside out by this much, so that no ray enters it.


def regrouped(nodes: Records, roots: Ints, leaf_size: int) -> tuple[Records, Ints]:
    """QUADs from hierarchies of BOXes, and (leaves, leaf_size) the items of each leaf, or -1.

    The hierarchy at `roots[i]` starts at QUAD i.
    """
    items = (len(nodes) + len(roots)) // 2
    quads, leaves = np.empty(items, QUAD), np.empty((items, leaf_size), np.int32)
    scratch = np.empty((STACK, 2), np.int64), np.empty(4, np.int64)
    quad_count, leaf_count = _regroup(nodes, roots, quads, leaves, *scratch)
    return quads[:quad_count], leaves[:leaf_count]


def packed(vertices: Floats, corners: Ints, leaves: Ints) -> Records:
    """A PACKET for each leaf of four triangles, whose `corners` count from the first vertex."""
    packets = np.zeros(len(leaves), PACKET)
    _pack(vertices, corners, leaves, packets)
    return packets


@helper
def _is_leaf(nodes: Records, node: int, leaf_size: int) -> bool:
    return bool(nodes[node].after - node < 2 * leaf_size)


@helper
def _surface(box: Record) -> float:
    x, y, z = box.half[0], box.half[1], box.half[2]
    return float(x * y + y * z + z * x)


@helper
def _open(nodes: Records, node: int, leaf_size: int, children: Records) -> int:
    """Find up to four subtrees that make up a node, by opening the box that most rays meet."""
    children[0] = node
    for count in range(1, 4):
        widest, most = -1, -1.0
        for k in range(count):
            surface = _surface(nodes[children[k]])
            if surface > most and not _is_leaf(nodes, children[k], leaf_size):
                widest, most = k, surface
        if widest < 0:
            return count
        children[widest] += 1
        children[count] = nodes[children[widest]].after
    return 4


@kernel
def _regroup(
    nodes: Records, roots: Ints, quads: Records, leaves: Ints, stack: Records, children: Records
) -> tuple[int, int]:
    quad_count, leaf_count, leaf_size = len(roots), 0, leaves.shape[1]
    for tree in range(len(roots)):
        stack[0, 0], stack[0, 1], top = roots[tree], tree, 1
        while top:
            top -= 1
            quad = quads[stack[top, 1]]
            count = _open(nodes, stack[top, 0], leaf_size, children)
            for k in range(count, 4):
                for axis in range(3):
                    quad.sides[axis, k], quad.sides[3 + axis, k] = _FAR, -_FAR
            for k in range(count):
                node = children[k]
                box = nodes[node]
                for axis in range(3):
                    quad.sides[axis, k] = box.centre[axis] - box.half[axis]
                    quad.sides[3 + axis, k] = box.centre[axis] + box.half[axis]
                if _is_leaf(nodes, node, leaf_size):
                    _list_items(nodes[node : box.after], leaves[leaf_count])
                    quad.child[k] = ~leaf_count
                    leaf_count += 1
                else:
                    stack[top, 0], stack[top, 1], quad.child[k] = node, quad_count, quad_count
                    top, quad_count = top + 1, quad_count + 1
    return quad_count, leaf_count


@helper
def _list_items(subtree: Records, items: Ints) -> None:
    count = 0
    for box in subtree:
        if box.item >= 0:
            items[count] = box.item
            count += 1
    for spare in range(count, len(items)):
        items[spare] = -1


@kernel
def _pack(vertices: Floats, corners: Ints, leaves: Ints, packets: Records) -> None:
    for leaf in range(len(leaves)):
        packet = packets[leaf]
        for k in range(4):
            triangle = packet.triangle[k] = leaves[leaf, k]
            for axis in range(3 if triangle >= 0 else 0):
                corner = vertices[corners[triangle, 0], axis]
                packet.corner[axis, k] = corner
                packet.first_edge[axis, k] = vertices[corners[triangle, 1], axis] - corner
                packet.second_edge[axis, k] = vertices[corners[triangle, 2], axis] - corner
