"""Organs that cross in wind, counted by mathutils.bvhtree on the frames that Blender evaluates.

Name `plot`, `dense`, `lodged` or species for only those.
"""

from __future__ import annotations

import sys
from typing import Any

import bpy
import collisions_oracle as oracle
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import current, meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import storage
from measure import show
from wheat import LODGED, PLOT

SPEED = 5.0  # m/s
FRAMES = (17, 58, 103, 149, 190, 231)
CROPS = {"plot": PLOT, "dense": LODGED.updated(lodging=0, stage="flowering"), "lodged": LODGED}


def watched(target: Any, frames: tuple[int, ...] = FRAMES) -> tuple[float, float]:
    """The mean of the pairs that cross, and the vertices' RMS sway in m."""
    plant, counts, shapes = storage.read(target.data).plant, [], []
    for frame in frames:
        current.scene().frame_set(frame)
        counts.append(len(oracle.by_bvhtree(plant, target, sway=3)))
    for frame in range(1, 240, 5):
        current.scene().frame_set(frame)
        posed = target.evaluated_get(bpy.context.evaluated_depsgraph_get())
        shapes.append(meshes.positions(posed.data)[::50])
    return float(np.mean(counts)), float(np.sqrt(np.var(shapes, axis=0).sum(axis=1).mean()))


def crop(name: str) -> None:
    plot = api.add_wheat(**CROPS[name].values())
    api.add_wind(plot, SPEED, wind_contact=False)
    free, free_sway = watched(plot)
    api.add_wind(plot, SPEED, wind_contact=True)
    held, sway = watched(plot)
    show(f"{name}: crossings without contact", free)
    show(f"{name}: crossings with it", held)
    show(
        f"{name}: removed", 100 * (1 - held / free), "%", at_least=None if "lodged" in name else 90
    )
    show(f"{name}: sway that is kept", 100 * sway / free_sway, "%")


def tree(species: str) -> None:
    made = api.add_tree(species)
    show(f"{species}: crossings as grown", api.report(made)["collisions"]["before"])
    for flutter in (1, 0):
        api.add_wind(made, SPEED, flutter=flutter)
        show(f"{species}: crossings with Flutter {flutter}", watched(made, FRAMES[:1])[0])


def main() -> None:
    named = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    for name in named or [*CROPS, "birch", "maple"]:
        api.clear_scene()
        (crop if name in CROPS else tree)(name)


main()
