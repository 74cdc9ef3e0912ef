import numpy as np
import pytest

from plantsim.core.air.parameters import WindParameters
from plantsim.core.base.attachments import Geometry
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.sward.grower import grow_sward
from plantsim.core.grow.sward.parameters import SPACING, USUAL_HEIGHT, SwardParameters
from plantsim.core.mechanics.modes import main_mode
from plantsim.core.stand.meadow import sow
from plantsim.core.stand.parameters import MeadowParameters


def bank(weights=1):
    corners = [[0, 0, 0], [40, 0, 8], [40, 40, 8], [0, 40, 0]]
    return Geometry.of("Bank", corners, [[0, 1, 2], [0, 2, 3]], weights=weights)


def test_patches_cover_a_slope_and_lie_on_it():
    layout = sow(MeadowParameters().updated(terrain=bank()), 0)
    assert len(layout.position) * SPACING**2 == pytest.approx(1600, rel=0.02)
    assert np.allclose(layout.position[:, 2], layout.position[:, 0] / 5, atol=0.004)
    assert np.allclose(layout.slope, (0.2, 0))


def test_painted_density_thins_and_shortens():
    layout = sow(MeadowParameters().updated(terrain=bank([0, 1, 1, 0])), 0)
    is_low = layout.position[:, 0] < 20
    assert is_low.mean() == pytest.approx(1 / 4, abs=0.03)  # of the area under a ramp
    assert layout.scale[is_low, 2].mean() < 0.85 * layout.scale[~is_low, 2].mean()
    with pytest.raises(PlantSimError, match="density is 0"):
        sow(MeadowParameters().updated(terrain=bank(0)), 0)


@pytest.mark.parametrize("cover", USUAL_HEIGHT)
@pytest.mark.parametrize("height", [0.1, 2])
def test_each_cover_is_about_as_tall_as_asked(cover, height):
    plant = finish(grow_sward(SwardParameters(cover, height), 1))
    assert 0.6 * height < plant.shapes.vertices[:, 2].max() < 1.5 * height


def test_flowers_follow_their_setting():
    def bright(flowers):
        plants = (
            finish(grow_sward(SwardParameters(flowers=flowers, dryness=0), k)) for k in range(4)
        )
        return sum((each.shapes.colour.max(axis=1) > 0.42).sum() for each in plants)

    assert bright(0) == 0 < 2 * bright(1) < bright(4)


def test_taller_grass_sways_more_slowly():
    short, tall = (
        main_mode(finish(grow_sward(SwardParameters(height=h), 0)), WindParameters())[0]
        for h in (0.3, 0.6)
    )
    assert short / tall == pytest.approx(2, rel=0.2)  # as for any rods of the same proportions


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"width": 5000, "length": 5000}, "limit of 98 hectares"),
        ({"terrain": bank(1e-9)}, "the meadow is empty"),
    ],
)
def test_what_cannot_be_sown_is_refused(changes, cause):
    with pytest.raises(PlantSimError, match=cause):
        sow(MeadowParameters().updated(**changes), 0)
