"""Fits the presets to measured trees, in place: `plantsim run benchmarks/fit_species.py`."""

from __future__ import annotations

import itertools
import json
import sys
from pathlib import Path
from typing import Any

import measured_trees as measured
import numpy as np
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.parameters import TreeParameters
from bl_ext.user_default.plantsim.core.grow.tree.size import size_at, size_of
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.grow.tree.summary import mean_leaf_inclination, tree_summary

PRESETS = Path(__file__).resolve().parents[1] / "core" / "data" / "species"
SEEDS = range(100, 104)  # accuracy_sizes.py checks with others
TILTS = (1, 0.85, 0.7, 0.55)  # With less, a crown looks thin from the side.
WEIGHTS = np.array([0.3, 0.37, 0.3, 0.03])  # of the four heights
LEAF_WEIGHTS = np.array([0.15, 0.45, 0.37, 0.03])  # Young trees scatter tenfold.
# Quantiles that are fitted in place of the median. Street trees are pruned, street conifers are
# squat and dense, and American oaks are narrower than the English one.
AIMS = {
    "pine": {"crown_width_m": 0.25, "dbh_m": 0.25, "leaf_area_m2": 0.35},
    "spruce": {"dbh_m": 0.3, "leaf_area_m2": 0.48},
    "apple": {"leaf_area_m2": 0.72},
    "oak": {"crown_width_m": 0.68, "dbh_m": 0.6, "leaf_area_m2": 0.75},
    "maple": {"leaf_area_m2": 0.62},
    "beech": {"leaf_area_m2": 0.65},
    "douglas_fir": {"leaf_area_m2": 0.28},
    "horse_chestnut": {"leaf_area_m2": 0.8},
    "ash": {"leaf_area_m2": 0.62},
    "lime": {"leaf_area_m2": 0.65},
    "palm": {"crown_width_m": 0.7},
}
TALLEST = 5  # trees
ESTABLISHMENT, SENESCENCE = 6, 0.6  # estimates: the tables have no seedlings, and few veterans


def with_ages(tree: TreeParameters, trees: dict[str, Any]) -> TreeParameters:
    """Full-grown is taller than 70% of the trees. The age for that is the least deviations' fit."""
    mature = max(
        round(float(np.nanquantile(trees["height_m"], 0.7)), 1), round(tree.height / 1.3, 1)
    )
    known = np.isfinite(trees["age"] + trees["height_m"])
    ages, which = np.unique(trees["age"][known], return_inverse=True)

    def misfit(each: TreeParameters) -> float:
        heights = np.array([size_at(each.stature, age).height for age in ages])[which]
        return float(np.abs(np.log(heights / trees["height_m"][known])).sum())

    tree = tree.updated(mature_height=mature, establishment=ESTABLISHMENT, senescence=SENESCENCE)
    options = (tree.updated(mature_age=age) for age in range(15, 150))
    return min(options, key=misfit) if known.any() else tree


def with_sizes(tree: TreeParameters, trees: dict[str, Any]) -> TreeParameters:
    """Grown trees are measured, and the preset is moved to the medians at four heights."""
    heights = _heights(trees)
    for name, field, factor, shape, values in (
        ("crown_width_m", "width", "crown_spread", "early_spread", np.arange(0, 101, 2) / 100),
        ("dbh_m", "diameter", "mature_diameter", "thickening", np.arange(0, 151, 2) / 100),
    ):
        for _ in range(2):
            lacking = _lacking(tree, trees, name)
            wanted = lacking + np.log(
                [getattr(size_of(tree.updated(height=h)), field) for h in heights]
            )
            options = [tree.updated(**{shape: value}) for value in values.tolist()]
            sizes = [
                [getattr(size_of(o.updated(height=h)), field) for h in heights] for o in options
            ]
            misses = wanted - np.log(sizes)
            mean = misses @ WEIGHTS
            best = int((np.square(misses - mean[:, None]) @ WEIGHTS).argmin())
            tree = _scaled(options[best], factor, mean[best])
    # The palms' leaf areas fall as they grow, and would leave the fronds bare.
    is_palm = tree.foliage.form.build == "leaflet"
    lacking = 0 if is_palm else _lacking(tree, trees, "leaf_area_m2") @ LEAF_WEIGHTS
    return _scaled(tree, "leaf_area_index", lacking)


def _heights(trees: dict[str, Any]) -> list[float]:
    """Those that are checked, and that of the tallest trees, so that large presets stay sound."""
    tallest = np.sort(np.nan_to_num(trees["height_m"]))[-TALLEST:]
    return [*measured.heights_of(trees).tolist(), float(np.median(tallest))]


def _lacking(tree: TreeParameters, trees: dict[str, Any], name: str) -> Any:
    """For each height, the logarithm of the measured median over that of grown trees."""
    heights = _heights(trees)
    grown = [
        tree_summary(finish(grow_tree(tree.updated(height=height, detail=30_000), seed)))[name]
        for height, seed in itertools.product(heights, SEEDS)
    ]
    counts = (0, 0, 0, TALLEST)
    medians = [
        measured.spread_at(trees, name, height, trees["aims"].get(name, 0.5), count)
        for height, count in zip(heights, counts, strict=True)
    ]
    return np.log(medians) - np.log(grown).reshape(len(heights), -1).mean(axis=1)


def _scaled(tree: TreeParameters, name: str, logarithm: float) -> TreeParameters:
    return tree.updated(**{name: float(f"{tree.value(name) * np.exp(logarithm):.3g}")})


def with_leaf_angle(tree: TreeParameters, degrees: float) -> TreeParameters:
    """The shoots' tilt, and their leaves' droop and scatter, are scaled together."""
    names = ("shoot_tilt", "leaf_droop", "leaf_scatter")
    shares = {name: tree.value(name) / tree.foliage.shoot_tilt for name in names}
    options = [
        tree.updated(**{name: round(min(share * tilt, 1), 3) for name, share in shares.items()})
        for tilt in TILTS
    ]
    return min(
        options, key=lambda o: abs(mean_leaf_inclination(finish(grow_tree(o, 100))) - degrees)
    )


def fitted(species: str) -> TreeParameters:
    tree, names = load_species(species), measured.SPECIES[species]
    if names.density:
        density = measured.figure("green_wood_density", names.density, "green_density_kg_m3")
        tree = tree.updated(density=density)
    if names.twigs:
        millimetres = measured.figure("twig_radii", names.twigs, "radius_mm")
        tree = tree.updated(twig_radius=round(millimetres / 1000, 5))
    if mass := measured.leaf_mass(species):
        tree = tree.updated(leaf_mass=mass)
    if names.sizes:
        trees = measured.trees_of(species) | {"aims": AIMS.get(species, {})}
        tree = with_sizes(with_ages(tree, trees), trees)
    if names.leaf_angles:
        tree = with_leaf_angle(tree, measured.figure("leaf_angles", names.leaf_angles, "mean_deg"))
    return tree


if __name__ == "__main__":
    for name in sys.argv[sys.argv.index("--") + 1 :] or measured.SPECIES:
        path, before = PRESETS / f"{name}.json", load_species(name).stored()
        changed = {
            key: value for key, value in fitted(name).stored().items() if value != before[key]
        }
        preset = json.loads(path.read_text())
        lines = (
            f"    {json.dumps(k)}: {json.dumps(v)}"
            for k, v in (preset["parameters"] | changed).items()
        )
        body = ",\n".join(lines)
        path.write_text(
            f'{{\n  "format": {preset["format"]},\n  "parameters": {{\n{body}\n  }}\n}}\n'
        )
        print(name, changed)
