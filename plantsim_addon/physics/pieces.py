"""Objects for the pieces of a plant: copies of its object, each with a part of its mesh."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.base.arrays import Floats, floats, singles
from ...core.base.progress import Progress, Steps
from ...core.encode.takes.bodies import Body
from ...core.mesh.parameters import EndGrainMaterial
from ...core.mesh.splitting import Split
from ..blender import meshes
from ..blender.curves import continuous, keyframe, keyframe_vector
from ..materials import library
from ..plant import foliage
from . import bakes


def new_piece(source: Any, name: str, mesh: Split, origin: Floats) -> Any:
    """An unlinked object with the source's modifiers and settings, and none of its placing."""
    piece = source.copy()
    piece.name, piece.data = name, _new_data(source.data, name, mesh, origin)
    bakes.restore(piece)
    piece.animation_data_clear()
    piece.constraints.clear()
    piece.parent, piece.rotation_mode, piece.show_only_shape_key = None, "QUATERNION", False
    piece.delta_location, piece.delta_scale = (0, 0, 0), (1, 1, 1)
    piece.delta_rotation_quaternion = (1, 0, 0, 0)
    _copy_groups(source, piece, mesh)
    if "anchor" in piece.data.attributes and not meshes.read(piece.data, "anchor").any():
        foliage.show(piece, None)
    return piece


def remove(piece: Any) -> None:
    """Remove a piece that has no keys, if there is one, with all that was made for it."""
    if piece is not None:
        materials = piece.data.materials[:]
        bpy.data.batch_remove([piece, piece.data])
        library.release(materials)


def baked_piece(source: Any, name: str, body: Body, first_frame: int) -> Steps[Any]:
    """A piece that moves as `body` does."""
    piece = new_piece(source, name, body.mesh, body.origin)
    turns = continuous(floats([Matrix(each).to_quaternion()[:] for each in body.rotation.tolist()]))
    piece.location, piece.rotation_quaternion, piece.scale = body.location[0], turns[0], body.scale
    if body.loose_from is not None:
        keyframe_vector(piece, "location", first_frame, body.location)
        keyframe_vector(piece, "rotation_quaternion", first_frame, turns)

    rest, weights = singles(body.mesh.polygons.vertices - body.origin), body.weights
    for index, offsets in enumerate(body.offsets()):
        yield Progress("Writing", index / weights.shape[1])
        if index == 0:
            piece.shape_key_add(name="Basis", from_mix=False)
        key = piece.shape_key_add(name=f"Bend {index + 1}", from_mix=False)
        key.points.foreach_set("co", (rest + offsets).ravel())
        key.slider_min, key.slider_max, key.value = -10, 10, weights[0, index]
        keyframe(key.id_data, key.path_from_id("value"), 0, first_frame, weights[:, index])
    return piece


def _new_data(old: Any, name: str, mesh: Split, origin: Floats) -> Any:
    vertices, _, face_start, corners = mesh.polygons
    data = meshes.new_mesh(name, vertices - origin, face_start, corners)
    for material in old.materials:
        data.materials.append(material)

    def read(attribute: str, count: int) -> Any:
        return meshes.read(old, attribute) if attribute in old.attributes else np.zeros(count, int)

    girth = mesh.vertex_source.of(read("girth", len(old.vertices)))
    end_grain = mesh.is_cap & (girth[corners[face_start[:-1]]] > 0)
    for layer in old.uv_layers:
        data.uv_layers.new(name=layer.name, do_init=False).active_render = layer.active_render
    for layer in old.attributes:
        if layer.name.startswith(".") or layer.name == "position":
            continue
        if layer.data_type in meshes.LAYERS and layer.domain != "EDGE":
            values = meshes.read(old, layer.name)
            if layer.name in old.uv_layers:
                values = mesh.uv(values, end_grain)
            elif layer.domain == "FACE":
                values = values[mesh.face_source]
            else:
                mix = mesh.vertex_source if layer.domain == "POINT" else mesh.corner_source
                values = mix.of(values)
            meshes.write(data, layer.name, layer.data_type, layer.domain, values)
    for role in ("active_color_name", "default_color_name"):
        setattr(data.color_attributes, role, getattr(old.color_attributes, role))
    data.use_auto_texspace, data.texspace_size = False, old.texspace_size
    data.texspace_location = np.subtract(old.texspace_location, origin)

    if mesh.is_cap.any():
        flat = read("sharp_face", len(old.polygons))[mesh.face_source] | mesh.is_cap
        meshes.write(data, "sharp_face", "BOOLEAN", "FACE", flat)
    if end_grain.any():
        slot = read("material_index", len(old.polygons))[mesh.face_source]
        slot[end_grain] = len(data.materials)
        data.materials.append(library.reused(EndGrainMaterial(), old.materials))
        meshes.write(data, "material_index", "INT", "FACE", slot)
        meshes.write(data, "girth", "FLOAT", "POINT", girth * (1 - mesh.pith))
    return data


def _copy_groups(source: Any, piece: Any, mesh: Split) -> None:
    """Vertex groups have no bulk access, but the user's modifiers may need them."""
    groups = [piece.vertex_groups.new(name=group.name) for group in source.vertex_groups]
    vertices = source.data.vertices
    for new, old in enumerate(mesh.vertex_source.first.tolist() if groups else ()):
        for member in vertices[old].groups:
            groups[member.group].add([new], member.weight, "REPLACE")
