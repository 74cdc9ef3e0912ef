import numpy as np
import pytest

from plantsim.core.base.attachments import Geometry
from plantsim.core.base.progress import finish
from plantsim.core.grow.scan.wood import ScannedWood, cylinder_volumes, wood_measures
from plantsim.core.pipeline.plants import build, count_collisions, standing_wood
from plantsim.core.pipeline.recipe import ScanRecipe, TreeRecipe, WheatRecipe, from_json

from .test_splitting import open_edges, polygons_of

TREE = TreeRecipe(resolve=False).updated(height=4, detail=12_000)
WHEAT = WheatRecipe(resolve=False).updated(rows=1, columns=2)


def level(height):
    return Geometry.of(
        "Level", [[-99, -99, height], [199, -99, height], [-99, 199, height]], [0, 1, 2]
    )


@pytest.mark.parametrize(
    ("recipe", "height"), [(TREE, 2.5), (TREE, 0.3), (WHEAT, 0.4), (WHEAT, 0.03)]
)
def test_a_pruned_plant_keeps_the_rest_as_it_was_and_takes_wind(recipe, height):
    whole = finish(build(recipe))
    wanted = from_json(recipe.updated(pruning=level(height), wind=5).to_json())
    cut = finish(build(wanted, earlier=whole))
    skeleton, surface = cut.plant.skeleton, cut.mesh
    assert skeleton.position[:, 2].max() == pytest.approx(height, abs=0.002)
    assert cut.plant.organs.area.sum() < whole.plant.organs.area.sum()
    assert np.isfinite(list(cut.wind.offsets())).all()

    # A vertex that was there before has not moved, and still has the same spot of the skeleton.
    index = {point.tobytes(): k for k, point in enumerate(whole.mesh.vertices)}
    before = np.array([index.get(point.tobytes(), -1) for point in surface.vertices])
    old = before >= 0
    assert (surface.vertices[~old, 2] > height - 0.05).all() and old.any()
    then = whole.plant.skeleton.at(whole.mesh.place[before], whole.plant.skeleton.position)
    now = skeleton.at(surface.place, skeleton.position)
    assert np.quantile(np.abs(now - then)[old], 0.99) < 1e-6
    assert surface.face_organ.min() >= 0
    assert surface.face_organ.max() < cut.plant.first_organ_id + len(cut.plant.organs)


def test_pruned_bark_is_closed_and_its_collisions_can_be_counted():
    cut = finish(build(TREE.updated(pruning=level(2.5))))
    assert len(cut.mesh.caps) and open_edges(polygons_of(cut.bark)) == 0
    assert (
        0
        < finish(count_collisions(cut))["before"]
        < finish(count_collisions(cut.unpruned))["before"]
    )


def test_taking_the_pruning_away_gives_the_whole_plant_back():
    cut = finish(build(TREE.updated(pruning=level(2.5))))
    again = finish(build(TREE, earlier=cut))
    assert np.array_equal(again.mesh.vertices, finish(build(TREE)).mesh.vertices)


def test_a_cutter_that_misses_changes_nothing():
    missed = finish(build(TREE.updated(pruning=level(50))))
    assert missed.mesh is missed.unpruned.mesh


def test_topping_a_tree_leaves_its_diameter_as_it_was():
    cut = finish(build(TREE.updated(pruning=level(1.5))))
    assert cut.report["dbh_m"] == pytest.approx(cut.unpruned.report["dbh_m"])


def test_a_topped_scan_reports_the_cone_that_is_left(pole):
    whole = pole(taper=0.2, length=5, radius=0.1).skeleton
    wood = ScannedWood(whole, wood_measures(whole, whole)).packed("Pole")
    recipe = ScanRecipe(resolve=False).updated(wood=wood, detail=5000, pruning=level(2.1))
    report = finish(build(recipe)).report
    foot, breast, top = np.interp([0, 1.3, 2.1], [0, 5], [0.1, 0.02])
    volume = np.pi * 2.1 * (foot**2 + foot * top + top**2) / 3
    measured = [report[name] for name in ("height_m", "dbh_m", "volume_m3")]
    assert measured == pytest.approx([2.1, 2 * breast, volume], rel=1e-5)
    assert cylinder_volumes(standing_wood(recipe)).sum() == pytest.approx(volume, rel=1e-5)
