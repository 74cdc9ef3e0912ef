import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.tree import ageing
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.species import load_species
from plantsim.core.grow.yearly import grower, life, light
from plantsim.core.plant.stored import packed, unpacked

OAK = load_species("oak").updated(height=0, leaves=False)


def shared_nodes(young, old):
    _, then, now = np.intersect1d(young.node_id, old.node_id, return_indices=True)
    return then, now


@pytest.mark.parametrize("given", [{}, {"height": 5}])
def test_wood_stays_where_it_grew_and_only_thickens(given):
    tree = OAK.updated(age=14, sag=0, **given)
    young, old = (finish(grow_tree(each, 2)).skeleton for each in (tree, ageing.older(tree, 3)))
    then, now = shared_nodes(young, old)
    assert 0.3 < len(then) / len(young) < 0.95  # The rest was shed.
    assert (young.node_id[young.below[then]] == old.node_id[old.below[now]]).all()
    assert (old.radius[now] >= 0.99 * young.radius[then]).all()
    # Thickening wood fills in its kinks, by less than its own width.
    moved = np.linalg.norm(old.position[now] - young.position[then], axis=1)
    assert np.median(moved) < 0.015 and moved.max() < 2 * old.radius.max()
    assert old.position[:, 2].max() > young.position[:, 2].max() + 0.8


def test_limbs_sag_and_the_trunk_does_not():
    young, old = (finish(grow_tree(OAK.updated(age=age, sag=1), 2)).skeleton for age in (14, 17))
    then, now = shared_nodes(young, old)
    drop = (young.position[then] - old.position[now])[:, 2]
    assert np.median(drop) > 0.01 > abs(drop[young.position[then, 2] < 0.8]).min()


def test_growing_on_from_the_stored_plant_equals_growing_from_the_seed():
    tree = load_species("apple").updated(height=0, age=9.5, detail=8000)
    stored = unpacked(packed(finish(grow_tree(tree, 1))))
    grown_on = finish(grow_tree(ageing.older(tree, 4.5), 1, stored))
    grower._stages.cache_clear()
    at_once = finish(grow_tree(tree.updated(age=14), 1))
    assert packed(grown_on) == packed(at_once)


def test_a_later_grower_goes_on_from_the_wood_that_is_there(monkeypatch):
    young = finish(grow_tree(OAK.updated(age=12), 0))
    monkeypatch.setattr(life, "USUAL_APICES", 2500)
    old = finish(grow_tree(OAK.updated(age=13), 0, young)).skeleton
    then, now = shared_nodes(young.skeleton, old)
    assert np.abs(old.position[now] - young.skeleton.position[then]).mean() < 0.02


def test_ten_centimetres_more_height_keep_the_limbs():
    low, high = (finish(grow_tree(OAK.updated(height=h), 0)).skeleton for h in (8, 8.1))
    limbs = low.position[low.radius > 0.012]
    assert np.quantile(cKDTree(high.position).query(limbs)[0], 0.9) < 0.03


def test_a_seedling_is_one_straight_shoot_with_a_few_twigs():
    skeleton = finish(grow_tree(OAK.updated(age=2), 0)).skeleton
    stem = slice(skeleton.branch_start[1])
    assert 0.5 < skeleton.position[:, 2].max() < 1.5 and skeleton.branches < 12
    assert skeleton.segment_length[stem].sum() < 1.05 * skeleton.position[stem, 2].max()


def test_dead_wood_hangs_on_and_bears_no_leaves():
    plant = finish(grow_tree(OAK.updated(age=18, leaves=True), 0))
    history, skeleton = plant.history, plant.skeleton
    dead = np.isin(skeleton.node_id, history["node_id"][history["died"] < 99])
    assert 0.02 < dead.mean() < 0.3 and skeleton.radius[dead].max() > 0.008
    assert not dead[np.ceil(plant.organs.place).astype(int)].any()


def test_light_under_an_even_canopy_follows_beers_law():
    grid = light.Grid(np.zeros(3), 1.0, np.zeros((12, 61, 61), np.float32))
    grid.leaf[2:] = 0.2
    found = light.light_at(grid, np.array([[30.5, 30.5, 1.5]]), np.zeros(1))
    paths = np.linalg.norm(light.SKY, axis=1)
    assert found.share[0] == pytest.approx(light.SHARE @ np.exp(-0.5 * 2 * paths), rel=0.06)


def test_a_wall_shades_as_well_as_blocks(box):
    def reach(**given):
        tree = OAK.updated(age=16, irregularity=0, **given)
        x = [finish(grow_tree(tree, seed)).skeleton.position[:, 0] for seed in range(3)]
        return np.concatenate(x)

    # It stands just beyond the crown.
    free, walled = reach(), reach(obstacles=box([3.2, -20, 0], [9, 20, 30]))
    assert (free > 3.2).mean() < 0.01 and walled.mean() < free.mean() - 0.1


def test_a_pair_makes_one_crown():
    tree = OAK.updated(age=3)
    own = ageing.crowns_through(tree, 1.7, 0.9, 17)
    pair = []
    for side, seed in ((1, 0), (-1, 1)):
        among = ageing.among(tree, 17, own, (own + np.array([2.0 * side, 0, 0, 0, 0]))[:, None])
        pair.append(finish(grow_tree(among, seed)).skeleton.position[:, 0] * side)
    for toward in pair:
        assert (toward > 1.4).mean() < 0.05 and toward.min() < -3


@pytest.mark.parametrize("years", [0, -1, math.nan, "3"])
def test_years_must_be_positive(years):
    with pytest.raises(PlantSimError, match="years must be"):
        ageing.older(OAK, years)


@pytest.mark.parametrize("body", ["[", "[[[1], [[[0, 0, 0, -1, 1]]]]]", "[[1, 2]]"])
def test_damaged_neighbours_are_refused(body):
    with pytest.raises(PlantSimError, match="neighbours are damaged"):
        finish(grow_tree(OAK.updated(age=3, neighbours=Text("neighbours", body)), 0))


def test_a_damaged_history_is_refused():
    young = finish(grow_tree(OAK.updated(age=4), 0))
    history = dict(young.history, parent=young.history["parent"] + 5)
    with pytest.raises(PlantSimError, match="not a tree"):
        finish(grow_tree(OAK.updated(age=5), 0, replace(young, history=history)))


def test_buds_open_in_place(grow):
    early, later, winter = (grow("maple", height=5, season=s).organs for s in (0.05, 0.06, 1))
    for other in (later, winter):
        assert np.array_equal(early.origin, other.origin)
        assert np.array_equal(early.rotation, other.rotation)
