import numpy as np
import pytest

from plantsim.core.air.shelter import DIRECTIONS, Crowns, attenuation
from plantsim.core.base.arrays import floats
from plantsim.core.base.progress import finish

HEIGHT = 12.0
BEHIND = np.array([2, 5, 10, 15, 20, 30])
MEASURED = [0.29, 0.20, 0.39, 0.67, 0.86, 0.99]


def shelter(position, radius, height, porosity):
    count = len(position)
    columns = (np.full(count, 1.0) * column for column in (radius, height, porosity))
    radius, height, porosity = map(floats, columns)
    return finish(attenuation(Crowns(floats(position), radius, height, porosity, 0.6 * height)))


def behind_a_row(porosity, probe_height=1.0, angle=0.0):
    """Shares at shrubs behind a row of touching crowns across the X axis, turned by `angle`."""
    row = np.column_stack([np.zeros(101), 8.0 * np.arange(-50, 51)])
    points = np.concatenate([row, np.column_stack([BEHIND * HEIGHT, 0 * BEHIND])])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    in_row = np.arange(len(points)) < len(row)
    sizes = np.where(in_row, 4, 0.3), np.where(in_row, HEIGHT, probe_height)
    return shelter(points @ turn, *sizes, np.where(in_row, porosity, 0.95))[len(row) :]


@pytest.mark.parametrize("porosity", [0.4, 0.15, 0.02])
@pytest.mark.parametrize("direction", [0, 3, 10])
def test_a_row_of_trees_shelters_as_a_measured_windbreak_does(porosity, direction):
    shares = behind_a_row(porosity, angle=2 * np.pi * direction / DIRECTIONS)
    assert shares[:, direction] == pytest.approx(MEASURED, abs=0.1)
    assert shares[:, (direction + DIRECTIONS // 2) % DIRECTIONS].min() > 0.97


def test_an_open_row_shelters_less_and_a_taller_plant_stands_above_the_wake():
    assert (behind_a_row(0.8)[:5, 0] > behind_a_row(0.4)[:5, 0] + 0.08).all()
    assert behind_a_row(0.4, probe_height=3 * HEIGHT)[0, 0] == pytest.approx(1)


def test_a_lone_plant_does_not_shelter_itself():
    assert shelter([[3, 4]], 5, 10, 0.1) == pytest.approx(1)


def test_a_woods_edge_takes_the_wind_and_its_inside_is_calm():
    grid = np.indices((25, 25)).reshape(2, -1).T
    shares = shelter(8.0 * grid, 5, 15, 0.3)
    east, west = shares[:, 0], shares[:, DIRECTIONS // 2]
    assert east[grid[:, 0] == 0].min() > 0.95 and west[grid[:, 0] == 24].min() > 0.95
    inside = (np.abs(grid - 12) < 6).all(axis=1)
    assert shares[inside].min() >= np.exp(2.7 * (0.6 - 1)) - 1e-6 and shares[inside].max() < 0.45
