"""Where a stand's instances are."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats


class Layout(NamedTuple):
    """One row for each instance. Its prototype is scaled, turned about Z, then sheared upright."""

    position: Floats  # (instances, 3) m, on the ground
    prototype: Ints
    turn: Floats  # rad
    scale: Floats  # (instances, 3)
    slope: Floats  # (instances, 2) the rise of the instance's base for each metre along X and Y
    tint: Floats  # (instances, 3) multiplies its colours
    lean: Floats | None = None  # (instances, 2) m that its top stands aside for each metre up

    @classmethod
    def joined(cls, layouts: list[Layout]) -> Layout:
        return cls(*map(np.concatenate, zip(*layouts, strict=True)))


def sunk(position: Floats, depth: Floats) -> Floats:
    """Each a little into the ground. Points in one plane cannot show a scale across it."""
    return floats(position - np.outer(depth, (0, 0, 1)))
