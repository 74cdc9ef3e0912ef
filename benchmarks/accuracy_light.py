"""Light against Beer's law, Cycles and measured cover, and what untangling does to it.

Name `beer`, `cycles`, `tree`, `cover` or `untangling` to run only those.
"""

from __future__ import annotations

import csv
import math
import sys
from pathlib import Path
from typing import Any

import bpy
import light_oracle as oracle
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.arrays import ints, rotations, starts
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.light.measurement import ZENITHS
from bl_ext.user_default.plantsim.core.light.parameters import LightParameters, Optics
from bl_ext.user_default.plantsim.core.light.rays import SOIL
from bl_ext.user_default.plantsim.core.light.sky import ring
from bl_ext.user_default.plantsim.core.light.transport import arriving
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.scene.light import reading
from light import SQUARE_METRE
from measure import show, skip

COVER = Path(__file__).resolve().parents[2] / "shared/data/wheat/wheat_ground_cover.csv"
BANDS = {"visible": Optics(), "near infrared": Optics(0.45, 0.45, 0.5, 0.3)}


def random_leaves(inclination: float | None, lai: float, count: int = 400_000) -> Any:
    """Triangles in a cubic metre, all at one inclination in degrees, or else facing every way."""
    random = np.random.default_rng(0)
    tilt = np.arccos(random.random(count)) if inclination is None else np.radians(inclination)
    first, last = (rotations((0, 0, 1), random.uniform(0, 2 * np.pi, count)) for _ in range(2))
    flat = math.sqrt(2 * lai / count) * np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]])
    turn = last @ rotations((1, 0, 0), tilt) @ first
    corners = (flat @ turn.transpose(0, 2, 1) + random.random((count, 1, 3))).reshape(-1, 3)
    mesh = meshes.new_mesh("Leaves", corners, starts(np.full(count, 3)), ints(range(3 * count)))
    return bpy.data.objects.new("Leaves", mesh)


def projection(inclination: float | None, zenith: float) -> float:
    """The mean shadow of a unit of leaf area, across the beam."""
    if inclination is None:
        return 0.5
    tilt, angle = math.radians(inclination), math.radians(zenith)
    turn = np.linspace(0, 2 * np.pi, 3600, endpoint=False)
    cosine = math.cos(tilt) * math.cos(angle) + math.sin(tilt) * math.sin(angle) * np.cos(turn)
    return float(np.abs(cosine).mean())


def beer(lai: float = 1.5) -> None:
    for inclination in (0, 30, 60, 90, None):
        api.clear_scene()
        leaves = random_leaves(inclination, lai)
        canopy = finish(reading([leaves], LightParameters().updated(repeat_x=1, repeat_y=1))).canopy
        errors = []
        for zenith in ZENITHS:
            gap = finish(arriving(canopy, ring(zenith), 1_000_000)).ends[SOIL]
            depth = projection(inclination, zenith) * lai
            law = math.exp(-depth / math.cos(math.radians(zenith)))
            errors.append(abs(gap / law - 1))
        name = "spherical" if inclination is None else f"{inclination}°"
        show(f"leaves {name}: worst gap against Beer's law", 100 * max(errors), "%", at_most=1)


def cycles() -> None:
    api.clear_scene()
    plot = api.add_wheat(seed=1, **SQUARE_METRE)
    for elevation in (90, 60, 30):
        ours = api.canopy_light(plot, sun_elevation=elevation, rays=2_000_000)["gap_fraction"]
        gap = oracle.rendered(plot, oracle.BLACK, elevation, (1, 1), rings=2, samples=32)[1]
        what = f"sun at {elevation}°: gap of {ours:.4f} against Cycles"
        show(what, 100 * abs(ours / gap - 1), "%", at_most=1)
    for band, optics in BANDS.items():
        report = api.canopy_light(plot, **optics.values())
        theirs = oracle.rendered(plot, optics, 45, (1, 1), rings=6, samples=16)
        for name, share in theirs._asdict().items():
            what = f"{band}: {name} of {report['direct'][name]:.4f} against Cycles"
            show(what, 100 * abs(report["direct"][name] / share - 1), "%", at_most=3)
        worst = max(abs(report[source]["imbalance"]) for source in ("direct", "diffuse"))
        show(f"{band}: energy imbalance", 100 * worst, "%", at_most=0.5)


def tree() -> None:
    api.clear_scene()
    oak = api.add_tree("oak")
    for band, optics in {"black": oracle.BLACK, **BANDS}.items():
        direct = api.canopy_light(oak, **optics.values())["direct"]
        theirs = oracle.absorbed_alone(oak, optics, 45, 50, middle=4, pixels=512, samples=32)
        ratio = direct["absorbed"] * direct["beam_area_m2"] / theirs
        show(f"lone oak, {band}: absorbed against Cycles", 100 * abs(ratio - 1), "%", at_most=3)


def cover() -> None:
    if not COVER.exists():
        skip("cover", f"{COVER.name} is absent")
        return
    errors = []
    for row in csv.DictReader(COVER.read_text(encoding="utf-8").splitlines()):
        api.clear_scene()
        time, measured = float(row["thermal_time"]), float(row["ground_cover_pct"])
        plot = api.add_wheat(seed=1, thermal_time=time, **SQUARE_METRE)
        found = 100 * api.canopy_light(plot, sun_elevation=90, rays=100_000)["intercepted"]
        show(f"cover at {time:.0f} degree-days, measured as {measured:.1f}%", found, "%")
        errors.append(found - measured)
    show("cover: root mean square error", float(np.sqrt(np.mean(np.square(errors)))), "points")


def untangling(seeds: int = 5) -> None:
    changes = []
    for seed in range(seeds):
        found = []
        for resolve in (False, True):
            api.clear_scene()
            report = api.canopy_light(api.add_wheat(seed=seed, resolve=resolve, **SQUARE_METRE))
            found.append([report["cover"], report["intercepted"], report["diffuse"]["intercepted"]])
        changes.append(100 * np.diff(found, axis=0)[0])
    for name, change in zip(("cover", "sun at 45°", "sky"), np.transpose(changes), strict=True):
        show(f"untangling, {name}: mean change in {seeds} seeds", change.mean(), "points")
        show(f"untangling, {name}: largest change", np.abs(change).max(), "points")


STUDIES = {study.__name__: study for study in (beer, cycles, tree, cover, untangling)}
for name in sys.argv[sys.argv.index("--") + 1 :] or STUDIES:
    STUDIES[name]()
