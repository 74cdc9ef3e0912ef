"""Bark for any skeleton: one closed surface for each root, within a budget of vertices.

Boolean unions and voxel remeshing give welded forks too, but take seconds, lose the twigs and leave
no UVs. Here each axis is a tube of quads, and each lateral replaces a patch of its parent's:

    axes    the tubes and their forks, whatever the budget
    rings   rings, sides and seats for one tolerance; run a few times to fit the budget
    shape   vertices
    faces   faces and UVs
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...base.arrays import Floats, floats, ints
from ...base.errors import PlantSimError
from ...plant.marks import Roots
from ...plant.skeleton import Skeleton
from ..surface import Surface
from .axes import Axes, trace_axes
from .faces import join_faces
from .rings import RING, TUBE, Rings, lay_rings
from .shape import shape_bark

STEM_BUDGET = 16  # vertices for each free stem, which is never dropped: 3 sides, and some to spare

# As fractions of the largest coordinate, which float32 holds to 1.2e-7 of itself.
_LEAST_RADIUS = 1e-5
_FINEST_TOLERANCE = 2e-6
_NUDGE = 5e-7

_LEAST_USED = 0.92  # of the budget
_MOST_TRIALS = 12


def mesh_bark(
    skeleton: Skeleton, budget: int, welded: bool = True, buttress: float = 1.0
) -> Surface:
    """Bark for the branches that have it, with at most `budget` vertices.

    A small budget first coarsens all wood and then drops the smallest twigs. Unless `welded`, each
    branch is a separate tube that starts, open, inside its parent.
    """
    if not skeleton.has_bark.any():
        return Surface.none()
    extent = max(skeleton.position.max(), -skeleton.position.min()) + skeleton.radius.max()
    wood = trace_axes(skeleton, _LEAST_RADIUS * extent)
    least = STEM_BUDGET * (len(wood.axes) - len(wood.laterals))
    if budget < least:
        raise PlantSimError(f"bark needs at least {least:,} vertices, not {budget:,}; raise detail")
    layout, count = _fit_budget(wood, int(budget), bool(welded), _FINEST_TOLERANCE * extent)
    draft = shape_bark(wood, layout, skeleton.branch_id[skeleton.branch], count, buttress)
    return join_faces(wood, layout, draft, _NUDGE * extent)


def mesh_rooted(skeleton: Skeleton, roots: Roots, budget: int, welded: bool) -> Surface:
    """The same, with roots. They belong to their stem, and move only as its foot does."""
    (count, each), nodes = roots.radius.shape, len(skeleton)
    stem, added = skeleton.branch[roots.node], nodes + np.arange(count * each).reshape(count, each)
    parent, yes = np.c_[roots.node, added[:, :-1]], np.ones(count, bool)
    rooted = replace(
        skeleton,
        position=np.vstack([skeleton.position, *roots.position]),
        parent=ints(np.append(skeleton.parent, parent)),
        radius=np.append(skeleton.radius, roots.radius),
        branch_start=ints(np.append(skeleton.branch_start, added[:, -1] + 1)),
        has_bark=np.append(skeleton.has_bark, yes),
        branch_id=np.append(skeleton.branch_id, skeleton.branch_id[stem]),
    )
    bark = mesh_bark(rooted, budget, welded, buttress=0.6)  # The roots make the rest.
    on_root = np.flatnonzero(bark.place > nodes - 1)
    root = (np.ceil(bark.place[on_root]).astype(int) - nodes) // each
    for branch in np.unique(stem):
        own = on_root[stem[root] == branch]
        bark.place[own] = _level_with(skeleton, branch, floats(bark.vertices[own]))
    bark.girth[on_root] = 0.7 * skeleton.radius[roots.node[root]]  # so that their bark is old
    return bark


def _level_with(skeleton: Skeleton, stem: int, points: Floats) -> Floats:
    """Places on a stem. Near it they follow the height, so that a low saw cut comes out flat."""
    nodes = np.arange(*skeleton.branch_start[stem : stem + 2])
    offset = points - skeleton.position[nodes[0]]
    near = np.interp(np.hypot(*offset[:, :2].T) / skeleton.radius[nodes[0]], (1.4, 2), (1, 0))
    rise = np.maximum.accumulate(skeleton.position[nodes, 2] - skeleton.position[nodes[0], 2])
    return floats(np.interp(near * offset[:, 2], rise, nodes))


def _fit_budget(wood: Axes, budget: int, welded: bool, finest: float) -> tuple[Rings, int]:
    """The layout that best uses the budget, and its number of vertices.

    One number, coarseness, orders all layouts. Up to 0 it is the logarithm of the tolerance. At 0
    twigs have their fewest sides and the trunk is as angular as is acceptable for this budget;
    above 0 it mainly drops twigs.
    """
    axes = wood.axes
    sizes = np.sort(axes["size"][axes["size"] > 0])[::-1]
    stems = len(axes) - len(wood.laterals)
    radii = wood.points["radius"][axes["first"]]
    trunk_sides = 0.65 * budget**0.3
    coarsest = max(radii.max() / 2 * (math.pi / trunk_sides) ** 2, radii.mean() / 3, finest)
    layout = Rings(np.empty(budget // 2, RING), np.zeros(len(axes), TUBE))

    def count_at(coarseness: float) -> int:
        kept = stems + int((len(sizes) - stems) * math.exp(-max(coarseness, 0)))
        tolerance = coarsest * math.exp(min(coarseness, 0.25 * coarseness))
        return lay_rings(wood, layout, tolerance, sizes[kept - 1], welded, 8 * budget)

    # Secant steps on the logarithm of the count, kept between what was too fine and what fitted.
    lowest = math.log(finest / coarsest)
    too_fine, fits = -math.inf, math.inf
    coarseness, slope, trials = 0.0, -0.55, 1
    count = count_at(coarseness)
    while count > budget or (count < _LEAST_USED * budget and coarseness > lowest):
        too_fine, fits = (coarseness, fits) if count > budget else (too_fine, coarseness)
        if trials >= _MOST_TRIALS and fits < math.inf:
            return layout, count_at(fits)
        step = math.log((1 + _LEAST_USED) / 2 * budget / count) / slope
        trial = max(coarseness + step, lowest)
        if not too_fine < trial < fits:
            trial = (too_fine + fits) / 2
        found = count_at(trial)
        slope = min(math.log(found / count) / (trial - coarseness), -0.1)
        coarseness, count, trials = trial, found, trials + 1
    return layout, count
