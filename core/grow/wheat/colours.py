"""The colours that wheat passes through, as linear RGB reflectance."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Singles, floats, singles

GREEN_UNTIL = 0.5  # Tissue that has faded less than this counts as green.

# Fading: -1 just expanded, 0 mature, 0.5 yellow, 1 dead, 3 long dead.
_FADING = (-1.0, 0.0, 0.3, 0.55, 1.0, 3.0)
BLADE = (
    (0.105, 0.215, 0.030),
    (0.052, 0.135, 0.030),
    (0.170, 0.240, 0.030),
    (0.400, 0.330, 0.050),
    (0.340, 0.235, 0.095),
    (0.270, 0.195, 0.110),
)
STALK = (
    (0.160, 0.260, 0.055),
    (0.095, 0.185, 0.052),
    (0.240, 0.310, 0.070),
    (0.500, 0.420, 0.090),
    (0.520, 0.385, 0.135),
    (0.440, 0.335, 0.160),
)
EAR = (
    (0.220, 0.320, 0.065),
    (0.175, 0.265, 0.062),
    (0.310, 0.360, 0.085),
    (0.500, 0.420, 0.110),
    (0.470, 0.325, 0.125),
    (0.420, 0.295, 0.135),
)
COLLAR = (0.36, 0.42, 0.17)
WEATHERING = (0.45, 0.38, 0.32)  # multiplies dead tissue at nodes and near the soil
ANTHER = (0.75, 0.68, 0.25)


def faded(ramp: ArrayLike, fading: ArrayLike) -> Singles:
    """(..., 3) colours of one of the ramps above."""
    channels = [np.interp(floats(fading), _FADING, channel) for channel in floats(ramp).T]
    return singles(np.stack(channels, axis=-1))


def blended(colour: ArrayLike, other: ArrayLike, share: ArrayLike) -> Singles:
    """(..., 3) `colour`, moved by `share` (...) of the way to `other`."""
    first = singles(colour)
    return singles(first + singles(share)[..., None] * (singles(other) - first))
