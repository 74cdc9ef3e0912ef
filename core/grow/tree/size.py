"""Height, crown width, age and trunk diameter, each filled in from those that the user gave.

The power laws are scaled to pass through the species' one full-grown tree. With age left free they
give diameter ∝ height^1.35, between geometric similarity (1) and elastic similarity (1.5).
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...base.errors import PlantSimError
from .parameters import TreeParameters

SMALLEST = 0.1  # m, of a height or a width
AGE_EXPONENT = 1.5  # age ∝ height^1.5: growth in height slows
OVERGROWTH = 0.5  # the share by which the very oldest trees exceed the mature height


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
    maturity = tree.age / stature.mature_age
    height = tree.height or max(stature.mature_height * _height_share(maturity or 1), SMALLEST)
    height_ratio = height / stature.mature_height
    maturity = maturity or height_ratio**AGE_EXPONENT
    usual_width = height * stature.crown_spread * min(max(maturity, 0.05), 2.5) ** 0.17
    usual_width /= max(height_ratio, 0.15) ** stature.early_spread
    usual_width /= max(height_ratio, 1) ** 0.45  # The tallest trees spread less.
    width = tree.crown_width or max(usual_width, SMALLEST)
    thickened = (maturity**0.5 * height_ratio**0.6) ** stature.thickening
    diameter = stature.mature_diameter * thickened * (width / usual_width) ** 0.4
    diameter = min(max(diameter, height / 300), height / 4)
    return Size(height, width, maturity * stature.mature_age, diameter, maturity)


def breast_height(height: float) -> float:
    """Where the diameter is measured: at 1.3 m, or lower on a tree too small for that."""
    return min(1.3, height / 6)


def _height_share(maturity: float) -> float:
    """Height as a share of the mature height."""
    if maturity <= 1:
        return float(maturity ** (1 / AGE_EXPONENT))
    return 1 + OVERGROWTH * -math.expm1((1 - maturity) / (AGE_EXPONENT * OVERGROWTH))
