"""The ground of a forest as a map: where trees may stand, and its paths and clearings."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Singles, floats, singles
from ..base.errors import PlantSimError
from ..spatial.land import Land, survey
from ..spatial.lines import arc_of, points_at
from ..spatial.patches import patches, ripples
from ..spatial.rasters import Raster
from .parameters import ForestParameters, Openings

FINEST, MOST_CELLS = 0.3, 2048  # m, and along a side
VERGE = 0.8  # m beside a path, in which no trunk stands
MARGIN = 2.6  # spacings round a wood, in which shrubs and grass still belong to it
LONGEST_PATHS = 1_000_000  # m
_WIDEST = 1e5  # m


class Opened(NamedTuple):
    path: Singles  # 1 on bare earth
    clear: Singles  # 1 where no tree may stand


class Site(NamedTuple):
    raster: Raster
    land: Land
    wooded: Singles  # the share of a closed stand's trees that each cell has
    fertile: Singles  # 1 where anything can grow
    opened: Opened

    @property
    def area(self) -> float:
        """m² of closed stand that it has room for."""
        return float(self.wooded.sum(dtype=float)) * self.raster.cell**2


def opened(openings: Openings, raster: Raster) -> Opened:
    path, clear = np.zeros((2, *raster.shape), np.float32)
    if openings.paths:
        lines, half = openings.paths.lines, openings.path_width / 2
        step = max(raster.cell, half) / 2
        if sum(arc_of(line)[-1] for line in lines) > LONGEST_PATHS:
            raise PlantSimError(f"paths may be at most {LONGEST_PATHS / 1000:,.0f} km long in all")
        points = np.concatenate(
            [points_at(line, np.arange(0, arc_of(line)[-1] + step, step)) for line in lines]
        )
        path, clear = (np.minimum(raster.discs(points, half + k), 1) for k in (0, VERGE))
    for line in openings.clearings.lines if openings.clearings else ():
        clear[raster.inside(line)] = 1
    return Opened(singles(path), singles(clear > 0.2))


def site_for(forest: ForestParameters, area: float | None, spacing: float, seed: int) -> Site:
    """The `area` m² of usable ground nearest the origin, or with None all the terrain."""
    terrain, margin = forest.ground.terrain, MARGIN * spacing
    if not terrain:
        assert area is not None
        whole, bounds = None, np.outer([-1, 1], [_WIDEST] * 2)
    else:
        whole = Land.of_mesh(terrain, forest.ground.slope_limit)
        corners = whole.corners[whole.density.any(axis=1), :, :2].reshape(-1, 2)
        bounds = floats([corners.min(axis=0) - margin, corners.max(axis=0) + margin])
    centre = np.clip(0, bounds[0] + margin, bounds[1] - margin)
    reach = math.inf if area is None else 0.62 * math.sqrt(area)
    while True:
        low, high = np.clip(centre + np.outer([-1, 1], [reach + margin] * 2), *bounds)
        site = _surveyed(
            forest, whole, Raster.over(low, high, min(FINEST, spacing / 5), MOST_CELLS)
        )
        rank = _rank(site.raster, centre, seed)
        is_all = (low <= bounds[0]).all() and (high >= bounds[1]).all()
        room = site.wooded * (is_all | (rank < reach)) * site.raster.cell**2
        if area is not None and room.sum(dtype=float) >= area:
            within, edges = np.histogram(rank, 4096, weights=room.astype(float))
            edge = np.interp(area, np.cumsum(within), edges[1:])
            return site._replace(wooded=singles(site.wooded * (rank < edge)))
        if is_all and not site.wooded.any():
            cause = (
                "paths and clearings cover all the ground"
                if site.opened.clear.any()
                else "the terrain is too small"
            )
            raise PlantSimError(f"no tree found a place: {cause}")
        if is_all:
            return site
        reach *= 1.35


def _surveyed(forest: ForestParameters, terrain: Land | None, raster: Raster) -> Site:
    land = terrain or Land.rectangle(raster.corner, raster.corner + raster.size)
    triangle, _, density = survey(land, raster.lattice)
    steepness = np.append(np.linalg.norm(land.slope, axis=1), np.inf)
    fertile = steepness[triangle] <= math.tan(math.radians(forest.ground.slope_limit)) + 1e-6
    free = opened(forest.openings, raster)
    return Site(raster, land, singles(density * (1 - free.clear)), singles(fertile), free)


def _rank(raster: Raster, centre: Floats, seed: int) -> Singles:
    """m from the centre, such that equal ones make a rounded square with a wandering edge."""
    x, y = (
        each - np.float32(middle) for each, middle in zip(raster.centres(), centre, strict=True)
    )
    angle = np.linspace(-np.pi, np.pi, 361)
    wander = 1 + 0.04 * patches(ripples(seed, "forest edge", 0.6), np.cos(angle), np.sin(angle))
    return singles((x**4 + y**4) ** 0.25 / np.interp(np.arctan2(y, x), angle, wander))
