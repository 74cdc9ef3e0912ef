"""Rain against its two criteria, and the simulated wind against the baked one's field."""

import numpy as np
import pytest

from plantsim.core.air.parameters import WindParameters
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.motion.effects import rain as raining
from plantsim.core.motion.effects.air import Wind
from plantsim.core.motion.effects.fire import Fire, Ignition
from plantsim.core.motion.effects.parameters import HEAVY_RAIN, RainParameters
from plantsim.core.motion.effects.rain import Rain
from plantsim.core.motion.modal.sway import simulate
from plantsim.core.motion.physics.take import run
from plantsim.core.motion.physics.world import World


@pytest.fixture(scope="module")
def shower(espalier, standing, held):
    def burn(rate, start, end, lit, seconds):
        time = np.arange(24 * seconds) / 24
        rain = Rain(rate * ((time >= start) & (time < end)), RainParameters(rain_drying=10))
        fire = Fire([Ignition(24 * lit, (0, 0, 2), 0.5)], rain=rain)
        held([standing(espalier())], [rain, fire], seconds)
        return fire.report

    return burn


def test_heavy_rain_puts_a_fire_out_and_drizzle_does_not(shower):
    dry, drizzle, heavy = (shower(rate, 1, 99, 0, 10) for rate in (0, 2, HEAVY_RAIN))
    assert dry["wood_still_burning"] > 0.4 and drizzle["wood_still_burning"] > 0.3
    assert heavy["wood_still_burning"] == 0
    assert 0 < heavy["leaves_burnt"] < dry["leaves_burnt"] / 2


def test_wet_plants_resist_ignition_until_they_dry(shower):
    assert shower(0, 0, 5, 6, 9)["caught_s"] == [6]
    assert shower(HEAVY_RAIN, 0, 5, 6, 9)["caught_s"] == [None]
    assert shower(HEAVY_RAIN, 0, 5, 25, 28)["caught_s"] == [25]


@pytest.mark.parametrize("fps", [6, 60])
def test_wetness_follows_its_closed_form(espalier, standing, held, fps):
    rain = Rain(20)
    held([standing(espalier())], [rain], 3, fps)
    gain = 20 * rain.reach / raining.SOAKING
    pace = gain + 1 / 60
    assert rain.wetness == pytest.approx(gain / pace * (1 - np.exp(-3 * pace)))


def test_drops_shake_the_branches(espalier, standing):
    def jitter(rate, shake):
        rain = Rain(rate, RainParameters(rain_shake=shake))
        take = finish(run(World([standing(espalier())], effects=[rain]), 72))
        return np.diff([take.position(frame)[:, 2] for frame in range(24, 72)], 2, axis=0).std()

    assert jitter(0, 1) < 1e-9
    assert jitter(HEAVY_RAIN, 1) > 5 * jitter(HEAVY_RAIN, 0)


def test_drops_bring_their_momentum_at_the_winds_slant(espalier, standing):
    world, rain = World([standing(espalier(leaves=False))]), Rain(100, wind=Wind(6))
    for world.frame in range(400):
        rain.act(world)
    water = 100 / 3600 * (0.5 * world.wood.solid_area * rain.reach).sum()
    assert world.force.sum(axis=0) / 400 == pytest.approx(water * np.array([6, 0, -8]), rel=0.05)


def test_a_tree_leans_and_sways_about_as_it_does_in_the_baked_wind(espalier, standing):
    plant, top = espalier(), 24
    sway = finish(simulate(plant, WindParameters(wind=6, wind_direction=90), 0))
    seconds = np.linspace(0, sway.period, 200)
    poses = np.concatenate(list(sway.poses(seconds, np.array([top], np.int32))))[:, 0]
    baked = (poses @ np.r_[plant.skeleton.position[top], 1])[:, 1]
    take = finish(run(World([standing(plant)], effects=[Wind(6, 90)]), 24 * 24))
    simulated = np.array([take.position(frame)[top, 1] for frame in range(96, len(take))])
    assert simulated.mean() == pytest.approx(baked.mean(), rel=0.3)
    assert simulated.std() == pytest.approx(baked.std(), rel=0.5)


def test_the_air_follows_an_animated_wind(espalier, standing):
    world, wind = World([standing(espalier())]), Wind([0, 4, 8], [0, 0, -90], gusts=0)
    felt = []
    for world.frame in range(4):
        world.air[:] = 0
        wind.act(world)
        felt.append(world.air[24].copy())
    profile = np.log1p(6.06 / 0.05) / np.log1p(10 / 0.05)
    expected = profile * np.array([[0, 0, 0], [4, 0, 0], [0, -8, 0], [0, -8, 0]])
    assert np.array(felt) == pytest.approx(expected, rel=0.1, abs=1e-9)


@pytest.mark.parametrize("effect", [Wind, Rain])
@pytest.mark.parametrize("values", [[], [-1], [np.nan], [1e3], [[1, 2]]])
def test_bad_series_are_refused(effect, values):
    with pytest.raises(PlantSimError):
        effect(values)
