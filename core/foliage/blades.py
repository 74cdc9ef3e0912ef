"""One leaf: a species' outline, folded along its midrib and arched, in few triangles."""

from __future__ import annotations

import math
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints
from ..base.attachments import Geometry
from ..base.errors import PlantSimError

# The left margin of a blade of length 1 that lies along X, between its base and its tip.
# fmt: off
MARGINS = {
    "oval": ((0.07, 0.16), (0.25, 0.28), (0.5, 0.31), (0.76, 0.2)),
    "lance": ((0.22, 0.065), (0.55, 0.06)),
    "beech": ((0.08, 0.16), (0.27, 0.29), (0.5, 0.33), (0.72, 0.26), (0.88, 0.11)),
    "birch": ((0.12, 0.3), (0.3, 0.38), (0.5, 0.27), (0.76, 0.08)),
    "poplar": ((0.02, 0.33), (0.2, 0.48), (0.47, 0.38), (0.8, 0.09)),
    "oak": (
        (0.17, 0.135), (0.27, 0.09), (0.35, 0.245), (0.45, 0.26), (0.47, 0.13), (0.6, 0.335),
        (0.71, 0.32), (0.68, 0.14), (0.83, 0.225), (0.89, 0.17), (0.86, 0.085), (0.96, 0.07),
    ),
    "ivy": (
        (-0.1, 0.12), (-0.14, 0.3), (-0.04, 0.5), (0.12, 0.41), (0.3, 0.5), (0.52, 0.55),
        (0.5, 0.33), (0.52, 0.21), (0.76, 0.15),
    ),
    "maple": (
        (-0.12, 0.2), (-0.02, 0.52), (0.14, 0.35), (0.32, 0.56), (0.62, 0.63), (0.6, 0.38),
        (0.48, 0.16), (0.77, 0.24), (0.79, 0.11),
    ),
}
# fmt: on
MIDRIB = (0.0, 0.48, 1.0)
CORDS = 10  # on a sprig of scale leaves
ARCH = 0.22  # the tip's drop below the line of the base, in lengths
RIPPLE = 0.3  # of the margin, as a share of its distance from the midrib


class Blade(NamedTuple):
    """A leaf of length 1 from the origin along +X, with its upper side to +Z."""

    vertices: Floats  # (vertices, 3)
    triangles: Ints  # (triangles, 3)
    uv: Floats  # (triangles, 3, 2)

    @property
    def area(self) -> float:
        a, b, c = self.vertices[self.triangles].transpose(1, 0, 2)
        return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)


def blade(shape: str, fold: float) -> Blade:
    """`fold` is the angle in degrees by which each half rises."""
    flat, triangles = _scale_sprig() if shape == "scales" else _flat_blade(shape)
    x, y = flat.T
    rise = np.abs(y) * (math.sin(math.radians(fold)) + RIPPLE * np.sin(8 * x + 2 * np.sign(y)) / 2)
    vertices = np.stack([x, y * math.cos(math.radians(fold)), rise - ARCH * x * (x - 0.4)], axis=1)
    return Blade(
        floats(vertices), triangles, floats(np.stack([0.5 + 0.75 * y, x], axis=1)[triangles])
    )


def blade_of_mesh(mesh: Geometry) -> Blade:
    """A user's mesh, which lies along +Y as Blender's objects do, turned to lie along +X."""
    x, y, z = mesh.vertices.T
    vertices = floats(np.stack([y, -x, z], axis=1))
    length = float(np.linalg.norm(vertices, axis=1).max())
    turned = Blade(vertices / (length or 1), mesh.triangles, floats(mesh.uv))
    if turned.area < 1e-6:
        raise PlantSimError(f"mesh {mesh.name!r} has no area to serve as foliage")
    return turned


def _scale_sprig() -> tuple[Floats, Ints]:
    """A sprig of scale leaves, as on a cypress: blunt cords that lean forward from a midrib."""
    cord = np.arange(CORDS)
    station = np.linspace(0, 0.8, CORDS + 2)
    midrib = np.stack([station, 0 * station], axis=1)
    side = 1 - 2 * (cord % 2)
    length = np.interp(cord, [0, 3, CORDS - 1], [0.36, 0.45, 0.26]) * (
        1 + 0.15 * np.sin(2.4 * cord)
    )
    angle = side * np.interp(cord, [0, CORDS - 1], [0.62, 0.3])
    reach = length[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    shoulder, tip = midrib[:-2] + reach * 0.95, (midrib[1:-1] + midrib[2:]) / 2 + reach * 0.9
    behind, ahead, outer = cord, cord + 2, CORDS + 2 + cord
    corners = np.stack([behind, ahead, outer, outer, ahead, outer + CORDS], axis=1).reshape(
        -1, 2, 3
    )
    triangles = np.where(side[:, None, None] > 0, corners, corners[:, :, ::-1])
    return np.concatenate([midrib, shoulder, tip]), ints(triangles.reshape(-1, 3))


@cache
def _flat_blade(shape: str) -> tuple[Floats, Ints]:
    """(vertices, 2) and triangles. No triangle crosses the midrib, so the blade can fold."""
    half = floats([*((x, 0) for x in MIDRIB), *reversed(MARGINS[shape])])
    left = ints(_clip_ears(half))
    margin = len(half) - len(MIDRIB)
    right = np.where(left < len(MIDRIB), left, left + margin)[:, ::-1]
    mirrored = half[len(MIDRIB) :] * [1, -1]
    return np.concatenate([half, mirrored]), ints(np.concatenate([left, right]))


def _clip_ears(polygon: Floats) -> list[tuple[int, int, int]]:
    """Triangles of an anticlockwise polygon, cutting off the ear with the shortest chord first."""
    corners = [complex(x, y) for x, y in polygon]
    ring, triangles = list(range(len(corners))), []

    def turn(a: int, b: int, c: int) -> float:
        return ((corners[b] - corners[a]).conjugate() * (corners[c] - corners[a])).imag

    def is_ear(ear: tuple[int, int, int]) -> bool:
        edges = list(pairwise((*ear, ear[0])))
        inside = (all(turn(a, b, p) >= 0 for a, b in edges) for p in ring if p not in ear)
        return turn(*ear) > 1e-9 and not any(inside)

    while len(ring) > 2:
        ears = filter(is_ear, zip(ring[-1:] + ring, ring, ring[1:] + ring[:1], strict=False))
        triangles.append(min(ears, key=lambda ear: abs(corners[ear[0]] - corners[ear[2]])))
        ring.remove(triangles[-1][1])
    return triangles
