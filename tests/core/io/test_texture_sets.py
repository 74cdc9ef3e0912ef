import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.io.texture_sets import texture_set

SETS = {
    "Bark012_1K-JPG_{}.jpg": {
        "colour": "Color",
        "normal": "NormalGL",
        "normal_dx": "NormalDX",
        "height": "Displacement",
    },
    "rough_bark_{}_4k.EXR": {
        "colour": "diff",
        "normal": "nor_gl",
        "roughness": "rough",
        "height": "disp",
    },
    "Écorce {}.png": {"colour": "BaseColor", "normal": "Normal", "roughness": "Roughness"},
    "{}.tif": {"colour": "albedo", "height": "height"},
}


def saved(folder, pattern):
    files = {role: folder / pattern.format(word) for role, word in SETS[pattern].items()}
    for file in (*files.values(), folder / "preview.png", folder / "._color.png"):
        file.touch()
    return files


@pytest.mark.parametrize("pattern", SETS)
def test_a_set_is_found_from_its_folder_or_any_file(tmp_path, pattern):
    files = saved(tmp_path, pattern)
    assert all(texture_set(path) == files for path in (tmp_path, *files.values()))


def test_among_several_sets_a_file_must_choose(tmp_path):
    sets = [saved(tmp_path, pattern) for pattern in SETS]
    assert [texture_set(each["colour"]) for each in sets] == sets
    assert texture_set(tmp_path / "preview.png") == {"colour": tmp_path / "preview.png"}
    with pytest.raises(PlantSimError, match="4 texture sets"):
        texture_set(tmp_path)


def test_what_is_missing_is_named(tmp_path):
    (tmp_path / "oak_normal.png").touch()
    with pytest.raises(PlantSimError, match="named color"):
        texture_set(tmp_path)
    with pytest.raises(PlantSimError, match=r"gone\.png"):
        texture_set(tmp_path / "gone.png")
