"""Vertices follow the two nodes on either side of their place.

A pose is a 3×4 transform for each node, from rest to posed plant space. Skinning is linear in
those transforms, so it serves a difference of poses, or a basis of them, as well as a pose.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, Singles, ints, singles
from ..base.kernels import kernel
from ..plant.skeleton import Skeleton

REST = np.eye(3, 4, dtype=np.float32)


class Binding(NamedTuple):
    vertices: Singles  # (vertices, 3) m, at rest
    below: Ints  # (vertices,) node
    above: Ints  # (vertices,) node
    weight: Singles  # (vertices,) of the node above


def bind(skeleton: Skeleton, vertices: Singles, place: Floats) -> Binding:
    below, above, weight = skeleton.blend(place)
    return Binding(singles(vertices), below, above, singles(weight))


def compacted(binding: Binding) -> tuple[Ints, Binding]:
    """The nodes that it uses, and the binding to those alone."""
    nodes, index = np.unique([binding.below, binding.above], return_inverse=True)
    below, above = ints(index.reshape(2, -1))
    return ints(nodes), binding._replace(below=below, above=above)


def skin(binding: Binding, pose: Singles) -> Singles:
    """(vertices, 3) under `pose` (nodes, 3, 4)."""
    assert pose.shape[1:] == (3, 4) and len(pose) > binding.above.max(initial=0)
    moved = np.empty_like(binding.vertices)
    _skin(binding, singles(pose), moved)
    return moved


@kernel
def _skin(binding: Binding, pose: Singles, moved: Singles) -> None:
    vertices, below, above, weight = binding
    for v in range(len(vertices)):
        x, y, z = vertices[v, 0], vertices[v, 1], vertices[v, 2]
        a, b = np.uint32(below[v]), np.uint32(above[v])
        for i in range(3):
            low = pose[a, i, 0] * x + pose[a, i, 1] * y + pose[a, i, 2] * z + pose[a, i, 3]
            high = pose[b, i, 0] * x + pose[b, i, 1] * y + pose[b, i, 2] * z + pose[b, i, 3]
            moved[v, i] = low + weight[v] * (high - low)
