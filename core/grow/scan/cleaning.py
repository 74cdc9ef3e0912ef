"""Finding the tree in a scan: without strays, ground and undergrowth, and with its foot known.

Scans differ a thousandfold in density and a hundredfold in size, so no length here is in metres.
Each is a share of the tree's height, or a multiple of the spacing of the points.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, floats
from ...base.errors import PlantSimError
from ...base.progress import Progress, Steps
from ...spatial.components import components
from ...spatial.morton import morton_codes
from ...spatial.neighbours import links, nearest, thinned
from .stems import STEM, find_stem, pieces

FEWEST_POINTS = 50
MOST_POINTS = 250_000
STEEPEST_GROUND = 0.8  # m per m
FEWEST_GROUND_CELLS = 14  # More than a trunk's foot covers.

# As shares of the height:
FINEST = 1 / 700  # Closer points add nothing to a skeleton.
STRAY_DISTANCE = 0.02  # A point with fewer than four others this near is a stray.
SEPARATION = 0.13  # A wider gap separates the tree from other objects.
SPARSE = 0.012  # With its fourth neighbour farther, a scan may have only lone points on the trunk.
GROUND_CELL = 0.025
GROUND_LAYER = 0.015
UNDERGROWTH = 0.05


class Tree(NamedTuple):
    points: Floats  # (points, 3) m, from `foot`
    foot: Floats  # (3,) m, where the stem meets the ground
    trunk_radius: float  # m, a first guess at the stem's radius
    hidden: bool  # seen from the air, the crown hides its trunk, which is put under its middle
    is_skirted: bool  # by branches down to the ground
    strays: int  # these two count thinned points
    ground: int


def isolate_tree(points: Floats) -> Steps[Tree]:
    """The one tree among finite (n, 3) `points`, which have Z up."""
    yield Progress("Thinning the scan", 0)
    _require_enough(points)
    low, high = np.quantile(points[:: len(points) // 50_000 + 1], [0.01, 0.99], axis=0)
    height, extent = float(high[2] - low[2]), float((high - low).max())
    if height <= 1e-3 * extent or not height:
        raise PlantSimError("the points are flat, so they are no tree; check the up axis")
    # Wild coordinates would leave the grid no resolution for the tree.
    points = points[((points > low - 3 * extent) & (points < high + 3 * extent)).all(axis=1)]
    yield Progress("Thinning the scan", 0.1)
    points, _ = thinned(points, FINEST * height, MOST_POINTS)
    _require_enough(points)
    count = len(points)

    yield Progress("Removing strays", 0.4)
    fourth = nearest(points, points, 5).distance[:, -1]
    sparse = bool(np.median(fourth) > SPARSE * height)
    stray = fourth > max(STRAY_DISTANCE * height, 3 * np.quantile(fourth, 0.9))
    points = points[~stray | (sparse & _under_crown(points, height))]
    points = points[_tree_points(points, height, sparse)]
    _require_enough(points)
    strays, height = count - len(points), float(np.ptp(points[:, 2]))

    yield Progress("Finding the ground", 0.8)
    level = _ground_level(points, height)
    lift = points[:, 2] - (points[:, 2].min() if level is None else level)
    if (lift > 2 * STEM * height).sum() < FEWEST_POINTS / 2:
        raise PlantSimError("the scan holds ground but no tree on it; check the up axis")
    above = lift > (-1 if level is None else GROUND_LAYER * height)
    ground = points[~above]
    if level is not None:  # Only the ground joined the tree to posts and other trees.
        above[above] = _tree_points(points[above], height, sparse)
    points, lift = points[above], lift[above]
    centre, trunk_radius, stem, is_skirted = find_stem(points, lift, height)
    hidden = sparse and not (
        len(stem) >= 6 and trunk_radius < height / 20 and lift.min() < STEM * height
    )
    hidden |= bool(lift.min() > 2 * STEM * height)
    if hidden:
        centre = np.quantile(points[:, :2], [0.1, 0.9], axis=0).mean(axis=0)
    if level is None:
        foot = floats([*centre, (points if hidden else stem)[:, 2].min()])
    else:
        around = np.argsort(np.linalg.norm(ground[:, :2] - centre, axis=1))
        foot = floats(
            [*centre, np.quantile(ground[around[: 5 + len(around) // 20][:200], 2], 0.25)]
        )
        points = points[
            ~_undergrowth(points - [*centre, 0], lift, 0 if hidden else trunk_radius, height)
        ]
    _require_enough(points)
    removed = count - strays - len(points)
    return Tree(points - foot, foot, trunk_radius, hidden, is_skirted, strays, removed)


def _require_enough(points: Floats) -> None:
    if len(points) < FEWEST_POINTS:
        raise PlantSimError(
            f"a tree needs at least {FEWEST_POINTS} distinct points, and there are {len(points)}"
        )


def _under_crown(points: Floats, height: float) -> Flags:
    offset = points - np.median(points, axis=0)
    beneath = (offset[:, 2] < 0) & (offset[:, 2] > -2 * height)
    return np.asarray(beneath & (np.hypot(offset[:, 0], offset[:, 1]) < STEM * height))


def _tree_points(points: Floats, height: float, sparse: bool) -> Flags:
    """The largest component, and those that a gap in the scan may have split from it."""
    _, first, cell = np.unique(
        morton_codes(points, SEPARATION * height / 6), return_index=True, return_inverse=True
    )
    tail, head, length = links(points[first], 16)
    short = length < max(SEPARATION * height, 2 * np.median(length))
    piece = components(len(first), tail[short], head[short])[cell]
    size = np.bincount(piece)
    main = piece == size.argmax()
    low, high = points[main].min(axis=0), points[main].max(axis=0)
    in_line = ((points >= low) & (points <= high))[:, :2].all(axis=1)
    stacked = np.bincount(piece, in_line) > 0
    gap = np.full(len(size), np.inf)
    away = nearest(points[first[main[first]]], points[first], 1).distance[:, 0]
    np.minimum.at(gap, piece[first], away)
    kept = (stacked & (size > 0.02 * size.max())) | (
        (gap < SEPARATION * height) & (size < size.max() / 20)
    )
    kept |= (np.bincount(piece, _under_crown(points, height)) > 0) & (sparse | (size > 30))
    return np.asarray(kept[piece] | main)


def _ground_level(points: Floats, height: float) -> Floats | None:
    """The ground's height under each point, if the scan's underside has a wide, gentle sheet."""
    flat = points * [1, 1, 0]
    upward = np.argsort(points[:, 2], kind="stable")
    cells = morton_codes(flat[upward], GROUND_CELL * height)
    lowest = upward[np.sort(np.unique(cells, return_index=True)[1])]
    z = points[lowest, 2]
    tail, head, run = links(flat[lowest], 8)
    gentle = np.abs(z[tail] - z[head]) < STEEPEST_GROUND * run
    piece = components(len(lowest), tail[gentle], head[gentle])
    size = np.bincount(piece) * (np.bincount(piece, z < z[0] + 2 * GROUND_LAYER * height) > 0)
    sheet = lowest[piece == size.argmax()]
    if len(sheet) < FEWEST_GROUND_CELLS:
        return None
    level = floats(np.median(points[sheet, 2][nearest(flat[sheet], flat, 3).point], axis=1))
    # A root flare or the underside of a low crown is gentle too, but is hardly wider than what
    # lies just over it.
    layer = np.maximum((points[upward, 2] - level[upward]) // (2 * GROUND_LAYER * height), 0)
    covered = [len(np.unique(cells[layer == each])) for each in range(4)]
    return level if covered[0] > 2.5 * min(covered[1:]) + 5 else None


def _undergrowth(points: Floats, lift: Floats, trunk_radius: float, height: float) -> Flags:
    """What is very low beside a stem at the origin, or fairly low and not joined to the tree."""
    aside = np.hypot(points[:, 0], points[:, 1]) > 2 * trunk_radius + 0.3 * lift
    growth: Flags = aside & (lift < UNDERGROWTH * height)
    low = np.flatnonzero(~growth & (lift < 2 * STEM * height))
    if len(low):
        joined = ~aside[low] | (lift[low] > 1.5 * STEM * height)
        piece = pieces(points[low], height)
        growth[low] = (np.bincount(piece, joined) == 0)[piece]
    return growth
