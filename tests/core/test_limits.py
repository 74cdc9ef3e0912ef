"""The limits are as documented, and a job over one is refused before its memory is taken."""

import ast
import re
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
from plantsim.core.encode.clips import clip_of
from plantsim.core.encode.game import atlas
from plantsim.core.encode.labelled import formats
from plantsim.core.encode.labelled.triangles import LABELS, Labelled
from plantsim.core.grow.scan.reading import read_cloud
from plantsim.core.measure.measurement import measuring
from plantsim.core.measure.parameters import SwayParameters
from plantsim.core.measure.readers import parse_recording
from plantsim.core.pipeline.plants import build
from plantsim.core.pipeline.recipe import FieldRecipe, TreeRecipe, WheatRecipe
from plantsim.core.pipeline.stands import build_stand
from plantsim.core.spatial.boxes import box_tree, overlaps

ROOT = Path(__file__).parents[2]
# The constants behind each row of the page, by the start of its title.
STATED = {
    "A text file": ["core.base.files.MOST_TEXT_BYTES"],
    "A grammar's text": ["core.grow.lsystem.source.MOST_CHARACTERS"],
    "Modules in its": ["core.grow.lsystem.words.MOST_WRITTEN_MODULES"],
    "Terms": ["core.grow.lsystem.expressions.MOST_TERMS"],
    "Nesting of expressions": ["core.grow.lsystem.expressions.DEEPEST_EXPRESSION"],
    "Rewriting steps": ["core.grow.lsystem.parameters.MOST_STEPS"],
    "Modules in a word": ["core.grow.lsystem.rewriting.MOST_MODULES"],
    "Parameters": ["core.grow.lsystem.rewriting.MOST_ARGUMENTS"],
    "Operations": ["core.grow.lsystem.rewriting.MOST_OPERATIONS"],
    "Segments": [
        "core.grow.lsystem.tracing.MOST_SEGMENTS",
        "core.grow.lsystem.tracing.MOST_LEAVES",
    ],
    "Nesting of brackets": ["core.grow.lsystem.tracing.DEEPEST_NESTING"],
    "Guides": ["core.grow.tree.training.MOST_GUIDES"],
    "Length of a guide": ["core.grow.tree.training.LONGEST_GUIDE"],
    "Edits": ["core.plant.edits.MOST_EDITS"],
    "Points in the margin": ["core.foliage.forms.MOST_POINTS"],
    "A hedge's": ["core.grow.hedge.body.LONGEST"],
    "Surface": ["core.grow.hedge.body.LARGEST"],
    "Trees in an avenue": ["core.stand.avenue.MOST_TREES"],
    "Points in a scan": ["core.grow.scan.reading.MOST_POINTS"],
    "Trees of a plot in a scene": [
        "core.grow.plot.plots.MOST_IN_SCENE",
        "core.grow.plot.plots.MOST_FILES",
    ],
    "Trees of a plot in an": ["core.grow.plot.plots.MOST_TREES"],
    "Signals": ["core.measure.measurement._MOST_SIGNALS"],
    "Shoots": ["core.grow.wheat.shoots.MOST_SHOOTS"],
    "Leaves of a shoot": ["core.grow.wheat.dimensions.MOST_LEAVES"],
    "Vertices of a wheat plot": ["core.grow.wheat.grower._MOST_VERTICES"],
    "Soil": ["core.grow.soil.bed.MOST_AREA"],
    "Pairs of organs": ["core.collide.detect.MOST_PAIRS"],
    "Collisions": ["core.collide.untangle.MOST_COLLISIONS"],
    "Leaf triangles": ["core.collide.gathering._MOST_STRETCHED"],
    "Vertices × shape keys": ["core.encode.clips.MOST_VERTEX_KEYS"],
    "A wind loop": ["core.encode.wind.baking.LONGEST_LOOP"],
    "Instances": ["core.stand.parameters.MOST_INSTANCES"],
    "Species": ["core.pipeline.forests.MOST_TREE_PROTOTYPES"],
    "Paths": ["core.stand.site.LONGEST_PATHS"],
    "Triangles for light": ["core.light.hierarchy.MOST_TRIANGLES"],
    "Distance": ["core.light.geometry.FARTHEST"],
    "Highest": ["core.io.labels._WHITE"],
    "Jobs": ["launcher.jobs.MOST_JOBS"],
    "Workers": ["launcher.batch.MOST_WORKERS"],
    "Frames": ["plantsim_addon.export.frames.LONGEST_CLIP"],
    "Size of a .glb": ["core.encode.gltf.glb._LARGEST"],
    "Pieces of a simulation": ["plantsim_addon.export.bodies.MOST_PIECES"],
    "Levels of detail": ["core.encode.gltf.parameters.MOST_LODS"],
    "Exported instances": [
        "plantsim_addon.export.choices.MOST_INSTANCES",
        "plantsim_addon.export.fbx.MOST_OBJECTS",
        "plantsim_addon.export.choices.MOST_RIGGED",
    ],
    "Branches and cards": ["core.encode.game.pivots.MOST_ELEMENTS"],
    "Vertices of foliage": ["plantsim_addon.export.gltf.MOST_FOLIAGE"],
    "Triangles in a": ["core.encode.labelled.triangles.MOST_TRIANGLES"],
    "Plants in a .can": ["core.encode.labelled.formats._CAN_PLANTS"],
    "Nodes": ["core.motion.physics.wood.MOST_NODES"],
    "Its nodes": ["core.motion.physics.take.MOST_NODE_FRAMES"],
    "The same": ["core.encode.takes.bodies.MOST_PLANT_POSES"],
    "Pieces in a bake": ["core.encode.takes.bodies.MOST_BODIES"],
    "Pairs of branches": ["core.spatial.boxes.MOST_PAIRS"],
    "Vertices of obstacles": ["plantsim_addon.physics.timeline.MOST_OBSTACLE_VERTICES"],
    "Neighbours": ["core.grow.yearly.neighbours.MOST_NEIGHBOURS"],
    "Stems": ["core.grow.hedge.body.MOST_STEMS"],
    "Wood of a climber": ["core.grow.climber.grower.MOST_NODES"],
}
IN_OTHER_UNITS = {
    "A text file": lambda size: size / 1e6,
    "Highest": lambda white: white - 1,
    "Size of a .glb": lambda size: size / 2**30,
}
# These only tell a damaged file from a sound one.
NOT_LIMITS = {
    "core.grow.scan.reading._MOST_LAS_RECORDS",
    "core.grow.scan.reading._LONGEST_PLY_LIST",
    "core.measure.measurement._LARGEST",
}


def names_in(node):
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def value_of(constant):
    module, _, name = constant.rpartition(".")
    if not module.startswith("plantsim_addon"):
        return getattr(import_module(f"plantsim.{module}"), name)
    # Importing it would take Blender.
    body = ast.parse((ROOT / f"{module.replace('.', '/')}.py").read_bytes()).body
    (found,) = (e for e in body if isinstance(e, ast.Assign) and name in names_in(e.targets[0]))
    return ast.literal_eval(found.value)


def test_the_page_states_the_limits_that_hold():
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| (.+?) \| (\d.*?) \|", page, re.MULTILINE))
    for title, constants in STATED.items():
        (row,) = (each for each in rows if each.startswith(title))
        values = map(IN_OTHER_UNITS.get(title, float), map(value_of, constants))
        assert set(re.findall(r"[\d,]+", rows.pop(row))) == {f"{v:,.0f}" for v in values}, row
    assert not rows


def test_every_limit_that_refuses_a_job_is_on_the_page():
    known = NOT_LIMITS.union(*STATED.values())
    for folder in ("core", "plantsim_addon", "launcher"):
        for path in (ROOT / folder).rglob("*.py"):
            source, module = path.read_text(encoding="utf-8"), path.relative_to(ROOT)
            own = re.findall(r"^(_?(?:MOST|LONGEST|LARGEST|DEEPEST)\w*) =", source, re.MULTILINE)
            for node in ast.walk(ast.parse(source)) if own and "raise " in source else ():
                if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise):
                    for name in names_in(node.test).intersection(own):
                        assert ".".join([*module.with_suffix("").parts, name]) in known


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


def test_a_text_file_that_is_not_utf_8_is_told_how_to_save(tmp_path):
    (tmp_path / "log.csv").write_bytes("Höhe\n1".encode("cp1252"))
    with pytest.raises(PlantSimError, match=r"log\.csv is not UTF-8 text; save it as UTF-8"):
        read_text(tmp_path / "log.csv")


def test_a_recording_that_lies_in_rows():
    text = "\n".join(f"{time / 10}" + ",1.5" * 1001 for time in range(3))
    recording = finish(parse_recording("log", text, SwayParameters()))
    with pytest.raises(PlantSimError, match="1,001 signals; each must be a column"):
        finish(measuring(recording, SwayParameters()))


def test_a_mesh_of_too_many_vertices_to_key():
    rest = np.broadcast_to(0.0, (12_500_001, 3))
    assert_refused_early(lambda: finish(clip_of(None, 24, rest, rest[:0], 0.1)), "is 12,500,000")


def test_boxes_in_one_heap():
    heap = np.tile([[0.0] * 3, [1.0] * 3], (4500, 1, 1))
    assert_refused_early(
        lambda: overlaps(box_tree(heap), heap), "over 20,000,000 pairs of branches"
    )


def test_a_can_file(monkeypatch):
    monkeypatch.setattr(formats, "_CAN_PLANTS", 2)
    labels = np.zeros((1, len(LABELS)), np.int32)
    plant = Labelled("Leaf", np.eye(3), np.eye(3), np.array([[0, 1, 2]]), labels)
    assert len(list(formats.can([plant] * 2))) == 3
    with pytest.raises(PlantSimError, match="holds up to 2 plants"):
        list(formats.can([plant] * 3))


def test_an_atlas_of_too_many_pictures():
    with pytest.raises(PlantSimError, match="pictures do not fit in the atlas; raise texture_size"):
        atlas._packed(np.full((1000, 2), 20.0), 32)
