"""The room that a crown has in each year: the species' outline, broken into lobes.

The lobes keep their directions for life. So limbs grow out along them, and gaps stay open.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, floats, unit
from ...base.kernels import helper
from ...base.randomness import normal, uniform
from ...base.vectors import Vec, length
from ...spatial.voxels import Voxels

AZIMUTHS, ELEVATIONS = 64, 33
LOBES = ((14, 0.3), (60, 0.36))  # how many, and the depth of the creases between them


class Outline(NamedTuple):
    centre: Floats  # (3,) m
    half: Floats  # (3,) m, half its size
    radius: Floats  # (azimuths, elevations) in those halves


def _directions() -> Floats:
    azimuth = (np.arange(AZIMUTHS)[:, None] + 0.5) * 2 * np.pi / AZIMUTHS - np.pi
    z = np.linspace(-1, 1, ELEVATIONS) + 0 * azimuth
    level = np.sqrt(1 - z * z)
    return floats(np.stack([level * np.cos(azimuth), level * np.sin(azimuth), z], axis=2))


DIRECTIONS = _directions()


def profile_radius(profile: Floats) -> Floats:
    """(elevations,) of a solid of revolution, given its radius at even steps from base to top."""
    steps = np.linspace(0, 1, 65)
    out = np.r_[0, np.interp(steps, np.linspace(0, 1, len(profile)), profile), 0]
    z = np.r_[-1, 2 * steps - 1, 1]
    distance = np.hypot(out, z)
    sine = np.maximum.accumulate(z / distance)
    return floats(np.interp(DIRECTIONS[0, :, 2], sine, distance))


@lru_cache(maxsize=4)  # Most sliders leave them as they are.
def lobes(irregularity: float, clumping: float, layering: float, seed: int) -> Floats:
    """(azimuths, elevations) factors on a smooth outline."""
    factor = np.ones(DIRECTIONS.shape[:2])
    for count, depth in LOBES:
        index, purpose = np.arange(count), f"lobes {count}"
        z, turn = 1 - 2 * (index + 0.5) / count, 2.4 * index + 7 * uniform(seed, purpose, -1)
        even = np.c_[np.sqrt(1 - z * z)[:, None] * np.c_[np.cos(turn), np.sin(turn)], z]
        draws = normal(seed, purpose, index[:, None], np.arange(4))
        spacing = math.sqrt(4 * math.pi / count)
        offset = DIRECTIONS[:, :, None] - unit(even + 0.25 * spacing * draws[:, :3])
        offset[..., 2] *= 2.0**layering
        apart = np.minimum(np.square(offset).sum(axis=3) / (0.6 * spacing) ** 2, 1.7)
        height = 0.45 * depth * irregularity * draws[:, 3] - depth * clumping * apart
        factor *= np.exp(height.max(axis=2))
    # The summit is whole, or a tree whose limbs end in a crease there would never reach its height.
    summit = np.interp(DIRECTIONS[0, :, 2], (0.9, 0.99), (0, 1))
    return floats((factor / np.median(factor[:, ELEVATIONS // 2 :])) ** (1 - summit))


def fitted(radius: Floats, base: float, height: float, width: float) -> Outline:
    """With its top at `height`, and a mean width along X and Y as given."""
    spans = [np.ptp(DIRECTIONS[..., axis] * radius) for axis in (0, 1)]
    top = 0.98 * radius[:, -1].mean()  # Cut a little flat, so that several limbs reach it.
    across, depth = width / ((spans[0] + spans[1]) / 2), (height - base) / (top + 1)
    return Outline(floats([0, 0, base + depth]), floats([across, across, depth]), floats(radius))


def around(solid: Voxels) -> tuple[Outline, float]:
    """What lies between a solid's centre and its surface, and the share of that which it fills."""
    points = solid.corner + (np.argwhere(solid.filled) + 0.5) * solid.cell
    centre, half = points.mean(axis=0), np.ptp(points, axis=0) / 2 + solid.cell
    steps = np.linspace(0, 2.5, 120)
    inside = solid.contains(
        (centre + DIRECTIONS[:, :, None] * steps[:, None] * half).reshape(-1, 3)
    )
    inside = inside.reshape(AZIMUTHS, ELEVATIONS, -1)
    radius = np.maximum((inside * steps).max(axis=2), 0.05)
    filled = inside.sum() / (steps <= radius[..., None]).sum()
    return Outline(floats(centre), floats(half), floats(radius)), float(filled)


@helper
def outward(outline: Outline, point: Vec) -> Vec:
    """From the centre, in halves of the crown's size."""
    centre, half = outline.centre, outline.half
    x, y, z = point[0] - centre[0], point[1] - centre[1], point[2] - centre[2]
    return (x / half[0], y / half[1], z / half[2])


@helper
def extent(outline: Outline, point: Vec) -> float:
    """0 at the centre, 1 on the outline, and more outside."""
    offset = outward(outline, point)
    distance = length(offset) + 1e-12
    turn = math.atan2(offset[1], offset[0]) / (2 * math.pi) + 0.5
    row = (offset[2] / distance + 1) / 2 * (ELEVATIONS - 1)
    column, below = min(int(turn * AZIMUTHS), AZIMUTHS - 1), min(int(row), ELEVATIONS - 2)
    low, high = outline.radius[column, below], outline.radius[column, below + 1]
    return float(distance / (low + (row - below) * (high - low)))
