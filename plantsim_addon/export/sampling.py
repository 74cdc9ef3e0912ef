"""Shape-key values over time, read without playing the user's scene.

Stepping that scene would rebuild every mesh in it for each frame, run its simulations and throw
away unkeyed changes. Instead an empty scene holds one object whose properties are driven by the
keys, so Blender evaluates just what they depend on.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.errors import PlantSimError
from ...core.progress import Progress, Steps
from .. import current, records

LONGEST_CLIP = 25_000  # frames
_FRAMES_AT_ONCE = 250


@contextmanager
def scratch_scene() -> Iterator[tuple[Any, list[Any]]]:
    """An empty scene at the user's frame rate, and a list of datablocks to remove with it."""
    scene, render = bpy.data.scenes.new("PlantSim Scratch"), current.scene().render
    scene.render.fps, scene.render.fps_base = render.fps, render.fps_base
    made: list[Any] = []
    try:
        yield scene, made
    finally:
        bpy.data.scenes.remove(scene)
        bpy.data.batch_remove(made)


def shot_frames(plants: Sequence[Any] = ()) -> range:
    """The scene's frames and the one before, extended to whole loops of the longest wind."""
    scene = current.scene()
    length = scene.frame_end - scene.frame_start + 1
    reports = [records.report_of(plant) for plant in plants]
    loop = max((report["wind"]["loop_frames"] for report in reports if "wind" in report), default=1)
    length = -(-length // loop) * loop
    if length > LONGEST_CLIP:
        raise PlantSimError(
            f"{length:,} frames are too many to sample; shorten the scene to {LONGEST_CLIP:,}"
        )
    return range(scene.frame_start - 1, scene.frame_start + length)


def key_values(blocks: Sequence[Any], frames: range) -> Steps[Floats]:
    """(frames, blocks) as Blender evaluates them."""
    # The scratch scene must not outlive a yield, or the user could save it or undo past it.
    values = []
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        yield Progress("Sampling motion", start / len(frames))
        values.append(_sampled(blocks, frames[start : start + _FRAMES_AT_ONCE]))
    return np.concatenate(values)


def _sampled(blocks: Sequence[Any], frames: range) -> Floats:
    values = np.empty((len(frames), len(blocks)))
    with scratch_scene() as (scene, made):
        probe: Any = bpy.data.objects.new("Probe", None)
        made.append(probe)
        scene.collection.objects.link(probe)
        names = [str(index) for index in range(len(blocks))]
        for name, block in zip(names, blocks, strict=True):
            probe[name] = 0.0
            curve = (probe.animation_data or probe.animation_data_create()).drivers.new(
                f'["{name}"]'
            )
            curve.keyframe_points.clear()
            curve.driver.type = "SUM"
            target = curve.driver.variables.new().targets[0]
            target.id_type, target.id = "KEY", block.id_data
            target.data_path = block.path_from_id("value")
        for row, frame in enumerate(frames):
            scene.frame_set(frame)
            evaluated = probe.evaluated_get(scene.view_layers[0].depsgraph)
            values[row] = [evaluated[name] for name in names]
    return values
