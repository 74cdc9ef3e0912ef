import sys
import tempfile
import tomllib
import zipfile

import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.pipeline.verbs import VERBS
from plantsim.launcher import package
from plantsim.launcher.main import main


def status_of(*arguments):
    try:
        return main(list(map(str, arguments)))
    except SystemExit as request:
        return request.code


def test_help_and_version_need_no_blender(machine, capsys):
    assert status_of("--help") == status_of("--version") == 0
    words = capsys.readouterr().out.split()
    assert {*VERBS, "install", "package", "run", package.version()} <= set(words)
    assert not (machine / "cache").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["grow"], "grow"),
        (["package", "--python", "3.9"], "3.9"),
        (["package", "--platform", "amiga"], "amiga"),
        (["run", "missing.py"], "missing.py"),
        (["demo"], "found no Blender"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(machine, capsys, arguments, cause):
    assert status_of(*arguments) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize("status", [0, 1, 2])
def test_a_verb_is_forwarded_and_its_status_returned(fake_blender, downloads, capfd, status):
    fake_blender()
    assert status_of("tree", "--help", status) == status
    assert capfd.readouterr().out.splitlines() == [f"--command plantsim tree --help {status}"]


def test_a_crash_is_named_and_its_log_kept(machine, fake_blender, downloads, capfd, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(machine))
    fake_blender()
    assert status_of("tree", 0) == 0
    killed = 9 if sys.platform == "win32" else 137
    assert status_of("tree", "die") == killed
    (log,) = machine.glob("*.log")
    assert f"stopped with status {killed}; its output is in {log}" in capfd.readouterr().err


def test_an_unsupported_platform_is_named(fake_blender, capsys):
    fake_blender(platform="macos-x64")
    assert status_of("demo") == 1
    assert "not on macos-x64" in capsys.readouterr().err


def test_package_writes_a_zip_for_each_platform(machine, downloads):
    assert status_of("package", "-o", machine / "out") == 0
    platforms = set()
    for path in (machine / "out").iterdir():
        with zipfile.ZipFile(path) as archive:
            manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
            wheels = [name for name in archive.namelist() if name.endswith(".whl")]
        assert manifest["wheels"] == [f"./{name}" for name in wheels]
        assert sorted(name.split("-")[-2] for name in wheels) == ["cp311"] * 2 + ["cp313"] * 2
        # Blender 4.2.0, whose Python is 3.11, takes the name that sorts last.
        assert "cp311" in max(name for name in wheels if "numba" in name)
        platforms.update(manifest["platforms"])
    assert platforms == {"windows-x64", "macos-arm64", "linux-x64", "linux-arm64"}


def test_package_takes_other_pythons_and_caches_their_wheels(machine, downloads):
    for _ in range(2):
        assert status_of("package", "-o", machine, "--python=3.14", "--platform=windows-x64") == 0
    assert downloads == [("win_amd64", "3.14")]


def test_a_failed_package_leaves_earlier_zips_as_they_were(machine, downloads, monkeypatch):
    earlier = machine / "out" / f"plantsim-{package.version()}-windows-x64.zip"
    earlier.parent.mkdir()
    earlier.write_text("earlier")

    def write(path, platform, wheels):
        path.write_text("later")
        if platform == "linux-arm64":
            raise PlantSimError("the disk is full")

    monkeypatch.setattr(package, "_write", write)
    assert status_of("package", "-o", earlier.parent) == 1
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]
