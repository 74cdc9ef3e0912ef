"""Each criterion compares runs with and without its cause."""

import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.species import load_species
from plantsim.core.grow.wheat.grower import grow_wheat
from plantsim.core.grow.wheat.parameters import WheatParameters
from plantsim.core.motion.effects import fire_visuals, heat
from plantsim.core.motion.effects.air import Wind
from plantsim.core.motion.effects.fire import LEAVES, WOOD, Fire, Ignition, crown_foot
from plantsim.core.motion.effects.parameters import FireParameters
from plantsim.core.motion.physics.wood import Wood
from plantsim.core.motion.physics.world import World

MIDDLE = Ignition(0, (0, 0, 3.5), 0.5)


@pytest.fixture(scope="module")
def burn(espalier, standing, held):
    def run(seconds, ignitions=(MIDDLE,), wind=0, at=((0, 0),), fps=24, plant=None, **parameters):
        fire = Fire(ignitions, FireParameters(**parameters))
        specimens = [standing(plant or espalier(), *place) for place in at]
        return fire, held(specimens, [Wind(abs(wind), 180 * (wind < 0), 0), fire], seconds, fps)

    return run


def arrival(fire, point, fuel=LEAVES):
    return fire.lit[fuel, np.linalg.norm(fire.wood.rest - point, axis=1).argmin()]


def test_a_plant_ignites_only_where_and_when_it_is_lit(burn):
    assert np.isinf(burn(2, [])[0].lit).all()
    missed = burn(2, [Ignition(0, (0, 3, 3))])[0]
    assert np.isinf(missed.lit).all() and missed.report["ignitions_that_lit_nothing"] == 1
    fire = burn(2, [MIDDLE._replace(frame=24)])[0]
    assert fire.lit.min() == 1 == arrival(fire, MIDDLE.point)


def test_the_nearest_part_catches_at_once_however_slow_the_fire(burn):
    assert burn(1, [Ignition(3, (0, 0.4, 3))], fire_speed=0.01)[0].report["caught_s"] == [0.125]


def test_fire_spreads_through_a_tree_that_is_dry_enough(burn):
    assert burn(20)[0].report["leaves_burnt"] > 0.9
    assert burn(20, fire_moisture=3)[0].report["leaves_burnt"] < 0.45


def test_fire_creeps_along_bare_wood_but_not_over_a_cut(espalier, standing):
    def tip_lit(cut):
        world = World([standing(espalier(leaves=False))])
        fire, twig = Fire([Ignition(0, (2, 0, 1), 0.1)]), 25 + 8
        if cut:
            world.cut(twig + 3.5)
        for world.frame in range(24 * 12):
            fire.act(world)
        return fire.lit[WOOD, twig]

    assert tip_lit(cut=False) < 8 and tip_lit(cut=False) < tip_lit(cut=True)


def test_fire_passes_to_a_near_tree_and_not_to_a_far_one(burn):
    first, near, far = burn(12, at=[(0, 0), (0, 0.8), (0, -6)])[0].report["caught_s"]
    assert first == 0 < near < 12 and far is None


@pytest.mark.parametrize("lit_first", ["fallen", "standing"])
def test_fire_passes_between_a_felled_tree_and_the_one_it_falls_on(espalier, standing, lit_first):
    def caught(felled):
        fire = Fire([Ignition(60, (0, 4, 1.5) if lit_first == "standing" else (0, 0, 0), 1.0)])
        if lit_first == "fallen":
            fire = Fire([Ignition(0, (0, 0, 5), 1.0)])
        world = World([standing(espalier()), standing(espalier(), 0, 4)], effects=[fire])
        if felled:
            world.cut(1.5, (0, 1, 0))
        for _ in range(24 * 7):
            world.advance()
        return fire.report["caught_s"][lit_first == "fallen"]

    assert caught(felled=True) is not None and caught(felled=False) is None


def test_fire_spreads_faster_upward(burn):
    fire = burn(20)[0]
    up, level, down = (arrival(fire, p) for p in ((0.25, 0, 5.5), (2, 0, 3.5), (0.25, 0, 1.5)))
    assert 1.5 * up < level < down


def test_fire_spreads_with_the_wind(burn):
    def lead(wind):
        fire = burn(20, wind=wind)[0]
        return arrival(fire, (-2, 0, 4)) / arrival(fire, (2, 0, 4))

    assert lead(0) == pytest.approx(1, abs=0.25)
    assert lead(7) > 2 and lead(-7) < 0.5


def test_wind_carries_fire_over_a_gap(burn):
    row = [(0, 0), (5.1, 0), (-5.1, 0)]
    assert burn(15, at=row)[0].report["caught_s"][1:] == [None, None]
    _, downwind, upwind = burn(15, at=row, wind=9)[0].report["caught_s"]
    assert downwind is not None and upwind is None


def test_leaves_burn_away_and_twigs_burn_out_before_the_trunk(burn):
    fire, world = burn(30, [MIDDLE._replace(radius=9)])
    trunk = world.wood.radius > 0.05
    assert world.foliage.max() < 1e-6
    assert fire.out[WOOD, ~trunk].max() < 30 < fire.out[WOOD, trunk].min()
    assert world.soundness[~trunk] == pytest.approx(0.75**3)
    assert 0.75**3 < world.soundness[trunk].min() <= world.soundness[trunk].max() < 1


@pytest.mark.parametrize("fps", [5, 60])
def test_the_frame_rate_changes_nothing(burn, fps):
    assert burn(6, wind=4, fps=fps)[0].lit == pytest.approx(burn(6, wind=4)[0].lit)


def test_a_finer_skeleton_burns_alike(burn, espalier):
    coarse, fine = (burn(20, plant=espalier(pieces))[0] for pieces in (1, 4))
    medians = [np.median([arrival(fire, p) for p in coarse.wood.rest]) for fire in (coarse, fine)]
    assert medians[1] == pytest.approx(medians[0], rel=0.1)


def test_speed_scales_time(burn):
    assert 4 * burn(2, fire_speed=4)[0].lit == pytest.approx(burn(8)[0].lit)


def test_a_source_sheds_its_power_as_the_formula_says():
    random = np.random.default_rng(1)
    points, centre = random.uniform(-6, 6, (700, 3)), random.uniform(-6, 6, (9, 3))
    points = points[np.argsort(points[:, 0])]
    up = np.tile([0.6, 0, 0.8], (9, 1))
    way = points[:, None] - centre
    squared = (way**2).sum(axis=2)
    plume = (np.maximum(way @ up[0], 0) ** 2 / (squared + 0.49)) ** 2
    shed = 0.3 / (4 * np.pi) + 0.7 * 5 / (2 * np.pi) * plume
    left = np.maximum(1 - squared / heat.REACH**2, 0) ** 2
    expected = (100 * shed * left / (squared + 0.49)).sum(axis=1)
    found = heat.flux_at(points, heat.Sources(centre, up, np.full(9, 100.0), np.ones(9)))
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("kind", ["pine", "wheat"])
def test_grown_plants_are_well_alight_in_ten_seconds(burn, standing, kind):
    growing = (
        grow_wheat(WheatParameters(), 0) if kind == "wheat" else grow_tree(load_species(kind), 0)
    )
    plant = finish(growing)
    fire = burn(10, [crown_foot(Wood.of([standing(plant)]), 0)], plant=plant)[0]
    assert fire.report["leaves_burnt"] > 0.6


def test_what_is_drawn_follows_the_burn(burn):
    fire, world = burn(8, [MIDDLE._replace(frame=24)], wind=6)
    place = np.arange(1, len(world.wood), 0.25)[:-3]
    leafy = world.wood.leaf_area[np.ceil(place).astype(int)] > 0
    marks = fire_visuals.marks(fire, place, leafy)
    at_nodes = np.minimum(
        fire.lit[np.where(leafy[::4], LEAVES, WOOD), np.arange(1, len(world.wood))], 1e6
    )
    assert np.where(marks.depth > 0, marks.lit, 1e6)[::4] == pytest.approx(at_nodes)
    flames = fire_visuals.flames(fire, marks, leafy)
    assert len(flames.lit) > 20 and (flames.lit < 8.2).all() and (flames.out > flames.lit).all()
    assert fire_visuals.particles(fire, "sparks", 100, 50).born.min() >= 1
    assert (fire_visuals.flame_lean(fire)[:, 0] > 0.5).all()
    power = sum(lamp.power for lamp in fire_visuals.lamps(fire))
    assert not power[:24].any() and power[26:190].all()


@pytest.mark.parametrize("name", ["fire_speed", "fire_moisture"])
@pytest.mark.parametrize("end", [0, 1])
def test_limits_give_a_finite_result(burn, name, end):
    fire, world = burn(1, **{name: FireParameters.specs()[name].limits[end]})
    assert np.isfinite(world.foliage).all() and np.isfinite(fire.report["leaves_burnt"])


@pytest.mark.parametrize("bad", [{"frame": -1}, {"point": (0, np.nan, 0)}, {"radius": 0}])
def test_a_bad_ignition_is_refused(bad):
    with pytest.raises(PlantSimError, match="ignition"):
        Fire([MIDDLE._replace(**bad)])
