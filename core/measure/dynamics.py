"""The frequency and damping of one signal, or the reason why it has none."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..base.arrays import Floats
from ..base.progress import Steps
from .decay import FITTING
from .pulls import Pull, brief_pull, find_pulls, of_first_mode
from .spectrum import FEWEST_CYCLES, Peak, Spectrum, half_power_damping, peaks, resonance
from .trace import Trace, detrended

FEWEST_SAMPLES = 20
_TUG = 2.5  # times the swing back. A free sway would need a damping ratio of 0.28 for that.
_WIDEST_SHIFT = 2.5  # times a peak's frequency, beyond which no fit to it ends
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
) -> Steps[Dynamics]:
    """Of the first peak between two frequencies (Hz). Times are in seconds, and rise."""
    whole = yield from _dynamics(time, values, lowest, highest, least_swing)
    release = _after_a_tug(values) if len(whole.pulls) < 2 else 0
    if release:
        ringing = yield from _dynamics(
            time[release:], values[release:], lowest, highest, least_swing
        )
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
) -> Steps[Dynamics]:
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
    yield FITTING
    spectrum = Spectrum.of(swing, trace.step)
    # A short, coarse decay fills the whole spectrum, which then overestimates the noise.
    noise = min(spectrum.noise, trace.noise_variance)
    proposed, free = peaks(spectrum, noise, low, high), list[Dynamics | None]()
    for peak in proposed:
        yield FITTING
        free.append((yield from _free_sway(trace, peak.frequency, noise, low)))
    if found := (yield from _first_mode(trace, proposed, free, low, high)):
        return found
    if pull := brief_pull(trace, lowest, highest):
        return Dynamics(trace, pull.decay.frequency, pull.damping, "decay", pulls=[pull])
    return _no_peak(trace, f"nothing between {low:.2g} and {high:.3g} Hz stands out from chance")


def _no_peak(trace: Trace | None, reason: str) -> Dynamics:
    return Dynamics(trace, note=f"no usable peak: {reason}")


def _first_mode(
    trace: Trace, proposed: list[Peak], free: list[Dynamics | None], low: float, high: float
) -> Steps[Dynamics | None]:
    """`free` has the sway after pulls at each peak. Where there is none, gusts may drive it."""

    def in_band(confirmed: list[Dynamics | None]) -> list[tuple[Peak, Dynamics]]:
        return [
            (Peak(each.frequency, peak.power), each)
            for peak, each in zip(proposed, confirmed, strict=True)
            if each and each.frequency and low <= each.frequency <= high
        ]

    # Repeated pulls leave slow peaks that are not modes of the plant.
    decays = [(peak, each) for peak, each in in_band(free) if each.method == "decay"]
    # A decay that is strong beside whatever those could turn out to be spares fitting them.
    utmost = max(map(_energy, proposed), default=0) * _WIDEST_SHIFT**2
    if decays and _energy(decays[0][0]) >= _LEAST_ENERGY["decay"] * utmost:
        return decays[0][1]
    confirmed = []
    for peak, each in zip(proposed, free, strict=True):
        yield FITTING
        confirmed.append(each or _forced_sway(trace, peak.frequency))
    found = in_band(confirmed)
    for peak, each in decays or found:
        energies = [_energy(other) for other, _ in found if other.frequency < 12 * peak.frequency]
        if _energy(peak) >= _LEAST_ENERGY[str(each.method)] * max(energies):
            return each
    return found[-1][1] if found else None


def _energy(peak: Peak) -> float:
    return peak.power * peak.frequency**2


def _free_sway(trace: Trace, guess: float, noise: float, lowest: float) -> Steps[Dynamics | None]:
    pulls = of_first_mode((yield from find_pulls(trace, guess, noise)), lowest)
    if not pulls:
        return None
    frequency = float(np.median([pull.decay.frequency for pull in pulls]))
    dampings = [pull.damping for pull in pulls if pull.damping]
    if dampings:
        return Dynamics(trace, frequency, float(np.median(dampings)), "decay", pulls=pulls)
    return Dynamics(trace, frequency, None, "steady", "the sway does not fade, so no damping")


def _forced_sway(trace: Trace, guess: float) -> Dynamics | None:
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
