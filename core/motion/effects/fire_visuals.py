"""What is drawn of a fire: marks on vertices, flames, particles and lamps.

All of it is tables from which any moment follows by a formula, so nothing is simulated in playback.
Times are seconds from frame 0.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base import randomness
from ...base.arrays import Flags, Floats, Ints, flags, floats, ints
from ...base.indices import means
from .cells import cells_of
from .fire import LEAVES, WOOD, Fire

NEVER = 1e6  # s, standing for the time of what does not happen
MOST_LAMPS = 16
_LAMPS_A_PLANT = 6
_LEAF_CELL, _WOOD_CELL, _TALL_CELL = 1.45, 1.7, 3.6  # in the fire's cells: one flame in each
_LARGE_FIRE = 100  # cells at full power that count as a large fire
_FLAMES_TO_MERGE = 6  # leaf flames in a large cell that merge into a tall one
_LIMB_RADIUS = 0.025  # cells of radius from which wood has flames of its own all along it


class VertexBurn(NamedTuple):
    """Each field is (vertices,)."""

    node: Ints  # the nearer end of the vertex's segment
    lit: Floats  # s
    out: Floats  # s
    lasts: Floats  # s that it would burn if left to
    depth: Floats  # 1, fading to 0 along a segment of wood on which the fire stops


class Flames(NamedTuple):
    """Each field is (flames,)."""

    vertex: Ints  # that it stands on
    lit: Floats  # s
    out: Floats  # s
    width: Floats  # m
    fullness: Floats  # 1 for a sheet of flame, less for stray tongues


class Particles(NamedTuple):
    born: Floats  # (particles,) s
    position: Floats  # (particles, 3) m
    lean: Floats  # (particles, 3) the way that the plume goes, for each metre that it rises
    size: Floats  # (particles,) m, of the cell that it comes from
    intensity: Floats  # (particles,) 0 to 1, of the whole fire at its birth


class Lamp(NamedTuple):
    position: Floats  # (frames, 3) m
    power: Floats  # (frames,) kW of fire that it stands for
    radius: float  # m


def marks(fire: Fire, place: Floats, leafy: Flags) -> VertexBurn:
    """Times run smoothly along a segment that burns from end to end."""
    above = ints(np.ceil(place))
    below = np.where(fire.wood.parent[above] < 0, above, fire.wood.parent[above])
    weight, fuel = 1 - (above - place), np.where(leafy, LEAVES, WOOD)
    nearer = ints(np.where(weight < 0.5, below, above))
    low, high = np.isfinite(fire.lit[fuel, below]), np.isfinite(fire.lit[fuel, above])
    depth = floats(np.where(leafy, 1, (1 - weight) * low + weight * high))
    weight = np.where(low == high, weight, np.where(leafy, weight >= 0.5, high))
    times = (np.minimum(each, NEVER) for each in (fire.lit, fire.out, fire.lasts))
    lit, out, lasts = ((1 - weight) * t[fuel, below] + weight * t[fuel, above] for t in times)
    return VertexBurn(nearer, lit, out, lasts, depth)


def flames(fire: Fire, marked: VertexBurn, leafy: Flags) -> Flames:
    """Flames for one body, spaced by the plant's size whatever the detail of its mesh."""
    burning = np.flatnonzero((marked.out > marked.lit) & (marked.depth > 0.5))
    shuffled = ints(burning[np.argsort(randomness.uniform(fire.seed, "flames", burning))])
    rest, size = fire.wood.rest[marked.node], fire.size[marked.node]
    radius = fire.wood.radius[marked.node]

    def spaced(vertices: Ints, cells: float) -> tuple[Ints, Ints]:
        """One of the vertices in each cell, and how many it stands for."""
        cell = cells_of(rest[vertices], cells * size[vertices])
        _, first, count = np.unique(cell, return_index=True, return_counts=True)
        return vertices[first], ints(count)

    leaves = spaced(shuffled[leafy[shuffled]], _LEAF_CELL)[0]
    cell = cells_of(rest[leaves], _TALL_CELL * size[leaves])
    off_centre = rest[leaves] - means(cell, rest[leaves])[cell]
    tall, merged = spaced(leaves[np.argsort(np.linalg.norm(off_centre, axis=1))], _TALL_CELL)
    tall = tall[merged >= _FLAMES_TO_MERGE]
    wood = shuffled[~leafy[shuffled]]
    is_limb = radius[wood] >= _LIMB_RADIUS * size[wood]
    twigs = spaced(wood[~is_limb], _WOOD_CELL)[0]
    limbs = spaced(wood[is_limb], _WOOD_CELL / 3.5)[0]

    vertex = ints(np.concatenate([leaves, tall, twigs, limbs]))
    widths = [1.4 * size[leaves], 2.7 * size[tall], 0.42 * size[twigs]]
    width = np.concatenate([*widths, 0.3 * size[limbs] + 2.2 * radius[limbs]])
    counts = [len(kind) for kind in (leaves, tall, twigs, limbs)]
    sigma = np.repeat([0.25, 0.15, 0.4, 0.3], counts)
    width *= np.exp(sigma * randomness.normal(fire.seed, "flame width", vertex))
    width *= fire.parameters.flame_size
    fullness = np.repeat([0.92, 0.85, 0.68, 0.72], counts)
    return Flames(vertex, marked.lit[vertex], marked.out[vertex], floats(width), floats(fullness))


def particles(fire: Fire, purpose: str, rate: float, most: int) -> Particles:
    """Particles emitted where the fire burns: `rate` a second from a large fire.

    The rate goes as the square root of the power, or a small fire would show none.
    """
    weights = [fire.intensity(blaze) for blaze in fire.blazes]
    strength = floats([np.sqrt(each.sum() / _LARGE_FIRE) for each in weights])
    emitted = np.cumsum(strength * rate * fire.tick)
    count = min(int(emitted[-1]), most)
    index = np.arange(count)
    tick = np.searchsorted(emitted, (index + 0.5) * emitted[-1] / max(count, 1))
    which, when = randomness.uniform(fire.seed, purpose, [[0], [1]], index)
    born, size = np.zeros((2, count))
    position, lean = np.zeros((2, count, 3))
    for each in np.unique(tick):
        blaze, own = fire.blazes[each], slice(*np.searchsorted(tick, [each, each + 1]))
        cell = np.searchsorted(np.cumsum(weights[each]), which[own] * weights[each].sum() * 0.99999)
        born[own], size[own] = blaze.time + when[own] * fire.tick, fire.size[blaze.node[cell]]
        position[own], lean[own] = blaze.centre[cell], blaze.lean
    return Particles(born, position, lean, size, floats(np.tanh(strength[tick])))


def flame_lean(fire: Fire) -> Floats:
    """(frames, 3) the way that flames point, for each metre that they rise."""
    return _by_frame(fire, floats([blaze.lean for blaze in fire.blazes]))


def overall_intensity(fire: Fire) -> Floats:
    """(frames,) the intensity of the whole fire, from 0 to 1."""
    cells = floats([[fire.intensity(blaze).sum()] for blaze in fire.blazes])
    return floats(np.tanh(np.sqrt(_by_frame(fire, cells)[:, 0] / _LARGE_FIRE)) * _alight(fire))


def lamps(fire: Fire) -> list[Lamp]:
    """A few that follow the fire. Emissive flames would be far noisier, and EEVEE ignores them."""
    burnt = np.unique(np.concatenate([blaze.node for blaze in fire.blazes]))
    rest, groups = fire.wood.rest, [burnt]
    wanted = min(_LAMPS_A_PLANT * len(np.unique(fire.wood.owner[burnt])), MOST_LAMPS, len(burnt))
    while len(groups) < wanted:
        widest = groups.pop(int(np.argmax([rest[g].var(axis=0).sum() * len(g) for g in groups])))
        along = rest[widest, rest[widest].var(axis=0).argmax()]
        beyond = along > along.mean()
        groups += [widest[beyond], widest[~beyond]] if beyond.any() else np.array_split(widest, 2)
    lamp_of = np.zeros(len(rest), np.int32)
    for number, group in enumerate(groups):
        lamp_of[group] = number

    power, centre = np.zeros((len(fire.blazes), wanted)), np.zeros((len(fire.blazes), wanted, 3))
    for tick, blaze in enumerate(fire.blazes):
        own = lamp_of[blaze.node]
        power[tick, : own.max() + 1] = np.bincount(own, blaze.power)
        centre[tick, : own.max() + 1] = means(own, floats(blaze.centre), floats(blaze.power))
    made, seconds = [], _seconds(fire)
    power = _by_frame(fire, power) * _alight(fire)[:, None]
    for number, group in enumerate(groups):
        size, on = float(fire.size[group].mean()), np.abs(centre[:, number]).sum(axis=1) > 0
        path = _by_frame(fire, centre[:, number], on if on.any() else None)
        path[:, 2] += size
        made.append(Lamp(path, power[:, number] * _flicker(fire, number, seconds), 1.5 * size))
    return made


def _flicker(fire: Fire, lamp: int, seconds: Floats) -> Floats:
    hertz, phase = randomness.uniform(fire.seed, "flicker", lamp, [[0], [1]], np.arange(6))
    waves = np.sin(2 * np.pi * (np.outer(seconds, 1 + 7 * hertz) + phase))
    return floats(np.exp(0.11 * waves.sum(axis=1)))


def _alight(fire: Fire) -> Flags:
    """(frames,) whether anything burns."""
    starts, seconds = floats([blaze.time for blaze in fire.blazes]), _seconds(fire)
    latest = np.searchsorted(starts, seconds, side="right") - 1
    return flags((latest >= 0) & (seconds < starts[latest] + 1.001 * fire.tick))


def _seconds(fire: Fire) -> Floats:
    return floats(np.arange(round(fire.now * fire.fps) + 1) / fire.fps)


def _by_frame(fire: Fire, values: Floats, valid: Flags | None = None) -> Floats:
    """(frames, columns) from `values` (blazes, columns)."""
    chosen = slice(None) if valid is None else valid
    times = floats([blaze.time for blaze in fire.blazes])[chosen]
    return np.column_stack([np.interp(_seconds(fire), times, each[chosen]) for each in values.T])
