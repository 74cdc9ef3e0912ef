import numpy as np
import pytest

from plantsim.core.base.attachments import Geometry
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.climber import grower as climbers
from plantsim.core.grow.hedge.body import MOST_STEMS, body_of
from plantsim.core.grow.tree.species import load_species
from plantsim.core.mesh.assemble import placed
from plantsim.core.pipeline import plants
from plantsim.core.pipeline.recipe import ClimberRecipe, HedgeRecipe
from plantsim.core.spatial.closest import Faces
from plantsim.core.stand.avenue import places_along, planted
from plantsim.core.stand.parameters import AvenueParameters


def path(*points):
    return Geometry.of_lines("Path", [np.array(points, float)])


def hedge(species="beech", **given):
    return finish(plants.grow(HedgeRecipe().as_species(load_species(species)).updated(**given)))


def leaves(plant, step=1):
    return placed(plant, np.arange(0, len(plant.organs), step, dtype=np.int32))[0]


def beyond_box(points, low, high):
    """The signed distance from a box."""
    gap = np.maximum(np.subtract(low, points), points - high)
    return np.linalg.norm(gap.clip(0), axis=1) + gap.max(axis=1).clip(max=0)


def test_the_closest_point_is_that_of_a_box(box):
    mesh, points = box([0, 0, 0], [1, 2, 3]), np.random.default_rng(0).uniform(-1, 4, (3000, 3))
    found = Faces.of("Box", mesh.vertices[mesh.triangles]).closest(points).height_of(points)
    assert found == pytest.approx(beyond_box(points, [0, 0, 0], [1, 2, 3]), abs=1e-6)


@pytest.mark.parametrize(("species", "length"), [("beech", 3), ("cypress", 3), ("maple", 100)])
def test_a_clipped_hedge_keeps_within_five_centimetres_of_its_surface(species, length):
    built = hedge(species, path=path([0, 0, 0], [length, 0, 0]), height=1.5, width=0.7)
    box = [0, -0.35, -9], [length, 0.35, 1.5]
    assert np.abs(beyond_box(leaves(built.plant, 1 + length // 10), *box)).max() < 0.05
    assert beyond_box(built.mesh.vertices[built.mesh.corners], *box).max() < 0.05
    assert built.measures["stems"] == round(length / 0.35) and len(built.mesh.vertices) <= 160_000


def test_topiary_follows_a_mesh_with_sharp_edges_whichever_way_its_faces_turn(box):
    low, high = [-0.6, -0.4, 1], [0.6, 0.4, 1.8]
    cube = box(low, high)
    for triangles in (cube.triangles, cube.triangles[:, ::-1]):
        built = hedge(crown_mesh=Geometry.of("Cube", cube.vertices, triangles), detail=30_000)
        assert np.abs(beyond_box(leaves(built.plant), low, high)).max() < 0.05
        assert built.measures["stems"] == 1 and built.plant.skeleton.position[0, 2] == 0


def test_a_shaggy_hedge_strays_and_a_hedge_follows_its_terrain():
    slope = Geometry.of("Hill", [[-9, -9, -2.7], [29, -9, 8.7], [-9, 29, -2.7]], [0, 1, 2])
    given = {"path": path([0, 0, 9], [4, 0, 9]), "terrain": slope, "detail": 20_000}
    tops = []
    for shagginess in (0, 1):
        plant = hedge(**given, shagginess=shagginess).plant
        x, _, z = plant.skeleton.position[plant.skeleton.parent < 0].T
        assert z == pytest.approx(0.3 * x, abs=0.01)
        x, _, z = leaves(plant).T
        tops.append((z - 0.3 * x).max())
    assert tops[0] == pytest.approx(1.8, abs=0.055) and tops[1] > 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs a curve"),
        ({"path": path([0, 0, 0], [2000, 0, 0])}, "1,000 m long"),
        ({"path": path([0, 0, 0], [0, 0, 0])}, "no length"),
        ({"crown_mesh": Geometry.of("Sheet", np.eye(3), [0, 1, 2])}, "not closed"),
        ({"path": path([0, 0, 0], [0, 0, 2])}, "long on the ground, not 0"),
        ({"path": path([0, 0, 0], [900, 0, 0]), "height": 5}, "6,000 m² of surface, not 9,"),
        ({"path": Geometry.of("Sheet", np.eye(3), [0, 1, 2])}, "'Sheet' is a mesh, and a curve"),
        ({"crown_mesh": Geometry.of("Flat", np.eye(3), [[0, 1, 2], [2, 1, 0]])}, "no volume"),
    ],
)
def test_a_hedge_without_a_usable_shape_is_refused(given, message):
    with pytest.raises(PlantSimError, match=message):
        hedge(**given)


def test_a_climber_hugs_its_wall_and_goes_round_it(box):
    low, high = [-1, 0.01, -1], [1, 0.3, 1.5]
    ivy = ClimberRecipe().as_species(load_species("ivy", "climbers"))
    built = finish(plants.build(ivy.updated(support=box(low, high), wind=9, detail=20_000)))
    skeleton = built.plant.skeleton
    gap = beyond_box(skeleton.position, low, high) - skeleton.radius
    assert gap.min() > 0 and gap.max() < 0.01
    assert skeleton.position[:, 1].max() > 0.3 and skeleton.position[:, 2].max() > 1.5
    out = beyond_box(leaves(built.plant), low, high)
    assert (out < -0.005).mean() < 0.02 and out.max() < 0.35
    assert not built.wind.freedom.any() and built.wind.flutter.angle > 0
    assert np.isfinite(built.wind.links.gusts).all()


def test_a_climber_turns_up_from_the_floor_onto_a_wall():
    corners = [[-3, -3, 0], [3, -3, 0], [3, 0.8, 0], [-3, 0.8, 0], [3, 0.8, 4], [-3, 0.8, 4]]
    room = Geometry.of("Room", corners, [[0, 1, 2], [0, 2, 3], [3, 2, 4], [3, 4, 5]])
    recipe = ClimberRecipe().updated(support=room, leaves=False, detail=5000)
    _, y, z = finish(plants.grow(recipe)).plant.skeleton.position.T
    assert z.max() > 1.5 and y.max() < 0.8 and z.min() > -0.02


def test_an_avenue_is_evenly_spaced_on_its_terrain_and_no_neighbours_are_alike():
    slope = Geometry.of("Hill", [[-99, -99, -9.9], [299, -99, 29.9], [-99, 299, -9.9]], [0, 1, 2])
    avenue = AvenueParameters(path([0, 0, 50], [64, 0, 50]), slope, spacing=8, width=10)
    places = places_along(avenue)
    assert places[:, :2].tolist() == [[x, y] for y in (5, -5) for x in range(0, 65, 8)]
    assert places[:, 2] == pytest.approx(0.1 * places[:, 0] - 0.035, abs=1e-4)
    assert np.diff(planted(avenue, places, np.ones(6), 0).prototype).all()
    ring = path(*(np.c_[np.cos(t := np.linspace(0, 2 * np.pi, 200)), np.sin(t), 0 * t] * 16))
    round_it = places_along(AvenueParameters(ring))
    gaps = np.linalg.norm(round_it - np.roll(round_it, 1, axis=0), axis=1)
    assert len(gaps) == 10 and np.ptp(gaps) < 0.01


def test_a_long_hedge_has_no_more_than_the_most_stems():
    long = HedgeRecipe().updated(path=path([0, 0, 0], [900, 0, 0]), stem_spacing=0.15, height=1)
    assert len(body_of(long.plant).feet) == MOST_STEMS


def test_a_climber_stops_at_the_most_nodes(box, monkeypatch):
    ivy = ClimberRecipe().updated(support=box([-3, 0.01, 0], [3, 1, 5]), leaves=False)
    monkeypatch.setattr(climbers, "MOST_NODES", 200)
    assert 200 <= len(finish(climbers.grow_climber(ivy.plant, 0)).skeleton) < 300


@pytest.mark.parametrize(
    ("support", "message"),
    [
        (None, "needs a mesh as its support"),
        (Geometry.of("Wire", np.outer([0, 1, 2], [0, 0, 1]), [0, 1, 2]), "'Wire' has no area"),
        (Geometry.of("Speck", np.eye(3) / 1000, [0, 1, 2]), "no hold"),
    ],
)
def test_a_climber_without_a_usable_support_is_refused(support, message):
    with pytest.raises(PlantSimError, match=message):
        finish(plants.grow(ClimberRecipe().updated(support=support, reach=30)))


@pytest.mark.parametrize(
    ("line", "message"),
    [(None, "an avenue needs a curve"), (path([0, 0, 0], [1e7, 0, 0]), "at most 100,000 trees")],
)
def test_an_avenue_without_a_usable_path_is_refused(line, message):
    with pytest.raises(PlantSimError, match=message):
        places_along(AvenueParameters(path=line))
