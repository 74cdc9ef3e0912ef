import json

import pytest

from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.grow.tree.species import load_species, parse_preset, preset_text, species_names


def test_the_twelve_species_are_shipped_and_use_both_growers():
    assert species_names() == [
        *("apple", "bamboo", "beech", "birch", "cypress", "maple"),
        *("oak", "palm", "pine", "poplar", "spruce", "willow"),
    ]
    assert {load_species(name).lsystem.grammar is None for name in species_names()} == {True, False}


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
    with pytest.raises(PlantSimError, match="choose from apple, bamboo"):
        load_species("elm")
