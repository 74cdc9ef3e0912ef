import numpy as np
import pytest

from plantsim.core.base.attachments import Geometry, Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.parameters import Kind
from plantsim.core.grow.tree.form import bent
from plantsim.core.grow.tree.parameters import Form, TreeParameters
from plantsim.core.grow.tree.size import size_of
from plantsim.core.grow.tree.species import load_species
from plantsim.core.grow.tree.summary import tree_summary
from plantsim.core.mesh.assemble import placed
from plantsim.core.plant.skeleton import Skeleton
from plantsim.core.plant.subtrees import subtree_sum

COLONIZED = ["apple", "beech", "birch", "cypress", "maple", "oak", "poplar"]


def limbs(skeleton):
    """The node of the trunk that bears each of its side branches."""
    bearer = skeleton.parent[skeleton.branch_start[1:-1]]
    return bearer[skeleton.branch[bearer] == 0]


@pytest.mark.parametrize("species", COLONIZED)
def test_a_preset_measures_what_it_says(grow, species):
    tree, plant = load_species(species), grow(species, seed=0)
    measured = tree_summary(plant)
    assert measured["height_m"] == pytest.approx(tree.height, rel=0.02)
    assert measured["dbh_m"] == pytest.approx(size_of(tree).diameter, rel=0.05)
    layers = tree.foliage.leaf_area_index * min(tree.height / tree.stature.mature_height, 1) ** 0.4
    assert measured["lai"] == pytest.approx(layers, rel=0.15)


@pytest.mark.parametrize(("height", "width"), [(1.5, 1.2), (6, 9), (30, 10)])
def test_height_and_width_are_as_asked(grow, height, width):
    measured = tree_summary(grow("oak", height=height, crown_width=width))
    assert measured["height_m"] == pytest.approx(height, rel=0.05)
    assert measured["crown_width_m"] == pytest.approx(width, rel=0.15)


def test_age_thickens_a_tree_and_sets_its_height_if_that_is_free():
    oak = load_species("oak").updated(establishment=0, senescence=0, thickening=1)
    young, old = (size_of(oak.updated(age=age)) for age in (40, 160))
    assert young.height == old.height == oak.height
    assert old.diameter == pytest.approx(2 * young.diameter)
    assert old.width > young.width
    for age in (10, 90):
        height = size_of(load_species("oak").updated(height=0, age=age)).height
        assert size_of(load_species("oak").updated(height=height)).age == pytest.approx(age)


def test_the_same_seed_gives_the_same_tree_and_another_does_not(grow):
    a, b, c = (grow("apple", seed) for seed in (1, 1, 2))
    assert np.array_equal(a.skeleton.position, b.skeleton.position)
    assert np.array_equal(a.organs.rotation, b.organs.rotation)
    assert np.abs(a.skeleton.position[:300] - c.skeleton.position[:300]).max() > 0.5


@pytest.mark.parametrize(("growth", "slack"), [("at_once", 0.2), ("yearly", 0.35)])
def test_forks_keep_their_cross_section(grow, growth, slack):
    """Yearly wood also holds the rings of branches that it has shed."""
    skeleton = grow("beech", growth=growth, leaves=False, root_flare=0).skeleton
    borne = np.bincount(skeleton.parent[1:], skeleton.radius[1:] ** 2, len(skeleton))
    forks = (np.bincount(skeleton.parent[1:], minlength=len(skeleton)) > 1) & (borne > 0.02**2)
    assert borne[forks] == pytest.approx(skeleton.radius[forks] ** 2, rel=slack)


def test_the_foot_flares_and_the_diameter_at_breast_height_stays(grow):
    plain, wide = (grow("oak", leaves=False, root_flare=flare) for flare in (0, 1))
    assert wide.skeleton.radius[0] > 1.8 * plain.skeleton.radius[0]
    assert tree_summary(wide)["dbh_m"] == pytest.approx(tree_summary(plain)["dbh_m"], rel=0.01)


def test_a_level_limb_sags_as_a_cantilever_and_keeps_its_length():
    along = np.linspace(0, 1, 201)
    limb = np.c_[4 * along, 0 * along, 10 + 0 * along]
    skeleton = Skeleton.of(limb, np.arange(-1, 200), np.full(201, 0.05), [0, 201])
    sagged = bent(skeleton, size_of(TreeParameters()), Form(sag=0.1, light_seeking=0))
    drop = 10 - sagged.position[:, 2]
    assert drop / drop[-1] == pytest.approx(along**2 * (6 - 4 * along + along**2) / 3, abs=0.02)
    assert sagged.segment_length == pytest.approx(skeleton.segment_length)


def test_tips_turn_to_the_light_or_hang(grow):
    def rise(light_seeking):
        skeleton = grow("apple", leaves=False, light_seeking=light_seeking).skeleton
        return skeleton.frame[skeleton.branch_start[1:] - 1, 2, 2].mean()

    assert rise(0.8) > 0.6
    assert rise(-0.8) < -0.6


def test_branching_types(grow):
    def grown(kind, seed=1):
        return grow("maple", seed, branching=kind, crown_shape="oval", leaves=False).skeleton

    def largest_limb(skeleton):
        borne = subtree_sum(skeleton.parent, skeleton.segment_length)
        return borne[skeleton.branch_start[1:-1]].max() / borne[0]

    leader, forking = (
        [largest_limb(grown(kind, s)) for s in range(4)] for kind in ("leader", "forking")
    )
    assert np.mean(leader) < np.mean(forking)
    assert (np.bincount(limbs(grown("whorled"))) >= 3).sum() >= 6


def test_a_leader_runs_to_the_top(grow):
    trees = [
        grow("maple", s, branching="leader", crown_shape="oval", leaves=False) for s in range(5)
    ]
    heights = [(t.skeleton.position[:, 2], t.skeleton.branch == 0) for t in trees]
    assert np.mean([z[trunk].max() / z.max() for z, trunk in heights]) > 0.85


def test_density_adds_twigs_and_smoothness_straightens_limbs(grow):
    def kink(smoothness):
        skeleton = grow("oak", leaves=False, smoothness=smoothness).skeleton
        thick = np.flatnonzero(skeleton.radius > 0.03)[1:]
        return np.abs(skeleton.frame[thick, :, 2] - skeleton.frame[skeleton.parent[thick], :, 2])

    few, many = (grow("apple", leaves=False, branch_density=d).skeleton for d in (0.5, 2))
    assert many.branches > 2.5 * few.branches
    assert np.median(kink(1)) < 0.6 * np.median(kink(0))


def test_a_crown_fills_the_users_mesh(grow, box):
    low, high = np.array([-1, -2, 3]), np.array([5, 2, 7])
    skeleton = grow("maple", crown_mesh=box(low, high), leaves=False).skeleton
    tips = skeleton.position[skeleton.branch_start[1:] - 1]
    assert ((tips > low - 0.1) & (tips < high + 0.1)).all(axis=1).mean() > 0.97
    assert np.quantile(tips, [0.002, 0.998], axis=0) == pytest.approx(
        np.array([low, high]), abs=0.4
    )


@pytest.mark.parametrize("species", ["oak", "willow"])
def test_wood_and_leaves_stay_out_of_an_obstacle(grow, box, species):
    low, high = np.array([1, -9, -1]), np.array([9, 9, 4.5])
    plant = grow(species, height=7, obstacles=box(low, high))
    leaves = placed(plant, np.arange(len(plant.organs)))[0]
    for points in (plant.skeleton.position, leaves):
        assert not ((points > low) & (points < high)).all(axis=1).any()
    assert (leaves[:, 0] > 1.5).any()


def test_the_ground_is_no_obstacle_but_a_block_on_the_root_is(grow, box):
    ground = Geometry.of("Ground", [[-50, -50, 0], [50, -50, 0], [0, 50, 0]], [[0, 1, 2]])
    assert tree_summary(grow("apple", obstacles=ground))["height_m"] > 5
    with pytest.raises(PlantSimError, match="covers the foot"):
        grow("apple", obstacles=box([-1, -1, -1], [1, 1, 1]))


def test_a_plain_grammar_is_scaled_thickened_and_clothed(grow):
    grammar = Text("bush.lsys", "axiom: F\nF -> F[+F]F[-F]F")
    plant = grow("oak", grammar=grammar, iterations=3, height=5, crown_width=3)
    measured = tree_summary(plant)
    assert measured["height_m"] == pytest.approx(5, rel=0.05)
    assert measured["crown_width_m"] == pytest.approx(3, rel=0.2)
    assert measured["leaves"] > 1000


def extremes():
    tree = TreeParameters()
    for part in (tree, tree.stature, tree.crown, tree.branches, tree.form, tree.foliage):
        for name, spec in part.specs().items():
            if spec.kind in (Kind.NUMBER, Kind.INTEGER):
                yield from ((name, limit) for limit in spec.limits)


@pytest.mark.parametrize(("name", "value"), list(extremes()))
def test_every_limit_gives_a_tree(grow, name, value):
    plant = grow("apple", **{"height": 2.5, "detail": 5000, name: value})
    assert len(plant.organs)
    assert np.isfinite(list(tree_summary(plant).values())).all()
