"""A plant's motion as the scene shows it, read from a copy that has no other modifiers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Ints, Singles, ints
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps
from ...core.encode.clips import clip_of
from ...core.encode.gltf.morphs import Clip
from ..blender import meshes
from ..blender.sampling import sampling
from ..physics import bending
from ..plant import foliage, own_keys
from ..wind import modifier


def reading(
    plant: Any, frames: range, tolerance: float, *, own_shape_keys: bool
) -> Steps[Clip | None]:
    """None if nothing moves it. `tolerance` is the RMS error, as a share of its sway."""
    if not (plant.data.shape_keys or _movers(plant)):
        return None
    rest, role = meshes.positions(plant.data), plant.data.attributes.get("anchor")
    has_anchors = role and role.domain == "POINT"
    joints = ints(np.flatnonzero(meshes.read(plant.data, "anchor")[:-2] > 0) if has_anchors else [])

    @contextmanager
    def stand_ins(_: Sequence[Any]) -> Iterator[list[Any]]:
        copy, keys = plant.copy(), plant.data.shape_keys
        foliage.show(copy, None)
        for other in set(copy.modifiers) - set(_movers(copy)):
            copy.modifiers.remove(other)
        copy.show_only_shape_key = False
        winds = own_keys.wind_keys(plant)
        blocks = keys.key_blocks[1:] if keys and not own_shape_keys else []
        muted = [block for block in blocks if not block.mute and block not in winds]
        for block in muted:
            block.mute = True
        try:
            yield [copy]
        finally:
            for block in muted:
                block.mute = False
            bpy.data.objects.remove(copy)

    def play(chosen: Ints, take: Callable[[Singles], None]) -> Steps[None]:
        def read(_: int, posed: Any) -> None:
            if len(posed.data.vertices) != len(rest):
                raise PlantSimError(
                    f"{plant.name!r} was edited while its motion was read; try again"
                )
            take(meshes.read(posed.data, "position"))

        return sampling([plant], [frames[each] for each in chosen], read, stand_ins)

    clip = yield from clip_of(play, len(frames), rest, joints, tolerance)
    return clip if clip.moves() else None


def _movers(target: Any) -> list[Any]:
    return [each for each in (modifier.of(target), bending.of(target)) if each]
