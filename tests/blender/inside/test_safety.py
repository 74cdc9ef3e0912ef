"""Failing or cancelling changes nothing, and what strangers wrote stays data."""

import inspect
import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.grow.yearly import grower as yearly
from bl_ext.user_default.plantsim.core.mesh import edges
from bl_ext.user_default.plantsim.plantsim_addon.growing import sources
from bl_ext.user_default.plantsim.plantsim_addon.plant import records
from bl_ext.user_default.plantsim.plantsim_addon.stand import stands

from .scenes import (
    BREEZE,
    FIELD,
    SAPLING,
    SHOOT,
    added,
    earlier,
    forest_of_saplings,
    mixed,
    recording,
    state,
    stem,
)

NAME = "=a\"b'] + [c]\\ @#{0}%s"


class CancelledError(Exception):
    pass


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
