"""The few real plants that a stand's instances show, each at several levels of detail."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..air.parameters import WindParameters
from ..base.arrays import Floats, Ints, floats, gather, ints, singles
from ..base.progress import Progress, Steps
from ..encode.wind.branch_motion import BranchMotion, bake_branch_motion
from ..mechanics.modes import main_mode
from ..mesh.assemble import PlantMesh, assemble
from ..mesh.bark.meshing import STEM_BUDGET, mesh_bark
from ..mesh.surface import Surface
from ..pipeline.plants import Built
from ..pipeline.recipe import Recipe
from ..plant.organs import OrganKind, Organs, Shapes
from ..plant.plant import Plant
from .drilling import TILES, Tiling
from .flakes import FLAKE, flaked_organs, flaked_shapes

TREE_DETAIL = 20_000  # vertices
_KEYS = 12
_VIEWPORT_FLAKES, _RENDER_FLAKES, _DISTANT_FLAKES = 2500, 70_000, 300
_DISTANT_BARK = 400  # vertices
_LEAFY, _GRASSY = 1.6, 14.0  # the slenderness of flakes
_CLUMPING = 0.6  # Leaves hide each other, so a crown blocks less than scattered leaves would.
# The plot's own bake shelters its lower leaves, so a tile is sheltered only as its ears are.
_EAR_LEVEL = 0.9  # of its height
MOST_SHEAR = 0.7  # m for each metre of height, in any wind


class Build(NamedTuple):
    """What a stand needs to know of a prototype. Sizes are in metres, at scale 1."""

    height: float
    radius: float  # of the crown, on average
    reach: float  # from the axis, of the farthest leaf in the strongest wind
    drag_height: float
    porosity: float
    frequency: float  # Hz
    damping: float
    lean: float  # m for each metre of height, at the baked speed
    drag_power: float  # of the wind speed


@dataclass(frozen=True, eq=False)
class Prototype:
    name: str
    recipe: Recipe  # of the plant that takes an instance's place when it is made real
    plant: Plant
    mesh: PlantMesh  # with flakes for the viewport beside the anchors of any instanced organs
    flaked: Shapes | None  # for the anchors, in renders beyond the nearest trees
    distant: PlantMesh  # static and very coarse
    motion: BranchMotion | None
    moved: Ints | None  # the vertices of the bake that the mesh holds, if not all
    build: Build


def tree_prototype(
    name: str, whole: Recipe, built: Built, wind: WindParameters, fps: float
) -> Steps[Prototype]:
    plant = built.plant
    leafy = ints(np.flatnonzero(plant.shapes.instanced[plant.organs.shape]))
    near, flaked = built.bark, None
    stems = int((plant.skeleton.parent < 0).sum())
    far = mesh_bark(plant.skeleton, _DISTANT_BARK + STEM_BUDGET * stems, welded=False)
    if len(leafy):
        near = near.joined(flaked_organs(plant, leafy, _VIEWPORT_FLAKES, _LEAFY))
        flaked = flaked_shapes(plant, _RENDER_FLAKES, _LEAFY)
    if len(plant.organs):
        every = ints(np.arange(len(plant.organs)))
        far = far.joined(flaked_organs(plant, every, _DISTANT_FLAKES, _LEAFY))
    mesh = _labelled(assemble(plant, near))
    motion = yield from _motion(plant, mesh, wind, whole.seed, fps)

    points = floats(mesh.surface.vertices)
    height = built.measures["height_m"]
    # A bare pole has no crown, and still takes room.
    radius = max(built.measures["crown_width_m"] / 2, float(plant.skeleton.radius.max()))
    build = _build(plant, points, height, radius, motion, wind)
    return Prototype(name, whole, plant, mesh, flaked, _bare(plant, far), motion, None, build)


def tile_prototypes(
    whole: Recipe, built: Built, tiling: Tiling, wind: WindParameters, fps: float
) -> Steps[list[Prototype]]:
    plant, mesh = built.plant, built.mesh
    motion = yield from _motion(plant, mesh, wind, whole.seed, fps)
    tile_of_organ = tiling.tile_of(plant.organs.plant_id)
    height = float(np.percentile(mesh.surface.vertices[:, 2], 99))
    radius = math.sqrt(tiling.size.prod() / math.pi)
    plot = _build(plant, floats(mesh.surface.vertices), height, TILES * radius, motion, wind)
    tiles = []
    for tile, centre in enumerate(tiling.centre(ints(np.arange(TILES**2)))):
        yield Progress("Cutting tiles", 1)
        held = ints(np.flatnonzero(tile_of_organ[mesh.vertex_organ] == tile))
        own = _part(mesh, held, centre)
        rows = ints(np.flatnonzero(tile_of_organ == tile))
        far = flaked_organs(plant, rows, _DISTANT_FLAKES // 3, _GRASSY)
        distant = _bare(plant, replace(far, vertices=singles(far.vertices - centre)))
        build = plot._replace(
            radius=radius,
            reach=_reach(floats(own.surface.vertices), height),
            drag_height=_EAR_LEVEL * height,
            porosity=plot.porosity ** (1 / TILES),
        )
        tiles.append(Prototype("Wheat", whole, plant, own, None, distant, motion, held, build))
    return tiles


def _motion(
    plant: Plant, mesh: PlantMesh, wind: WindParameters, seed: int, fps: float
) -> Steps[BranchMotion | None]:
    if not wind.wind:
        return None
    return (yield from bake_branch_motion(plant, mesh, wind, seed, fps, _KEYS))


def _build(
    plant: Plant,
    points: Floats,
    height: float,
    radius: float,
    motion: BranchMotion | None,
    wind: WindParameters,
) -> Build:
    skeleton, organs = plant.skeleton, plant.organs
    wood = 2 * skeleton.radius * skeleton.segment_length
    area = np.concatenate([wood, organs.area * _CLUMPING / 2])
    level = np.concatenate([skeleton.position[:, 2], organs.origin[:, 2]])
    if motion:
        frequency, damping = motion.report["frequency_hz"], motion.report["damping_ratio"]
    else:
        frequency, damping = main_mode(plant, wind)
    return Build(
        height=height,
        radius=radius,
        reach=_reach(points, height),
        drag_height=float(np.average(level, weights=area)),
        porosity=math.exp(-min(area.sum() / (2 * radius * height), 20)),
        frequency=frequency,
        damping=damping,
        lean=motion.lean if motion else 0.0,
        drag_power=motion.power if motion else 2.0,
    )


def _reach(points: Floats, height: float) -> float:
    return float(np.linalg.norm(points[:, :2], axis=1).max()) + MOST_SHEAR * height


def _bare(plant: Plant, surface: Surface) -> PlantMesh:
    return _labelled(assemble(replace(plant, organs=Organs.of(0)), surface))


def _labelled(mesh: PlantMesh) -> PlantMesh:
    kind = np.where(mesh.surface.face_organ == FLAKE, OrganKind.LEAF, mesh.face_kind)
    return replace(mesh, face_kind=ints(kind))


def _part(mesh: PlantMesh, vertices: Ints, origin: Floats) -> PlantMesh:
    """The faces on these vertices, seen from `origin`. They must be whole organs."""
    surface = mesh.surface
    number = np.full(len(surface.vertices), -1, np.int32)
    number[vertices] = np.arange(len(vertices))
    faces = ints(np.flatnonzero(number[surface.corners[surface.face_start[:-1]]] >= 0))
    corners, face_start = gather(surface.face_start, faces)
    part = Surface(
        vertices=singles(surface.vertices[vertices] - origin),
        place=surface.place[vertices],
        colour=surface.colour[vertices],
        face_start=face_start,
        corners=number[surface.corners[corners]],
        uv=surface.uv[corners],
        face_organ=surface.face_organ[faces],
        face_slot=surface.face_slot[faces],
    )
    return replace(
        mesh,
        surface=part,
        vertex_organ=mesh.vertex_organ[vertices],
        face_kind=mesh.face_kind[faces],
        face_plant=mesh.face_plant[faces],
        face_tiller=mesh.face_tiller[faces],
    )
