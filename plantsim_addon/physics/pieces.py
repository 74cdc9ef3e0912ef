"""Objects for the pieces of a plant: copies of its object, each with a part of its mesh."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.base.arrays import Floats, floats
from ...core.base.progress import Steps
from ...core.encode.takes.bodies import Body
from ...core.mesh.splitting import Split
from ..blender import meshes
from ..blender.curves import continuous, keyframe_vector
from ..materials import library
from ..plant import foliage, plant_object, timelapse
from ..plant.frames import REST
from ..wind import modifier
from . import bakes, bending
from .subjects import Subject


def new_piece(plant: Subject, name: str, cut: Split, origin: Floats) -> Any:
    """An unlinked object with the source's modifiers and settings, and none of its placing."""
    source, old = plant.source, plant.source.data
    mesh = plant.mesh.through(cut, plant_object.end_grain_slot(old))
    data = plant_object.cut_data(old, name, mesh, np.array(Matrix.Translation((-origin).tolist())))
    meshes.write(data, REST, "FLOAT_VECTOR", "POINT", meshes.positions(data))
    data.use_auto_texspace, data.texspace_size = False, old.texspace_size
    data.texspace_location = np.subtract(old.texspace_location, origin)
    piece = source.copy()
    piece.name, piece.data = name, data
    bakes.restore(piece)
    modifier.detach(piece)
    timelapse.detach(piece)
    piece.animation_data_clear()
    foliage.follow_season(piece, source)
    piece.constraints.clear()
    piece.parent, piece.rotation_mode, piece.show_only_shape_key = None, "QUATERNION", False
    piece.delta_location, piece.delta_scale = (0, 0, 0), (1, 1, 1)
    piece.delta_rotation_quaternion = (1, 0, 0, 0)
    meshes.write_groups(piece, meshes.read_groups(source), cut.vertex_source.first)
    if "anchor" in piece.data.attributes and not meshes.read(piece.data, "anchor").any():
        foliage.show(piece, None)
    return piece


def remove(piece: Any) -> None:
    """Remove a piece that has no keys, if there is one, with all that was made for it."""
    if piece is not None:
        materials = piece.data.materials[:]
        bpy.data.batch_remove([piece, piece.data])
        library.release(materials)


def baked_piece(plant: Subject, name: str, body: Body, first_frame: int) -> Steps[Any]:
    """A piece that moves as `body` does."""
    piece = new_piece(plant, name, body.mesh, body.origin)
    turns = continuous(floats([Matrix(each).to_quaternion()[:] for each in body.rotation.tolist()]))
    piece.location, piece.rotation_quaternion, piece.scale = body.location[0], turns[0], body.scale
    if body.loose_from is not None or plant.specimen.travel is not None:
        keyframe_vector(piece, "location", first_frame, body.location)
        keyframe_vector(piece, "rotation_quaternion", first_frame, turns)

    if body.weights.shape[1]:
        yield from bending.adding(piece, body, first_frame)
    return piece
