"""Height, crown width, age and trunk diameter, each filled in from those that the user gave.

The power laws are scaled to pass through the species' one full-grown tree. With age left free they
give diameter ∝ height^1.35, between geometric similarity (1) and elastic similarity (1.5).
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...base.errors import PlantSimError
from .parameters import Stature, TreeParameters

SMALLEST = 0.1  # m, of a height or a width
AGE_EXPONENT = 1.5  # age ∝ height^1.5: growth in height slows
OVERGROWTH = 0.5  # the share by which the very oldest trees exceed the mature height
OLD = 1.5  # mature ages
LEAST_LEFT = 0.02  # of that share, at the greatest age that a height implies


class Size(NamedTuple):
    height: float  # m
    width: float  # m
    age: float  # years
    diameter: float  # m at breast height
    maturity: float  # age over the species' mature age


def size_of(tree: TreeParameters) -> Size:
    for name, value in (("height", tree.height), ("crown_width", tree.crown_width)):
        if 0 < value < SMALLEST:
            raise PlantSimError(
                f"{name} must be 0 (automatic) or at least {SMALLEST} m, not {value}"
            )
    stature = tree.stature
    if not tree.height:
        size = size_at(stature, tree.age or stature.mature_age, tree.crown_width)
        return size if size.height >= SMALLEST else _sized(stature, SMALLEST, size.age, size.width)
    age = tree.age or age_at(stature, tree.height)
    return _sized(stature, tree.height, age, tree.crown_width)


def size_at(stature: Stature, age: float, width: float = 0) -> Size:
    """That of the species at an age."""
    return _sized(
        stature, stature.mature_height * _height_share(_maturity(stature, age)), age, width
    )


def age_at(stature: Stature, height: float) -> float:
    """The age of the species at a height. One that it never reaches counts as very old."""
    share = height / stature.mature_height
    maturity = share**AGE_EXPONENT
    if share > 1:
        left = max(1 - (share - 1) / OVERGROWTH, LEAST_LEFT)
        maturity = 1 - AGE_EXPONENT * OVERGROWTH * math.log(left)
    grown = maturity * _grown(stature, stature.mature_age)
    return float((grown + math.sqrt(grown**2 + 4 * grown * stature.establishment)) / 2)


def _sized(stature: Stature, height: float, age: float, width: float) -> Size:
    maturity, height_ratio = _maturity(stature, age), height / stature.mature_height
    usual_width = height * stature.crown_spread * min(max(maturity, 0.05), 2.5) ** 0.17
    usual_width /= max(height_ratio, 0.15) ** stature.early_spread
    usual_width /= max(height_ratio, 1) ** 0.45  # The tallest trees spread less.
    width = width or max(usual_width, SMALLEST)
    rings = maturity / max(maturity / OLD, 1) ** stature.senescence
    thickened = (rings**0.5 * height_ratio**0.6) ** stature.thickening
    diameter = stature.mature_diameter * thickened * (width / max(usual_width, 1e-9)) ** 0.4
    diameter = min(max(diameter, height / 300), height / 4)
    return Size(height, width, age, diameter, maturity)


def _grown(stature: Stature, age: float) -> float:
    """Years of full growth. A seedling's first years count for less."""
    return age * age / (age + stature.establishment) if age else 0.0


def _maturity(stature: Stature, age: float) -> float:
    return _grown(stature, age) / _grown(stature, stature.mature_age)


def breast_height(height: float) -> float:
    """Where the diameter is measured: at 1.3 m, or lower on a tree too small for that."""
    return min(1.3, height / 6)


def _height_share(maturity: float) -> float:
    """Height as a share of the mature height."""
    if maturity <= 1:
        return float(maturity ** (1 / AGE_EXPONENT))
    return 1 + OVERGROWTH * -math.expm1((1 - maturity) / (AGE_EXPONENT * OVERGROWTH))
