import numpy as np
import pytest

from plantsim.core.air.parameters import WindParameters
from plantsim.core.base.arrays import ints
from plantsim.core.base.attachments import Geometry
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.indices import rows_of
from plantsim.core.base.progress import finish
from plantsim.core.grow.scan.wood import ScannedWood, cylinder_volumes, wood_measures
from plantsim.core.grow.tree.species import load_species
from plantsim.core.measure.branches import branches_of, with_branches
from plantsim.core.mechanics.loads import loads_of
from plantsim.core.mechanics.modes import find_modes
from plantsim.core.mesh.assemble import placed
from plantsim.core.mesh.parameters import EndGrainMaterial
from plantsim.core.pipeline.plants import build, reshaped
from plantsim.core.pipeline.recipe import ScanRecipe, TreeRecipe, WheatRecipe, from_json
from plantsim.core.shaping.editing import cut as cut_by

from .test_splitting import open_edges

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
    cut = finish(build(wanted))
    skeleton, surface = cut.plant.skeleton, cut.mesh
    assert skeleton.position[:, 2].max() == pytest.approx(height, abs=0.002)
    assert cut.plant.organs.area.sum() < whole.plant.organs.area.sum()
    assert np.isfinite(cut.wind.links.gusts).all()

    # A vertex that was there before has not moved, and still has the same spot of the skeleton.
    index = {point.tobytes(): k for k, point in enumerate(whole.mesh.vertices)}
    before = np.array([index.get(point.tobytes(), -1) for point in surface.vertices])
    old = before >= 0
    assert (surface.vertices[~old, 2] > height - 0.05).all() and old.any()
    then = whole.plant.skeleton.at(whole.mesh.place[before], whole.plant.skeleton.position)
    now = skeleton.at(surface.place, skeleton.position)
    assert np.quantile(np.abs(now - then)[old], 0.99) < 1e-6
    assert set(surface["organ_id"]) <= {*skeleton.branch_id[skeleton.is_wood], *cut.plant.organ_id}

    # What is left keeps its ids.
    uncut = np.isin(np.arange(len(skeleton)), skeleton.parent)
    was = whole.plant.skeleton.position[skeleton.node_id]
    assert np.allclose(skeleton.position[uncut], was[uncut], atol=1e-12)
    row = rows_of(whole.plant.organ_id, cut.plant.organ_id)
    assert np.array_equal(cut.plant.organs.origin, whole.plant.organs.origin[row])


def test_pruned_bark_is_closed_by_end_grain():
    cut = finish(build(TREE.updated(pruning=level(2.5))))
    assert open_edges(cut.mesh.polygons) == 0
    sawn = cut.mesh["material_index"] == cut.plant.surface_materials.index(EndGrainMaterial())
    assert sawn.any() and np.array_equal(sawn, cut.mesh["sharp_face"])


def test_a_measured_frequency_stays_on_its_branch():
    whole = finish(build(TREE))
    left = finish(build(TREE.updated(pruning=level(2.5)))).plant
    kept, gone = left.skeleton.branch_id[-1], whole.plant.skeleton.branches - 1
    assert left.skeleton.branches - 1 < kept < gone
    table = with_branches(None, whole.plant, ints([kept, gone]), 3.3, 0)
    modes = find_modes(left, loads_of(left), WindParameters(branch_sway=table))
    assert np.flatnonzero(modes.frequency_is_measured).tolist() == [left.skeleton.branches - 1]
    assert modes.frequency[-1, 0] == pytest.approx(3.3)
    with pytest.raises(PlantSimError, match="may have been pruned"):
        branches_of(left, [gone])


def cut_at(built, height):
    cutter = level(height)
    left = finish(cut_by(built.plant, built.mesh, cutter.vertices[cutter.triangles], 3))
    return reshaped(built, left.plant, left.mesh)


def test_a_cutter_that_misses_changes_nothing():
    whole = finish(build(TREE))
    assert cut_at(whole, 50).mesh is whole.mesh


def test_topping_a_tree_again_and_again_leaves_its_diameter_as_it_was():
    whole = finish(build(TREE))
    assert cut_at(cut_at(whole, 2.5), 1.5).report["dbh_m"] == pytest.approx(whole.report["dbh_m"])


def test_a_topped_scan_reports_the_cone_that_is_left(pole):
    whole = pole(taper=0.2, length=5, radius=0.1).skeleton
    wood = ScannedWood(whole, wood_measures(whole, whole)).packed("Pole")
    recipe = ScanRecipe(resolve=False).updated(wood=wood, detail=5000, pruning=level(2.1))
    built = finish(build(recipe))
    report = built.report
    foot, breast, top = np.interp([0, 1.3, 2.1], [0, 5], [0.1, 0.02])
    volume = np.pi * 2.1 * (foot**2 + foot * top + top**2) / 3
    measured = [report[name] for name in ("height_m", "dbh_m", "volume_m3")]
    assert measured == pytest.approx([2.1, 2 * breast, volume], rel=1e-5)
    assert cylinder_volumes(built.plant.skeleton).sum() == pytest.approx(volume, rel=1e-5)


def test_no_shoot_hangs_into_a_box_that_lifts_a_crown():
    tree = TreeRecipe(plant=load_species("willow"), resolve=False).updated(height=5, detail=12_000)
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * (9, 18, 3.2) + (0.5, -9, -1)
    quads = np.array(
        [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]]
    )
    box = Geometry.of("Box", corners, np.r_[quads[:, :3], quads[:, [0, 2, 3]]])
    lowest = []
    for recipe in (tree, tree.updated(pruning=box)):
        built = finish(build(recipe))
        leaves = placed(built.plant, np.arange(len(built.plant.organs), dtype=np.int32))[0]
        lowest.append(leaves[leaves[:, 0] > 0.6, 2].min())
        assert len(built.mesh.anchors()) == len(built.plant.organs)
    assert lowest[0] < 1.7 and lowest[1] > 2.15
