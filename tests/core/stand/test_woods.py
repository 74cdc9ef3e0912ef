"""Closed stands: their numbers, their trees' forms, their openings and their layers."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from plantsim.core.base.attachments import Geometry
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.deadwood.grower import grow_deadwood
from plantsim.core.grow.deadwood.parameters import DeadwoodParameters
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.species import load_species, species_names
from plantsim.core.grow.tree.summary import tree_summary
from plantsim.core.pipeline.recipe import NEW_FOREST, from_json
from plantsim.core.pipeline.stands import build_stand
from plantsim.core.stand import understorey
from plantsim.core.stand.structures import Layer
from plantsim.core.stand.yields import CANOPY, EDGE, cohort_of, forest_tree

TABLES = Path(__file__).parents[4] / "shared" / "data" / "trees" / "yield_tables.csv"
BEECH = NEW_FOREST.updated(species="beech", variants=1, trees=900, resolve=False)
PATH = Geometry.of_lines("path", [np.array([[-300.0, 0, 0], [300, 0, 0]])])
TURN = np.linspace(0, 2 * np.pi, 33)
GLADE = Geometry.of_lines("glade", [np.c_[22 * np.cos(TURN), 40 + 22 * np.sin(TURN), 0 * TURN]])


@cache
def pool():
    return finish(build_stand(BEECH)).pool


def wood(**changes):
    return finish(build_stand(BEECH.updated(**changes), earlier=pool()))


def layer(stand):
    return stand.layers[stand.layout.prototype]


def hillside(half, weights=1):
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half
    points = np.c_[corners, 0.3 * corners[:, 0]]
    return Geometry.of("hill", points, np.array([[0, 1, 2], [0, 2, 3]]), weights=weights)


@pytest.mark.skipif(not TABLES.exists(), reason="the yield tables are not here")
@pytest.mark.parametrize("name", ["beech", "spruce", "pine", "oak", "douglas fir"])
def test_cohorts_follow_the_yield_tables(name):
    with TABLES.open() as file:
        rows = [r for r in csv.DictReader(file) if (r["species"], r["yield_class"]) == (name, "1")]
    rows = [row for row in rows if float(row["age_y"]) >= 35]
    assert len(rows) > 10
    for row in rows:
        cohort = cohort_of(load_species(name), float(row["age_y"]))
        assert 1e4 / cohort.space == pytest.approx(float(row["stems_per_ha"]), rel=0.25)
        assert 100 * cohort.diameter == pytest.approx(float(row["quadratic_mean_dbh_cm"]), rel=0.25)
        assert cohort.height == pytest.approx(float(row["mean_height_m"]), rel=0.15)


def test_a_sample_plot_holds_the_reported_stems_and_trees_come_first():
    stand, cohort = wood(), cohort_of(load_species("beech"), 80)
    assert (layer(stand)[:900] <= Layer.SUPPRESSED).all() and (layer(stand)[900:] > 2).all()
    counted = (np.abs(stand.layout.position[:900, :2]).max(axis=1) < 50).sum()
    assert counted == pytest.approx(stand.report["stems_per_ha"], rel=0.1)
    assert counted == pytest.approx(1e4 / cohort.space, rel=0.1)
    assert stand.report["dbh_m"] == pytest.approx(cohort.diameter, rel=0.1)
    assert stand.report["canopy_cover"] > 0.85
    assert wood(crown_spacing=1.24).report["canopy_cover"] < 0.5


@pytest.mark.parametrize("name", ["beech", "spruce"])
def test_a_tree_has_a_clear_bole_inside_and_low_branches_on_its_open_side(name):
    species = load_species(name)
    cohort = cohort_of(species, 80)
    inner, edge = (
        finish(grow_tree(forest_tree(species, cohort, each).updated(detail=20_000), 0))
        for each in (CANOPY, EDGE)
    )
    assert np.percentile(inner.organs.origin[:, 2], 1) > 0.35 * cohort.height
    assert 60 < cohort.height / tree_summary(inner)["dbh_m"] < 110
    x, _, z = edge.organs.origin.T
    low = z < 0.33 * cohort.height
    assert low.mean() > 0.03 and (x[low] > 0).mean() > 0.9 and z.min() > 1.5


def test_every_species_grows_in_a_young_wood():
    for name in species_names():
        species = load_species(name)
        cohort = cohort_of(species, 15)
        plant = finish(grow_tree(forest_tree(species, cohort, EDGE).updated(detail=5000), 0))
        measures = tree_summary(plant)
        assert measures["height_m"] == pytest.approx(cohort.height, rel=0.3), name
        assert measures["leaf_area_m2"] > 0, name


def test_openings_stay_clear_and_edge_trees_face_them():
    stand = wood(paths=PATH, path_width=6, clearings=GLADE)
    (x, y, _), own = stand.layout.position.T, layer(stand)
    from_glade = np.hypot(x, y - 40)
    assert stand.report["plants"] == 900 and np.abs(y).min() > 3
    assert from_glade[own <= Layer.SUPPRESSED].min() > 21
    facing = np.exp(1j * stand.layout.turn)
    round_glade = (own == Layer.EDGE) & (from_glade < 27) & (np.abs(y) > 10)
    toward = (-x + 1j * (40 - y)) / from_glade
    assert round_glade.sum() > 10 and ((facing / toward).real[round_glade] > 0.5).all()
    by_path = (own == Layer.EDGE) & (np.abs(y) < 8) & (np.abs(x) < 55)
    assert by_path.sum() > 10 and (facing.imag * np.sign(y) < -0.5)[by_path].all()
    assert not (own == Layer.EDGE)[(y < -14) & (y > -55) & (np.abs(x) < 50)].any()
    # Crowns that fill the gaps lean toward them.
    assert (stand.layout.lean[:, 1] * np.sign(y))[by_path].mean() < -0.01


def test_the_floor_is_dark_under_trees_and_shrubs_seek_the_light():
    stand = wood(clearings=GLADE)
    floor, position = stand.floor, stand.layout.position
    glade, inside = floor.raster.at(floor.light, np.array([[0.0, 40], [0, -30]]))
    assert glade > 0.9 and 0.02 < inside < 0.25
    assert floor.raster.at(floor.extent, np.array([[0.0, 40]])) == 1
    light = floor.raster.at(floor.light, position)
    assert light[layer(stand) == Layer.SHRUB].min() > 0.2
    assert (
        light[layer(stand) == Layer.SAPLING].mean()
        > 1.5 * light[layer(stand) == Layer.CANOPY].mean()
    )
    under, over = (stand.shelter[layer(stand) == each] for each in (Layer.STUMP, Layer.CANOPY))
    assert under.mean() < 0.8 * over.mean()


def test_a_terrain_is_filled_where_it_is_painted_and_logs_lie_on_it():
    stand = wood(trees=0, terrain=hillside(60, np.array([0, 1, 1, 0])))
    (x, y, z), own = stand.layout.position.T, layer(stand)
    assert stand.report["area_m2"] == pytest.approx(120**2 / 2, rel=0.01)
    assert stand.report["stems_per_ha"] == pytest.approx(wood().report["stems_per_ha"], rel=0.02)
    assert (x[own <= Layer.SUPPRESSED] > 0).mean() == pytest.approx(0.75, abs=0.08)
    assert np.abs([x, y]).max() < 60 and z == pytest.approx(0.3 * x - 0.06, abs=0.1)
    lying = own >= Layer.LOG
    rise = (
        stand.layout.slope[lying]
        * np.c_[np.cos(stand.layout.turn), np.sin(stand.layout.turn)][lying]
    ).sum(axis=1)
    assert lying.sum() > 10 and rise == pytest.approx(
        0.3 * np.cos(stand.layout.turn[lying]), abs=0.01
    )


def test_fewer_trees_than_a_terrain_holds_stand_together():
    stand = wood(trees=200, terrain=hillside(2000))
    assert stand.report["plants"] == 200 and np.abs(stand.layout.position[:200, :2]).max() < 50


@pytest.mark.parametrize("structure", ["plantation", "managed", "old_growth"])
def test_a_tiny_wood_gets_all_its_trees(structure):
    tiny = NEW_FOREST.updated(
        species="birch", variants=1, trees=2, tree_size=0.1, structure=structure
    )
    bare = tiny.updated(undergrowth=0, deadwood=0, ground_cover=0, litter=False)
    assert finish(build_stand(bare)).report["plants"] == 2


def test_a_plantation_has_rows_and_old_growth_has_all_sizes():
    rows = wood(structure="plantation", trees=400, undergrowth=0, deadwood=0)
    y = np.sort(rows.layout.position[:, 1])
    assert len(y) == 400 and 10 < (np.diff(y) > 1).sum() < 22
    old = wood(structure="old_growth", trees=400)
    low, high = np.percentile(old.builds.height[:400], [10, 90])
    assert high > 2.5 * low
    logs = (each.report["layers"]["log"] / each.report["area_m2"] for each in (old, wood()))
    assert next(logs) > 3 * next(logs)


def test_a_stored_forest_without_a_structure_is_parkland():
    stored = from_json('{"format": 2, "kind": "forest", "parameters": {"trees": 5, "variants": 1}}')
    stand = finish(build_stand(stored.updated(species="birch", tree_size=0.2)))
    assert len(stand.layout.position) == 5 and stand.floor is None and stand.layers is None


def test_parkland_keeps_off_paths():
    park = {"structure": "parkland", "species": "birch", "tree_size": 0.3, "trees": 200}
    assert np.abs(wood(**park, paths=PATH).layout.position[:, 1]).min() > 1.5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"trees": 0, "terrain": hillside(9000)}, "set trees"),
        ({"terrain": hillside(9), "paths": PATH, "path_width": 50}, "cover all the ground"),
        ({"variants": 12, "species": "oak,ash,elm,lime,pine"}, "at most 48"),
        ({"terrain": hillside(0.005)}, "the terrain is too small"),
        ({"paths": Geometry.of_lines("road", [np.outer([0, 2e6], [1, 0, 0])])}, "at most 1,000 km"),
    ],
)
def test_what_cannot_be_planted_is_refused(changes, cause):
    with pytest.raises(PlantSimError, match=cause):
        wood(**changes)


@pytest.mark.parametrize("form", ["snag", "log", "branch"])
def test_dead_wood_has_its_size_and_stands_or_lies(form):
    skeleton = finish(grow_deadwood(DeadwoodParameters(form, 6, 0.2), 1)).skeleton
    axis = skeleton.branch == 0
    assert skeleton.segment_length[axis].sum() == pytest.approx(6, rel=0.05)
    top = skeleton.position[axis, 2].max()
    assert top > 5.8 if form == "snag" else top < 0.5


def test_the_understorey_is_thinned_to_the_limit_of_instances(monkeypatch):
    assert len(wood(trees=100).layout.position) > 150
    monkeypatch.setattr(understorey, "MOST_INSTANCES", 150)
    assert 100 < len(wood(trees=100).layout.position) <= 150
