import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.soil.bed import LEAF_SLOT, soil_bed
from plantsim.core.grow.soil.parameters import SoilParameters


def bed(size=(0.4, 0.3), **values):
    return finish(soil_bed(SoilParameters(**values), np.array(size)))


def test_soil_covers_the_ground_and_faces_up():
    soil = bed(stones=0, straw=0, weeds=0)
    a, b, c = soil.vertices[soil.corners[: soil.triangle_start[1]].T]
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == pytest.approx(0.4 * 0.3)
    assert a[:, 2].min() > 0 and soil.vertices[:, 2].max() < 0.06
    assert (soil.slot != LEAF_SLOT).all()
    # Lumps are closed and face outward, so their volume is positive.
    a, b, c = soil.vertices[soil.corners[soil.triangle_start[1] :].T]
    assert 0.001 < np.einsum("ij,ij", a, np.cross(b, c)) / 6 / 0.12 < 0.01


def test_weeds_and_clods_follow_their_parameters():
    few, many = (bed(weeds=count, clods=clods) for count, clods in ((50, 0), (200, 1)))
    green = [each.surface_area(each.slot == LEAF_SLOT).sum() for each in (few, many)]
    assert green[1] / green[0] == pytest.approx(4, rel=0.4)
    assert np.median(many.vertices[:, 2]) > 2 * np.median(few.vertices[:, 2])


def test_too_much_soil_is_refused():
    with pytest.raises(PlantSimError, match="limit of 16"):
        bed((500, 500))
