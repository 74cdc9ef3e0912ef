"""The trees of a closed wood: as many as its age allows, each leaning to the room that it finds."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints, singles
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps, within
from ..base.randomness import normal, uniform
from ..spatial.land import Land
from ..spatial.patches import patches, ripples
from .layout import Layout
from .parameters import MOST_INSTANCES, USUAL_TREES, ForestParameters
from .scatter import GROVE, Allowed, apportion, standing, thrown
from .site import Site, site_for
from .structures import STRUCTURES, Layer, Member

CLOSED = ForestParameters.crown_spacing
_PACKING = 0.37  # of its ground, in which a trunk has no other
_CROWDED = 1.8  # a power of the painted density, since more darts miss where trees are dense
_ROWS = 1.25  # times the mean spacing, between a plantation's rows
_OPEN = 0.1  # the mean direction to open ground, from which length a tree is an edge tree
_MOST_LEAN, _CROOKED = 0.07, 0.019
_AROUND = floats([[math.cos(k * math.pi / 8), math.sin(k * math.pi / 8)] for k in range(16)])


class Wood(NamedTuple):
    site: Site
    trees: int
    spacing: float  # m between the trees of its canopy


def surveyed(forest: ForestParameters, members: list[Member], seed: int) -> Wood:
    stems, space = floats([(each.stems, each.space) for each in members if each.space]).T
    each = float(stems @ space / stems.sum()) * (forest.crown_spacing / CLOSED) ** 2
    spacing = math.sqrt(stems @ space**2 / (stems @ space)) * forest.crown_spacing / CLOSED
    count = forest.trees or (None if forest.ground.terrain else USUAL_TREES)
    gaps = STRUCTURES[forest.structure].gaps
    site = site_for(forest, count and count * each / (1 - gaps), spacing, seed)
    if gaps:
        field = patches(ripples(seed, "gaps", 2.5 * spacing), *site.raster.centres())
        wooded = site.wooded * (field <= np.quantile(field[site.wooded > 0], 1 - gaps))
        site = site._replace(wooded=singles(wooded))
    room = max(round(site.area / each), 1)
    if not count and room > MOST_INSTANCES:
        raise PlantSimError(
            f"the terrain holds {room:,} trees, and a forest {MOST_INSTANCES:,}; set trees"
        )
    return Wood(site, count if count and room >= 0.98 * count - 1 else room, spacing)


def planted(
    forest: ForestParameters, wood: Wood, members: list[Member], crown_radius: Floats, seed: int
) -> Steps[Layout]:
    """`crown_radius` is that of each member as it grew."""
    layer, species, cohort, stems, space = floats([(m.layer, *m[3:]) for m in members]).T
    prototype = apportion(floats(stems * (space > 0)), wood.trees, seed)
    index = ints(np.arange(wood.trees))
    # Trees of one age differ far more in girth than in height.
    vigour, spread = normal(seed, "tree size", index).clip(-2.2, 2.2), 1.35 * forest.size_variation
    breadth = np.exp(spread * vigour - spread**2)
    size = np.exp(0.36 * spread * (vigour + 0.5 * normal(seed, "tree height", index)))
    radius = np.sqrt(_PACKING * space[prototype] / np.pi) * breadth * forest.crown_spacing / CLOSED
    order = np.argsort(-radius, kind="stable")
    prototype, breadth, size, radius = prototype[order], breadth[order], size[order], radius[order]

    site, raster = wood.site, wood.site.raster
    if STRUCTURES[forest.structure].in_rows:
        position = _in_rows(wood, ints(species[prototype]), forest.grouping, seed)
    else:
        plain = _blocks(site)
        kind = ints(species * (cohort.max() + 1) + cohort)[prototype]
        allowed, grove = (
            Allowed(site.wooded**_CROWDED, raster.corner, raster.cell),
            0.8 * GROVE * wood.spacing,
        )
        steps = thrown(radius, kind, plain, allowed, grove, forest.grouping, seed)
        position, triangle = yield from within(steps, 0, 0.6)
        position[triangle < 0] = np.nan
    kept = np.flatnonzero(np.isfinite(position[:, 0]))
    position[kept] = grounded(site.land, position[kept], 0.07 * crown_radius[prototype[kept]])
    kept = kept[np.isfinite(position[kept, 2])]
    if not len(kept):
        raise PlantSimError("no tree found a place: the terrain is too small")
    scale = np.column_stack([breadth, breadth, size])[kept]
    layout = standing(
        position[kept], prototype[kept], scale, forest.turn_variation, seed, index[kept]
    )

    toward = yield from within(_openings(wood, layout.position), 0.6, 0.6)
    is_open = (np.linalg.norm(toward, axis=1) > _OPEN) & ((layer == Layer.CANOPY) & (cohort == 0))[
        layout.prototype
    ]
    for own in np.unique(species):
        rows = np.flatnonzero(is_open & (species[layout.prototype] == own))
        edges = np.flatnonzero((layer == Layer.EDGE) & (species == own))
        layout.prototype[rows] = edges[ints(uniform(seed, "edge", rows) * len(edges))]
        layout.turn[rows] = np.arctan2(toward[rows, 1], toward[rows, 0]) + 0.2 * normal(
            seed, "facing", rows
        )
    height = (
        floats([each.plant.values().get("height", 1) for each in members])[layout.prototype]
        * scale[:, 2]
    )
    reach = crown_radius[layout.prototype] * scale[:, 0]
    lean = yield from within(_leaning(wood, layout.position, reach, height), 0.7, 1)
    return layout._replace(lean=lean + _CROOKED * normal(seed, "lean", kept[:, None], np.arange(2)))


def grounded(land: Land, points: Floats, foot: Floats) -> Floats:
    """At the lowest of the land within a `foot` of each, so that none hangs in the air; or NaN."""
    points = floats(np.c_[points[:, :2], np.zeros(len(points))])
    level, steps = land.level_under(points), _AROUND[::4] if land.slope.any() else _AROUND[:0]
    around = [land.level_under(points + np.outer(foot, (*step, 0))) for step in steps]
    points[:, 2] = np.minimum(level, np.fmin.reduce([level, *around]))
    return points


def _blocks(site: Site) -> Land:
    """Level squares over the wooded cells, so that few darts miss however little is wooded."""
    side, (corner, cell, shape) = 1 + max(site.raster.shape) // 48, site.raster
    rows = np.maximum.reduceat(site.wooded, np.arange(0, shape[0], side))
    first = side * np.argwhere(np.maximum.reduceat(rows, np.arange(0, shape[1], side), axis=1))
    lows, highs = corner + cell * first, corner + cell * np.minimum(first + side, shape)
    return Land.of(
        np.concatenate([Land.rectangle(*each).corners for each in zip(lows, highs, strict=True)])
    )


def _in_rows(wood: Wood, species: Ints, grouping: float, seed: int) -> Floats:
    """Thinning has left gaps in them. The more the species are grouped, the more rows each has."""
    raster, spacing = wood.site.raster, math.sqrt(wood.site.area / wood.trees)
    step = spacing * floats([0.8 / _ROWS, _ROWS])
    while True:
        i, j = np.indices(ints(raster.size / step + 1).tolist()).reshape(2, -1)
        off = normal(seed, "planting", i[:, None], j[:, None], np.arange(2)) * (0.1, 0.025)
        points = raster.corner + (np.c_[i, j] + 0.5 + off) * step
        with np.errstate(divide="ignore"):
            luck = uniform(seed, "thinning", i, j) / raster.at(wood.site.wooded, points)
        if np.isfinite(luck).sum() >= wood.trees:
            break
        step *= 0.9
    left = np.argsort(luck)[: wood.trees]
    block = uniform(seed, "blocks", ints(j[left] // (1 + 12 * grouping**2)))
    position = np.zeros((wood.trees, 3))
    position[np.argsort(species + uniform(seed, "order", left)), :2] = points[
        left[np.argsort(block, kind="stable")]
    ]
    return position


def _openings(wood: Wood, position: Floats) -> Steps[Floats]:
    """(trees, 2) the mean direction in which no neighbour could stand."""
    yield Progress("Finding edges", 0)
    raster, toward = wood.site.raster, np.zeros((len(position), 2))
    # Crowns meet over a footpath.
    closed = singles(raster.blurred(wood.site.wooded > 0.1, 0.6 * wood.spacing) > 0.33)
    for done, direction in enumerate(_AROUND):
        yield Progress("Finding edges", done / len(_AROUND))
        for distance in (0.6, 0.9, 1.2):
            seen = 1 - raster.at(closed, position[:, :2] + distance * wood.spacing * direction)
            toward += np.outer(seen, direction) * 2 / (3 * len(_AROUND))
    return floats(toward)


def _leaning(wood: Wood, position: Floats, radius: Floats, height: Floats) -> Steps[Floats]:
    """(trees, 2) Crowns move away from where they overlap, and so into the gaps between them."""
    raster, lean, level = wood.site.raster, np.zeros((len(position), 2)), 0.75 * height[:, None]
    weight = (height / height.max()) ** 2
    for done in range(4):
        yield Progress("Closing the canopy", done / 4)
        centre = position[:, :2] + lean * level
        crowded = raster.blurred(raster.discs(centre, 0.85 * radius, weight), 0.3 * wood.spacing)
        for direction in _AROUND[::2]:
            pressure = raster.at(crowded, centre + 0.65 * np.outer(radius, direction))
            lean -= 0.08 * np.outer(pressure * radius, direction) / level
        lean /= np.maximum(np.linalg.norm(lean, axis=1, keepdims=True) / _MOST_LEAN, 1)
    return floats(lean)
