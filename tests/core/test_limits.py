"""The limits are as documented, and a job over one is refused before its memory is taken."""

import tracemalloc
from importlib import import_module
from pathlib import Path

import laspy
import numpy as np
import pytest

from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.files import read_text
from plantsim.core.base.progress import finish
from plantsim.core.collide.meshes import crossings, scene_of_triangles
from plantsim.core.grow.scan.reading import read_cloud
from plantsim.core.pipeline.plants import build
from plantsim.core.pipeline.recipe import FieldRecipe, TreeRecipe, WheatRecipe
from plantsim.core.pipeline.stands import build_stand

STATED = {
    "A grammar's text": "grow.lsystem.source.MOST_CHARACTERS",
    "Nesting of expressions": "grow.lsystem.expressions.DEEPEST_EXPRESSION",
    "Rewriting steps": "grow.lsystem.parameters.MOST_STEPS",
    "Modules": "grow.lsystem.rewriting.MOST_MODULES",
    "Parameters": "grow.lsystem.rewriting.MOST_ARGUMENTS",
    "Operations": "grow.lsystem.rewriting.MOST_OPERATIONS",
    "Segments": "grow.lsystem.tracing.MOST_SEGMENTS",
    "Nesting of brackets": "grow.lsystem.tracing.DEEPEST_NESTING",
    "Points": "grow.scan.reading.MOST_POINTS",
    "Shoots": "grow.wheat.shoots.MOST_SHOOTS",
    "Vertices of a wheat plot": "grow.wheat.grower._MOST_VERTICES",
    "Soil": "grow.soil.bed.MOST_AREA",
    "Pairs": "collide.detect.MOST_PAIRS",
    "Collisions": "collide.untangle.MOST_COLLISIONS",
    "Vertices × shape keys": "encode.clips.MOST_VERTEX_KEYS",
    "Levels of detail": "encode.gltf.parameters.MOST_LODS",
    "Branches and cards": "encode.game.pivots.MOST_ELEMENTS",
    "Triangles in a": "encode.labelled.triangles.MOST_TRIANGLES",
    "A wind loop": "encode.wind.baking.LONGEST_LOOP",
    "Instances": "stand.parameters.MOST_INSTANCES",
    "Species": "pipeline.forests.MOST_TREE_PROTOTYPES",
    "Paths": "stand.site.LONGEST_PATHS",
    "Triangles for light": "light.hierarchy.MOST_TRIANGLES",
    "Nodes": "motion.physics.wood.MOST_NODES",
    "Its nodes": "motion.physics.take.MOST_NODE_FRAMES",
    "The same": "encode.takes.bodies.MOST_PLANT_POSES",
    "Pieces": "encode.takes.bodies.MOST_BODIES",
}


def test_the_page_states_the_limits_that_hold():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    for title, constant in STATED.items():
        module, _, name = constant.rpartition(".")
        (row,) = (line for line in page.splitlines() if line.startswith(f"| {title}"))
        assert f"| {getattr(import_module(f'plantsim.core.{module}'), name):,.0f} " in row


def assert_refused_early(job, message, megabytes=50):
    with pytest.raises(PlantSimError, match=message):
        job()  # loads its kernels
    tracemalloc.start()
    try:
        with pytest.raises(PlantSimError):
            job()
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rows": 1000, "columns": 1000}, "limit is 20,000"),
        ({"rows": 60, "columns": 60, "tolerance": 5e-5}, "million vertices"),
    ],
)
def test_a_plot(changes, message):
    assert_refused_early(lambda: finish(build(WheatRecipe().updated(**changes))), message)


def test_a_field():
    vast = FieldRecipe().updated(width=5000, length=5000)
    assert_refused_early(lambda: finish(build_stand(vast)), "13 hectares")


def test_organs_in_one_heap():
    corners = np.random.default_rng(0).random((3 * 6000, 3))
    heap = scene_of_triangles(corners, np.arange(len(corners)), np.arange(6000))
    assert_refused_early(lambda: crossings(heap), "too crowded")


@pytest.mark.parametrize("suffix", ["xyz", "ply", "las"])
def test_a_scan(tmp_path, suffix):
    path = tmp_path / f"scan.{suffix}"
    if suffix == "las":
        laspy.create(point_format=0, file_version="1.2").write(path)
        with path.open("r+b") as file:
            file.seek(107)
            file.write((150_000_000).to_bytes(4, "little"))
    else:
        with path.open("w") as file:
            if suffix == "ply":
                file.write("ply\nformat ascii 1.0\nelement vertex 150000000\nend_header\n")
            file.write("1 2 3\n" * 100_000)
            file.truncate(6 * 150_000_000)
    assert_refused_early(lambda: finish(read_cloud(path)), "over 100,000,000 points")


def test_a_text_file(tmp_path):
    with (tmp_path / "log.csv").open("wb") as file:
        file.truncate(250_000_001)
    assert_refused_early(lambda: read_text(tmp_path / "log.csv"), "limit of 250 MB")


def test_leaves_heaped_on_one_point_grow_but_are_not_untangled():
    heap = TreeRecipe().updated(grammar=Text("heap", "iterations: 9\naxiom: F F L\nL -> L L"))
    with pytest.raises(PlantSimError, match="on top of each other"):
        finish(build(heap))
    assert len(finish(build(heap.updated(resolve=False))).plant.organs) == 2**9
