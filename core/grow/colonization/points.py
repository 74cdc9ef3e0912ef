"""Attraction points for a crown: random in a shape or a closed mesh, then gathered into clumps.

Points spread evenly through a smooth outline grow a uniform ball. A real crown is a set of lobes,
one to a limb, each made of smaller clumps with gaps between them. So the points are divided among
lobes and clumps, and drawn in toward the middle of their own.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints
from ...base.indices import means
from ...base.randomness import normal, uniform
from ...spatial.voxels import Voxels

# The crown's radius, as a share of its largest, at even steps from its base to its top.
PROFILES = {
    "round": (0.45, 0.80, 0.95, 1.00, 0.99, 0.94, 0.84, 0.66, 0.25),
    "dome": (0.75, 0.94, 1.00, 1.00, 0.96, 0.89, 0.78, 0.61, 0.25),
    "oval": (0.45, 0.82, 0.98, 1.00, 0.96, 0.87, 0.73, 0.52, 0.15),
    "column": (0.50, 0.85, 0.98, 1.00, 0.99, 0.94, 0.84, 0.65, 0.22),
    "flame": (0.50, 0.85, 0.98, 1.00, 0.97, 0.88, 0.73, 0.48, 0.06),
    "cone": (0.90, 1.00, 0.87, 0.73, 0.59, 0.45, 0.31, 0.17, 0.02),
    "vase": (0.12, 0.30, 0.48, 0.66, 0.83, 0.96, 1.00, 0.85, 0.30),
}
LEVELS = np.linspace(0, 1, 65)


class Clumping(NamedTuple):
    clumps: int
    tightness: Floats  # (3,) the share of the way to its clump's middle that a point moves
    scatter: float  # how far whole clumps move, in their own radii


def in_shape(profile: Floats, count: int, hollow: float, seed: int) -> Floats:
    """Points in a solid of revolution of radius 1, from height 0 to 1.

    At `hollow` 0 they fill it evenly. Toward 1 they crowd into its top and sides, where light is.
    """
    index = np.arange(count)
    radius = np.interp(LEVELS, np.linspace(0, 1, len(profile)), profile)
    weight = radius ** (2 - hollow) * (1 + hollow * LEVELS)
    share = np.concatenate([[0], np.cumsum(weight[1:] + weight[:-1])])
    height = np.interp(uniform(seed, "point height", index), share / share[-1], LEVELS)
    crowding = 2 + 4 * hollow * (1 - height**2)
    out = np.interp(height, LEVELS, radius) * uniform(seed, "point radius", index) ** (1 / crowding)
    azimuth = 2 * np.pi * uniform(seed, "point azimuth", index)
    return floats(np.stack([out * np.cos(azimuth), out * np.sin(azimuth), height], axis=1))


def in_voxels(solid: Voxels, count: int, seed: int) -> Floats:
    """Points spread evenly through the filled cells."""
    index = np.arange(count)
    cells = np.argwhere(solid.filled)
    chosen = cells[(uniform(seed, "point cell", index) * len(cells)).astype(np.int64)]
    within = uniform(seed, "point in cell", index[:, None], np.arange(3))
    return floats(solid.corner + (chosen + within) * solid.cell)


def spacing_of(points: Floats) -> float:
    """m. The side of the cube that each point has to itself, where the points are."""
    sample = points[:: len(points) // 48 + 1]
    squared = sum((a[:, None] - b) ** 2 for a, b in zip(sample.T, points.T, strict=True))
    # Among random points, the median distance to the nearest is 0.55 of that side.
    return float(np.sqrt(np.median(np.partition(squared, 1, axis=1)[:, 1])) / 0.55)


def farthest_points(points: Floats, count: int) -> Ints:
    """`count` of the points, each in turn the farthest from those before."""
    x, y, z = points.T.copy()
    chosen = np.zeros(min(count, len(points)), dtype=np.int32)
    nearest = np.full(len(points), np.inf)
    for turn in range(1, len(chosen)):
        last = chosen[turn - 1]
        squared = (x - x[last]) ** 2 + (y - y[last]) ** 2 + (z - z[last]) ** 2
        nearest = np.minimum(nearest, squared)
        chosen[turn] = nearest.argmax()
    return chosen


def clusters(points: Floats, count: int) -> tuple[Floats, Ints]:
    """The middles of at most `count` compact groups of unequal size, and each point's group."""
    seeds = points[farthest_points(points[: 3 * count], count)]
    nearness = np.einsum("pk,ks->ps", points, seeds.T.copy()) - np.square(seeds).sum(axis=1) / 2
    _, group = np.unique(nearness.argmax(axis=1), return_inverse=True)
    return means(group, points), ints(group)


def clumped(points: Floats, clumping: Clumping, seed: int) -> Floats:
    """The points drawn together into clumps, and each clump moved as a whole."""
    middle, group = clusters(points, clumping.clumps)
    offset = points - middle[group]
    distance = np.linalg.norm(offset, axis=1)
    radius = np.sqrt(np.bincount(group, distance**2) / np.bincount(group))
    # A group's far corners move most, which rounds it off.
    pull = np.minimum(distance / np.maximum(radius[group], 1e-9), 1.5)[:, None] * clumping.tightness
    shift = normal(seed, f"clumps {clumping.clumps}", np.arange(len(middle))[:, None], np.arange(3))
    moved = middle + clumping.scatter * radius[:, None] * shift
    return floats(moved[group] + offset / (1 + pull))
