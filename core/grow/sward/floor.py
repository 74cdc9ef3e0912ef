"""The shapes of what covers a forest's floor. Each function makes many, on (n, 3) feet."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Floats, floats, unit
from ...foliage.shoot import UP
from ...plant.organs import Shapes
from .herbs import arcs, copies, draws_for, leaf_colours, level_at, strips
from .parameters import SwardParameters

_LEAF = floats(np.c_[[0, 0.3, 0.68, 1, 0.68, 0.3, 0.5], [0, 0.27, 0.24, 0, -0.24, -0.27, 0]])
_FAN = np.c_[np.arange(6), np.full(6, 6), (np.arange(6) + 1) % 6]
_STICK = (0.045, 0.033, 0.022)
_LEAVES = 7  # of a herb


def herbs(sward: SwardParameters, feet: Floats, seed: int) -> list[Shapes]:
    """Thin stalks that hold their leaves level, as plants do in shade."""
    size, bearing, lean = draws_for(seed, "stalks", len(feet), 3)
    length = sward.tallest * (0.4 + 0.7 * size)
    stalks = arcs(feet, length, 2 * np.pi * bearing, np.outer(lean, (0.3, 0.9)), 4)
    own, rank = np.divmod(np.arange(_LEAVES * len(feet)), _LEAVES)
    big, droop, roll = draws_for(seed, "leaves", len(own), 3)
    joint = stalks[own, 3] + (stalks[own, 2] - stalks[own, 3]) * (rank[:, None] / 5)
    green = leaf_colours(sward, np.zeros(len(own), bool), seed)
    return [
        strips(stalks, 0.0012 * level_at(31 * bearing), (1, 1, 0.8, 0), floats(sward.leaf_colour)),
        _leaves(
            joint,
            2.4 * rank + 6 * bearing[own],
            0.045 + 0.045 * big,
            0.3 - 0.7 * droop,
            roll - 0.5,
            0.2 + 0 * big,
            green,
        ),
    ]


def dead_leaves(sward: SwardParameters, feet: Floats, seed: int) -> Shapes:
    size, bearing, pitch, roll, curl, rot, depth = draws_for(seed, "dead leaves", len(feet), 7)
    colour = leaf_colours(sward, np.ones(len(feet), bool), seed) * (0.3 + 1.1 * rot[:, None] ** 1.5)
    joint = feet + np.outer(0.006 + sward.tallest * depth**3, UP)
    length = 0.06 + 0.045 * size
    return _leaves(
        joint,
        2 * np.pi * bearing,
        length,
        0.55 * pitch - 0.2,
        1.2 * roll - 0.6,
        1.1 * curl - 0.35,
        colour,
    )


def moss(sward: SwardParameters, feet: Floats, seed: int) -> Shapes:
    """A cushion of short fronds."""
    size, bearing, lean = draws_for(seed, "moss", len(feet), 3)
    rise = np.exp(-np.square(feet / 0.07).sum(axis=1))
    start = feet + np.outer(0.5 * sward.tallest * rise, UP)
    length = sward.tallest * (0.4 + 0.5 * size)
    lines = arcs(start, length, 2 * np.pi * bearing, np.outer(0.5 + lean, (1, 1)), 2)
    green = leaf_colours(sward, lean > 1 - sward.dryness, seed)[:, None] * [[0.55], [1.45]]
    return strips(lines, 0.006 * level_at(2 * np.pi * bearing + np.pi / 2), (1, 0), green)


def sticks(feet: Floats, seed: int) -> Shapes:
    size, bearing, tone, *bends = draws_for(seed, "sticks", len(feet), 6)
    heading = 2 * np.pi * bearing[:, None] + 0.7 * np.cumsum(bends, axis=0).T
    steps = level_at(heading) * (0.02 + 0.13 * size**3)[:, None, None]
    lines = feet[:, None] + 0.022 * UP + np.pad(steps, ((0, 0), (1, 0), (0, 0))).cumsum(axis=1)
    across = unit(np.cross(steps[:, 1], UP) + 0.05 * UP) * (0.0015 + 0.004 * size**3)[:, None]
    return strips(lines, across, (1, 1, 0.8, 0), floats(np.outer(0.6 + 2 * tone, _STICK)[:, None]))


def _leaves(
    joint: Floats,
    bearing: Floats,
    length: Floats,
    pitch: Floats,
    roll: Floats,
    fold: Floats,
    colour: Floats,
) -> Shapes:
    ahead = unit(level_at(bearing) + np.outer(pitch, UP))
    left = unit(level_at(bearing + np.pi / 2) + np.outer(roll, UP))
    rise = np.outer(fold, np.abs(_LEAF[:, 1]) + 0.5 * (_LEAF[:, 0] - 0.5) ** 2)[..., None] * UP
    blade = _LEAF @ np.stack([ahead, left], axis=1) + rise
    vertices = joint[:, None] + length[:, None, None] * blade
    vertices[..., 2] = np.abs(vertices[..., 2])
    return copies(vertices, _FAN, floats(np.minimum(colour, 1)[:, None]))
