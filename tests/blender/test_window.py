"""The interface in a real window, on a virtual display. The sessions are in in_window.py."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

# Blender prints what goes wrong in a panel, a timer or a modal operator, and carries on.
TROUBLE = re.compile(r"Traceback|\b(rna_ui\w+|ui[A-Z]\w+|UILayout\.\w+)\(?\)?:|not found|missing")


@pytest.fixture(scope="module")
def display(installation):
    if installation.blender.is_module:
        pytest.skip("the bpy module has no window")
    if not shutil.which("Xvfb"):
        pytest.skip("no window is tested, because Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1000x700x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def session(installation, display, tmp_path):
    def run(name, **environment):
        script = Path(__file__).with_name("in_window.py")
        # Quitting overwrites the last session in the temporary folder.
        environment |= {"DISPLAY": display, "TMPDIR": str(tmp_path)}
        result = installation.windowed(script, [name], tmp_path, **environment)
        output = result.stdout + result.stderr
        assert result.returncode == 0 and "SESSION PASSED" in output, output
        assert not TROUBLE.search(output), output
        return output

    return run


def test_every_panel_and_menu_draws(session):
    session("panels")


def test_adding_sliders_escape_and_undo(session):
    session("editing")


def test_pulling_cutting_shaping_and_pruning_with_the_mouse(session):
    session("tools")


def test_a_first_start_without_numba_and_then_without_kernels(session, tmp_path):
    output = session("first_start", PLANTSIM_KERNEL_CACHE=str(tmp_path / "cold"))
    at_quitting = re.findall(r"^WORKER (\d+)", output, re.MULTILINE)
    assert at_quitting
    for worker in at_quitting:
        with pytest.raises(ProcessLookupError):
            os.kill(int(worker), 0)
