"""The Plant. One may hold many individuals: a wheat plot is a single Plant with many roots."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Flags, Floats, Ints, ints
from .marks import Roots, Scars
from .organs import Organs, Shapes
from .phenology import Year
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
    kept_ids: Ints | None = None  # each organ's `organ_id`, once there are gaps in them
    year: Year | None = None  # its shapes in all seasons, if they change. It is not stored.
    season: float = 0.4  # of that year, which its shapes show
    history: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # what growing on needs
    # (n, 2) the slot of each drawn limb, and the id of its first node
    drawn: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int32))
    # (n, 2) the id of each node that pruning has left as an end, and the share of its segment
    sawn: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    found: Mapping[str, float] = field(default_factory=dict)  # for the report. It is not stored.
    is_supported: bool = False  # Its wood is held by a wall or the like, and does not sway.
    scars: Scars | None = None
    roots: Roots | None = None

    @cached_property
    def organ_id(self) -> Ints:
        """(organs,) They are numbered after any branches of wood, and keep their ids for life."""
        if self.kept_ids is not None:
            return self.kept_ids
        first = self.skeleton.branch_ids_used if self.skeleton.is_wood.any() else 0
        return ints(first + np.arange(len(self.organs)))

    @property
    def is_drawn(self) -> Flags:
        """(nodes,)"""
        first = int(self.drawn[:, 1].min(initial=self.skeleton.node_ids_used))
        return self.skeleton.node_id >= first

    @property
    def id_count(self) -> int:
        """One more than the highest `organ_id`, of wood or of any other organ."""
        wood = self.skeleton.branch_id[self.skeleton.is_wood]
        return int(max(wood.max(initial=-1), self.organ_id.max(initial=-1))) + 1

    def __post_init__(self) -> None:
        shapes, organs = self.shapes, self.organs
        shapes.validate()
        ids = self.organ_id
        require(len(ids) == len(organs) and (ids >= 0).all(), "ids do not match its organs")
        require(((organs.shape >= 0) & (organs.shape < len(shapes))).all(), "a shape is missing")
        require(
            ((organs.bearer >= -1) & (organs.bearer < len(organs))).all(),
            "an organ's bearer is missing",
        )
        require(
            ((organs.branch >= -1) & (organs.branch < self.skeleton.branches)).all(),
            "an organ's midrib is missing",
        )
        require((shapes.slot < len(self.surface_materials)).all(), "a material is missing")
        placed = np.isfinite(organs.origin).all() and np.isfinite(organs.rotation).all()
        require(placed and (organs.scale > 0).all(), "an organ's transform is not finite")
        if len(organs):
            reach = shapes.reach()[organs.shape]
            inside = (organs.place >= 0) & (organs.place + reach <= len(self.skeleton) - 1)
            require(inside.all() and (shapes.along >= 0).all(), "an organ lies off the skeleton")
