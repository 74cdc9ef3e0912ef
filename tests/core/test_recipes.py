import json
from collections import Counter

import numpy as np
import pytest

from plantsim.core.base import cache
from plantsim.core.base.attachments import Geometry, Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.io.picture import Picture
from plantsim.core.pipeline.plants import build
from plantsim.core.pipeline.recipe import KINDS, TreeRecipe, WheatRecipe, from_json

LEAF = Geometry.of("Leaf", np.eye(3), [[0, 1, 2]], uv=0.25, materials=("Green",))


@pytest.mark.parametrize("recipe", [kind() for kind in KINDS.values()], ids=list(KINDS))
def test_one_flat_name_reaches_each_parameter(recipe):
    names = Counter(name for group in (recipe, Picture()) for name, _, _ in group.walk())
    assert max(names.values()) == 1
    assert not names.keys() & {"name", "location", "progress", "frames", "report"}


def test_a_recipe_survives_storing_with_its_files_and_meshes():
    recipe = TreeRecipe(seed=5).updated(grammar=Text("é.lsys", "F→FF"), leaf_object=LEAF, wind=3)
    assert from_json(recipe.to_json()) == recipe


def test_a_parameter_that_a_stored_recipe_lacks_takes_its_default():
    stored = {"format": 1, "kind": "wheat", "parameters": {"rows": 2}}
    assert from_json(json.dumps(stored)) == WheatRecipe().updated(rows=2).self_contained()


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ('{"format": 3}', "newer PlantSim"),
        ('{"format": 1, "kind": "tree"', "damaged"),
        ('{"format": 1, "kind": "fern", "parameters": {}}', "damaged"),
        ('{"format": 1, "kind": "tree", "parameters": {"grammar": "/a/file"}}', "grammar"),
        ('{"format": 1, "kind": "tree", "parameters": {"obstacles": {"name": 1}}}', "obstacles"),
    ],
)
def test_an_unusable_stored_recipe_names_the_cause(stored, cause):
    with pytest.raises(PlantSimError, match=cause):
        from_json(stored)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rows": 0}, "rows must be a whole number from 1"),
        ({"rows": 2.5}, "whole number"),
        ({"rows": True}, "whole number"),
        ({"spacing": float("nan")}, "spacing must be a number"),
        ({"stage": "green"}, "one of tillering"),
        ({"awns": 1}, "true or false"),
        ({"spacings": 1}, "did you mean 'spacing'"),
        ({"dimensions": "no such file.csv"}, "cannot read no such file.csv"),
    ],
)
def test_a_bad_value_names_the_parameter_and_what_it_takes(change, cause):
    with pytest.raises(PlantSimError, match=cause):
        WheatRecipe().updated(**change)


def test_the_pipeline_reports_rising_progress_and_repeats_itself():
    recipe = WheatRecipe().updated(rows=2, columns=2, spacing=0.05, wind=4)
    seen = []
    first, second = finish(build(recipe), seen.append), finish(build(recipe))
    fractions = [fraction for _, fraction in seen]
    assert fractions == sorted(fractions) and fractions[0] >= 0 and fractions[-1] <= 1
    assert np.array_equal(first.mesh.vertices, second.mesh.vertices)
    assert json.loads(json.dumps(first.report))["frequency_hz"] == second.report["frequency_hz"]


def test_a_kernels_cache_folder_follows_its_package_and_all_that_it_imports(tmp_path):
    def folder(name, constant, package="plantsim"):
        root = tmp_path / name
        (root / "stage").mkdir(parents=True)
        (root / "stage" / "kernel.py").write_text("from .. import (\n    middle,\n)\n")
        (root / "middle.py").write_text("from .base import GRAVITY\n")
        (root / "base.py").write_text(f"GRAVITY = {constant}\n")
        (root / "unrelated.py").write_text(name)
        return cache.folder_for(f"{package}.stage.kernel", root / "stage" / "kernel.py")

    assert folder("a", 9.81) == folder("b", 9.81)
    assert folder("c", 9.81) != folder("d", 9.8)
    assert folder("e", 9.81) != folder("f", 9.81, "bl_ext.user_default.plantsim")
