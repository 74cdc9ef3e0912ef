"""Counts the collisions between a field's instances, on a sample patch of real copies."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.arrays import floats, ints, rotations
from ..base.progress import Steps
from ..collide.untangle import untangle
from ..mesh.surface import Surface
from ..plant.plant import Plant
from .drilling import TILES, Drilled, Tiling

_SAMPLE = 100  # instances


def collisions_per_plant(plot: Plant, tiling: Tiling, drilled: Drilled) -> Steps[float]:
    """Pairs of organs of different instances that cross, at the field's middle, as if level."""
    cell, layout = drilled.cell, drilled.layout
    middle = cell[np.abs(cell - cell.mean(axis=0)).sum(axis=1).argmin()]
    chosen = np.argsort(np.abs(cell - middle).max(axis=1), kind="stable")[:_SAMPLE]

    organs, tile_of = plot.organs, tiling.tile_of(plot.organs.plant_id)
    instance, row = np.nonzero(layout.prototype[chosen, None] % TILES**2 == tile_of)
    turn = rotations((0, 0, 1), layout.turn[chosen])[instance]
    offset = organs.origin[row] - tiling.centre(tile_of[row])
    place = (layout.position[chosen] - layout.position[chosen[0]]) * (1, 1, 0)
    copies = replace(
        organs.chosen(ints(row)),
        origin=floats(place[instance] + np.einsum("oij,oj->oi", turn, offset)),
        rotation=floats(turn @ organs.rotation[row]),
        # Nested organs with one tiller_id never collide, which leaves the pairs across borders.
        nested=np.ones(len(row), bool),
        tiller_id=ints(instance),
        bearer=np.full(len(row), -1, np.int32),
    )
    patch = replace(plot, organs=copies, fused_below=0.0)
    _, found = yield from untangle(patch, Surface.none(), resolve=False)
    return found.before / (len(chosen) * tiling.columns * tiling.rows)
