"""New colours for foliage as it stands, which the user may have remodelled or painted.

Each vertex keeps the ratio in which it differs from the colour that it was given.
"""

from __future__ import annotations

import numpy as np

from ..base.arrays import Flags, Floats, floats
from . import seasons
from .fruit import UNRIPE
from .parameters import Foliage

_LEADS = np.linspace(-2, 2, 81)
_DARKEST = 1e-4  # keeps the ratio to black finite


def shoot_recoloured(
    colour: Floats, is_leaf: Flags, is_petal: Flags, old: Foliage, new: Foliage
) -> Floats:
    """(vertices, 3). What is neither leaf nor petal is twig or fruit."""
    was, now = (seasons.leaf_colours(each, _LEADS) + _DARKEST for each in (old, new))
    ratios = np.log((colour[is_leaf, None] + _DARKEST) / was)
    lead = (ratios.var(axis=2) + 0.2 * ratios.mean(axis=2) ** 2).argmin(axis=1)
    scatter = ratios[np.arange(len(lead)), lead] * _variation(old, new)

    ripening = floats(old.fruit_colour) - UNRIPE
    blush = (colour - UNRIPE) @ ripening / (ripening @ ripening + 1e-12)
    is_fruit = np.abs(UNRIPE + np.outer(blush, ripening) - colour).max(axis=1) < 1e-3
    fruit = UNRIPE + np.outer(blush, floats(new.fruit_colour) - UNRIPE)
    changed = np.where(is_fruit[:, None], fruit, _scaled(colour, old.twig_colour, new.twig_colour))
    changed[is_petal] = _scaled(colour[is_petal], old.blossom_colour, new.blossom_colour)
    changed[is_leaf] = now[lead] * np.exp(scatter) - _DARKEST
    return floats(changed.clip(0, 1))


def tints_recoloured(tint: Floats, dryness: Floats, old: Foliage, new: Foliage) -> Floats:
    """(shoots, 3)"""
    own = (tint + _DARKEST) / (seasons.withered(old, dryness) + _DARKEST)
    return floats(own ** _variation(old, new) * seasons.withered(new, dryness))


def _variation(old: Foliage, new: Foliage) -> float:
    return new.colour_variation / old.colour_variation if old.colour_variation else 1.0


def _scaled(colour: Floats, old: tuple[float, ...], new: tuple[float, ...]) -> Floats:
    return floats((colour + _DARKEST) * (floats(new) / (floats(old) + _DARKEST)))
