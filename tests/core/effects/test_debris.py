"""Thrown bodies against closed forms."""

import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.mechanics.loads import GRAVITY
from plantsim.core.motion.effects import debris as throwing
from plantsim.core.motion.effects.debris import Debris, Throw, aimed
from plantsim.core.motion.physics.world import World


@pytest.fixture(scope="module")
def path(espalier, standing, held):
    def fly(throw, seconds, fps=24):
        debris = Debris([throw])
        held([standing(espalier())], [debris], seconds, fps)
        return np.array(debris.positions)[:, 0]

    return fly


def test_a_body_waits_and_then_follows_a_parabola(path):
    flown = path(Throw(6, (20, 0, 1), (3, 4, 10)), 2)
    time = np.maximum(np.arange(49) - 6, 0)[:, None] / 24
    assert flown == pytest.approx((20, 0, 1) + time * (3, 4, 10) - time**2 * (0, 0, GRAVITY / 2))


@pytest.mark.parametrize("speed", [25, 1])
def test_an_aimed_throw_passes_through_its_target(speed):
    velocity = aimed((0, 0, 1), (12, 5, 7), speed)
    time = 12 / velocity[0]
    assert velocity * time + (0, 0, 1 - GRAVITY * time**2 / 2) == pytest.approx((12, 5, 7))
    least = np.sqrt(GRAVITY * (6 + np.linalg.norm((12, 5, 6))))
    assert np.linalg.norm(velocity) == pytest.approx(max(speed, least))


def test_a_bounce_keeps_the_square_of_its_height_and_dies_away(path):
    height = path(Throw(0, (20, 0, 5.1), (0, 0, 0), 0.1, bounce=0.6), 6, 60)[:, 2] - 0.1
    assert height[70:].max() == pytest.approx(5 * 0.6**2, rel=0.01)
    assert height.min() > -1e-9 and np.abs(height[-30:]).max() < 1e-4


def test_a_sliding_ball_rolls_to_rest_where_it_should(path):
    rolled = path(Throw(0, (20, 0, 0.1), (6, 0, 0), 0.1), 5)[:, 0] - 20
    # Only rolling resistance changes the angular momentum about the ground.
    braking = throwing.ROLLING * GRAVITY / 1.4
    sliding = (6 - 6 / 1.4) / (throwing.FRICTION * GRAVITY - braking)
    speed = 6 - throwing.FRICTION * GRAVITY * sliding
    assert rolled[-1] == pytest.approx((6 + speed) / 2 * sliding + speed**2 / braking / 2, rel=0.02)
    assert rolled[-1] - rolled[-24] < 1e-3


@pytest.mark.parametrize(("height", "x", "radius"), [(0.6, 0, 0.06), (3, 1.1, 0.008)])
def test_a_blow_is_that_of_two_masses_and_keeps_momentum(espalier, standing, height, x, radius):
    world = World([standing(espalier())], fps=480)
    debris = Debris([Throw(0, (x, -0.08 - radius, height), (0, 30, 0), 0.05, 0.5, 0.5)])
    debris.act(world)
    per_metre, rigidity = 950 * np.pi * radius**2, 9e9 * np.pi / 4 * radius**4
    struck = 2 * per_metre * (rigidity * throwing.IMPACT_SECONDS**2 / per_metre) ** 0.25
    after = 30 * (0.5 - 0.5 * struck) / (0.5 + struck)
    assert debris.velocity[0, 1] == pytest.approx(after, rel=1e-3)
    momentum = 0.5 * debris.velocity[0] + world.force.sum(axis=0) / 480
    assert momentum == pytest.approx((0, 15, -0.5 * GRAVITY / 480), abs=1e-9)


@pytest.mark.parametrize("speed", [30, 300])
def test_no_twig_is_tunnelled_through(espalier, standing, speed):
    world, starts = World([standing(espalier())]), np.linspace(0.1, 1.1, 25)
    points = [((1.1, -start, 3), (1.1, 0, 3)) for start in starts]
    debris = Debris([Throw(0, a, aimed(a, b, speed), 0.005) for a, b in points])
    debris.act(world)
    assert (debris.velocity[:, 1] < 0).all()


def test_a_stone_bounces_off_a_tree_shakes_it_and_comes_to_rest(espalier, standing):
    start = (0, -4, 4)
    debris = Debris([Throw(0, start, aimed(start, (0, 0, 4.1), 15), 0.07)])
    world, swing = World([standing(espalier())], effects=[debris]), 0
    for _ in range(24 * 8):
        world.advance()
        swing = max(swing, world.position[24, 1])
    assert swing > 0.03
    assert debris.positions[-1][0, 1] < 0 and debris.positions[-1][0, 2] == pytest.approx(0.07)
    assert debris.positions[-1] == pytest.approx(debris.positions[-12], abs=1e-3)


@pytest.mark.parametrize(
    "bad",
    [{"radius": 0}, {"mass": -1}, {"bounce": 2}, {"velocity": (400, 0, 0)}, {"position": (0,)}],
)
def test_a_bad_throw_is_refused(bad):
    with pytest.raises(PlantSimError, match="throw"):
        Debris([Throw(0, (0, 0, 1), (1, 0, 0))._replace(**bad)])
