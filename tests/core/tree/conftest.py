import numpy as np
import pytest

from plantsim.core.base.attachments import Geometry
from plantsim.core.base.progress import finish
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.species import load_species


@pytest.fixture
def grow():
    return lambda species, seed=1, **changes: finish(
        grow_tree(load_species(species).updated(**changes), seed)
    )


@pytest.fixture
def box():
    def make(low, high):
        corners = np.where(np.arange(8)[:, None] >> np.arange(3) & 1, high, low)
        quads = np.array(
            [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]]
        )
        return Geometry.of("Box", corners, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))

    return make
