"""Broad-leaved weeds of cereal fields, as far as they can be told apart from above."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, floats
from ...base.randomness import normal, uniform
from ...plant.organs import Shapes
from .strips import arcs, strips


class _Habit(NamedTuple):
    stems: int
    rise: float  # rad, of a stem's tip
    nodes: int
    leaves: int  # at a node
    leaf_length: float  # of the stem's
    outline: tuple[float, ...]  # half widths from stalk to tip, in leaf lengths
    colour: tuple[float, float, float]


_HABITS = (
    # Cleavers: whorls of narrow leaves on sprawling stems.
    _Habit(4, 0.7, 5, 7, 0.15, (0.02, 0.05, 0.08, 0.11, 0.12, 0.09, 0), (0.1, 0.2, 0.03)),
    # Chickweed: pairs of oval leaves, in a mat.
    _Habit(7, 0.35, 5, 2, 0.17, (0.02, 0.03, 0.22, 0.31, 0.29, 0.17, 0), (0.11, 0.22, 0.04)),
    # Sow thistle: a tuft of long, toothed leaves.
    _Habit(
        1,
        1.5,
        6,
        3,
        0.5,
        (0.02, 0.03, 0.08, 0.06, 0.13, 0.1, 0.16, 0.12, 0.1, 0),
        (0.08, 0.18, 0.03),
    ),
)


def weeds(foot: Floats, size: float, seed: int) -> list[Shapes]:
    """One on each foot (n, 3), with stems about `size` metres long."""
    kinds = len(_HABITS)
    return [
        shapes
        for number, habit in enumerate(_HABITS)
        for shapes in _of_habit(foot[(number + seed) % kinds :: kinds], habit, size, seed + number)
    ]


def _of_habit(foot: Floats, habit: _Habit, size: float, seed: int) -> tuple[Shapes, Shapes]:
    """Their stems, and their leaves."""
    plant, own = np.divmod(np.arange(len(foot) * habit.stems), habit.stems)
    length = size * np.exp(
        0.35 * normal(seed, "weed", plant) + 0.25 * normal(seed, "stem", plant, own)
    )
    heading = 2.4 * own + 2 * np.pi * uniform(seed, "weed turn", plant)
    rise = np.minimum(habit.rise * (0.6 + 0.8 * uniform(seed, "stem rise", plant, own)), 1.5)
    pitch, curl = (rise**2 / 1.5, rise), normal(seed, "stem curl", plant, own) * 0.6
    colour = floats(habit.colour) * np.exp(
        0.15 * normal(seed, "weed colour", plant[:, None], np.arange(3))
    )
    rows = habit.nodes + 1
    girth = np.outer(0.0004 + 0.003 * length, np.ones(rows))
    stalks = strips(
        foot[plant],
        heading=heading,
        curl=curl,
        pitch=pitch,
        length=length,
        half_width=girth,
        colour=colour,
    )

    turn = heading[:, None] + np.outer(curl, np.linspace(0, 1, rows))
    nodes = arcs(foot[plant], turn, pitch, length, rows)[:, 1:]
    stem, node, leaf = np.indices((len(plant), habit.nodes, habit.leaves)).reshape(3, -1)
    spin, stretch, droop, shade = normal(seed, "leaf", np.arange(4)[:, None], stem, node, leaf)
    youth = node / (habit.nodes - 1)
    # Leaves stop growing long before stems do.
    blade = habit.leaf_length * np.sqrt(length[stem] * np.minimum(length[stem], 0.1))
    blade *= (1.1 - 0.55 * youth**2) * np.exp(0.15 * stretch)
    leaves = strips(
        nodes[stem, node],
        heading=heading[stem] + 1.7 * (node + 1) + 2 * np.pi * leaf / habit.leaves + 0.2 * spin,
        curl=0.25 * spin,
        pitch=(0.4 + 0.4 * youth + 0.2 * droop, 0.2 * droop - 0.3),
        length=blade,
        half_width=np.outer(blade, habit.outline),
        colour=floats(colour[stem] * (np.exp(0.12 * shade) * (0.85 + 0.5 * youth))[:, None]),
    )
    return stalks, leaves
