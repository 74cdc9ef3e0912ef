"""Trees scattered so that their crowns have room.

Drawing a place and a species together, and dropping those that do not fit, would favour small
trees and skew the mix. So each tree is drawn first, and then tries places until it fits.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints
from ..base.errors import PlantSimError
from ..base.kernels import helper, kernel
from ..base.progress import Progress, Steps
from ..base.randomness import draw, key, normal, subkey, uniform
from ..base.vectors import Vec, add_scaled, load, scale, store
from ..spatial.land import Land
from .layout import Layout, patches, ripples, sunk
from .parameters import TREE_TURNS, ForestParameters

_PACKING = 0.4  # share of flat ground that the trees' discs cover; random packing jams at 0.55
_TRIES = 600  # places for each tree
_FULL_AFTER = 40  # trees in a row that found no place
_GROVE = 5.0  # crown widths across a patch of one species
_FOOT = 0.1  # the radius of a trunk's foot, at most, in crown radii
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


def scatter(
    forest: ForestParameters, crown_radius: Floats, species: Ints, share: Floats, seed: int
) -> Steps[Layout]:
    """Plant a forest from prototypes of these radii and species, in these shares."""
    index = np.arange(forest.trees)
    prototype = _apportion(share, forest.trees, seed)
    size = np.exp(forest.size_variation * normal(seed, "tree size", index))
    breadth = size * np.exp(0.4 * forest.size_variation * normal(seed, "tree breadth", index))
    radius = forest.crown_spacing * crown_radius[prototype] * breadth
    ground = forest.ground
    if not ground.terrain:
        # Without a terrain all trees must fit, which they do if the largest go first. On a terrain
        # that fills up, that order would leave out the small species.
        order = np.argsort(-radius, kind="stable")
        prototype, size, breadth = prototype[order], size[order], breadth[order]
        radius = radius[order]
    land = (
        Land.of_mesh(ground.terrain, ground.slope_limit)
        if ground.terrain
        else _flat_land(radius, seed)
    )

    unset = np.full(forest.trees, -1, np.int32)
    trees = _Trees(radius, ints(species[prototype]), np.zeros((forest.trees, 3)), unset.copy())
    cells = _Cells(np.full(4 * forest.trees + 7, -1, np.int32), unset, float(2 * radius.max()))
    grove = _GROVE * 2 * float(crown_radius.mean())
    groves = np.stack([ripples(seed, f"grove {s}", grove) for s in range(species.max() + 1)])
    grouping = forest.grouping * (species.max() > 0)
    cumulative = floats(np.cumsum(land.area * land.density.max(axis=1)))
    for start in range(0, forest.trees, _BATCH):
        yield Progress("Planting", start / forest.trees)
        end = min(start + _BATCH, forest.trees)
        if not _place_trees(
            trees, start, end, cells, land, cumulative, groves, grouping, key(seed, "places")
        ):
            break

    kept = np.flatnonzero(trees.triangle >= 0)
    if not len(kept):
        raise PlantSimError("no tree found a place: the terrain's density is almost all 0")
    position = trees.position[kept]
    # On a slope, the downhill side of a level foot would hang in the air.
    steepness = np.linalg.norm(land.slope[trees.triangle[kept]], axis=1)
    position[:, 2] -= steepness * _FOOT * (crown_radius[prototype] * breadth)[kept]
    shade, warmth = (normal(seed, purpose, kept)[:, None] for purpose in ("shade", "warmth"))
    turn = TREE_TURNS * uniform(seed, "tree turn", kept)
    turn += (1 - forest.turn_variation) * (np.round(turn) - turn)
    return Layout(
        position=sunk(position, _DEPTH * uniform(seed, "depth", kept)),
        prototype=prototype[kept],
        turn=2 * np.pi * turn / TREE_TURNS,
        scale=np.column_stack([breadth, breadth, size])[kept],
        slope=np.zeros((len(kept), 2)),
        tint=np.exp(0.09 * shade + warmth * (0.09, 0.02, -0.03)),
    )


def _apportion(share: Floats, count: int, seed: int) -> Ints:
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
