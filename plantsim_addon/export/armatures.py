"""A rig as an armature with keyframes, and as vertex groups."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import floats, ints
from ...core.base.indices import grouped
from ...core.encode.game.rig import Bound, Rig
from ..blender import versions
from ..blender.curves import set_keys
from ..blender.sampling import scratch_scene

_WEIGHT_STEPS = 127  # Weights are set in bulk, for all the vertices that have the same.


def weigh(target: Any, rig: Rig, skin: Bound) -> None:
    groups = [
        target.vertex_groups.new(name=rig.bones.name(k)) for k in range(len(rig.bones.parent))
    ]
    steps = np.diff(np.round(np.cumsum(skin.weights, axis=1) * _WEIGHT_STEPS), axis=1, prepend=0)
    vertex = np.nonzero(steps)[0]
    keys, order, start = grouped(ints(skin.joints * (_WEIGHT_STEPS + 1) + steps)[steps > 0])
    for key, members in zip(keys.tolist(), np.split(vertex[order], start[1:-1]), strict=True):
        bone, step = divmod(key, _WEIGHT_STEPS + 1)
        groups[bone].add(members.tolist(), step / _WEIGHT_STEPS, "ADD")


def new_armature(name: str, rig: Rig, frames: range) -> Any:
    bones, made = rig.bones, bpy.data.objects.new(name, bpy.data.armatures.new(name))
    data: Any = made.data
    data.display_type = "STICK"
    with scratch_scene() as (scene, _):
        scene.collection.objects.link(made)
        layer = scene.view_layers[0]
        layer.objects.active = made
        with bpy.context.temp_override(
            scene=scene, view_layer=layer, active_object=made, object=made
        ):
            bpy.ops.object.mode_set(mode="EDIT")
            for number, parent in enumerate(bones.parent.tolist()):
                bone = data.edit_bones.new(bones.name(number))
                arm = bones.tails[number] - bones.heads[number]
                # Blender deletes a bone that has no length.
                arm = arm if np.linalg.norm(arm) > 1e-3 else floats([0, 0, 1e-3])
                bone.head, bone.tail = bones.heads[number], bones.heads[number] + arm
                bone.parent = data.edit_bones[bones.name(parent)] if number else None
            bpy.ops.object.mode_set(mode="OBJECT")

    turns, places = rig.in_parents()
    shifts = places - (bones.heads - bones.heads[bones.parent.clip(0)])
    times = np.linspace(frames[0], frames[-1], len(turns))
    for number in range(1, len(bones.parent)):
        axes = floats(data.bones[bones.name(number)].matrix_local.to_3x3())
        turn = np.c_[turns[:, number, 3], turns[:, number, :3] @ axes]
        for channel, track in (
            ("location", shifts[:, number] @ axes),
            ("rotation_quaternion", turn),
        ):
            for axis, values in enumerate(track.T):
                path = f'pose.bones["{bones.name(number)}"].{channel}'
                curve = versions.new_curve(made, path, axis)
                set_keys(curve, times, values)
                curve.modifiers.new("CYCLES")
    return made
