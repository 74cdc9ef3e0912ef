"""The spectrum of a trace: where it may resonate, and how wide a resonance is.

The tallest line of a plant's spectrum is usually drift or gusts, and its first bump is usually
chance. So peaks are only proposed here, and each must then be confirmed by a fit: of a free decay
(decay.py), or of a resonance's curve to the spectrum around it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats
from .trace import Trace, detrended

FEWEST_CYCLES = 3.5
_SMOOTHING = 0.13  # in ln(frequency): about the width of a leafy crown's resonance
_NO_RESONANCE = 0.5  # a damping ratio at which the curve has no clear peak
_WIDEST = 0.3  # damping ratio of the widest peak that counts
_MOST_LINES = 240  # in a fit; more are pooled


@dataclass(frozen=True, eq=False)
class Spectrum:
    frequency: Floats  # (lines,) Hz, even, without 0
    power: Floats  # (lines,) scaled so that white noise has its variance in each

    @classmethod
    def of(cls, values: Floats, step: float, *, taper: float = 0, padding: int = 1) -> Spectrum:
        """`taper` is the share of the record that fades in, and again out."""
        edge = np.minimum(np.arange(len(values)), np.arange(len(values))[::-1]) + 0.5
        window = np.sin(np.pi / 2 * np.minimum(edge / max(taper * len(values), 0.5), 1)) ** 2
        size = padding * len(values)
        power = np.abs(np.fft.rfft(values * window, size)) ** 2 / (window @ window)
        return cls(floats(np.fft.rfftfreq(size, step)[1:]), floats(power[1:]))

    @property
    def noise(self) -> float:
        """The variance of the white noise under it."""
        return float(np.median(self.power) / np.log(2))

    def band(self, low: float, high: float) -> Spectrum:
        inside = (self.frequency >= low) & (self.frequency <= high)
        return Spectrum(self.frequency[inside], self.power[inside])


class Peak(NamedTuple):
    frequency: float  # Hz
    power: float  # above the noise, summed over its lines


class Resonance(NamedTuple):
    frequency: float  # Hz
    damping: float | None  # None where the record is too short to show the peak's own width


def peaks(spectrum: Spectrum, noise: float, low: float, high: float) -> list[Peak]:
    """The few bumps that hold most displacement or most speed, from the slowest up."""
    spacing = spectrum.frequency[0]
    centres = np.exp(np.arange(np.log(low / 1.2), np.log(high * 1.2), _SMOOTHING / 4))
    mean, lines = np.zeros(len(centres)), np.zeros(len(centres))
    for index, centre in enumerate(centres):
        width = max(_SMOOTHING, 0.6 * spacing / centre)
        first, last = np.searchsorted(spectrum.frequency, centre * np.exp([-4 * width, 4 * width]))
        near = spectrum.frequency[first:last]
        weight = np.exp(-0.5 * (np.log(near / centre) / width) ** 2) / near * centre
        lines[index] = weight.sum() + 1e-9
        mean[index] = weight @ spectrum.power[first:last] / lines[index]
    power = np.maximum(mean - noise * (1 + 3 / np.sqrt(lines)), 0) * centres
    found: list[Peak] = []
    for exponent, most in ((1, 3), (-1, 2)):
        curve = power * centres**exponent
        tops = np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:])) + 1
        for top in tops[np.argsort(-(power * centres ** (exponent + 1))[tops])][:most]:
            if all(abs(np.log(centres[top] / other.frequency)) > 2 * _SMOOTHING for other in found):
                found.append(Peak(float(centres[top]), float(power[top])))
    return sorted(found)


def half_power_damping(trace: Trace, frequency: float) -> float | None:
    """The textbook figure: half the peak's width at half its power, over its frequency.

    A record's own length widens every peak, so this is too high unless the sway dies out in it.
    """
    near = Spectrum.of(detrended(trace.values, 1), trace.step, padding=8)
    near = near.band(frequency / 2, 2 * frequency)
    top = np.argmax(near.power * (np.abs(near.frequency / frequency - 1) < 0.15))
    under = np.flatnonzero(near.power < near.power[top] / 2)
    if not (under < top).any() or not (under > top).any():
        return None
    left, right = under[under < top][-1], under[under > top][0]
    low, high = (
        np.interp(near.power[top] / 2, near.power[pair], near.frequency[pair])
        for pair in ([left, left + 1], [right, right - 1])
    )
    return float((high - low) / (2 * near.frequency[top]))


def resonance(trace: Trace, guess: float) -> Resonance | None:
    """The half-power width of a gust-driven peak, less what the record's length adds.

    The raw lines of such a spectrum scatter by their own size, so the width is that of the
    oscillator's curve most likely to have given them (Whittle's likelihood).
    """
    whole = Spectrum.of(detrended(trace.values, 3), trace.step, taper=0.12, padding=2)
    near = whole.band(max(guess / 2.2, 2 / trace.duration), 2.2 * guess)
    pool = -(-len(near.power) // _MOST_LINES)
    if len(near.power) < 16:
        return None
    line, power = (
        each[: len(each) // pool * pool].reshape(-1, pool).mean(axis=1)
        for each in (near.frequency, near.power)
    )
    blur = max(0.35 / trace.duration, (line[1] - line[0]) / 2) / guess  # as a damping ratio
    tallest = line[np.argmax(power * line * (np.abs(np.log(line / guess)) < 2 * _SMOOTHING))]
    misfit, frequency, width = _fit_resonance(line, power, tallest, 0.25, (blur, _NO_RESONANCE))
    shoulder, _, _ = _fit_resonance(line, power, guess, 1.0, (_NO_RESONANCE, 4 * _NO_RESONANCE))
    slope, _, _ = _fit_resonance(line, power, 100 * guess, 0, (1, 1))  # no resonance in reach
    independent = 0.85 * len(near.power) / 2  # Padding and tapering make neighbours alike.
    # The more lines a spectrum has, the higher its highest noise peak, so the threshold rises.
    threshold = 2.5 + np.log(len(trace))
    over_slope, over_shoulder = (independent * (each - misfit) for each in (slope, shoulder))
    if width > _WIDEST or over_slope < threshold or over_shoulder < 0.4 * threshold:
        return None
    damping = float(np.sqrt(width**2 - blur**2)) if width > 2 * blur else None
    return Resonance(_dominant_line(trace, frequency, width), damping)


def _dominant_line(trace: Trace, frequency: float, width: float) -> float:
    """Where one line holds most of a peak's power, it marks the peak better than the curve does."""
    near = Spectrum.of(detrended(trace.values, 3), trace.step, taper=0.25, padding=16)
    near = near.band(frequency / 1.2, frequency * 1.2)
    top = near.frequency[np.argmax(near.power * near.frequency)]
    own = near.band(top - 1.2 / trace.duration, top + 1.2 / trace.duration)
    dominates = own.power.sum() > 0.5 * near.power.sum() and abs(top / frequency - 1) < width < 0.1
    return float(top) if dominates else frequency


def _fit_resonance(
    line: Floats, power: Floats, guess: float, reach: float, widths: tuple[float, float]
) -> tuple[float, float, float]:
    """Misfit per line, frequency and width of the best curve, by a shrinking grid search.

    The curve is an oscillator's gain, times a forcing that is a power of frequency, plus a floor.
    """
    low = np.array([np.log(guess) - reach, np.log(widths[0]), -4, -12])
    high = np.array([np.log(guess) + reach, np.log(widths[1]), 4, 4])
    best, span = (low + high) / 2, (high - low) / 2
    for _ in range(10):
        axes = np.clip(best + np.linspace(-1, 1, 5)[:, None] * span, low, high).T
        centre, width, slope, floor = (each[..., None] for each in np.ix_(*axes))
        ratio = line / np.exp(centre)
        gain = 1 / ((1 - ratio**2) ** 2 + (2 * np.exp(width) * ratio) ** 2)
        curve = gain * (line / line.mean()) ** slope + np.exp(floor)
        misfit = np.log((power / curve).mean(axis=-1)) + np.log(curve).mean(axis=-1)
        best = axes[np.arange(4), np.unravel_index(np.argmin(misfit), misfit.shape)]
        span *= 0.6
    return float(misfit.min()), float(np.exp(best[0])), float(np.exp(best[1]))
