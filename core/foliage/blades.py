"""A leaf's mesh: its form's polygon or leaflets, folded, arched and curled, in few triangles."""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints, rotations
from ..base.attachments import Geometry
from ..base.errors import PlantSimError
from .forms import LeafForm
from .outlines import SOLID_UV, blade_area, hull, uv_of

MIDRIB = (0.0, 0.3, 0.62, 1.0)
ARCH = 0.3  # the tip's drop below the line of the base, in lengths
FAN = math.radians(118)  # to each side, of leaflets from one point
DRAWS = 7  # for each blade


class Blade(NamedTuple):
    """A leaf of length 1 from the origin along +X, with its upper side to +Z."""

    vertices: Floats  # (vertices, 3); or (leaves, vertices, 3) if each has its own
    triangles: Ints  # (triangles, 3)
    uv: Floats  # (triangles, 3, 2)
    area: float


def blade(form: LeafForm, fold: float, draws: Floats) -> Blade:
    """One for each row of normal `draws`. `fold` is the degrees by which each half rises."""
    flat, triangles = _flat_blade(form)
    uv, count, length = uv_of(form, flat)[triangles], int(form.leaflets[0]), form.leaflets[1]
    if count == 1:
        curled = _curled(form, flat, fold, draws)
        return Blade(curled, triangles, uv, _area(form, curled))
    # The first is at the tip, and the others follow in pairs.
    index = np.arange(count)
    rank, side = (index + 1) // 2 / max(count // 2, 1), np.where(index % 2, 1, -1) * (index > 0)
    own = 0.6 * draws[:, None] + np.sin(draws[:, None, ::-1] * 9 + 2.4 * index[:, None])
    if form.leaflets[2]:
        size, turn = (
            length * (1.06 - 0.3 * rank**2),
            side * np.radians(form.leaflets[2]) * (0.7 + 0.4 * rank),
        )
        foot, droop = (
            (1 - length)
            * (1 - rank * (1 - 1 / count) + (index > 0) * (0.6 / count - 0.06)).clip(0.03, 1),
            0.1,
        )
    else:
        size, turn, foot, droop = length * (1 - 0.5 * rank**1.6), side * rank * FAN, 0 * rank, 0.3
    leaflets = _curled(form, flat, fold, own.reshape(-1, DRAWS)).reshape(len(draws), count, -1, 3)
    area = _area(form, leaflets.reshape(-1, len(flat), 3))
    pitch = rotations([0, 1, 0], droop + 0.13 * own[..., 5]) @ rotations(
        [1, 0, 0], 0.2 * own[..., 6]
    )
    rotation = rotations([0, 0, 1], turn + 0.05 * own[..., 4]) @ pitch
    leaflets = size[:, None, None] * leaflets @ rotation.swapaxes(2, 3) + foot[:, None, None] * [
        1,
        0,
        0,
    ]
    knots = np.linspace(0, max(foot.max(), 0.02), 4)
    rachis = floats([(x, y, 0) for x in knots for y in (-0.005, 0.005)])
    strip = np.arange(0, 6, 2)[:, None, None] + [[0, 2, 3], [0, 3, 1]]
    vertices = np.concatenate(
        [np.tile(rachis, (len(draws), 1, 1)), leaflets.reshape(len(draws), -1, 3)], 1
    )
    sag = np.interp(np.r_[rachis[:, 0], np.repeat(foot, len(flat))], knots, knots**2)
    vertices[..., 2] -= (0.22 + 0.09 * draws[:, :1]) * sag
    faces = np.vstack(
        [strip.reshape(-1, 3), (triangles + 8 + len(flat) * index[:, None, None]).reshape(-1, 3)]
    )
    uv = np.concatenate([np.full((6, 3, 2), SOLID_UV), np.tile(uv, (count, 1, 1))])
    return Blade(floats(vertices), ints(faces), floats(uv), area * float(size @ size))


def _area(form: LeafForm, curled: Floats) -> float:
    """The mean of some blades, which curling has stretched."""
    flat, triangles = _flat_blade(form)
    a, b, c = np.concatenate([np.pad(flat, ((0, 0), (0, 1)))[None], curled])[
        :, triangles.T
    ].swapaxes(0, 1)
    meshed = np.linalg.norm(np.cross(b - a, c - a), axis=2).sum(axis=1)
    return blade_area(form) * float(meshed[1:].mean() / meshed[0])


def _curled(form: LeafForm, flat: Floats, fold: float, draws: Floats) -> Floats:
    (x, y), (arch, folding, breadth, twist, sweep, cup, phase) = flat.T, draws.T[..., None]
    angle = np.radians(fold + 7 * folding)
    rise = np.abs(y) * (
        np.sin(angle) + form.wave * 0.6 * np.sin(9 * x + 2 * np.sign(y) + 3 * phase)
    )
    rise += (
        y * y * (0.22 * cup - 0.3) + 0.16 * twist * x * y - ARCH * (1 + 0.45 * arch) * x * (x - 0.4)
    )
    rise -= (0.1 + 0.06 * cup) * x**4  # Its tip sags.
    across = y * np.cos(angle) * (1 + 0.06 * breadth) + 0.045 * sweep * x * x
    along = x - (form.lopsided + 0.04 * twist) * y * (1 - x)
    return floats(np.stack([along, across, rise], axis=2))


def blade_of_mesh(mesh: Geometry) -> Blade:
    """A user's mesh, which lies along +Y as Blender's objects do, turned to lie along +X."""
    x, y, z = mesh.vertices.T
    vertices = floats(np.stack([y, -x, z], axis=1))
    length = float(np.linalg.norm(vertices, axis=1).max())
    a, b, c = (vertices / (length or 1))[mesh.triangles].transpose(1, 0, 2)
    area = float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)
    if area < 1e-6:
        raise PlantSimError(f"mesh {mesh.name!r} has no area to serve as foliage")
    return Blade(vertices / length, mesh.triangles, floats(mesh.uv), area)


@lru_cache(maxsize=32)
def _flat_blade(form: LeafForm) -> tuple[Floats, Ints]:
    """(vertices, 2) and triangles. No triangle crosses the midrib, so the blade can fold."""
    half = floats([*((x, 0) for x in MIDRIB), *hull(form)[::-1]])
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
        ear = min(ears, key=lambda ear: abs(corners[ear[0]] - corners[ear[2]]), default=None)
        if ear is None:
            raise PlantSimError("the leaf form's margin crosses itself")
        triangles.append(ear)
        ring.remove(ear[1])
    return triangles
