"""A plant object as triangles with baked materials."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.base.arrays import Singles, floats, ints, singles
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.encode.gltf.parts import (
    Anchors,
    Drawn,
    Part,
    Triangles,
    part_with_few_seams,
    shoot_part,
)
from ...core.mesh.assemble import anchor_frames, with_arms
from ..blender import meshes
from ..plant import foliage, storage
from .textures import Swatches, reads_colour


def reading(plant: Any, swatches: Swatches, *, has_shoots: bool) -> Steps[Drawn]:
    mesh = _triangles(plant.data)
    girth = attribute(plant.data, "girth", ("FLOAT", "POINT"), np.zeros(len(mesh.positions)))
    collection = foliage.shapes_of(plant)
    role = attribute(plant.data, "anchor", ("INT", "POINT"), np.zeros(0))
    joint = ints(np.flatnonzero(role[:-2] > 0))
    if len(joint):  # The user may have shrunk or collapsed an anchor, which then shows nothing.
        is_open = anchor_frames(floats(mesh.positions[with_arms(joint)]))[:, :, 2].any(axis=1)
        joint = joint[is_open & (meshes.read(plant.data, "anchor_scale")[joint] > 0)]
    shoots, anchors = list[list[Part]](), Anchors(ints([]), ints([]), np.zeros(0))
    if has_shoots and collection and collection.objects and len(joint):
        owners = sorted(collection.objects, key=lambda owner: str(owner.name))
        for owner in owners:
            if owner.type != "MESH" or not len(owner.data.polygons):
                raise PlantSimError(f"the shoot {owner.name!r} of {plant.name!r} has no faces")
        scale = floats(meshes.read(plant.data, "anchor_scale")[joint]) * storage.shoot_size(plant)
        anchors = Anchors(joint, ints((role[joint] - 1) % len(owners)), scale)
        tint = mesh.colour[joint].mean(axis=0)
        shoots = yield from within(_shoots(owners, tint, swatches), 0, 0.2)
    surface = yield from within(_surface(plant, mesh, girth, swatches), 0.2, 1)
    if not (surface or shoots):
        raise PlantSimError(f"{plant.name!r} has no faces to export")
    return Drawn(mesh, girth > 0, surface, shoots, anchors)


def materials(owner: Any) -> list[Any]:
    return [slot.material for slot in owner.material_slots] or [None]


def attribute(data: Any, name: str, kind: tuple[str, str], absent: Any) -> Any:
    """An attribute's values, or `absent` if the user has removed it or changed its kind."""
    layer = data.attributes.get(name)
    return meshes.read(data, name) if layer and (layer.data_type, layer.domain) == kind else absent


def _triangles(data: Any) -> Triangles:
    count, (corners, face) = len(data.vertices), meshes.triangles(data)
    normals, loops = np.empty((count, 3), np.float32), np.empty_like(corners)
    data.vertex_normals.foreach_get("vector", normals.ravel())
    data.loop_triangles.foreach_get("loops", loops.ravel())
    uv_name = next((layer.name for layer in data.uv_layers if layer.active_render), "")
    uv = attribute(data, uv_name, ("FLOAT2", "CORNER"), np.zeros((len(data.loops), 2)))
    colour = attribute(data, "colour", ("FLOAT_COLOR", "POINT"), np.ones((count, 4)))
    slot = attribute(data, "material_index", ("INT", "FACE"), np.zeros(len(data.polygons)))
    return Triangles(
        positions=singles(meshes.positions(data)),
        normals=normals,
        colour=singles(colour[:, :3]),
        corners=corners,
        uv=singles(uv[loops]),
        slot=ints(slot[face].clip(0, max(len(data.materials) - 1, 0))),
    )


def _as_seen_by(material: Any, mesh: Triangles) -> Triangles:
    """A material that does not read the vertices' colour must not be darkened by it."""
    return mesh if reads_colour(material) else mesh._replace(colour=np.ones_like(mesh.colour))


def _surface(plant: Any, mesh: Triangles, girth: Singles, swatches: Swatches) -> Steps[list[Part]]:
    parts = []
    for slot in np.unique(mesh.slot):
        material, chosen = materials(plant)[slot], mesh.slot == slot
        seen = _as_seen_by(material, mesh)
        if material and material.node_tree and girth[mesh.corners[chosen]].all():
            parts += yield from swatches.bark_parts(material, seen, chosen, girth)
        else:
            look = yield from swatches.organ_look(material, seen.colour[mesh.corners[chosen, 0]])
            parts.append(part_with_few_seams(seen, chosen, look))
    return parts


def _shoots(owners: Sequence[Any], tint: Singles, swatches: Swatches) -> Steps[list[list[Part]]]:
    looks, shoots = {}, []
    for owner in owners:
        shape, parts = _triangles(owner.data), []
        for slot in np.unique(shape.slot):
            material, chosen = materials(owner)[slot], shape.slot == slot
            seen = _as_seen_by(material, shape)
            if material not in looks:
                colours = seen.colour[shape.corners[chosen, 0]] * tint
                looks[material] = yield from swatches.organ_look(material, colours)
            parts.append(shoot_part(seen, chosen, looks[material]))
        shoots.append(parts)
    return shoots
