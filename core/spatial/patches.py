"""Smooth random fields on the ground, as sums of a few plane waves."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..base.arrays import Floats, floats
from ..base.kernels import formula
from ..base.randomness import uniform

_RIPPLES = 7  # Fewer would show as stripes.


def ripples(seed: int, purpose: str, size: float) -> Floats:
    """(n, 3) wavevectors and phases of a smooth random field with patches `size` metres across."""
    index = np.arange(_RIPPLES)
    heading, octave, phase = uniform(seed, purpose, np.arange(3)[:, None], index)
    angle = np.pi * (index + heading) / _RIPPLES
    wavenumber = np.pi / size * 3.0 ** (2 * octave - 1)
    return floats(
        np.column_stack([wavenumber * np.cos(angle), wavenumber * np.sin(angle), 2 * np.pi * phase])
    )


@formula
def patches(waves: Floats, x: Any, y: Any) -> Any:
    """The field that `ripples` describes, with mean 0 and standard deviation 1."""
    total = 0.0 * x
    for wave in range(len(waves)):
        total = total + np.sin(waves[wave, 0] * x + waves[wave, 1] * y + waves[wave, 2])
    return total * np.sqrt(2 / len(waves))
