"""An object's matrix as the turns, scale and location that files hold."""

from __future__ import annotations

from typing import Any

import numpy as np
from mathutils import Matrix

from ...core.base.arrays import floats
from ...core.encode.gltf.document import Placement
from ..blender import current


def placement_of(name: str, world: Any) -> Placement:
    matrix: Any = Matrix(current.in_metres(world).tolist())
    location, rotation, scale = matrix.decompose()
    linear = np.array(matrix)[:3, :3]
    if np.allclose(np.array(rotation.to_matrix()) * scale, linear, atol=1e-5 * scale.length):
        return Placement(name, floats(location), floats(np.roll(rotation, -1)), floats(scale))
    # An unevenly scaled parent shears its child, which is a turn, a scale and another turn.
    outer, scale, inner = np.linalg.svd(linear)
    signs = np.sign([np.linalg.det(outer), np.linalg.det(inner)])
    turns = (
        floats(np.roll(Matrix((each * sign).tolist()).to_quaternion()[:], -1))
        for each, sign in zip((outer, inner), signs, strict=True)
    )
    return Placement(name, floats(location), next(turns), scale * signs.prod(), inner=next(turns))
