"""Blossom in spring and fruit in late summer, for the species that show them."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, floats, rotations, unit
from ..base.randomness import normal, uniform
from ..plant.organs import Shapes
from .parameters import Foliage
from .seasons import SUMMER
from .shoot import LEAF, TWIG, UP

DENSITY = 800.0  # kg/m³, of an apple
UNRIPE = (0.25, 0.33, 0.04)
PETAL_FALL = 0.16  # the season in which petals fall
FLOWER_RADIUS = 0.022  # m
RINGS, SIDES = 5, 8


def fruit_diameter(foliage: Foliage) -> float:
    """m. 0 before the fruit sets and after it falls."""
    swollen = np.interp(foliage.season, [0.22, SUMMER + 0.1], [0.2, 1], left=0)
    return foliage.fruit_size * float(swollen) * (foliage.season < 0.85)


def fruits(foliage: Foliage, spur: Floats, variant: int) -> tuple[Shapes, float]:
    """One fruit hanging from each of the (n, 3) spurs, and the mass of them all in kg."""
    radius = fruit_diameter(foliage) / 2
    polar = np.linspace(0, np.pi, RINGS + 2)[:, None]
    around = 2 * np.pi * (np.arange(SIDES) + np.arange(RINGS + 2)[:, None] / 2) / SIDES
    dimpled = np.cos(polar) * (1 - 0.25 * np.cos(polar) ** 8) + 0 * around
    ball = np.stack([np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), dimpled], 2)
    vertices = ball.reshape(-1, 3)[SIDES - 1 : 1 - SIDES]
    corner = np.clip(np.arange((RINGS + 2) * SIDES) - SIDES + 1, 0, len(vertices) - 1)
    here = corner.reshape(-1, SIDES)
    beside = np.roll(here, -1, axis=1)
    upper = np.stack([here[1:-1], here[2:], beside[1:-1]], axis=2)
    lower = np.stack([beside[:-2], here[1:-1], beside[1:-1]], axis=2)
    triangles = np.concatenate([upper, lower]).reshape(-1, 3)

    index = np.arange(len(spur))
    blush_side = unit(normal(variant, "blush", index[:, None], np.arange(3)) + UP)
    ripeness = np.interp(foliage.season, [SUMMER - 0.1, SUMMER + 0.15], [-0.6, 1.1])
    blush = np.clip(ripeness + 0.6 * blush_side @ vertices.T, 0, 1)[..., None]
    colour = UNRIPE + blush * (floats(foliage.fruit_colour) - UNRIPE)
    placed = spur[:, None] + radius * (vertices - 0.95 * UP)
    mass = len(spur) * DENSITY * 4 / 3 * math.pi * radius**3
    return _copies(placed, triangles, colour, TWIG), mass


def flowers(foliage: Foliage, spur: Floats, variant: int) -> Shapes:
    """A shallow cup of five petals beside each of the (n, 3) spurs."""
    around = 2 * np.pi * (np.arange(5)[:, None] + [-0.48, -0.2, 0.2, 0.48]).ravel() / 5
    reach = np.tile([0.6, 1, 1, 0.6], 5)
    rim = np.stack([reach * np.cos(around), reach * np.sin(around), 0.35 * reach**2], axis=1)
    vertices = np.concatenate([np.zeros((1, 3)), rim])
    first = 1 + np.flatnonzero(np.arange(20) % 4 < 3)
    triangles = np.stack([0 * first, first, first + 1], axis=1)

    index = np.arange(len(spur))
    azimuth = 2.4 * index
    hinge = np.stack([np.cos(azimuth), np.sin(azimuth), 0 * azimuth], axis=1)
    turn = rotations(hinge, 0.3 + 1.6 * uniform(variant, "flower", index))
    placed = spur[:, None] + FLOWER_RADIUS * (vertices + 1.2 * UP) @ turn
    colour = np.tile(floats(foliage.blossom_colour), (len(spur), len(vertices), 1))
    colour[:, 0] *= (0.9, 0.75, 0.35)
    return _copies(placed, triangles, colour, LEAF)


def _copies(vertices: Floats, triangles: NDArray[np.integer], colour: Floats, slot: int) -> Shapes:
    shift = vertices.shape[1] * np.arange(len(vertices))[:, None, None]
    faces = (triangles + shift).reshape(-1, 3)
    return Shapes.single(vertices.reshape(-1, 3), faces, colour=colour.reshape(-1, 3), slot=slot)
