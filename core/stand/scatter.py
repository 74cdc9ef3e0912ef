"""Trees scattered so that their crowns have room.

Drawing a place and a species together, and dropping those that do not fit, would favour small
trees and skew the mix. So each tree is drawn first, and then tries places until it fits.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, Singles, floats, ints, singles
from ..base.errors import PlantSimError
from ..base.kernels import helper, kernel
from ..base.progress import Progress, Steps
from ..base.randomness import draw, key, normal, subkey, uniform
from ..base.vectors import Vec, add_scaled, load, scale, store
from ..spatial.land import Land
from ..spatial.patches import patches, ripples
from ..spatial.rasters import Raster
from .layout import Layout, sunk
from .parameters import TREE_TURNS, USUAL_TREES, ForestParameters, Openings
from .site import FINEST, MOST_CELLS, opened

_PACKING = 0.4  # share of flat ground that the trees' discs cover; random packing jams at 0.55
_TRIES = 600  # places for each tree
_FULL_AFTER = 40  # trees in a row that found no place
GROVE = 5.0  # crown widths across a patch of one species
FOOT = 0.1  # the radius of a trunk's foot, at most, in crown radii
_DEPTH = 0.02  # m that a foot is sunk, at most
_BATCH = 4000  # trees between reports of progress


class _Trees(NamedTuple):
    radius: Floats  # m, the radius that each keeps clear
    species: Ints
    position: Floats  # (trees, 3)
    triangle: Ints  # that it stands on; -1 until it has a place


class _Cells(NamedTuple):
    """A spatial hash of the placed trees, as linked lists."""

    first: Ints
    next_tree: Ints
    size: float  # m, the largest distance at which two trees can overlap


class Allowed(NamedTuple):
    """The chance that a place is taken, by cell."""

    chance: Singles
    corner: Floats
    cell: float


def scatter(
    forest: ForestParameters, crown_radius: Floats, species: Ints, share: Floats, seed: int
) -> Steps[Layout]:
    """Plant parkland from prototypes of these radii and species, in these shares."""
    ground = forest.ground
    whole = Land.of_mesh(ground.terrain, ground.slope_limit) if ground.terrain else None
    prototype = apportion(share, forest.trees or USUAL_TREES, seed)
    index = np.arange(len(prototype))
    size = np.exp(forest.size_variation * normal(seed, "tree size", index))
    breadth = size * np.exp(0.4 * forest.size_variation * normal(seed, "tree breadth", index))
    radius = forest.crown_spacing * crown_radius[prototype] * breadth
    if not ground.terrain:
        # Without a terrain all trees must fit, which they do if the largest go first. On a terrain
        # that fills up, that order would leave out the small species.
        order = np.argsort(-radius, kind="stable")
        prototype, size, breadth = prototype[order], size[order], breadth[order]
        radius = radius[order]
    land = whole or _flat_land(radius, seed)
    corners, has_openings = land.corners[..., :2].reshape(-1, 2), forest.openings != Openings()
    raster = Raster.over(
        corners.min(axis=0), corners.max(axis=0), FINEST, MOST_CELLS if has_openings else 1
    )
    allowed = Allowed(
        singles(1 - opened(forest.openings, raster).clear), raster.corner, raster.cell
    )
    grove = GROVE * 2 * float(crown_radius.mean())
    position, triangle = yield from thrown(
        radius, species[prototype], land, allowed, grove, forest.grouping, seed
    )

    kept = np.flatnonzero(triangle >= 0)
    position = position[kept]
    # On a slope, the downhill side of a level foot would hang in the air.
    steepness = np.linalg.norm(land.slope[triangle[kept]], axis=1)
    position[:, 2] -= steepness * FOOT * (crown_radius[prototype] * breadth)[kept]
    scale = np.column_stack([breadth, breadth, size])[kept]
    return standing(position, prototype[kept], scale, forest.turn_variation, seed, ints(kept))


def standing(
    position: Floats, prototype: Ints, scale: Floats, turn_variation: float, seed: int, index: Ints
) -> Layout:
    """Upright trees, each with the turn and tint of its `index`."""
    shade, warmth = (normal(seed, purpose, index)[:, None] for purpose in ("shade", "warmth"))
    turn = TREE_TURNS * uniform(seed, "tree turn", index)
    turn += (1 - turn_variation) * (np.round(turn) - turn)
    return Layout(
        position=sunk(position, _DEPTH * uniform(seed, "depth", index)),
        prototype=prototype,
        turn=2 * np.pi * turn / TREE_TURNS,
        scale=scale,
        slope=np.zeros((len(index), 2)),
        tint=np.exp(0.09 * shade + warmth * (0.09, 0.02, -0.03)),
    )


def thrown(
    radius: Floats,
    kind: Ints,
    land: Land,
    allowed: Allowed,
    grove: float,
    grouping: float,
    seed: int,
) -> Steps[tuple[Floats, Ints]]:
    """For discs in turn: a place clear of the others, and its triangle, or -1 if none was found.

    Each `kind` prefers patches of its own, `grove` metres across.
    """
    count = len(radius)
    unset = np.full(count, -1, np.int32)
    trees = _Trees(floats(radius), ints(kind), np.zeros((count, 3)), unset.copy())
    cells = _Cells(np.full(4 * count + 7, -1, np.int32), unset, float(2 * radius.max()))
    groves = np.stack([ripples(seed, f"grove {s}", grove) for s in range(kind.max() + 1)])
    grouping, stream = float(grouping * (kind.max() > 0)), key(seed, "places")
    cumulative = floats(np.cumsum(land.area * land.density.max(axis=1)))
    for start in range(0, count, _BATCH):
        yield Progress("Planting", start / count)
        end = min(start + _BATCH, count)
        if not _place_trees(
            trees, start, end, cells, land, allowed, cumulative, groves, grouping, stream
        ):
            break
    if (trees.triangle < 0).all():
        raise PlantSimError(
            "no tree found a place: the ground is all opening, or its density almost all 0"
        )
    return trees.position, trees.triangle


def apportion(share: Floats, count: int, seed: int) -> Ints:
    """Prototypes in their shares to within one, in random order."""
    prototype = np.searchsorted(np.cumsum(share) / share.sum(), (np.arange(count) + 0.5) / count)
    return ints(prototype[np.argsort(uniform(seed, "mix", np.arange(count)))])


def _flat_land(radius: Floats, seed: int) -> Land:
    """A rounded square with a wandering edge, of just the area that the trees need."""
    angle = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    ring = np.column_stack([np.cos(angle), np.sin(angle)])
    wander = 1 + 0.04 * patches(ripples(seed, "forest edge", 0.6), *ring.T)
    outline = ring * (wander / (ring**4).sum(axis=1) ** 0.25)[:, None]
    needed = np.pi * (radius**2).sum() / _PACKING
    return Land.inside(floats(outline * math.sqrt(needed / Land.inside(outline).area.sum())))


@kernel
def _place_trees(
    trees: _Trees,
    start: int,
    end: int,
    cells: _Cells,
    land: Land,
    allowed: Allowed,
    cumulative: Floats,
    groves: Floats,
    grouping: float,
    stream: np.uint64,
) -> bool:
    """Place trees start to end. False once the land is full."""
    failures = 0
    for tree in range(start, end):
        failures += 1
        for attempt in range(_TRIES):
            draws = subkey(subkey(stream, tree), attempt)
            triangle = _first_above(cumulative, draw(draws, 0) * cumulative[-1])
            point, density = _point_in(land, triangle, draw(draws, 1), draw(draws, 2))
            i = min(int((point[0] - allowed.corner[0]) / allowed.cell), len(allowed.chance) - 1)
            j = min(int((point[1] - allowed.corner[1]) / allowed.cell), allowed.chance.shape[1] - 1)
            density *= allowed.chance[i, j]
            # The preference for its species' patches fades as a tree runs out of tries.
            selectivity = 4 * grouping * max(1 - 3 * attempt / _TRIES, 0.0)
            fit = patches(groves[trees.species[tree]], point[0], point[1])
            acceptance = math.exp(selectivity * min(fit - 0.8, 0.0))
            if draw(draws, 3) < density * acceptance and _is_clear(trees, cells, tree, point):
                store(trees.position, tree, point)
                trees.triangle[tree] = triangle
                cell = _cell(cells, point, 0, 0)
                cells.next_tree[tree], cells.first[cell] = cells.first[cell], tree
                failures = 0
                break
        if failures == _FULL_AFTER:
            return False
    return True


@helper
def _first_above(rising: Floats, value: float) -> int:
    low, high = 0, len(rising) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if rising[middle] > value else (middle + 1, high)
    return low


@helper
def _point_in(land: Land, triangle: int, b: float, c: float) -> tuple[Vec, float]:
    """A point of a triangle, and the density there as a share of the triangle's highest."""
    if b + c > 1:
        b, c = 1 - b, 1 - c
    corners, (da, db, dc) = land.corners[triangle], load(land.density, triangle)
    point = add_scaled(scale(load(corners, 0), 1 - b - c), load(corners, 1), b)
    density = ((1 - b - c) * da + b * db + c * dc) / max(da, db, dc)
    return add_scaled(point, load(corners, 2), c), density


@helper
def _cell(cells: _Cells, point: Vec, di: int, dj: int) -> int:
    i, j = math.floor(point[0] / cells.size) + di, math.floor(point[1] / cells.size) + dj
    return (i * 73_856_093 + j * 19_349_663) % len(cells.first)


@helper
def _is_clear(trees: _Trees, cells: _Cells, tree: int, point: Vec) -> bool:
    for neighbour in range(9):
        other = cells.first[_cell(cells, point, neighbour // 3 - 1, neighbour % 3 - 1)]
        while other >= 0:
            dx, dy = trees.position[other, 0] - point[0], trees.position[other, 1] - point[1]
            if dx * dx + dy * dy < (trees.radius[tree] + trees.radius[other]) ** 2:
                return False
            other = cells.next_tree[other]
    return True
