"""Clips single faces at cuts, and caps the rims. A cut meets a few dozen faces, so this is Python.

Every edge between two parts is divided, and a face gives each run of its corners beyond a cut to
the upper part. Neighbours divide their common edge at the same point, so no gap can open. The two
halves of a face lie in one plane, so smooth shading does not show the rim either.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base import randomness
from ..base.arrays import Floats, Ints, floats

Source = tuple[int, int, float]  # two elements of the old mesh, and the share of the second

_NEAR_END = 0.02  # of an edge. A rim keeps this far from its ends, so that every face has an area.
# Wheat's sheaths lie inside one another. Flat caps would share a plane; shallow cones do not.
_DISH = 0.02  # depth over radius
_TORN_RIM, _SPLINTERS = 0.9, 2.2  # radii that a break spans along the wood, in the bark and inside
_SPLINTER_RINGS = (0.75, 0.5, 0.25)  # of the radius
_NOISE = randomness.uniform(0, "splinters", np.arange(997)) - 0.5


class Kerf(NamedTuple):
    """Cut k, in space. What lies beyond it is part k + 1."""

    place: float
    centre: Floats
    axis: Floats  # unit, toward the upper part
    radius: float
    lower_part: int
    ragged: bool


class Point(NamedTuple):
    position: Floats
    place: float
    part: int
    source: Source
    pith: float = 0.0


class Corner(NamedTuple):
    vertex: int
    source: Source
    cap_uv: tuple[float, float] = (0.0, 0.0)


class Face(NamedTuple):
    source: int
    corners: list[Corner]
    is_cap: bool = False


class Clipper:
    """Collects new points and faces. Points are numbered after the old vertices, in pairs: one for
    the lower part, and then its twin for the upper."""

    def __init__(self, vertices: Floats, part: Ints, kerfs: Sequence[Kerf]) -> None:
        self.points: list[Point] = []
        self.faces: list[Face] = []
        self._vertices, self._parts, self._kerfs = vertices, part, kerfs
        self._crossings: dict[tuple[int, int], tuple[int, float]] = {}
        # For each cut: from a lower rim point, the face that the rim crosses and its way out.
        self._rims: list[dict[int, tuple[int, Corner]]] = [{} for _ in kerfs]

    def clip(self, face: int, first_corner: int, vertices: list[int]) -> None:
        rest = [Corner(v, (c, c, 0.0)) for c, v in enumerate(vertices, first_corner)]
        # The last part has no child parts, so parts are clipped off from the last one down.
        while len(set(parts := [self._point(corner.vertex).part for corner in rest])) > 1:
            last = max(parts)
            begin = next(k for k, part in enumerate(parts) if part != last)
            ring, rest, run = rest[begin:] + rest[: begin + 1], [], list[Corner]()
            beyond = [part == last for part in parts[begin:] + parts[: begin + 1]]
            for k, corner in enumerate(ring[:-1]):
                (run if beyond[k] else rest).append(corner)
                if beyond[k + 1] and not beyond[k]:
                    rest.append(self._crossing(last - 1, corner, ring[k + 1]))
                elif beyond[k] and not beyond[k + 1]:
                    entry, leaving = rest[-1], self._crossing(last - 1, ring[k + 1], corner)
                    self.faces.append(Face(face, [_twin(entry), *run, _twin(leaving)]))
                    self._rims[last - 1][entry.vertex] = (face, leaving)
                    rest.append(leaving)
                    run = []
        self.faces.append(Face(face, rest))

    def cap(self, cut: int) -> None:
        """Close each rim of a cut that is a loop. A blade's is not."""
        rim = self._rims[cut]
        while rim:
            start, (face, corner) = rim.popitem()
            loop = [corner]
            while corner.vertex in rim:
                corner = rim.pop(corner.vertex)[1]
                loop.append(corner)
            if corner.vertex == start and len(loop) > 2:
                self._close(self._kerfs[cut], cut + 1, face, loop)

    def _point(self, vertex: int) -> Point:
        if vertex >= len(self._parts):
            return self.points[vertex - len(self._parts)]
        return Point(self._vertices[vertex], 0.0, self._parts[vertex], (vertex, vertex, 0.0))

    def _add_pair(self, lower: Point, upper_part: int) -> int:
        self.points += [lower, lower._replace(part=upper_part)]
        return len(self._parts) + len(self.points) - 2

    def _crossing(self, cut: int, low: Corner, high: Corner) -> Corner:
        """The lower part's corner where an edge meets the cut's plane, or comes nearest to it."""
        edge = (low.vertex, high.vertex)
        if edge not in self._crossings:
            kerf, start, end = self._kerfs[cut], self._point(low.vertex), self._point(high.vertex)
            along = end.position - start.position
            short = float((kerf.centre - start.position) @ kerf.axis)
            if kerf.ragged:
                short += _TORN_RIM * kerf.radius * _noise(len(self.points))
            share = min(max(short / max(float(along @ kerf.axis), 1e-12), _NEAR_END), 1 - _NEAR_END)
            source = _between(start.source, end.source, share)
            point = Point(start.position + share * along, kerf.place, kerf.lower_part, source)
            self._crossings[edge] = (self._add_pair(point, cut + 1), share)
        vertex, share = self._crossings[edge]
        return Corner(vertex, _between(low.source, high.source, share))

    def _close(self, kerf: Kerf, upper_part: int, face: int, loop: list[Corner]) -> None:
        """Rings of faces from a rim to its middle, for both parts. The upper's turn with `loop`."""
        points = [self._point(corner.vertex) for corner in loop]
        rim = floats([point.position for point in points])
        middle = rim.mean(axis=0)
        steps = np.linalg.norm(rim - np.roll(rim, 1, axis=0), axis=1)
        radius = steps.sum() / math.tau
        turn = np.exp(1j * np.cumsum(steps) / max(radius, 1e-12)).tolist()

        def corner_at(k: int, reach: float, vertex: int) -> Corner:
            spot = (1 + 1j + reach * turn[k]) / 2
            return Corner(vertex, loop[k].source, (spot.real, spot.imag))

        def inside(k: int, reach: float) -> Corner:
            lift = -_DISH * (1 - reach) + kerf.ragged * _SPLINTERS * _noise(len(self.points))
            position = middle + reach * (rim[k] - middle) + radius * lift * kerf.axis
            point = points[k]._replace(position=position, pith=1 - reach)
            return corner_at(k, reach, self._add_pair(point, upper_part))

        around = range(len(loop))
        outer = [corner_at(k, 1.0, loop[k].vertex) for k in around]
        for reach in _SPLINTER_RINGS[: len(loop) // 6] if kerf.ragged else ():
            inner = [inside(k, reach) for k in around]
            for k in around:
                self._add_caps(face, [outer[k - 1], outer[k], inner[k]])
                self._add_caps(face, [outer[k - 1], inner[k], inner[k - 1]])
            outer = inner
        centre = inside(0, 0.0)
        for k in around:
            self._add_caps(face, [outer[k - 1], outer[k], centre])

    def _add_caps(self, face: int, corners: list[Corner]) -> None:
        self.faces += [Face(face, corners[::-1], True), Face(face, [*map(_twin, corners)], True)]


def _twin(corner: Corner) -> Corner:
    return corner._replace(vertex=corner.vertex + 1)


def _noise(index: int) -> float:
    return float(_NOISE[index % len(_NOISE)])


def _between(start: Source, end: Source, share: float) -> Source:
    """Both lie on one old edge, since a rim is never divided again."""
    weights: dict[int, float] = {}
    for (first, second, mixed), weight in ((start, 1 - share), (end, share)):
        weights[first] = weights.get(first, 0.0) + weight * (1 - mixed)
        weights[second] = weights.get(second, 0.0) + weight * mixed
    first, second = weights
    return first, second, weights[second]
