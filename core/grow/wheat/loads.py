"""The stiffness, mass and drag of blades and ears."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, floats
from .blades import SEGMENTS
from .cultivar import Cultivar

_BLADE_MASS = (0.05, 0.19)  # kg/m², dead and green
_BLADE_BEAM = 0.05  # radius of the round beam that bends like a blade, in blade widths
_EAR_MASS = ((100, 340, 750, 1000), (0.008, 0.014, 0.036, 0.024))  # °Cd after the flag, and kg/m


def midrib_radius(width: Floats) -> Floats:
    """(blades, nodes) m. A blade is stiffest where its fold is deepest, at the collar."""
    return floats(np.outer(_BLADE_BEAM * width, np.linspace(1, 0.4, SEGMENTS + 1)))


def blade_mass(
    length: Floats, width: Floats, area: Floats, green: Floats, density: float
) -> Floats:
    """kg beyond that of the midrib's beam."""
    beam = np.pi * (midrib_radius(width) ** 2).mean(axis=1) * length * density
    return floats(np.maximum(area * np.interp(green, (0, 1), _BLADE_MASS) - beam, 0))


def ear_loads(
    cultivar: Cultivar, since_flag: ArrayLike, length: Floats, scale: Floats
) -> tuple[Floats, Floats]:
    """m² that the wind meets, awns included, and kg."""
    area = length * cultivar.ear_width * scale * (1 + 6 * cultivar.awn_length)
    return area, floats(length * np.interp(floats(since_flag), *_EAR_MASS) * scale**2)
