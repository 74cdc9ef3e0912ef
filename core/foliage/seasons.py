"""A leaf through the seasons: its size, its colour and whether it has fallen."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, floats
from ..base.randomness import uniform
from ..plant import phenology
from ..plant.organs import Shapes
from ..plant.phenology import Year
from .parameters import FALL, Foliage

SUMMER = 0.4
_UNFOLDING = (0.0, 0.22, 0.3)  # the seasons from bud burst to a full leaf, and its size at first


def season_of(foliage: Foliage) -> float:
    return SUMMER if foliage.evergreen else foliage.season


def unfolded(foliage: Foliage) -> float:
    """A leaf's length as a share of its full length."""
    return phenology.unfolded(season_of(foliage), *_UNFOLDING).item()


def hanging(foliage: Foliage) -> float:
    """The share of the leaves that have not fallen."""
    return 1 - float(np.interp(season_of(foliage), *FALL))


def leaves_through(
    foliage: Foliage, shape: Shapes, joint: Floats, lead: Floats, variant: int
) -> Year:
    """The year of a shape's leaves, whose colours are factors on the species'.

    Each leaf has a `joint`, and runs ahead of the season by a `lead` from about -1 to 1.
    """
    leaf, count = np.maximum(shape.part - 1, 0), len(joint)
    rank = np.argsort(np.argsort(uniform(variant, "leaf fall", np.arange(count))))
    falls = np.interp((rank + 0.5) / count, *FALL[::-1])
    colours = np.minimum(_palette(foliage) * shape.colour[:, None], 1)
    year = Year.lasting(shape)._replace(joint=joint[leaf], colours=floats(colours))
    if foliage.evergreen:
        return year
    return year._replace(
        span=floats(np.c_[np.tile(_UNFOLDING[:2], (count, 1)), falls][leaf]),
        least=np.full(len(leaf), _UNFOLDING[2]),
        lead=2 * foliage.colour_variation * lead[leaf],
    )


def leaf_colours(foliage: Foliage, lead: Floats) -> Floats:
    """(leaves, 3) in the foliage's season."""
    scatter = np.interp(foliage.season, *phenology.SCATTER) * 2 * foliage.colour_variation
    return phenology.coloured(_palette(foliage), foliage.season + scatter * lead)


def _palette(foliage: Foliage) -> Floats:
    summer = foliage.leaf_colour
    turning = foliage.spring_colour, summer, foliage.autumn_colour, foliage.late_colour
    return floats([summer] * 4 if foliage.evergreen else turning)


def withered(foliage: Foliage, dryness: Floats) -> Floats:
    """(shoots, 3) the tint that takes a summer leaf so far toward its late colour."""
    late = np.divide(foliage.late_colour, np.maximum(foliage.leaf_colour, 0.01))
    return floats(1 + dryness[:, None] * (late - 1))
