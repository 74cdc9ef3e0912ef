"""Roots and scars."""

import numpy as np
import pytest

from plantsim.core.base.attachments import Geometry
from plantsim.core.base.progress import finish
from plantsim.core.grow.tree.species import load_species
from plantsim.core.mesh.bark.meshing import mesh_bark
from plantsim.core.mesh.bark.scars import scarred
from plantsim.core.pipeline.plants import grow as build
from plantsim.core.pipeline.recipe import TreeRecipe
from plantsim.core.plant.marks import Scars
from plantsim.core.plant.skeleton import Skeleton


def built(species, seed=1, **changes):
    tree = load_species(species).updated(leaves=False, detail=30_000, **changes)
    return finish(build(TreeRecipe(seed=seed, resolve=False, plant=tree)))


def test_roots_are_welded_stay_with_the_foot_and_change_nothing_else():
    rooted, bare = built("oak"), built("oak", roots=0)
    assert np.array_equal(rooted.plant.skeleton.position, bare.plant.skeleton.position)
    mesh, base = rooted.mesh, rooted.plant.skeleton.radius[0]
    far = (mesh.vertices[:, 2] < 0.1) & (np.hypot(*mesh.vertices[:, :2].T) > 2 * base)
    assert far.any() and not mesh.place[far].any()
    # Euler's formula, for one closed surface without handles.
    assert len(mesh.vertices) - len(mesh.corners) // 2 + len(mesh.face_start) - 1 == 2
    assert built("palm").plant.roots is None


def test_roots_follow_a_slope_and_end_in_it(grow):
    slope = Geometry.of("Slope", [[-9, -9, -4.5], [9, -9, 4.5], [0, 9, 0]], [[0, 1, 2]])
    level, sloped = (grow("oak", leaves=False, terrain=each).roots for each in (None, slope))
    x, _, z = np.moveaxis(sloped.position, 2, 0)
    assert np.allclose(z - x / 2, level.position[..., 2], atol=1e-4)
    assert ((z - x / 2 + sloped.radius)[:, -1] < 0).all()
    assert ((z - x / 2 + sloped.radius)[:, 5] > 0).all()


def test_a_veteran_that_branches_from_the_ground_has_a_foot_in_proportion():
    veteran = built("oak", 2, height=10, age=250, crown_base=0, limb_angle=25, roots=0)
    assert 2 * veteran.plant.skeleton.radius[0] < 3 * veteran.measures["dbh_m"]


def test_scars_are_where_a_younger_self_had_limbs(grow):
    young, old = (grow("oak", height=0, age=age, leaves=False) for age in (12, 40))
    wood, scars = young.skeleton, old.scars
    forks = wood.parent[wood.branch_start[1:-1]]
    lost = ~np.isin(wood.node_id[wood.branch_start[1:-1]], old.skeleton.node_id)
    stout = lost & (wood.radius[wood.branch_start[1:-1]] > 0.008) & (wood.branch[forks] == 0)
    marked = old.skeleton.node_id[scars.place.astype(int)]
    expected = np.intersect1d(wood.node_id[forks[stout]], old.skeleton.node_id)
    assert len(expected) > 2 and np.isin(expected, marked).all()
    assert (scars.cover >= 0).all()


@pytest.mark.parametrize(
    ("radius", "cover", "sign"),
    [(0.03, 0.01, -1), (0.03, 0.2, 1), (0.07, 0.2, -1), (0.002, 0.2, 0)],
)
def test_a_wound_closes_and_fades_unless_it_rots(radius, cover, sign):
    trunk = Skeleton.of([[0, 0, 0], [0, 0, 4]], [-1, 0], [0.3, 0.3], [0, 2])
    plain = mesh_bark(trunk, 6000)
    scars = Scars(*map(np.array, ([0.5], [[1.0, 0, 0]], [radius], [cover])))
    bark = scarred(plain, trunk, scars)
    assert np.sign(bark.scar[:, 3].sum()) == sign
    if sign:
        middle = np.argmax(np.linalg.norm(bark.vertices - plain.vertices, axis=1))
        assert np.allclose(plain.vertices[middle], (0.3, 0, 2), atol=0.07)
        assert np.hypot(*bark.scar[middle, :2]) < 1


def test_the_buttresses_are_placed_by_their_height_for_a_flat_cut():
    oak = built("oak")
    skeleton, (x, y, z) = oak.plant.skeleton, oak.mesh.vertices.T
    low = (z > 0.05) & (z < 0.3) & (np.hypot(x, y) < 1.4 * skeleton.radius[0])
    level = skeleton.at(oak.mesh.place[low], skeleton.position)[:, 2]
    assert np.abs(level - z[low]).max() < 0.05
