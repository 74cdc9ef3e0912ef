"""Lists of moves to try, the smallest first.

A move is a row of five: turn, pitch, twist and slide, each as a share of its joint limit in ±1; and
1 if it is a step from the best pose so far, or 0 if it is measured from the rest pose.

A regular grid spends its trials on near copies of a pose that has just failed. These lists come
from a low-discrepancy sequence, so each trial is unlike the rest, and each round unlike the last.
"""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, floats

STAY = np.zeros((1, 5))
LOCAL_STEP = np.array([0.15, 0.4, 0.4, 0.8, 0])  # the largest local step, as a share of each limit
TURN_STEPS = 45  # either way: 4° apart in a half turn

# The fractional parts of n times these powers fill a four-cube evenly: the base solves x⁵ = x + 1.
_STRIDES = 1.1673039782614187 ** -np.arange(1.0, 5.0)


def turns() -> Floats:
    """Ever larger turns about the stem, to either side, and nothing else."""
    moves = np.zeros((2 * TURN_STEPS, 5))
    moves[:, 0] = np.outer(np.arange(1, TURN_STEPS + 1) / TURN_STEPS, (1, -1)).ravel()
    return moves


def scattered(count: int, batch: int, smallest: float) -> Floats:
    """Moves of all kinds, that grow from the share `smallest` of the joint limits to all."""
    index = batch * 1000 + np.arange(1, count + 1)
    spread = 2 * (index[:, None] * _STRIDES % 1) - 1
    moves = spread * np.minimum(np.linspace(smallest, 1.5, count), 1)[:, None]
    order = np.argsort(np.square(moves[:, :3]).sum(axis=1), kind="stable")
    return floats(np.pad(moves[order], ((0, 0), (0, 1))))


def mixed(count: int, batch: int) -> Floats:
    """Global samples, then local steps: a pose with one conflict is often close to a free one."""
    moves = np.vstack([scattered(count // 2, 2 * batch + k, 0.5) for k in (0, 1)])
    moves[count // 2 :] *= LOCAL_STEP
    moves[count // 2 :, 4] = 1
    return moves


def leans(count: int, batch: int) -> Floats:
    """Tilts on a sunflower spiral, closest near upright. The slide is the size of the tilt."""
    size = ((np.arange(count) + 1 - batch * _STRIDES[0] % 1) / count) ** 1.5
    heading = (np.arange(count) + batch * count) * np.pi * (3 - np.sqrt(5))
    return np.stack(
        [0 * size, size * np.cos(heading), size * np.sin(heading), size, 0 * size], axis=1
    )


def flexes(count: int) -> Floats:
    """(count, 2) ever larger bends and twists of a blade, each in ±1."""
    size = np.sqrt(np.arange(1, count + 1) / count)
    return floats(size[:, None] * np.resize([[1, 0.4], [-1, -0.4], [1, -1], [-1, 1]], (count, 2)))
