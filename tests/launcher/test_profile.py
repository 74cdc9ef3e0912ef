from concurrent.futures import ThreadPoolExecutor

import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.launcher import profile, search


@pytest.fixture
def blender(fake_blender, downloads, checkout):
    fake_blender()
    return search.find()


def installations(blender):
    return blender.program.with_suffix(".tasks").read_text().count("install")


def prepare(blender):
    return profile.prepare(blender) / "extensions" / "user_default" / "plantsim"


def test_edits_arrive_without_reinstalling_or_touching_other_files(blender, checkout, downloads):
    (checkout / "core" / "gone.py").touch()
    (checkout / "core" / "edited.py").write_text("x = 1")
    extension = prepare(blender)
    untouched = (extension / "core" / "base" / "errors.py").stat().st_mtime_ns

    (checkout / "core" / "gone.py").unlink()
    (checkout / "core" / "edited.py").write_text("x = 2")
    (checkout / "core" / "data").mkdir()
    (checkout / "core" / "data" / "new.toml").touch()
    assert prepare(blender) == extension

    assert (extension / "core" / "edited.py").read_text() == "x = 2"
    assert (extension / "core" / "data" / "new.toml").exists()
    assert not (extension / "core" / "gone.py").exists()
    assert (extension / "core" / "base" / "errors.py").stat().st_mtime_ns == untouched
    assert len(list(extension.glob("wheels/*.whl"))) == 2
    assert installations(blender) == len(downloads) == 1


def test_a_new_manifest_is_installed_from_the_cached_wheels(blender, checkout, downloads):
    prepare(blender)
    manifest = checkout / "blender_manifest.toml"
    manifest.write_text(manifest.read_text() + "# changed\n")
    assert (prepare(blender) / manifest.name).read_text().endswith("# changed\n")
    assert (installations(blender), len(downloads)) == (2, 1)


def test_a_failed_installation_is_repeated(blender):
    fault = blender.program.with_suffix(".fails")
    fault.touch()
    with pytest.raises(PlantSimError, match="No space left on device"):
        prepare(blender)
    fault.unlink()
    prepare(blender)
    assert installations(blender) == 2


def test_launchers_that_start_together_install_once(blender):
    with ThreadPoolExecutor(4) as launchers:
        assert len(set(launchers.map(prepare, [blender] * 4))) == 1
    assert installations(blender) == 1
