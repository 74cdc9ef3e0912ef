"""The wheel and the zip hold every file of the product, and nothing else."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from plantsim.launcher import package

NOT_PRODUCT = {"tests", "benchmarks", "examples", "docs"}
AT_ROOT = {"__init__.py", "LICENSE", "blender_manifest.toml"}


@pytest.fixture(scope="module")
def files():
    """The checkout's files, committed or not, that git does not ignore."""
    if not shutil.which("git"):
        pytest.skip("needs git, to list the files")
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=package.ROOT, text=True).split("\0")
    return {name for name in names if (package.ROOT / name).is_file()}


@pytest.fixture(scope="module")
def product(files):
    packages = {name.split("/")[0] for name in files if name.endswith("/__init__.py")}
    return AT_ROOT | {name for name in files if name.split("/")[0] in packages - NOT_PRODUCT}


@pytest.fixture(scope="module")
def wheel(files, tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout")
    for name in files:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(package.ROOT / name, copy / name)
    (copy / "core" / "__pycache__").mkdir()
    (copy / "core" / "__pycache__" / "left.pyc").touch()
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--wheel-dir", copy, copy], check=True)
    return next(copy.glob("*.whl"))


def test_pip_and_blender_are_told_the_same_version():
    project = tomllib.loads((package.ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert project["project"]["version"] == package.version()


def test_the_zip_holds_the_product_without_the_launcher(product):
    expected = {name for name in product if not name.startswith("launcher/")}
    assert {*package.sources(), "blender_manifest.toml"} == expected


def test_the_wheel_holds_the_product(wheel, product):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert names == {f"plantsim/{name}" for name in product}


def test_the_installed_wheel_gives_the_command(wheel, tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", tmp_path, wheel], check=True)
    # -S hides site-packages, and with it the checkout, numpy and numba.
    command = [sys.executable, "-S", Path(tmp_path, "bin", "plantsim"), "--version"]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert output == f"plantsim {package.version()}\n"
