"""Each example, at a tiny size, judged by what it writes."""

import csv
import json
import re
import runpy
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.scene.rendering import pixels_of
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

EXAMPLES = Path(__file__).parents[3] / "examples"
EAR = 3
SEED = 5  # of a bearded crop


@pytest.fixture
def run(monkeypatch):
    """`run(name, *arguments)` runs an example, and gives its globals."""
    monkeypatch.syspath_prepend(EXAMPLES)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", ["blender", "--", *map(str, arguments)])
        return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")

    return run


def ray_hits(width, height):
    """What Blender's own ray cast finds through the centre of each pixel, rows from the top."""
    scene, graph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    matrix = scene.camera.matrix_world
    right, _, _, left = corners = [matrix @ p for p in scene.camera.data.view_frame(scene=scene)]
    across, down, eye = right - left, corners[2] - left, matrix.translation
    for row, column in np.ndindex(height, width):
        through = left + across * ((column + 0.5) / width) + down * ((row + 0.5) / height)
        yield scene.ray_cast(graph, eye, (through - eye).normalized())


def test_the_garden_meets_its_brief(run, tmp_path):
    made = run("garden", tmp_path / "a.png", "--width", 32, "--samples", 1, "--detail", 9000)
    x, _, z = meshes.positions(made["oak"].data).T
    assert z[(x > 3.95) & (x < 6.05)].min() > 2.15 and len(made["avenue"].data.vertices) == 18
    line = api.limb_line(made["oak"], made["limb"])
    assert -8.7 < line[-1, 0] < -8.3 and line[:, 2].max() < 2.8
    assert (tmp_path / "a.png").exists()


def test_the_woodland_camera_stands_on_a_path_among_tall_trunks(run, tmp_path):
    wood = run("woodland", tmp_path / "a.png", "--width", 32, "--samples", 1, "--trees", 60)["wood"]
    feet, eye = meshes.positions(wood.data), bpy.context.scene.camera.location
    apart = np.sort(np.linalg.norm(feet - eye, axis=1))
    assert apart[0] > 2 and apart[10] < 15 and api.report(wood)["height_m"] > 20
    assert (tmp_path / "a.png").exists()


def test_the_turntable_turns_once_and_keeps_the_tree_in_the_picture(run, tmp_path):
    film = tmp_path / "turn.mp4"
    made = run("turntable", film, "--species", "apple", "--frames", 4, "--size", 32, "--samples", 1)
    clip = bpy.data.movieclips.load(str(film))
    assert (clip.frame_duration, *clip.size) == (4, 32, 32)
    scene, tree = bpy.context.scene, made["tree"]
    for frame in range(1, 5):
        scene.frame_set(frame)
        assert tree.rotation_euler.z == pytest.approx((frame - 1) * np.pi / 2, abs=1e-6)
        points = meshes.positions(tree.data, tree.matrix_world)[::50]
        seen = np.array([world_to_camera_view(scene, scene.camera, Vector(p)) for p in points])
        assert seen[:, :2].min() > 0 and seen[:, :2].max() < 1


def dataset(run, folder, *more):
    return run("wheat_dataset", folder, "--plants", 3, "--size", 96, "--samples", 1, *more)


@pytest.mark.parametrize("awns", [True, False])
def test_masks_depth_and_ear_boxes_equal_those_of_a_ray_cast(run, tmp_path, awns):
    dataset(run, tmp_path, "--seed", SEED, *([] if awns else ["--no-awns"]))
    plot, name, hits = bpy.data.objects["Wheat"], f"{SEED:06}", list(ray_hits(96, 96))
    face = np.reshape([face if hit == plot else -1 for _, _, _, face, hit, _ in hits], (96, 96))
    true, is_awn = (np.append(meshes.read(plot.data, n), -1)[face] for n in ("organ_id", "awn"))
    mask, depth = (
        np.rint(pixels_of(tmp_path / kind / f"{name}.png")[:, :, 0] * 65535)
        for kind in ("masks", "depth")
    )
    assert len(np.unique(true)) > 40 and (is_awn > 0).sum() > 20
    assert (mask - 1 != true).sum() <= 2  # A ray that grazes an edge may round either way.
    to_camera = bpy.context.scene.camera.matrix_world.inverted()
    millimetres = np.reshape([-1000 * (to_camera @ hit[1]).z for hit in hits], (96, 96))
    assert (abs(depth - millimetres) > 0.6).sum() <= 4

    with (tmp_path / "organs" / f"{name}.csv").open() as table:
        ears = [int(row["organ_id"]) for row in csv.DictReader(table) if row["organ"] == "ear"]
    expected, shown = [], true if awns else np.where(is_awn > 0, -1, true)
    for ear in np.intersect1d(ears, shown):
        row, column = np.nonzero(shown == ear)
        low, high = np.array([column.min(), row.min()]), np.array([column.max(), row.max()]) + 1
        expected.append([0, *(low + high) / 2 / 96, *(high - low) / 96])
    assert len(expected) > 3
    boxes = np.loadtxt(tmp_path / "labels" / f"{name}.txt")
    np.testing.assert_allclose(boxes, expected, atol=1e-6)

    dataset(run, tmp_path, "--gather")
    found = json.loads((tmp_path / "coco.json").read_text())["annotations"]
    sizes = [each["bbox"][2:] for each in found]
    np.testing.assert_allclose(sizes, 96 * np.array(expected)[:, 3:])


def test_shards_and_a_resumed_run_give_the_data_set_of_one_run(run, tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    dataset(run, whole, "--pictures", 2)
    dataset(run, parts, "--pictures", 2, "--shards", 2, "--shard", 1)
    assert [path.stem for path in (parts / "images").iterdir()] == ["000001"]
    done = (parts / "images" / "000001.png").stat().st_mtime_ns
    # What a run leaves that is killed just before its last step:
    (parts / "images" / "000000.png").write_bytes(b"stale")
    (parts / "labels" / "000000.draft").write_text("0 0.5")
    dataset(run, parts, "--pictures", 2)

    assert (parts / "images" / "000001.png").stat().st_mtime_ns == done
    files = sorted(path.relative_to(whole) for path in whole.rglob("*.*"))
    assert len(files) == 12 and files == sorted(p.relative_to(parts) for p in parts.rglob("*.*"))
    for file in files:
        read = pixels_of if file.suffix == ".png" else Path.read_text
        np.testing.assert_array_equal(read(whole / file), read(parts / file))


def test_the_twin_sways_at_the_recorded_frequency(run, tmp_path):
    run("scan_with_sway", tmp_path)
    assert (tmp_path / "sway.png").is_file() and (tmp_path / "cylinders.csv").is_file()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "twin.blend"))
    twin, scene = bpy.data.objects["Twin"], bpy.context.scene
    assert api.report(twin)["height_m"] == pytest.approx(9, rel=0.1)
    assert api.report(twin)["damping_ratio"] == pytest.approx(0.06, rel=0.1)

    twin.modifiers.remove(twin.modifiers["Foliage"])
    triangles, face = meshes.triangles(twin.data)
    trunk = np.unique(triangles[meshes.read(twin.data, "organ_id")[face] == 0])
    vertex = trunk[np.argmin(abs(meshes.positions(twin.data)[trunk, 2] - 3))]
    seconds, path = api.report(twin)["wind"]["loop_frames"] / 24, []
    for frame in 1 + 24 * seconds * np.arange(49) / 48:
        scene.frame_set(int(frame), subframe=frame % 1)
        moved = twin.evaluated_get(bpy.context.evaluated_depsgraph_get())
        path.append(moved.data.vertices[vertex].co[:])
    power = (abs(np.fft.rfft(np.diff(path, axis=0), axis=0)) ** 2).sum(axis=1)
    assert np.argmax(power) / seconds == pytest.approx(0.62, rel=0.03)  # pull.csv was made with it


@pytest.mark.skipif(not bpy.app.binary_path, reason="the bpy module has no program to start")
def test_a_shot_split_over_processes_equals_a_single_render(run, tmp_path):
    wood = ("--trees", 12, "--species", "apple", "--variants", 1)
    run("forest_shot", tmp_path, *wood, "--frames", 3, "--height", 27, "--samples", 1)
    split = [pixels_of(path) for path in sorted((tmp_path / "frames").iterdir())]
    assert len(split) == 3

    scene = bpy.context.scene
    scene.render.filepath = str(tmp_path / "single" / "####")
    bpy.ops.render.render(animation=True)
    np.testing.assert_array_equal(split, list(map(pixels_of, sorted(tmp_path.glob("single/*")))))

    # The wind counts in that comparison, and not only the camera.
    scene.frame_set(3)
    api.clear_wind(bpy.data.objects["Forest"])
    api.render(tmp_path / "calm.png")
    assert (pixels_of(tmp_path / "calm.png") != split[2]).any(axis=2).mean() > 0.05


def test_the_contact_sheet_has_a_tile_for_each_view(run, tmp_path):
    views = ("--views", "whole", "close", "bare", "under", "--vary", '{"detail": 8000}')
    small = ("--species", "apple", "--seeds", 1, "--size", 16, "--samples", 1)
    run("contact_sheet", "-o", tmp_path / "sheet.png", *small, *views)
    tiles = np.hsplit(pixels_of(tmp_path / "sheet.png"), 4)
    assert tiles[0].shape == (16, 16, 4) and len({tile.tobytes() for tile in tiles}) == 4


def test_the_gallery_renders_what_its_page_shows(run, tmp_path):
    made = run("gallery", "wheat-tillering", "-o", tmp_path, "--scale", 0.1, "--samples", 1)
    assert pixels_of(tmp_path / "wheat-tillering.jpg").std() > 0.05
    page = (EXAMPLES.parent / "docs" / "gallery.md").read_text(encoding="utf-8")
    assert set(re.findall(r"gallery/([\w-]+)\.jpg", page)) == set(made["PICTURES"])


def test_labels_find_a_trees_shoots_behind_other_things_and_change_nothing():
    tree = api.add_tree("apple", detail=8000, resolve=False)
    other = api.add_tree("apple", detail=8000, resolve=False, location=(2, -4, 0), seed=1)
    camera = api.add_stage(tree, picture_width=48, picture_height=32, engine="workbench")
    camera.data.dof.use_dof, camera.data.dof.aperture_fstop = True, 0.1
    counts = len(bpy.data.scenes), len(bpy.data.materials), list(tree.keys())
    labels = api.render_labels(tree)
    assert counts == (len(bpy.data.scenes), len(bpy.data.materials), list(tree.keys()))
    assert camera.data.dof.use_dof and bpy.context.scene.render.engine == "BLENDER_WORKBENCH"

    joints = np.flatnonzero(meshes.read(tree.data, "anchor") > 0)
    anchors, shoot = (
        meshes.positions(tree.data)[joints],
        meshes.read(tree.data, "anchor_organ")[joints],
    )
    wood, true, hidden = meshes.read(tree.data, "organ_id"), [], 0
    for found, _, _, face, hit, matrix in ray_hits(48, 32):
        gap = np.linalg.norm(anchors - matrix.translation, axis=1)
        hidden += hit == other
        if found and gap.min() < 1e-5:
            true.append(set(shoot[gap < 1e-5]))
        else:
            true.append({wood[face] if hit == tree else -1})
    assert (labels.organ_kind == 1).sum() > 50 and (labels.organ_kind == 0).any() and hidden
    assert sum(seen not in ids for seen, ids in zip(labels.organ_id.flat, true, strict=True)) <= 2


def test_the_stage_refuses_what_it_cannot_do(tmp_path):
    plot = api.add_wheat(rows=1, columns=1, stage="tillering")
    for call, cause in (
        (lambda: api.render(tmp_path / "a.png"), "no camera"),
        (lambda: api.render_labels(plot), "no camera"),
        (lambda: api.aim_sun(0, 45), "no sun"),
        (lambda: api.aim_camera((1, 2, 3), (1, 2, 3)), "where it stands"),
        (lambda: api.aim_camera((1, 2, 3), (0, 0, 0), lens=0), "lens"),
        (lambda: api.save(tmp_path / "a.txt"), "must end in .blend"),
    ):
        with pytest.raises(api.PlantSimError, match=cause):
            call()
    api.add_stage(plot, picture_width=16, picture_height=16, samples=1)
    assert api.render_labels(plot).boxes(EAR) == []
    sun = api.aim_sun(azimuth=90, elevation=30)
    toward = sun.rotation_euler.to_matrix() @ Vector((0, 0, 1))
    np.testing.assert_allclose(toward, (0, 3**0.5 / 2, 0.5), atol=1e-6)
    api.render(tmp_path / "a.jpg")
    assert (tmp_path / "a.jpg").read_bytes()[:2] == b"\xff\xd8"
