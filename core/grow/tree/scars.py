"""Where a tree has lost limbs."""

from __future__ import annotations

import numpy as np

from ...base.arrays import floats
from ...base.indices import rows_of
from ...base.randomness import uniform
from ...plant.marks import Scars
from ...plant.skeleton import Skeleton
from ..yearly.nodes import Nodes

_APART = 0.3  # m between the limbs that a young stem bore


def recorded(nodes: Nodes, skeleton: Skeleton) -> Scars:
    """Those that growing year by year has left."""
    row = rows_of(skeleton.node_id, nodes.node_id)
    radius = np.linalg.norm(nodes.scar, axis=1)
    kept = (row >= 0) & (radius > 0)
    cover = nodes.radius - nodes.scarred_at
    return Scars(floats(row[kept]), nodes.scar[kept], radius[kept], cover[kept])


def below_crown(skeleton: Skeleton, seed: int) -> Scars:
    """A tree that grew at once has no record, but its bare trunk must once have borne limbs."""
    forks = skeleton.parent[skeleton.branch_start[:-1][~skeleton.is_stem]]
    top = forks[skeleton.branch[forks] == 0].min(initial=len(skeleton)) % len(skeleton)
    arc = np.cumsum(skeleton.segment_length[: top + 1])
    index = np.arange(int(arc[-1] / _APART))
    height = _APART * (index + uniform(seed, "scar height", index))
    place, turn = np.interp(height, arc, np.arange(top + 1)), 2.4 * (index + seed % 7)
    bearer = skeleton.at(place, skeleton.radius)
    radius = bearer * (0.03 + 0.1 * uniform(seed, "scar size", index) ** 2)
    aim = np.stack([np.cos(turn), np.sin(turn), 0 * turn], axis=1)
    return Scars(place, aim, radius, 0.6 * bearer * (1 - height / max(arc[-1], _APART)))
