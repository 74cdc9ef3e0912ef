"""In Blender: exports the trees, and renders in Cycles what the engines must show.

plantsim run benchmarks/engines/source.py FOLDER SPECIES...
"""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim import api

LODS = "15000,5000,1000"
PIXEL = 2 * math.tan(math.radians(25)) / 720  # rad, on a screen of 720 px and 50°
DISTANCES = (15, 42, 150)  # m, for the default export
AZIMUTHS = (-90, 20, 140)  # degrees, taken in turn
SAMPLES = 400_000  # in a picture
FRAME = 100


def shot(name: str, file: str, distance: float, turn: int, **more: Any) -> dict[str, Any]:
    """The part of the screen that holds the tree."""
    angle, middle = math.radians(AZIMUTHS[turn % len(AZIMUTHS)]), 0.5 * height
    side = min(2 * round(0.7 * size / distance / PIXEL), 720)
    return {
        "name": f"{species}-{name}",
        "file": f"{species}-{file}.glb",
        "eye": [distance * math.cos(angle), distance * math.sin(angle), 0.3 * height],
        "target": [0, 0, middle],
        "side": side,
        "fov": math.degrees(2 * math.atan(side * PIXEL / 2)),
    } | more


def render(view: dict[str, Any]) -> None:
    path = folder / "cycles" / f"{view['name']}.png"
    scene.render.resolution_x = scene.render.resolution_y = view["side"]
    scene.cycles.samples = max(SAMPLES // view["side"] ** 2, 3)
    api.aim_camera(view["eye"], view["target"], 18 / math.tan(math.radians(view["fov"]) / 2))
    if not path.exists():
        api.render(path)


where, *named = sys.argv[sys.argv.index("--") + 1 :]
folder, shots, reports = Path(where), [], {}
for species in named:
    api.clear_scene()
    scene: Any = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, 240
    tree = api.add_tree(species, wind=6, resolve=False)
    height = api.report(tree)["height_m"]
    size = max(height, api.report(tree)["crown_width_m"])
    kinds: dict[str, Any] = {
        "default": {"motion": "morphs" if species == named[0] else "none"},  # Those are large.
        "rig": {"lods": LODS},
        "shader": {"lods": LODS, "motion": "shader"},
    }
    for kind, options in kinds.items():
        report = api.export_gltf(tree, folder / f"{species}-{kind}.glb", **options)
        reports[f"{species}-{kind}"] = report | report.pop("plants")[tree.name]

    starts = [each["from_m"] for each in reports[f"{species}-rig"]["levels"]]
    ranges = np.array([15, *starts[1:], 2 * starts[-1]])
    still = [shot(f"default-{m}m", "default", m, k) for k, m in enumerate(DISTANCES)]
    for level in range(len(starts)):
        for metres, turn in ((ranges[level], level), (ranges[level + 1], level + 1)):
            still.append(shot(f"LOD{level}-{metres:.0f}m", "rig", metres, turn, level=level))
    seconds = FRAME / scene.render.fps
    moving = [shot(f"{kind}-moved", kind, 25, 0, seconds=seconds) for kind in ("rig", "shader")]
    shots += [*still, *moving, shot("unmoved", "rig", 25, 0)]

    api.clear_wind(tree)
    api.add_stage(tree)
    ground = bpy.data.objects["Ground"]
    ground.modifiers.clear()
    ground.visible_camera, scene.render.film_transparent = False, True
    # Levels meet at one distance and angle, and so share a picture.
    for view in still:
        x, y, _ = view["eye"]
        view["cycles"] = f"{species}-{math.hypot(x, y):.0f}m-{x > 0}-{y > 0}"
        render(view | {"name": view["cycles"]})
(folder / "shots.json").write_text(json.dumps(shots))
(folder / "reports.json").write_text(json.dumps(reports))
