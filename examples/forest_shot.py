"""Build a shot of a wood in the wind, and render its frames in several Blenders at once.

    plantsim run examples/forest_shot.py FOLDER --processes 4

The saved file is plain Blender data in which no frame depends on another. So the renderers need
neither PlantSim nor scripts, and their frames are those that a single Blender gives.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import bpy
from bl_ext.user_default.plantsim import api

parser = argparse.ArgumentParser(prog="forest_shot.py", description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--processes", type=int, default=2)
parser.add_argument("--frames", type=int, default=120)
parser.add_argument("--trees", type=int, default=600)
parser.add_argument("--species", default="oak:2,birch,pine")
parser.add_argument("--variants", type=int, default=3, help="different trees of each species")
parser.add_argument("--height", type=int, default=540, help="of the picture, in pixels")
parser.add_argument("--samples", type=int, default=16)
given = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])
if not bpy.app.binary_path:
    sys.exit("this needs Blender's program, which the bpy module does not have")

api.clear_scene()
scene: Any = bpy.context.scene
scene.frame_end = given.frames
wood = api.add_forest(trees=given.trees, species=given.species, variants=given.variants, wind=9)
camera = api.add_stage(
    wood, picture_width=given.height * 16 // 9, picture_height=given.height, samples=given.samples
)
camera.keyframe_insert("location", frame=1)
camera.location *= 0.8
camera.keyframe_insert("location", frame=given.frames)
shot = given.folder.absolute() / "shot.blend"
api.save(shot)

# Of n renderers, each takes every nth frame. On a farm these commands go to different machines.
count = min(given.processes, given.frames)
threads = max(1, (os.cpu_count() or 1) // count)
# The name that Blender was started by also works where a wrapper script has to start it.
blender = [sys.orig_argv[0], "--background", "--factory-startup", "--disable-autoexec"]
job = [str(shot), "--threads", str(threads), "--render-output", "//frames/####"]
renderers = [
    subprocess.Popen(
        [*blender, *job, "--frame-start", str(first), "--frame-jump", str(count), "--render-anim"],
        stdout=subprocess.DEVNULL,
    )
    for first in range(1, count + 1)
]
statuses = [renderer.wait() for renderer in renderers]
if any(statuses):
    sys.exit(f"the renderers ended with the statuses {statuses}")
print(f"{count} Blenders rendered {given.frames} frames into {shot.with_name('frames')}")
