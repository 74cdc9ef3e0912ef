"""Points gathered into cells, so that work follows a plant's size and not its number of nodes."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, Ints, ints


def cells_of(points: Floats, size: ArrayLike, *kinds: Ints) -> Ints:
    """Numbers the occupied cubes from 0. Points of different `kinds` never share a cell."""
    corner = np.floor(points / np.reshape(size, (-1, 1))).astype(np.int64)
    cell = np.zeros(len(points), np.int64)
    for column in (*kinds, *corner.T):
        rank = np.unique(column, return_inverse=True)[1]
        cell = np.unique(cell * len(points) + rank, return_inverse=True)[1]
    return ints(cell)
