"""What is asked of a light measurement."""

from __future__ import annotations

import datetime
import re
from dataclasses import dataclass

from ..base.errors import PlantSimError
from ..base.parameters import Group, choice, group, integer, number, switch, words

_DATE = re.compile(r"(?:(\d{4})-)?(\d\d?)-(\d\d?)", re.ASCII)
_COMMON_YEAR = 2001


@dataclass(frozen=True)
class Optics(Group):
    """Surfaces scatter evenly to each side. Defaults are usual for visible light (PAR)."""

    leaf_reflectance: float = number(
        0.1, "Leaf Reflectance", "Share of the light on a leaf that it reflects", (0, 1)
    )
    leaf_transmittance: float = number(
        0.05, "Leaf Transmittance", "Share of the light on a leaf that passes through it", (0, 1)
    )
    stem_reflectance: float = number(
        0.15, "Stem Reflectance", "The same for wood, sheaths and ears, which pass none", (0, 1)
    )
    soil_reflectance: float = number(
        0.15, "Soil Reflectance", "Share of the light on the ground that it reflects", (0, 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.leaf_reflectance + self.leaf_transmittance > 1 + 1e-9:
            raise PlantSimError("leaf_reflectance and leaf_transmittance must add up to 1 or less")


@dataclass(frozen=True)
class Day(Group):
    date: str = words("", "Date", "Also sum the light of this day, as 2027-06-21 or 06-21")
    latitude: float = number(
        50, "Latitude", "North of the equator; the south is negative", (-90, 90), "°"
    )
    north: float = number(90, "North", "Where north is, anticlockwise from +X", (-360, 360), "°")
    daily_radiation: float = number(
        0,
        "Radiation",
        "The day's global radiation; 0 takes half of that above the atmosphere",
        (0, 50),
        "MJ/m²",
    )
    waveband_share: float = number(
        0.5, "Waveband", "Share of global radiation that the optics apply to; 0.5 for PAR", (0, 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.day_of_year()

    def day_of_year(self) -> int:
        """From 1; 0 without a date."""
        if not self.date:
            return 0
        try:
            if not (match := _DATE.fullmatch(self.date.strip())):
                raise ValueError
            year, month, day = (int(part or _COMMON_YEAR) for part in match.groups())
            return datetime.date(year, month, day).timetuple().tm_yday
        except ValueError:
            raise PlantSimError(
                f"date must be year-month-day or month-day, as 2027-06-21, not {self.date!r:.40}"
            ) from None


@dataclass(frozen=True)
class Repetition(Group):
    endless: bool = switch(
        True, "Endless", "Repeat a wheat plot on all sides, as a crop without an edge"
    )
    repeat_x: float = number(
        0,
        "Repeat X",
        "Distance along their own X at which any plants repeat; 0 takes a wheat plot's sown length",
        (0, 1000),
        "m",
        usual=(0, 20),
    )
    repeat_y: float = number(
        0, "Repeat Y", "The same along their own Y", (0, 1000), "m", usual=(0, 20)
    )


@dataclass(frozen=True)
class LightParameters(Group):
    sun_elevation: float = number(
        45, "Sun Elevation", "The sun's angle above the horizon", (1, 90), "°", main=True
    )
    sun_azimuth: float = number(
        270, "Sun Azimuth", "Where the sun is, anticlockwise from +X", (-360, 360), "°", main=True
    )
    diffuse_share: float = number(
        0.25, "Diffuse Share", "Share of the light that comes from the sky", (0, 1), main=True
    )
    sky: str = choice(
        "overcast",
        "Sky",
        "An overcast sky is three times as bright overhead as at the horizon",
        ("overcast", "uniform"),
    )
    layers: int = integer(10, "Layers", "Equal slices from the ground to the top", (1, 200))
    rays: int = integer(
        400_000,
        "Rays",
        "For each of sun, sky and day. Four times as many halve the noise",
        (1000, 1_000_000_000),
        usual=(100_000, 10_000_000),
    )
    repetition: Repetition = group(Repetition(), "Surroundings")
    optics: Optics = group(Optics(), "Optics")
    day: Day = group(Day(), "Day")
