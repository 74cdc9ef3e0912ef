"""What is written beside a training picture, and what the camera does to it."""

import json

import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.io.coco import gather_coco, write_coco
from plantsim.core.io.developing import Camera, developed
from plantsim.core.io.labels import Labels

PLAIN = Camera(contrast=1, softness=0, smoothing=0, sharpening=0, grain=0)


def random_labels(seed):
    draw = np.random.default_rng(seed)
    organ = draw.integers(-1, 4, (7, 9))
    return Labels(organ, np.where(organ < 0, -1, 3), draw.random((7, 9)) < 0.3, np.ones((7, 9)))


def test_gathered_masks_decode_to_the_pixels_of_each_ear(tmp_path):
    pictures = [random_labels(seed) for seed in range(3)]
    files = [tmp_path / f"{number}.json" for number in range(3)]
    for labels, file in zip(pictures, files, strict=True):
        write_coco(
            labels, file, f"{file.stem}.png", {"ear": labels.boxes(3, awns=False)}, awns=False
        )
    assert gather_coco(files, tmp_path / "all.json") == 3
    coco = json.loads((tmp_path / "all.json").read_text())
    names = {image["id"]: image["file_name"] for image in coco["images"]}
    assert [each["id"] for each in coco["annotations"]] == list(range(1, 13))
    for each in coco["annotations"]:
        labels, counts = pictures[int(names[each["image_id"]][0])], each["segmentation"]["counts"]
        mask = np.repeat(np.arange(len(counts)) % 2, counts).reshape(9, 7).T
        np.testing.assert_array_equal(mask, (labels.organ_id == each["organ_id"]) & ~labels.is_awn)
        row, column = np.nonzero(mask)
        assert each["bbox"] == [column.min(), row.min(), np.ptp(column) + 1, np.ptp(row) + 1]
        assert each["area"] == mask.sum()


def test_files_that_do_not_belong_together_are_named(tmp_path):
    for name in ("ear", "leaf"):
        write_coco(random_labels(0), tmp_path / f"{name}.json", "a.png", {name: []})
    (tmp_path / "cut.json").write_text('{"images": [')
    for names, cause in (
        (["ear", "leaf"], "leaf.json has the"),
        (["cut"], "cut.json is not"),
        ([], "no COCO"),
    ):
        with pytest.raises(PlantSimError, match=cause):
            gather_coco([tmp_path / f"{name}.json" for name in names], tmp_path / "all.json")
    assert not (tmp_path / "all.json").exists()
    with pytest.raises(PlantSimError, match="regrow"):
        random_labels(0)._replace(is_awn=None).boxes(3, awns=False)


def test_a_camera_meters_the_light_and_a_stop_doubles_it():
    light = np.random.default_rng(0).uniform(0.5, 1, (8, 8, 3))
    np.testing.assert_array_equal(developed(light, Camera()), developed(64 * light, Camera()))
    dim, bright = (
        ((developed(light, PLAIN.updated(exposure=stops)) / 255 + 0.055) / 1.055) ** 2.4
        for stops in (-1, 0)
    )
    np.testing.assert_allclose(bright, 2 * dim, rtol=0.03)


def test_a_camera_moves_nothing():
    light = np.zeros((15, 21, 3))
    light[4:7, 11:14] = 1
    picture = developed(light, Camera(softness=1, grain=0))[:11, 7:18, 1].astype(int)
    np.testing.assert_array_equal(picture, picture[::-1, ::-1])
    assert picture[5, 5] > 200 and picture[5, 7] > 0 == picture[0, 0]


def test_gathering_takes_one_file_but_does_not_replace_it(tmp_path):
    write_coco(random_labels(0), tmp_path / "a.json", "a.png", {"ear": []})
    assert gather_coco(str(tmp_path / "a.json"), tmp_path / "all.json") == 1
    with pytest.raises(PlantSimError, match="would overwrite the input"):
        gather_coco([tmp_path / "a.json", tmp_path / "all.json"], tmp_path / "a.json")
    assert len(json.loads((tmp_path / "a.json").read_text())["images"]) == 1


def test_what_a_grey_picture_cannot_hold_is_refused(tmp_path):
    labels = random_labels(0)
    with pytest.raises(PlantSimError, match="organ ids up to 65,534"):
        labels._replace(organ_id=np.full((7, 9), 65_535)).write_mask(tmp_path / "a.png")
    with pytest.raises(PlantSimError, match=r"depth must end in \.png"):
        labels.write_depth(tmp_path / "a.exr")
    assert not list(tmp_path.iterdir())
