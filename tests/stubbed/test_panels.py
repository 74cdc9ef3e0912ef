import json

import pytest

import plantsim
from plantsim.core.base.attachments import Text
from plantsim.core.base.parameters import Kind
from plantsim.core.grow.tree.species import species_names
from plantsim.core.light.parameters import LightParameters
from plantsim.core.pipeline.recipe import KINDS, TreeRecipe
from plantsim.core.pipeline.simulation import SimulationParameters

from .strict_bpy import Block


def named(items, kind):
    return [name for each, name, _ in items if each == kind]


def test_disabling_undoes_all_that_enabling_did(bpy):
    assert bpy.commands == ["plantsim"] and bpy.types.VIEW3D_MT_mesh_add.entries
    plantsim.unregister()
    assert not (bpy.registered or bpy.commands or bpy.types.VIEW3D_MT_mesh_add.entries)
    assert not [name for name in vars(bpy.types.WindowManager) if "plantsim" in name]


def test_an_empty_scene_offers_every_species_and_wheat(draw):
    items = draw()
    offered = {entry.species for _, name, entry in items if name == "plantsim.add_tree"}
    assert offered == set(species_names())
    assert "plantsim.add_wheat" in named(items, "operator")
    assert not named(items, "prop")


def test_a_users_preset_joins_the_menus(draw, tmp_path):
    (tmp_path / "presets").mkdir()
    (tmp_path / "presets" / "mine.json").touch()
    offered = {entry.species for _, name, entry in draw() if name == "plantsim.add_tree"}
    assert str(tmp_path / "presets" / "mine.json") in offered


@pytest.mark.parametrize("recipe", [kind() for kind in KINDS.values()], ids=list(KINDS))
def test_every_parameter_is_drawn_once(draw, select_plant, recipe):
    select_plant(recipe.updated(wind=5))
    items = draw()
    pickers = [entry.parameter for _, name, entry in items if name == "plantsim.pick_data"]
    steered_by_the_wind_object = {"wind", "wind_direction"}
    expected = {
        name for name, spec, _ in recipe.walk() if not spec.internal
    } - steered_by_the_wind_object
    light = [] if recipe.is_stand else [*LightParameters().values(), "overlay"]
    assert sorted(named(items, "prop") + pickers) == sorted(
        [*expected, *SimulationParameters().values(), *light]
    )


def test_fields_show_the_active_plants_values(draw, select_plant):
    select_plant(TreeRecipe().updated(height=7.5, seed=3, limb_angle=90))
    shown = {name: value for kind, name, value in draw() if kind == "prop"}
    assert (shown["height"], shown["seed"]) == (7.5, 3)
    assert shown["limb_angle"] == pytest.approx(1.5707963)


def test_a_meadows_size_is_among_its_main_settings(bpy):
    from plantsim.panels.arrangement import contents

    assert {"width", "length"} <= {name for name, *_ in contents(KINDS["meadow"](), "Plant").shown}


def test_a_file_in_use_can_be_reloaded_and_removed(draw, select_plant):
    select_plant(TreeRecipe().updated(grammar=Text("fern.lsys", "F")))
    actions = {name for _, name, e in draw() if getattr(e, "parameter", "") == "grammar"}
    assert {"plantsim.reload_data", "plantsim.drop_data", "plantsim.edit_text"} <= actions


def test_the_wind_panel_steers_the_wind_object(bpy, draw):
    wind = Block(name="Wind", rotation_euler=(0, 0, 0))
    wind["speed"], wind["plantsim_wind"] = 4.0, True
    bpy.data.objects.append(wind)
    assert named(draw(), "prop") == ['["speed"]', "rotation_euler"]


def test_a_recipe_from_a_newer_version_is_explained_and_not_editable(draw, select_plant):
    select_plant(TreeRecipe()).data["plantsim_recipe"] = json.dumps({"format": 99})
    items = draw()
    assert "newer PlantSim" in " ".join(named(items, "label"))
    assert not named(items, "prop")


@pytest.mark.parametrize("recipe", [kind() for kind in KINDS.values()], ids=list(KINDS))
def test_every_field_has_a_tooltip_and_a_slider_inside_its_limits(recipe):
    for name, spec, _ in recipe.walk():
        assert spec.help and not spec.help.endswith("."), name
        if spec.kind in (Kind.NUMBER, Kind.INTEGER) and spec.usual:
            assert spec.limits[0] <= spec.usual[0] < spec.usual[1] <= spec.limits[1], name
