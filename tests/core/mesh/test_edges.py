import numpy as np
import pytest

from plantsim.core.base.arrays import starts
from plantsim.core.mesh.edges import edges_of


@pytest.mark.parametrize("faces", [0, 1, 300])
def test_each_side_of_a_face_has_its_edge_and_no_edge_is_listed_twice(faces):
    random = np.random.default_rng(faces)
    polygons = [random.permutation(30)[: random.integers(3, 8)].tolist() for _ in range(faces)]
    corners = np.array([vertex for polygon in polygons for vertex in polygon], np.int32)
    edges = edges_of(starts([len(polygon) for polygon in polygons]), corners, 35)
    sides = [sorted(pair) for p in polygons for pair in zip(p, p[1:] + p[:1], strict=True)]
    assert edges.ends[edges.of_corner].tolist() == sides
    assert len(edges.ends) == len(set(map(tuple, sides)))
