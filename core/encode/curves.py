"""Weights that repeat, as cubic curves that Blender's F-curves can hold exactly."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, floats


@dataclass(frozen=True, eq=False)
class LoopCurves:
    """Evenly spaced samples. The last repeats the first, so the loop has no seam."""

    period: float  # s
    values: Floats  # (samples + 1, curves)
    slopes: Floats  # (samples + 1, curves) change for each sample

    @classmethod
    def through(cls, values: Floats, period: float) -> LoopCurves:
        """Slopes come from the spectrum; those from neighbours would flatten the fastest sway."""
        count = len(values)
        rate = 2j * np.pi * np.fft.rfftfreq(count)[:, None]
        slopes = np.fft.irfft(rate * np.fft.rfft(values, axis=0), count, axis=0)
        return cls(period, np.vstack([values, values[:1]]), np.vstack([slopes, slopes[:1]]))

    @property
    def samples(self) -> int:
        return len(self.values) - 1

    def at(self, seconds: Floats) -> Floats:
        """(times, curves)"""
        whole, t = np.divmod(seconds / self.period * self.samples, 1)
        i, t = whole.astype(np.intp) % self.samples, t[:, None]
        rise = self.values[i + 1] - self.values[i]
        bulge = (1 - t) * (self.slopes[i] - rise) - t * (self.slopes[i + 1] - rise)
        return floats(self.values[i] + t * (rise + (1 - t) * bulge))
