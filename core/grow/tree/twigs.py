"""The last order of wood: short twigs in a spiral along the thin branches.

Colonization could grow these too, but from many more points, and at random where real twigs follow
a regular phyllotaxis.
"""

from __future__ import annotations

import math

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, owners, starts, unit
from ...base.randomness import normal, uniform
from ...plant.subtrees import path_sum, subtree_sum
from ..colonization.growth import NodeGraph
from .parameters import Branching

MOST_TIPS = 9  # Wood that carries more tips than this is too old to bear twigs.
MOST_SEGMENTS = 4
SHORT_TWIG = 0.2  # m


def with_twigs(wood: NodeGraph, habit: Branching, length: float, seed: int) -> tuple[Floats, Ints]:
    """Positions and parents of the wood, with a twig of about `length` m on each free bud."""
    tips = subtree_sum(wood.parent, wood.successor < 0)
    chance = uniform(seed, "twig", np.arange(len(tips))) * MOST_TIPS + 1
    # A sapling's twigs would look like thorns, so the shorter they are the fewer grow.
    grows = uniform(seed, "twig grows", np.arange(len(tips))) < (length / SHORT_TWIG) ** 2
    bearer = np.flatnonzero(grows & (wood.buds > 0) & (tips <= chance) & (wood.parent >= 0))
    if not len(bearer):
        return wood.position, wood.parent

    ahead = wood.heading[bearer]
    left = unit(np.cross([0.01, 0.02, 1], ahead))
    number = path_sum(wood.parent, np.ones(len(tips)))[bearer]
    draws = normal(seed, "twig pose", bearer[:, None], np.arange(6))
    turn = (2 * np.pi * 0.382 * number + 0.3 * draws[:, 0])[:, None]
    aside = unit(np.cos(turn) * left + 0.6 * np.sin(turn) * np.cross(ahead, left))
    angle = math.radians(habit.twig_angle) * (1 + 0.15 * draws[:, 1:2])
    angle *= np.where(wood.successor[bearer, None] < 0, 0.3, 1)
    heading = np.cos(angle) * ahead + np.sin(angle) * aside
    reach = length * np.exp(0.35 * draws[:, 2])

    segments = np.clip(np.round(reach / 0.22), 2, MOST_SEGMENTS).astype(np.int32)
    start = starts(segments)
    twig = owners(start)
    step = np.arange(len(twig)) - start[twig] + 1
    along = (step / segments[twig])[:, None]
    bow = (0.08 + 0.2 * (1 - habit.smoothness)) * draws[twig, 3:]
    offset = reach[twig, None] * along * unit(heading[twig] + bow * along)
    parent = np.where(step == 1, bearer[twig], len(tips) + np.arange(len(twig)) - 1)
    position = wood.position[bearer[twig]] + offset
    return floats(np.concatenate([wood.position, position])), ints(np.append(wood.parent, parent))
