"""Bad input is refused by its cause, and nothing is changed."""

from functools import partial

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.cli.main import main
from bl_ext.user_default.plantsim.plantsim_addon.growing import plants, sources
from bl_ext.user_default.plantsim.plantsim_addon.plant import foliage

from .scenes import (
    BREEZE,
    FIELD,
    SAPLING,
    SHOOT,
    added,
    earlier,
    mixed,
    state,
    stem,
)


def test_a_slip_in_a_script_is_named_and_changes_nothing(tmp_path):
    wheat, field, emptied = mixed()
    emptied.data.clear_geometry()
    field.data.attributes.remove(field.data.attributes["made_real"])
    before = state(tmp_path)
    for slip, cause in (
        (lambda: api.add_wheat(name=None), "name must be text"),
        (lambda: api.add_wheat(location=("1", "2", "3")), "three numbers"),
        (lambda: api.add_wheat(location=(1e300, 0, 0)), "three numbers"),
        (lambda: api.add_tree(grammar=5), "must be a file"),
        (lambda: api.add_wind("Wheat"), "'Wheat' is not an object"),
        (lambda: api.add_wind(wheat, wind=3), "as speed and direction"),
        (lambda: api.check_collisions([wheat, None]), "None is not an object"),
        (lambda: api.make_real(field, 1.5), "index must be"),
        (lambda: api.make_real(field, 1), "lost its attribute 'made_real'"),
        (lambda: api.shelter(field, np.nan), "direction must be"),
        (lambda: api.add_stage(emptied), "no vertices"),
        (lambda: api.write_organ_table(wheat, tmp_path / ("x" * 300)), "cannot write"),
    ):
        with pytest.raises(api.PlantSimError, match=cause):
            slip()
        assert state(tmp_path) == before


def assert_refused(folder, *cases):
    """Each case is a call, and the cause that its error must name."""
    before = state(folder)
    for number, (call, cause) in enumerate(cases):
        with pytest.raises(api.PlantSimError, match=cause):
            call()
        assert state(folder) == before, (number, cause)


def on_a_tree(tree, folder):
    """The calls that take a tree, by name."""
    return {
        "grow": lambda: api.grow(tree, 1),
        "timelapse": lambda: api.add_timelapse(tree),
        "prune": lambda: api.prune(tree, height=1),
        "limb": lambda: api.limb_at(tree, (0, 0, 1)),
        "draw": lambda: api.draw_limb(tree, [(0, 0, 1), (1, 0, 1)]),
        "bend": lambda: api.bend_limb(tree, (0, 0, 1), (0.2, 0, 1)),
        "lengthen": lambda: api.lengthen_limb(tree, 0, 0.1),
        "bark": lambda: api.use_bark_textures(tree, folder),
        "wind": lambda: api.add_wind(tree, 4),
        "untangle": lambda: api.untangle(tree),
        "light": lambda: api.canopy_light(tree),
        "ply": lambda: api.export_geometry(tree, folder / "a.ply"),
        "glb": lambda: api.export_gltf(tree, folder / "a.glb"),
        "fbx": lambda: api.export_fbx(tree, folder / "a.fbx"),
        "asset": lambda: api.make_game_asset(tree, folder=folder),
        "scan": lambda: api.add_scan(tree),
    }


@pytest.mark.parametrize(
    ("spoil", "cause", "names"),
    [
        (lambda tree: bpy.data.batch_remove([tree]), "has been deleted", ""),
        (lambda _: bpy.ops.object.mode_set(mode="EDIT"), "'Birch' is in Edit Mode", ""),
        (
            lambda tree: setattr(tree.scale, "z", 0),
            "'Birch' is scaled to nothing",
            "limb draw bend lengthen untangle light",
        ),
        (
            lambda tree: setattr(tree.location, "x", np.nan),
            "'Birch' has a transform that is not finite",
            "limb draw bend wind untangle light ply glb fbx asset",
        ),
        (
            lambda tree: setattr(tree.data.vertices[0].co, "x", np.nan),
            "not (a )?finite",
            "timelapse prune draw wind untangle light ply",
        ),
        (
            lambda tree: tree.data.clear_geometry(),
            "'Birch' has no faces",
            "timelapse prune draw wind untangle light ply glb asset",
        ),
    ],
    ids=["deleted", "edit mode", "flat", "nowhere", "NaN vertex", "emptied"],
)
def test_a_tree_in_an_unusable_state_is_refused(spoil, cause, names, tmp_path):
    tree = bpy.context.view_layer.objects.active = api.add_tree("birch", **SAPLING)
    spoil(tree)
    bpy.context.view_layer.update()
    calls = on_a_tree(tree, tmp_path)
    assert_refused(tmp_path, *((calls[name], cause) for name in names.split() or calls))


def test_what_is_no_object_or_no_plant_is_refused(tmp_path):
    empty, deleted = (added(bpy.ops.object.empty_add) for _ in range(2))
    field = api.add_field(**FIELD)
    bpy.data.objects.remove(deleted)
    for given, cause in (
        (None, "None is not|a scan must be a file"),
        ([], r"\[\] is not|no (object|scan) was given"),
        (empty, "'Empty' (is not a|is neither a mesh|has no bark)"),
    ):
        assert_refused(tmp_path, *((call, cause) for call in on_a_tree(given, tmp_path).values()))
    for call in (
        api.add_hedge,
        api.add_avenue,
        api.add_climber,
        api.add_meadow,
        lambda given: api.add_tree(guides=given),
        lambda given: api.add_forest(paths=given),
        api.trees_of,
        api.report,
        lambda given: api.in_view(field, given),
    ):
        assert_refused(
            tmp_path,
            (partial(call, deleted), "has been deleted"),
            (partial(call, empty), "'Empty' is not a (mesh|curve|PlantSim plant)|no camera"),
        )


def test_a_plant_of_the_wrong_kind_or_a_wrong_value_is_refused(tmp_path):
    tree, wheat = api.add_tree("birch", **SAPLING), api.add_wheat(**SHOOT)
    field, cube = api.add_field(**FIELD), added(bpy.ops.mesh.primitive_cube_add)
    ivy = api.add_climber(cube, reach=0.5, detail=5000)
    rings = added(bpy.ops.curve.primitive_bezier_circle_add)
    rings.data.splines.new("POLY").points.add(1)
    rings.data.splines[1].points[1].co = (0, 0, 1, 1)
    wheat.rotation_euler.x = 0.5
    api.make_real(field, 0)
    table, picture = earlier(tmp_path / "a.csv"), earlier(tmp_path / "a.png")
    assert_refused(
        tmp_path,
        (lambda: api.grow(tree, 3000), "age must be a number from 0 to 2,000"),
        (lambda: api.add_timelapse(wheat), "'Wheat' is not a grown tree"),
        (lambda: api.add_timelapse([tree, tree]), "is not a PlantSim plant"),
        (lambda: api.limb_at(ivy, (0, 0, 1)), "'Ivy' is no single grown or scanned tree"),
        (lambda: api.draw_limb(tree, rings), "has 2 splines"),
        (lambda: api.thicken_limb(tree, 0, "2"), "factor must be a number"),
        (lambda: api.prune(field, height=1), "'Field' is a stand"),
        (lambda: api.prune(tree, height=np.nan), "height must be a positive number"),
        (lambda: api.prune(tree, height="1"), "height must be a positive number"),
        (lambda: api.untangle(field), "'Field' is a stand"),
        (lambda: api.simulate(ivy), "'Ivy' is held by its support"),
        (lambda: api.use_bark_textures(wheat, tmp_path), "'Wheat' has no bark"),
        (lambda: api.use_bark_textures(tree, tmp_path, size=np.nan), "size must be from"),
        (lambda: api.use_bark_textures(tree, tmp_path, depth="1"), "depth from 0 to"),
        (lambda: api.add_climber(field), "'Field' has no faces"),
        (lambda: api.add_wind(tree, -1), "wind must be a number from 0"),
        (lambda: api.add_wind(tree, 3, np.nan), "wind_direction must be"),
        (lambda: api.shelter(tree, 0), "'Birch' is not a forest"),
        (lambda: api.shelter(field, "north"), "direction must be a number"),
        (lambda: api.make_real(field, 0), "instance 0 of 'Field' is already real"),
        (lambda: api.add_scan(np.zeros((99, 2))), r"an \(n, 3\) array"),
        (lambda: api.add_scan(["a", 1]), r"an \(n, 3\) array"),
        (lambda: api.add_scan(stem(), tree_ids="stem"), "only a file can have the field 'stem'"),
        (lambda: api.write_inventory(tree, table), "neither a scanned tree nor a plot"),
        (lambda: api.write_cylinders(tree, table), "'Birch' was not scanned"),
        (lambda: api.write_organ_table(tree, table), "'Birch' is not wheat"),
        (lambda: api.write_organ_table(wheat, ""), "it is a folder"),
        (lambda: api.canopy_light(wheat), "'Wheat' is tilted"),
        (lambda: api.canopy_light(tree, plot=table), r"the plot must end in \.png"),
        (lambda: api.canopy_light(tree, organs=picture, plot=picture), "two outputs name the same"),
        (lambda: api.measure_sway(picture, plot=picture), "would overwrite the input"),
        (lambda: api.add_soil(field), "'Field' is not a plot of wheat"),
        (lambda: api.render_photo(tmp_path / "a.jpg"), r"photo to a\.jpg: it must end in \.png"),
        (lambda: api.render_photo(picture), "the scene has no camera"),
        (lambda: api.render_labels(field), "share their organ ids"),
        (lambda: api.render(tmp_path / "a.gif"), r"cannot render to a\.gif"),
    )
    bpy.context.view_layer.objects.active = field
    field.select_set(True)
    bpy.ops.object.mode_set(mode="EDIT")
    assert_refused(tmp_path, (lambda: api.shelter(field, 0), "'Field' is in Edit Mode"))


def test_with_nothing_selected_a_button_is_off_or_says_what_it_lacks():
    assert not bpy.data.objects
    for name in [
        "add_avenue",
        "add_climber",
        "add_hedge",
        "add_timelapse",
        "add_wind",
        "check_collisions",
        "clear_light",
        "export_fbx",
        "export_geometry",
        "export_gltf",
        "grow",
        "make_game_asset",
        "make_real",
        "measure_light",
        "scan_object",
        "shape",
        "untangle",
        "use_bark_textures",
        "write_inventory",
    ]:
        assert not getattr(bpy.ops.plantsim, name).poll(), name
    for add in (bpy.ops.plantsim.add_forest, bpy.ops.plantsim.add_meadow):
        with pytest.raises(RuntimeError, match="select the terrain first"):
            add(on_active=True)
    assert not bpy.data.objects


def test_a_part_of_the_scene_that_the_user_has_spoiled_is_named(tmp_path):
    tree, field = api.add_tree("birch", wind=4, **SAPLING | BREEZE), api.add_field(**FIELD)
    api.add_stage(tree)
    bpy.data.objects["Wind"]["speed"] = "fast"
    foliage.shapes_of(tree).objects[0].data.clear_geometry()
    field.data.clear_geometry()
    assert_refused(
        tmp_path,
        (lambda: api.add_wind(tree), "the speed of 'Wind' must be a number"),
        (lambda: api.export_gltf(tree, tmp_path / "a.glb"), "the shoot .* of 'Birch' has no faces"),
        (lambda: api.make_real(field, 0), "'Field' has no plants left"),
        (lambda: api.aim_sun(np.nan, 30), "azimuth and elevation must be finite"),
        (lambda: api.aim_camera((1, 0, 0), (0, 0, 1), lens=0), "lens must be from 1"),
    )


def test_a_stand_whose_plants_are_all_real_has_nothing_to_export(tmp_path):
    field = api.add_field(**FIELD)
    meshes.write(field.data, "made_real", "BOOLEAN", "POINT", [True] * len(field.data.vertices))
    export = partial(api.export_gltf, field, tmp_path / "a.glb")
    assert_refused(tmp_path, (export, "'Field' has no plants left to export"))


def test_joined_trees_have_no_time_lapse(tmp_path, capfd):
    trees = [api.add_tree("birch", seed=x, location=(x, 0, 0), **SAPLING) for x in (0, 3)]
    for tree in trees:
        tree.select_set(True)
    bpy.context.view_layer.objects.active = trees[0]
    bpy.ops.object.join()
    bpy.context.view_layer.update()
    assert "Traceback" not in capfd.readouterr().err  # Blender only prints a handler's error.
    assert_refused(tmp_path, (lambda: api.add_timelapse(trees[0]), "was joined to another"))


@pytest.mark.parametrize(
    ("motion", "cause"), [("morphs", "edited while"), ("rig", "changed during")]
)
def test_a_plant_that_is_edited_during_its_export_is_not_written(motion, cause, tmp_path):
    bpy.context.scene.frame_end = 4
    wheat = api.add_wheat(wind=4, **SHOOT | BREEZE)
    with pytest.raises(api.PlantSimError, match=f"'Wheat' was {cause}"):
        api.export_gltf(
            wheat,
            tmp_path / "a.glb",
            motion=motion,
            texture_size=32,
            progress=lambda progress: wheat.data.vertices.add(int(progress.fraction > 0)),
        )
    assert not list(tmp_path.iterdir())


def test_edits_of_an_older_tree_are_not_dropped_unasked(tmp_path):
    tree = api.add_tree("birch", **SAPLING | {"height": 0, "age": 3})
    api.prune(tree, height=1)
    api.grow(tree, 1)
    api.regrow(tree, age=2)
    assert_refused(tmp_path, (lambda: api.thicken_limb(tree, 0, 2), "from when it was older"))


def test_a_draft_must_be_finished_first(tmp_path):
    recipe = sources.tree("birch")[1].updated(**SAPLING)
    tree = finish(plants.adding(recipe, "Birch", (0, 0, 0), draft=True))
    calls = on_a_tree(tree, tmp_path) | {"simulate": lambda: api.simulate(tree)}
    names = "grow", "timelapse", "wind", "simulate"
    assert_refused(tmp_path, *((calls[name], "'Birch' is still a draft") for name in names))


@pytest.mark.parametrize(
    "job",
    [
        api.add_timelapse,
        partial(api.thicken_limb, limb=0, factor=2),
        partial(api.regrow, bark_lichen=0.9),
        partial(api.add_wind, speed=4, **BREEZE),
    ],
    ids=["timelapse", "limb", "material", "wind"],
)
def test_an_edit_that_is_made_during_a_job_is_kept(job, tmp_path):
    tree, steps, edited = api.add_tree("birch", wind=4, **SAPLING | BREEZE), [], []

    def edit(progress):
        steps.append(progress)
        if len(steps) == 2:
            tree.data.vertices.add(1)
            edited.append(state(tmp_path))

    with pytest.raises(api.PlantSimError, match=r"'Birch' was edited (meanwhile|during)"):
        job(tree, progress=edit)
    assert [state(tmp_path)] == edited


def test_a_command_whose_options_do_not_go_together_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for command, cause in (
        ("wheat --latitude 50 -o a.blend", "--latitude needs --light"),
        ("wheat --no-light --plot a.png", "--plot needs --light"),
        ("tree --organs a.csv", "--organs needs --light"),
        ("wheat --light --plot a.png --render a.png", "two outputs name the same file"),
        ("simulate --rain -o a.glb", "glTF cannot hold fire or rain"),
        ("simulate -o a.fbx", "an FBX cannot hold a simulation"),
        ("forest -o a.can", "a.can must end in"),
    ):
        assert main(command.split()) == 1
        assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())
