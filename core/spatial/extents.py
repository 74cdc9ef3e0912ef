"""How far a set of points reaches, and how much ground it covers."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, floats

# Toward a cube's 26 faces, edges and corners.
AROUND = floats([each for each in np.ndindex(3, 3, 3) if each != (1, 1, 1)]) - 1


def outermost(points: Floats, directions: Floats = AROUND) -> Floats:
    """(directions, 3) the point that lies farthest in each."""
    return floats(points[(points @ directions.T).argmax(axis=0)])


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
