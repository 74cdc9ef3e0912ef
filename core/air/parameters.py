"""What a user may say about the wind and about how a plant answers it."""

from __future__ import annotations

from dataclasses import dataclass

from ..base.attachments import Text
from ..base.parameters import Group, integer, number, switch, text

FASTEST_WIND = 60.0  # m/s

# m/s, near the middle of Beaufort forces 1 to 6, 8 and 10.
WIND_PRESETS = {
    "light air": 1.0,
    "light breeze": 2.5,
    "gentle breeze": 4.5,
    "moderate breeze": 7.0,
    "fresh breeze": 9.5,
    "strong breeze": 12.5,
    "gale": 19.0,
    "storm": 26.0,
}


@dataclass(frozen=True)
class WindParameters(Group):
    wind: float = number(
        5,
        "Wind Speed",
        "Mean speed 10 m above open ground, as forecasts give it. 0 bakes no wind",
        (0, FASTEST_WIND),
        "m/s",
        usual=(0, 30),
        main=True,
    )
    wind_direction: float = number(
        0,
        "Direction",
        "Where the wind blows to, anticlockwise from the plant's own +X",
        (-360, 360),
        "°",
        main=True,
    )
    wind_gusts: float = number(
        0.4,
        "Gustiness",
        "Standard deviation of the speed over its mean: 0.15 on a coast, 0.4 among trees",
        (0, 0.8),
        main=True,
    )
    flutter: float = number(
        1, "Flutter", "How much leaves flutter, stream and tear off", (0, 2), main=True
    )
    wind_response: float = number(
        1,
        "Response",
        "Multiplies all drag, for more or less motion at the same tempo. 1 is physical",
        (0.01, 20),
        usual=(0.2, 5),
    )
    wind_shelter: float = number(
        1, "Shelter", "How much foliage slows the wind behind and below it", (0, 3)
    )
    wind_exposure: float = number(
        1,
        "Exposure",
        "The share of the open wind that reaches the plant, where others shelter it",
        (0.01, 1),
    )
    wind_contact: bool = switch(
        True,
        "Contact",
        "Shoots of a wheat plot that touch hold each other, so that their leaves do not cross",
    )
    loop: int = integer(
        0,
        "Loop",
        "The wind repeats after this many frames. 0 takes at least eight periods of the slowest "
        "mode, since a short loop shifts frequencies",
        (0, 20_000),
        "frames",
        usual=(0, 2000),
    )
    wind_tolerance: float = number(
        0.05,
        "Tolerance",
        "Quality: the skeleton gets joints until the RMS error is under this share of the sway. "
        "Fewer joints play faster",
        (0.005, 0.5),
    )
    wind_keys: int = integer(
        64, "Most Keys", "The most shape keys to make, whatever error remains", (20, 200)
    )
    sway_frequency: float = number(
        0,
        "Measured Frequency",
        "Main frequency of the real plant; all stiffness is scaled to match. 0 computes it",
        (0, 12),
        "Hz",
        usual=(0, 3),
    )
    sway_damping: float = number(
        0, "Measured Damping", "Damping ratio of the real plant. 0 computes it", (0, 0.9)
    )
    branch_sway: Text | None = text(
        "Measured Branches",
        "CSV with the columns branch (its organ_id), frequency_hz and damping_ratio. "
        "0 keeps the computed value",
    )

    @property
    def felt(self) -> float:
        """m/s at 10 m, behind the plant's neighbours."""
        return self.wind * self.wind_exposure
