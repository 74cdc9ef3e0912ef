"""Where light comes from: the sun, the sky, and the sun's path through a day."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats, floats
from ..base.errors import PlantSimError
from .parameters import Day

SOLAR_CONSTANT = 4.92  # MJ/m² in an hour
USUAL_CLEARNESS = 0.5  # the share of a day's radiation that passes the atmosphere
_SKY_BEAMS, _RING_BEAMS, _DAY_BEAMS = 610, 36, 96
_GOLDEN = (5**0.5 - 1) / 2


class Beams(NamedTuple):
    """Parallel light from several directions."""

    direction: Floats  # (beams, 3) in which it travels
    share: Floats  # (beams,) of the irradiance of open, level ground

    @classmethod
    def of(cls, elevation: ArrayLike, azimuth: ArrayLike, weight: ArrayLike = 1) -> Beams:
        """From places in the sky, in radians."""
        up, around, weights = np.broadcast_arrays(*map(floats, (elevation, azimuth, weight)))
        towards = [np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]
        return cls(floats(-np.column_stack(towards)), floats(weights / weights.sum()))


class Daylight(NamedTuple):
    hours: float  # from sunrise to sunset
    above_atmosphere: float  # MJ/m² of level ground
    radiation: float  # MJ/m², global
    diffuse_share: float
    path: Beams | None  # of the sun, if it rises


def sun(elevation: float, azimuth: float) -> Beams:
    return Beams.of(math.radians(elevation), math.radians(azimuth))


def ring(zenith: float) -> Beams:
    """From all round, at so many degrees from the vertical."""
    around = 2 * np.pi * (np.arange(_RING_BEAMS) + 0.5) / _RING_BEAMS
    return Beams.of(math.radians(90 - zenith), around)


def sky(kind: str) -> Beams:
    """Each beam stands for the same solid angle."""
    index = np.arange(_SKY_BEAMS)
    sine = (index + 0.5) / _SKY_BEAMS
    radiance = 1 + 2 * sine if kind == "overcast" else 1
    return Beams.of(np.arcsin(sine), 2 * np.pi * _GOLDEN * index, radiance * sine)


def daylight(day: Day, heading: float) -> Daylight:
    """For a canopy whose X axis is turned by `heading` degrees."""
    season, latitude = 2 * math.pi * day.day_of_year() / 365, math.radians(day.latitude)
    declination = 0.409 * math.sin(season - 1.39)
    steady = math.sin(latitude) * math.sin(declination)
    swing = math.cos(latitude) * math.cos(declination)
    sunset = math.acos(min(max(-steady / swing, -1), 1))  # the hour angle
    mean_sine = (sunset * steady + swing * math.sin(sunset)) / math.pi
    above = 24 * SOLAR_CONSTANT * (1 + 0.033 * math.cos(season)) * mean_sine
    if day.daily_radiation > above:
        raise PlantSimError(
            f"daily_radiation is {day.daily_radiation:g} MJ/m², but on {day.date} at latitude "
            f"{day.latitude:g}° only {above:.3g} reach the top of the atmosphere"
        )
    if above < 1e-6:
        return Daylight(0, 0, 0, 1, None)

    hour = sunset * (2 * (np.arange(_DAY_BEAMS) + 0.5) / _DAY_BEAMS - 1)
    sine = steady + swing * np.cos(hour)
    west = math.cos(declination) * np.sin(hour)
    meridian = math.cos(declination) * np.cos(hour)
    north = math.cos(latitude) * math.sin(declination) - math.sin(latitude) * meridian
    azimuth = math.radians(day.north - heading) + np.arctan2(west, north)
    # A low sun passes more air, so radiation falls off faster than the sine of its elevation.
    path = Beams.of(np.arcsin(sine), azimuth, sine * (1 + 0.4 * sine))
    radiation = day.daily_radiation or USUAL_CLEARNESS * above
    return Daylight(24 * sunset / math.pi, above, radiation, _diffuse(radiation / above), path)


def _diffuse(clearness: float) -> float:
    """The diffuse share of a day's radiation, after Spitters and others (1986)."""
    if clearness < 0.35:
        return 1 - 2.3 * max(clearness - 0.07, 0) ** 2
    return max(1.33 - 1.46 * clearness, 0.23)
