"""How fast scans become trees, and how true they are to the grown oak that they were taken of.

plantsim run benchmarks/scans.py [small] [large] [hectare]
"""

from __future__ import annotations

import itertools
import sys
import tempfile
import time
from pathlib import Path

import laspy
import numpy as np
import scanner
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.arrays import Floats, floats
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.scan.parameters import ScanOptions
from bl_ext.user_default.plantsim.core.grow.scan.reconstruction import reconstruct
from bl_ext.user_default.plantsim.core.grow.scan.wood import wood_measures
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.mesh.bark.meshing import mesh_bark
from bl_ext.user_default.plantsim.core.spatial.surface_points import on_surface
from measure import once, peak_memory, seconds, show

NOISE = 0.003  # m
OAK = finish(grow_tree(load_species("oak"), 1)).skeleton
BARK = mesh_bark(OAK, 100_000)


def scan_of_oak(count: int) -> Floats:
    points = on_surface(floats(BARK.vertices), BARK.triangles()[0], count)
    points[:, 2] = np.abs(points[:, 2])  # The bark goes on below the ground.
    return floats(points + np.random.default_rng(0).normal(0, NOISE, points.shape))


def small() -> None:
    points, seeds = scan_of_oak(100_000), itertools.count()
    took = seconds(lambda: api.add_scan(points, leaves=False, seed=next(seeds)), 3)
    show("100,000 points to a bare tree in the scene", took, "s", at_most=2)
    took = once(lambda: api.add_scan(points, seed=next(seeds)))
    show("100,000 points to an untangled tree in leaf", took, "s")

    found = finish(reconstruct(points, ScanOptions())).measures
    true = wood_measures(OAK, OAK)
    for key, limit in (("height_m", 3), ("dbh_m", 10), ("volume_m3", None)):
        show(f"error in {key}", 100 * abs(found[key] / true[key] - 1), "%", at_most=limit)
    close = 100 * found["fit"]["within_1_percent"]
    show("points within 1% of the height from the bark", close, "%", at_least=90)
    kept = found["decimation"]["nodes_after"] / found["decimation"]["nodes_before"]
    show("nodes that decimation removes", 100 * (1 - kept), "%", at_least=70)


def large(folder: Path) -> None:
    path = folder / "oak.xyz"
    with path.open("w") as file:  # np.savetxt would take longer than all that is measured.
        for rows in np.split(scan_of_oak(5_000_000), 100):
            file.write("%.4f %.4f %.4f\n" * len(rows) % tuple(rows.ravel().tolist()))
    took = once(lambda: api.add_scan(path))
    show("5 million lines of text to an untangled tree in leaf", took, "s", at_most=30)
    show(
        "peak memory of the whole Blender, making the file included", peak_memory(), "GB", at_most=4
    )


def write_hectare(path: Path) -> int:
    """500 trees in leaf among shrubs, on a slope, from 36 stations. Returns the points."""
    wood, count = scanner.wood(500, 100, 0.2, True, 20), 0
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.scales = np.full(3, 0.001)
    stations, tripod = scanner.stations_in(wood, 17), scanner.TRIPOD._replace(step=0.165)
    with laspy.open(path, "w", header=header) as file:
        for points in scanner.sweeps(wood.targets, stations, tripod):
            record = laspy.ScaleAwarePointRecord.zeros(len(points), header=header)
            record.x, record.y, record.z = points.T
            file.write_points(record)
            count += len(points)
    return count


def hectare(folder: Path) -> None:
    show(
        "points in the hectare", write_hectare(folder / "hectare.laz") / 1e6, "million", at_least=50
    )
    times = [time.perf_counter()]
    plot = api.add_scan(
        folder / "hectare.laz", progress=lambda _: times.append(time.perf_counter())
    )
    times.append(time.perf_counter())
    api.write_inventory(plot, folder / "trees.csv")
    show(
        "from LAZ to a scene in leaf and its inventory",
        time.perf_counter() - times[0],
        "s",
        at_most=300,
    )
    show("longest wait for progress or a cancel", np.diff(times).max(), "s", at_most=1)
    show("trees found, of 500", len(api.trees_of(plot)))
    show("peak memory of the whole Blender, with the hectare", peak_memory(), "GB", at_most=8)


if __name__ == "__main__":
    chosen = {"small", "large", "hectare"} & set(sys.argv) or {"small", "large", "hectare"}
    if "small" in chosen:
        small()
    for part in (large, hectare):
        if part.__name__ in chosen:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
