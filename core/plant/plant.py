"""The Plant. One may hold many individuals: a wheat plot is a single Plant with many roots."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .organs import Organs, Shapes
from .properties import Finish, Leeway, Material
from .skeleton import Skeleton, require


@dataclass(frozen=True, eq=False)
class Plant:
    skeleton: Skeleton
    shapes: Shapes = field(default_factory=Shapes.none)
    organs: Organs = field(default_factory=lambda: Organs.of(0))
    material: Material = field(default_factory=Material)
    leeway: Leeway = field(default_factory=Leeway)
    finishes: tuple[Finish, ...] = (Finish(),)  # bark, if there is any, takes the first
    fused_below: float = 0.0  # m. Under this height the organs of one individual grow together.

    @property
    def first_organ_id(self) -> int:
        """The `organ_id` of the first organ. If there is bark, the branches come before it."""
        return len(self.skeleton.woody) if self.skeleton.woody.any() else 0

    def __post_init__(self) -> None:
        shapes, organs = self.shapes, self.organs
        shapes.validate()
        require(((organs.shape >= 0) & (organs.shape < len(shapes))).all(), "a shape is missing")
        require((organs.bearer < len(organs)).all(), "an organ's bearer is missing")
        require((organs.branch < len(self.skeleton.woody)).all(), "an organ's midrib is missing")
        require((shapes.finish < len(self.finishes)).all(), "a finish is missing")
        placed = np.isfinite(organs.origin).all() and np.isfinite(organs.rotation).all()
        require(placed and (organs.scale > 0).all(), "an organ's transform is not finite")
        if len(organs):
            reach = shapes.reach()[organs.shape]
            inside = (organs.place >= 0) & (organs.place + reach <= len(self.skeleton) - 1)
            require(inside.all() and (shapes.along >= 0).all(), "an organ lies off the skeleton")
