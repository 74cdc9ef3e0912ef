"""Exported files, judged by Khronos's validator. npm fetches it; without npm these are skipped."""

import json
import shutil
import subprocess

import pytest

VALIDATOR = "gltf-validator@2.0.0-dev.3.10"
VALIDATE = """
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[1]));
require("gltf-validator").validateBytes(bytes).then(report => console.log(JSON.stringify(report)));
"""


@pytest.fixture(scope="module")
def validate(tmp_path_factory):
    npm, folder = shutil.which("npm"), tmp_path_factory.mktemp("validator")
    if npm is None:
        pytest.skip("needs npm, to install the glTF validator")
    subprocess.run([npm, "install", "--ignore-scripts", "--prefix", folder, VALIDATOR], check=True)

    def run(path):
        command = ["node", "-e", VALIDATE, path]
        return json.loads(subprocess.check_output(command, cwd=folder))

    return run


@pytest.mark.parametrize(
    ("command", "feature"),
    [
        ("tree --species beech --height 9 --detail 5000 --foliage cards", "hasMorphTargets"),
        ("tree --species birch --height 4 --detail 5000 --lods 900,300 --bones 20", "hasSkins"),
        ("wheat --rows 1 --columns 2 --motion rig", "hasSkins"),
    ],
)
def test_the_validator_finds_no_error_or_warning(plantsim, validate, tmp_path, command, feature):
    path, report = tmp_path / "plant.glb", tmp_path / "report.json"
    shared = ["--wind", "8", "--frames", "24", "--loop", "48", "--texture-size", "32"]
    result = plantsim(*command.split(), *shared, "--no-resolve", "-o", path, "--report", report)
    assert result.returncode == 0, result.stderr
    verdict = validate(path)
    assert verdict["issues"]["numErrors"] == verdict["issues"]["numWarnings"] == 0, verdict
    assert verdict["info"][feature] and verdict["info"]["hasTextures"]
    assert verdict["info"]["animationCount"] == 1
    assert json.loads(report.read_text())["export"]["frames"] == 48


def test_it_finds_none_in_a_simulation_either(plantsim, validate, tmp_path):
    path = tmp_path / "felling.glb"
    tree = "--species birch --height 3 --detail 5000 --no-resolve --texture-size 32"
    events = "--cut-height 0.3 --throw --event-frame 2 --frames 40"
    result = plantsim("simulate", *tree.split(), *events.split(), "-o", path)
    assert result.returncode == 0, result.stderr
    verdict = validate(path)
    assert verdict["issues"]["numErrors"] == verdict["issues"]["numWarnings"] == 0, verdict
    assert verdict["info"]["hasMorphTargets"] and verdict["info"]["animationCount"] == 1
