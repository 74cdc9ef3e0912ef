"""Skeletons from nodes whose parents come first, as growers hold them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.arrays import Flags, Floats, Ints, starts
from ..base.indices import chain_ends, renumbering
from .skeleton import Skeleton
from .subtrees import path_sum


def skeleton_of(
    position: Floats, parent: Ints, radius: Floats, ids: tuple[Ints, int] | None = None
) -> Skeleton:
    """The nodes in branches, each continued at every fork by its thickest child.

    `ids` are those of the nodes, and the number used. A branch then has that of its first node.
    """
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
    skeleton = Skeleton.of(position[order], renumbered[parent[order]], radius[order], starts(sizes))
    if ids is None:
        return skeleton
    node_id, used = ids[0][order], ids[1]
    branch_id = node_id[skeleton.branch_start[:-1]]
    return replace(
        skeleton, node_id=node_id, branch_id=branch_id, node_ids_used=used, branch_ids_used=used
    )


def pruned(skeleton: Skeleton, cut: Flags) -> tuple[Skeleton, Ints]:
    """The skeleton without the `cut` nodes and all they bear, and each node's new number or -1."""
    kept = path_sum(skeleton.parent, cut) == 0
    return skeleton.part(kept), renumbering(kept)[:-1]
