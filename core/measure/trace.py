"""One signal evenly sampled, with its glitches and gaps marked."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Flags, Floats, flags, floats

_GLITCH = 8.0  # robust deviations from what the neighbouring samples predict
_SPARSEST = 20  # steps of the even grid for each real sample, before pauses are cut out
_SAMPLES_PER_CYCLE = 40  # Averaging down to this many loses nothing, and bounds the work.


@dataclass(frozen=True, eq=False)
class Trace:
    time: Floats  # (samples,) s at which each value was really taken; nearly even
    values: Floats  # (samples,) with straight lines across gaps
    seen: Flags  # (samples,) False in gaps
    step: float  # s

    @classmethod
    def of(cls, time: Floats, values: Floats) -> Trace:
        """From at least two finite samples at rising times."""
        steps = np.diff(time)
        usual = float(np.median(steps))
        if time[-1] - time[0] > _SPARSEST * usual * len(time):  # keep the longest burst
            cuts = np.r_[0, np.flatnonzero(steps > _SPARSEST * usual) + 1, len(time)]
            longest = np.argmax(np.diff(cuts))
            burst = slice(cuts[longest], cuts[longest + 1])
            return cls.of(time[burst], values[burst])
        step = float(steps[steps < 1.6 * usual].mean())
        valid = ~_glitches(values)
        time, values = time[valid], values[valid]
        even = time[0] + step * np.arange(round((time[-1] - time[0]) / step) + 1)
        nearest = np.rint(np.interp(even, time, np.arange(len(time)))).astype(int)
        seen = np.abs(time[nearest] - even) <= 0.501 * step
        # Interpolating between real samples would flatten the crests of a coarse record.
        taken = np.where(seen, time[nearest], even)
        return cls(floats(taken), floats(np.interp(taken, time, values)), flags(seen), step)

    def __len__(self) -> int:
        return len(self.time)

    @property
    def duration(self) -> float:
        return len(self) * self.step

    @property
    def noise_variance(self) -> float:
        """The noise variance, from the differences between samples in the quietest blocks."""
        steps = np.diff(self.values[self.seen])
        run = max(min(len(steps), 24), 1)
        blocks = np.resize(steps, (max(len(steps) // run, 1), run))
        return float(np.quantile((blocks**2).mean(axis=1), 0.25) / 1.5)

    def part(self, start: int, end: int) -> Trace:
        return Trace(self.time[start:end], self.values[start:end], self.seen[start:end], self.step)

    def coarsened_for(self, frequency: float) -> Trace:
        run = int(1 / (frequency * self.step * _SAMPLES_PER_CYCLE))
        if run < 2:
            return self
        time, values, seen = (
            each[: len(self) // run * run].reshape(-1, run).mean(axis=1)
            for each in (self.time, self.values, self.seen)
        )
        return Trace(floats(time), floats(values), flags(seen > 0.5), self.step * run)


def detrended(values: Floats, degree: int) -> Floats:
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(values)), degree)
    return floats(values - trend @ np.linalg.solve(trend.T @ trend, trend.T @ values))


def _glitches(values: Floats) -> Flags:
    """Where a tracker jumped to something else for a sample or a few.

    A running median alone would also flag the crests of a sway with few samples to a cycle. So
    the jump must also be far larger than those around it, which a crest never is.
    """
    reach = 12
    if len(values) <= 2 * reach:
        return flags(np.zeros(len(values)))
    windows = np.lib.stride_tricks.sliding_window_view
    jump = np.abs(values - np.median(windows(np.pad(values, 3, "reflect"), 7), axis=1))
    steps = windows(np.pad(np.abs(np.diff(values, prepend=values[0])), reach, "reflect"), reach)
    suspects = np.flatnonzero(jump > _GLITCH * np.median(steps[:, 0]))
    before, after = (np.median(steps[suspects + shift], axis=1) for shift in (0, reach + 1))
    outlier = np.zeros(len(values), np.bool_)
    outlier[suspects] = jump[suspects] > _GLITCH * np.maximum(before, after)
    # A coarse sensor at rest has a median step of 0, so every flicker would count.
    return flags(outlier & (outlier.mean() < 0.1))
