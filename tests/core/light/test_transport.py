"""Light against closed forms."""

import json
import math

import numba
import numpy as np
import pytest

from plantsim.core.base.arrays import rotations
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.light import sky
from plantsim.core.light.measurement import measuring
from plantsim.core.light.parameters import Day, LightParameters, Optics
from plantsim.core.light.rays import SKY, SOIL
from plantsim.core.light.transport import arriving, lighting
from plantsim.core.plant.organs import OrganKind

SQUARE = np.array([[[0, 0, 0], [1, 0, 0], [1, 1, 0]], [[0, 0, 0], [1, 1, 0], [0, 1, 0]]], float)
ROOF, WALL = np.add(SQUARE, (0, 0, 1)), SQUARE[..., [0, 2, 1]]


def random_leaves(inclination, lai, count=30_000):
    """In a cubic metre; facing every way if the inclination is None."""
    random = np.random.default_rng(0)
    tilt = np.arccos(random.random(count)) if inclination is None else math.radians(inclination)
    turn = rotations((0, 0, 1), random.uniform(0, 2 * np.pi, count)) @ rotations((1, 0, 0), tilt)
    leaves = math.sqrt(2 * lai / count) * SQUARE[0] @ turn.transpose(0, 2, 1)
    return leaves + random.random((count, 1, 3)) + (0, 0, 0.02)


def measured(canopy, **parameters):
    return finish(measuring(canopy, LightParameters(rays=20_000).updated(**parameters)))


@pytest.mark.parametrize(
    ("inclination", "extinction"),
    [
        (0, lambda zenith: 1),
        (90, lambda zenith: 2 / math.pi * math.tan(zenith)),
        (None, lambda zenith: 0.5 / math.cos(zenith)),
    ],
    ids=["level", "upright", "spherical"],
)
def test_gaps_among_random_leaves_follow_beers_law(canopy_of, inclination, extinction):
    canopy = canopy_of(random_leaves(inclination, 1), (1, 1))
    for zenith in (15, 57.5):
        gap = finish(arriving(canopy, sky.ring(zenith), 100_000)).ends[SOIL]
        assert gap == pytest.approx(math.exp(-extinction(math.radians(zenith))), rel=0.01)


def test_level_leaves_scatter_as_the_two_stream_equations_say(canopy_of):
    """For level leaves those are exact, at any angle of the light."""
    reflected, passed, soil, lai = 0.5, 0.3, 0.25, 2
    rates = np.array([[passed - 1, reflected], [-reflected, 1 - passed]])
    values, vectors = np.linalg.eig(rates)
    through = vectors @ np.diag(np.exp(values * lai)) @ np.linalg.inv(vectors)
    from_down, from_up = through[1] - soil * through[0]
    albedo = -from_down / from_up
    on_soil = through[0] @ (1, albedo)

    canopy, optics = canopy_of(random_leaves(0, lai), (1, 1)), Optics(reflected, passed, 0, soil)
    absorbed = finish(lighting(canopy, sky.sky("overcast"), optics, 100_000, "")).absorbed
    assert absorbed.ends[SKY] == pytest.approx(albedo, rel=0.02)
    assert absorbed.ends[SOIL] == pytest.approx((1 - soil) * on_soil, rel=0.02)
    assert absorbed.total == pytest.approx(1, abs=0.005)


def test_only_leaves_pass_light(canopy_of):
    optics = {"leaf_transmittance": 0.4, "stem_reflectance": 0.3, "soil_reflectance": 0}
    for kind, expected in ((OrganKind.LEAF, (0.1, 0.5, 0.4)), (OrganKind.EAR, (0.3, 0.7, 0))):
        direct = measured(canopy_of(ROOF, (1, 1), kind=kind), **optics).report()["direct"]
        shares = [direct[name] for name in ("reflected", "absorbed", "absorbed_by_soil")]
        assert shares == pytest.approx(expected, abs=0.01)
        assert direct["absorbed_by_kind"][kind.name.lower()] == pytest.approx(direct["absorbed"])


def test_a_lone_wall_takes_its_shadow_from_the_sun_and_half_of_sky_and_soil(canopy_of):
    # A speck beside it gives the envelope some ground to cover.
    corners = np.r_[WALL, 1e-3 * ROOF + (0, 0.5, 0)]
    canopy = canopy_of(corners, organ=[0, 0, 1, 1], kind=OrganKind.STEM)
    black = {"stem_reflectance": 0, "sky": "uniform", "rays": 100_000}
    columns = measured(canopy, sun_elevation=30, sun_azimuth=300, **black).columns()
    shadow = math.cos(math.radians(30)) / math.tan(math.radians(30))
    assert columns["direct_intercepted_m2"][0] == pytest.approx(shadow, rel=0.005)
    assert columns["diffuse_intercepted_m2"][0] == pytest.approx(1, rel=0.01)
    # The sun overhead casts no shadow, so each side sees evenly lit soil in half its view.
    light = measured(canopy, sun_elevation=90, soil_reflectance=0.6, **black)
    assert light.columns()["direct_absorbed_m2"][0] == pytest.approx(0.6, rel=0.02)


def test_layers_hold_their_share_of_area_and_light(canopy_of):
    sloping = SQUARE @ rotations((1, 0, 0), math.radians(35)).T
    report = measured(canopy_of(sloping, (2, 2)), sun_elevation=90, rays=100_000).report()
    cover = math.cos(math.radians(35)) / 4
    assert (report["lai"], report["ground_area_m2"]) == pytest.approx((0.25, 4))
    assert (report["cover"], report["intercepted"]) == pytest.approx((cover, cover), rel=0.02)
    assert [row["share"] for row in report["leaf_angles"]] == pytest.approx(np.eye(9)[3])
    for layer in report["layers"]:
        assert (layer["leaf_area_m2"], layer["leaf_inclination_deg"]) == pytest.approx((0.25, 35))
        assert layer["direct_intercepted"] == pytest.approx(cover / 4, rel=0.02)


def test_a_day_above_the_atmosphere_is_as_fao_56_works_it_out():
    day = sky.daylight(Day(date="09-03", latitude=-20), 0)  # its examples 8 and 9
    assert (day.above_atmosphere, day.hours) == pytest.approx((32.2, 11.7), abs=0.05)


@pytest.mark.parametrize(("latitude", "north", "heading"), [(50, 90, 0), (-35, 10, 70)])
def test_the_equinox_sun_goes_from_east_to_west_on_the_equators_side(latitude, north, heading):
    towards = -sky.daylight(Day("03-22", latitude, north), heading).path.direction
    east, to_north, up = rotations((0, 0, 1), math.radians(north - heading - 90)).T @ towards.T
    assert (east[0], east[-1]) == pytest.approx((1, -1), abs=0.01)
    noon, angle = len(up) // 2, math.radians(latitude)
    assert (to_north[noon], up[noon]) == pytest.approx(
        (-math.sin(angle), math.cos(angle)), abs=0.01
    )


def test_a_roof_absorbs_the_days_sum_and_nothing_in_the_polar_night(canopy_of):
    canopy, black = canopy_of(ROOF, (1, 1)), Optics(0, 0, 0, 0).values()
    light = measured(canopy, date="2027-06-21", daily_radiation=20, **black)
    assert light.report()["day"]["absorbed_mj"] == pytest.approx(10, rel=1e-3)
    assert light.columns()["day_absorbed_mj"] == pytest.approx([5, 5], rel=0.02)
    night = measured(canopy, date="12-21", latitude=90).report()
    assert night["day"]["absorbed_mj"] == night["day"]["hours"] == 0
    json.dumps(night, allow_nan=False)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"date": "21/06/2027"}, "year-month-day"),
        ({"date": "2027-02-29"}, "year-month-day"),
        ({"date": "12-21", "daily_radiation": 30}, "top of the atmosphere"),
        ({"leaf_reflectance": 0.96}, "add up to 1"),
        ({"sun_elevation": -5}, "sun_elevation"),
    ],
)
def test_impossible_light_is_refused(canopy_of, parameters, cause):
    with pytest.raises(PlantSimError, match=cause):
        measured(canopy_of(ROOF), **parameters)


def test_the_thread_count_changes_nothing(canopy_of):
    canopy, threads = canopy_of(random_leaves(None, 2, 500)), numba.get_num_threads()
    many = measured(canopy).report()
    numba.set_num_threads(1)
    try:
        assert measured(canopy).report() == many
    finally:
        numba.set_num_threads(threads)


@pytest.mark.parametrize("date", ["02-30", "21.06.2027", "06/21", "June"])
def test_a_date_that_is_none_or_could_be_two_is_refused(date):
    with pytest.raises(PlantSimError, match="date must be year-month-day or month-day"):
        LightParameters().updated(date=date)
