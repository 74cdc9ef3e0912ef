"""Reads objects and shape keys over time without playing the user's scene.

Stepping that scene would rebuild every mesh in it for each frame, run its simulations and discard
unkeyed changes. An empty scene holds only what is read, so Blender evaluates just its dependencies.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats
from ...core.base.progress import Progress, Steps
from . import current

_SLICE = 0.2  # s. The scratch scene must be gone whenever the user gets a turn, and could save.
_FRAMES_AT_ONCE = 250


def sampling(
    objects: Sequence[Any], frames: Sequence[int], read: Callable[[int, Any], None]
) -> Steps[None]:
    """Call `read` at each frame with the index and the evaluated state of each object."""
    waiting = list(reversed(frames)) if objects else []
    while waiting:
        yield Progress("Reading the scene", 1 - len(waiting) / len(frames))
        with scratch_scene() as (scene, _), enabled(objects):
            for each in dict.fromkeys(objects):
                scene.collection.objects.link(each)
            _read_for_a_while(scene, objects, waiting, read)


@contextmanager
def enabled(objects: Sequence[Any]) -> Iterator[None]:
    """Blender does not evaluate what is disabled in viewports."""
    disabled = [each for each in objects if each.hide_viewport and not each.library]
    for each in disabled:
        each.hide_viewport = False
    try:
        yield
    finally:
        for each in disabled:
            each.hide_viewport = True


def placements(objects: Sequence[Any]) -> Steps[list[Floats]]:
    """World matrices at the scene's first frame. A hidden object's own is not kept up to date."""
    found: list[Floats] = []
    first = [current.scene().frame_start]
    yield from sampling(
        objects, first, lambda _, posed: found.append(np.array(posed.matrix_world, float))
    )
    return found


def _read_for_a_while(
    scene: Any, objects: Sequence[Any], waiting: list[int], read: Callable[[int, Any], None]
) -> None:
    deadline = time.monotonic() + _SLICE
    while waiting and time.monotonic() < deadline:
        scene.frame_set(waiting.pop())
        for index, each in enumerate(objects):
            read(index, each.evaluated_get(scene.view_layers[0].depsgraph))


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
