"""Finding the wood that an edit means: by a point, a limb's id, or the names that it keeps."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints
from ..base.errors import PlantSimError
from ..base.indices import rows_of
from ..plant.edits import SLOT
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton


def names_of(plant: Plant, ids: Ints) -> tuple[int, ...]:
    slot, first = np.vstack([plant.drawn, [0, 0]]).T
    limb = np.searchsorted(first[:-1], ids, side="right") - 1
    return tuple(np.where(limb < 0, ids, -1 - slot[limb] * SLOT - ids + first[limb]).tolist())


def nodes_named(plant: Plant, names: Sequence[int]) -> Ints:
    """-1 for each that is not there."""
    named = ints(names)
    slot, rank = np.divmod(-1 - named, SLOT)
    first = np.r_[plant.drawn[:, 1], plant.skeleton.node_ids_used]
    limb = rows_of(ints(plant.drawn[:, 0]), slot)
    drawn = np.where((limb >= 0) & (first[limb] + rank < first[limb + 1]), first[limb] + rank, -1)
    # A younger tree has not used the ids of later wood, and its drawn limbs have those.
    grown = np.where(named < first[0], named, -1)
    return rows_of(plant.skeleton.node_id, np.where(named < 0, drawn, grown))


def node_at(skeleton: Skeleton, point: Floats, reach: float = 1) -> int:
    """The nearer end of the nearest segment, each of which reaches out by so many radii."""
    tail = skeleton.position[skeleton.below]
    along = skeleton.position - tail
    share = ((point - tail) * along).sum(axis=1) / np.maximum(skeleton.segment_length**2, 1e-18)
    distance = np.linalg.norm(tail + share.clip(0, 1)[:, None] * along - point, axis=1)
    is_seen = skeleton.has_bark[skeleton.branch] & (skeleton.parent >= 0)
    node = int(np.where(is_seen, distance - reach * skeleton.radius, np.inf).argmin())
    below = int(skeleton.below[node])
    is_on_branch = skeleton.branch[below] == skeleton.branch[node] and skeleton.parent[below] >= 0
    return below if share[node] < 0.5 and is_on_branch else node


def limb_of(skeleton: Skeleton, node: int) -> Ints:
    """The nodes of the branch that a node is on."""
    return ints(np.arange(*skeleton.branch_start[skeleton.branch[node] :][:2]))


def limb_with_id(skeleton: Skeleton, organ_id: int) -> Ints:
    found = np.flatnonzero(skeleton.branch_id == organ_id)
    if not len(found):
        raise PlantSimError(f"no limb has the organ_id {organ_id}")
    return limb_of(skeleton, skeleton.branch_start[found[0]])


def emerged(skeleton: Skeleton, limb: Ints) -> Floats:
    """For each of a limb's nodes, m beyond the bark of its bearer."""
    start = skeleton.below[limb[0]]
    if start == limb[0]:
        return floats(skeleton.segment_length[limb].cumsum())
    offset, axis = (
        skeleton.position[limb[0]] - skeleton.position[start],
        skeleton.frame[start, :, 2],
    )
    sine = np.linalg.norm(np.cross(offset, axis)) / skeleton.segment_length[limb[0]]
    inside = 1.1 * skeleton.radius[start] / max(float(sine), 0.5)
    return floats(skeleton.segment_length[limb].cumsum() - inside)
