"""How long each job keeps the interface waiting: its longest stretch between two yields.

plantsim run benchmarks/slices.py [WORD ...]

Words choose among the `GROUPS`. Kernels are loaded beforehand.
"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import scanner
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.attachments import Geometry
from bl_ext.user_default.plantsim.core.base.progress import Steps, finish
from bl_ext.user_default.plantsim.core.encode.gltf.parameters import ExportParameters
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.light.parameters import LightParameters
from bl_ext.user_default.plantsim.core.measure.parameters import SwayParameters
from bl_ext.user_default.plantsim.core.pipeline.recipe import (
    NEW_FOREST,
    FieldRecipe,
    HedgeRecipe,
    MeadowRecipe,
    WheatRecipe,
)
from bl_ext.user_default.plantsim.core.pipeline.simulation import SimulationParameters
from bl_ext.user_default.plantsim.core.spatial.surface_points import on_surface
from bl_ext.user_default.plantsim.core.warmup import jobs as warm_up
from bl_ext.user_default.plantsim.core.warmup import plan
from bl_ext.user_default.plantsim.plantsim_addon.blender import current, meshes
from bl_ext.user_default.plantsim.plantsim_addon.export import fbx, gltf, keyframes, objects, tables
from bl_ext.user_default.plantsim.plantsim_addon.growing import (
    ageing,
    members,
    plants,
    pruning,
    scans,
    sources,
    timelapses,
    untangling,
    winds,
)
from bl_ext.user_default.plantsim.plantsim_addon.physics import simulation
from bl_ext.user_default.plantsim.plantsim_addon.plant import records
from bl_ext.user_default.plantsim.plantsim_addon.recordings import jobs
from bl_ext.user_default.plantsim.plantsim_addon.scene import collisions, light, light_overlay
from measure import show

ORIGIN = (0, 0, 0)
Named = Iterator[tuple[str, Steps[Any]]]


def longest(steps: Steps[Any]) -> float:
    """In seconds of wall time, or of processor time where other programs made that the shorter."""
    marks = [(time.perf_counter(), time.process_time())]
    finish(steps, lambda _: marks.append((time.perf_counter(), time.process_time())))
    marks.append((time.perf_counter(), time.process_time()))
    return float(np.diff(marks, axis=0).min(axis=1).max())


def growing(folder: Path) -> Named:
    for species in api.species_names():
        name, recipe = sources.tree(species)
        yield f"add {species} in wind", plants.adding(recipe.updated(wind=6), name, ORIGIN)
    for rows, columns in ((4, 9), (12, 30)):
        plot = WheatRecipe().updated(stage="ripe", rows=rows, columns=columns, wind=4)
        yield f"add {rows * columns} wheat plants in wind", plants.adding(plot, "Wheat", ORIGIN)


def maturing(folder: Path) -> Named:
    oak = api.add_tree("oak", wind=6)
    consent = {"discard_edits": False, "new_individual": False}
    yield "grow an oak in wind for five years", ageing.growing_on([oak], 5, **consent)
    yield "add a time-lapse to it", timelapses.adding(oak)
    yield "grow it with its time-lapse", ageing.growing_on([oak], 1, **consent)


def planting(folder: Path) -> Named:
    for trees in (200, 100_000):
        forest = NEW_FOREST.updated(seed=trees, trees=trees, wind=6)
        yield f"add {trees:,} trees in wind", plants.adding(forest, "Forest", ORIGIN)
    wood = bpy.data.objects["Forest"]
    yield "regrow 200 trees", plants.regrowing(wood, records.recipe_of(wood).updated(seed=1))
    yield "rebake their wind", winds.baking([wood], 9, None)
    yield "make a tree real", members.making_real(bpy.data.objects["Forest"], 0)
    field = FieldRecipe().updated(stage="ripe", width=100, length=100, wind=4)
    yield "add a hectare of wheat in wind", plants.adding(field, "Field", ORIGIN)
    meadow = MeadowRecipe().updated(width=100, length=100, wind=6)
    yield "add a hectare of meadow in wind", plants.adding(meadow, "Meadow", ORIGIN)
    x = np.linspace(0, 97, 200)
    path = Geometry.of_lines("Path", [np.c_[x, 3.5 * np.sin(x / 10), 0 * x]])
    hedge = HedgeRecipe().as_species(load_species("beech")).updated(path=path, wind=6)
    yield "add 100 m of hedge in wind", plants.adding(hedge, "Hedge", ORIGIN)


def exporting(folder: Path) -> Named:
    oak, wheat = api.add_tree("oak", wind=6), api.add_wheat(stage="ripe", wind=6)
    for name, plant in (("oak", oak), ("wheat", wheat)):
        for motion in ("morphs", "rig"):
            job = gltf.exporting(folder / "out.glb", [plant], ExportParameters(motion=motion))
            yield f"export {name} with {motion}", job
    yield "convert to keyframes", keyframes.converting([oak])


def levelling(folder: Path) -> Named:
    oak, options = api.add_tree("oak", wind=6), ExportParameters().updated(lods="15000,5000,1000")
    yield "export an oak's levels as glTF", gltf.exporting(folder / "out.glb", [oak], options)
    yield "export an oak's levels as FBX", fbx.exporting(folder / "out.fbx", [oak], options)
    yield "make an oak a game asset", objects.making([oak], ExportParameters(), folder)


def lighting(folder: Path) -> Named:
    def measure_light(plant: Any) -> Steps[None]:
        measured = yield from light.measuring([plant], LightParameters())
        yield from tables.light_table([plant], measured.light)
        light_overlay.show([plant], measured)

    for plant in (api.add_tree("oak"), api.add_tree("spruce"), api.add_wheat(rows=12, columns=30)):
        yield f"measure light in {plant.name.lower()}", measure_light(plant)


def checking(folder: Path) -> Named:
    oak, birch = api.add_tree("oak", resolve=False), api.add_tree("birch", location=(4, 0, 0))
    yield "check an oak for collisions", collisions.checking([oak])
    yield "check two trees for collisions", collisions.checking([oak, birch])
    yield "untangle the two", untangling.untangling([oak, birch])
    spruces = [api.add_tree("spruce", seed=k, location=(3 * k, 20, 0), wind=5) for k in range(3)]
    yield "untangle three spruces in wind", untangling.untangling(spruces)


def felling(folder: Path) -> Named:
    oaks = [api.add_tree("oak", seed=seed, location=(11 * seed, 0, 0), wind=5) for seed in (0, 1)]
    api.add_cut((0, 0, 0.6), direction=180)
    api.add_ignition((9, 0, 4), radius=2)
    api.add_rain(start_frame=60)
    current.scene().frame_end = 96
    yield "fell, burn and rain on two oaks", simulation.simulating(oaks, SimulationParameters())
    api.clear_simulation()
    yield "prune an oak in wind", pruning.pruning(oaks[0], pruning.surface_for(oaks[0], None, 9))


def scanning(folder: Path) -> Named:
    bark = api.add_tree("oak", leaves=False).data
    points = on_surface(meshes.positions(bark), meshes.triangles(bark)[0], 5_000_000)
    np.savetxt(folder / "oak.xyz", points, "%.4f")
    yield "scan of 5 million points", scans.finding(folder / "oak.xyz", None, {})
    wood = scanner.wood(6, 14, 0.2, True, 20)
    points = scanner.scan(wood.targets, scanner.stations_in(wood, 7), scanner.TRIPOD)

    def add_plot() -> Steps[None]:
        yield from scans.adding((yield from scans.finding(points, None, {"wind": 6})))

    yield "add a scanned plot of six trees in wind", add_plot()


def measuring(folder: Path) -> Named:
    clock = np.arange(200_000) / 50
    ringing = np.sin(3 * clock[:2000]) * np.exp(-0.15 * clock[:2000])
    gusty = np.convolve(np.random.default_rng(0).normal(size=len(clock)), ringing, "same")
    for name, signal in (("gusty", gusty), ("steady", np.sin(3 * clock))):
        np.savetxt(folder / "log.csv", np.column_stack([clock, signal]), "%.4f", ",")
        job = jobs.measuring(folder / "log.csv", None, SwayParameters())
        yield f"{name} sway in 200,000 rows", job
    _film(folder / "film.mp4")
    yield "sway in a Full HD video", jobs.measuring(folder / "film.mp4", None, SwayParameters())


def _film(path: Path) -> None:
    """A red ball that swings."""
    operators: Any = bpy.ops
    context: Any = bpy.context
    operators.mesh.primitive_uv_sphere_add(radius=0.1)
    context.object.color = (1, 0, 0, 1)
    context.object.driver_add("location", 0).driver.expression = "sin(frame / 2)"
    operators.object.camera_add(location=(0, 0, 8))
    scene = context.scene
    scene.camera, scene.frame_end = context.object, 48
    scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "OFF"
    scene.display.shading.light, scene.display.shading.color_type = "FLAT", "OBJECT"
    api.render(path)


GROUPS = [growing, maturing, planting, exporting, levelling, lighting]
GROUPS += [checking, felling, scanning, measuring]


def main(words: list[str]) -> None:
    for job in plan.PLAN:
        getattr(warm_up, job.name)()
    for group in GROUPS:
        if not words or group.__name__ in words:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            with tempfile.TemporaryDirectory() as scratch:
                for name, steps in group(Path(scratch)):
                    show(name, longest(steps), "s", at_most=1)


if __name__ == "__main__":
    main(sys.argv[sys.argv.index("--") + 1 :])
