"""The gusts that cross a stand: a few plane waves, which nodes can add up for every instance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats
from .field import Gusts, in_loop
from .parameters import WindParameters

_SLOW_LINES, _RESONANT_LINES = 9, 15
SPEED_STEP, TURN_STEPS = 1.25, 12  # a ratio, and a count round the compass
_VEER = 0.4  # of the swing along the wind
_RESONANT_BAND = (0.7, 1.4)  # times the slowest and the quickest plant's frequency


class Waves(NamedTuple):
    """Line k adds amplitude·cos(2π·frequency·(t - distance / speed) + phase).

    If that speed and the direction of that distance followed the wind smoothly, the phase far from
    the origin would race whenever the wind changed. So each line keeps to steps of both, and fades
    out and in again where it takes one. The steps of different lines are staggered.
    """

    period: float  # s, in which all repeat
    frequency: Floats  # Hz
    amplitude: Floats  # along the wind; only their ratios count
    veer: Floats  # across it, a quarter of a cycle later
    phase: Floats
    speed_stagger: Floats  # shares of a step
    turn_stagger: Floats


def waves_for(
    frequency: Floats, height: float, period: float, wind: WindParameters, seed: int
) -> Waves:
    """Slow lines make the gusts. Close ones around the plants' frequencies let each resonate."""
    low, high = np.percentile(frequency, (2, 98)) * _RESONANT_BAND
    slow = np.geomspace(min(2 / period, low / 2), low, _SLOW_LINES, endpoint=False)
    wanted = np.concatenate([slow, np.geomspace(low, high, _RESONANT_LINES)])
    lines = np.unique(in_loop(wanted, period))
    speed, line = max(wind.felt, 1.0), np.arange(len(lines))
    gusts = Gusts.of(lines, speed, 0, 1.0, 4 * height + 15, seed)
    # Eddies smaller than a crown push its parts different ways, and partly cancel.
    admittance = 1 / np.sqrt(1 + (np.pi * lines * height / 4 / speed) ** 2)
    return Waves(
        period=period,
        frequency=lines,
        amplitude=floats(gusts.amplitude[:, 0] * admittance),
        veer=floats(
            _VEER
            * gusts.amplitude[:, 0]
            * admittance
            * np.sin(gusts.phase[:, 0] - gusts.phase[:, 1])
        ),
        phase=floats(gusts.phase[:, 0]),
        # Multiples of the plastic number's inverse powers fill a square most evenly.
        speed_stagger=floats(line * 0.7548777 % 1),
        turn_stagger=floats(line * 0.5698403 % 1),
    )
