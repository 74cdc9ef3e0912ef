"""Failing or cancelling changes nothing, and what strangers wrote stays data."""

import inspect
import json
from functools import partial
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.yearly import grower as yearly
from bl_ext.user_default.plantsim.core.mesh import edges
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.cli.main import main
from bl_ext.user_default.plantsim.plantsim_addon.growing import plants, sources
from bl_ext.user_default.plantsim.plantsim_addon.plant import foliage, records
from bl_ext.user_default.plantsim.plantsim_addon.stand import stands

SAPLING = {"height": 2, "detail": 5000, "leaf_area_index": 0.5}
SHOOT = {"rows": 1, "columns": 1, "tillers": 1, "tolerance": 0.01}
FIELD = {"width": 2, "length": 2, "plant_density": 5, "tillers": 1, "thermal_time": 150}
BREEZE = {"loop": 24, "wind_keys": 20}
NAME = "=a\"b'] + [c]\\ @#{0}%s"


def state(folder):
    """All that a job could leave behind or spoil, in the file and in the folder."""
    kinds = [p.identifier for p in bpy.data.bl_rna.properties if p.type == "COLLECTION"]
    scene = bpy.context.scene
    return {
        "blocks": {kind: [b.session_uid for b in getattr(bpy.data, kind)] for kind in kinds},
        "objects": [
            (o.name, o.matrix_basis.copy(), dict(o.items()).get("speed"), len(o.modifiers))
            for o in bpy.data.objects
        ],
        "meshes": [
            (
                m.get("plantsim_recipe"),
                [
                    meshes.read(m, layer.name).tobytes()
                    for layer in m.attributes
                    if layer.data_type in meshes.LAYERS
                ],
            )
            for m in bpy.data.meshes
        ],
        "keys": [(k.key_blocks.keys(), list(k.keys())) for k in bpy.data.shape_keys],
        "scene": (scene.frame_current, scene.render.engine, scene.render.filepath, scene.camera),
        "files": {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")},
    }


class CancelledError(Exception):
    pass


def stem():
    angle, height = np.random.default_rng(0).random((2, 2000)) * [[2 * np.pi], [2]]
    return np.column_stack([0.1 * np.cos(angle), 0.1 * np.sin(angle), height])


def earlier(path):
    path.write_text("earlier")
    return path


def forest_of_saplings(folder):
    api.save_preset(api.add_tree("birch", **SAPLING), folder / "sapling.json")
    return {"species": str(folder / "sapling.json"), "trees": 3, "variants": 1}


def recording(folder):
    rows = (f"{t:.2f},{np.cos(6 * t):.4f},{np.sin(6 * t):.4f}\n" for t in np.arange(200) / 20)
    (folder / "log.csv").write_text("t,x,y\n" + "".join(rows))
    return folder / "log.csv"


def added(primitive, **options):
    primitive(**options)
    return bpy.context.object


def mixed():
    return [api.add_wheat(**SHOOT), api.add_field(**FIELD), api.add_wheat(seed=1, **SHOOT)]


# For each job, what sets the scene and gives its arguments.
JOBS = {
    "add_wheat": lambda _: ([], SHOOT | BREEZE | {"wind": 4}),
    "add_tree": lambda _: (["birch"], SAPLING | BREEZE | {"wind": 4}),
    "add_scan": lambda folder: (
        [[stem(), np.add(stem(), [3, 0, 0])]],
        {"detail": 5000, "leaves": False, "labelled": earlier(folder / "trees.las")},
    ),
    "add_forest": lambda folder: ([], forest_of_saplings(folder)),
    "add_field": lambda _: ([], FIELD),
    "make_real": lambda _: ([api.add_field(**FIELD), 0], {}),
    "regrow": lambda _: ([api.add_field(**FIELD)], {"seed": 1}),
    "grow": lambda _: (
        [[api.add_tree("birch", location=(x, 0, 0), **SAPLING) for x in (0, 1)], 1],
        {},
    ),
    "add_timelapse": lambda _: ([api.add_tree("birch", **SAPLING)], {}),
    "prune": lambda _: ([api.add_tree("birch", **SAPLING)], {"height": 1}),
    "draw_limb": lambda _: ([api.add_tree("birch", **SAPLING), [(0, 0, 1), (1, 0, 1)]], {}),
    "bend_limb": lambda _: ([api.add_tree("birch", **SAPLING), (0, 0, 1), (0.2, 0, 1)], {}),
    "lengthen_limb": lambda _: ([api.add_tree("birch", **SAPLING), 0, 0.1], {}),
    "thicken_limb": lambda _: ([api.add_tree("birch", wind=4, **SAPLING | BREEZE), 0, 2], {}),
    "remove_limb": lambda _: ([api.add_tree("birch", **SAPLING), (0.3, 0, 1)], {}),
    "add_hedge": lambda _: ([added(bpy.ops.mesh.primitive_cube_add, size=0.4)], {"detail": 5000}),
    "add_climber": lambda _: (
        [added(bpy.ops.mesh.primitive_cube_add)],
        {"reach": 0.5, "detail": 5000},
    ),
    "add_avenue": lambda _: (
        [added(bpy.ops.curve.primitive_bezier_curve_add)],
        {"height": 1, "variants": 1},
    ),
    "add_soil": lambda _: ([api.add_wheat(spacing=0.01, **SHOOT)], {"clods": 0}),
    "add_meadow": lambda _: ([], {"width": 1, "length": 1}),
    "add_wind": lambda _: ([mixed(), 7, 40], BREEZE),
    "apply_sway": lambda _: ([api.add_wheat(wind=4, **SHOOT | BREEZE), 2], {"branches": [0]}),
    "check_collisions": lambda _: ([[api.add_wheat(seed=seed, **SHOOT) for seed in (0, 1)]], {}),
    "untangle": lambda _: (
        [[api.add_wheat(seed=seed, **SHOOT | {"tillers": 3}) for seed in (0, 1)]],
        {},
    ),
    "canopy_light": lambda folder: (
        [api.add_wheat(**SHOOT)],
        {"rays": 1000, "overlay": True, "organs": earlier(folder / "light.csv")},
    ),
    "measure_sway": lambda folder: ([recording(folder)], {"plot": earlier(folder / "plot.png")}),
    "export_geometry": lambda folder: ([api.add_wheat(**SHOOT), earlier(folder / "a.can")], {}),
    "export_gltf": lambda folder: (
        [api.add_tree("birch", wind=4, **SAPLING | BREEZE), earlier(folder / "tree.glb")],
        {"texture_size": 32, "foliage": "cards"},
    ),
    "export_fbx": lambda folder: (
        [api.add_wheat(**SHOOT), earlier(folder / "wheat.fbx")],
        {"texture_size": 32, "lods": 100},
    ),
    "make_game_asset": lambda folder: (
        [api.add_wheat(**SHOOT)],
        {"texture_size": 32, "lods": 100, "folder": folder},
    ),
}
TESTED_APART = {"simulate"}  # with the physics


def test_every_job_is_listed():
    functions = {name: getattr(api, name) for name in api.__all__}
    jobs = {
        name
        for name, function in functions.items()
        if inspect.isfunction(function) and "progress" in inspect.signature(function).parameters
    }
    assert jobs - TESTED_APART == set(JOBS)


@pytest.mark.parametrize("name", JOBS)
def test_a_cancelled_job_leaves_the_scene_and_the_files_as_they_were(name, tmp_path):
    def prepared():
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.context.scene.frame_end = 12
        arguments, keywords = JOBS[name](tmp_path)

        def run(progress):
            yearly._stages.cache_clear()
            stands._latest = None  # or a second run would have fewer steps
            getattr(api, name)(*arguments, **keywords, progress=progress)

        return run

    steps = []
    prepared()(steps.append)
    run, before = prepared(), state(tmp_path)
    for stop in set(np.linspace(0, len(steps) - 1, 5).astype(int)):
        left = iter(range(stop))

        def cancel(_, left=left):
            if next(left, None) is None:
                raise CancelledError

        # The traceback is kept, as Blender's console keeps it.
        with pytest.raises(CancelledError) as kept:
            run(cancel)
        assert state(tmp_path) == before, (stop, kept)


@pytest.mark.parametrize("name", ["add_wheat", "add_field", "regrow", "make_real"])
def test_a_job_misses_the_kernel_for_writing_before_it_has_written(name, tmp_path, monkeypatch):
    def missing(*_):
        raise CancelledError

    arguments, keywords = JOBS[name](tmp_path)
    before = state(tmp_path)
    monkeypatch.setattr(edges, "_list_edges", missing)
    with pytest.raises(CancelledError):
        getattr(api, name)(*arguments, **keywords)
    assert state(tmp_path) == before


def test_wind_is_added_to_or_cleared_from_all_plants_or_none(tmp_path):
    def refused(job, *arguments, match):
        before = state(tmp_path)
        with pytest.raises(api.PlantSimError, match=match):
            job(*arguments)
        assert state(tmp_path) == before

    first, field, last = mixed()
    last.shape_key_add()
    last.data.shape_keys.use_relative = False
    api.add_wind([first, last], **BREEZE)
    refused(api.convert_to_keyframes, [first, last], match="absolute shape keys")
    bpy.data.objects.remove(bpy.data.objects["Wheat prototype"])
    refused(api.add_wind, [first, field], match="prototypes are gone")
    refused(api.clear_wind, [first, field], match="prototypes are gone")
    refused(api.clear_wind, [first, bpy.data.objects["Wind"]], match="not a PlantSim plant")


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


def test_a_file_that_cannot_be_written_is_named_and_the_earlier_one_stays(tmp_path):
    wheat, tree = api.add_wheat(**SHOOT), api.add_tree("birch", **SAPLING)
    api.add_stage(wheat, picture_width=16, picture_height=16, samples=1)
    blocked = earlier(tmp_path / "file")
    before = state(tmp_path)
    for write in (
        lambda: api.write_organ_table(wheat, blocked / "a.csv"),
        lambda: api.save_preset(tree, tmp_path),
        lambda: api.export_gltf(wheat, blocked / "a.glb"),
        lambda: api.render(blocked / "a.png"),
        lambda: api.save(blocked / "a.blend"),
    ):
        with pytest.raises(api.PlantSimError, match="cannot write"):
            write()
        assert state(tmp_path) == before


def test_names_stay_out_of_drivers_and_data_paths(tmp_path):
    folder = tmp_path / "été, à 10 h"
    folder.mkdir()
    (folder / "ça va.lsys").write_text("n=2\nF\nF -> F[+F]F")
    tree = api.add_tree(grammar=folder / "ça va.lsys", name=NAME, **SAPLING)
    tree.shape_key_add(name=NAME)
    wind = api.add_wind([tree, api.add_field(name=NAME + "2", **FIELD)], 6, **BREEZE)
    wind.name = tree.data.name = bpy.context.scene.name = NAME + "3"
    tree.modifiers["Wind"].name = NAME[:40]
    bpy.context.scene.frame_end = 4
    values = set()
    for frame in (1, 3):
        bpy.context.scene.frame_set(frame)
        values.add(
            tree.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[-1].co[:]
        )
    assert len(values) == 2

    owners = [*bpy.data.shape_keys, *bpy.data.objects, *bpy.data.node_groups]
    curves = [c for each in owners if each.animation_data for c in each.animation_data.drivers]
    assert curves and all(curve.is_valid and curve.driver.is_valid for curve in curves)
    scripted = [curve.driver for curve in curves if curve.driver.type == "SCRIPTED"]
    assert all(d.is_simple_expression and "@" not in d.expression for d in scripted)

    assert (
        NAME in api.export_gltf(tree, folder / "é.glb", foliage="none", texture_size=32)["plants"]
    )
    api.add_wind(tree)
    assert NAME[:40] not in tree.modifiers
    tree.modifiers["Wind"].name = NAME[:40]
    api.convert_to_keyframes(tree)
    assert [each.driver.expression for each in tree.animation_data.drivers] == ["season"]
    assert NAME[:40] not in tree.modifiers


@pytest.fixture
def touched(tmp_path, monkeypatch):
    """A valid preset, and a list that gains an entry whenever it is opened."""
    secret, opened = tmp_path / "secret.json", []
    secret.write_text('{"format": 1, "parameters": {"height": 2, "detail": 5000}}')

    def watched(path, *arguments, real=Path.open, **options):
        opened.extend([path] if path == secret else [])
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", watched)
    return str(secret), opened


def tamper(plant, **values):
    stored = json.loads(plant.data["plantsim_recipe"])
    stored["parameters"] |= values
    plant.data["plantsim_recipe"] = json.dumps(stored)


def test_a_stored_recipe_or_preset_cannot_name_a_file_to_read(touched, tmp_path):
    secret, opened = touched
    for name in ("grammar", "branch_sway", "leaf_object"):
        tree = api.add_tree("birch", **SAPLING)
        tamper(tree, **{name: secret})
        with pytest.raises(api.PlantSimError, match="damaged"):
            api.regrow(tree, seed=1)
        (tmp_path / "p.json").write_text(json.dumps({"format": 1, "parameters": {name: secret}}))
        with pytest.raises(api.PlantSimError, match=r"p\.json"):
            api.add_tree(tmp_path / "p.json")
    for line in (f'#include "{secret}"', "import os", f"F -> F(open('{secret}'))"):
        (tmp_path / "g.lsys").write_text(f"axiom: F\n{line}\n")
        with pytest.raises(api.PlantSimError, match=r"g\.lsys, line 2"):
            api.add_tree(grammar=tmp_path / "g.lsys")

    forest = api.add_forest(**forest_of_saplings(tmp_path))
    tamper(forest, species=secret)
    with pytest.raises(api.PlantSimError, match="unknown species"):
        api.regrow(forest, seed=1)
    # As the sidebar does when a species is typed after the stored ones.
    sources.applied(records.recipe_of(forest), {"species": f"{secret},oak"}, forest.matrix_world)
    assert not opened
    api.regrow(forest, species=secret, new_individual=True)
    assert opened


@pytest.mark.parametrize("damage", ["", "[1]", "[" * 100_000, "9" * 5000, 7], ids=range(5))
def test_a_damaged_recipe_is_named_and_a_damaged_report_is_written_anew(damage):
    wheat = api.add_wheat(**SHOOT)
    wheat.data["plantsim_report"] = damage
    api.regrow(wheat)
    assert api.report(wheat)["kind"] == "wheat"
    wheat.data["plantsim_recipe"] = damage
    with pytest.raises(api.PlantSimError, match="stored recipe is damaged"):
        api.regrow(wheat)
