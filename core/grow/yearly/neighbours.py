"""Other plants near a tree, as crowns that shade it and take their share of the room.

A recipe keeps them as spells: from one age of the tree to another, each grows from one size to
another. So a tree that grew in company can be grown again alone.
"""

from __future__ import annotations

import json
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, floats
from ...base.attachments import Text
from ...base.errors import PlantSimError
from .light import Grid
from .outline import DIRECTIONS, Outline

LEAF_DENSITY = 0.5  # m² in each m³ of a neighbour's crown
MOST_NEIGHBOURS = 24  # in a spell
_STEPS = np.linspace(0.1, 1, 10)


class Spell(NamedTuple):
    ages: Floats  # (times,) of the tree, rising
    # (times, neighbours, 5) m in the tree's frame: a crown's centre, its radius and half its depth
    crowns: Floats


def packed(spells: list[Spell]) -> Text | None:
    least = [-np.inf] * 3 + [1e-3] * 2
    data = [[ages.tolist(), crowns.round(3).clip(least).tolist()] for ages, crowns in spells]
    is_alone = not any(each.crowns.size for each in spells)
    return None if is_alone else Text("neighbours", json.dumps(data))


def unpacked(stored: Text | None) -> list[Spell]:
    try:
        pairs = json.loads(stored.body) if stored else []
        spells = [Spell(floats(a), floats(c).reshape(len(a), -1, 5)) for a, c in pairs]
        for ages, crowns in spells:
            sized = (crowns[..., 3:] > 0).all() and crowns.shape[1] <= MOST_NEIGHBOURS
            if not (sized and ages.ndim == 1 and np.isfinite(crowns.sum() + ages.sum())):
                raise ValueError("a crown has no size")
    except (ValueError, TypeError, RecursionError) as error:
        raise PlantSimError(f"the tree's stored neighbours are damaged: {error}") from error
    return spells


def crowns_at(spells: list[Spell], age: float) -> Floats:
    """(neighbours, 5) in the latest spell that has begun."""
    begun = [each for each in spells if each.ages[0] <= age + 1e-6]
    if not begun:
        return np.zeros((0, 5))
    ages, crowns = begun[-1]
    columns = crowns.reshape(len(ages), -1).T
    return floats([np.interp(age, ages, column) for column in columns]).reshape(-1, 5)


def shared(room: Outline, crowns: Floats) -> Outline:
    """The room up to where a point lies deeper in a neighbour's crown than in the tree's own."""
    rays = DIRECTIONS * room.radius[..., None] * room.half
    offsets = rays[:, :, None] * _STEPS[:, None]
    own = np.linalg.norm(offsets / room.half, axis=-1)
    taken = _depth(room.centre + offsets, crowns) < np.minimum(own, 1.7)
    free = np.where(taken.any(axis=2), _STEPS[taken.argmax(axis=2)] - 0.05, 1)
    return room._replace(radius=floats(room.radius * free))


def shade(grid: Grid, room: Outline, crowns: Floats) -> None:
    centres = grid.centres()
    own = np.linalg.norm((centres - room.centre) / room.half, axis=-1)
    grid.leaf[_depth(centres, crowns) < np.minimum(own, 1)] += LEAF_DENSITY * grid.cell**3


def _depth(points: Floats, crowns: Floats) -> Floats:
    """0 at the centre of the nearest crown, and 1 on its surface."""
    squared = (np.square((points - c[:3]) / c[[3, 3, 4]]).sum(axis=-1) for c in crowns)
    return floats(np.sqrt(np.min(list(squared), axis=0)))
