"""Where the light comes from, for each part of a crown.

If all leaves face up, or away from the crown's middle, the crown shades like one ball. Real leaves
face the nearest opening, so each clump has a lit top and a dark underside. The direction of the
opening is taken as the negative gradient of the twigs' density.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints

CELLS = 14_000  # in the crown's box: about half a metre each on a large tree
BLURS = 2


class Light(NamedTuple):
    outward: Floats  # (nodes, 3) from the centre of the crown; about 1 long at its surface
    opening: Floats  # (nodes, 3) out of the clump; under 1 long, and short deep inside it


def light_at(position: Floats, tips: Floats) -> Light:
    """At (nodes, 3) positions, in a crown whose twigs end at (n, 3) `tips`."""
    low, high = tips.min(axis=0), tips.max(axis=0)
    extent = np.maximum(high - low, 0.05 * np.abs(position).max())
    cell = float(extent.prod() / CELLS) ** (1 / 3)
    shape = (extent / cell).astype(np.int64) + 2 * BLURS + 1

    def cell_of(points: Floats) -> Ints:
        x, y, z = np.clip((points - low) / cell + BLURS, 0, shape - 1).astype(np.int64).T
        return ints((x * shape[1] + y) * shape[2] + z)

    density = floats(np.bincount(cell_of(tips), minlength=shape.prod())).reshape(shape)
    for axis in (0, 1, 2) * BLURS:
        density = density + np.roll(density, 1, axis) + np.roll(density, -1, axis)
    slope = np.stack(np.gradient(density), axis=-1).reshape(-1, 3)[cell_of(position)]
    steepness = np.sqrt(np.square(slope).sum(axis=1, keepdims=True))
    opening = -slope / (steepness + 0.5 * steepness.mean() + 1e-9)
    return Light(floats((position - (low + high) / 2) / (extent / 2)), floats(opening))
