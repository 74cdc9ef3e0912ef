"""A Plant from scanned wood. Its leaves and finishes are those of any other tree."""

from __future__ import annotations

import numpy as np

from ...plant.plant import Plant
from ...progress import Steps
from ..colonization.voxels import Voxels
from ..tree.grower import dressed
from ..tree.parameters import TreeParameters
from ..tree.size import ground_area
from .parameters import ScanParameters
from .wood import ScannedWood

# m² for each metre of wood. A scan that missed the twigs has no room for a whole crown's leaves.
MOST_LEAF = 0.4


def grow_scan(parameters: ScanParameters, seed: int) -> Steps[Plant]:
    skeleton = ScannedWood.unpacked(parameters.wood).skeleton
    room = MOST_LEAF * skeleton.segment_length.sum() / max(ground_area(skeleton.position), 1e-6)
    amount = min(parameters.foliage.leaf_area_index, float(room))
    tree = TreeParameters(
        height=float(np.clip(skeleton.position[:, 2].max(), 0.1, 120)),
        foliage=parameters.foliage.updated(leaf_area_index=amount),
        bark=parameters.bark,
        meshing=parameters.meshing,
        material=parameters.material,
    )
    return (yield from dressed(skeleton, None, tree, Voxels.none(), seed))
