"""Canopies whose light is known by other means."""

import numpy as np
import pytest

from plantsim.core.base.arrays import floats, ints
from plantsim.core.base.progress import finish
from plantsim.core.collide.meshes import Copies
from plantsim.core.light.canopy import preparing
from plantsim.core.light.geometry import Member
from plantsim.core.plant.organs import OrganKind


@pytest.fixture(scope="session")
def canopy_of():
    def make(corners, tile=None, *, organ=None, kind=OrganKind.LEAF, shoots=None, matrix=None):
        """From (triangles, 3, 3) corners. By default each triangle is a leaf of its own."""
        count = len(corners)
        member = Member(
            floats(corners).reshape(-1, 3),
            ints(np.arange(3 * count).reshape(-1, 3)),
            ints(np.arange(count) if organ is None else organ),
            ints(np.broadcast_to(kind, count)),
            shoots or Copies.none(),
            np.eye(4) if matrix is None else matrix,
        )
        return finish(preparing([member], tile, 4))

    return make
