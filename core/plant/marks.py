"""What a tree's past has left on its surface. Only the bark's mesh keeps it."""

from __future__ import annotations

from typing import NamedTuple

from ..base.arrays import Floats, Ints


class Scars(NamedTuple):
    """One row for each limb that was lost."""

    place: Floats
    aim: Floats  # (scars, 3) the way that the limb grew
    radius: Floats  # m, the limb's
    cover: Floats  # m of wood that the bearer has laid down since


class Roots(NamedTuple):
    """Those that show above the ground. They bear no load, and never move."""

    node: Ints  # (roots,) that each leaves
    position: Floats  # (roots, points, 3) m
    radius: Floats  # (roots, points) m
