"""A plant's levels of detail and its bones, from what its mesh stores and the scene shows."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.base.arrays import Floats, Ints, ints, transformed
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.encode.game.assets import Asset, Breeze
from ...core.encode.game.levels import levels_of
from ...core.encode.game.pivots import pivots_of
from ...core.encode.game.rig import Rig, fit_rig
from ...core.encode.gltf.morphs import motion_error
from ...core.encode.gltf.parts import Drawn, Points
from ...core.plant.skeleton import Skeleton
from ..blender import current
from ..plant import records, storage
from ..wind import control
from . import clips, drawn
from .subjects import Report, Subject
from .textures import Swatches

_KEYS_IN_SWAY, _LONGEST_STEP = 14, 3  # for each main period, and frames
_TOLERANCE = 0.06  # of the clip that bones are fitted to


def making(subject: Subject, swatches: Swatches) -> Steps[tuple[Asset, Report]]:
    target, _, frames, options, _ = subject
    reading = drawn.reading(
        target, swatches.at(options.texture_size), has_shoots=options.foliage != "none"
    )
    shown = yield from within(reading, 0, 0.25)
    skeleton, place = yield from within(skeleton_of(target, shown), 0.25, 0.25)
    steps = levels_of(skeleton, place, shown, options.budgets(), options.texture_size)
    levels = yield from within(steps, 0.25, 0.6)
    report: Report = {
        "vertices": sum(len(level.place) for level in levels),
        "triangles": sum(level.triangles for level in levels),
        "foliage": "cards",
        "levels": [{"triangles": each.triangles, "from_m": each.distance} for each in levels],
    }
    pivots = pivots_of(skeleton, levels) if options.motion == "shader" else None
    rig = None
    if options.motion != "none":
        rig, fitted = yield from within(rigging(subject, shown, skeleton, place), 0.6, 1)
        report |= fitted
    return Asset(levels, rig, _breeze(target, frames), pivots), report


def skeleton_of(target: Any, shown: Drawn) -> Steps[tuple[Skeleton, Floats]]:
    """Its skeleton in the frame of its mesh, and the place of each vertex."""
    plant, mesh, applied = yield from storage.reading(target)
    if len(mesh.place) != len(shown.mesh.positions):
        raise changed(target)
    skeleton, size = plant.skeleton, abs(np.linalg.det(applied)) ** (1 / 3)
    position = transformed(applied, skeleton.position)
    return replace(skeleton, position=position, radius=size * skeleton.radius), mesh.place


def rigging(
    subject: Subject, shown: Drawn, skeleton: Skeleton, place: Floats
) -> Steps[tuple[Rig | None, Report]]:
    """Shoots count by their joints, since no bone gives one its own flutter."""
    target, options = subject.plant, subject.options
    frames = _slow_frames(target, subject.frames)
    reading = clips.reading(target, frames, _TOLERANCE, own_shape_keys=True, shoots=False)
    clip = yield from within(reading, 0, 0.7)
    if clip is None:
        return None, {}
    if len(clip.rest) != len(place):
        raise changed(target)
    faced = ints(np.unique(np.concatenate([ints([]), *(part.source for part in shown.surface)])))
    groups = {"error": faced, "shoot_error": shown.anchors.joint}
    used = ints(np.union1d(*groups.values()))
    rig = yield from within(fit_rig(skeleton, clip, place, used, options.bones), 0.7, 1)

    def offsets(sampled: Ints, among: Ints) -> Floats:
        rest, bound = clip.rest[among], rig.bound(place[among], among)
        return np.stack([rig.offsets(time, rest, bound) for time in sampled / (len(frames) - 1)])

    points = Points.on_mesh(ints(np.arange(len(place))))
    errors = {name: motion_error(clip, points, offsets, g) for name, g in groups.items() if len(g)}
    return rig, {"bones": len(rig.bones.parent), **errors}


def _slow_frames(target: Any, frames: range) -> list[float]:
    """Evenly spaced, and only as many as the sway of its wood needs."""
    hertz = records.report_of(target).get("wind", {}).get("frequency_hz")
    step = 1 if target.data.shape_keys or not hertz else current.fps() / (_KEYS_IN_SWAY * hertz)
    count = math.ceil((len(frames) - 1) / min(max(step, 1), _LONGEST_STEP)) + 1
    return list(np.linspace(frames[0], frames[-1], count))


def changed(target: Any) -> PlantSimError:
    return PlantSimError(f"{target.name!r} was changed during the export; export it again")


def _breeze(target: Any, frames: range) -> Breeze:
    motion, wind = records.recipe_of(target).motion, control.find_wind(current.scene())
    speed, direction = motion.wind, motion.wind_direction
    if wind:
        speed, heading = control.speed_and_direction(wind)
        direction = control.own_direction(target, heading)
        applied = storage.applied_to(target.data)
        direction = control.turned(direction, applied)
    # The shaders divide by the speed, and a user's own shape keys move a plant without any.
    return Breeze(speed or motion.wind or 1.0, direction, (len(frames) - 1) / current.fps())
