"""The Plant that a mesh stores, and what ties each vertex to it.

`plantsim_place` is a vertex's place on the skeleton, and `plantsim_rest` is where it grew.
Comparing that with where it is now reveals any transform that the user has applied to the mesh.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.base.arrays import Floats, floats, ints, singles, transformed
from ...core.base.errors import PlantSimError
from ...core.base.indices import means
from ...core.base.progress import Steps
from ...core.mesh import places
from ...core.mesh.plant_mesh import Layer, PlantMesh
from ...core.pipeline.format_1 import Remains, recover
from ...core.plant.organs import Shapes
from ...core.plant.plant import Plant
from ...core.plant.stored import packed, unpacked
from ..blender import checks, meshes
from . import foliage, records
from .frames import REST
from .skeletons import PLACE

JOINTS = "plantsim_joints"  # what format 1 stored instead


class Stored(NamedTuple):
    plant: Plant
    mesh: PlantMesh  # as the user has left it, but in the plant's own frame
    applied: Floats  # (4, 4) from that frame to the mesh's


def store(data: Any, plant: Plant, mesh: PlantMesh, *, with_plant: bool = True) -> None:
    """`mesh` is what `data` holds. Meshes that show parts of one plant store it only once."""
    if with_plant:
        data.pop(records.PLANT, None)  # Blender 4.3 garbles bytes that replace other bytes.
        data[records.PLANT] = packed(plant)
        data.pop(JOINTS, None)
    meshes.write(data, PLACE, "FLOAT_VECTOR", "POINT", places.encoded(plant.skeleton, mesh.place))
    rest = mesh[REST] if REST in mesh.layers else mesh.vertices
    meshes.write(data, REST, "FLOAT_VECTOR", "POINT", rest)


def keep(data: Any, stored: Stored) -> None:
    """Store a plant that was recovered, so that its ids last, and the places of new vertices."""
    store(data, stored.plant, stored.mesh, with_plant=not records.is_stored(data))


def applied_to(data: Any) -> Floats:
    """(4, 4) the transform that the user has applied to a plant's or a stand's mesh."""
    rest = data.attributes.get(REST)
    if not (rest and (rest.data_type, rest.domain) == ("FLOAT_VECTOR", "POINT")):
        return np.eye(4)
    now = np.nan_to_num(meshes.positions(data), posinf=0, neginf=0)
    return places.applied_transform(floats(meshes.read(data, REST)), now)


def shoot_size(target: Any) -> float:
    """The factor on `anchor_scale` with which its shoots are drawn."""
    if not foliage.follows_transforms(target):
        return 1.0
    return float(abs(np.linalg.det(applied_to(target.data))) ** (1 / 3))


def reading(target: Any) -> Steps[Stored]:
    """A plant object's, or else a message that says why it has none."""
    recipe, data = records.recipe_of(target), target.data
    if recipe.is_stand:
        raise PlantSimError(
            f"{target.name!r} is a stand; make some of its plants real and use those"
        )
    checks.require_object_mode(target)
    if not len(data.polygons):
        raise PlantSimError(f"{target.name!r} has no faces; regrow it")
    if records.is_stored(data):
        return read(data)
    mesh, applied, bearer = mesh_of(data), np.eye(4), ints([])
    if JOINTS in data:
        applied, bearer = _applied_in_format_1(data, mesh), ints(data[JOINTS]["bearer"])
    area = records.report_of(target).get("leaf_area_m2", 0.0)
    remains = Remains(recipe, shoots_of(foliage.shapes_of(target)), area, bearer)
    try:
        return Stored(*(yield from recover(_unapplied(mesh, applied), remains)), applied)
    except PlantSimError as error:
        raise PlantSimError(
            f"{target.name!r} was saved without its skeleton, and {error}; regrow it"
        ) from error


def plant_of(target: Any) -> Steps[tuple[Plant, Floats]]:
    """As `reading`, but quicker for leaving out the mesh."""
    if records.is_stored(target.data) and not records.recipe_of(target).is_stand:
        return unpacked(target.data[records.PLANT]), applied_to(target.data)
    plant, _, applied = yield from reading(target)
    return plant, applied


def read(data: Any, plant: Plant | None = None) -> Stored:
    """Of a mesh that stores a plant, or that shows a part of the given one."""
    plant, mesh = plant or unpacked(data[records.PLANT]), mesh_of(data)
    place, rest = (mesh.layers.get(name, ("", "", None)) for name in (PLACE, REST))
    if place[:2] == ("FLOAT_VECTOR", "POINT"):
        mesh = replace(mesh, place=places.decoded(plant.skeleton, singles(mesh[PLACE])))
        if places.has_other_feet(singles(mesh[PLACE]), mesh.place):
            raise PlantSimError(
                f"mesh {data.name!r} was joined with a plant whose skeleton is gone; "
                "separate or delete that part, and add the plant again"
            )
        del mesh.layers[PLACE]
    require_finite(data, mesh.vertices)
    applied, known = np.eye(4), ~np.isnan(mesh.place)
    if rest[:2] == ("FLOAT_VECTOR", "POINT"):
        applied = places.applied_transform(floats(mesh[REST][known]), floats(mesh.vertices[known]))
    return Stored(plant, places.completed(plant.skeleton, _unapplied(mesh, applied)), applied)


def require_finite(data: Any, vertices: ArrayLike) -> None:
    if not np.isfinite(vertices).all():
        raise PlantSimError(f"mesh {data.name!r} has coordinates that are not finite")


def mesh_of(data: Any) -> PlantMesh:
    """With no place for any vertex yet."""
    vertices = singles(meshes.positions(data))
    corners = meshes.read(data, ".corner_vert") if len(data.loops) else ints([])
    layers = {name: Layer(*each) for name, each in meshes.read_layers(data).items()}
    place = np.full(len(vertices), np.nan)
    return PlantMesh(vertices, place, meshes.face_offsets(data), corners, layers)


def shoots_of(collection: Any) -> Shapes:
    """A shoot that draws nothing keeps its number, as a speck."""
    speck = Shapes.single(1e-4 * np.eye(3), [[0, 1, 2]], instanced=True)
    return Shapes.joined([Shapes.none(), *(s or speck for s in foliage.read_shapes(collection))])


def _unapplied(mesh: PlantMesh, applied: Floats) -> PlantMesh:
    if np.array_equal(applied, np.eye(4)):
        return mesh
    return replace(mesh, vertices=singles(transformed(np.linalg.inv(applied), mesh.vertices)))


def _applied_in_format_1(data: Any, mesh: PlantMesh) -> Floats:
    """It stored the mean of the first corners of each organ's faces."""
    then, organ = floats(data[JOINTS]["centre"]).reshape(-1, 3), mesh.get("organ_id", "FACE")
    known = (organ >= 0) & (organ < len(then))
    ids, member = np.unique(organ[known], return_inverse=True)
    corners = mesh.vertices[mesh.corners[mesh.face_start[:-1][known]]]
    return places.applied_transform(then[ids], means(member, corners)) if len(ids) else np.eye(4)
