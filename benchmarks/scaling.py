"""Each main job at its usual size n and at about ten times that, against the growth of n log n.

Name jobs to run only those. Memory is the peak of what Python, numpy and the kernels allocate, in a
run of its own because tracing takes time; Blender's copy of the result is not in it. That run comes
first, so that neither size is timed on its first run.
"""

from __future__ import annotations

import itertools
import math
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.attachments import Text
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.measure.dynamics import dynamics_of
from bl_ext.user_default.plantsim.core.motion.effects.air import Wind
from bl_ext.user_default.plantsim.core.motion.physics.take import run
from bl_ext.user_default.plantsim.core.motion.physics.wood import Specimen
from bl_ext.user_default.plantsim.core.motion.physics.world import World
from lsystem import TERNARY
from mathutils import Matrix
from measure import once, show
from scans import scan_of_oak
from trees import colonizing
from wind import blow, grown, placed

SEEDS = itertools.count()  # The add-on would reuse a plant that it has just grown.


class Job(NamedTuple):
    size: float
    unit: str
    work: Callable[[], object]


def adding(add: Callable[..., object], **parameters: Any) -> Callable[[], object]:
    return lambda: add(seed=next(SEEDS), **parameters)


def tree(times: int) -> Job:
    """More detail, and as many more twigs as `branch_density` allows."""
    given: Any = {"detail": 120_000 * times, "branch_density": 0.8 * times, "resolve": False}
    return Job(given["detail"], "vertices", adding(api.add_tree, **given))


def grammar(times: int) -> Job:
    steps = 8 + round(math.log(times, 3))  # Each step triples the tree.
    given: Any = {"iterations": steps, "detail": 120_000 * 3 ** (steps - 8), "leaves": False}
    return Job(3**steps, "tips", adding(api.add_tree, grammar=Text("ternary", TERNARY), **given))


def colonization(times: int) -> Job:
    return Job(30_000 * times, "points", colonizing(30_000 * times))


def leaves(times: int) -> Job:
    """An untangled apple tree whose leaves are smaller, and so more."""
    given: Any = {"species": "apple", "leaf_size": 0.08 / math.sqrt(times)}
    count = api.report(api.add_tree(**given))["leaves"]
    return Job(count, "leaves", adding(api.add_tree, **given))


def wheat(times: int) -> Job:
    side = round(6 * math.sqrt(times))
    return Job(3 * side**2, "shoots", adding(api.add_wheat, rows=side, columns=side, tillers=3))


def wind(times: int) -> Job:
    built = grown("oak", detail=120_000 * times)
    return Job(len(built.mesh.vertices), "vertices", partial(blow, placed(built), built))


def long_wind(times: int) -> Job:
    built = grown("oak")
    return Job(480 * times, "frames", partial(blow, placed(built), built, loop=480 * times))


def forest(times: int) -> Job:
    """With a pool of one tree, which would otherwise hide the cost of planting."""
    given: Any = {"trees": 10_000 * times, "species": "apple", "variants": 1, "wind": 8}
    return Job(given["trees"], "trees", adding(api.add_forest, **given))


def field(times: int) -> Job:
    side = 20 * math.sqrt(times)
    return Job(250 * side**2, "plants", adding(api.add_field, width=side, length=side))


def scan(times: int) -> Job:
    points = scan_of_oak(100_000 * times)
    return Job(len(points), "points", adding(api.add_scan, source=points, leaves=False))


def sway(times: int) -> Job:
    """A pull and release every minute."""
    time = np.arange(1800 * times) / 30
    swing = np.exp(-0.15 * (time % 60)) * np.sin(np.pi * time)
    noise = np.random.default_rng(0).normal(0, 0.01, len(time))
    return Job(len(time), "samples", lambda: finish(dynamics_of(time, swing + noise)))


def physics(times: int) -> Job:
    plant = finish(grow_tree(load_species("maple").updated(height=11), 0))
    row = [Specimen(plant, np.array(Matrix.Translation((12 * x, 0, 0)))) for x in range(times)]
    air = Wind(np.array([8.0]), np.array([0.0]))
    nodes = times * len(plant.skeleton)
    return Job(nodes, "nodes", lambda: finish(run(World(row, effects=[air]), 24)))


def export(times: int) -> Job:
    plot: Any = api.add_wheat(rows=2, columns=2 * times, tillers=3, wind=5)

    def write() -> None:
        with tempfile.TemporaryDirectory() as folder:
            api.export_gltf(plot, Path(folder, "plot.glb"), texture_size=32)

    return Job(len(plot.data.vertices), "vertices", write)


def allocated(work: Callable[[], object]) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def compare(name: str, sized: Callable[[int], Job]) -> None:
    api.clear_scene()
    usual = sized(1)
    usual.work()  # loads the kernels
    memory, time = allocated(usual.work), once(usual.work)
    api.clear_scene()
    large = sized(10)
    much, long = allocated(large.work), once(large.work)
    allowed = round(large.size * math.log(large.size) / (usual.size * math.log(usual.size)), 1)
    title = f"{name}, {usual.size:,.0f} to {large.size:,.0f} {usual.unit}"
    show(f"{title}: {time:.2f} to {long:.2f} s", long / time, "times", at_most=allowed)
    show(f"{title}: {memory:.0f} to {much:.0f} MB", much / memory, "times", at_most=allowed)


JOBS = [tree, grammar, colonization, leaves, wheat, wind, long_wind]
JOBS += [forest, field, scan, sway, physics, export]
named = {job.__name__: job for job in JOBS}
for word in sys.argv[sys.argv.index("--") + 1 :] or named:
    compare(word, named[word])
