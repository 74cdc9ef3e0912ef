"""The Plant. One may hold many individuals: a wheat plot is a single Plant with many roots."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .organs import Organs, Shapes
from .properties import JointLimits, Material, SurfaceMaterial
from .skeleton import Skeleton, require


@dataclass(frozen=True, eq=False)
class Plant:
    skeleton: Skeleton
    shapes: Shapes = field(default_factory=Shapes.none)
    organs: Organs = field(default_factory=lambda: Organs.of(0))
    material: Material = field(default_factory=Material)
    joint_limits: JointLimits = field(default_factory=JointLimits)
    surface_materials: tuple[SurfaceMaterial, ...] = (
        SurfaceMaterial(),
    )  # bark, if there is any, takes the first
    fused_below: float = 0.0  # m. Under this height the organs of one individual grow together.

    @property
    def first_organ_id(self) -> int:
        """The `organ_id` of the first organ. If there is bark, the branches come before it."""
        return self.skeleton.branches if self.skeleton.is_wood.any() else 0

    def __post_init__(self) -> None:
        shapes, organs = self.shapes, self.organs
        shapes.validate()
        require(((organs.shape >= 0) & (organs.shape < len(shapes))).all(), "a shape is missing")
        require((organs.bearer < len(organs)).all(), "an organ's bearer is missing")
        require((organs.branch < self.skeleton.branches).all(), "an organ's midrib is missing")
        require((shapes.slot < len(self.surface_materials)).all(), "a material is missing")
        placed = np.isfinite(organs.origin).all() and np.isfinite(organs.rotation).all()
        require(placed and (organs.scale > 0).all(), "an organ's transform is not finite")
        if len(organs):
            reach = shapes.reach()[organs.shape]
            inside = (organs.place >= 0) & (organs.place + reach <= len(self.skeleton) - 1)
            require(inside.all() and (shapes.along >= 0).all(), "an organ lies off the skeleton")
