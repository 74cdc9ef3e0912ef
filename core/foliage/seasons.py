"""A leaf through the seasons: its size, its colour and whether it has fallen."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints
from ..base.randomness import uniform
from .parameters import Foliage

SUMMER = 0.4


def season_of(foliage: Foliage) -> float:
    return SUMMER if foliage.evergreen else foliage.season


def unfolded(foliage: Foliage) -> float:
    """A leaf's length as a share of its full length."""
    return float(np.interp(season_of(foliage), [0, 0.1, 0.22], [0.3, 0.72, 1]))


def hanging(foliage: Foliage) -> float:
    """The share of the leaves that have not fallen."""
    return float(np.interp(season_of(foliage), [0.78, 0.88, 0.98], [1, 0.6, 0]))


def still_hanging(foliage: Foliage, count: int, variant: int) -> Ints:
    """Which of a shoot's `count` leaves have not fallen."""
    order = np.argsort(uniform(variant, "leaf fall", np.arange(count)))
    return ints(order[: round(count * hanging(foliage))])


def leaf_colours(foliage: Foliage, lead: Floats) -> Floats:
    """(leaves, 3) for leaves that run ahead of the season by `lead`, about -1 to 1."""
    season = season_of(foliage)
    turning = np.interp(season, [0.5, 0.68], [0.02, 0.11]) * 2 * foliage.colour_variation
    stops = (0.08, 0.32, 0.6, 0.77, 0.93)
    summer = foliage.leaf_colour
    colours = floats(
        [foliage.spring_colour, summer, summer, foliage.autumn_colour, foliage.late_colour]
    )
    own = season + turning * lead
    return floats(np.stack([np.interp(own, stops, part) for part in colours.T], axis=1))


def withered(foliage: Foliage, dryness: Floats) -> Floats:
    """(shoots, 3) the tint that takes a summer leaf so far toward its late colour."""
    late = np.divide(foliage.late_colour, np.maximum(foliage.leaf_colour, 0.01))
    return floats(1 + dryness[:, None] * (late - 1))
