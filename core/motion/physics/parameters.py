"""The parameters of a simulation as a whole."""

from __future__ import annotations

from dataclasses import dataclass

from ...base.parameters import Group, integer, number, switch

STRONG_PULL = 3000.0  # N, about what a few people on a rope manage


@dataclass(frozen=True)
class PhysicsParameters(Group):
    snap: bool = switch(
        False, "Snap", "Branches break off where they are bent past their strength", main=True
    )
    strength: float = number(
        60,
        "Strength",
        "Bending stress at which wood snaps. Green wood bears 35 to 75",
        (0.1, 1000),
        "MPa",
        usual=(5, 150),
    )
    friction: float = number(0.7, "Friction", "Of wood on the ground and on other things", (0, 2))
    self_collision: bool = switch(
        True, "Branches Collide", "Branches hit each other, other plants and fallen pieces"
    )
    substeps: int = integer(
        3,
        "Substeps",
        "Solver steps in each 24th of a second. More follow fast hits better; "
        "stiffness does not depend on it",
        (1, 64),
        usual=(2, 12),
    )
