"""Every species at four seeds: soundness, collisions and size. `--seeds N` takes fewer."""

from __future__ import annotations

import argparse
import sys
from typing import Any

import numpy as np
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.collide.untangle import untangle
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species, species_names
from bl_ext.user_default.plantsim.core.grow.tree.summary import tree_summary
from bl_ext.user_default.plantsim.core.pipeline.plants import bark_of
from measure import show


def bark_faults(bark: Any) -> int:
    """Edges not shared by exactly two faces that run them in opposite ways, and flat faces.

    A surface that is inside out counts as one more.
    """
    following = np.arange(len(bark.corners)) + 1
    following[bark.face_start[1:] - 1] = bark.face_start[:-1]
    tail, head = bark.corners.astype(np.int64), bark.corners[following].astype(np.int64)
    edges, uses = np.unique(tail << 32 | head, return_counts=True)
    unsound = (uses > 1) | ~np.isin(edges, head << 32 | tail)
    triangles, face = bark.triangles()
    a, b, c = bark.vertices[triangles].astype(float).transpose(1, 0, 2)
    normal = np.cross(b - a, c - a)
    flat = np.bincount(face, np.linalg.norm(normal, axis=1)) < 1e-14
    return int(unsound.sum() + flat.sum() + ((a * normal).sum() <= 0))


def sweep(species: str, seeds: int) -> None:
    tree, rows = load_species(species), []
    for seed in range(seeds):
        plant = finish(grow_tree(tree, seed))
        anchors = 3 * len(plant.organs)
        bark = bark_of(plant, tree.meshing.detail - anchors, True)
        plant, collisions = finish(untangle(plant, bark, True))
        measured = tree_summary(plant)
        left = collisions.after
        error = abs(measured["height_m"] / tree.height - 1)
        rows.append((bark_faults(bark), left, error, len(bark.vertices) + anchors, measured["lai"]))
    faults, left, error, vertices, lai = np.array(rows).T
    show(f"{species}: faults in the bark, all seeds", faults.sum(), at_most=0)
    show(f"{species}: collisions left, all seeds", left.sum(), at_most=0)
    show(f"{species}: height error, worst seed", 100 * error.max(), "%", at_most=10)
    show(f"{species}: vertices, most", vertices.max() / 1000, "thousand", at_most=150)
    show(f"{species}: leaf area index, mean", lai.mean())


def main() -> None:
    parser = argparse.ArgumentParser(prog="accuracy_trees.py", description=__doc__)
    parser.add_argument("--species", nargs="+", default=species_names(), choices=species_names())
    parser.add_argument("--seeds", type=int, default=4)
    given = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])
    for species in given.species:
        sweep(species, given.seeds)


main()
