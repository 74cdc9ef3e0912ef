import json
import shutil
from collections import Counter

import numpy as np
import pytest

from plantsim.core.base import cache
from plantsim.core.base.attachments import Geometry, Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.files import DATA
from plantsim.core.base.progress import finish
from plantsim.core.grow.growers import GROWERS
from plantsim.core.grow.tree import species
from plantsim.core.grow.wheat import parameters as wheat
from plantsim.core.grow.wheat.cultivar import cultivar_for
from plantsim.core.io import formats
from plantsim.core.io.formats import Migration
from plantsim.core.io.picture import Picture
from plantsim.core.pipeline.plants import build
from plantsim.core.pipeline.recipe import KINDS, TreeRecipe, WheatRecipe, from_json
from plantsim.core.pipeline.stands import PLANTERS, pool_recipes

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
    opened = from_json(json.dumps(stored))  # with the cultivar as it was then
    assert opened == WheatRecipe().updated(rows=2, cultivar_data=opened.plant.cultivar_data)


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


def test_migrations_rename_retire_and_convert_in_turn(monkeypatch):
    def halved(kind, values):
        return {"rows": values["rows"] // 2}

    steps = [Migration({"lines": "drills"}, ("mood",)), Migration({"drills": "rows"}, (), halved)]
    monkeypatch.setattr(formats, "MIGRATIONS", steps)
    stored = {"format": 1, "kind": "wheat", "parameters": {"lines": 8, "mood": 3}}
    assert from_json(json.dumps(stored)) == WheatRecipe().updated(rows=4)
    stored = {"format": 2, "kind": "wheat", "parameters": {"drills": 6}}
    assert from_json(json.dumps(stored)) == WheatRecipe().updated(rows=3)


@pytest.fixture
def later_data(tmp_path, monkeypatch):
    """Call it, and the shipped oak and Maxwell are other plants, while Soissons is gone."""

    def change():
        shutil.copytree(DATA, tmp_path / "data")
        (tmp_path / "data/species/oak.json").write_text(
            '{"format": 2, "parameters": {"height": 1}}'
        )
        monkeypatch.setattr(species, "DATA", tmp_path / "data")
        real = wheat._cultivar_file
        monkeypatch.setattr(wheat, "_cultivar_file", lambda name: real(name) | {"spikelets": 5})
        monkeypatch.setattr(wheat, "CULTIVARS", ["maxwell"])

    return change


@pytest.mark.parametrize("version", [1, 2])
def test_a_recipe_holds_the_species_and_cultivars_that_it_used(later_data, version):
    def stored(kind, **values):
        if version == 2:
            return KINDS[kind]().updated(**values).self_contained().to_json()
        return json.dumps({"format": 1, "kind": kind, "parameters": values})

    texts = (
        stored("forest", species="Oak:2, birch"),
        stored("field"),
        stored("wheat", cultivar="soissons"),
    )
    before = [pool_recipes(from_json(text)) for text in texts[:2]]
    spikelets = cultivar_for(from_json(texts[2]).plant).spikelets
    later_data()
    forest, field, plot = map(from_json, texts)
    assert [pool_recipes(each.self_contained()) for each in (forest, field)] == before
    assert cultivar_for(plot.plant).spikelets == spikelets != 5
    assert cultivar_for(plot.updated(cultivar="maxwell").plant).spikelets == 5
    assert pool_recipes(KINDS["forest"]().updated(species="oak"))[0].plant.height == 1


def test_every_kind_of_recipe_has_one_grower_or_planter():
    assert set(GROWERS) == {kind for kind, recipe in KINDS.items() if not recipe.is_stand}
    assert set(PLANTERS) == KINDS.keys() - GROWERS.keys()
