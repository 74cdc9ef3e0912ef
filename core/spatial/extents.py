"""How much ground a set of points covers."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats


def mean_width(points: Floats) -> float:
    """m that points span, as the mean of X and Y."""
    return float((np.ptp(points[:, 0]) + np.ptp(points[:, 1])) / 2)


def ground_area(points: Floats) -> float:
    """m² under a crown's points, from its radius in sixteen sectors, as foresters measure it."""
    x, y = (part - (part.min() + part.max()) / 2 for part in points.T[:2])
    sector = (np.arctan2(y, x) * 8 / np.pi + 16).astype(np.int64) & 15
    squared = np.zeros(16)
    np.maximum.at(squared, sector, x * x + y * y)
    return float(np.pi * squared.mean())
