"""Buds, flowers, fruit and cones. Each is a small solid of revolution, alone or in a cluster."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Flags, Floats, Ints, flags, floats, ints, rotations, unit
from ..base.randomness import normal, uniform
from ..plant.organs import Shapes
from ..plant.phenology import Year, unfolded
from .outlines import SOLID_UV
from .parameters import Foliage
from .shoot import GOLDEN, LEAF, TWIG, UP

DENSITY = 800.0  # kg/m³, of an apple
UNRIPE = (0.25, 0.33, 0.04)
FLOWERING = 0.17  # seasons for which flowers are out
FRUITING = (0.22, 0.5, 0.85)  # the seasons in which fruit sets, is full-grown and falls
FIRST_SIZE, RIPENING = 0.2, 0.22  # as a share; and seasons before the leaves turn
FLOWER_RADIUS = 0.022  # m


class Form(NamedTuple):
    """In sizes of the fruit. It hangs down from its stalk."""

    profile: tuple[tuple[float, float], ...]  # of depth and radius, between two poles
    sides: int
    rough: float = 0.0  # how far every third vertex stands out, as a scale or a spine
    cluster: int = 1
    spread: float = 0.0  # the cluster's radius
    flat: float = 1.0  # its thickness, as a share of its width


_BALL = ((0.06, 0), (0.0, 0.2), (0.14, 0.43), (0.45, 0.51), (0.78, 0.41), (0.95, 0.17), (0.9, 0))
_BERRY = ((0, 0), (0.25, 0.45), (0.75, 0.45), (1, 0))
_CONE = tuple(
    (k / 13, 0.17 * math.sin(math.pi * (k / 13) ** 0.75) ** 0.55 * (k < 13)) for k in range(14)
)
FRUITS = {
    "ball": Form(_BALL, 10),
    "acorn": Form(
        ((0, 0), (0.06, 0.22), (0.34, 0.33), (0.35, 0.28), (0.7, 0.28), (0.94, 0.14), (1, 0)),
        7,
        0,
        2,
        0.45,
    ),
    "berries": Form(_BERRY, 5, 0, 45, 4.5),
    "husk": Form(
        tuple(
            (0.5 - 0.4 * math.cos(k * math.pi / 9), 0.4 * math.sin(k * math.pi / 9) * (k < 9))
            for k in range(10)
        ),
        21,
        0.75,
        2,
        0.5,
    ),
    "keys": Form(((0, 0), (0.4, 0.07), (0.8, 0.12), (1, 0)), 4, 0, 14, 0.7, 0.1),
    "cone": Form(_CONE, 12, 0.45),
}
_HEADS = {  # florets, their radius in m, and the head's radius and height
    "corymb": (130, 0.0052, 0.065, 0.02),
    "candle": (60, 0.012, 0.045, 0.19),
}
_CATKIN = Form(tuple((k / 9, 0.055 * (0 < k < 9)) for k in range(10)), 3, 0.6, 3, 0.2)
_CATKIN_LENGTH = 0.07  # m


def fruit_mass(foliage: Foliage) -> float:
    """kg of one, or of a cluster. 0 before it sets and after it falls."""
    (sets, ripe, falls), form = FRUITING, FRUITS[foliage.fruit_form]
    size = foliage.fruit_size * unfolded(foliage.season, sets, ripe, FIRST_SIZE).item()
    depth, radius = floats(form.profile).T
    volume = math.pi * np.diff(depth) @ (radius[1:] ** 2 + radius[:-1] ** 2) / 2 * form.flat
    return float(DENSITY * form.cluster * volume * size**3 * (sets <= foliage.season < falls))


def fruits(foliage: Foliage, spur: Floats, variant: int) -> Year:
    """One fruit or cluster hanging from each of the (n, 3) spurs."""
    vertices, triangles, outward = _cluster(FRUITS[foliage.fruit_form], variant)
    blush_side = unit(normal(variant, "blush", np.arange(len(spur))[:, None], np.arange(3)) + UP)
    year = _copies(spur, foliage.fruit_size * vertices, triangles, floats(UNRIPE), TWIG)
    year.colours[:, 0 if foliage.evergreen or foliage.fruit_form == "cone" else 2 :] = (
        foliage.fruit_colour
    )
    year.colours[:] *= np.resize(_shading(FRUITS[foliage.fruit_form]), len(year.colours))[
        :, None, None
    ]
    if foliage.evergreen:
        return year
    year.span[:], year.least[:] = FRUITING, FIRST_SIZE
    # It ripens as a leaf turns, but earlier, and first on its sunny side.
    year.early[:] = (RIPENING + 0.09 * blush_side @ outward.T).ravel()
    return year


def flowers(foliage: Foliage, spur: Floats, variant: int) -> Year:
    """A flower or a head of them at each of the (n, 3) spurs."""
    index, colour = np.arange(len(spur)), floats(foliage.blossom_colour)
    if foliage.blossom_form == "catkin":
        vertices, triangles, _ = _cluster(_CATKIN, variant)
        offsets = _CATKIN_LENGTH * vertices
    elif foliage.blossom_form in _HEADS:
        offsets, triangles = _head(*_HEADS[foliage.blossom_form], variant)
    else:
        around = 2 * np.pi * (np.arange(5)[:, None] + [-0.48, -0.2, 0.2, 0.48]).ravel() / 5
        reach = np.tile([0.6, 1, 1, 0.6], 5)
        rim = np.stack([reach * np.cos(around), reach * np.sin(around), 0.35 * reach**2], axis=1)
        first = 1 + np.flatnonzero(np.arange(20) % 4 < 3)
        triangles = ints(np.stack([0 * first, first, first + 1], axis=1))
        hinge = np.stack([np.cos(2.4 * index), np.sin(2.4 * index), 0.0 * index], axis=1)
        turn = rotations(hinge, 0.3 + 1.6 * uniform(variant, "flower", index))
        offsets = FLOWER_RADIUS * (np.vstack([np.zeros(3), rim]) + 1.2 * UP) @ turn
        colour = np.vstack([colour * (0.9, 0.75, 0.35), np.tile(colour, (20, 1))])
    year = _copies(spur, offsets, triangles, colour, LEAF)
    each, opens = offsets.shape[-2], foliage.blossom_season - FLOWERING
    year.span[:, 2] = foliage.blossom_season + np.repeat(0.03 * (index * GOLDEN % 1 - 1), each)
    if opens > 0:
        year.span[:, :2], year.least[:] = (opens, opens + 0.05), FIRST_SIZE
    return year


def buds(foliage: Foliage, axils: Floats, heading: Floats, ends: Floats) -> Year:
    """One at each leaf's foot, and a larger at the end of each of the (twigs, 2, 3) last legs."""
    vertices, triangles, _ = _solid(Form(((0, 0), (0.4, 0.2), (1, 0)), 3))
    along = unit(np.vstack([heading + floats([1, 0, 0.3]), ends[:, 1] - ends[:, 0]]))
    left = unit(np.cross(UP + 0.01, along))
    frame = np.stack([left, np.cross(left, along), -along], axis=1)
    size = (
        min(0.003 + 0.045 * foliage.leaf_size, 0.012)
        * np.r_[np.ones(len(axils)), np.full(len(ends), 1.5)]
    )
    offsets = size[:, None, None] * vertices @ frame
    return _copies(
        np.vstack([axils, ends[:, 1]]), offsets, triangles, floats(foliage.twig_colour), TWIG
    )


def _solid(form: Form) -> tuple[Floats, Ints, Floats]:
    """Its vertices, its triangles, and the way out at each vertex."""
    (depth, radius), sides = floats(form.profile).T[..., None], form.sides
    ring, column = np.indices((len(depth), sides))
    around = 2 * np.pi * (column + ring / 2 * bool(form.rough)) / sides
    proud = form.rough * _is_proud(form) * (radius > 0)
    x, y = (radius * (1 + proud) * wave(around) for wave in (np.cos, np.sin))
    z = -0.5 - (depth - 0.5) * (1 + proud * (form.cluster > 1)) - 0.15 * proud * (form.cluster == 1)
    vertices = np.stack([x, y * form.flat, z], axis=2).reshape(-1, 3)[sides - 1 : 1 - sides]
    here = np.clip(ring * sides + column - sides + 1, 0, len(vertices) - 1)
    beside = np.roll(here, -1, axis=1)
    upper = np.stack([here[1:-1], here[2:], beside[1:-1]], axis=2)
    lower = np.stack([beside[:-2], here[1:-1], beside[1:-1]], axis=2)
    return (
        floats(vertices),
        ints(np.concatenate([upper, lower]).reshape(-1, 3)),
        unit(vertices + 0.5 * UP),
    )


def _is_proud(form: Form) -> Flags:
    """(rings, sides) the tips of its scales or spines, no two of which are neighbours."""
    ring, column = np.indices((len(form.profile), form.sides))
    return flags((column + 2 * ring) % 3 == 0)


def _shading(form: Form) -> Floats:
    """For each vertex of a solid: the tips of scales and spines are pale, and the gaps dark."""
    is_proud = _is_proud(form).ravel()
    return floats(np.where(is_proud, 1.7, 0.5)[form.sides - 1 : 1 - form.sides] ** bool(form.rough))


def _cluster(form: Form, variant: int) -> tuple[Floats, Ints, Floats]:
    vertices, triangles, outward = _solid(form)
    if form.cluster == 1:
        return vertices, triangles, outward
    index = np.arange(form.cluster)
    out, draws = (
        np.sqrt((index + 0.5) / form.cluster),
        normal(variant, "cluster", index[:, None], np.arange(3)),
    )
    away = np.c_[np.cos(2.4 * index), np.sin(2.4 * index), 0 * out]
    foot = form.spread * (
        out[:, None] * away - (0.8 - 0.5 * out**2 + 0.12 * draws[:, 0])[:, None] * UP
    )
    turn = rotations(np.cross(away, UP), 0.5 * out + 0.2 * draws[:, 1]) @ rotations(
        UP, 3 * draws[:, 2]
    )
    placed = foot[:, None] + vertices @ turn.swapaxes(1, 2)
    faces = triangles + len(vertices) * index[:, None, None]
    return (
        floats(placed.reshape(-1, 3)),
        ints(faces.reshape(-1, 3)),
        np.tile(outward, (form.cluster, 1)),
    )


def _head(
    count: int, floret: float, radius: float, height: float, variant: int
) -> tuple[Floats, Ints]:
    """Florets as little pentagons on a dome or a spire, which stands clear of the leaves."""
    index = np.arange(count)
    out, draws = (
        np.sqrt((index + 0.5) / count),
        normal(variant, "florets", index[:, None], np.arange(3)),
    )
    away = np.c_[np.cos(2.4 * index), np.sin(2.4 * index), 0 * out]
    centre = (
        radius * out[:, None] * away
        + (0.04 + height * (1 - out**1.5))[:, None] * UP
        + 0.004 * draws
    )
    facing = unit(UP + away * out[:, None] * min(height / radius + 0.4, 2) + 0.25 * draws)
    left, around = unit(np.cross(facing, [1, 0.1, 0.01])), 2 * np.pi * np.arange(5)[:, None] / 5
    rim = np.cos(around) * left[:, None] + np.sin(around) * np.cross(facing, left)[:, None]
    faces = 5 * index[:, None, None] + np.array([[0, 1, 2], [0, 2, 3], [0, 3, 4]])
    return floats((centre[:, None] + floret * rim).reshape(-1, 3)), ints(faces.reshape(-1, 3))


def _copies(
    spur: Floats, offsets: Floats, triangles: NDArray[np.integer], colour: Floats, slot: int
) -> Year:
    vertices = spur[:, None] + offsets
    count, each, _ = vertices.shape
    faces = (triangles + each * np.arange(count)[:, None, None]).reshape(-1, 3)
    colours = np.broadcast_to(colour, vertices.shape).reshape(-1, 3)
    shape = Shapes.single(vertices.reshape(-1, 3), faces, colour=colours, uv=SOLID_UV, slot=slot)
    return Year.lasting(shape)._replace(joint=np.repeat(spur, each, axis=0))
