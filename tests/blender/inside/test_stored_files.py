"""What a release stored must open whole in every later one. Never make the fixtures again.

Blender 4.3 saved them all. The files and objects that their plants were made from are gone.

- format-1.blend and .json, by 0.1.0: every kind of attachment. Woody meshes hold only every 50th
  vertex of their bark.
- format-1-species.blend, by 0.2.0 (7e717fa): every species, and pruned, windy and scaled plants.
- format-2.blend and .json, by 0.3.0: a plant of each kind.
"""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.io.formats import FORMAT
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import edits, records
from bl_ext.user_default.plantsim.plantsim_addon.wind import control

FIXTURES = Path(__file__).parents[2] / "fixtures"
WHOLE, THINNED = ["Wheat", "Forest", "Field"], ["Grammar", "Crown Tree", "Scan"]


@pytest.fixture
def saved():
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "format-1.blend"), load_ui=False)
    return bpy.data.objects


def shape_at(plant, frame):
    bpy.context.scene.frame_set(frame)
    return meshes.positions(plant.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)


def instances_of(plant):
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return sum(each.is_instance and each.parent.original == plant for each in instances)


def test_every_stored_value_is_read(saved):
    kinds, attached = set(), set()
    for name in WHOLE + THINNED:
        stored = json.loads(saved[name].data["plantsim_recipe"])
        read = records.recipe_of(saved[name]).stored()
        if own := stored["parameters"].pop("own_species", None):
            assert (
                json.loads(own["body"]).items() <= json.loads(read["species_data"]["body"]).items()
            )
        stored["parameters"].pop("gust_speed", None)  # retired
        if stored["parameters"]["wind_tolerance"] == 0.12:  # the default, which has moved
            stored["parameters"]["wind_tolerance"] = 0.05
        assert {key: read[key] for key in stored["parameters"]} == stored["parameters"]
        assert api.report(saved[name])["kind"] == stored["kind"]
        kinds.add(stored["kind"])
        attached |= {key for key, value in read.items() if isinstance(value, dict)}
    assert kinds == {"wheat", "tree", "scan", "forest", "field"}
    assert attached == {
        *("dimensions", "branch_sway", "grammar", "wood", "species_data", "cultivar_data"),
        *("leaf_object", "crown_mesh", "obstacles", "terrain", "outline"),
    }


@pytest.mark.parametrize("name", WHOLE + THINNED)
def test_a_stored_plant_regrows_as_it_was_or_says_that_it_would_not(saved, name):
    plant = saved[name]
    assert bool(edits.hand_edits(plant)) == (name in THINNED)
    before, count = meshes.positions(plant.data), instances_of(plant)
    try:
        api.regrow(plant, discard_edits=True)
    except edits.WouldLoseError as error:
        assert error.is_new_individual and np.array_equal(meshes.positions(plant.data), before)
        api.regrow(plant, discard_edits=True, new_individual=True)
        assert not edits.hand_edits(plant)
        return
    after = meshes.positions(plant.data)
    if name in THINNED:
        assert np.linalg.norm(before[:, None] - after, axis=2).min(axis=1).max() < 1e-4
    else:
        sunk = {"Forest": 0.02, "Field": 0.002}.get(name, 0)  # Format 1 stood them on the surface.
        assert (np.abs(after - before).max(axis=0) < np.add(1e-4, (0, 0, sunk))).all()
    assert instances_of(plant) == count and (count > 0) == (name in ("Grammar", "Forest", "Field"))


def test_stored_wind_plays_is_baked_again_alike_and_can_be_cleared(saved):
    def lean_and_swing():
        frames = np.linspace(0, api.report(wheat)["wind"]["loop_frames"], 24, endpoint=False)
        travel = np.array([shape_at(wheat, int(frame)) for frame in frames]) - meshes.positions(
            wheat.data
        )
        return np.linalg.norm(travel.mean(axis=0)), np.linalg.norm(travel.std(axis=0))

    wheat = saved["Wheat"]
    stored = lean_and_swing()
    api.add_wind(wheat)
    assert lean_and_swing() == pytest.approx(stored, rel=0.15) and not wheat.data.shape_keys
    bpy.ops.wm.revert_mainfile()
    api.clear_wind(bpy.data.objects["Wheat"])
    assert not bpy.data.shape_keys


@pytest.mark.parametrize("file", ["format-1", "format-2"])
def test_stored_wind_follows_a_new_wind_object_and_converts_to_keyframes(file):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / f"{file}.blend"), load_ui=False)
    bpy.context.scene.frame_end = 12
    plant = bpy.data.objects["Wheat" if file == "format-1" else "Oak"]
    before, wind = shape_at(plant, 9), control.find_wind(bpy.context.scene)
    blowing = control.speed_and_direction(wind)
    bpy.data.objects.remove(wind)
    shape_at(plant, 3)
    control.ensure_wind(bpy.context.scene, *blowing)
    assert shape_at(plant, 9) == pytest.approx(before, abs=1e-5)
    api.convert_to_keyframes(plant)
    travel = np.linalg.norm(before - meshes.positions(plant.data))
    assert np.linalg.norm(shape_at(plant, 9) - before) < 0.03 * travel


def test_a_stored_stand_gives_real_plants(saved):
    assert len(api.shelter(saved["Forest"], 0)) == 5
    assert api.parameters(api.make_real(saved["Forest"], 0))["grammar"].name == "pole.lsys"
    assert api.parameters(api.make_real(saved["Field"], 0))["thermal_time"] == 150


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_preset_is_read_whole(version):
    preset = FIXTURES / f"format-{version}.json"
    tree, stored = api.add_tree(preset), json.loads(preset.read_text())["parameters"]
    read = records.recipe_of(tree).stored()
    assert {key: read[key] for key in stored} == stored
    assert api.report(tree)["height_m"] == pytest.approx(stored["height"], rel=0.1)


def test_a_newer_format_is_refused_for_editing_and_still_plays(saved, tmp_path):
    data = saved["Wheat"].data
    newer = json.dumps(json.loads(data["plantsim_recipe"]) | {"format": 3})
    data["plantsim_recipe"] = newer
    shape = shape_at(saved["Wheat"], 9)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "newer.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "newer.blend"))
    wheat = bpy.data.objects["Wheat"]
    for edit in (
        lambda: api.regrow(wheat, seed=1, discard_edits=True),
        lambda: api.add_wind(wheat, 9),
        lambda: api.clear_wind(wheat),
        lambda: api.apply_sway(wheat, 2),
        lambda: api.convert_to_keyframes(wheat),
    ):
        with pytest.raises(api.PlantSimError, match="newer PlantSim"):
            edit()
    assert wheat.data["plantsim_recipe"] == newer
    assert np.array_equal(shape_at(wheat, 9), shape)
    assert not np.array_equal(shape_at(wheat, 1), shape)


def test_a_stored_tree_plays_its_seasons_and_its_past_and_grows_on():
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "format-2.blend"), load_ui=False)
    tree = bpy.data.objects["Growing"]
    height, shoots = shape_at(tree, 1)[:, 2].max(), instances_of(tree)
    tree["season"] = 0.99
    tree.update_tag()
    assert instances_of(tree) >= 2 * shoots
    tree["age"] = 2
    tree.update_tag()
    assert 0 < instances_of(tree) < 2 * shoots
    trunk = meshes.positions(tree.data)[0]
    api.grow(tree, 2)
    assert api.report(tree)["height_m"] > height + 0.5
    assert np.linalg.norm(meshes.positions(tree.data) - trunk, axis=1).min() < 0.03


def test_every_kind_of_format_2_is_read_whole():
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "format-2.blend"), load_ui=False)
    kinds = set()
    for plant in filter(records.is_plant, bpy.context.scene.objects):
        stored, read = json.loads(plant.data["plantsim_recipe"]), records.recipe_of(plant).stored()
        assert {key: read[key] for key in stored["parameters"]} == stored["parameters"]
        kinds.add(stored["kind"])
    assert len(kinds) == 9


@pytest.mark.parametrize(
    ("name", "layer", "cause"),
    [("Oak", "girth", "no bark left"), ("Wheat", "organ_id", "no labelled stems left")],
)
def test_a_plant_whose_skeleton_cannot_be_found_is_left_as_it_was(name, layer, cause):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "format-1-species.blend"), load_ui=False)
    plant = bpy.data.objects[name]
    plant.data.attributes.remove(plant.data.attributes[layer])
    before = meshes.positions(plant.data)
    with pytest.raises(api.PlantSimError, match=f"saved without its skeleton, and it has {cause}"):
        api.add_wind(plant, 4)
    assert np.array_equal(meshes.positions(plant.data), before)
    assert not records.is_stored(plant.data)
