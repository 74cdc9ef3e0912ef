import io
import shutil
import sys
from types import SimpleNamespace

import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.launcher import apt, debian, search


def test_the_named_blender_wins(fake_blender, monkeypatch):
    fake_blender("bin", version="5.0.0")
    monkeypatch.setenv("BLENDER", str(fake_blender("elsewhere", version="4.2.0")))
    assert search.find().facts.version == "4.2.0"


def test_a_named_blender_that_cannot_serve_is_not_replaced(fake_blender, monkeypatch):
    fake_blender("bin")
    monkeypatch.setenv("BLENDER", "/no/such/blender")
    with pytest.raises(PlantSimError, match="/no/such/blender, which is not a program"):
        search.find()
    monkeypatch.setenv("BLENDER", str(fake_blender("old", version="4.1.1")))
    with pytest.raises(PlantSimError, match=r"4\.1\.1; PlantSim needs 4\.2"):
        search.find()


def test_an_old_blender_on_the_path_gives_way_to_the_newest_elsewhere(fake_blender):
    fake_blender("bin", version="3.4.1")
    fake_blender("opt/blender-4.9", version="4.9.0")
    newest = fake_blender("opt/blender-4.10", version="4.10.0")
    assert search.find().program == newest


def test_blender_is_asked_once_until_it_changes(fake_blender):
    program = fake_blender(version="4.3.2", python="3.13")
    assert search.find().facts.python == search.find().facts.python == "3.13"
    assert program.with_suffix(".tasks").read_text().split() == ["probe"]
    fake_blender(version="4.3.12", python="3.14")
    assert search.find().facts.python == "3.14"


def test_away_from_debian_the_error_says_where_to_get_blender(fake_blender):
    script = fake_blender().with_suffix("")
    script.write_text(f"#!{sys.executable}\nraise SystemExit('libX11 is missing')")
    with pytest.raises(PlantSimError, match=r"libX11 is missing.*blender\.org/download"):
        search.find()


@pytest.fixture
def bare_debian(fake_blender, monkeypatch):
    """Unpacking the packages gives a stand-in Blender."""
    if sys.platform == "win32":
        pytest.skip("Debian's Blender is never fetched on Windows")

    def unpack(folder):
        fake_blender(folder / "usr" / "bin").write_text("#!/bin/sh\n")

    monkeypatch.setattr(apt, "is_debian_family", lambda: True)
    monkeypatch.setattr(debian, "_unpack", unpack)
    monkeypatch.setattr(debian, "_redirect_programs", lambda usr: None)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**12))


def answer_at_terminal(monkeypatch, text):
    terminal = io.StringIO(text)
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)


def test_without_a_terminal_it_says_what_it_does_and_goes_on(bare_debian, capsys):
    debian.install()
    assert debian.program().exists()
    assert str(debian.root()) in capsys.readouterr().err


@pytest.mark.parametrize("answer", ["n\n", "what?\n", ""])
def test_nothing_is_fetched_without_consent(bare_debian, monkeypatch, answer):
    answer_at_terminal(monkeypatch, answer)
    with pytest.raises(PlantSimError, match="no Blender"):
        search.find()
    assert not debian.root().exists()


def test_an_interrupted_installation_is_not_taken_as_finished(bare_debian, monkeypatch):
    def interrupt(usr):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(debian, "_redirect_programs", interrupt)
        debian.install()
    assert not debian.program().exists()

    left_by_a_kill = debian.root().with_suffix(".partial") / "half"
    left_by_a_kill.mkdir(parents=True)
    answer_at_terminal(monkeypatch, "\n")
    debian.install()
    assert [path.name for path in debian.root().iterdir()] == ["usr"]


def test_a_full_disk_is_named_before_anything_is_fetched(bare_debian, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**9))
    with pytest.raises(PlantSimError, match="2 GB free"):
        debian.install()


@pytest.mark.parametrize("name", ["blender", "{folder}/bin/blender"])
def test_a_name_needs_neither_its_folder_nor_its_suffix(machine, fake_blender, monkeypatch, name):
    program = fake_blender()
    if "/" in name:  # Only Windows' real programs end in .exe, and so this one cannot be run.
        program = program.rename(program.with_suffix(".exe"))
        program.with_suffix("").unlink(missing_ok=True)
    monkeypatch.setenv("BLENDER", name.format(folder=machine))
    monkeypatch.setattr(search, "probe", lambda found: found)
    assert search.find().samefile(program)
