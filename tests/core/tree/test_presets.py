import json

import pytest

from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.grow.tree.species import load_species, parse_preset, preset_text, species_names


def test_a_species_is_found_however_its_name_is_written():
    names = ("horse_chestnut", "Horse Chestnut", "horsechestnut", "HORSE-CHESTNUT")
    assert {load_species(name).species_name for name in names} == {"Horse Chestnut"}


@pytest.mark.parametrize("name", species_names())
def test_every_species_grows_in_leaf_to_the_height_asked(name, grow):
    plant = grow(name, height=2, detail=10_000)
    assert plant.organs.area.sum() > 0
    assert plant.skeleton.position[:, 2].max() == pytest.approx(2, rel=0.25)
    assert plant.skeleton.is_stem.sum() > 3 or name not in ("box", "elder", "hazel", "privet")


@pytest.mark.parametrize("name", ["birch", "willow"])
def test_a_saved_preset_reads_back_equal(name, box):
    tree = load_species(name).updated(height=7.5, obstacles=box([1, 1, 1], [2, 2, 2]))
    assert parse_preset(Text("mine.json", preset_text(tree))) == tree


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"format": 3, "anything": 1}, "format is 3 .* update PlantSim"),
        ([1, 2], "must hold"),
        ({"format": 1, "parameters": {"hieght": 3}}, "did you mean 'height'"),
        ({"format": 1, "parameters": {"height": -3}}, "height must be"),
        ({"format": 1, "parameters": {"grammar": "../species/oak.json"}}, "no grammar"),
    ],
)
def test_a_bad_preset_is_refused_by_name_and_cause(data, cause):
    with pytest.raises(PlantSimError, match=f"mine.json: .*{cause}"):
        parse_preset(Text("mine.json", json.dumps(data)))


def test_text_that_is_not_json_is_refused():
    with pytest.raises(PlantSimError, match=r"not valid JSON.*line 1"):
        parse_preset(Text("mine.json", "{oak"))


def test_an_unknown_species_lists_the_known_ones():
    with pytest.raises(PlantSimError, match="choose from apple, ash"):
        load_species("baobab")
