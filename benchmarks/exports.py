"""Exporting the default oak, and the size and error of each kind of motion."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.warmup import jobs
from measure import show

LODS = "15000,5000,1000"


def export(title: str, write: Callable[..., Any], plant: Any, name: str, **options: Any) -> None:
    started = time.perf_counter()
    written = write(plant, Path(folder, name), **options)
    is_oak = plant.name == "Oak"
    show(title, time.perf_counter() - started, "s", at_most=10 if is_oak else None)
    show("  size", written["megabytes"], "MB", at_most=10 if "lods" in options else None)
    for figure, value in written["plants"][plant.name].items():
        if figure in ("bones", "morph_targets", "error", "shoot_error"):
            show(f"  {figure}", value, at_most=0.35 if figure == "error" else None)


jobs.export()
with tempfile.TemporaryDirectory() as folder:
    oak = api.add_tree("oak")
    export("A still oak as FBX", api.export_fbx, oak, "a.fbx", lods=LODS)
    export("A still oak as glTF", api.export_gltf, oak, "a.glb")
    api.add_wind(oak, 6)
    export("An oak's levels in wind, as glTF", api.export_gltf, oak, "a.glb", lods=LODS)
    export("The same as FBX", api.export_fbx, oak, "a.fbx", lods=LODS)
    for plant in (oak, api.add_tree("spruce", wind=6), api.add_wheat(wind=6)):
        for motion in ("morphs", "rig"):
            export(f"{plant.name} with {motion}", api.export_gltf, plant, "a.glb", motion=motion)
