"""Bends limbs aside where they cross, as one that meets another grows round it. None is removed.

The thinner of two turns a little over the stretch before the crossing. All that lies beyond is
shifted and not turned, so that a small bend does not swing a whole bough into its neighbours.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.arrays import Floats, Ints, floats, unit
from ..base.kernels import kernel
from ..base.progress import Progress, Steps
from ..base.vectors import (
    add_scaled,
    cross,
    dot,
    length,
    load,
    normalized,
    perpendicular,
    store,
    sub,
)
from ..plant.plant import Plant
from ..plant.subtrees import path_sum
from .wood import fork_of, gap_between, partners

ROUNDS, _MOST_STALLS = 200, 25
_EFFORT = 1_200_000  # nodes times rounds, at most
_MARGIN = 1.15  # times the two radii, to which they are parted
_STRETCH = 15.0  # times the step aside: the length of wood over which it is taken
_MOST_TURN = 0.25  # rad in one round


def parted(plant: Plant) -> Steps[Plant]:
    """With the fewest crossings of wood that were found. Lengths are kept, and organs go along."""
    skeleton, limit = plant.skeleton, plant.joint_limits.give_way
    if not limit:
        return plant
    parent, below, span = skeleton.parent, skeleton.below, skeleton.segment_length[:, None]
    grown = unit(skeleton.position - skeleton.position[below])
    roots, bend = (parent < 0)[:, None] * skeleton.position, np.zeros_like(grown)
    position = best = skeleton.position
    fewest, stalls = len(skeleton), 0
    for done in range(min(ROUNDS, _EFFORT // len(skeleton))):
        yield Progress("Parting limbs", done / ROUNDS)
        partner = partners(position, below, skeleton.radius)
        count, stalls = int(np.count_nonzero(partner >= 0)), stalls + 1
        if count < fewest:
            best, fewest, stalls = position, count, 0
        if not count or stalls == _MOST_STALLS:
            break
        if stalls % 3 == 2:  # The thinner may be wedged, so the thicker takes a turn.
            thinner = np.flatnonzero(partner >= 0)
            thicker, partner[thinner] = partner[thinner], -1
            partner[thicker] = thinner
        _bend_aside(position, below, skeleton.radius, partner, np.zeros(len(below)), bend)
        bend *= limit / np.maximum(np.linalg.norm(bend, axis=1, keepdims=True), limit)
        position = path_sum(parent, roots + unit(grown + bend) * span)
    if best is skeleton.position:
        return plant
    organs = plant.organs
    origin = organs.origin + skeleton.at(organs.place, floats(best - skeleton.position))
    return replace(
        plant, skeleton=replace(skeleton, position=best), organs=replace(organs, origin=origin)
    )


@kernel
def _bend_aside(
    position: Floats, below: Ints, radius: Floats, partner: Ints, settling: Floats, bend: Floats
) -> None:
    """Adds to `bend`, the change of each segment's direction.

    One bend often frees the next segments too, so those wait. `settling` is room for how far (m).
    """
    for node in range(len(below)):
        other, along = partner[node], sub(load(position, node), load(position, below[node]))
        settling[node] = settling[below[node]] - length(along)
        if other < 0 or settling[below[node]] > 0:
            continue
        gap, share = gap_between(position, below, node, other)
        ahead, step = normalized(along), _MARGIN * (radius[node] + radius[other]) - length(gap)
        aside = add_scaled(gap, ahead, -dot(gap, ahead))
        if length(aside) < 0.01 * step:  # The axes meet.
            aside = cross(ahead, sub(load(position, other), load(position, below[other])))
        aside = normalized(aside) if length(aside) > 1e-12 else perpendicular(ahead)

        fork, first, stretch = fork_of(below, node, other), node, share * length(along)
        while (
            stretch < _STRETCH * step and below[first] > fork and below[below[first]] < below[first]
        ):
            first = below[first]
            stretch += length(sub(load(position, first), load(position, below[first])))
        turn, each = step / max(stretch, step / _MOST_TURN), node
        settling[node] = 2 * stretch
        while each >= first:
            store(bend, each, add_scaled(load(bend, each), aside, turn))
            each = below[each]
