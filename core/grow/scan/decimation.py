"""Fewer nodes for the same tree.

Merging nodes by the angle between segments lets a slow curve drift without bound. Here, as in
Douglas and Peucker's method, a node goes only if the segment that replaces it passes within a
tolerance of it. Tips stay where they are, and forks nearly so, which keeps the crown's shape.
"""

from __future__ import annotations

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints, starts
from ...base.indices import renumbering
from ...plant.skeleton import Skeleton
from ...plant.subtrees import path_sum

RADIUS_TOLERANCE = 0.03  # of the radius, on top of a tenth of the tolerance
TRUNK_SHARE = 0.25  # of the tolerance, for the thickest wood
LONGEST = 0.1  # of the height. Wood bends only at its nodes.


def onto_segments(points: Floats, start: Floats, end: Floats) -> tuple[Floats, Floats]:
    """How far along its segment each point's nearest place is, from 0 to 1, and how far away."""
    along, offset = end - start, points - start
    squared = np.maximum(np.einsum("pk,pk->p", along, along), 1e-300)
    share = np.clip(np.einsum("pk,pk->p", offset, along) / squared, 0, 1)
    return floats(share), floats(np.linalg.norm(offset - share[:, None] * along, axis=1))


def decimated(skeleton: Skeleton, tolerance: float, pinned: Flags) -> tuple[Skeleton, float]:
    """A simpler skeleton with the `pinned` nodes, and the most metres that any node is off it."""
    position, radius, index = skeleton.position, skeleton.radius, np.arange(len(skeleton))
    longest = LONGEST * np.ptp(position[:, 2])
    allowed = tolerance * (1 - (1 - TRUNK_SHARE) * radius / radius.max())
    first = skeleton.branch_start[skeleton.branch]
    bearer = _merge_forks(skeleton, tolerance)
    kept = pinned | (skeleton.parent < 0)
    kept[bearer[(index == first) & (bearer >= 0)]] = True
    kept[skeleton.branch_start[1:] - 1] = True
    while True:
        before = np.maximum.accumulate(np.where(kept, index, 0))
        before = np.where(before < first, bearer[first], before)
        after = np.minimum.accumulate(np.where(kept, index, len(index))[::-1])[::-1]
        share, moved = onto_segments(position, position[before], position[after])
        radius_error = np.abs(radius[before] + share * (radius[after] - radius[before]) - radius)
        span = np.linalg.norm(position[after] - position[before], axis=1)
        error = np.maximum(
            moved / allowed, radius_error / (RADIUS_TOLERANCE * radius + allowed / 10)
        )
        error = np.maximum(error, 2 * np.minimum(share, 1 - share) * span / longest) * ~kept
        worst = np.zeros(len(index))
        np.maximum.at(worst, after, error)
        if worst.max() <= 1:
            break
        kept |= (error > 1) & (error == worst[after])
    number = renumbering(kept)
    parent = np.where(index == first, bearer, before[skeleton.below])
    sizes = np.bincount(skeleton.branch[kept])
    simple = Skeleton.of(position[kept], number[parent[kept]], radius[kept], starts(sizes))
    return simple, float(moved.max())


def _merge_forks(skeleton: Skeleton, tolerance: float) -> Ints:
    """Each node's parent, with forks within one `tolerance` of a branch merged into the first."""
    starting = skeleton.branch_start[:-1][~skeleton.is_stem]
    forks = np.unique(skeleton.parent[starting])
    stretch = path_sum(skeleton.parent, skeleton.segment_length)[forks] // tolerance
    leads = (np.diff(stretch, prepend=-1) != 0) | (np.diff(skeleton.branch[forks], prepend=-1) != 0)
    leader = np.maximum.accumulate(forks * leads)
    bearer = skeleton.parent.copy()
    bearer[starting] = leader[np.searchsorted(forks, bearer[starting])]
    return ints(bearer)
