"""A plant's motion as the scene shows it, read from a copy that has no other modifiers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Ints, Singles, ints
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps
from ...core.encode.clips import clip_of
from ...core.encode.gltf.morphs import Clip
from ..blender import meshes, versions
from ..blender.sampling import sampling
from ..physics import bending
from ..plant import foliage, own_keys
from ..wind import modifier


def reading(
    plant: Any,
    frames: Sequence[float],
    tolerance: float,
    *,
    own_shape_keys: bool,
    shoots: bool = True,
) -> Steps[Clip | None]:
    """None if nothing moves it. Without `shoots`, their flutter is not followed.

    `tolerance` is the RMS error, as a share of its sway.
    """
    if not (plant.data.shape_keys or _movers(plant)):
        return None
    rest, role = meshes.positions(plant.data), plant.data.attributes.get("anchor")
    has_anchors = role and role.domain == "POINT" and shoots
    joints = ints(np.flatnonzero(meshes.read(plant.data, "anchor")[:-2] > 0) if has_anchors else [])

    @contextmanager
    def stand_ins(few: Ints | None, _: Sequence[Any]) -> Iterator[list[Any]]:
        if len(plant.data.vertices) != len(rest):
            raise PlantSimError(f"{plant.name!r} was edited while its motion was read; try again")
        copy, keys = plant.copy(), plant.data.shape_keys
        foliage.show(copy, None)
        for other in set(copy.modifiers) - set(_movers(copy)):
            copy.modifiers.remove(other)
        copy.show_only_shape_key = False
        if few is not None:
            copy.data = _some_of(plant.data, few)
            for mover in _movers(copy):
                versions.set_modifier_input(mover, "Vertices", len(few))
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
            bpy.data.batch_remove([copy] if few is None else [copy, copy.data])

    def play(chosen: Ints, wanted: Ints, take: Callable[[Singles], None]) -> Steps[None]:
        # Modifiers move each vertex by its own attributes, so the others can be left out.
        few = None if plant.data.shape_keys or len(wanted) == len(rest) else wanted
        rows = wanted if few is None and len(wanted) < len(rest) else slice(None)

        def read(_: int, posed: Any) -> None:
            take(meshes.read(posed.data, "position")[rows])

        return sampling([plant], [frames[each] for each in chosen], read, partial(stand_ins, few))

    clip = yield from clip_of(play, len(frames), rest, joints, tolerance)
    return clip if clip.moves() else None


def _movers(target: Any) -> list[Any]:
    return [each for each in (modifier.of(target), bending.of(target)) if each]


def _some_of(data: Any, vertices: Ints) -> Any:
    some = meshes.new_mesh("Some", meshes.read(data, "position")[vertices], ints([0]), ints([]))
    for layer in data.attributes:
        moves = layer.name.startswith("plantsim_") or layer.name == "anchor"
        if moves and layer.domain == "POINT" and layer.data_type in meshes.LAYERS:
            meshes.write(
                some, layer.name, layer.data_type, "POINT", meshes.read(data, layer.name)[vertices]
            )
    meshes.write(some, "id", "INT", "POINT", vertices)  # for the same random flutter
    return some
