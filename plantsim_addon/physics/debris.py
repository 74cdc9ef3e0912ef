"""Thrown bodies as keyframes, on a stone or on a copy of the user's object."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from ...core.base import randomness
from ...core.base.arrays import floats, unit
from ...core.motion.effects.debris import Debris
from ..blender import current, meshes
from ..blender.curves import keyframe_vector
from ..blender.nodes import Graph, Value
from ..materials.library import shaded
from . import bakes

_FACETS = 22  # planes that chip a ball into a stone


def show(debris: Debris, collection: Any, models: Sequence[Any], first_frame: int) -> None:
    """`models` has an object, or None for a stone, for each throw."""
    material = shaded("Stone", _stone) if None in models else None
    for index, (throw, model) in enumerate(zip(debris.throws, models, strict=True)):
        path = floats([positions[index] for positions in debris.positions])
        turns: Any = [Quaternion(turns[index]) for turns in debris.turns]
        if model is None:
            made: Any = bpy.data.objects.new("Stone", _new_stone(index, throw.radius, material))
        else:
            made = _detached_copy(model)
            # It keeps its place within the ball, and so tumbles about the ball's centre.
            location, turn, made.scale = Matrix(
                current.in_metres(model.matrix_world).tolist()
            ).decompose()
            arm = floats(location[:]) - path[0]
            path += [floats(each.to_matrix()) @ arm for each in turns]
            turns = [each @ turn for each in turns]
        made.rotation_mode = "QUATERNION"
        keyframe_vector(made, "location", first_frame, path)
        keyframe_vector(made, "rotation_quaternion", first_frame, floats(turns))
        collection.objects.link(made)


def _detached_copy(model: Any) -> Any:
    made = model.copy()
    made.name, made.parent = f"{model.name} Thrown", None
    bakes.restore(made)  # or it would be mistaken for an original that another bake hides
    made.hide_viewport = made.hide_render = False
    made.animation_data_clear()
    made.constraints.clear()
    made.delta_location, made.delta_scale = (0, 0, 0), (1, 1, 1)
    made.delta_rotation_quaternion = (1, 0, 0, 0)
    return made


def _new_stone(number: int, radius: float, material: Any) -> Any:
    data: Any = bpy.data.meshes.new("Stone")
    ball = bmesh.new()
    bmesh.ops.create_icosphere(ball, subdivisions=4, radius=1)
    ball.to_mesh(data)
    ball.free()
    outward, facet = meshes.positions(data), np.arange(_FACETS)
    normal = unit(randomness.normal(number, "stone facets", facet[:, None], range(3)))
    distance = 0.8 + 0.25 * randomness.uniform(number, "stone depths", facet)
    nearness = np.maximum(outward @ normal.T / distance, 0.8)
    reach = (nearness**40).sum(axis=1) ** (-1 / 40)  # the nearest plane, with worn edges
    meshes.write(
        data, "position", "FLOAT_VECTOR", "POINT", outward * (1.1 * radius * reach[:, None])
    )
    data.shade_smooth()
    data.materials.append(material)
    material.diffuse_color = (0.25, 0.24, 0.22, 1)
    return data


def _stone(graph: Graph) -> Value:
    grit = graph.noise(graph.node("ShaderNodeTexCoord")["Generated"], 7.0, 6.0, Roughness=0.75)
    return graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=graph.mix(
            graph.smoothstep(grit, 0.3, 0.7), (0.1, 0.095, 0.085), (0.3, 0.28, 0.25)
        ),
        Roughness=0.85,
        Normal=graph.node("ShaderNodeBump", Height=grit, Distance=0.01)[0],
    )[0]
