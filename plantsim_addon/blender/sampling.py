"""Reads objects over time without playing the user's scene.

Stepping that scene would rebuild every mesh in it for each frame, run its simulations and discard
unkeyed changes. An empty scene holds only what is read, so Blender evaluates just its dependencies.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats, floats
from ...core.base.progress import Progress, Steps
from . import current
from .drivers import drivers_of

_SLICE = 0.2  # s. The scratch scene must be gone whenever the user gets a turn, and could save.


def sampling(
    objects: Sequence[Any],
    frames: Sequence[float],
    read: Callable[[int, Any], None],
    stand_ins: Callable[[Sequence[Any]], AbstractContextManager[Sequence[Any]]] = nullcontext,
) -> Steps[None]:
    """Call `read` at each frame with the index and the evaluated state of each object.

    `stand_ins` gives objects to read in their place, for a while.
    """
    waiting = list(reversed(frames)) if objects else []
    while waiting:
        yield Progress("Reading the scene", 1 - len(waiting) / len(frames))
        with stand_ins(objects) as shown, scratch_scene() as (scene, _), enabled(shown):
            for each in dict.fromkeys(shown):
                scene.collection.objects.link(each)
            _read_for_a_while(scene, shown, waiting, read)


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
    """World matrices at the first frame, in metres. A hidden object's own is not kept current."""
    found: list[Floats] = []
    first = [current.scene().frame_start]
    yield from sampling(
        objects, first, lambda _, posed: found.append(current.in_metres(posed.matrix_world))
    )
    return found


def travel(target: Any, frames: range) -> Steps[Floats | None]:
    """(frames, 4, 4) its world matrices in metres, or None if it stands still."""
    found: list[Floats] = []
    if _may_move(target):
        yield from sampling(
            [target], frames, lambda _, posed: found.append(current.in_metres(posed.matrix_world))
        )
    return floats(found) if found and np.ptp(found, axis=0).any() else None


def _may_move(target: Any) -> bool:
    data = target.animation_data
    is_keyed = data and (data.action or data.nla_tracks)
    is_driven = any(not each.data_path.startswith("modifiers") for each in drivers_of(target))
    is_held = target.constraints or target.rigid_body or target.parent_type != "OBJECT"
    return bool(is_keyed or is_driven or is_held or (target.parent and _may_move(target.parent)))


def _read_for_a_while(
    scene: Any, objects: Sequence[Any], waiting: list[float], read: Callable[[int, Any], None]
) -> None:
    deadline = time.monotonic() + _SLICE
    while waiting and time.monotonic() < deadline:
        frame, subframe = divmod(waiting.pop(), 1)
        scene.frame_set(int(frame), subframe=subframe)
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
