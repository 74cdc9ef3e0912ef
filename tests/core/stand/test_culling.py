import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from plantsim.core.base.arrays import singles
from plantsim.core.stand.culling import ground_hull, in_view

BITS = np.array([[k & 1, k >> 1 & 1, k >> 2] for k in range(8)])


def camera(seed):
    """A function from (0..1)³ across, up and into a random frustum to the world."""
    random = np.random.default_rng(seed)
    level = Rotation.from_euler("xz", [90, 90 * random.integers(4)], degrees=True)
    turn = [Rotation.random(rng=random), Rotation.identity(), level][seed % 3]  # any; straight down
    eye, orthographic = random.uniform(-80, 80, 3), seed % 2
    size, shift = random.uniform(0.05, 2, 2), random.uniform(-0.3, 0.3, 2)
    near, far = 10 ** random.uniform(-2, 0), 10 ** random.uniform(1, 3.5)

    def place(share):
        depth = near + share[:, 2:] * (far - near)
        sideways = (share[:, :2] - 0.5 + shift) * size * (40 if orthographic else depth)
        return eye + turn.apply(np.hstack([sideways, -depth]))

    return place


@pytest.mark.parametrize("seed", range(6))
def test_no_plant_that_reaches_into_the_frustum_is_culled(seed):
    random = np.random.default_rng(seed)
    for each in range(seed, 900, 6):
        place = camera(each)
        # Many points are on the frustum's faces, and many plants only just reach them.
        seen = place(np.clip(random.uniform(-0.2, 1.2, (300, 3)), 0, 1))
        reach = random.uniform(0, 10, 300)
        stem = seen[:, :2] + reach[:, None] * np.clip(random.uniform(-2, 2, (300, 2)), -1, 1)
        assert in_view(place(BITS), *map(singles, (*stem.T, reach))).all(), each


def test_the_hull_is_qhulls_and_what_lies_outside_it_is_culled():
    random = np.random.default_rng(0)
    for seed in range(300):
        corners = camera(seed)(BITS)
        exact, hull = ConvexHull(corners[:, :2]), ground_hull(corners)
        x, y = (hull - hull[0]).T
        area = (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() / 2
        assert area == pytest.approx(exact.volume, rel=1e-3)
        points = corners[:4, :2].mean(axis=0) + random.uniform(-100, 100, (500, 2))
        beyond = (points @ exact.equations[:, :2].T + exact.equations[:, 2]).max(axis=1)
        kept = in_view(corners, *map(singles, (*points.T, np.zeros(500))))
        assert (kept == (beyond < 0))[np.abs(beyond) > 0.05].all()


def test_a_frustum_that_is_a_line_or_a_point_from_above_keeps_what_it_touches():
    x, y, reach = singles([0, 0, 50]), singles([0.5, 9, 0]), singles([1, 1, 1])
    line = BITS * np.array([100.0, 0, 5])
    assert in_view(line, x, y, reach).tolist() == [True, False, True]
    assert in_view(line * (0, 0, 1), x, y, reach)[0]
