"""The gusts that cross a stand: a few plane waves, which nodes can add up for every instance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats
from .field import Gusts, in_loop
from .parameters import WindParameters

_SLOW_LINES, _RESONANT_LINES = 9, 15
_RESONANT_BAND = (0.7, 1.4)  # times the slowest and the quickest plant's frequency


class Waves(NamedTuple):
    """Line k adds amplitude·cos(2π·frequency·(t - (along + slant·across) / speed) + phase)."""

    period: float  # s, in which all repeat
    frequency: Floats  # Hz
    amplitude: Floats  # along the wind, as a share of its mean speed
    veer: Floats  # across it, a quarter of a cycle later
    slant: Floats
    phase: Floats


def waves_for(
    frequency: Floats, height: float, period: float, wind: WindParameters, seed: int
) -> Waves:
    """Slow lines make the gusts. Close ones around the plants' frequencies let each resonate."""
    low, high = np.percentile(frequency, (2, 98)) * _RESONANT_BAND
    slow = np.geomspace(min(2 / period, low / 2), low, _SLOW_LINES, endpoint=False)
    wanted = np.concatenate([slow, np.geomspace(low, high, _RESONANT_LINES)])
    lines = np.unique(in_loop(wanted, period))
    gusts = Gusts.of(lines, wind.wind, 0, wind.wind_gusts, 4 * height + 15, seed)
    wavevector = gusts.wavevector[:, 0]
    # Eddies smaller than a crown push its parts different ways, and partly cancel.
    admittance = 1 / np.sqrt(1 + (np.pi * lines * height / 4 / wind.wind) ** 2)
    return Waves(
        period=period,
        frequency=lines,
        amplitude=floats(gusts.amplitude[:, 0] * admittance),
        veer=floats(gusts.amplitude[:, 1] * admittance * np.cos(gusts.phase[:, 1])),
        slant=floats(wavevector[:, 1] / wavevector[:, 0]),
        phase=floats(gusts.phase[:, 0]),
    )
