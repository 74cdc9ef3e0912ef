"""A plant as one mesh object: creating it, and replacing its mesh when it is regrown."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import ints
from ...core.base.randomness import uniform
from ...core.mesh.assemble import PlantMesh
from ...core.mesh.edges import edges_of
from ...core.mesh.parameters import BarkMaterial
from ...core.plant.plant import Plant
from ...core.plant.properties import UserMaterial
from ..blender import current, meshes
from ..materials import library
from . import edits, foliage, joints

# The materials that came with a leaf or twig object, as opposed to those the user put in a slot.
_FROM_SOURCES = "plantsim_source_materials"
_SAMPLE = 2000  # triangles


def prepare() -> None:
    """Load the kernel that writing needs. A job that misses one starts again, even if half done."""
    edges_of(ints([0]), ints([]), 0)


def create(name: str, plant: Plant, mesh: PlantMesh) -> Any:
    """A new object in the active collection."""
    data, shapes = _editable_data(
        name, plant, mesh, [library.material_for(f) for f in plant.surface_materials]
    )
    made: Any = bpy.data.objects.new(name, data)
    foliage.show(made, shapes)
    current.collection().objects.link(made)
    return made


def replace(target: Any, plant: Plant, mesh: PlantMesh) -> None:
    """Give an object and its linked copies a new mesh, keeping materials that the user assigned."""
    old = target.data
    previous = list(old.materials)
    assigned = [
        None if material and material.name in old.get(_FROM_SOURCES, ()) else material
        for material in previous
    ]
    materials = [
        library.material_for(surface_material, assigned[slot] if slot < len(assigned) else None)
        for slot, surface_material in enumerate(plant.surface_materials)
    ]
    materials += [m for m in assigned[len(materials) :] if m and not library.is_generated(m)]

    data, shapes = _editable_data(old.name, plant, mesh, materials)
    swap_mesh(old, data)
    for copy in users_of(data):
        foliage.show(copy, shapes)
    library.release(previous)


def swap_mesh(old: Any, data: Any) -> None:
    """Put `data` wherever the `old` mesh is, with its name and the user's custom properties."""
    name = old.name
    for key, value in old.items():
        if key not in data:
            data[key] = value
    old.user_remap(data)
    bpy.data.meshes.remove(old)
    data.name = name


def users_of(data: Any) -> list[Any]:
    return [each for each in bpy.data.objects if each.data == data]


def _editable_data(
    name: str, plant: Plant, mesh: PlantMesh, materials: list[Any]
) -> tuple[Any, Any]:
    data, shapes = new_data(name, plant, mesh, materials)
    data[_FROM_SOURCES] = {
        f.material: True for f in plant.surface_materials if isinstance(f, UserMaterial)
    }
    joints.store(data, plant, mesh)
    edits.mark_as_grown(data)
    return data, shapes


def new_data(name: str, plant: Plant, mesh: PlantMesh, materials: list[Any]) -> tuple[Any, Any]:
    """The mesh, and the collection of its instanced shapes or None."""
    surface = mesh.surface
    edges = edges_of(surface.face_start, surface.corners, len(surface.vertices))
    data = meshes.new_mesh(name, surface.vertices, surface.face_start, surface.corners, edges)
    meshes.paint(data, surface.colour, surface.uv, surface.face_slot, materials)
    meshes.write(data, "plant_id", "INT", "FACE", mesh.face_plant)
    meshes.write(data, "tiller_id", "INT", "FACE", mesh.face_tiller)
    meshes.write(data, "organ_id", "INT", "FACE", surface.face_organ)
    meshes.write(data, "organ_kind", "INT", "FACE", mesh.face_kind)
    if len(mesh.caps):
        flat = np.bincount(mesh.caps, minlength=len(surface.face_organ))
        meshes.write(data, "sharp_face", "BOOLEAN", "FACE", flat)
    if len(surface.girth):
        beyond_bark = (0, len(surface.vertices) - len(surface.girth))
        grain = np.pad(surface.grain, (beyond_bark, (0, 0)))
        meshes.write(data, "grain", "FLOAT_VECTOR", "POINT", grain)
        meshes.write(data, "girth", "FLOAT", "POINT", np.pad(surface.girth, beyond_bark))
    shapes = None
    if len(mesh.anchored):
        foliage.write_anchors(data, plant, mesh)
        shapes = foliage.new_shapes(plant, materials)
    for slot, colour in _typical_colours(plant).items():
        library.show_as(materials[slot], colour)
    return data, shapes


def _typical_colours(plant: Plant) -> dict[int, Any]:
    """By material slot, from a sample of the organs' triangles."""
    shapes, organs, typical = plant.shapes, plant.organs, {}
    if len(organs):
        row = np.linspace(0, len(organs) - 1, _SAMPLE).astype(int)
        shape = organs.shape[row]
        along = uniform(0, "typical", np.arange(_SAMPLE)) * np.diff(shapes.triangle_start)[shape]
        triangle = shapes.triangle_start[shape] + along.astype(int)
        vertex = shapes.vertex_start[shape] + shapes.triangles[triangle, 0]
        colour, slot = shapes.colour[vertex] * organs.tint[row], shapes.slot[triangle]
        typical = {int(each): colour[slot == each].mean(axis=0) for each in np.unique(slot)}
    for index, surface_material in enumerate(plant.surface_materials):
        if isinstance(surface_material, BarkMaterial):
            typical[index] = surface_material.bark_colour
    return typical
