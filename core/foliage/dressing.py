"""Dressing any grower's wood in instanced shoots.

The leaf area index fixes how much leaf there is, and the vertex budget only how it is divided:
into many small shoots, or into fewer sprays that each bear more of the same leaves.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints
from ..base.progress import Progress, Steps
from ..base.randomness import key, normal, uniform
from ..plant.organs import OrganKind, Organs
from ..plant.phenology import Year
from ..plant.plant import Plant
from ..plant.properties import JointLimits, SurfaceMaterial, UserMaterial
from ..plant.skeleton import Skeleton
from ..spatial.extents import ground_area
from ..spatial.voxels import Voxels
from . import seasons
from .fronds import bamboo_sprig, palm_leaflet, willow_whips
from .fruit import fruit_mass
from .light import Light, light_at
from .needles import pine_shoot, spruce_shoot
from .parameters import Foliage, WoodyParameters
from .seating import Poses, Seating, seat
from .shoot import GOLDEN, Shoot, thinned
from .sites import Sites, drawn_back, on_twigs, thickest_branches, tips_of, under
from .sprays import leafy_spray, users_twig

# A builder makes one variant of a shoot that has `size` times the leaf area of a natural one.
Builder = Callable[[Foliage, float, int], Shoot]
BUILDERS: dict[str, Builder] = {  # by the build of the leaf's form
    "blade": leafy_spray,
    "brush": pine_shoot,
    "spray": spruce_shoot,
    "leaflet": palm_leaflet,
    "whips": willow_whips,
    "sprig": bamboo_sprig,
}

VARIANTS = 5
SPARES = 0.6  # further sites for each shoot, for those that find no room
VERTICES_PER_SHOOT = 12  # of the budget: 3 for its anchor, and the rest for bark
VERTICES_PER_BRANCH = 14  # that bark needs to draw one
MOST_PER_TIP, FEW_SHOOTS = 5, 2500  # shoots for each tip, on a plant that has more than few
SMALLEST_SHOOT = 0.25  # of a natural one
LARGEST_SPRAY = 120.0  # natural shoots. Past this, leaves are enlarged rather than added.
FINEST_CELL = 0.045  # m, for seating shoots. Needles act as brushes, not one by one.
MOST_LEAF = 0.4  # m² that a metre of wood can bear
OVERHANG = 0.035  # of the tree's height: how far shoots may reach beyond the wood's outline


# A leafy shoot can point nearly any way and still look right.
JOINT_LIMITS = JointLimits(pitch=0.9, twist=1.2, slide=0.1)
HANGING_JOINT_LIMITS = JointLimits(pitch=0.22, twist=0.22, plumb=True)


class Canopy(NamedTuple):
    """The room that a grower gives its foliage."""

    height: float  # m, which no shoot should pass
    tallness: float  # that height over a full-grown tree's, at most 1
    blocked: Voxels
    sites: Sites | None = None  # where shoots grow, if not on all thin wood
    shoot_reach: float = 0.0  # the share of the crown's radius that lies beyond those sites
    dead: Flags | None = None  # (nodes,) wood that bears no shoots


def surface_materials(parameters: WoodyParameters) -> tuple[SurfaceMaterial, ...]:
    foliage = parameters.foliage
    own = foliage.twig_object or foliage.leaf_object
    users = [UserMaterial(name) for name in own.materials] if own else []
    return (parameters.bark, SurfaceMaterial(), foliage.leaf_look, *users)


def dress(
    skeleton: Skeleton, parameters: WoodyParameters, canopy: Canopy, seed: int
) -> Steps[Plant]:
    """Finished wood with its materials and foliage."""
    plant, foliage = bare(skeleton, parameters), parameters.foliage
    if not foliage.leaves:
        return plant
    shoots = _shoots(skeleton, foliage, canopy, parameters.meshing.detail, seed)
    skeleton, year, organs = yield from shoots
    return in_leaf(replace(plant, skeleton=skeleton), foliage, year, organs)


def bare(skeleton: Skeleton, parameters: WoodyParameters) -> Plant:
    return Plant(
        skeleton,
        material=parameters.material,
        joint_limits=HANGING_JOINT_LIMITS if _hangs(parameters.foliage) else JOINT_LIMITS,
        surface_materials=surface_materials(parameters),
    )


def in_leaf(plant: Plant, foliage: Foliage, year: Year, organs: Organs) -> Plant:
    shapes = year.in_season(foliage.season)
    is_bare = np.maximum.reduceat(shapes.part, shapes.vertex_start[:-1]) == 0
    kind = np.where(is_bare[organs.shape] & (not foliage.twig_object), OrganKind.STEM, organs.kind)
    organs = replace(organs, kind=ints(kind))
    changes = not foliage.evergreen or foliage.blossom or foliage.fruit_size
    plant = replace(plant, year=year, season=foliage.season) if changes else plant
    return replace(plant, shapes=shapes, organs=organs)


def _shoots(
    skeleton: Skeleton, foliage: Foliage, canopy: Canopy, detail: int, seed: int
) -> Steps[tuple[Skeleton, Year, Organs]]:
    """`detail` is the whole plant's budget of vertices. Twigs that sprays replace lose bark."""
    given, build = canopy.sites, builder_of(foliage)
    natural = build(foliage, 1.0, 0)
    dead = np.zeros(len(skeleton), bool) if canopy.dead is None else canopy.dead
    tips = tips_of(skeleton, dead)
    area, count = _amount(skeleton, foliage, canopy, natural, len(tips))
    count = min(count, detail // VERTICES_PER_SHOOT)
    light = light_at(skeleton.position, skeleton.position[tips])
    sites = given or on_twigs(skeleton, dead, light, foliage, math.ceil(count * (1 + SPARES)), seed)
    sites = sites.chosen(_by_preference(tips, sites, count))
    light = Light._make(field[ints(np.ceil(sites.place))] for field in light)

    size = min(area / natural.area / float(np.square(sites.scale[:count]).sum()), LARGEST_SPRAY)
    shoots = []
    for number in range(VARIANTS):
        yield Progress("Growing leaves", 0.5 * number / VARIANTS)
        shoots.append(build(foliage, size, number))
    variant = variants_at(light.outward, seed)
    own_area = floats([shoot.area for shoot in shoots])[variant]
    scale = sites.scale * np.exp(0.09 * normal(seed, "shoot size", np.arange(len(variant))))
    scale *= math.sqrt(area / (own_area * scale**2)[:count].sum())

    branches = (detail - 3 * count) // VERTICES_PER_BRANCH
    skeleton = replace(skeleton, has_bark=thickest_branches(skeleton, branches))
    reach = float(np.mean([reach_of(shoot) for shoot in shoots]) * scale.mean())
    allowed = max(reach_of(natural) * sites.scale.mean(), OVERHANG * canopy.height)
    drawn = drawn_back(skeleton, sites, reach, max(0.9 * reach - allowed, 0), seed)
    # A shoot that hangs from its joint must stay plumb, wherever the joint has moved.
    sites = drawn._replace(heading=sites.heading) if _hangs(foliage) else drawn
    origin = skeleton.at(sites.place, skeleton.position)
    if not given:
        sites = under(sites, (canopy.height - origin[:, 2]) / reach)

    yield Progress("Spreading shoots", 0.5)
    poses = Poses(variant, origin, sites.heading, sites.facing, scale)
    rows, rotation = seated(
        skeleton, poses, count, [each.shape.vertices for each in shoots], foliage, canopy, seed
    )
    scale *= math.sqrt(area / (own_area * scale**2)[rows].sum())
    # A shoot stays out of the obstacles however it is later turned about its joint.
    margin = max(map(reach_of, shoots)) * float(scale.max())
    free = ~canopy.blocked.widened(margin).contains(origin[rows])
    rows, rotation = rows[free], rotation[free]

    sites = sites._replace(scale=scale).chosen(rows)
    light = Light._make(field[rows] for field in light)
    organs = organs_at(skeleton, sites, shoots, variant[rows], light, foliage, seed)
    year = Year.joined([shoot.year for shoot in shoots])
    return skeleton, year, replace(organs, rotation=rotation)


def organs_at(
    skeleton: Skeleton,
    sites: Sites,
    shoots: list[Shoot],
    variant: Ints,
    light: Light,
    foliage: Foliage,
    seed: int,
) -> Organs:
    hung = floats([shoot.area for shoot in shoots])[variant] * sites.scale**2
    hung = hung * seasons.hanging(foliage) * seasons.unfolded(foliage) ** 2
    return Organs.of(
        len(variant),
        shape=variant,
        origin=skeleton.at(sites.place, skeleton.position),
        rotation=sites.rotation,
        scale=sites.scale,
        place=sites.place,
        joint_radius=skeleton.at(sites.place, skeleton.radius),
        green=1 - sites.dryness,
        area=hung,
        mass=hung * foliage.leaf_mass
        + floats([shoot.fruits for shoot in shoots])[variant] * fruit_mass(foliage),
        tint=_tints(light, sites.dryness, foliage, seed),
    )


def borne_index(skeleton: Skeleton, foliage: Foliage) -> float:
    """The leaf area index, or less if there is too little wood for it."""
    room = MOST_LEAF * skeleton.segment_length.sum() / max(ground_area(skeleton.position), 1e-6)
    return min(foliage.leaf_area_index, float(room))


def _amount(
    skeleton: Skeleton, foliage: Foliage, canopy: Canopy, natural: Shoot, tips: int
) -> tuple[float, int]:
    """The tree's m² of leaf in summer, and the number of shoots that share it."""
    given, tallness, ground = canopy.sites, canopy.tallness, ground_area(skeleton.position)
    # A small crown is too shallow to hold as many layers of leaves, and has smaller shoots.
    layers = foliage.leaf_area_index * tallness**0.4
    if given:
        ground /= max(1 - canopy.shoot_reach, 0.1) ** 2
        area = layers * ground or natural.area * np.square(given.scale).sum()
        count = len(given.place)
    else:
        fringe = 0.9 * reach_of(natural) * (1 - 0.7 * max(foliage.shoot_droop, 0))
        ground = math.pi * (math.sqrt(ground / math.pi) + min(fringe, canopy.height / 10)) ** 2
        area = layers * ground or natural.area * tips
        # Every tip gets a shoot if there are leaves enough, but the user's twig cannot shrink.
        naturals = area / natural.area
        smallest = 1 if foliage.twig_object else SMALLEST_SHOOT
        count = math.ceil(
            max(naturals / max(tallness**0.8, smallest), min(tips, naturals / smallest))
        )
        # Many short shoots jam beside the wood, where sprays reach out into the room between twigs.
        count = min(count, max(MOST_PER_TIP * tips, FEW_SHOOTS))
    return float(area), count


def _by_preference(tips: Ints, sites: Sites, count: int) -> Ints:
    """`count` sites spread evenly, the ends of twigs before all others, and then the spares."""
    at_tip = np.isin(sites.place, tips)
    order = np.argsort(np.arange(len(at_tip)) * GOLDEN % 1 - at_tip)
    return ints(np.append(np.sort(order[:count]), order[count : math.ceil(count * (1 + SPARES))]))


def _hangs(foliage: Foliage) -> bool:
    return builder_of(foliage) is willow_whips


def builder_of(foliage: Foliage) -> Builder:
    if foliage.twig_object:
        return users_twig
    return leafy_spray if foliage.leaf_object else BUILDERS[foliage.form.build]


def natural_reach(foliage: Foliage) -> float:
    """m from its joint that one shoot reaches."""
    return reach_of(builder_of(foliage)(foliage, 1.0, 0))


def reach_of(shoot: Shoot) -> float:
    return float(np.linalg.norm(shoot.shape.vertices, axis=1).max())


def _patches(origin: Floats, seed: int, purpose: str) -> Floats:
    """A smooth field of about unit spread, whose patches are a few to a crown's width."""
    wave = np.arange(4)
    direction = 4 * normal(seed, purpose, wave[None], np.arange(3)[:, None])
    phase = 2 * np.pi * uniform(seed, purpose, wave)
    return floats(np.sin(np.einsum("pk,kw->pw", origin, direction) + phase).sum(axis=1) * 0.7)


def variants_at(outward: Floats, seed: int) -> Ints:
    """Variants differ in how early they turn, so whole boughs, and the top, turn first."""
    jitter = normal(seed, "variant", np.arange(len(outward)))
    early = _patches(outward, seed, "turning") + outward[:, 2] + 0.8 * jitter
    by_lead = np.argsort(np.arange(VARIANTS) * GOLDEN % 1)
    return ints(by_lead[np.argsort(np.argsort(early)) * VARIANTS // len(early)])


def _tints(light: Light, dryness: Floats, foliage: Foliage, seed: int) -> Floats:
    """Leaves in the sun are lighter and yellower than those in the shade."""
    outward = light.outward
    sun = np.linalg.norm(outward, axis=1) - 0.8 + 0.15 * outward[:, 2] + 0.75 * light.opening[:, 2]
    sun += 0.2 * _patches(outward, seed, "tint")
    draws = normal(seed, "shoot tint", np.arange(len(sun))[:, None], np.arange(2))
    shade = (sun[:, None] + 0.25 * draws[:, :1]) * [0.9, 0.65, 0.2] + 0.14 * draws[:, 1:]
    return floats(np.exp(foliage.colour_variation * shade) * seasons.withered(foliage, dryness))


def seated(
    skeleton: Skeleton,
    poses: Poses,
    count: int,
    shapes: list[Floats],
    foliage: Foliage,
    canopy: Canopy,
    seed: int,
) -> tuple[Ints, Floats]:
    """Rows and rotations that keep shoots apart. Those that a grammar has posed stray less."""
    cell = max(0.7 * foliage.leaf_size * float(poses.scale.mean()), FINEST_CELL)
    reach = float(np.linalg.norm(shapes[0], axis=1).max())
    cell, probes = float(np.clip(cell, reach / 40, reach / 5)), []
    for vertices in shapes:
        distance = np.linalg.norm(vertices, axis=1)
        probes.append(thinned(vertices[distance >= min(1.5 * cell, distance.max())], cell))
    pieces = np.arange(1, 4 * len(skeleton) - 3) / 4
    wood = skeleton.at(pieces, skeleton.position)
    stray = 0.75 * foliage.leaf_scatter if canopy.sites else min(0.4 + 0.6 * foliage.shoot_tilt, 1)
    search = Seating(
        cell, 12, 0.95 * stray, 0.4 * stray, tolerated=1, floor=0, ceiling=canopy.height
    )
    return seat(poses, count, probes, wood, search, key(seed, "seating"))
