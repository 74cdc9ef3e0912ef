"""Blossom in spring and fruit in late summer, for the species that show them."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, floats, rotations, unit
from ..base.randomness import normal, uniform
from ..plant.organs import Shapes
from ..plant.phenology import Year, unfolded
from .parameters import Foliage
from .shoot import GOLDEN, LEAF, TWIG, UP

DENSITY = 800.0  # kg/m³, of an apple
UNRIPE = (0.25, 0.33, 0.04)
PETAL_FALL = 0.16  # the season by which petals have fallen
FRUITING = (0.22, 0.5, 0.85)  # the seasons in which fruit sets, is full-grown and falls
FIRST_SIZE, RIPENING = 0.2, 0.22  # as a share; and seasons before the leaves turn
FLOWER_RADIUS = 0.022  # m
RINGS, SIDES = 5, 8


def fruit_mass(foliage: Foliage) -> float:
    """kg of one. 0 before it sets and after it falls."""
    sets, ripe, falls = FRUITING
    diameter = foliage.fruit_size * unfolded(foliage.season, sets, ripe, FIRST_SIZE).item()
    return DENSITY * math.pi / 6 * diameter**3 * (sets <= foliage.season < falls)


def fruits(foliage: Foliage, spur: Floats, variant: int) -> Year:
    """One fruit hanging from each of the (n, 3) spurs."""
    radius = foliage.fruit_size / 2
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
    year = _copies(spur, radius * (vertices - 0.95 * UP), triangles, floats(UNRIPE), TWIG)
    year.colours[:, 2:], year.span[:], year.least[:] = foliage.fruit_colour, FRUITING, FIRST_SIZE
    # It ripens as a leaf turns, but earlier, and first on its sunny side.
    year.early[:] = (RIPENING + 0.09 * blush_side @ vertices.T).ravel()
    return year


def flowers(foliage: Foliage, spur: Floats, variant: int) -> Year:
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
    colour = np.tile(floats(foliage.blossom_colour), (len(vertices), 1))
    colour[0] *= (0.9, 0.75, 0.35)
    year = _copies(spur, FLOWER_RADIUS * (vertices + 1.2 * UP) @ turn, triangles, colour, LEAF)
    year.span[:, 2] = PETAL_FALL + np.repeat(0.03 * (index * GOLDEN % 1 - 1), len(vertices))
    return year


def _copies(
    spur: Floats, offsets: Floats, triangles: NDArray[np.integer], colour: Floats, slot: int
) -> Year:
    vertices = spur[:, None] + offsets
    count, each, _ = vertices.shape
    faces = (triangles + each * np.arange(count)[:, None, None]).reshape(-1, 3)
    colours = np.broadcast_to(colour, vertices.shape).reshape(-1, 3)
    shape = Shapes.single(vertices.reshape(-1, 3), faces, colour=colours, slot=slot)
    return Year.lasting(shape)._replace(joint=np.repeat(spur, each, axis=0))
