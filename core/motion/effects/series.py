"""Values for each frame. Past the end, the last value holds."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, floats
from ...base.errors import PlantSimError


def series(values: ArrayLike, name: str, low: float = -np.inf, high: float = np.inf) -> Floats:
    """(frames,) checked values, from a sequence or from one number."""
    given = floats(values)
    if given.ndim != 1 or not len(given) or not np.isfinite(given).all():
        raise PlantSimError(f"{name} needs a finite value for each frame")
    if given.min() < low or given.max() > high:
        raise PlantSimError(f"{name} must lie between {low:g} and {high:g}")
    return given


def held(values: Floats, frame: int) -> float:
    return float(values[min(frame, len(values) - 1)])
