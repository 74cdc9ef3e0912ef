import json

import numpy as np
import pytest
from scipy.spatial import cKDTree

from plantsim.core.base.attachments import Geometry, Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.tree import ageing
from plantsim.core.grow.tree.species import load_species
from plantsim.core.grow.yearly import neighbours
from plantsim.core.pipeline import edit_lists, plants
from plantsim.core.pipeline.recipe import TreeRecipe, from_json
from plantsim.core.plant import edits
from plantsim.core.plant.subtrees import path_sum, subtree_sum
from plantsim.core.shaping import addresses, editing
from plantsim.core.spatial.lines import arc_of, points_at

T = np.linspace(0, 1, 30)
TRUNK = np.c_[1.2 * np.sin(5 * T), 0.4 * T, 4 * T]
LIMB = np.c_[-0.3 - 4 * T, 0.6 * np.sin(4 * T), 2 - 0.8 * np.sin(3 * T)]
ELBOW = np.array([[0, 0, 0], [0, 0, 1.5], [1.5, 0, 1.8], [1.5, 0, 4]])


def recipe_of(species, **changes):
    small = {"height": 7, "detail": 12_000, "resolve": False}
    return TreeRecipe(plant=load_species(species)).updated(**small | changes)


def built(recipe):
    return finish(plants.grow(from_json(recipe.to_json())))


def at_height(skeleton, height):
    """The nodes whose segments rise through it."""
    top, foot = skeleton.position[:, 2], skeleton.position[skeleton.below, 2]
    return np.flatnonzero((foot < height) & (top >= height))


def level(height):
    return np.array([[[-99, -99, height], [199, -99, height], [-99, 199, height]]], float)


@pytest.mark.parametrize("species", ["oak", "birch", "cypress", "pine", "palm"])
def test_stems_stand_apart_and_all_bear_a_crown(species):
    plant = built(recipe_of(species, stems=3)).plant
    skeleton, roots = plant.skeleton, np.flatnonzero(plant.skeleton.parent < 0)
    assert len(roots) == 3 and not skeleton.position[roots, 2].any()
    shoots = np.bincount(np.ceil(plant.organs.place).astype(int), minlength=len(skeleton))
    assert (subtree_sum(skeleton.parent, shoots)[roots] > 0.08 * shoots.sum()).all()
    assert skeleton.position[:, 2].max() == pytest.approx(7, rel=0.1)


@pytest.mark.parametrize("species", ["beech", "spruce"])
def test_a_leaning_tree_is_the_same_one_at_that_angle(species):
    upright, leaning = (
        built(recipe_of(species, leaves=False, lean=lean, lean_direction=90)).plant.skeleton
        for lean in (0, 25)
    )
    assert np.array_equal(upright.node_id, leaning.node_id)
    node = at_height(upright, 1.3)[0]
    x, y, _ = leaning.position[node] - upright.position[node]
    assert np.degrees(np.arctan2(y, upright.position[node, 2])) == pytest.approx(25)
    assert abs(x) < 1e-9


@pytest.mark.parametrize("species", ["oak", "cypress", "pine"])
@pytest.mark.parametrize(
    "lines", [[TRUNK, LIMB], [ELBOW], [TRUNK[::-1], TRUNK * [-1, 1, 1] + [-0.5, 0, 0]], [LIMB]]
)
def test_wood_passes_within_its_own_radius_of_a_guide(species, lines):
    skeleton = built(recipe_of(species, guides=Geometry.of_lines("Guides", lines))).plant.skeleton
    place = np.arange(1, 200 * (len(skeleton) - 1) + 1) / 200
    wood = cKDTree(skeleton.at(place, skeleton.position))
    for line in lines:
        distance, near = wood.query(points_at(line, np.linspace(0, arc_of(line)[-1], 300)))
        assert (distance <= skeleton.at(place[near], skeleton.radius)).all()
        assert len(np.unique(skeleton.branch[np.isin(skeleton.parent, np.ceil(place[near]))])) > 1


def test_clearance_holds_over_a_sloping_path_and_nowhere_else():
    corners = [[1, -9, 0], [2, -9, 0], [2, 9, 0.9], [1, 9, 0.9]]
    path = Geometry.of("Path", corners, [[0, 1, 2], [0, 2, 3]])
    whole, lifted = (built(recipe_of("oak", clearance=c, clearance_over=path)) for c in (0, 2.2))

    def lowest(tree):
        organs, shapes = tree.plant.organs, tree.plant.shapes
        points = [tree.mesh.vertices]
        for shape, own in enumerate(np.split(shapes.vertices, shapes.vertex_start[1:-1])):
            rows = organs.shape == shape
            turned = own @ (organs.rotation[rows] * organs.scale[rows, None, None]).swapaxes(1, 2)
            points.append((organs.origin[rows, None] + turned).reshape(-1, 3))
        x, y, z = np.concatenate(points).T
        return (z - 0.05 * (y + 9))[(x > 1.05) & (x < 1.95)].min(), z[x < -1].min()

    assert lowest(whole)[0] < 1.8 and 2.17 < lowest(lifted)[0] < 2.5
    assert lowest(lifted)[1] == lowest(whole)[1]


def test_a_bent_limb_reaches_its_target_and_keeps_its_length():
    recipe = recipe_of("oak")
    before = built(recipe).plant
    skeleton = before.skeleton
    length = np.add.reduceat(skeleton.segment_length, skeleton.branch_start[:-1])
    limb = addresses.limb_of(skeleton, skeleton.branch_start[1 + length[1:].argmax()])
    arm = skeleton.position[limb[-1]] - skeleton.position[limb[0]]
    move = 0.3 * np.cross(arm, [0, 0, 1]) - 0.1 * arm
    edit = editing.bend(before, limb[-1], move)
    after = built(edit_lists.with_edit(recipe, before, edit)).plant.skeleton
    assert after.position[limb[-1]] == pytest.approx(skeleton.position[limb[-1]] + move, abs=0.005)
    assert after.segment_length == pytest.approx(skeleton.segment_length, abs=1e-6)


@pytest.mark.parametrize(("species", "cut", "least"), [("maple", 2, 6), ("oak", 0.25, 5)])
def test_a_pollard_and_a_coppice_sprout_at_the_cut(species, cut, least):
    recipe = edit_lists.with_cuts(recipe_of(species, height=0, age=16), level(cut))
    stump = built(recipe).plant
    older = edit_lists.grown_on(recipe, recipe.updated(age=20), stump)
    plant = built(older).plant
    skeleton, history = plant.skeleton, plant.history
    assert cut + 2 < skeleton.position[:, 2].max() < cut + 5 and plant.organs.area.sum() > 2
    rods = at_height(skeleton, cut + 1.2)
    rise = skeleton.position[rods] - skeleton.position[skeleton.below[rods]]
    assert len(rods) >= least and np.median(rise[:, 2] / skeleton.segment_length[rods]) > 0.7
    assert skeleton.radius[rods].max() < 0.5 * stump.skeleton.radius.max()
    assert history["born"][history["position"][:, 2] > cut + 0.3].min() >= 16
    stored = finish(plants.grow(older, younger=stump)).plant.skeleton
    assert np.array_equal(stored.position, skeleton.position)


def test_a_grammars_willow_sprouts_and_its_pine_does_not():
    tops = []
    for species in ("willow", "pine"):
        recipe = edit_lists.with_cuts(recipe_of(species), level(1.5))
        older = recipe.updated(**ageing.older(recipe.plant, 3).values())
        tree = built(edit_lists.grown_on(recipe, older, built(recipe).plant))
        tops.append(tree.plant.skeleton.position[:, 2].max())
    assert tops[0] > 3 and tops[1] == pytest.approx(1.5, abs=0.01)


def test_a_shaped_limb_is_not_shed():
    recipe = recipe_of("oak", height=0, age=10, leaves=False)
    young, old = (built(recipe.updated(age=age)).plant for age in (10, 30))
    skeleton = young.skeleton
    first = skeleton.branch_start[1:-1]
    doomed = first[
        (skeleton.branch[skeleton.parent[first]] == 0)
        & ~np.isin(skeleton.node_id[first], old.skeleton.node_id)
    ]
    living = np.isin(skeleton.node_id[doomed], young.history["node_id"][young.history["died"] > 99])
    limb = addresses.limb_of(skeleton, doomed[living][skeleton.radius[doomed[living]].argmax()])
    edited = edit_lists.with_edit(recipe, young, editing.lengthen(young, limb, 0.3))
    kept = built(edited.updated(age=30)).plant.skeleton
    assert np.isin(skeleton.node_id[limb], kept.node_id).all()
    assert path_sum(kept.parent, kept.node_id == skeleton.node_id[limb[0]]).sum() > len(limb)


@pytest.mark.parametrize(
    "edits",
    ["[", '[["bend", 1, [3], [1]]]', '[["paint", 1, [], []]]', '[["thicken", 1, [3], [NaN]]]'],
)
def test_damaged_edits_are_refused(edits):
    with pytest.raises(PlantSimError, match="edits are damaged"):
        built(recipe_of("oak", edits=Text("edits", edits)))


def test_an_edit_of_wood_that_is_not_there_does_nothing():
    absent = Text("edits", json.dumps([["remove", 1, [10**7], []], ["thicken", 1, [-9000], [2]]]))
    plain, edited = (built(recipe_of("pine", edits=each)).mesh for each in (None, absent))
    assert np.array_equal(plain.vertices, edited.vertices)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"guides": Geometry.of_lines("Many", [TRUNK] * 41)}, "guides may be at most 40"),
        ({"guides": Geometry.of_lines("Long", [60 * TRUNK])}, "of 200 m each"),
        ({"height": 0.001}, r"height must be 0 \(automatic\) or at least"),
        ({"crown_mesh": Geometry.of("Sunk", np.eye(3) - 5, [0, 1, 2])}, "crown mesh's size"),
    ],
)
def test_a_shape_that_no_tree_can_take_is_refused(changes, cause):
    with pytest.raises(PlantSimError, match=cause):
        built(recipe_of("oak", **changes))


def test_a_limb_and_a_list_of_edits_have_limits(tree):
    with pytest.raises(PlantSimError, match=r"must reach 0\.05 to 200 m"):
        editing.draw(tree, np.array([[0.0, 0, 2], [201, 0, 2]]), 0, 0)
    removal = edits.Edit("remove", 0, (5,))
    assert len(edits.unpacked(edits.packed([removal] * 2000))) == 2000
    with pytest.raises(PlantSimError, match="at most 2,000 edits"):
        edits.packed([removal] * 2001)


def test_only_the_nearest_neighbours_shade_a_tree():
    oak, own = recipe_of("oak").plant, np.tile(ageing.crown_of(7, 9, 0.3), (ageing.TIMES, 1))
    others = own[:, None] + np.outer(np.linspace(4, 1, 30), [1, 0, 0, 0, 0])
    (spell,) = neighbours.unpacked(ageing.among(oak, 1, own, others).crown.neighbours)
    assert spell.crowns[0, :, 0] == pytest.approx(others[0, :5:-1, 0], abs=0.01)
