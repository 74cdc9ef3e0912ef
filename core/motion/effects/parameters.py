"""The parameters of fire and rain."""

from __future__ import annotations

from dataclasses import dataclass

from ...base.parameters import Group, number

HEAVY_RAIN = 30.0  # mm/h
HEAVIEST_RAIN = 300.0  # mm/h, a cloudburst


@dataclass(frozen=True)
class FireParameters(Group):
    fire_speed: float = number(
        1,
        "Fire Speed",
        "How fast fire spreads and burns out. At 1 it takes a crown in about ten seconds",
        (0.01, 10),
        usual=(0.1, 3),
        main=True,
    )
    fire_moisture: float = number(
        0.3,
        "Moisture",
        "Water in the fuel over its dry mass: 0.1 for dead plants, 1 for lush ones. "
        "Moist plants catch later, and pass fire over smaller gaps",
        (0, 3),
        usual=(0, 1.5),
    )
    flame_size: float = number(
        1, "Flame Size", "Scales the flames as drawn; the spread stays the same", (0.1, 4)
    )
    fire_smoke: float = number(1, "Smoke", "How thick the smoke is. 0 makes none", (0, 4))
    fire_sparks: float = number(1, "Sparks", "How many sparks fly. 0 makes none", (0, 10))
    fire_light: float = number(
        1, "Firelight", "How brightly the fire lights the scene. 0 makes no lamps", (0, 20)
    )


@dataclass(frozen=True)
class RainParameters(Group):
    rain_shake: float = number(
        3,
        "Shake",
        "Multiplies the blows of the drops. 1 is physical, and shows only in close-ups",
        (0, 30),
        usual=(0, 10),
    )
    rain_drying: float = number(
        60, "Drying Time", "In this time a wet plant loses two thirds of its water", (0.1, 1e5), "s"
    )
