from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

from plantsim.core.base.attachments import Text
from plantsim.core.base.progress import finish
from plantsim.core.collide.parting import parted
from plantsim.core.collide.wood import FORK_RADII
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.species import load_species
from plantsim.core.pipeline.plants import SIGNATURE, grow
from plantsim.core.pipeline.recipe import NEW_FOREST, TreeRecipe
from plantsim.core.pipeline.stands import build_stand
from plantsim.core.plant.plant import Plant
from plantsim.core.plant.properties import JointLimits
from plantsim.core.plant.skeleton import Skeleton
from plantsim.core.plant.subtrees import path_sum


def crossings(skeleton, samples=10):
    """Pairs of segments with sampled points inside each other, that are no fork."""
    place = np.arange(1, samples * (len(skeleton) - 1) + 1) / samples
    node = np.ceil(place).astype(int)
    points, radius = skeleton.at(place, skeleton.position), skeleton.radius[node]
    near = cKDTree(points).query_ball_point(points, 2 * radius)
    a, b = np.repeat(np.arange(len(near)), list(map(len, near))), np.concatenate(near)
    inside = np.linalg.norm(points[a] - points[b], axis=1) < radius[a] + radius[b]
    i, j = np.unique(np.sort([node[a[inside]], node[b[inside]]], axis=0), axis=1)
    path, low, high = path_sum(skeleton.parent, skeleton.segment_length), i, j
    while (apart := (low != high) & (high >= 0)).any():
        high = np.where(apart, skeleton.parent[high], high)
        low, high = np.minimum(low, high), np.maximum(low, high)
    between = np.maximum(path[skeleton.below[[i, j]]] - np.append(path, 0)[low], 0).sum(axis=0)
    return int((between > FORK_RADII * skeleton.radius[[i, j]].sum(axis=0)).sum())


@pytest.mark.parametrize("species", ["willow", "pine", "bamboo", "juniper", "palm"])
def test_no_wood_crosses_afterwards_and_every_segment_keeps_its_length(species):
    before = finish(grow_tree(load_species(species).updated(detail=20_000), 1))
    after = finish(parted(before))
    assert crossings(before.skeleton) > 0 == crossings(after.skeleton)
    assert after.skeleton.segment_length == pytest.approx(before.skeleton.segment_length)
    assert np.abs(after.skeleton.position - before.skeleton.position).max() < 0.3
    seats = [
        p.organs.origin - p.skeleton.at(p.organs.place, p.skeleton.position)
        for p in (before, after)
    ]
    np.testing.assert_allclose(*seats, atol=1e-9)


def test_of_two_stems_whose_axes_meet_the_thinner_steps_aside_by_their_radii():
    rise = np.linspace(0, 1, 11)[:, None]
    position = np.r_[rise * [2, 0, 2] - [1, 0, 0], rise * [-2, 0, 2] + [0.9, 0, 0]]
    parent = np.r_[np.arange(-1, 10), -1, np.arange(11, 21)]
    skeleton = Skeleton.of(position, parent, np.repeat([0.01, 0.02], 11), [0, 11, 22])
    plant = Plant(skeleton, joint_limits=JointLimits(give_way=0.6))
    moved = finish(parted(plant)).skeleton.position - position
    assert np.abs(moved[11:]).max() < 1e-12 and 0.03 < abs(moved[10, 1]) < 0.045
    stiff = replace(plant, joint_limits=JointLimits())
    assert finish(parted(stiff)) is stiff


def test_a_grammar_that_draws_over_itself_is_kept_whole_and_stays_the_same_individual():
    tree = load_species("oak").updated(
        grammar=Text("coil", "axiom: F" + "+(90)F" * 80), leaves=False
    )
    drawn, untangled = (finish(grow(TreeRecipe(resolve=on, plant=tree))) for on in (False, True))
    assert drawn.measures[SIGNATURE] == untangled.measures[SIGNATURE]
    assert len(drawn.plant.skeleton) == len(untangled.plant.skeleton)
    assert np.isfinite(untangled.mesh.vertices).all()


def test_the_trees_of_a_pool_are_untangled():
    park = {
        "structure": "parkland",
        "species": "apple",
        "variants": 2,
        "trees": 4,
        "tree_size": 0.4,
    }
    counts = finish(build_stand(NEW_FOREST.updated(**park))).report["collisions"]
    assert counts["before"] > 0 == counts["after"]
