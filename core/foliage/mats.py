"""Foliage that lies on a surface, as on a hedge or a wall: flat sprays that overlap like tiles."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, unit
from ..plant.phenology import Year
from ..plant.plant import Plant
from ..spatial.extents import outermost
from ..spatial.neighbours import nearest
from .dressing import VARIANTS, builder_of, in_leaf, organs_at, reach_of
from .light import Light
from .parameters import Foliage
from .shoot import Shoot
from .sites import Sites

LENGTHS = (0.15, 0.45)  # m, of a spray if the budget allows, and at most: it must follow a curve
_TURNS = np.arange(16) * np.pi / 8
_OUTWARD = np.c_[np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS]


class Mat(NamedTuple):
    shoots: list[Shoot]
    needed: int  # to give the area that was asked for
    outlines: Floats  # (variants, points, 3) m, round the edge of each, and its middle

    @classmethod
    def of(cls, foliage: Foliage, area: float, most: int, thickness: float) -> Mat:
        """`area` m² of leaf on about `most` sprays at most, each pressed to a `thickness`."""
        build = builder_of(foliage)
        natural = build(foliage, 1.0, 0)
        small, large = ((each / reach_of(natural)) ** 2.3 for each in LENGTHS)
        size = max(min(max(area / most / natural.area, min(small, 1)), large), 0.1)
        shoots = [_pressed(build(foliage, size, number), thickness) for number in range(VARIANTS)]
        outlines = [outermost(each.shape.vertices, _OUTWARD) for each in shoots]
        outlines = [np.vstack([each, each.mean(axis=0)]) for each in outlines]
        count = math.ceil(area / float(np.mean([each.area for each in shoots])))
        return cls(shoots, count, floats(outlines) * [1, 1, 0])

    def edges(self, variant: Ints, origin: Floats, sites: Sites) -> Floats:
        """(sites, points, 3) m"""
        turned = self.outlines[variant] @ sites.rotation.transpose(0, 2, 1)
        return floats(origin[:, None] + sites.scale[:, None, None] * turned)

    def on(
        self, plant: Plant, foliage: Foliage, variant: Ints, origin: Floats, sites: Sites, seed: int
    ) -> Plant:
        """Each spray moves with the nearest node."""
        skeleton = plant.skeleton
        node = nearest(skeleton.position, origin, 1).point[:, 0]
        sites = sites._replace(place=floats(node))
        # Tints come in patches a few metres across, whatever the plant's size.
        outward = 0.8 * unit(np.sin(origin / 1.7 + np.arange(3)))
        light = Light(outward, 0.5 * sites.facing)
        organs = organs_at(skeleton, sites, self.shoots, variant, light, foliage, seed)
        year = Year.joined([each.year for each in self.shoots])
        return in_leaf(plant, foliage, year, replace(organs, origin=origin))


def _pressed(shoot: Shoot, thickness: float) -> Shoot:
    year, points = shoot.year, shoot.shape.vertices
    # Each leaf keeps most of its own tilt. It is their spread along the normal that is taken out.
    joint = year.joint * [1, 1, 0.15]
    pressed = points - year.joint + joint
    pressed[:, 2] -= np.median(pressed[:, 2]) * np.clip(pressed[:, 0] / 0.03, 0, 1)
    pressed[:, 2] = thickness / 2 * np.tanh(pressed[:, 2] / (thickness / 2))
    joint[:, 2] = thickness / 2 * np.tanh(joint[:, 2] / (thickness / 2))
    return shoot._replace(
        year=year._replace(shapes=replace(shoot.shape, vertices=pressed), joint=joint)
    )
