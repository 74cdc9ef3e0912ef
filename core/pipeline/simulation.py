"""What a user may say about each kind of event, and about a simulation from end to end.

An event's parameters are custom properties of its object, under these names, in users' files.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..base.parameters import Group, group, integer, number
from ..encode.takes.parameters import BakeParameters
from ..motion.effects.parameters import HEAVIEST_RAIN, HEAVY_RAIN, FireParameters, RainParameters
from ..motion.physics.parameters import STRONG_PULL, PhysicsParameters

FRAMES = (-1_048_574, 1_048_574)  # Blender's own


def _frame(default: int, label: str, help: str) -> Any:
    return integer(default, label, help, FRAMES, usual=(1, 1000))


@dataclass(frozen=True)
class CutEvent(Group):
    frame: int = _frame(12, "Frame", "When the wood that passes through this surface is cut")


@dataclass(frozen=True)
class TugEvent(Group):
    start_frame: int = _frame(1, "Grab", "When it takes hold of the thickest wood in its sphere")
    end_frame: int = _frame(48, "Let Go", "The last frame on which it holds")
    force: float = number(
        STRONG_PULL, "Force", "The hardest that it pulls", (0, 1e8), "N", usual=(0, 50_000)
    )


@dataclass(frozen=True)
class IgnitionEvent(Group):
    frame: int = _frame(12, "Frame", "When the plants in its sphere catch fire")


@dataclass(frozen=True)
class RainEvent(Group):
    start_frame: int = _frame(1, "Start", "The first frame of rain")
    end_frame: int = _frame(1000, "End", "The last frame of rain")
    rate: float = number(
        HEAVY_RAIN, "Rate", "2 is a drizzle and 30 a downpour", (0, HEAVIEST_RAIN), "mm/h"
    )


@dataclass(frozen=True)
class DebrisEvent(Group):
    frame: int = _frame(12, "Frame", "When it is thrown")
    speed: float = number(15, "Speed", "Along its arrow", (0, 200), "m/s", usual=(0, 50))
    radius: float = number(0.15, "Radius", "Of the ball that hits", (0.005, 5), "m")
    mass: float = number(0, "Mass", "0 is that of solid stone", (0, 1e6), "kg", usual=(0, 200))
    bounce: float = number(0.4, "Bounce", "The share of its speed that a hit gives back", (0, 1))


# A ground and an obstacle are the user's own meshes, and need nothing said about them.
EVENTS: dict[str, Group] = {
    "cut": CutEvent(),
    "tug": TugEvent(),
    "ignition": IgnitionEvent(),
    "rain": RainEvent(),
    "debris": DebrisEvent(),
    "obstacle": Group(),
    "ground": Group(),
}


@dataclass(frozen=True)
class SimulationParameters(Group):
    physics_seed: int = integer(
        0, "Seed", "Another number gives other gusts, flames and drops", (0, 2**31 - 1)
    )
    physics: PhysicsParameters = group(PhysicsParameters(), "Wood")
    fire: FireParameters = group(FireParameters(), "Fire")
    rain: RainParameters = group(RainParameters(), "Rain")
    bake: BakeParameters = group(BakeParameters(), "Bake")
