"""Wind: frequencies, and error and stretch as measured on Blender's evaluated mesh."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim.core.air.parameters import WindParameters
from bl_ext.user_default.plantsim.core.base.arrays import Floats, floats, ints
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.encode.wind.baking import WindBake
from bl_ext.user_default.plantsim.core.grow.tree.species import species_names
from bl_ext.user_default.plantsim.core.mechanics.modes import main_mode
from bl_ext.user_default.plantsim.core.mesh.skin import skin
from bl_ext.user_default.plantsim.core.motion.modal.sway import simulate
from bl_ext.user_default.plantsim.core.pipeline.plants import Built
from bl_ext.user_default.plantsim.core.plant.organs import OrganKind
from bl_ext.user_default.plantsim.plantsim_addon.blender import current, meshes
from measure import show
from wind import blow, grown, placed, steer

CONIFER_SLOPES = {"spruce": 3.4317, "cypress": 3.4317, "pine": 2.655}  # Hz·m²/cm
WITHOUT_FIELD_FIGURES = ("bamboo", "palm")
FRAMES = 32  # at which the mesh is measured, spread over the loop


def times_in(bake: WindBake) -> Floats:
    return floats(np.arange(FRAMES) * (5**0.5 - 1) / 2 % 1 * bake.gust.period)


def evaluated(plant: Any, bake: WindBake) -> Floats:
    """(frames, vertices, 3) m from the rest mesh."""
    shapes = []
    for frame in 1 + 24 * times_in(bake):
        current.scene().frame_set(math.floor(frame), subframe=frame % 1)
        shapes.append(
            meshes.positions(plant.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
        )
    return floats(np.array(shapes) - bake.binding.vertices)


def simulated(built: Built, bake: WindBake, speed: float, direction: float) -> Floats:
    parameters = WindParameters(wind=speed, wind_direction=direction, loop=bake.loop_frames)
    sway = finish(simulate(built.plant, parameters, 0))
    batches = sway.poses(times_in(bake), ints(np.arange(len(built.plant.skeleton))))
    return floats([skin(bake.binding, pose) for batch in batches for pose in batch])


def rms(vectors: Floats) -> float:
    return float(np.sqrt(3 * np.mean(vectors**2)))


def show_stretch(title: str, built: Built, moved: Floats, limit: float | None) -> None:
    surface = built.mesh
    following = np.arange(1, len(surface.corners) + 1)
    following[surface.face_start[1:] - 1] = surface.face_start[:-1]
    start, end = surface.corners[::3], surface.corners[following][::3]
    leaf = np.repeat(built.mesh["organ_kind"] == OrganKind.LEAF, np.diff(surface.face_start))[::3]
    edge = surface.vertices[end] - surface.vertices[start]
    lengths = floats([np.linalg.norm(edge + each[end] - each[start], axis=1) for each in moved])
    change = 100 * np.abs(lengths / np.linalg.norm(edge, axis=1) - 1)
    show(
        f"{title}: stretch of wood, 99th percentile",
        np.quantile(change[:, ~leaf], 0.99),
        "%",
        at_most=limit,
    )
    if leaf.any():
        show(
            f"{title}: stretch of leaves, 99th percentile",
            np.quantile(change[:, leaf], 0.99),
            "%",
            at_most=15,
        )


def accuracy(name: str) -> None:
    built = grown(name)
    plant, rest = placed(built), built.mesh.vertices
    for speed, limit in ((8, 3), (20, 10)):
        title = f"{name} baked at {speed} m/s"
        bake = blow(plant, built, wind=speed, flutter=0)
        true = simulated(built, bake, speed, 0)
        error = rms(evaluated(plant, bake) - true) / rms(true - true.mean(axis=0))
        show(f"{title}: RMS error", 100 * error, "%", at_most=15)
        bake = blow(plant, built, wind=speed)
        moved = evaluated(plant, bake)
        show(f"{title}: keys", bake.report["keys"], at_most=64)
        show_stretch(title, built, moved, limit)
        show(
            f"{title}: travel at ground level",
            1000 * np.abs(moved[:, rest[:, 2] <= 1e-3]).max(),
            "mm",
        )

    bake = blow(plant, built, wind=5, flutter=0)
    for speed, direction in ((5, 180), (8, 0), (20, 0)):
        title = f"{name} at 5, steered to {speed} m/s, {direction}°"
        steer(speed, direction)
        live, true = evaluated(plant, bake), simulated(built, bake, speed, direction)
        lean, true_lean = live.mean(axis=0), true.mean(axis=0)
        show(f"{title}: error of lean", 100 * rms(lean - true_lean) / rms(true_lean), "%")
        show(f"{title}: share of sway", 100 * rms(live - lean) / rms(true - true_lean), "%")
        show_stretch(title, built, live, None)


def frequencies() -> None:
    for name in sorted(set(species_names()) - set(WITHOUT_FIELD_FIGURES)):
        built = grown(name)
        height, diameter = built.measures["height_m"], 100 * built.measures["dbh_m"]
        field = 2.4 / math.sqrt(height)
        if name in CONIFER_SLOPES:
            field = 0.0948 + CONIFER_SLOPES[name] * diameter / height**2
        frequency, _ = main_mode(built.plant, WindParameters())
        title = f"{name}: {frequency:.2f} Hz, off the field's {field:.2f} by"
        show(title, 100 * abs(frequency / field - 1), "%", at_most=30)


if __name__ == "__main__":
    frequencies()
    for subject in ("oak", "willow", "spruce", "wheat"):
        accuracy(subject)
