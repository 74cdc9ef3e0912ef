"""Files that Blender writes for PlantSim."""

import signal
from contextlib import contextmanager
from pathlib import Path

import bpy
import pytest
from bl_ext.user_default.plantsim import api


@pytest.fixture
def plot():
    plot = api.add_wheat(rows=1, columns=2, resolve=False)
    api.add_stage(plot, picture_width=160, picture_height=120, samples=1)
    bpy.context.scene.frame_end = 3
    return plot


@contextmanager
def room_for(size):
    """No file can grow beyond so many bytes, as on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("suffix", ["png", "jpg", "mp4", "blend", "glb"])
def test_a_full_disk_is_an_error_and_leaves_the_earlier_file(plot, tmp_path, suffix):
    def export(path):
        api.export_gltf(plot, path, texture_size=32)

    write, path = (
        {"blend": api.save, "glb": export}.get(suffix, api.render),
        tmp_path / f"a.{suffix}",
    )
    write(path)
    earlier = path.read_bytes()
    with (
        pytest.raises(api.PlantSimError, match=f"cannot write .*a.{suffix}") as caught,
        room_for(len(earlier) // 2),
    ):
        write(path)
    assert ".plantsim" not in str(caught.value)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == earlier


def test_relative_paths_still_lead_to_their_files_in_a_copy_saved_elsewhere(plot, tmp_path):
    api.render(tmp_path / "maps" / "soil.png")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    image = bpy.data.images.load(str(tmp_path / "maps" / "soil.png"))
    image.filepath, image.use_fake_user = "//maps/soil.png", True
    api.save(tmp_path / "sent" / "today" / "copy.blend")
    assert image.filepath == "//maps/soil.png"
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "sent" / "today" / "copy.blend"))
    stored = bpy.data.images["soil.png"].filepath
    assert stored.startswith("//") and Path(bpy.path.abspath(stored)).samefile(
        tmp_path / "maps" / "soil.png"
    )


def test_braces_and_hashes_in_a_path_are_only_text(plot, tmp_path):
    path = tmp_path / "{take} #2" / "{a} ##.png"
    api.render(path)
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]
