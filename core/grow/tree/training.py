"""Leaning a tree, and bringing its stems onto guides. Both move finished wood, so that the tree
stays the same individual. Branches go with their stem and keep their directions.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...base.arrays import Floats, floats, ints, rotations, starts, unit
from ...base.attachments import Geometry
from ...base.errors import PlantSimError
from ...base.indices import chain_ends
from ...foliage.sites import Sites
from ...plant.skeleton import Skeleton
from ...spatial.lines import arc_of, on_corners, points_at
from .parameters import TreeParameters

ON_GROUND = 0.3  # m, under which a guide's start makes it a stem
MOST_GUIDES, LONGEST_GUIDE = 40, 200.0  # and m
SPLAY = math.radians(24)  # of the outermost of several stems
THINNER = 0.36  # Each of n stems is thinner than one trunk by this power of n.
GUIDED = 0.8  # of a stem at most. Its thin top is left free.
RIGHTING = 1.5  # m in which a stem turns upright again beyond its guide


def sorted_guides(guides: Geometry | None) -> tuple[list[Floats], list[Floats]]:
    """The lines that are stems, each from its foot; and those that are limbs."""
    stems, limbs = list[Floats](), list[Floats]()
    lines = guides.lines if guides else []
    if len(lines) > MOST_GUIDES or any(arc_of(line)[-1] > LONGEST_GUIDE for line in lines):
        raise PlantSimError(f"guides may be at most {MOST_GUIDES}, of {LONGEST_GUIDE:g} m each")
    for line in lines:
        first, last = (math.hypot(*line[end, :2]) for end in (0, -1))
        # A spline may have been drawn from either end.
        is_planted = line[-1, 2] < min(ON_GROUND, line[0, 2]) and last < max(first, 1)
        is_inward = line[0, 2] >= ON_GROUND and last < 0.3 * first and line[-1, 2] < line[0, 2] + 1
        line = line[::-1] if is_planted or is_inward else line
        if line[0, 2] >= ON_GROUND:
            limbs.append(line)
        else:
            stems.append(np.vstack([line[0] * [1, 1, 0], line]) if line[0, 2] > 0.01 else line)
    return stems, limbs


def stem_count(tree: TreeParameters) -> int:
    return max(tree.stance.stems, len(sorted_guides(tree.shaping.guides)[0]))


def stool(count: int, diameter: float, crown_spread: float) -> tuple[Floats, Floats]:
    """The feet (count, 3) of the stems that stand in for one trunk, and their directions."""
    index = np.arange(count)
    out = np.ones(count) if count <= 4 else np.sqrt((index + 0.5) / count)
    turn = index * (2 * np.pi / count if count <= 4 else 2.4) + 0.35 + 0.2 * np.sin(2.1 * index)
    away = out[:, None] * np.c_[np.cos(turn), np.sin(turn), 0 * turn]
    splay = min(math.tan(SPLAY), 0.55 * crown_spread) * (1 + 0.25 * np.sin(1.7 * index))
    feet = away * diameter * (0.38 if count <= 4 else 0.8)
    return floats(feet), unit(away * splay[:, None] + [0, 0, 1])


def lean_offset(tree: TreeParameters, points: Floats) -> Floats:
    """(n, 3) m. It depends on height alone, so taking it away again undoes it."""
    turn, tall = math.radians(tree.stance.lean_direction), tree.stature.mature_height
    low = np.minimum(points[:, 2], 0.35 * tall)
    rise = low + 0.35 * tall * np.log1p((points[:, 2] - low) / (0.35 * tall))
    sideways = math.tan(math.radians(tree.stance.lean)) * rise
    return floats(np.outer(sideways, [math.cos(turn), math.sin(turn), 0]))


def upright(tree: TreeParameters) -> TreeParameters:
    """With its meshes as the tree meets them before it is leaned."""
    meshes = {name: tree.value(name) for name in ("crown_mesh", "obstacles") if tree.stance.lean}
    return tree.updated(
        **{
            name: Geometry.of(m.name, m.vertices - lean_offset(tree, m.vertices), m.triangles)
            for name, m in meshes.items()
            if m
        }
    )


def trained(
    tree: TreeParameters, skeleton: Skeleton, sites: Sites | None
) -> tuple[Skeleton, Sites | None]:
    guides, _ = sorted_guides(tree.shaping.guides)
    if not (guides or tree.stance.lean):
        return skeleton, sites
    grown, index = skeleton.position, ints(np.arange(len(skeleton)))
    position = grown + lean_offset(tree, grown)
    root = chain_ends(skeleton.below)
    bearer = chain_ends(np.where(skeleton.is_stem[skeleton.branch], index, skeleton.below))
    free = [
        index[slice(*skeleton.branch_start[branch : branch + 2])]
        for branch in np.flatnonzero(skeleton.is_stem)
    ]
    has_several, middle = len(guides) > 1, np.mean([g[-1] for g in guides] or [0], axis=0)
    turns, radius = np.tile(np.eye(3), (len(skeleton), 1, 1)), skeleton.radius.copy()
    for guide, stem in zip(guides, free, strict=False):
        own = root == stem[0]
        if has_several:  # Each brings its part of the crown round to its own side.
            was, wanted = grown[own].mean(axis=0), guide[-1] - middle
            angle = math.atan2(wanted[1], wanted[0]) - math.atan2(was[1], was[0])
            turns[stem[0]] = rotations([0, 0, 1], angle)
        position[own] = grown[own] @ turns[stem[0]].T
        moves = np.zeros_like(position)
        line, astray = _along(guide, position[stem])
        moves[stem], radius[stem] = line - position[stem], np.maximum(radius[stem], 1.15 * astray)
        position[own] += moves[bearer[own]]
    if sites:
        turn = turns[root[ints(np.ceil(sites.place))]]
        heading, facing = (np.einsum("nij,nj->ni", turn, each) for each in sites[1:3])
        sites = sites._replace(heading=heading, facing=facing)
    return replace(skeleton, position=position, radius=radius), sites


def _along(guide: Floats, stem: Floats) -> tuple[Floats, Floats]:
    """The stem's nodes; and for each, the most by which the stem misses the guide from there on."""
    arc, length = arc_of(stem), arc_of(guide)[-1]
    # The guide ends on a node.
    last = max(min(int(np.searchsorted(arc, min(length, GUIDED * arc[-1]))), len(arc) - 1), 1)
    beyond = (arc[last + 1 :] - arc[last])[:, None]
    astray = unit(guide[-1] - guide[-2]) - [0, 0, 1]
    free = stem[last + 1 :] - stem[last] - astray * RIGHTING * np.expm1(-beyond / RIGHTING)
    arc = on_corners(guide, arc[: last + 1] * length / arc[last])
    guided, shares = points_at(guide, arc), np.linspace(0, 1, 9)[:, None]
    wanted = points_at(guide, arc[:-1] + shares * np.diff(arc))

    def misses() -> Floats:
        return floats(wanted - guided[:-1] - shares[..., None] * np.diff(guided, axis=0))

    # Chords cut a curve short, so the nodes stand a little outside it.
    guided[1:-1] += (misses()[4, 1:] + misses()[4, :-1]) / 4
    worst = np.maximum.accumulate(np.linalg.norm(misses(), axis=2).max(axis=0)[::-1])[::-1]
    return np.vstack([guided, guide[-1] + free]), np.r_[worst[0], worst, np.zeros(len(free))]


def clump(
    tree: TreeParameters, stems: list[tuple[Skeleton, Sites | None]], diameter: float
) -> tuple[Skeleton, Sites | None]:
    """Whole trees as the stems of one: thinner, a little uneven, and splayed."""
    feet, aims = stool(len(stems), diameter, tree.stature.crown_spread)
    first, parts, placed = starts([len(each) for each, _ in stems]), [], []
    for number, (each, sites) in enumerate(stems):
        position = each.position * (1 - 0.2 * (number * 0.618 % 1))
        top, z = position[:, 2].max(), position[:, 2:]
        splay = aims[number] * [1, 1, 0] * z * (1 - 0.35 * z / top)
        share = np.log(each.radius / each.radius.min()) / np.log(
            each.radius.max() / each.radius.min() + 1e-9
        )
        parts.append(
            (
                position + feet[number] + splay,
                np.where(each.parent < 0, -1, each.parent + first[number]),
                each.radius * len(stems) ** (-share * THINNER * min(tree.stature.thickening, 1)),
                each.branch_start[:-1] + first[number],
                each.is_wood,
            )
        )
        placed += [sites._replace(place=sites.place + first[number])] if sites else []
    position, parent, radius, start, is_wood = map(np.concatenate, zip(*parts, strict=True))
    whole = Skeleton.of(position, parent, radius, np.r_[start, first[-1]], is_wood)
    return whole, Sites(*map(np.concatenate, zip(*placed, strict=True))) if placed else None
