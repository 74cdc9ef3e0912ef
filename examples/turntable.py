"""Film a tree that turns once on the spot, in a breeze. The film loops without a seam.

plantsim run examples/turntable.py birch.mp4 --species birch
"""

import argparse
import sys
from typing import Any

import bpy
from bl_ext.user_default.plantsim import api

parser = argparse.ArgumentParser(prog="turntable.py", description=__doc__)
parser.add_argument("film", help="the .mp4 to write")
parser.add_argument("--species", default="oak", help="a name or a preset file")
parser.add_argument("--frames", type=int, default=240)
parser.add_argument("--size", type=int, default=720, help="pixels along each side")
parser.add_argument("--samples", type=int, default=16)
given = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])

api.clear_scene()
scene: Any = bpy.context.scene
scene.frame_end = given.frames

# The wind repeats after one turn. It blows in the world, so the tree leans the same way throughout.
tree: Any = api.add_tree(given.species, wind=5, loop=given.frames)
api.add_stage(
    tree, all_round=True, picture_width=given.size, picture_height=given.size, samples=given.samples
)
turn = tree.driver_add("rotation_euler", 2).driver
turn.expression = f"2 * pi * (frame - 1) / {given.frames}"
api.render(given.film)
