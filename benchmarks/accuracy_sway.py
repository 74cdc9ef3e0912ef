"""Accuracy of measured sway: a sweep of synthetic decays, and the full circle through a video.

    plantsim run benchmarks/accuracy_sway.py [sweep] [circle] [CLOUD]

The circle gives its frequency to the tree scanned in CLOUD, or else in a grown tree's mesh.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.arrays import Floats
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.measure.dynamics import dynamics_of
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import records
from bl_ext.user_default.plantsim.plantsim_addon.scene import stage
from measure import show

FPS = 24
FILMED = 720  # frames
TRIALS = 40


def decay(
    random: np.random.Generator, damping: float, cycles: int, noise: float
) -> tuple[float, Floats, Floats]:
    """Frequency, times and values: a quiet lead-in, a release or a knock, drift and noise."""
    frequency = float(np.exp(random.uniform(np.log(0.2), np.log(2))))
    lead, turning = random.uniform(1, 5) / frequency, 2 * np.pi * frequency
    time = np.arange(0, lead + cycles / frequency, 1 / 30)
    since, share = np.maximum(time - lead, 0), time / time[-1]
    start = random.integers(3)  # drawn aside and held, let go at once, or knocked
    wave = np.cos(turning * np.sqrt(1 - damping**2) * since - (start == 2) * np.pi / 2)
    held = np.clip(2.5 * time / lead - 0.75, 0, 1) * (start == 0)
    sway = np.where(time >= lead, np.exp(-damping * turning * since) * wave, held)
    drift = random.uniform(-1, 1) * share + 0.3 * np.sin(random.uniform(1, 5) * share + 1)
    return frequency, time, sway + drift + noise * random.normal(size=len(time))


def sweep() -> None:
    random = np.random.default_rng(0)
    for noise in (0.02, 0.05):
        for damping in (0.01, 0.02, 0.05, 0.1, 0.2):
            errors = []
            for trial in range(TRIALS):
                frequency, time, values = decay(random, damping, (8, 8, 15, 40)[trial % 4], noise)
                found = finish(dynamics_of(time, values))
                ratios = (found.frequency or 0) / frequency, (found.damping or 0) / damping
                errors.append(100 * np.abs(np.array(ratios) - 1))
            worst, case = np.max(errors, axis=0), f"noise {noise:.0%}, damping {damping}"
            within = (np.array(errors) <= (2, 20)).all(axis=1).mean()
            show(f"{case}: within both margins", 100 * within, "%")
            show(f"{case}: worst frequency error of {TRIALS}", worst[0], "%", at_most=2)
            show(f"{case}: worst damping error of {TRIALS}", worst[1], "%", at_most=20)
    fooled = 0
    for trial in range(300):
        values = random.normal(size=(100, 400, 2000)[trial % 3])
        values = values.cumsum() if trial % 2 else values
        fooled += finish(dynamics_of(np.arange(len(values)) / 30, values)).frequency is not None
    show("peaks found in 300 records of white noise or a random walk", fooled)


def trunk_vertices(tree: Any, shares: tuple[float, ...]) -> list[int]:
    """Vertices at these shares of the trunk's height."""
    triangles, face = meshes.triangles(tree.data)
    trunk = np.unique(triangles[meshes.read(tree.data, "organ_id")[face] == 0])
    height = meshes.positions(tree.data)[trunk, 2]
    return [int(trunk[np.argmin(np.abs(height - share * height.max()))]) for share in shares]


def film(tree: Any, path: Path) -> None:
    """Render the tree with three red balls on its trunk."""
    scene: Any = bpy.context.scene
    height = records.report_of(tree)["height_m"]
    for vertex in trunk_vertices(tree, (0.55, 0.75, 0.95)):
        bpy.ops.mesh.primitive_ico_sphere_add(radius=0.022 * height)
        ball: Any = bpy.context.object
        ball.color = (1, 0, 0, 1)
        ball.parent, ball.parent_type, ball.parent_vertices = tree, "VERTEX", [vertex] * 3
    tree.color = (0.12, 0.2, 0.06, 1)
    api.add_stage(tree, engine="workbench", picture_width=240, picture_height=240)
    stage.frame(scene.camera, stage.points_of([tree]), azimuth=0, elevation=0)
    scene.display.shading.color_type, scene.display.render_aa = "OBJECT", "FXAA"
    scene.frame_end = FILMED
    api.render(path)


def baked_frequency(tree: Any, frames: int) -> float:
    """Of the tallest line in the spectrum of the trunk's speed, which owes nothing to `sway`."""
    scene: Any = bpy.context.scene
    (vertex,), path = trunk_vertices(tree, (0.7,)), []
    for frame in range(1, frames + 2):
        scene.frame_set(frame)
        path.append(
            tree.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[vertex].co[:]
        )
    power = (np.abs(np.fft.rfft(np.diff(path, axis=0), axis=0)) ** 2).sum(axis=1)
    return float(np.argmax(power) * FPS / frames)


def circle(cloud: str | None) -> None:
    stage.clear()
    light: dict[str, Any] = {"detail": 6000, "resolve": False, "wind": 8}
    tree = api.add_tree("birch", leaves=False, height=10, loop=FILMED, **light)
    true = records.report_of(tree)["frequency_hz"]
    with tempfile.TemporaryDirectory() as folder:
        film(tree, Path(folder) / "tree.mp4")
        measured = api.measure_sway(Path(folder) / "tree.mp4")
    show("filmed tree: frequency", true, "Hz")
    show("error from its video", 100 * abs(measured["frequency_hz"] / true - 1), "%", at_most=3)

    stage.clear()
    loop = round(60 * FPS / true)  # Its harmonics are then 1.7% apart.
    points = cloud or api.add_tree("maple", leaves=False, height=8, resolve=False)
    twin = api.add_scan(points, loop=loop, **light)
    show("twin: its own frequency", records.report_of(twin)["frequency_hz"], "Hz")
    api.apply_sway(twin, measured["frequency_hz"], measured["damping_ratio"])
    error = 100 * abs(baked_frequency(twin, loop) / true - 1)
    show("twin's baked mesh: error from the filmed tree", error, "%", at_most=3)


words = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
parts = {"sweep", "circle"} & set(words) or {"sweep", "circle"}
if "sweep" in parts:
    sweep()
if "circle" in parts:
    circle(next((word for word in words if word not in parts), None))
