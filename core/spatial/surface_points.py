"""Points on a mesh's faces. A modelled trunk may have vertices only at its ends."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, Ints, floats
from ..base.randomness import uniform


def on_surface(vertices: Floats, triangles: Ints, count: int, seed: int = 0) -> Floats:
    """(count, 3) points spread over the triangles by area."""
    corner, second, third = (floats(vertices)[column] for column in triangles.T)
    u, v = second - corner, third - corner
    area = np.cumsum(np.nan_to_num(np.linalg.norm(np.cross(u, v), axis=1), posinf=0))
    index = np.arange(count)
    chosen = np.searchsorted(area, (index + 0.5) / count * area[-1])
    out = np.sqrt(uniform(seed, "surface out", index))[:, None]
    across = uniform(seed, "surface across", index)[:, None]
    return floats(corner[chosen] + out * (across * u[chosen] + (1 - across) * v[chosen]))
