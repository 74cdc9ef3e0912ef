import json
import struct
import zlib

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.cli.main import main

RATE = 10
TIME = np.arange(70) / RATE
SWAY = np.exp(-0.04 * 2 * np.pi * 1.2 * TIME) * np.cos(2 * np.pi * 1.2 * TIME)
ROW, COLUMN = np.mgrid[:48, :64] + 0.5
SMALL = {"height": 5, "detail": 5000, "leaves": False, "resolve": False}


def write_png(path, values):
    """8-bit colour or 16-bit grey, without Blender."""

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    kind = (8, 2) if values.ndim == 3 else (16, 0)
    rows = values.astype(np.uint8 if values.ndim == 3 else ">u2")
    head = struct.pack(">IIBBBBB", values.shape[1], len(values), *kind, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    )


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sway")
    for index, sway in enumerate(SWAY):
        cover = np.clip(4 - np.hypot(COLUMN - 32 - 12 * sway, ROW - 14), 0, 1)
        colours = (60, 110, 40) + cover[..., None] * (170, -80, -10)
        write_png(folder / "colour" / f"take2_{index + 1}.png", colours)
        write_png(folder / "depth" / f"{index:04}.png", np.where(cover > 0, 2501 + index, 0))
    return folder


@pytest.fixture
def table(tmp_path):
    np.savetxt(tmp_path / "pull.txt", np.c_[TIME, SWAY])
    return tmp_path / "pull.txt"


def assert_measured(report):
    assert report["frequency_hz"] == pytest.approx(1.2, rel=0.01)
    assert report["damping_ratio"] == pytest.approx(0.04, rel=0.1)


def sway(*arguments):
    return main(["sway", *map(str, arguments)])


def read_tracks(path):
    return np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:]


def test_the_verb_writes_a_report_and_a_lettered_plot(table, tmp_path):
    assert sway(table, "--report", tmp_path / "r.json", "-o", tmp_path / "plot.png") == 0
    report = json.loads((tmp_path / "r.json").read_text())
    assert_measured(report)
    assert len(report["signals"]) == len(report["pulls"]) == 1
    assert not (bpy.data.images or bpy.data.objects or bpy.data.curves)
    pixels = np.empty((860, 1280, 4), np.float32)
    bpy.data.images.load(str(tmp_path / "plot.png")).pixels.foreach_get(pixels.ravel())
    red, _, blue, _ = pixels[::-1].transpose(2, 0, 1)
    assert (red[10:45] < 0.3).sum() > 200  # the title
    # The spectrum's axis runs from pixel 100 to 770, and to four times the frequency.
    curve = np.argwhere((blue - red)[505:795, :771] > 0.3)
    assert curve[0, 1] == pytest.approx(100 + 670 / 4, abs=6)


def test_no_peak_is_an_answer_and_a_bad_file_is_a_failure(tmp_path, capsys):
    np.savetxt(tmp_path / "flat.txt", np.ones(50))
    outputs = "--report", tmp_path / "r.json", "--plot", tmp_path / "p.png"
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    for name, complaint in (("flat.txt", "--rate"), ("broken.mp4", "decode"), ("no.blend", "read")):
        assert sway(tmp_path / name, *outputs) == 1
        assert complaint in capsys.readouterr().err and not (tmp_path / "r.json").exists()
    assert sway(tmp_path / "flat.txt", "--rate", 4, *outputs) == 0
    assert "no usable peak" in capsys.readouterr().out
    assert json.loads((tmp_path / "r.json").read_text())["frequency_hz"] is None


def test_a_sequence_is_lifted_by_depths_that_keep_their_values(footage, tmp_path):
    with pytest.raises(api.PlantSimError, match="--rate"):
        api.measure_sway(footage / "colour")
    depth = "--depth", footage / "depth", "--focal-x", 50, "--tracks", tmp_path / "t.csv"
    assert sway(footage / "colour" / "take2_7.png", *depth) == 0
    time, x, y, z = read_tracks(tmp_path / "t.csv").T
    assert time == pytest.approx(np.arange(70) / 30, abs=1e-6)
    assert z == pytest.approx(2.501 + np.arange(70) / 1000, abs=1e-6)
    assert np.c_[x, y] == pytest.approx(np.c_[12 * SWAY * z, -10 * z] / 50, abs=0.01)
    with pytest.raises(api.PlantSimError, match="16-bit"):
        api.measure_sway(footage / "colour", depth=footage / "colour", focal_x=50)


def test_a_video_is_decoded_at_its_own_rate(footage, tmp_path):
    scene = bpy.context.scene
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strip = strips.new_image("take", str(footage / "colour" / "take2_1.png"), 1, 1)
    for index in range(2, 71):
        strip.elements.append(f"take2_{index}.png")
    scene.render.resolution_x, scene.render.resolution_y = 64, 48
    scene.render.fps, scene.frame_end = RATE, 70
    api.render(tmp_path / "take.mp4")
    scene.render.fps = 24
    assert_measured(api.measure_sway(tmp_path / "take.mp4"))
    assert not bpy.data.movieclips


def test_a_real_ball_is_where_tracker_put_it(shared_data, tmp_path):
    for name in ("mp4", "trz"):
        path = shared_data / "motion" / f"BallToss.{name}"
        assert sway(path, "--markers", 1, "--tracks", tmp_path / f"{name}.csv") == 0
    ours, theirs = (read_tracks(tmp_path / f"{name}.csv")[:10, 1:3] for name in ("mp4", "trz"))
    assert np.abs(ours - theirs).max() < 1.5


def test_blenders_own_tracks(footage, tmp_path):
    clip = bpy.data.movieclips.load(str(footage / "colour" / "take2_1.png"))
    track = clip.tracking.tracks.new(name="Tip", frame=1)
    for frame, offset in enumerate(SWAY, 1):
        marker = track.markers.insert_frame(frame, co=(0.5 + 0.1 * offset, 0.5))
        if 20 <= frame < 24:
            marker.mute, marker.co = True, (0, 0)
    report = api.measure_sway(clip, rate=RATE)
    assert_measured(report)
    assert (report["signal"], report["pulls"][0]["strength"]) == ("Tip", pytest.approx(6.4, 0.01))
    assert bpy.ops.plantsim.measure_tracks(rate=RATE) == {"FINISHED"}
    bpy.data.libraries.write(str(tmp_path / "tracked.blend"), {clip})
    assert_measured(api.measure_sway(tmp_path / "tracked.blend", rate=RATE))
    assert list(bpy.data.movieclips) == [clip] and not bpy.data.libraries


def test_the_operators_give_a_tree_the_measured_frequency(table):
    tree = api.add_tree("birch", wind=6, loop=200, sway_frequency=0.6, **SMALL)
    assert bpy.ops.plantsim.measure_sway(filepath=str(table)) == {"FINISHED"}
    assert bpy.data.images["Sway"].packed_file
    tree.select_set(True)
    assert bpy.ops.plantsim.apply_sway() == {"FINISHED"}
    assert_measured(api.report(tree))
    triangles, face = meshes.triangles(tree.data)
    trunk = np.unique(triangles[meshes.read(tree.data, "organ_id")[face] == 0])
    vertex, path = (
        int(trunk[np.argsort(meshes.positions(tree.data)[trunk, 2])[-len(trunk) // 4]]),
        [],
    )
    for frame in range(1, 202, 4):
        bpy.context.scene.frame_set(frame)
        path.append(
            tree.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[vertex].co.x
        )
    assert np.argmax(np.abs(np.fft.rfft(np.diff(path)))) * 24 / 200 == pytest.approx(1.2)


def test_values_go_to_the_selected_branches_only():
    tree = api.add_tree("birch", **SMALL)
    with pytest.raises(api.PlantSimError, match="select faces"):
        api.apply_sway(tree, 2, branches="selected")
    organ = meshes.read(tree.data, "organ_id")
    first, second = np.unique(organ)[1:3]
    tree.data.polygons.foreach_set("select", organ == first)
    api.apply_sway(tree, 2.5, 0.1, branches="selected")
    api.apply_sway(tree, 3, branches=[second])
    values = api.parameters(tree)
    assert values["branch_sway"].body.split()[1:] == [f"{first},2.5,0.1", f"{second},3,0"]
    assert values["sway_frequency"] == 0
    for bad, complaint in (
        ({"frequency": 40}, "0 to 12"),
        ({"frequency": 1, "branches": [-1]}, "ids"),
    ):
        with pytest.raises(api.PlantSimError, match=complaint):
            api.apply_sway(tree, **bad)
