"""The turtle's output: a skeleton and its leaf sites."""

from __future__ import annotations

from dataclasses import dataclass

from ...base.arrays import Floats
from ...plant.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Drawing:
    """A plant in the grammar's own units, growing up +Z from roots at height 0."""

    skeleton: Skeleton  # its branches are botanical axes: what continues outside the brackets
    has_widths: bool  # otherwise the skeleton's radii are placeholders
    leaf_place: Floats  # (sites,) on the skeleton, where the grammar asked for foliage
    leaf_rotation: Floats  # (sites, 3, 3) with columns heading, left, up: an organ's X, Y, Z
    leaf_scale: Floats  # (sites,) multiplies the natural size of a shoot
    leaf_dryness: Floats  # (sites,) from 0 for a living shoot to 1 for a withered one
    iterations: int = 0  # that were taken
    turn_angle: float = 0.0  # degrees, of turns written without one
