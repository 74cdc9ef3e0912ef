"""What lives and lies under a wood's trees, placed by the light that they let through."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Singles, floats, ints, singles
from ..base.progress import Progress, Steps
from ..base.randomness import key, normal, uniform
from ..spatial.patches import patches, ripples
from ..spatial.rasters import Raster
from .layout import Layout
from .parameters import MOST_INSTANCES, ForestParameters
from .scatter import standing
from .site import MARGIN
from .structures import STRUCTURES, Layer, Member
from .woods import Wood, grounded
from .yields import HECTARE

_EXTINCTION = 0.6  # of leaves that lie nearly level, for light from overhead
_SLANT = 1.35  # the longer way that light from the rest of the sky takes
# Shares of the open sky's light, and how well each layer does in them.
_THRIVING = {
    Layer.SAPLING: ((0.02, 0.14, 0.3, 0.55, 0.75), (0.12, 0.3, 1, 1, 0)),
    Layer.SHRUB: ((0.2, 0.45, 0.62, 0.8), (0, 0.7, 1, 0)),
}
_MANTLE = {Layer.SAPLING: (5, 1), Layer.SHRUB: (1, 0.04)}  # factors at an edge, and inside


class Crowns(NamedTuple):
    """Of each member of the pool."""

    radius: Floats  # m
    height: Floats  # m
    leaf_area: Floats  # m² in summer
    is_needled: Floats


class Floor(NamedTuple):
    """Maps, each from 0 to 1."""

    raster: Raster
    light: Singles  # the share of the open sky's
    path: Singles
    needles: Singles  # the share of the litter that conifers drop
    extent: Singles  # 1 on the ground that belongs to the wood
    corners: Floats  # (triangles, 3, 3) of the land under them
    ground_cover: float
    has_litter: bool


def floor_of(
    forest: ForestParameters, wood: Wood, trees: Layout, crowns: Crowns
) -> Steps[tuple[Floor, float]]:
    """And the share of the wooded ground that is under a crown."""
    yield Progress("Lighting the floor", 0)
    site, raster, own = wood.site, wood.site.raster, trees.prototype
    radius, height = crowns.radius[own] * trees.scale[:, 0], crowns.height[own] * trees.scale[:, 2]
    assert trees.lean is not None
    centre = trees.position[:, :2] + 0.75 * height[:, None] * trees.lean
    layers = raster.discs(centre, radius, (crowns.leaf_area / (np.pi * crowns.radius**2))[own])
    tall = float(np.average(height, weights=radius**2))
    yield Progress("Lighting the floor", 0.3)
    overhead, slanting = (
        1 - raster.blurred(-np.expm1(-_EXTINCTION * slant * layers), reach * tall)
        for slant, reach in ((1, 0.18), (_SLANT, 0.55))
    )
    yield Progress("Lighting the floor", 0.6)
    near, needled = (
        raster.blurred(raster.discs(centre, radius, each), wood.spacing)
        for each in (1.0, crowns.is_needled[own])
    )
    yield Progress("Lighting the floor", 0.8)
    around = np.minimum(12 * raster.blurred(site.wooded > 0, 0.8 * MARGIN * wood.spacing), 1)
    enclosed = site.opened.clear * (1 - site.opened.path) * _is_between(site.wooded > 0)
    extent = np.maximum(around, raster.blurred(enclosed, 1)) * site.fertile
    corners = site.land.corners
    low, high = corners[..., :2].min(axis=1), corners[..., :2].max(axis=1)
    floor = Floor(
        raster,
        singles(0.5 * (overhead + slanting)),
        singles(site.opened.path),
        singles(needled / (near + 1e-3)),
        singles(extent),
        corners[((high > raster.corner) & (low < raster.corner + raster.size)).all(axis=1)],
        forest.layers.ground_cover,
        forest.layers.litter,
    )
    return floor, float(np.average(layers > 0, weights=site.wooded))


def _is_between(wooded: Flags) -> Singles:
    """Cells that have trees on at least three sides."""
    sides = sum(
        np.flip(np.logical_or.accumulate(np.flip(wooded, turned), axis), turned).astype(np.int8)
        for axis in (0, 1)
        for turned in ((), axis)
    )
    return singles(np.greater(sides, 2))


def understorey(
    forest: ForestParameters,
    wood: Wood,
    members: list[Member],
    trees: Layout,
    floor: Floor,
    seed: int,
) -> Steps[list[Layout]]:
    yield Progress("Filling the understorey", 0)
    structure, raster, site = STRUCTURES[forest.structure], wood.site.raster, wood.site
    living, dead = forest.layers.undergrowth, forest.layers.deadwood
    numbers = (
        living * structure.saplings,
        living * structure.shrubs,
        *(dead * floats(structure.deadwood)),
    )
    # A wood of smaller trees has as many under each.
    per_m2 = floats(numbers) / HECTARE / forest.tree_size**2
    free = floor.extent * (raster.blurred(floor.path, 2.5) < 0.03)
    closed = raster.blurred(site.wooded, 1.3 * wood.spacing)
    under = free * closed * (1 - site.opened.clear)
    trunks = raster.discs(trees.position, min(0.06 * wood.spacing, 0.25))
    layouts, left = [], MOST_INSTANCES - len(trees.position)
    for layer, intensity in zip(list(Layer)[Layer.SAPLING :], per_m2, strict=False):
        yield Progress("Filling the understorey", (layer - Layer.SAPLING) / len(per_m2))
        own = ints([k for k, each in enumerate(members) if each.layer == layer])
        if not len(own):
            continue
        chance = free * np.interp(floor.light, *_THRIVING[layer]) if layer in _THRIVING else under
        if layer in _THRIVING:  # A mantle of them lines its edges, and hides the horizon.
            chance = chance * np.interp(closed, (0.45, 0.85), _MANTLE[layer])
        intensity = min(intensity, left / (2 * chance.sum() * raster.cell**2 + 1) / 2)
        own_seed = int(key(seed, layer.name)) % 2**31
        points = raster.scattered(singles(2 * intensity * chance), own_seed, "places")
        index = ints(np.arange(len(points)))
        # The living come up in thickets.
        luck = normal(own_seed, "luck", index)
        thickets = patches(ripples(own_seed, "thickets", 2 * wood.spacing), *points.T)
        size = np.exp(0.36 * normal(own_seed, "size", index).clip(-2.5, 1.4))
        prototype = own[ints(uniform(own_seed, "kind", index) * len(own))]
        layout = standing(
            np.c_[points, 0 * size],
            prototype,
            np.outer(size, np.ones(3)),
            forest.turn_variation if layer in _THRIVING else 1,
            own_seed,
            index,
        )
        layout = _settled(layout, members[own[0]], wood, singles(trunks + (free < 0.3)), own_seed)
        kept = (luck + 1.1 * thickets * (layer in _THRIVING) > 0) & np.isfinite(
            layout.position[:, 2]
        )
        layouts.append(Layout(*(column[kept] for column in layout if column is not None)))
        left -= int(kept.sum())
    return layouts


def _settled(layout: Layout, member: Member, wood: Wood, taken: Singles, seed: int) -> Layout:
    """On the ground, or at no height where it would meet a trunk or a path."""
    raster, land, count = wood.site.raster, wood.site.land, len(layout.position)
    position = grounded(land, layout.position, np.full(count, 0.15))
    position[:, 2] += layout.position[:, 2]
    lean = 0.05 * normal(seed, "lean", np.arange(count)[:, None], np.arange(2))
    if member.layer not in (Layer.LOG, Layer.BRANCH):
        position[raster.at(taken, position) > 0.2, 2] = np.nan
        return layout._replace(position=position, lean=lean)
    along = np.c_[np.cos(layout.turn), np.sin(layout.turn), np.zeros(count)]
    half = along * member.plant.value("length") * layout.scale[:, :1] / 2
    points = position + np.linspace(-1, 1, 41)[:, None, None] * half
    ends = [land.level_under(points[end]) for end in (0, -1)]
    slope = (
        np.nan_to_num((ends[1] - ends[0]) / (2 * np.linalg.norm(half, axis=1)))[:, None]
        * along[:, :2]
    )
    position[:, 2] = np.minimum(
        position[:, 2] + 0.1 * np.abs(slope).sum(axis=1), (ends[0] + ends[1]) / 2
    )
    position[(raster.at(taken, points) > 0.2).any(axis=0), 2] = np.nan
    return layout._replace(position=position, slope=slope, lean=-slope)
