"""The stems of a plot, among its undergrowth.

Bark is upright, and foliage faces every way. So the upright points of a layer over the ground are
cut into slices, and slices that stand on each other are followed up and down as a stem.
Lengths are for trees of 10 m or more, and `scale` shrinks them for lower ones.
"""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple, TypeGuard

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints, owners
from ...base.indices import grouped
from ...base.progress import Progress, Steps, within
from ...spatial.components import components
from ...spatial.grid import BATCH, Grid, grid_of
from ...spatial.neighbours import Index, nearest
from ...spatial.terrain import Terrain
from .circles import fit_circles
from .stem_curves import THINNEST, Guess, Stem, follow_stem

FULL_SIZE = 10.0  # m. For lower trees all lengths shrink in proportion.
CELL = 0.12  # m, of the grid through which stems are followed
STAGE = "Finding stems"
LAYER = (0.3, 5.0)  # m over the ground, between which stems are sought
SPACING = 0.04  # m to which that layer is thinned
MOST_POINTS = 5_000_000  # in it
NEIGHBOURS = 14
THICKNESS = 0.4  # m of a slice
CROWDED = 40  # points, from which a section may hold several stems
WIDEST = 1.5  # m of radius
STEEPEST_LEAN = 0.6  # m aside for each metre of height, 31°
ROOTED = 0.6  # m. The higher above this a stem first shows, the longer it must, or it is a branch.
LONG = 4.0  # m that are always enough
FEWEST_ON_BOLE = 15  # points
_SECTIONS_AT_ONCE = 5000  # between reports of progress
TOUCHING = 0.15  # m between the bark of the stems of one tree, at their fork or foot


class _Sections(NamedTuple):
    centre: Floats  # (sections, 3) m
    radius: Floats  # m; NaN if it is not round
    spread: Floats  # m
    scatter: Floats  # m, of its points about the circle
    best: Floats  # (sections, 4) as in `Circles`
    layer: Ints
    points: Ints


def find_stems(
    points: Floats, grid: Grid, lift: Floats, terrain: Terrain, scale: float
) -> Steps[list[list[Stem]]]:
    """The stems of each tree, the main one first. `lift` is each cell's height over the ground."""
    yield Progress(STAGE, 0)
    cells = np.flatnonzero((lift > LAYER[0] * scale) & (lift < LAYER[1] * scale))
    rows = grid.points_in(ints(cells))
    low = np.empty((len(rows), 3))
    for done in range(0, len(rows), BATCH):
        yield Progress(STAGE, 0)
        low[done : done + BATCH] = points.take(rows[done : done + BATCH], axis=0)
    low = low[(yield from within(grid_of(low, SPACING * scale, MOST_POINTS, STAGE), 0, 0.1)).first]
    if len(low) <= NEIGHBOURS:
        return []
    upright, around = yield from within(_upright(low), 0.1, 0.6)
    sections = yield from within(_sections(low, upright, around, terrain, scale), 0.6, 0.7)
    if sections is None:
        return []
    yield Progress(STAGE, 0.7)
    _, order, start = grouped(_columns(sections, scale))
    stems: list[Stem] = []
    for column in np.flatnonzero(np.diff(start) >= 2):
        yield Progress(STAGE, 0.7 + 0.3 * column / len(start))
        own = _Sections._make(each[order[start[column] : start[column + 1]]] for each in sections)
        stems += _stems_in(own, points, grid, terrain, scale)
    return _by_tree(stems, terrain, scale)


def stems_at_origin(points: Floats, reach: float) -> Steps[list[Stem]]:
    """Those of the tree that stands within `reach` m of the origin, on level ground."""
    scale = min(float(points[:, 2].max()) / FULL_SIZE, 1.0)
    grid = yield from within(grid_of(points, CELL * scale, len(points), STAGE), 0, 0.1)
    level, lift = Terrain(np.zeros(2), 1, np.zeros((2, 2)), True), points[grid.first, 2]
    for stems in (yield from within(find_stems(points, grid, lift, level, scale), 0.1, 1)):
        if np.hypot(*foot_of(stems[0], level)[:2]) < reach + stems[0].radius[0]:
            return stems
    return _sparse_bole(points, reach)


def _sparse_bole(points: Floats, reach: float) -> list[Stem]:
    """A bole with too few points for slices may still show a circle when they are pooled."""
    height = float(points[:, 2].max())
    beside = np.hypot(points[:, 0], points[:, 1]) < min(max(reach, height / 40), height / 20)
    for top in (0.3 * height, 0.15 * height):
        bole = points[beside & (points[:, 2] > top / 10) & (points[:, 2] < top)]
        if len(bole) < FEWEST_ON_BOLE or len(bole) > 30 * FEWEST_ON_BOLE:
            continue
        circle = fit_circles(bole, np.zeros(len(bole), np.int32), floats([[0, 0, 1]]))
        if np.isfinite(circle.radius[0]) and np.ptp(bole[:, 2]) > top / 2:
            centre = np.linspace(circle.centre[0] * [1, 1, 0], [*circle.centre[0, :2], top], 3)
            radius = np.sqrt(
                circle.radius[0] ** 2 - min(circle.scatter[0], circle.radius[0] / 2) ** 2
            )
            unseen, scatter = np.zeros(3, bool), float(circle.scatter[0])
            return [Stem(centre, np.full(3, radius), unseen, np.zeros(2), scatter, 0)]
    return []


def foot_of(stem: Stem, terrain: Terrain) -> Floats:
    """(3,) where its axis meets the ground."""
    foot = stem.centre[:1]
    for _ in range(3):
        foot = stem.centre_at(terrain.level(foot))
    return floats(foot[0])


def _upright(points: Floats) -> Steps[tuple[Flags, Ints]]:
    """Whether each point and most of its neighbours lie on an upright sheet or line; and those."""
    yield Progress(STAGE, 0)
    index = Index.of(points)
    upright, around = np.zeros(len(points), bool), np.empty((len(points), NEIGHBOURS), np.int32)
    for progress, batch in index.batches(STAGE):
        yield progress
        around[batch] = index.nearest(points[batch], NEIGHBOURS).point
        offset = points[around[batch]]
        offset -= offset.mean(axis=1, keepdims=True)
        variance, axes = np.linalg.eigh(offset.transpose(0, 2, 1) @ offset)
        share, rise = variance / variance.sum(axis=1, keepdims=True), np.abs(axes[:, 2])
        sheet = (share[:, 0] < 0.12) & (rise[:, 0] < 0.45) & (share[:, 1] > 0.12)
        upright[batch] = sheet | ((share[:, 2] > 0.5) & (rise[:, 2] > 0.85))
    return upright[around].mean(axis=1) > 0.6, around


def _sections(
    points: Floats, upright: Flags, around: Ints, terrain: Terrain, scale: float
) -> Steps[_Sections | None]:
    """The connected pieces of upright points in each slice."""
    yield Progress(STAGE, 0)
    layer = ints(terrain.lift(points) / (THICKNESS * scale))
    yield Progress(STAGE, 0.2)
    tail, head = np.repeat(ints(np.flatnonzero(upright)), NEIGHBOURS), around[upright].ravel()
    joined = upright[head] & (layer[tail] == layer[head])
    piece = components(len(points), tail[joined], head[joined])
    kept = np.flatnonzero(np.bincount(piece)[piece] >= 4)
    if not len(kept):
        return None
    yield Progress(STAGE, 0.5)
    _, order, start = grouped(piece[kept])
    kept, batches = kept[order], []
    for first in range(0, len(start) - 1, _SECTIONS_AT_ONCE):
        yield Progress(STAGE, 0.6 + 0.4 * first / len(start))
        some = start[first : first + _SECTIONS_AT_ONCE + 1]
        up = np.tile([0.0, 0, 1], (len(some) - 1, 1))
        batches.append(
            fit_circles(points[kept[some[0] : some[-1]]], owners(ints(some - some[0])), up)
        )
    centre, radius, _, spread, scatter, best = map(np.concatenate, zip(*batches, strict=True))
    narrow = np.fmax(spread, radius) < WIDEST
    columns = centre, radius, spread, scatter, best, layer[kept[start[:-1]]], ints(np.diff(start))
    return _Sections._make(each[narrow] for each in columns) if narrow.any() else None


def _columns(sections: _Sections, scale: float) -> Ints:
    """The column of each section: it joins the nearest like it in the slices above."""
    size = np.where(np.isnan(sections.radius), sections.spread, sections.radius)
    squat, depth = sections.centre * [1, 1, 0.15], floats(-sections.layer)
    head = nearest(squat, squat, 1, depth, depth).point[:, 0]
    offset = sections.centre[head] - sections.centre
    allowed = 0.7 * np.maximum(size, size[head]) + STEEPEST_LEAN / 2 * offset[:, 2]
    joined = (head >= 0) & (np.hypot(*offset[:, :2].T) < allowed)
    joined &= offset[:, 2] < 4 * THICKNESS * scale
    return components(len(size), ints(np.flatnonzero(joined)), head[joined])


def _stems_in(
    column: _Sections, points: Floats, grid: Grid, terrain: Terrain, scale: float
) -> list[Stem]:
    centre, z = column.centre, column.centre[:, 2]
    if np.ptp(z) < (0.5 if np.isfinite(column.radius).all() else 2) * THICKNESS * scale:
        return []
    is_round = np.isfinite(column.radius)
    weight = np.sqrt(column.points) * (1 + 3 * is_round)
    lean, middle = np.polyfit(z - z.mean(), centre[:, :2], 1, w=weight)
    if np.hypot(*lean) > STEEPEST_LEAN:
        return []
    floor = float(terrain.level(centre[:1])[0]) + (0.1 if terrain.is_seen else -1.5) * scale
    spread = float(np.median(np.repeat(column.spread, column.points)))
    guesses = [Guess(np.append(middle, z.mean()), lean, 1.2 * spread, 0.15 * spread)]
    if is_round.any():
        usual = np.median(np.repeat(column.radius[is_round], column.points[is_round]))
        misfit = np.nan_to_num(np.abs(column.radius / usual - 1), nan=np.inf) + 2 / column.points
        guesses[:0] = [
            Guess(centre[best], lean, column.radius[best], np.median(column.scatter[is_round]))
            for best in np.argsort(misfit)[: min(2, is_round.sum())]
        ]
    # The short bole of a sapling or a fruit tree must be cut more finely.
    tries = [(guess, scale) for guess in guesses]
    if is_round.sum() >= 2:
        tries.append((guesses[0], scale / 2))
    followed = (follow_stem(points, grid, guess, floor, fineness) for guess, fineness in tries)
    stems = list(islice((stem for stem in followed if _stands(stem, terrain, scale)), 1))
    # Stems that touch share their sections, whose best circle is now one's and now another's.
    crowded = np.flatnonzero(~is_round & (column.points > CROWDED) & (column.best[:, 3] > 0))
    for *spot, radius in column.best[crowded][:8] if len(crowded) >= 3 else ():
        axes = (stem.centre_at(floats(spot[2:]))[0] for stem in stems)
        if radius < WIDEST and all(np.linalg.norm(axis - spot) > radius for axis in axes):
            stem = follow_stem(points, grid, Guess(floats(spot), lean, radius, 0), floor, scale)
            stems += [stem] if _stands(stem, terrain, scale) else []
    return stems


def _stands(stem: Stem | None, terrain: Terrain, scale: float) -> TypeGuard[Stem]:
    if stem is None:
        return False
    shown, lift = stem.is_seen.mean() * np.ptp(stem.centre[:, 2]), terrain.lift(stem.centre[:1])[0]
    is_long = shown >= min(3 * (lift - ROOTED * scale), LONG * scale)
    is_thick = np.median(stem.radius[:8]) > 1.3 * THINNEST * scale
    return bool(is_long and is_thick and np.hypot(*stem.lean) < STEEPEST_LEAN)


def _by_tree(stems: list[Stem], terrain: Terrain, scale: float) -> list[list[Stem]]:
    """Stems that touch low down are of one tree, and one that runs within another is the same."""
    if not stems:
        return []
    stems.sort(key=lambda stem: -float((stem.radius * stem.is_seen).sum()))
    feet = floats([foot_of(stem, terrain) for stem in stems])
    near = nearest(feet, feet, min(12, len(stems)))
    is_repeat, tail, head = np.zeros(len(stems), bool), [], []
    for number in range(len(stems)):
        stem = stems[number]
        low = np.linspace(feet[number, 2], max(stem.centre[0, 2], feet[number, 2] + scale), 12)
        for other in near.point[number][near.point[number] < number]:
            if is_repeat[other]:
                continue
            gap = _gap(stem, stems[other], stem.centre[:, 2])
            within_other = (gap < -stem.radius / 2) & (
                stem.centre[:, 2] <= stems[other].centre[-1, 2]
            )
            is_repeat[number] |= within_other.mean() > 0.7
            if within_other[-3:].all() and not within_other[0]:  # It has strayed onto the other.
                stem = stems[number] = stem.up_to(stem.centre[within_other.argmax(), 2])
            if _gap(stem, stems[other], low).min() < TOUCHING * scale:
                tail.append(number)
                head.append(other)
    tree = components(len(stems), ints(tail), ints(head))
    trees: dict[int, list[Stem]] = {}
    for number in np.flatnonzero(~is_repeat).tolist():
        trees.setdefault(tree[number], []).append(stems[number])
    # A limb may be longer than the bole that bears it.
    return [
        sorted(own, key=lambda stem: bool(terrain.lift(stem.centre[:1])[0] > ROOTED * scale))
        for own in trees.values()
    ]


def _gap(first: Stem, second: Stem, z: Floats) -> Floats:
    """m between their bark at each height."""
    apart = np.linalg.norm(first.centre_at(z) - second.centre_at(z), axis=1)
    return floats(apart - first.radius_at(z) - second.radius_at(z))
