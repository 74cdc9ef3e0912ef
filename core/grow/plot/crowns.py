"""Which tree each point belongs to: by way of the stems, or from the treetops where none show.

Lengths are for trees of 10 m or more, and `scale` shrinks them for lower ones.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints
from ...base.indices import renumbering
from ...base.progress import Progress, Steps, within
from ...spatial.neighbours import BATCH, Index, nearest
from ...spatial.paths import Seeds, cheapest_paths
from ...spatial.terrain import lowest_in_cells
from ..scan.allometry import forest_dbh
from ..scan.stem_curves import Stem

STAGE = "Parting the crowns"
NEIGHBOURS = 7
LONGEST_LINK, LOW_LINK = 3.0, 0.35  # m, aloft and among the undergrowth
GAP = 0.25  # m. A link this long costs twice its length.
RISE = 0.6  # A metre of height counts as this much: wood climbs, and scans miss parts of a top.
HERBS = 0.4  # m. What is lower and clear of the stems is undergrowth.
SHRUBS = 3.5  # m, up to which undergrowth may reach from there
TALLEST_SHRUB = 4.2  # m. Among trees that show their stems, what shows none must be taller.
HIDDEN_TOP = 60.0  # radii that a stem surely rises beyond where it was last seen, up to 3 m
LOWEST_TREE = 2.5  # m

# Of a canopy seen from the air:
WINDOW = (1.0, 0.03)  # m, and m for each metre of height, around a top in which nothing is higher
WIDEST_CROWN = (1.0, 0.22)  # the same for a crown's radius
LOWEST_CROWN = 0.35  # of its tree's height


class Mesh(NamedTuple):
    """Links between near points, and from each point to the nearest well below it."""

    tail: Ints
    head: Ints
    length: Floats  # m, with heights shortened

    def among(self, kept: Flags) -> Mesh:
        both, number = kept[self.tail] & kept[self.head], renumbering(kept)
        return Mesh(number[self.tail[both]], number[self.head[both]], self.length[both])


def linked(points: Floats, cell: float, scale: float) -> Steps[Mesh]:
    squat = points * [1, 1, RISE]
    index, parts = Index.of(squat, points[:, 2]), []
    for progress, batch in index.batches(STAGE):
        yield progress
        around = index.nearest(squat[batch], NEIGHBOURS + 1)
        under = index.nearest(squat[batch], 1, points[batch, 2] - cell)
        head, length = (
            np.c_[around.point[:, 1:], under.point],
            np.c_[around.distance[:, 1:], under.distance],
        )
        row, column = np.nonzero(length < LONGEST_LINK * scale)
        parts.append((batch[row], head[row, column], length[row, column]))
    return Mesh._make(map(np.concatenate, zip(*parts, strict=True)))


def by_stems(
    points: Floats, lift: Floats, trees: list[list[Stem]], cell: float, scale: float
) -> Steps[tuple[Ints, Flags, Mesh]]:
    """Each point's tree, or -1: that of the stem from which it is cheapest to reach.

    Paths start all along the stems, and thick wood carries them farther than thin. Also gives
    the points at which they start, and the links.
    """
    mesh = yield from within(linked(points, cell, scale), 0, 0.6)
    tree, radius = yield from within(_on_stems(points, trees, cell), 0.6, 0.65)
    on_stem = tree >= 0
    yield Progress(STAGE, 0.65)
    low = lift < SHRUBS * scale
    # Near the ground, a leap would join a low bough to the herbs, or a shrub to a crown.
    is_short = (mesh.length < max(LOW_LINK * scale, 3 * cell)) | ~(low[mesh.tail] | low[mesh.head])
    mesh = Mesh(mesh.tail[is_short], mesh.head[is_short], mesh.length[is_short])
    first = np.flatnonzero((on_stem | (lift < HERBS * scale))[low])
    is_stem = on_stem[low][first]
    seeds = Seeds(ints(first), np.zeros(len(first)), np.where(is_stem, 1.5, 1.0))
    search = cheapest_paths(int(low.sum()), mesh.among(low), seeds, GAP * scale, STAGE)
    kept = ~low
    kept[low] = np.append(is_stem, True)[(yield from within(search, 0.65, 0.7)).seed]

    first = np.flatnonzero(on_stem[kept])
    seeds = Seeds(ints(first), np.zeros(len(first)), radius[kept][first] ** -0.5)
    search = cheapest_paths(int(kept.sum()), mesh.among(kept), seeds, GAP * scale, STAGE)
    tree[kept] = np.append(tree[kept][first], -1)[(yield from within(search, 0.7, 1)).seed]
    return tree, on_stem, mesh


def stem_under(top: Floats, height: float) -> Stem:
    """An upright stem of the usual thickness, in the upper part of a tree that hides its own."""
    depth = np.linspace(0.6, 0.05, 12)
    centre, unseen = top - np.outer(depth * height, [0, 0, 1]), np.zeros(len(depth), bool)
    return Stem(centre, depth * forest_dbh(height, height / 3) / 2, unseen, np.zeros(2), 0, 0)


def _on_stems(points: Floats, trees: list[list[Stem]], cell: float) -> Steps[tuple[Ints, Floats]]:
    """The tree on whose bark each point lies, or -1, and the stem's radius there."""
    yield Progress(STAGE, 0)
    tree, radius = np.full(len(points), -1, np.int32), np.ones(len(points))
    rows = []
    for number, stems in enumerate(trees):
        for stem in stems:
            # It goes on below its lowest slice, and tapers away above its highest.
            end, rise = stem.centre[-1, 2], HIDDEN_TOP * stem.radius[-1]
            z = np.arange(stem.centre[0, 2] - 30 * cell, end + min(rise, 3.0), cell)
            size = stem.radius_at(z) * np.minimum(1 - 0.6 * (z - end) / rise, 1)
            rows.append(np.c_[stem.centre_at(z), size, np.full(len(z), number)])
    if rows:
        axes = np.concatenate(rows)
        # Only points in the columns around an axis are worth a search.
        width = 2 * axes[:, 3].max() + 2 * cell
        around = np.indices((3, 3)).reshape(2, -1).T - 1
        columns = np.unique(((axes[:, :2] // width)[:, None] + around) @ [1, 2**20])
        beside = np.flatnonzero(np.isin((points[:, :2] // width) @ [1, 2**20], columns))
        index = Index.of(floats(axes[:, :3]))
        for done in range(0, len(beside), BATCH):
            yield Progress(STAGE, done / len(beside))
            tried = beside[done : done + BATCH]
            near = index.nearest(points[tried], 1)
            size, owner = axes[near.point[:, 0], 3:].T
            on = near.distance[:, 0] < np.hypot(1.2 * size + cell / 4, cell / 2)
            tree[tried[on]], radius[tried[on]] = owner[on], size[on]
    return tree, radius


def treetops(points: Floats, lift: Floats, cell: float, scale: float) -> Ints:
    """The points that stand highest in a window of the smoothed canopy, tallest first."""
    canopy = lowest_in_cells(points * [1, 1, -1], cell)
    plan = points[canopy] * [1, 1, 0]
    around = nearest(plan, plan, min(9, len(plan)))
    z = points[canopy, 2][around.point]
    # Beams that slip deep into a crown leave pits, which would part it.
    z = np.maximum(z, np.median(z, axis=1, keepdims=True) - cell)
    weight = np.exp(-((around.distance / (1.2 * cell)) ** 2))
    depth = -(weight * z).sum(axis=1) / weight.sum(axis=1)
    clear = nearest(plan, plan, 1, depth, depth).distance[:, 0]
    window = np.maximum(WINDOW[0] * scale + WINDOW[1] * lift[canopy], 2 * cell)
    peaks = np.flatnonzero(clear > window)
    tops = np.unique(canopy[around.point[peaks, z[peaks].argmax(axis=1)]])
    tops = tops[lift[tops] > LOWEST_TREE * scale]
    return ints(tops[np.argsort(-lift[tops], kind="stable")])


def by_tops(points: Floats, lift: Floats, tops: Ints, scale: float) -> Ints:
    """Each point's top, or -1: the nearest in crown radii, of those that it lies under."""
    plan, height = points * [1, 1, 0], lift[tops]
    near = nearest(plan[tops], plan, min(4, len(tops)))
    away = near.distance / (WIDEST_CROWN[0] * scale + WIDEST_CROWN[1] * height[near.point])
    under = points[:, 2:] <= points[tops, 2][near.point]
    away[~under | (lift[:, None] < LOWEST_CROWN * height[near.point])] = np.inf
    best = away.argmin(axis=1)[:, None]
    tree = np.take_along_axis(near.point, best, axis=1)[:, 0]
    return ints(np.where(away.min(axis=1) < 1, tree, -1))
