"""A broadleaf shoot: a twig with real-sized leaves or, to stand for many, a branching spray."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints, owners, starts, unit
from ..base.randomness import key, normal, uniform
from ..plant.organs import Shapes
from ..plant.phenology import Year
from . import seasons
from .blades import DRAWS, Blade, blade, blade_of_mesh
from .fruit import buds, flowers, fruits
from .outlines import SOLID_UV
from .parameters import Foliage
from .seating import Poses, Seating, seat
from .shoot import (
    GOLDEN,
    LEAF,
    PHYLLOTAXIS,
    UP,
    Shoot,
    blades_through,
    leaf_turns,
    merged,
    on_lines,
    thinned,
    twig_tubes,
    user_material_slots,
)

TWIG_NODES = 5
BLADE_SHAPES = 16  # on one shoot, at most
MOST_LEAVES = 2000  # on one spray. One that stands for more is enlarged instead.
LEAVES_PER_FRUIT = 60  # or, of leaves smaller than the fruit, as many as have that area
MOST_BUDS = 60  # A spray with more leaves is too coarse to show them.
# Barycentric weights of points that cover a triangle.
_SAMPLES = floats([(a, b, 5 - a - b) for a in range(6) for b in range(6 - a)]) / 5


class _Twigs(NamedTuple):
    lines: Floats  # (twigs, TWIG_NODES, 3) m; the first is the shoot's own axis
    length: Floats  # (twigs,) m


def leafy_spray(foliage: Foliage, size: float, variant: int) -> Shoot:
    """A shoot with `size` times the natural number of leaves."""
    count = min(max(round(foliage.shoot_leaves * size), 1), MOST_LEAVES)
    return _spray(replace(foliage, season=seasons.SUMMER), count, variant)


@lru_cache(maxsize=32)  # While a slider reshapes the branches, the shoots stay the same.
def _spray(foliage: Foliage, count: int, variant: int) -> Shoot:
    twigs = _twigs(foliage, count, variant)
    radius = (0.0005 + 0.003 * twigs.length)[:, None] * floats([1.1, 0.85, 0.9, 0.65, 0.7])
    pieces = [twig_tubes(twigs.lines, radius, floats(foliage.twig_colour))]
    poses = _leaf_poses(foliage, twigs, count, variant)

    # Dithering gives the variants their share of fruit where that is under one fruit each.
    feeding = LEAVES_PER_FRUIT * max(foliage.fruit_size / foliage.leaf_size, 1) ** 2
    heads = int(foliage.fruiting * count / feeding + (variant * GOLDEN + 0.5) % 1)
    crop = heads * bool(foliage.fruit_size)
    spurs = poses.origin[ints(count * (1 - (np.arange(heads) + 0.1) / max(heads, 1)))]
    if crop:
        pieces.append(fruits(foliage, spurs, variant))
    taken = np.concatenate([np.zeros((0, 3)), *(piece.shapes.vertices for piece in pieces[1:])])
    if foliage.blossom and len(stalks := poses.origin if foliage.blossom_form == "cup" else spurs):
        pieces.append(flowers(foliage, stalks, variant))
    if count <= MOST_BUDS and not foliage.evergreen:
        pieces.append(buds(foliage, poses.origin, poses.heading, twigs.lines[:, -2:]))

    spares = _leaf_poses(foliage, twigs, count + 6, variant + 100)
    poses = Poses._make(np.concatenate([column, spares[i]]) for i, column in enumerate(poses))
    leaves, area = _leaves(foliage, poses, count, taken, variant)
    return Shoot(merged([*pieces, leaves]), area, crop)


def _leaves(
    foliage: Foliage, poses: Poses, count: int, taken: Floats, variant: int
) -> tuple[Year, float]:
    """The leaves, clear of each other; and their area."""
    own = foliage.leaf_object
    poses = poses._replace(shape=ints(np.arange(len(poses.scale)) % BLADE_SHAPES))
    draws = normal(variant, "blade", np.arange(poses.shape.max() + 1)[:, None], np.arange(DRAWS))
    bare = blade_of_mesh(own) if own else blade(foliage.form, foliage.leaf_fold, draws)
    bare = bare._replace(
        vertices=np.broadcast_to(bare.vertices, (len(draws), *bare.vertices.shape[-2:]))
    )
    petiole = 0.0 if own else foliage.petiole
    search = Seating(cell=foliage.leaf_size / 7, tries=60, swing=1.2, roll=0.7)
    rows, rotation = seat(poses, count, _probes(bare, petiole), taken, search, key(variant, "leaf"))
    poses = Poses._make(column[rows] for column in poses)

    leaf = _with_petiole(bare, petiole, draws[:, 4])
    turned = leaf.vertices[poses.shape] @ rotation.transpose(0, 2, 1)
    each, index = turned.shape[1], np.arange(len(rows))
    leaves = Shapes.single(
        (poses.origin[:, None] + poses.scale[:, None, None] * turned).reshape(-1, 3),
        (leaf.triangles + each * index[:, None, None]).reshape(-1, 3),
        uv=np.tile(leaf.uv, (len(rows), 1, 1)),
        slot=np.tile(user_material_slots(own), len(rows)) if own else LEAF,
        part=np.repeat(index + 1, each),
    )
    area = bare.area * float(np.square(poses.scale).sum())
    return blades_through(foliage, leaves, poses.origin, variant), area


def users_twig(foliage: Foliage, size: float, variant: int) -> Shoot:
    """The user's own shoot, as it is."""
    assert foliage.twig_object is not None
    twig = blade_of_mesh(foliage.twig_object)
    length = float(np.linalg.norm(foliage.twig_object.vertices, axis=1).max())
    shape = Shapes.single(
        twig.vertices * length,
        twig.triangles,
        instanced=True,
        uv=twig.uv,
        slot=user_material_slots(foliage.twig_object),
    )
    year, lasting = blades_through(foliage, shape, np.zeros((1, 3)), variant), Year.lasting(shape)
    return Shoot(year._replace(span=lasting.span, least=lasting.least), twig.area * length**2)


def _twigs(foliage: Foliage, count: int, variant: int) -> _Twigs:
    """An axis with side twigs in a rough plane, and twigs on those if there are leaves enough."""
    total = count * foliage.leaf_spacing * foliage.leaf_size
    single = 9 * foliage.leaf_spacing * foliage.leaf_size
    axis = min(total, single * (total / single) ** 0.46)
    generations = [_curved(np.zeros((1, 3)), floats([[1, 0, 0]]), floats([axis]), variant, 0)]
    spare = total - axis
    for order in (1, 2):
        parents = generations[-1]
        share = min(spare, 3.2 * axis) if order == 1 else spare
        usual = 0.42 * float(parents.length.mean())
        sides = round(share / max(usual, 0.55 * single))
        if not sides:
            break
        index = np.arange(sides)
        parent, along = _spread(parents.length, sides)
        along = 0.08 + 0.8 * (along - 0.6 / np.bincount(parent)[parent])
        origin, ahead = on_lines(parents.lines, parent, along * (TWIG_NODES - 1))
        left = unit(np.cross(UP, ahead)) * (1 - 2 * ((index + variant) % 2))[:, None]
        lift = normal(variant, f"twig lift {order}", index) * (0.12 + 0.4 * foliage.leaf_scatter)
        heading = unit(ahead + (1 - 0.6 * abs(foliage.shoot_droop)) * (left + lift[:, None] * UP))
        length = (1.25 - along) * (0.7 + 0.6 * uniform(variant, f"twig length {order}", index))
        generations.append(_curved(origin, heading, length * share / length.sum(), variant, order))
        spare -= share
    return _Twigs(*map(np.concatenate, zip(*generations, strict=True)))


def _curved(origin: Floats, heading: Floats, length: Floats, variant: int, order: int) -> _Twigs:
    bow = 0.09 * normal(variant, f"twig bow {order}", np.arange(len(length))[:, None], np.arange(3))
    along = np.linspace(0, 1, TWIG_NODES)[:, None]
    # It changes course at each node, away from the bud there.
    kink = unit(np.cross(UP, heading))[:, None] * (0.024 * floats([0, 1, -1, 1, -0.5]))[:, None]
    lines = origin[:, None] + length[:, None, None] * (
        heading[:, None] * along + bow[:, None] * along**2 + kink
    )
    return _Twigs(floats(lines), floats(length))


def _spread(length: Floats, count: int) -> tuple[Ints, Floats]:
    """`count` even steps over twigs laid end to end: each one's twig and share of its length."""
    each = np.diff(np.round(np.append(0, np.cumsum(length)) / length.sum() * count)).astype(int)
    start = starts(each)
    twig = owners(start)
    return twig, floats((np.arange(count) - start[twig] + 1) / each[twig])


def _leaf_poses(foliage: Foliage, twigs: _Twigs, count: int, variant: int) -> Poses:
    index = np.arange(count)
    together = PHYLLOTAXIS[foliage.phyllotaxis][1]
    twig, along = _spread(twigs.length, -(-count // together))
    twig, along = twig[index // together], along[index // together]
    # Internodes shorten toward a twig's end, and its foot is left bare.
    along = 0.15 + 0.85 * along**0.75
    origin, ahead = on_lines(twigs.lines, twig, along * (TWIG_NODES - 1))
    turn = leaf_turns(foliage.phyllotaxis, index)[:, None] + 0.4
    left = unit(np.cross(UP, ahead))
    # Whichever side a leaf starts from, its stalk brings it round toward the plane of the shoot.
    flat = 0.25 + 0.75 * foliage.leaf_scatter
    aside = unit(np.cos(turn) * left + flat * np.sin(turn) * np.cross(ahead, left))
    forward = np.where((along == 1) & (together == 1), 3.0, 0.35 + 0.6 * along**2)
    forward += 1.3 * max(-foliage.shoot_droop, 0) * (1 - foliage.leaf_scatter)
    heading = unit(aside + forward[:, None] * ahead)
    jitter = normal(variant, "leaf pose", index[:, None], np.arange(5))
    # In a shoot that hangs, down is along the shoot.
    down = unit([max(foliage.shoot_droop, 0) * 1.5, 0, -1])
    heading = unit(heading + (2 * foliage.leaf_droop**1.5 * (1 + 0.3 * jitter[:, 3:4])) * down)
    facing = unit(UP + foliage.leaf_droop * aside + 0.9 * foliage.leaf_scatter**1.5 * jitter[:, :3])
    scale = (
        foliage.leaf_size
        * (1 + 0.14 * jitter[:, 4])
        * np.interp(along, (0.15, 0.75, 1), (0.8, 1.08, 0.9))
    )
    scale *= foliage.leaf_size / math.sqrt(np.square(scale).mean())
    return Poses(np.zeros(count, np.int32), origin, heading, facing, scale)


def _with_petiole(leaf: Blade, petiole: float, sweep: Floats) -> Blade:
    """The blade at the end of its stalk."""
    if not petiole:
        return leaf
    along, half = floats([0, 0.3, 0.65, 1]), floats([0.016, 0.008, 0.007, 0.007])
    bow = petiole * along * (1 - along)  # It arches, and sweeps aside.
    x, y, z = np.broadcast_arrays((petiole + 0.02) * along, 0.2 * sweep[:, None] * bow, 0.3 * bow)
    stalk = np.stack([x, y, z], axis=2)[:, :, None] + half[:, None, None] * [[0, -1, 0], [0, 1, 0]]
    strip = np.arange(0, 6, 2)[:, None, None] + [[0, 2, 3], [0, 3, 1]]
    triangles = strip.reshape(-1, 3) + leaf.vertices.shape[1]
    moved = leaf.vertices + floats([petiole, 0, 0])
    return leaf._replace(
        vertices=np.concatenate([moved, stalk.reshape(len(moved), -1, 3)], axis=1),
        triangles=np.concatenate([leaf.triangles, triangles]),
        uv=np.concatenate([leaf.uv, np.full((6, 3, 2), SOLID_UV)]),
    )


def _probes(leaf: Blade, petiole: float) -> list[Floats]:
    """Points on each blade and just beyond it, but for its foot, where leaves must meet."""
    covering = (_SAMPLES @ leaf.vertices[:, leaf.triangles]).reshape(len(leaf.vertices), -1, 3)
    blades = 1.1 * covering + floats([petiole - 0.04, 0, 0])
    return [thinned(points[np.linalg.norm(points, axis=1) > 0.15], 0.05) for points in blades]
