"""How closely a simulation is baked."""

from __future__ import annotations

from dataclasses import dataclass

from ...base.parameters import Group, integer, number


@dataclass(frozen=True)
class BakeParameters(Group):
    bake_tolerance: float = number(
        0.03,
        "Tolerance",
        "Quality: a body gets shape keys until its RMS error is under this share of its bending",
        (0.002, 0.5),
    )
    bake_keys: int = integer(
        64, "Most Keys", "The most shape keys for one body, whatever error remains", (4, 400)
    )
