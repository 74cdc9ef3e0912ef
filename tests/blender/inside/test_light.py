"""Light on plants of the scene, judged by Cycles."""

import csv
import json
import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.light.parameters import Optics
from bl_ext.user_default.plantsim.plantsim_addon.cli.main import main
from bl_ext.user_default.plantsim.plantsim_addon.plant import edits
from mathutils import Matrix

_ORACLE = Path(__file__).parents[3] / "benchmarks" / "light_oracle.py"
oracle = SimpleNamespace(**runpy.run_path(str(_ORACLE)))

PLOT = {"rows": 2, "columns": 5, "spacing": 0.06, "row_spacing": 0.15, "tolerance": 0.003}
SAPLING = {"height": 2, "detail": 5000, "leaf_area_index": 1, "resolve": False}
BRIGHT = Optics(0.45, 0.35, 0.6, 0.3)
FEW = {"rays": 20_000}


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_an_endless_plots_gaps_and_scattering_are_as_cycles_renders_them():
    plot, small = api.add_wheat(**PLOT), {"pixels": 128, "samples": 6}
    direct = api.canopy_light(plot, sun_elevation=65, rays=150_000, **BRIGHT.values())["direct"]
    gap = oracle.rendered(plot, oracle.BLACK, 65, (0.3, 0.3), rings=3, **small).absorbed_by_soil
    assert direct["gap_fraction"] == pytest.approx(gap, rel=0.01)
    theirs = oracle.rendered(plot, BRIGHT, 65, (0.3, 0.3), rings=9, **small)._asdict()
    assert {name: direct[name] for name in theirs} == pytest.approx(theirs, rel=0.03)
    assert abs(direct["imbalance"]) < 0.005


def test_a_scaled_tree_of_instanced_shoots_absorbs_what_cycles_says():
    tree = api.add_tree("birch", **SAPLING)
    tree.scale = (1.5, 1.5, 1.5)
    direct = api.canopy_light(tree, rays=100_000, **BRIGHT.values())["direct"]
    # The oracle draws it at its own size.
    theirs = oracle.absorbed_alone(tree, BRIGHT, 45, 6, middle=0.6, pixels=200, samples=8)
    ours = direct["absorbed"] * direct["beam_area_m2"]
    assert ours == pytest.approx(1.5**2 * theirs, rel=0.03)


def test_a_plot_that_is_moved_turned_and_scaled_with_the_sun_gets_the_same_light():
    plot = api.add_wheat(**PLOT)
    before = api.canopy_light(plot, sun_azimuth=0, **FEW)
    assert before["lai"] == pytest.approx(api.report(plot)["lai"], rel=1e-4)
    assert before["gap_fraction"] + before["intercepted"] == pytest.approx(1)
    plot.data.transform(Matrix.Rotation(math.radians(20), 4, "Z") @ Matrix.Scale(2, 4))
    plot.location, plot.rotation_euler.z = (900, -40, 7), math.radians(30)
    after = api.canopy_light(plot, sun_azimuth=50, **FEW)
    assert after["gap_fraction"] == pytest.approx(before["gap_fraction"], abs=0.002)
    assert after["ground_area_m2"] == pytest.approx(4 * 0.09, rel=1e-4)
    assert api.canopy_light(plot, endless=False, **FEW)["ground_area_m2"] > 4 * 0.09


def test_any_mesh_shades_a_plant_and_names_stay_text(tmp_path):
    tree = api.add_tree("birch", **SAPLING)
    bpy.ops.mesh.primitive_plane_add(size=4, location=(0, 0, 3))
    roof = bpy.context.object
    roof.name = "=roof,"
    api.canopy_light([tree, roof], sun_elevation=90, organs=tmp_path / "light.csv", **FEW)
    *organs, last = rows_of(tmp_path / "light.csv")
    assert {row["direct_intercepted_m2"] for row in organs} == {"0"}
    assert last["object"] == "'=roof,"
    assert float(last["direct_intercepted_m2"]) == pytest.approx(16, rel=0.01)


def test_the_overlay_colours_instances_and_leaves_no_trace(tmp_path):
    tree = api.add_tree("birch", **SAPLING)
    api.add_stage(tree, picture_width=48, picture_height=48, samples=1)
    bpy.data.batch_remove([o for o in bpy.data.objects if o.type == "MESH" and o != tree])
    modifiers, bpy.context.scene.world = tree.modifiers.keys(), None
    bpy.data.objects["Sun"].hide_render = True

    def brightest():
        api.render(tmp_path / "tree.png")
        pixels = np.array(bpy.data.images.load(str(tmp_path / "tree.png")).pixels)
        return pixels.reshape(-1, 4)[:, 1].max()

    for _ in range(2):
        api.canopy_light(tree, overlay=True, **FEW)
    assert brightest() > 0.6 and not edits.hand_edits(tree)
    api.regrow(tree, seed=1)
    assert brightest() < 0.05
    api.clear_light(tree)
    assert tree.modifiers.keys() == modifiers


def test_what_cannot_be_measured_is_named(tmp_path):
    plot = api.add_wheat(**PLOT)
    twin = bpy.data.objects.new("Twin", plot.data)
    field = api.add_field(width=1, length=1, plant_density=5, tillers=1, thermal_time=150)
    plot.rotation_euler.x = 0.1
    for plants, options, cause in (
        (field, {}, "is a stand"),
        (bpy.data.objects.new("Empty", None), {}, "not a mesh"),
        (plot, {}, "tilted"),
        ([plot, twin], {"repeat_x": 1}, "both repeat_x and repeat_y"),
        ([plot, twin], {"overlay": True}, "share a mesh"),
        (twin, {"plot": tmp_path / "a.jpg"}, ".png"),
        (twin, {"sun_height": 3}, "unknown parameter"),
    ):
        with pytest.raises(api.PlantSimError, match=cause):
            api.canopy_light(plants, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_adds_light_to_the_report_and_the_organ_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    flags = "wheat --rows 2.0 --columns 2 --spacing 0,1 --rays 20000 --date 05-20"
    assert main(flags.split()) == 1 and "needs --light" in capsys.readouterr().err
    assert main(f"{flags} --light --organs o.csv --report r.json --plot p.png".split()) == 0
    light, rows = json.loads(Path("r.json").read_text())["light"], rows_of(Path("o.csv"))
    blades = [float(row["direct_absorbed_m2"]) for row in rows if row["organ"] == "blade"]
    assert sum(blades) / 0.04 == pytest.approx(light["direct"]["absorbed_by_kind"]["leaf"], 1e-4)
    day = sum(float(row["day_absorbed_mj"]) for row in rows)
    assert day == pytest.approx(light["day"]["absorbed_mj"], rel=1e-4)
    assert tuple(bpy.data.images.load(str(tmp_path / "p.png")).size) == (1280, 860)


def test_the_operators_measure_show_save_and_clear(tmp_path):
    plot = bpy.context.view_layer.objects.active = api.add_wheat(**PLOT)
    settings, operators = bpy.context.scene.plantsim_light, bpy.ops.plantsim
    settings.rays, settings.sun_elevation = FEW["rays"], math.radians(30)
    operators.measure_light()
    operators.show_light()
    operators.save_light_report(filepath=str(tmp_path / "r.json"))
    operators.save_light_table(filepath=str(tmp_path / "o.csv"))
    expected = api.canopy_light(plot, sun_elevation=30, organs=tmp_path / "api.csv", **FEW)
    assert json.loads((tmp_path / "r.json").read_text()) == expected
    assert rows_of(tmp_path / "o.csv") == rows_of(tmp_path / "api.csv")
    assert bpy.data.images["Light"].packed_file and "plantsim_light" in plot.data.attributes
    operators.clear_light()
    assert not plot.modifiers and "plantsim_light" not in plot.data.attributes
