"""The launcher and the zip, against a real Blender."""

import json
import subprocess
from pathlib import Path

import pytest

from plantsim.launcher import package


def test_run_gives_a_script_its_arguments_folder_and_path(plantsim, tmp_path):
    for name in ("scripts/sibling.py", "more/library.py", "données 1.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "scripts" / "job.py").write_text(
        "import json, sys, library, sibling\n"
        "arguments = sys.argv[sys.argv.index('--') + 1 :]\n"
        "open(arguments[0], 'w').write(json.dumps([__name__, arguments]))\n"
    )
    arguments = ["données 1.txt", "--help", "--", "-b"]
    path = f"{tmp_path / 'more'}:{package.ROOT.parent}"
    result = plantsim("run", "scripts/job.py", *arguments, cwd=tmp_path, PYTHONPATH=path)
    assert result.returncode == 0, result.stderr
    assert json.loads((tmp_path / arguments[0]).read_text()) == ["__main__", arguments]


@pytest.mark.parametrize(("source", "status"), [("1 / 0", 1), ("raise SystemExit(7)", 7)])
def test_run_fails_with_its_script(plantsim, tmp_path, source, status):
    (tmp_path / "job.py").write_text(source)
    assert plantsim("run", tmp_path / "job.py").returncode == status


def test_a_killed_blender_leaves_no_draft_and_the_earlier_file(plantsim, tmp_path):
    (tmp_path / "plot.blend").write_text("earlier")
    (tmp_path / "job.py").write_text(
        "import os, pathlib\n"
        "from bl_ext.user_default.plantsim.core.base.files import staged\n"
        "with staged(pathlib.Path('plot.blend')) as draft:\n"
        "    draft.write_text('half')\n"
        "    os.kill(os.getpid(), 9)\n"
    )
    assert plantsim("run", "job.py", cwd=tmp_path).returncode == 137
    assert sorted(path.name for path in tmp_path.iterdir()) == ["job.py", "plot.blend"]
    assert (tmp_path / "plot.blend").read_text() == "earlier"


def test_a_verbs_error_is_the_last_line(plantsim):
    result = plantsim("wheat", "--rows", "-3")
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("plantsim: rows ")
    assert "Traceback" not in result.stderr


def test_numba_comes_from_the_zip_and_only_when_needed(plantsim, installation, tmp_path):
    (tmp_path / "job.py").write_text(
        "import sys\n"
        "assert 'numba' not in sys.modules\n"
        "import numba, numpy\n"
        "open('found', 'w').write(numba.__file__ + '\\n' + numpy.__file__)\n"
    )
    result = plantsim("run", "job.py", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    numba, numpy = map(Path, (tmp_path / "found").read_text().splitlines())
    assert numba.is_relative_to(installation.profile)
    assert not numpy.is_relative_to(installation.profile)


def test_a_bare_blender_has_no_plantsim_and_no_auto_run(bare_blender):
    output = bare_blender("""
        import importlib.util, sys, bpy
        assert not [name for name in sys.modules if name.endswith("plantsim")]
        assert importlib.util.find_spec("bl_ext.user_default.plantsim") is None
        print("auto-run", bpy.context.preferences.filepaths.use_scripts_auto_execute)
    """)
    assert "auto-run False" in output


def test_the_published_zip_installs_and_blender_picks_its_wheels(plantsim, installation, tmp_path):
    blender = installation.blender
    # A zip for this Blender's Python and one more, as the default zips are.
    other = next(python for python in package.PYTHONS if python != blender.facts.python)
    choice = ["--platform", blender.facts.platform, "--python", blender.facts.python, other]
    result = plantsim("package", "-o", "zips", *choice, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    archive = tmp_path / result.stdout.strip()
    assert archive.stat().st_size < 200e6
    blender.install(archive, tmp_path / "profile")  # This fails unless numba then loads.
    if not blender.is_module:
        validate = [blender.program, "--factory-startup", "--command", "extension", "validate"]
        subprocess.run([*validate, archive], check=True)


def test_install_enables_the_extension_in_the_users_profile(plantsim, installation, tmp_path):
    result = plantsim("install", BLENDER_USER_RESOURCES=str(tmp_path))
    if installation.blender.is_module:
        assert result.returncode == 1
        assert "the bpy module has no profile" in result.stderr
        return
    assert result.returncode == 0, result.stderr
    script = tmp_path / "job.py"
    script.write_text("import numba")
    assert installation.blender.script(script, [], tmp_path).run_quietly().returncode == 0
