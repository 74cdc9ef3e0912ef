"""Cuts that are no surface's: taking off one limb, and lifting a crown."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Flags, Floats, floats, ints
from ..base.indices import rows_of
from ..base.progress import Steps
from ..mesh.plant_mesh import PlantMesh
from ..mesh.pruning import Pruned, pruned, trimmed
from ..plant.edits import Shaping
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from ..plant.subtrees import path_sum
from ..plant.sums import per_branch
from ..spatial.land import Land
from .addresses import emerged, limb_of

_STEEP, _STOUT = 0.4, 0.12  # the sine of its rise, and a share of the thickest radius
_SAMPLES = np.linspace(0, 1, 5)[1:]  # along a segment


def collar_place(skeleton: Skeleton, first: int) -> float:
    """Where a tree surgeon would take off the limb that starts at a node."""
    limb = limb_of(skeleton, first)
    limb = limb[limb >= first]
    beyond = emerged(skeleton, limb) - 0.3 * skeleton.radius[first]
    at = min(int(np.searchsorted(beyond, 0)), len(limb) - 1)
    share = 1 - beyond[at] / max(skeleton.segment_length[limb[at]], 1e-9)
    return float(limb[at] - 1 + np.clip(share, 0.01, 0.99))


def cleared(plant: Plant, mesh: PlantMesh, shaping: Shaping, end_grain: int) -> Steps[Pruned]:
    """Stems stay, and so does a limb that was drawn. Over a mesh, only its own line does."""
    skeleton, over = plant.skeleton, shaping.clearance_over
    land = over and Land.of(over.vertices[over.triangles])

    def is_low(points: Floats, margin: Floats | float = 0.0) -> Flags:
        ground = land.level_under(points) if land else 0.0
        return np.asarray(points[:, 2] - margin < ground + shaping.clearance)

    place = floats((np.arange(len(skeleton))[:, None] - 1 + _SAMPLES).ravel().clip(0))
    low = is_low(skeleton.at(place, skeleton.position), skeleton.at(place, skeleton.radius))
    low = low.reshape(-1, len(_SAMPLES))
    stays = skeleton.is_stem
    lines = rows_of(skeleton.node_id, plant.drawn[:, 1] + 1)
    stays[skeleton.branch[lines[lines >= 0]]] = True
    if not land:  # Nor is a tree lifted by taking the limbs that rise into its crown.
        stays |= plant.is_drawn[skeleton.branch_start[:-1]]
        rise = skeleton.position - skeleton.position[skeleton.below]
        is_steep = rise[:, 2] > _STEEP * skeleton.segment_length
        is_stout = skeleton.radius > _STOUT * skeleton.radius.max()
        lows = low.any(axis=1)
        starts_low = lows & (path_sum(skeleton.parent, ~lows) == 0)
        rises = per_branch(skeleton, starts_low * np.where(is_steep & is_stout, 1.0, -1.0)) > 0
        stays |= rises & (
            skeleton.position[skeleton.branch_start[1:] - 1, 2] > 1.5 * shaping.clearance
        )
    nodes = np.flatnonzero(low.any(axis=1) & ~stays[skeleton.branch])
    nodes = nodes[np.unique(skeleton.branch[nodes], return_index=True)[1]]
    # A branch is cut back to its last fork, since a bare stub would only die.
    forks = np.union1d(skeleton.parent[skeleton.branch_start[:-1]], [-1])
    fork = forks[np.searchsorted(forks, nodes - 1, side="right") - 1]
    first = skeleton.branch_start[skeleton.branch[nodes]]
    places = [
        back + 0.3 if back >= start else min(collar_place(skeleton, start), node - 0.02)
        for node, back, start in zip(nodes, fork, first, strict=True)
    ]
    left = yield from pruned(plant, mesh, floats(places), end_grain)
    among = bool(land) | ~left.plant.is_drawn[ints(np.ceil(left.plant.organs.place))]
    return trimmed(left, lambda _, edges: ints(np.flatnonzero(is_low(edges, 0.02))), among)
