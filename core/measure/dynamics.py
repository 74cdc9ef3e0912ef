"""The frequency and damping of one signal, or the reason why it has none."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..base.arrays import Floats
from .pulls import Pull, brief_pull, find_pulls, of_first_mode
from .spectrum import FEWEST_CYCLES, Peak, Spectrum, half_power_damping, peaks, resonance
from .trace import Trace, detrended

FEWEST_SAMPLES = 20
_TUG = 2.5  # times the swing back. A free sway would need a damping ratio of 0.28 for that.
_FASTEST = 0.42  # of the sampling rate
# A slower peak is the plant's first only with this share of the kinetic energy of a faster one.
# Gusts and drift leave peaks too, but they do not ring down.
_LEAST_ENERGY = {"decay": 0.0005, "bandwidth": 0.1, "steady": 0.1}


@dataclass(frozen=True, eq=False)
class Dynamics:
    trace: Trace | None
    frequency: float | None = None  # Hz, undamped
    damping: float | None = None
    method: str | None = None  # a key of _LEAST_ENERGY
    note: str = ""
    pulls: list[Pull] = field(default_factory=list)

    def report(self) -> dict[str, Any]:
        raw = self.trace and self.frequency and half_power_damping(self.trace, self.frequency)
        return {
            "frequency_hz": self.frequency,
            "period_s": self.frequency and 1 / self.frequency,
            "damping_ratio": self.damping,
            "half_power_damping_ratio": raw,
            "method": self.method,
            "note": self.note,
            "pulls": [pull.report() for pull in self.pulls],
        }


def dynamics_of(
    time: Floats, values: Floats, lowest: float = 0, highest: float = 20, least_swing: float = 0
) -> Dynamics:
    """Of the first peak between two frequencies (Hz). Times are in seconds, and rise."""
    whole = _dynamics(time, values, lowest, highest, least_swing)
    release = _after_a_tug(values) if len(whole.pulls) < 2 else 0
    if release:
        ringing = _dynamics(time[release:], values[release:], lowest, highest, least_swing)
        if ringing.method == "decay" and ringing.frequency:
            agrees = whole.method == "decay" and np.isclose(
                whole.frequency or 0, ringing.frequency, rtol=0.03
            )
            return whole if agrees else replace(ringing, trace=whole.trace)
    return whole


def _after_a_tug(values: Floats) -> int:
    """The sample at which one brief pull to one side is over, or 0 if there is none.

    Such a pull outweighs the ringing that follows it, and would pass for its first swing.
    """
    if np.isfinite(values).sum() < FEWEST_SAMPLES:
        return 0
    offset = np.nan_to_num(values - np.nanmedian(values))
    crest = int(np.abs(offset).argmax())
    after = offset[crest:] * np.sign(offset[crest])
    return crest + int((after < 0).argmax()) if after[0] > -_TUG * after.min() > 0 else 0


def _dynamics(
    time: Floats, values: Floats, lowest: float, highest: float, least_swing: float
) -> Dynamics:
    trace = Trace.of(time, values) if len(time) > 1 else None
    if trace is None or len(time) < FEWEST_SAMPLES or len(trace) < FEWEST_SAMPLES:
        return _no_peak(trace, f"it has {len(time)} samples, and needs {FEWEST_SAMPLES}")
    swing = detrended(trace.values, 3)
    if np.abs(swing).max() <= max(least_swing, 1e-9 * np.abs(trace.values).max()):
        return _no_peak(trace, "it does not measurably move")
    low, high = max(lowest, FEWEST_CYCLES / trace.duration), min(highest, _FASTEST / trace.step)
    if low >= high:
        return _no_peak(
            trace, f"it is too short or too coarse to show {lowest:g} to {highest:g} Hz"
        )
    spectrum = Spectrum.of(swing, trace.step)
    # A short, coarse decay fills the whole spectrum, which then overestimates the noise.
    noise = min(spectrum.noise, trace.noise_variance)
    found: list[tuple[Peak, Dynamics]] = []
    for peak in peaks(spectrum, noise, low, high):
        each = _confirm_peak(trace, peak.frequency, noise, low)
        if each and each.frequency and low <= each.frequency <= high:
            found.append((Peak(each.frequency, peak.power), each))
    # Repeated pulls leave slow peaks that are not modes of the plant.
    decaying = [peak.frequency for peak, each in found if each.method == "decay"]
    for peak, each in found:
        energies = [p.power * p.frequency**2 for p, _ in found if p.frequency < 12 * peak.frequency]
        strong = peak.power * peak.frequency**2 >= _LEAST_ENERGY[str(each.method)] * max(energies)
        if strong and (each.method == "decay" or not decaying):
            return each
    if found:
        return found[-1][1]
    if pull := brief_pull(trace, lowest, highest):
        return Dynamics(trace, pull.decay.frequency, pull.damping, "decay", pulls=[pull])
    return _no_peak(trace, f"nothing between {low:.2g} and {high:.3g} Hz stands out from chance")


def _no_peak(trace: Trace | None, reason: str) -> Dynamics:
    return Dynamics(trace, note=f"no usable peak: {reason}")


def _confirm_peak(trace: Trace, guess: float, noise: float, lowest: float) -> Dynamics | None:
    if pulls := of_first_mode(find_pulls(trace, guess, noise), lowest):
        frequency = float(np.median([pull.decay.frequency for pull in pulls]))
        dampings = [pull.damping for pull in pulls if pull.damping]
        if dampings:
            return Dynamics(trace, frequency, float(np.median(dampings)), "decay", pulls=pulls)
        return Dynamics(trace, frequency, None, "steady", "the sway does not fade, so no damping")
    peak = resonance(trace, guess)
    if peak is None:
        return None
    forced = Dynamics(trace, peak.frequency, peak.damping, "bandwidth")
    if peak.damping is None:
        return replace(forced, note="too short to give damping; record longer, or pull and release")
    # The width rests on about as many independent lines as lie under the peak.
    uncertainty = 1 / np.sqrt(np.pi * peak.damping * peak.frequency * trace.duration)
    return replace(
        forced, note=f"no free decay, so damping is only good to about {uncertainty:.0%}"
    )
