import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from plantsim.core.base.arrays import ints
from plantsim.core.base.indices import chain_ends, means, renumbering
from plantsim.core.spatial.components import components


@pytest.mark.parametrize("links", [0, 150, 300, 900])
def test_pieces_are_those_that_scipy_finds(links):
    tail, head = ints(np.random.default_rng(links).integers(0, 300, (2, links)))
    _, piece = connected_components(coo_array((np.ones(links), (tail, head)), (300, 300)))
    assert np.array_equal(components(300, tail, head), piece)


def test_chains_are_followed_to_their_ends():
    assert chain_ends(ints([0, 0, 1, 2, 3, 6, 6, 5])).tolist() == [0, 0, 0, 0, 0, 6, 6, 6]


def test_renumbering_keeps_a_missing_parent_missing():
    assert renumbering(np.array([True, False, True]))[[-1, 0, 1, 2]].tolist() == [-1, 0, -1, 1]


def test_means_may_be_weighted_and_are_zero_where_nothing_weighs():
    group, values = ints([0, 0, 2]), np.array([[1.0], [5.0], [7.0]])
    assert means(group, values)[:, 0].tolist() == [3, 0, 7]
    assert means(group, values, np.array([3.0, 1.0, 0.0]))[:, 0].tolist() == [2, 0, 0]
