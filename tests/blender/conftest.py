"""The third layer: the built zip in a real Blender. Without a Blender it fails; it never skips.

Files in inside/ run within Blender. Files beside this one drive it from outside, through the
fixtures `plantsim` and `bare_blender`.
"""

import textwrap
from pathlib import Path

import pytest

from .relay import LAYER, InsideFile, InsideTest, Layer

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def installation(request):
    return request.config.stash[LAYER].installation()


@pytest.fixture(scope="session")
def plantsim(installation):
    """`plantsim("tree", "-o", path, cwd=folder, NAME="value")` gives the finished process."""

    def run(*arguments, cwd=None, **environment):
        return installation.command(arguments, cwd or installation.folder, environment)

    return run


@pytest.fixture(scope="session")
def bare_blender(installation, tmp_path_factory):
    """`bare_blender(script, *arguments)` gives the standard output of a script that must succeed.

    The script is a Path or source text, and finds its arguments after "--" in sys.argv. That
    Blender has no PlantSim, factory settings, and auto-run off.
    """

    def run(script, *arguments):
        folder = tmp_path_factory.mktemp("bare")
        if isinstance(script, str):
            source, script = textwrap.dedent(script), folder / "script.py"
            script.write_text(source, encoding="utf-8")
        result = installation.bare(script, arguments, folder)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


def pytest_configure(config):
    layer = config.stash[LAYER] = Layer(config)
    config.add_cleanup(layer.close)


def pytest_pycollect_makemodule(module_path, parent):
    if module_path.is_relative_to(HERE / "inside"):
        return InsideFile.from_parent(parent, path=module_path)
    return None


def pytest_collection_modifyitems(items):
    """This layer goes last. Its outer tests run while the inner ones do, but for a window's."""

    def stage(item):
        if not item.path.is_relative_to(HERE):
            return 0
        return 3 if item.path.name == "test_window.py" else 1 if item.path.parent == HERE else 2

    items.sort(key=stage)


def pytest_collection_finish(session):
    layer = session.config.stash[LAYER]
    ids = [item.inner_id for item in session.items if isinstance(item, InsideTest)]
    if ids and layer.collection and not session.config.option.collectonly:
        layer.start(ids)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if isinstance(item, InsideTest) and call.when == "call":
        report.duration = item.seconds
    return report


def pytest_terminal_summary(terminalreporter, config):
    attempt = vars(config.stash[LAYER]).get("attempt")
    if hasattr(attempt, "blender"):
        terminalreporter.write_line(f"The Blender layer ran on {attempt.blender}")
