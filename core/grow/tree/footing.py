"""Roots that leave a trunk's foot, wander along the ground and sink into it."""

from __future__ import annotations

import numpy as np

from ...base.arrays import floats, ints
from ...base.randomness import normal, uniform
from ...plant.marks import Roots
from ...plant.skeleton import Skeleton
from ...spatial.land import on_terrain
from .parameters import Footing

LEAST_STEM = 0.07  # m of radius at the ground. A sapling's roots do not show.
_ALONG = np.linspace(0, 1, 15)[1:]


def roots_of(skeleton: Skeleton, footing: Footing, flare: float, seed: int) -> Roots | None:
    """Of the stout stems that branch. In a clump, roots grow only outward."""
    if not (footing.roots and flare):
        return None
    stems = np.flatnonzero(skeleton.is_stem)
    feet = skeleton.position[skeleton.branch_start[stems]]
    forked = skeleton.branch[skeleton.parent[skeleton.branch_start[:-1][~skeleton.is_stem]]]
    found = [
        _around(skeleton, stem, footing, flare, seed + number)
        for number, stem in enumerate(stems.tolist())
        if stem in forked and skeleton.radius[skeleton.branch_start[stem]] > LEAST_STEM
    ]
    if not found:
        return None
    roots = Roots._make(map(np.concatenate, zip(*found, strict=True)))
    start = skeleton.position[roots.node]
    outward = ((roots.position[:, -1] - start) * (start - feet.mean(axis=0)))[:, :2].sum(axis=1)
    return Roots._make(column[(outward > 0) | (len(stems) == 1)] for column in roots)


def _around(skeleton: Skeleton, stem: int, footing: Footing, flare: float, seed: int) -> Roots:
    nodes = np.arange(*skeleton.branch_start[stem : stem + 2])
    foot, base = skeleton.position[nodes[0]], skeleton.radius[nodes[0]]
    rise = skeleton.position[nodes, 2] - foot[2]
    index = np.arange(5 + (base > 0.25) + (base > 0.6))[:, None]
    vigour, off, phase = (uniform(seed, each, index) for each in ("root", "bearing", "meander"))
    wanted = base * (0.42 + 0.25 * vigour)
    node = nodes[1:][np.abs(rise[1:] - wanted).argmin(axis=1)]
    start, bole = skeleton.position[node], skeleton.radius[node, None]

    length = base * (1.2 + footing.roots * (0.5 + 2.4 * vigour**2) * min(flare + 0.3, 1.3))
    reach = length * _ALONG
    bearing = 2 * np.pi * ((index + 0.6 * off) / len(index) + uniform(seed, "root turn", 0))
    wander = np.sin(2.3 * reach / base + 7 * phase) + normal(seed, "root bend", index) * _ALONG
    bearing = bearing + 0.13 * wander * np.clip(reach / base - 1.1, 0, 1)
    radius = bole * (0.24 + 0.24 * vigour) * np.exp(-1.3 * (reach / length) ** 0.95)
    way = np.stack([np.cos(bearing), np.sin(bearing), 0 * bearing], axis=2)
    points = (start * [1, 1, 0])[:, None] + reach[..., None] * way
    ground = on_terrain(np.vstack([foot * [1, 1, 0], *points]), footing.terrain)[:, 2]
    points[..., 2] = foot[2] + (ground[1:] - ground[0]).reshape(reach.shape)
    # It slopes down to the ground, runs half buried, and at last dives.
    points[..., 2] += (start[:, 2:] - foot[2]) * np.exp(-((reach / (0.95 * base)) ** 1.8))
    points[..., 2] += (
        radius * (0.15 * np.cos(3.1 * reach / base + 9 * off) - 0.7) * np.minimum(reach / base, 1)
    )
    points[..., 2] -= length * (0.04 * _ALONG**2 + 0.26 * _ALONG**9)
    return Roots(ints(node), floats(points), floats(radius))
