"""Every parameter at and beyond its limits, and input that is hardly a mesh, a scan or a record.

Each case must give a sound result or a one-line error. The cases come from the declarations, so a
new parameter is swept unasked. A seeded sample is run; PLANTSIM_SWEEP=all runs every case, which
takes about ten minutes and is best done with NUMBA_BOUNDSCHECK=1.
"""

import contextlib
import json
import math
import os
import random
import time
import warnings

import numpy as np
import pytest

from plantsim.core.base.attachments import Geometry, Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.parameters import Kind
from plantsim.core.base.progress import finish
from plantsim.core.encode.gltf.parameters import ExportParameters
from plantsim.core.grow.scan.parameters import ScanOptions
from plantsim.core.grow.scan.reconstruction import reconstruct
from plantsim.core.grow.scan.wood import ScannedWood
from plantsim.core.grow.soil.parameters import SoilParameters
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.species import load_species, preset_text
from plantsim.core.grow.tree.summary import tree_summary
from plantsim.core.io.developing import Camera
from plantsim.core.io.picture import Picture
from plantsim.core.light.parameters import LightParameters
from plantsim.core.measure.measurement import measuring
from plantsim.core.measure.parameters import SwayParameters
from plantsim.core.measure.plot import plot
from plantsim.core.measure.readers import parse_recording
from plantsim.core.pipeline.plants import build
from plantsim.core.pipeline.recipe import KINDS, TreeRecipe, from_json
from plantsim.core.pipeline.stands import build_stand
from plantsim.core.plant.skeleton import Skeleton
from plantsim.core.stand import mix

EVERY = os.environ.get("PLANTSIM_SWEEP") == "all"

_TRIANGLES = {
    "point": [(0, 0, 1)] * 3,
    "line": [(0, 0, 0), (1, 1, 1), (2, 2, 2)],
    "level": [(-2, -2, 0), (2, -2, 0), (0, 2, 0)],
    "upright": [(0, -1, 0), (0, 1, 0), (0, 0, 2)],
    "sliver": [(0, 0, 1), (50, 0, 1), (0, 1e-6, 1)],
}
_SOLID = np.array([(-1, -1, 0.5), (1, -1, 0.5), (0, 1, 0.5), (0, 0, 2)])
_SOLIDS = {"speck": 1e-7 * _SOLID, "vast": 1e6 * _SOLID, "far": _SOLID + 1e5, "sunk": _SOLID - 9}
MESHES = [Geometry.of(name, corners, [(0, 1, 2)]) for name, corners in _TRIANGLES.items()] + [
    Geometry.of(name, corners, [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)])
    for name, corners in _SOLIDS.items()
]
TEXTS = [Text("odd.txt", body) for body in ("", "F", "nan,nan\nnan,nan", "{}", "1,2,3", "\0")]
WORDS = ["", ",", "oak:0", "oak:1e9", '"]\\']


def small_recipes():
    """A quick plant from each grower, in the wind."""
    light = {"detail": 5000, "leaf_area_index": 0.5}
    sapling = load_species("birch").updated(height=2, **light)
    fork = Skeleton.of(
        [(0, 0, 0), (0, 0, 1), (0, 0, 2), (0.5, 0, 1.5)], [-1, 0, 1, 1], [0.03] * 4, [0, 3, 4]
    )
    own = mix.packed({"sapling": Text("sapling", preset_text(sapling))})
    crop = {"tillers": 1, "tolerance": 0.01, "awns": False}
    line = Geometry.of_lines("line", [np.eye(2, 3, -1)])
    recipes = {
        "wheat": KINDS["wheat"]().updated(rows=1, columns=2, **crop | {"tillers": 2}),
        "tree": TreeRecipe(plant=sapling),
        "grammar": TreeRecipe().updated(
            grammar=Text("bush", "n=2\nF\nF -> F[+F]/F[-F]"), height=2, **light
        ),
        "scan": KINDS["scan"]().updated(wood=ScannedWood(fork, {}).packed("fork"), **light),
        "forest": KINDS["forest"]().updated(
            trees=4, variants=1, species="sapling", species_data=own
        ),
        "field": KINDS["field"]().updated(width=2, length=2, plant_density=5, **crop),
        "hedge": KINDS["hedge"]().updated(path=line, height=0.4, detail=5000),
        "climber": KINDS["climber"]().updated(support=MESHES[3], reach=0.5, detail=5000),
        "avenue": KINDS["avenue"]().updated(
            path=line, variants=1, species="sapling", species_data=own
        ),
        "meadow": KINDS["meadow"]().updated(width=1, length=1),
    }
    return {name: each.updated(wind=5, loop=24, wind_keys=20) for name, each in recipes.items()}


def extremes(spec):
    """The allowed values that are most likely to break something."""
    low, high = spec.limits
    match spec.kind:
        case Kind.NUMBER:  # 0 often means "automatic", and what is just above it does not.
            return [low, high, *([0, 1e-9] if low <= 0 < high else [])][low == 0 :]
        case Kind.INTEGER:
            return [low, low + 1, high]
        case Kind.SWITCH:
            return [False, True]
        case Kind.COLOUR:
            return [(0, 0, 0), (1, 1, 1)]
        case Kind.GEOMETRY:
            return MESHES
        case Kind.TEXT:
            return [None, *TEXTS]
        case Kind.WORDS:
            return WORDS
    return list(spec.choices)


def alone(group):
    for name, spec, usual in group.walk():
        yield from ({name: value} for value in extremes(spec) if value != usual)


def together(group, chance):
    """A sixth of the parameters at once. Odd files and words would only get the job refused."""
    return {
        name: chance.choice(extremes(spec))
        for name, spec, _ in group.walk()
        if spec.kind not in (Kind.TEXT, Kind.WORDS)
        and chance.random() < (0.05 if spec.kind is Kind.GEOMETRY else 1 / 6)
    }


def sample(cases, count):
    cases = list(cases)
    return cases if EVERY else random.Random(0).sample(cases, count)


class OutOfPatienceError(Exception):
    pass


@contextlib.contextmanager
def result_or_one_line(case):
    try:
        with warnings.catch_warnings(action="error"):  # such as numpy's, of a division by zero
            yield
    except PlantSimError as error:
        # An invalid plant is a grower's fault, and its message would not help a user.
        assert "\n" not in str(error) and not str(error).startswith("invalid plant"), case
    except Exception as error:
        error.add_note(f"in the case {case!r:.2000}")
        raise


def make(recipe, patience=math.inf):
    """Grow a recipe and check it. A large job is cancelled after `patience` s of CPU."""
    deadline = time.process_time() + patience

    def watch(progress):
        assert 0 <= progress.fraction <= 1
        if time.process_time() > deadline:
            raise OutOfPatienceError

    with contextlib.suppress(OutOfPatienceError):
        if recipe.is_stand:
            made = finish(build_stand(recipe), watch)
            shapes = [each.mesh.vertices for each in made.pool.prototypes]
            arrays = [made.layout.position, made.shelter, *made.builds, *shapes]
        else:
            made = finish(build(recipe), watch)
            surface, keys = made.mesh, vars(made.wind.links).values() if made.wind else ()
            arrays = [surface.vertices, surface["UVMap"], surface["colour"], *keys]
        assert all(np.isfinite(array).all() for array in arrays)
        json.dumps(made.report, allow_nan=False)
        return made


SMALL = small_recipes()


@pytest.mark.parametrize("name", SMALL)
def test_parameters_at_their_limits(name):
    assert make(SMALL[name])
    mixed = (together(SMALL[name], random.Random(seed)) for seed in range(70))
    for case in sample(alone(SMALL[name]), 6) + sample(mixed, 3):
        # One step of a loop of many minutes takes seconds.
        if EVERY or case.get("loop", 0) < 1000:
            with result_or_one_line(case):
                make(SMALL[name].updated(**case), patience=2 if EVERY else 0.25)


@pytest.mark.parametrize(
    "group",
    [
        *KINDS.values(),
        ScanOptions,
        SwayParameters,
        ExportParameters,
        Picture,
        LightParameters,
        SoilParameters,
        Camera,
    ],
)
def test_every_value_beyond_its_limits_is_refused_by_name(group):
    for name, spec, _ in group().walk():
        low, high = spec.limits
        beyond = [math.nan, math.inf, 10**400, [[]], b"1"]
        if spec.kind in (Kind.NUMBER, Kind.INTEGER):
            beyond += [math.nextafter(low, -math.inf), math.nextafter(high, math.inf), True, "1"]
        for value in beyond:
            with pytest.raises(PlantSimError, match=f"^{name} must be"):
                group().updated(**{name: value})


def test_a_forest_of_bare_poles_is_planted():
    pole = SMALL["grammar"].plant.updated(grammar=Text("pole", "F"), leaves=False, twig_length=0)
    own = mix.packed({"sapling": Text("pole", preset_text(pole.updated(sag=0, turn_scatter=0)))})
    assert make(SMALL["forest"].updated(species_data=own)).report["plants"] == 4


def test_a_stored_recipe_with_any_value_replaced_is_read_or_refused():
    mesh = MESHES[-1].stored()
    odd = [None, -1, "x", [], {}, {"name": 1, "body": 2}, mesh | {"faces": "AAAA"}]
    odd += [mesh | {"vertices": ""}, mesh | {"faces": "é"}, mesh | {"faces": mesh["vertices"] * 5}]
    for recipe in SMALL.values():
        stored = json.loads(recipe.to_json())
        for name, spec, _ in recipe.walk():
            for value in odd if spec.kind in (Kind.TEXT, Kind.GEOMETRY) else ():
                with result_or_one_line((name, value)):
                    from_json(json.dumps(stored | {"parameters": {name: value}}))


@pytest.mark.parametrize(("top", "radius"), [(1e9, 0.1), (2, 1e30), (2, 1e-30)])
def test_stored_wood_of_an_absurd_size_is_refused(top, radius):
    pole = Skeleton.of([(0, 0, 0), (0, 0, top)], [-1, 0], [radius] * 2, [0, 2])
    with pytest.raises(PlantSimError, match="stored wood of pole is damaged"):
        make(SMALL["scan"].updated(wood=ScannedWood(pole, {}).packed("pole")))


ALONG = np.linspace(0, 1, 600)[:, None]
STEM = np.hstack([0.1 * np.cos(999 * ALONG), 0.1 * np.sin(999 * ALONG), 3 * ALONG])
CLOUDS = {
    "empty": (STEM[:0], False),
    "one point": (STEM[:1], False),
    "one point many times": (STEM[:1] + 0 * ALONG, False),
    "NaN": (STEM * np.nan, False),
    "a level line": (ALONG * [5, 0, 0], False),
    "vast": (STEM * 1e300, False),
    "minute": (STEM * 1e-300, False),
    "an upright line": (ALONG * [0, 0, 5], True),
    "a slanting line": (ALONG * [3, 2, 5], True),
    "half NaN": (np.where(ALONG > 0.5, np.nan, STEM), True),
    "wild points": (np.vstack([STEM, [(0, 0, 1e308), (3e6, 5e6, 0)]]), True),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_a_cloud_that_is_hardly_one(name):
    (points, is_tree), made = CLOUDS[name], None
    with result_or_one_line(name):
        wood = finish(reconstruct(points, ScanOptions()))
        made = make(SMALL["scan"].still().updated(wood=wood.packed(name)))
    assert (made is not None) == is_tree


TIME = np.arange(100) / 10
DECAY = np.exp(-0.2 * TIME) * np.cos(6 * TIME)
RECORDS = {
    **{f"{rows} rows": (TIME[:rows], DECAY[:rows]) for rows in (1, 2, 9)},
    "constant": (TIME, 0 * TIME),
    "NaN": (TIME, np.nan * TIME),
    "seen once": (TIME, np.where(TIME > 0, np.nan, DECAY)),
    "a ramp": (TIME, TIME),
    "a spike": (TIME, 1.0 * (TIME == 5)),
    "vast": (TIME, DECAY * 1e200),
    "a gap of years": (TIME + 1e9 * (TIME > 5), DECAY),
    "no time at all": (TIME * 1e-300, DECAY),
}


def measure(times, values, **given):
    rows = "".join(f"{t},{x},{x}\n" for t, x in zip(times, values, strict=True))
    parameters = SwayParameters(**given)
    found = finish(
        measuring(finish(parse_recording("log", "t (s),x,y\n" + rows, parameters)), parameters)
    )
    json.dumps(found.report(), allow_nan=False)
    return found


def test_a_record_that_is_hardly_one():
    for name, record in RECORDS.items():
        with result_or_one_line(name):
            found = measure(*record)
            assert np.isfinite(plot(found, lambda text: np.eye(3, 2)[None])).all()


def test_the_parameters_of_a_measurement_at_their_limits():
    assert measure(TIME, DECAY).chosen.dynamics.frequency == pytest.approx(0.955, rel=0.01)
    for case in sample(alone(SwayParameters()), 20):
        with result_or_one_line(case):
            measure(TIME, DECAY, **case)


@pytest.mark.parametrize("species", ["oak", "spruce"])
def test_room_that_no_shoot_can_fill_leaves_the_tree_its_size(species):
    tree = load_species(species).updated(height=10, crown_width=7, shoot_reach=1, detail=20_000)
    report = tree_summary(finish(grow_tree(tree, 0)))
    assert report["height_m"] == pytest.approx(10, rel=0.04)
    assert report["crown_width_m"] == pytest.approx(7, rel=0.15)
