"""From a cloud to its ground and its trees, each with its points."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints
from ...base.indices import grouped
from ...base.progress import Progress, Steps, within
from ...spatial.components import components
from ...spatial.grid import BATCH, Grid, grid_of
from ...spatial.neighbours import Index, nearest
from ...spatial.terrain import Terrain, find_terrain, lowest_in_cells
from ..scan.cleaning import FEWEST_POINTS
from ..scan.grafting import bole_radius
from ..scan.parameters import UNITS, ScanOptions
from ..scan.reading import LAS_BUILDING, LAS_GROUND, Cloud
from ..scan.reconstruction import HEIGHTS, NO_DATA, upright
from ..scan.stem_curves import Stem
from ..scan.stem_search import CELL, FULL_SIZE, find_stems, foot_of
from . import crowns

MOST_CELLS = 2_500_000  # Trees are told apart with one point from each.
FEWEST_CELLS = 8  # of a tree
STRAY = 0.6  # m to its fourth neighbour, or more in a sparse scan
GROUND_CELL = 0.5  # m, or more in a sparse scan
TIP = 0.08  # of a tree's height, the part of its crown that stands over its stem
SPREAD = 16.0  # The widest crowns reach this many times their DBH from the stem.
FLAT_SIDE = 1.2  # A crown that runs along the edge so many times as far as a round one is cut.


class Site(NamedTuple):
    """A tree, before its wood is found."""

    number: int
    foot: Floats  # (3,) m
    height: float  # m
    stems: list[Stem]  # the main one first; none if they were not seen
    cells: Ints  # of the grid
    is_cut: bool = False  # by the edge of the scan


class Survey(NamedTuple):
    points: Floats  # (points, 3) m from `origin`, with Z up
    origin: Floats  # (3,) m
    is_used: Flags  # for each point of the cloud: it has sound coordinates
    grid: Grid
    terrain: Terrain
    sites: list[Site]
    scale: float
    is_airborne: bool
    ids: Ints | None  # (points,) the trees that the file gives them, if it does


def survey(cloud: Cloud, options: ScanOptions) -> Steps[Survey | None]:
    """None if the points are too few, too flat or of the wrong size to hold trees."""
    points, origin, is_used = yield from within(_levelled(cloud.points, options), 0, 0.04)
    if len(points) < FEWEST_POINTS:
        return None
    relief = float(np.ptp(np.quantile(points[:: len(points) // 100_000 + 1, 2], [0.001, 0.999])))
    if relief < HEIGHTS[0]:
        return None
    scale = min(relief / FULL_SIZE, 1.0)
    grid = yield from within(grid_of(points, CELL * scale, MOST_CELLS, "Thinning"), 0.04, 0.15)
    cells, spacing = yield from within(_without_strays(points[grid.first], scale), 0.15, 0.25)
    kind = cloud.kind[is_used]
    cells = cells[kind[grid.first[cells]] != LAS_BUILDING]
    if not len(cells):
        return None
    coarse, width = points[grid.first[cells]], max(GROUND_CELL * scale, 2 * spacing)
    classed = np.zeros(len(grid.start) - 1, bool)
    classed[grid.cell[kind == LAS_GROUND]] = True
    terrain = yield from within(find_terrain(coarse, coarse[classed[cells]], width), 0.25, 0.35)
    lift = terrain.lift(coarse)
    is_low = lift < HEIGHTS[1]  # The rest are birds and clouds, or else the unit is wrong.
    cells, coarse, lift = cells[is_low], coarse[is_low], lift[is_low]
    if is_low.mean() < 0.95 or (tallest := float(np.quantile(lift, 0.9999))) < HEIGHTS[0]:
        return None
    scale = min(tallest / FULL_SIZE, 1.0)

    steps = find_stems(points, grid, terrain.lift(points[grid.first]), terrain, scale)
    trees = yield from within(steps, 0.35, 0.6)
    found = Survey(points, origin, is_used, grid, terrain, [], scale, False, None)
    if cloud.tree.any():
        found = _as_numbered(found, cloud.tree[is_used], trees)
    else:
        found = yield from within(_parted(found, cells, lift, trees, spacing), 0.6, 0.97)
    yield Progress(crowns.STAGE, 0.97)
    sites, edge = found.sites, _edge(coarse[lowest_in_cells(coarse, grid.size), :2])
    yield Progress(crowns.STAGE, 0.98)
    if sites and not terrain.is_seen:
        feet = floats([site.foot for site in sites])
        terrain = yield from within(Terrain.through(feet, coarse, width, False), 0.98, 1)
    first = grid.first
    sites = [s._replace(is_cut=_is_cut(points[first[s.cells], :2], edge, spacing)) for s in sites]
    return found._replace(terrain=terrain, sites=sites)


def _levelled(points: Floats, options: ScanOptions) -> Steps[tuple[Floats, Floats, Flags]]:
    """The sound points in metres, upright and near the origin; that origin; and which they are."""
    matrix = UNITS[options.unit] * upright(options.up).T
    some = points[:: len(points) // 100_000 + 1]
    some = some[(np.abs(some) < NO_DATA).all(axis=1)]
    is_used, count = np.zeros(len(points), bool), 0
    if not len(some):
        return some, np.zeros(3), is_used
    low, middle, high = np.quantile(some, [0.001, 0.5, 0.999], axis=0)
    reach, levelled = 4 * (high - low).max(), np.empty_like(points)
    # A whole number of metres, so that tiles in any order meet the same grid.
    origin = np.round(middle @ matrix / 12) * 12
    for done in range(0, len(points), BATCH):
        yield Progress("Thinning", done / len(points))
        batch = points[done : done + BATCH]
        is_used[done : done + BATCH] = kept = (np.abs(batch - middle) <= reach).all(axis=1)
        batch = batch if kept.all() else batch[kept]
        levelled[count : count + len(batch)] = np.einsum("pj,jk->pk", batch, matrix) - origin
        count += len(batch)
    return levelled[:count], floats(origin), is_used


def _without_strays(points: Floats, scale: float) -> Steps[tuple[Ints, float]]:
    """The points that have company, and the usual distance to a fourth neighbour."""
    index, fourth = Index.of(points), np.empty(len(points))
    for progress, batch in index.batches("Removing strays"):
        yield progress
        fourth[batch] = index.nearest(points[batch], min(5, len(points))).distance[:, -1]
    usual, wide = np.quantile(fourth, [0.5, 0.9])
    return ints(np.flatnonzero(fourth <= max(STRAY * scale, 3 * wide))), float(usual)


def _parted(
    found: Survey, cells: Ints, lift: Floats, trees: list[list[Stem]], spacing: float
) -> Steps[Survey]:
    grid, scale = found.grid, found.scale
    points = found.points[grid.first[cells]]
    yield Progress(crowns.STAGE, 0)
    tops = crowns.treetops(points, lift, max(0.5 * scale, spacing), scale)
    is_tall = lift[tops] > crowns.TALLEST_SHRUB * scale
    has_stem = _has_stem(points[tops], lift[tops], trees)
    is_airborne = found.terrain.is_seen and _lacks_stems(
        found.points, points[tops[is_tall]], has_stem[is_tall]
    )
    yield Progress(crowns.STAGE, 0.1)
    if is_airborne:
        tree = crowns.by_tops(points, lift, tops, scale)
        own = _stems_under(points[tops], lift[tops], trees)
    else:
        hidden = [crowns.stem_under(points[top], lift[top]) for top in tops[~has_stem & is_tall]]
        steps = crowns.by_stems(
            points, lift, trees + [[each] for each in hidden], max(grid.size, spacing), scale
        )
        tree, on_stem, mesh = yield from within(steps, 0.1, 0.95)
        yield Progress(crowns.STAGE, 0.95)
        piece = _standing_apart(mesh, lift, on_stem, max(3 * spacing, 3 * grid.size), scale)
        tree = np.where(piece >= 0, len(trees) + len(hidden) + piece, tree)
        own = trees + [[] for _ in range(len(hidden) + piece.max() + 1)]
    labels, order, start = grouped(ints(tree))
    sites = [
        _site(found, 0, cells[order[first:end]], own[label])
        for label, first, end in zip(labels, start[:-1], start[1:], strict=True)
        if label >= 0 and end - first >= FEWEST_CELLS
    ]
    sites = [site for site in sites if site.height > crowns.LOWEST_TREE * scale]
    sites.sort(key=lambda site: tuple(site.foot))
    sites = [site._replace(number=number) for number, site in enumerate(sites, 1)]
    return found._replace(sites=sites, is_airborne=bool(is_airborne))


def _has_stem(tops: Floats, height: Floats, trees: list[list[Stem]]) -> Flags:
    """Which treetops a stem is near and thick enough to bear."""
    if not (trees and len(tops)):
        return np.zeros(len(tops), bool)
    ends = floats([stems[0].centre[-1] for stems in trees])
    reach = floats([2 * SPREAD * bole_radius(stems[0]) for stems in trees])
    near = nearest(ends * [1, 1, 0], tops * [1, 1, 0], min(6, len(ends)))
    return np.asarray((near.distance < reach[near.point] + 0.05 * height[:, None]).any(axis=1))


def _lacks_stems(points: Floats, tops: Floats, has_stem: Flags) -> bool:
    """Whether most points lie under tops without stems.

    Counting the tops would not do: a ground scan sees few points of many distant crowns.
    """
    if not len(tops):
        return False
    some = points[:: len(points) // 20_000 + 1] * [1, 1, 0]
    return bool(has_stem[nearest(tops * [1, 1, 0], some, 1).point].mean() < 0.5)


def _stems_under(tops: Floats, height: Floats, trees: list[list[Stem]]) -> list[list[Stem]]:
    """For each treetop, the thickest stem of those that point to it."""
    own: list[list[Stem]] = [[] for _ in tops]
    if trees:
        ends = floats([stems[0].centre[-1] for stems in trees])
        near = nearest(tops * [1, 1, 0], ends * [1, 1, 0], 1)
        for stems, (top,), (away,) in zip(trees, *near, strict=True):
            if away < 0.12 * height[top] and not own[top]:
                own[top] = stems
    return own


def _standing_apart(
    mesh: crowns.Mesh, lift: Floats, on_stem: Flags, gap: float, scale: float
) -> Ints:
    """Each point's number among the tall pieces that stand alone and hide their stems, or -1."""
    aloft = lift > crowns.HERBS * scale
    short = (mesh.length < gap) & aloft[mesh.tail] & aloft[mesh.head]
    piece = components(len(lift), mesh.tail[short], mesh.head[short])
    is_low = aloft & (lift < crowns.SHRUBS * scale / 2)
    stands = (np.bincount(piece, is_low) > 0) & (np.bincount(piece, on_stem) == 0)
    stands &= np.bincount(piece, lift > crowns.TALLEST_SHRUB * scale) > FEWEST_CELLS
    return ints(np.where(stands, np.cumsum(stands) - 1, -1)[piece])


def _as_numbered(found: Survey, ids: Ints, trees: list[list[Stem]]) -> Survey:
    """With the file's own trees, each of which takes the stems that its points surround."""
    grid = found.grid
    tree = np.maximum.reduceat(ids[grid.members], grid.start[:-1])
    numbered = np.flatnonzero(tree)
    index = Index.of(found.points[grid.first[numbered]])
    own: dict[int, list[Stem]] = {}
    for stem in (stem for stems in trees for stem in stems):
        near = index.nearest(stem.centre, 1)
        votes = tree[numbered[near.point[:, 0]]][near.distance[:, 0] < stem.radius + grid.size]
        if 2 * len(votes) > len(stem.radius):
            labels, counts = np.unique(votes, return_counts=True)
            own.setdefault(int(labels[counts.argmax()]), []).append(stem)
    labels, order, start = grouped(ints(tree))
    sites = [
        _site(found, int(label), order[first:end], own.get(int(label), []))
        for label, first, end in zip(labels, start[:-1], start[1:], strict=True)
        if label > 0
    ]
    sites = [site for site in sites if site.height > HEIGHTS[0]]
    is_airborne = 2 * sum(bool(site.stems) for site in sites) < len(sites)
    return found._replace(sites=sites, is_airborne=is_airborne, ids=ids)


def _site(found: Survey, number: int, cells: Ints, stems: list[Stem]) -> Site:
    grid, terrain = found.grid, found.terrain
    points = found.points[grid.members[grid.start[cells]]]
    if stems:
        foot = foot_of(stems[0], terrain)
    else:  # A hidden stem stands under the top of the crown.
        depth = (points[:, 2].max() - points[:, 2]) / (terrain.lift(points).max() + 1e-9)
        foot = np.average(points, axis=0, weights=np.exp(-np.square(depth / TIP)))
        foot[2] = terrain.level(foot[None])[0]
    if not terrain.is_seen:
        own = found.points[grid.points_in(cells[points[:, 2] < points[:, 2].min() + grid.size])]
        lowest = own[:, 2].min(keepdims=True)
        foot = stems[0].centre_at(lowest)[0] if stems else np.append(foot[:2], lowest)
    return Site(number, floats(foot), float(points[:, 2].max() - foot[2]), stems, ints(cells))


def _edge(plan: Floats) -> Floats:
    """(sides, 3) the convex hull, as each side's outward normal and its distance along that."""
    turns = np.exp(2j * np.pi * (np.arange(180) + 0.5) / 180)
    spots = plan[:, 0] + 1j * plan[:, 1]
    corners = np.array([spots[(spots * turn.conjugate()).real.argmax()] for turn in turns])
    along = np.roll(corners, -1) - corners
    normal = -1j * along[along != 0] / np.abs(along[along != 0])
    return floats(np.c_[normal.real, normal.imag, (corners[along != 0] * normal.conjugate()).real])


def _is_cut(plan: Floats, edge: Floats, spacing: float) -> bool:
    """A whole crown may touch the edge, but only a cut one has a flat side there."""
    plan = plan[:: len(plan) // 5000 + 1]
    width = float(np.ptp(plan, axis=0).max())
    step = max(width / 25, spacing)
    point, side = np.nonzero(edge[:, 2] - plan @ edge[:, :2].T < step / 2)
    along = plan[point, 0] * edge[side, 1] - plan[point, 1] * edge[side, 0]
    touched = np.bincount(np.unique(np.c_[side, along // step], axis=0)[:, 0].astype(int))
    return bool(touched.max(initial=0) * step > FLAT_SIDE * np.sqrt(2 * step * width))
