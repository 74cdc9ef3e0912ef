import numpy as np
import pytest

from plantsim.core.air.field import Gusts, exposure, harmonics, heading, profile
from plantsim.core.mechanics.loads import drag, loads_of

PERIOD = 60.0
TIMES = np.arange(0, PERIOD, 0.05)


@pytest.fixture
def gusts():
    return Gusts.of(harmonics(PERIOD, np.array([0.5]), 4), 6, 30, 0.3, 30, seed=1)


def velocity(gusts, point, times=TIMES):
    waves = gusts.phasors(np.array([point], float))[:, :, 0]
    return gusts.clock(times) @ np.vstack([waves.real, waves.imag])


def test_gusts_have_the_asked_intensity_and_repeat(gusts):
    felt = velocity(gusts, [1, 2, 3])
    np.testing.assert_allclose(felt.mean(axis=0), 0, atol=1e-6)
    np.testing.assert_allclose(felt.std(axis=0), [0.3, 0.225, 0.15], rtol=1e-3)
    np.testing.assert_allclose(velocity(gusts, [1, 2, 3], TIMES + PERIOD), felt, atol=1e-6)


def test_small_eddies_follow_kolmogorov(gusts):
    small = gusts.frequency > 1
    density = gusts.amplitude[small, 0] ** 2 / gusts.band[small]
    slope = np.polyfit(np.log(gusts.frequency[small]), np.log(density), 1)[0]
    assert slope == pytest.approx(-5 / 3, abs=0.05)


def test_gusts_drift_with_the_wind_and_decorrelate_across_it(gusts):
    along, across, _ = heading(30)
    here = velocity(gusts, [0, 0, 0])
    np.testing.assert_allclose(velocity(gusts, 12 * along, TIMES + 2), here, atol=1e-4)
    near, far = (
        np.corrcoef(velocity(gusts, d * across)[:, 0], here[:, 0])[0, 1] for d in (0.5, 200)
    )
    assert near > 0.9 and abs(far) < 0.5


def test_the_wanted_frequencies_are_among_the_lines():
    lines = harmonics(100, np.array([0.37, 1.93]), 4)
    assert {37, 193} <= set(np.round(lines * 100)) and len(lines) < 40
    assert list(harmonics(0.1, np.array([0.5]), 4)) == [10]


def test_the_profile_is_logarithmic():
    ground, low, middle, high = profile(np.array([0, 2.5, 5, 10.0]))
    assert (ground, high) == (0, 1) and high - middle == pytest.approx(middle - low, rel=0.01)


def test_wind_dies_away_down_a_canopy_and_across_a_crown():
    points = np.random.default_rng(0).random((40_000, 3))
    crop = exposure(points * (300, 300, 1), np.full(len(points), 4 * 300**2 / len(points)), 0)
    inside = points[:, 0] > 0.3
    attenuation = np.polyfit(points[inside, 2], np.log(crop[inside]), 1)[0]
    assert attenuation == pytest.approx(2.5, rel=0.05)
    for direction, sign in ((0, 1), (180, -1)):
        crown = exposure(points * 10, np.full(len(points), 700 / len(points)), direction)
        assert sign * np.polyfit(points[:, 0], crown, 1)[0] < -0.3


def test_foliage_streamlines_and_wood_does_not(tree):
    loads, nodes = loads_of(tree), len(tree.skeleton)
    slow, fast = (np.sum(drag(loads, np.full(nodes, u), -0.8), axis=1) for u in (15.0, 30.0))
    np.testing.assert_allclose(np.log2(fast / slow), [1.2, 2], atol=0.02)
