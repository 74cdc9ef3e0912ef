"""Heat transfer from burning to unburnt fuel: through the air, and along the wood.

A fluid solver would take seconds a frame, and a rule between neighbouring nodes would burn a finely
divided tree differently from a coarse one. Here each burning cell is a point source that radiates
all round and sends a plume along its flames, and a flame front spreads at a speed in m/s.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, Singles, floats, singles
from ...base.kernels import helper, kernel

REACH = 5.5  # cells, beyond which a source's heat is lost in the air and the foliage
_RADIATED = 0.3  # share of the heat; the plume takes the rest
_PLUME_POWER = 4  # of the cosine from the flames' axis: half the heat stays within 30°
_CORE = 0.7  # cells: the radius of a source
_BLOCK = 128  # targets that share a bounding box
_SPREAD_BIAS = 1.4  # A front moves e to this power faster with the flames than across them.

_ISOTROPIC = np.float32(_RADIATED / (4 * math.pi))
_IN_PLUME = np.float32((1 - _RADIATED) * (_PLUME_POWER + 1) / (2 * math.pi))


class Sources(NamedTuple):
    centre: Floats  # (sources, 3) m
    axis: Floats  # (sources, 3) the way that the flames point
    power: Floats  # (sources,) kW
    size: Floats  # (sources,) m, of the cell


def flux_at(points: Floats, sources: Sources) -> Floats:
    """(points,) kW/m²"""
    if not (len(points) and len(sources.power)):
        return np.zeros(len(points))
    origin, flux = points[0], np.zeros(len(points), np.float32)
    x, y, z = local = singles((points - origin).T)
    first = np.arange(0, len(points), _BLOCK)
    low, high = (extreme.reduceat(local, first, axis=1) for extreme in (np.minimum, np.maximum))
    table = np.column_stack([sources.centre - origin, sources.axis, sources.power, sources.size])
    _add_flux(singles(table), singles(low.T), singles(high.T), x, y, z, flux)
    return floats(flux)


@kernel
def _add_flux(
    sources: Singles, low: Singles, high: Singles, x: Singles, y: Singles, z: Singles, flux: Singles
) -> None:
    """Rows of `sources` hold the fields of Sources; `low` and `high` bound each block of targets.

    The inner loop is in single precision and has no branch, so that it is vectorised.
    """
    zero, one = np.float32(0), np.float32(1)
    for block in range(len(low)):
        first, last = np.uint32(block * _BLOCK), np.uint32(min((block + 1) * _BLOCK, len(flux)))
        for s in range(len(sources)):
            gap = zero
            for k in range(3):
                outside = max(low[block, k] - sources[s, k], sources[s, k] - high[block, k], zero)
                gap += outside * outside
            power, size = sources[s, 6], sources[s, 7]
            if gap >= (REACH * size) ** 2:
                continue
            cx, cy, cz = sources[s, 0], sources[s, 1], sources[s, 2]
            ax, ay, az = sources[s, 3], sources[s, 4], sources[s, 5]
            core, cutoff = np.float32((_CORE * size) ** 2), np.float32((REACH * size) ** -2)
            for i in range(first, last):
                dx, dy, dz = x[i] - cx, y[i] - cy, z[i] - cz
                squared = dx * dx + dy * dy + dz * dz
                spread = one / (squared + core)
                ahead = dx * ax + dy * ay + dz * az
                ahead = ahead if ahead > zero else zero
                cos2 = ahead * ahead * spread
                window = one - squared * cutoff
                window = window if window > zero else zero
                flux[i] += power * spread * window * window * (_ISOTROPIC + _IN_PLUME * cos2 * cos2)


class Fronts(NamedTuple):
    """Flame fronts on the segment that leads to each node."""

    parent: Ints  # (nodes,) -1 where no wood leads to the node
    length: Floats  # (nodes,) m
    speed: Floats  # (nodes,) m/s across the flames' axis
    slope: Floats  # (nodes,) cosine between the segment and that axis
    travelled: Floats  # (2, nodes) m from the parent, and from the node
    doused: Flags  # (nodes,)


@kernel
def advance_fronts(fronts: Fronts, lit: Floats, start: float, end: float) -> None:
    """Move the fronts from time `start` to `end`, and note in `lit` (nodes,) when each arrives.

    Outward in the nodes' order and then inward against it, so a front crosses any number of them.
    """
    count = len(lit)
    for step in range(2 * count):
        inward = step >= count
        node = 2 * count - 1 - step if inward else step
        if fronts.parent[node] >= 0:
            _burn(fronts, lit, node, int(inward), start, end)


@helper
def _burn(fronts: Fronts, lit: Floats, node: int, inward: int, start: float, end: float) -> None:
    parent = np.int64(fronts.parent[node])
    source, target = (node, parent) if inward else (parent, node)
    since = max(lit[source], start)
    if since < end and lit[target] > since and not fronts.doused[source]:
        speed = fronts.speed[node] * math.exp(_SPREAD_BIAS * fronts.slope[node] * (1 - 2 * inward))
        arrival = since + (fronts.length[node] - fronts.travelled[inward, node]) / speed
        fronts.travelled[inward, node] += speed * (end - since)
        if arrival <= end:
            lit[target] = min(lit[target], arrival)
