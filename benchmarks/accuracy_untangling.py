"""What untangling removes and changes. Name `plot`, `dense`, `lodged` or species for only those.

What is left in wheat is counted by mathutils.bvhtree on the mesh in Blender. A tree has millions of
leaf triangles, so only its first seed is, and the rest are counted by the detector.
"""

from __future__ import annotations

import sys
from typing import Any

import bpy
import collisions_oracle as oracle
import numpy as np
from bl_ext.user_default.plantsim.core.base.arrays import gather, owners
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.collide.untangle import untangle
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species, species_names
from bl_ext.user_default.plantsim.core.grow.wheat.grower import grow_wheat
from bl_ext.user_default.plantsim.core.grow.wheat.parameters import WheatParameters
from bl_ext.user_default.plantsim.core.mesh.assemble import assemble, organ_vertex_count, placed
from bl_ext.user_default.plantsim.core.mesh.bark.meshing import mesh_bark
from bl_ext.user_default.plantsim.core.mesh.surface import Surface
from bl_ext.user_default.plantsim.core.plant.organs import OrganKind
from bl_ext.user_default.plantsim.core.plant.plant import Plant
from bl_ext.user_default.plantsim.plantsim_addon.plant import plant_object
from measure import show
from wheat import DENSE, LODGED, PLOT

BARE = Surface.none()


def left_in_blender(plant: Plant, bark: Surface) -> int:
    made = plant_object.create("Plant", plant, assemble(plant, bark))
    count = len(oracle.by_bvhtree(plant, made))
    everything: Any = [made, made.data]
    bpy.data.batch_remove(everything)
    return count


def leaves(plant: Plant) -> tuple[float, float]:
    """The area of the blades' triangles in m², and their mean inclination by area in degrees."""
    shapes, rows = plant.shapes, np.flatnonzero(plant.organs.kind == OrganKind.LEAF)
    points, _, start = placed(plant, rows.astype(np.int32))
    triangle, triangle_start = gather(shapes.triangle_start, plant.organs.shape[rows])
    a, b, c = points[(shapes.triangles[triangle] + start[owners(triangle_start), None]).T]
    normal = np.cross(b - a, c - a) / 2
    area = np.linalg.norm(normal, axis=1)
    inclination = np.arctan2(np.hypot(normal[:, 0], normal[:, 1]), np.abs(normal[:, 2]))
    return float(area.sum()), float(np.degrees(np.average(inclination, weights=area)))


def wheat(name: str, sown: WheatParameters, seeds: int, share: float) -> None:
    rows = []
    for seed in range(seeds):
        before = finish(grow_wheat(sown, seed))
        after, found = finish(untangle(before, BARE, True))
        (area, tilt), (new_area, new_tilt) = leaves(before), leaves(after)
        left = left_in_blender(after, BARE)
        rows.append((found.before, left, abs(new_area / area - 1), abs(new_tilt - tilt)))
    had, kept, areas, tilts = np.array(rows).T
    show(f"{name}: collisions as grown, mean of {seeds} seeds", had.mean())
    show(f"{name}: most left, by bvhtree", kept.max())
    show(f"{name}: least removed", 100 * (1 - kept / had).min(), "%", at_least=share)
    show(f"{name}: most change of leaf area", 100 * areas.max(), "%", at_most=0.5)
    show(f"{name}: most change of mean leaf inclination", tilts.max(), "°", at_most=3)


def tree(species: str, seeds: int = 10) -> None:
    preset, rows = load_species(species), []
    for seed in range(seeds):
        before = finish(grow_tree(preset, seed))
        budget = preset.meshing.detail - organ_vertex_count(before)
        bark = mesh_bark(before.skeleton, budget, preset.meshing.welded)
        after, found = finish(untangle(before, bark, True))
        rows.append(found.after / max(found.before, 1))
        if seed == 0:
            show(f"{species}: collisions as grown", found.before)
            show(f"{species}: left, by bvhtree", left_in_blender(after, bark), at_most=found.after)
    share = max(rows)
    show(f"{species}: least removed in {seeds} seeds", 100 * (1 - share), "%", at_least=95)


def main() -> None:
    named = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    for name in named or ["plot", "dense", "lodged", *species_names()]:
        if name == "plot":
            wheat("paper's plot", PLOT, 20, 100)
        elif name == "dense":
            wheat("dense plot", DENSE, 1, 99)
        elif name == "lodged":
            wheat("lodged plot", LODGED, 5, 99)
        else:
            tree(name)


main()
