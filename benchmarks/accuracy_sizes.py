"""Grown trees beside measured and scanned ones: `plantsim run benchmarks/accuracy_sizes.py`."""

from __future__ import annotations

import itertools
from typing import Any

import measured_trees as measured
import numpy as np
from bl_ext.user_default.plantsim.core.base.arrays import unit
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.scan.parameters import ScanOptions
from bl_ext.user_default.plantsim.core.grow.scan.reading import read_cloud
from bl_ext.user_default.plantsim.core.grow.scan.reconstruction import reconstruct
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.grow.tree.summary import (
    diameter_at,
    mean_leaf_inclination,
    tree_summary,
)
from bl_ext.user_default.plantsim.core.plant.skeleton import Skeleton

SEEDS = range(5)
SCANS = ("archi_Tree_1.las", "voxr_Tree_t0.asc", "rtwig_cloud.txt")
CLASSES = (1 / 8, 1 / 4, 1 / 2, 9)  # of DBH. The scans do not resolve thinner wood.
STEP = 0.02  # of the height: the spacing at which all wood is compared


def sizes(species: str) -> list[bool]:
    trees, tree, within = measured.trees_of(species), load_species(species), []
    for height in measured.heights_of(trees).tolist():
        grown = [tree_summary(finish(grow_tree(tree.updated(height=height), s))) for s in SEEDS]
        for name in measured.SIZES:
            low, high = measured.spread_at(trees, name, height, [0.1, 0.9])
            values = np.array([each[name] for each in grown])
            within += ((values >= low) & (values <= high)).tolist()
            print(
                f"  {species}, {height:.1f} m, {name}: {values.min():.3g} to {values.max():.3g}"
                f" (measured {low:.3g} to {high:.3g})"
            )
    print(f"{species}: {sum(within)} of {len(within)} sizes within the measured 10 to 90%")
    return within


def branching(skeleton: Skeleton) -> Any:
    """Heights of wood in each class, the median fork angle, and the % by which limbs wind."""
    height = skeleton.position[:, 2].max()
    girth = 2 * skeleton.radius / diameter_at(skeleton, min(1.3, height / 2))
    lengths = np.histogram(girth, CLASSES, weights=skeleton.segment_length / height)[0]
    angles, windings = [], []
    for first, end in itertools.pairwise(skeleton.branch_start.tolist()):
        line = _resampled(skeleton, first, first + (girth[first:end] >= CLASSES[0] / 2).sum())
        if girth[first] < CLASSES[0] or len(line) < 3 or (fork := skeleton.parent[first]) < 0:
            continue
        onward = _resampled(skeleton, fork + 1, skeleton.branch_start[skeleton.branch[fork] + 1])
        if len(onward) > 2:
            cosine = unit(line[2] - line[0]) @ unit(onward[2] - onward[0])
            angles.append(np.degrees(np.arccos(cosine)))
        path = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
        chord = np.linalg.norm(line[5:] - line[:-5], axis=1) if len(line) > 5 else np.zeros(0)
        windings += (100 * ((path[5:] - path[:-5])[: len(chord)] / chord - 1)).tolist()
    return np.r_[lengths, np.median(angles), np.median(windings)]


def _resampled(skeleton: Skeleton, first: int, end: int) -> Any:
    line = skeleton.position[np.r_[skeleton.below[min(first, len(skeleton) - 1)], first:end]]
    path = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    steps = np.arange(0, path[-1], STEP * skeleton.position[:, 2].max())
    return np.stack([np.interp(steps, path, part) for part in line.T], axis=1)


def main() -> None:
    within = [w for name, each in measured.SPECIES.items() if each.sizes for w in sizes(name)]
    print(f"All: {np.mean(within):.0%} of {len(within)}")
    for species, names in measured.SPECIES.items():
        if names.leaf_angles:
            angle = mean_leaf_inclination(finish(grow_tree(load_species(species), 0)))
            real = measured.figure("leaf_angles", names.leaf_angles, "mean_deg")
            print(f"{species}: leaves at {angle:.0f}° (measured {real:.0f}°)")
    print("Heights of wood from 1/8, 1/4 and 1/2 of DBH; fork angle; % winding over 0.1 heights")
    for name in SCANS:
        points = finish(read_cloud(measured.FOLDER.parent / "clouds" / name))
        scanned = finish(reconstruct(points, ScanOptions(tolerance=1e-3))).skeleton
        height = float(scanned.position[:, 2].max())
        print(f"{name}, {height:.1f} m: {branching(scanned).round(1)}")
        for species, growth in itertools.product(("oak", "beech", "maple"), ("yearly", "at_once")):
            tree = load_species(species).updated(height=height, growth=growth, leaves=False)
            figures = [branching(finish(grow_tree(tree, seed)).skeleton) for seed in SEEDS]
            print(f"  {species}, {growth}: {np.nanmean(figures, axis=0).round(1)}")


if __name__ == "__main__":
    main()
