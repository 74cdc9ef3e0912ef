from dataclasses import replace

import numpy as np
import pytest

from plantsim.core.base.arrays import rotations, transformed
from plantsim.core.mesh import places
from plantsim.core.mesh.plant_mesh import PlantMesh


def spots(skeleton, place):
    return skeleton.at(place, skeleton.position)


def test_places_survive_storing(tree, tree_mesh):
    stored = places.encoded(tree.skeleton, tree_mesh.place)
    assert places.decoded(tree.skeleton, stored) == pytest.approx(tree_mesh.place, abs=1e-6)


def test_blends_zeros_and_other_plants_places_are_known_as_none(tree, tree_mesh, pole):
    stored = places.encoded(tree.skeleton, tree_mesh.place)
    other = np.roll(stored, 1234, axis=0)
    blend = places.decoded(tree.skeleton, (stored + other) / 2)
    assert np.array_equal(np.isnan(blend), stored[:, 0] != other[:, 0])
    assert np.isnan(places.decoded(tree.skeleton, 0 * stored)).all()
    assert np.isnan(places.decoded(pole().skeleton, stored)).all()


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_vertex_without_a_place_gets_one_from_its_neighbours(tree, tree_mesh, share):
    lost = np.random.default_rng(1).random(len(tree_mesh.place)) < share
    lost &= tree_mesh["girth"] > 0
    mesh = replace(tree_mesh, place=np.where(lost, np.nan, tree_mesh.place))
    place = places.completed(tree.skeleton, mesh).place
    assert np.array_equal(place[~lost], tree_mesh.place[~lost])
    miss = np.linalg.norm(
        spots(tree.skeleton, place) - spots(tree.skeleton, tree_mesh.place), axis=1
    )
    assert np.median(miss[lost]) < 0.01


def test_an_added_part_moves_as_one_with_the_nearest_vertex(tree, tree_mesh):
    touched = int(tree_mesh.vertices[:, 0].argmax())
    corners = tree_mesh.vertices[touched] + np.float32([[0.001, 0, 0], [2, 0, 0], [2, 0, -3]])
    nest = PlantMesh(corners, np.full(3, np.nan), np.int32([0, 3]), np.int32([0, 1, 2]), {})
    place = places.completed(tree.skeleton, PlantMesh.joined([tree_mesh, nest])).place
    assert (place[-3:] == tree_mesh.place[touched]).all()


def test_an_applied_transform_is_found_in_spite_of_edits(tree_mesh):
    before, matrix = tree_mesh.vertices.astype(float), np.eye(4)
    matrix[:3] = np.c_[rotations((0.6, 0, 0.8), 2.0) * (2, 3, 0.5), (5, -1, 2)]
    edited = before + np.outer(before[:, 0] > np.quantile(before[:, 0], 0.8), (0.3, 0, 0.5))
    found = places.applied_transform(before, transformed(matrix, edited))
    assert found == pytest.approx(matrix, abs=1e-6)
    moved_crown = before + np.outer(before[:, 2] > 1, (1, 0, 0))
    assert np.array_equal(places.applied_transform(before, moved_crown), np.eye(4))
