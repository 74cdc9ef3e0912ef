"""Collisions between a field's instances: counted on a sample patch, and cleared in a swath."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.arrays import Floats, floats, ints, rotations
from ..base.progress import Steps, within
from ..collide.untangle import untangle
from ..mesh.surface import Surface
from ..plant.organs import Organs
from ..plant.plant import Plant
from .drilling import TILES, Drilled, Tiling

_SAMPLE = 100  # instances
_PASSES = 3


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


def untangled_as_endless(plot: Plant, period: Floats) -> Steps[Plant]:
    """With its leaves also turned clear of its copies, `period` (2,) metres away on all sides.

    The copies stand still in a pass, so a few of the leaves that it moves meet anew in the next.
    """
    limits, count = plot.joint_limits, len(plot.organs)
    reach = plot.organs.length.max()
    low, high = plot.organs.origin.min(axis=0) - reach, plot.organs.origin.max(axis=0) + reach
    x, y = ints((high - low)[:2] // period)
    steps = np.mgrid[-x : x + 1, -y : y + 1].reshape(2, -1).T
    shifts = np.pad(steps[steps.any(axis=1)] * period, ((0, 0), (0, 1)))
    for _pass in range(_PASSES):
        own = plot.organs
        origin = own.origin + shifts[:, None]
        copy, row = np.nonzero(((origin > low) & (origin < high)).all(axis=2))
        nobody = np.full(len(row), -1, np.int32)
        # Nested organs never move, and those of one tiller never collide with each other.
        copies = replace(
            own.chosen(ints(row)),
            origin=origin[copy, row],
            nested=np.ones(len(row), bool),
            tiller_id=nobody + own.tiller_id.max() + 2,
            plant_id=nobody,
            bearer=nobody,
            branch=nobody,
        )
        among = replace(
            plot, organs=Organs.joined([own, copies]), joint_limits=replace(limits, lean=0)
        )
        among, _ = yield from within(untangle(among, Surface.none(), resolve=True), 0, 0)
        plot = replace(
            among, organs=among.organs.chosen(ints(np.arange(count))), joint_limits=limits
        )
    return plot
