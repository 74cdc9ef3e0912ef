"""Rays that carry light: sending them into a canopy, and scattering them from what they meet.

Power is in m²: the area of open, level ground that gets as much from the same source.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats
from ..base.kernels import helper, kernel
from ..base.randomness import draw, subkey
from ..base.vectors import Vec, add_scaled, cross, dot, load, perpendicular, scale, store
from .canopy import Canopy
from .parameters import Optics
from .rays import SKY, SOIL, Hits
from .sky import Beams
from .survey import ENVELOPE

BATCH = 65_536  # rays between reports of progress


class Photons(NamedTuple):
    origin: Floats  # (rays, 3) m
    direction: Floats  # (rays, 3)
    power: Floats  # m²


class Tally(NamedTuple):
    """Power in m², by what took it up."""

    organs: Floats  # (organs,)
    layers: Floats  # (layers,) the same, by height
    ends: Floats  # (2,) the sky and the soil, so that SKY and SOIL index it

    @classmethod
    def empty(cls, canopy: Canopy) -> Tally:
        structure = canopy.structure
        return cls(
            np.zeros_like(structure.organ_area), np.zeros_like(structure.leaf_area), np.zeros(2)
        )

    @property
    def total(self) -> float:
        return float(self.organs.sum() + self.ends.sum())


def launched(
    canopy: Canopy, beams: Beams, rays: int, stream: np.uint64
) -> Iterator[tuple[float, Photons]]:
    """Batches of about so many rays in all, each with the share that was sent before it.

    A beam is a grid with one ray somewhere in each square. It covers the tile, or else the
    envelope of plants that stand alone.
    """
    side = max(round(math.sqrt(rays / len(beams.share))), 1)
    total = side * side * len(beams.share)
    tile, clearance = floats(canopy.tile or (0, 0)), canopy.clearance
    for first in range(0, total, BATCH):
        size = min(BATCH, total - first)
        photons = Photons(np.empty((size, 3)), np.empty((size, 3)), np.empty(size))
        reach = canopy.reach + clearance
        count = _launch(beams, side, first, tile, ENVELOPE, reach, stream, photons)
        yield first / total, Photons(*(column[:count] for column in photons))


def from_open_soil(canopy: Canopy, rising: Photons, source: Beams, stream: np.uint64) -> Photons:
    """Those rising rays whose spot of ground is lit past the envelope, and not through it.

    Light that passes through the envelope is followed to the ground and beyond like any other.
    """
    chance = np.cumsum(source.share)
    count = _keep_open(rising, source.direction, chance, ENVELOPE, canopy.reach, stream)
    return Photons(*(column[:count] for column in rising))


def add_hits(canopy: Canopy, photons: Photons, hits: Hits, tally: Tally) -> None:
    """Count all their power where they first arrive."""
    _add_hits(photons.power, hits, len(tally.layers) / canopy.top, tally)


def scattered(
    canopy: Canopy, photons: Photons, hits: Hits, optics: Optics, stream: np.uint64, tally: Tally
) -> Photons:
    """Add what is absorbed to the tally, and give the rays that go on, in the same arrays."""
    shares = floats(
        [
            [optics.leaf_reflectance, optics.leaf_transmittance],
            [optics.stem_reflectance, 0],
            [optics.soil_reflectance, 0],
        ]
    )
    absorbed = np.empty(len(photons.power))
    count = _scatter(photons, hits, shares, canopy.clearance, stream, absorbed)
    _add_hits(absorbed, hits, len(tally.layers) / canopy.top, tally)
    return Photons(*(column[:count] for column in photons))


@kernel
def _launch(
    beams: Beams,
    side: int,
    first: int,
    tile: Floats,
    normals: Floats,
    reach: Floats,
    stream: np.uint64,
    photons: Photons,
) -> int:
    centre = ((reach[0] - reach[3]) / 2, (reach[1] - reach[4]) / 2, (reach[2] - reach[5]) / 2)
    half = ((reach[0] + reach[3]) / 2, (reach[1] + reach[4]) / 2, (reach[2] + reach[5]) / 2)
    count = 0
    for ray in range(first, first + len(photons.power)):
        beam, square = ray // (side * side), ray % (side * side)
        u = (square % side + draw(stream, 2 * ray)) / side
        v = (square // side + draw(stream, 2 * ray + 1)) / side
        direction = load(beams.direction, beam)
        if tile[0]:
            origin, area = (u * tile[0], v * tile[1], reach[2]), tile[0] * tile[1]
        else:
            across = perpendicular(direction)
            along = cross(direction, across)
            width, length = _span(half, across), _span(half, along)
            origin = add_scaled(centre, across, (u - 0.5) * width)
            origin = add_scaled(origin, along, (v - 0.5) * length)
            enter, leave = _through(normals, reach, origin, direction)
            if enter >= leave:
                continue
            origin, area = add_scaled(origin, direction, enter), width * length / abs(direction[2])
        store(photons.origin, count, origin)
        store(photons.direction, count, direction)
        photons.power[count] = beams.share[beam] * area / (side * side)
        count += 1
    return count


@helper
def _span(half: Vec, axis: Vec) -> float:
    return 2 * dot(half, (abs(axis[0]), abs(axis[1]), abs(axis[2])))


@helper
def _through(normals: Floats, reach: Floats, point: Vec, direction: Vec) -> tuple[float, float]:
    """Where a line that is not level enters and leaves the envelope, above the ground."""
    ground = -point[2] / direction[2]
    enter, leave = (-math.inf, ground) if direction[2] < 0 else (ground, math.inf)
    for k in range(len(reach)):
        normal = load(normals, k)
        slope, room = dot(normal, direction), reach[k] - dot(normal, point)
        if slope < 0:
            enter = max(enter, room / slope)
        elif slope > 0:
            leave = min(leave, room / slope)
        elif room < 0:
            return 0.0, 0.0
    return enter, leave


@kernel
def _keep_open(
    rising: Photons,
    sources: Floats,
    chance: Floats,
    normals: Floats,
    reach: Floats,
    stream: np.uint64,
) -> int:
    count = 0
    for ray in range(len(rising.power)):
        origin, direction = load(rising.origin, ray), load(rising.direction, ray)
        spot = add_scaled(origin, direction, -origin[2] / direction[2])
        drawn, beam = draw(stream, ray), 0
        while beam < len(chance) - 1 and chance[beam] < drawn:
            beam += 1
        enter, leave = _through(normals, reach, spot, load(sources, beam))
        if enter >= leave:
            store(rising.origin, count, origin)
            store(rising.direction, count, direction)
            rising.power[count] = rising.power[ray]
            count += 1
    return count


@kernel
def _add_hits(power: Floats, hits: Hits, layers_per_metre: float, tally: Tally) -> None:
    for ray in range(len(power)):
        organ = hits.organ[ray]
        if organ < 0:
            tally.ends[organ] += power[ray]
        else:
            layer = int(hits.point[ray, 2] * layers_per_metre)
            tally.organs[organ] += power[ray]
            tally.layers[min(max(layer, 0), len(tally.layers) - 1)] += power[ray]


@kernel
def _scatter(
    photons: Photons,
    hits: Hits,
    shares: Floats,
    clearance: float,
    stream: np.uint64,
    absorbed: Floats,
) -> int:
    """Each hit absorbs its expected share. The ray then goes on whole, or not at all, by chance."""
    count = 0
    for ray in range(len(absorbed)):
        organ, power = hits.organ[ray], photons.power[ray]
        if organ == SKY:
            absorbed[ray] = power
            continue
        surface = 2 if organ == SOIL else 0 if hits.is_leaf[ray] else 1
        reflected, passed = shares[surface, 0], shares[surface, 1]
        absorbed[ray] = power * max(1 - reflected - passed, 0.0)
        own = subkey(stream, ray)
        fate = draw(own, 0)
        if fate < reflected + passed:
            side = scale(load(hits.normal, ray), 1.0 if fate < reflected else -1.0)
            store(photons.origin, count, add_scaled(load(hits.point, ray), side, clearance))
            store(photons.direction, count, _lambertian(side, draw(own, 1), draw(own, 2)))
            photons.power[count] = power
            count += 1
    return count


@helper
def _lambertian(normal: Vec, first: float, second: float) -> Vec:
    """A direction whose chance goes as its cosine to the normal, from two uniform draws."""
    across, radius, turn = perpendicular(normal), math.sqrt(first), 2 * math.pi * second
    direction = add_scaled(scale(normal, math.sqrt(1 - first)), across, radius * math.cos(turn))
    return add_scaled(direction, cross(normal, across), radius * math.sin(turn))
