"""The nearest point on a run of segments."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats, Ints, floats, ints
from ..base.kernels import kernel
from ..base.vectors import add_scaled, dot, load, sub


def nearest_segments(
    tails: Floats, heads: Floats, points: Floats, first: ArrayLike, end: ArrayLike
) -> tuple[Ints, Floats]:
    """For each point, the nearest of the segments `first` to `end` - 1, and how far along it."""
    segment = ints(np.full(len(points), first))
    stop, share = ints(np.full(len(points), end)), np.ones(len(points))
    assert ((segment >= 0) & (stop <= len(heads))).all()
    _project(floats(tails), floats(heads), floats(points), stop, segment, share)
    return segment, share


@kernel
def _project(
    tails: Floats, heads: Floats, points: Floats, end: Ints, segment: Ints, share: Floats
) -> None:
    for i in range(len(points)):
        least = np.inf
        for candidate in range(segment[i], end[i]):
            tail = load(tails, candidate)
            run, offset = sub(load(heads, candidate), tail), sub(load(points, i), tail)
            along = min(max(dot(offset, run) / max(dot(run, run), 1e-30), 0.0), 1.0)
            gap = add_scaled(offset, run, -along)
            if dot(gap, gap) < least:
                least, segment[i], share[i] = dot(gap, gap), candidate, along
