"""Finding the pulls in a record: where each release begins, and how long it rings freely.

A record opens quietly, the plant is drawn aside and held, and the next pull may start before the
last has died out. Gusts, too, make bursts that fade. So a burst counts as a pull only if a free
decay explains nearly all of it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats
from .decay import Decay, elaborated, fit_wave, slower_mode
from .spectrum import FEWEST_CYCLES, Spectrum, half_power_damping
from .trace import Trace, detrended

_RISE = 1.6  # times that the envelope grows at a new burst
_FAINTEST = 0.04  # of the strongest burst
_LEAST_CLARITY = 50.0  # a decay's energy, in variances of what is left around its frequency
_UNEXPLAINED = 0.04  # share of a decay's energy that may be left around its frequency
_UNEXPLAINED_IN_BREEZE = 0.3  # the same for a burst that towers over the rest of the record
_TOWERS = 5.0  # times the record's calm
_SLIGHT = 0.003  # share of a decay's power. No real one is more exactly exponential.
_ROUGHEST = 0.05  # share of a decay's energy by which its first two cycles may be missed
_MOST_DAMPING = 0.45
_MOST_PULLS = 200


@dataclass(frozen=True, eq=False)
class Pull:
    decay: Decay
    strength: float  # the amplitude at release
    frequency_error: float  # Hz, one standard deviation
    damping_error: float

    @property
    def damping(self) -> float | None:
        """None for a sway that does not measurably fade."""
        return self.decay.damping if self.decay.damping > 3 * self.damping_error + 1e-6 else None

    def report(self) -> dict[str, float | None]:
        decay = self.decay
        return {
            "start_s": float(decay.trace.time[0]),
            "end_s": float(decay.trace.time[-1]),
            "strength": self.strength,
            "frequency_hz": decay.frequency,
            "frequency_error_hz": self.frequency_error,
            "damped_frequency_hz": decay.damped_frequency,
            "damping_ratio": self.damping,
            "damping_error": self.damping_error,
            "half_power_damping_ratio": half_power_damping(decay.trace, decay.frequency),
        }


class _Burst(NamedTuple):
    """Sample indices."""

    trough: int
    crest: int
    end: int


def find_pulls(trace: Trace, guess: float, noise: float) -> list[Pull]:
    """The free decays at about `guess` Hz, in order. `noise` is the variance of one sample."""
    coarse = trace.coarsened_for(guess)
    noise *= trace.step / coarse.step
    trace, period = coarse, 1 / (guess * coarse.step)
    if len(trace) < FEWEST_CYCLES * period:
        return []
    envelope = _envelope(trace, period)
    ripple = np.sqrt(3 * noise / period)
    bursts = _bursts(envelope, ripple)
    if not bursts:
        return []
    height = [float(envelope[burst.crest]) for burst in bursts]
    calm = float(np.quantile(envelope, 0.4))

    def attempt(burst: _Burst, *, trim: bool = True) -> Pull | None:
        towers = envelope[burst.crest] > _TOWERS * calm and trim
        allowed = _UNEXPLAINED_IN_BREEZE if towers else _UNEXPLAINED
        decay = _ringing(trace, burst, guess, trim=trim)
        return _judged(decay, guess, allowed, envelope[burst.crest]) if decay else None

    if len(bursts) > 1 and height[0] == max(height):  # Two near modes beat: one pull, many bursts.
        whole = attempt(bursts[0]._replace(end=len(trace)), trim=False)
        if whole and whole.damping and len(whole.decay.rates) > 1:
            swing = np.abs(whole.decay.residual).max()
            if swing < max(0.5 * min(height), 5 * np.sqrt(noise)):
                return [whole]
    pulls: list[Pull] = []
    power, energy = envelope**2 - ripple**2, 0.0
    for tried, index in enumerate(np.argsort(height)[::-1][:_MOST_PULLS]):
        if tried >= 2 * len(pulls) + 3:
            break
        pull = attempt(bursts[index])
        if pull and (pull.damping or len(bursts) == 1):
            pulls.append(pull)
            end = np.searchsorted(trace.time, pull.decay.trace.time[-1])
            energy += power[max(bursts[index].crest - round(period / 2), 0) : end + 1].sum()
    towering = max((pull.strength for pull in pulls), default=0) > 2 * _TOWERS * calm
    if energy < (0.3 if towering else 0.75) * power.sum():
        return []
    return sorted(pulls, key=lambda pull: pull.decay.trace.time[0])


def of_first_mode(pulls: list[Pull], lowest: float) -> list[Pull]:
    """The same pulls, or their slower mode if all have one that a stronger peak hid."""
    decays = [slower_mode(pull.decay, lowest) for pull in pulls]
    slower = [d and _judged(d, d.frequency, _UNEXPLAINED) for d in decays]
    found = [pull for pull in slower if pull and pull.damping]
    return found if len(found) == len(pulls) else pulls


def _envelope(trace: Trace, period: float) -> Floats:
    """(samples,) the amplitude of the sway that has `period` samples to a cycle."""
    values, run = detrended(trace.values, 1), max(round(period), 2)
    baseline = np.convolve(values, np.full(run, 1 / run), "valid")
    values = values - np.pad(baseline, (run // 2, run - 1 - run // 2), "edge")
    window = np.hanning(2 * run + 1) / run
    turning = np.exp(2j * np.pi * np.arange(len(trace)) / period)
    envelope = 2 * np.abs(np.convolve(values * turning, window, "same"))
    # The dip that an occlusion leaves must not pass for the pause before another pull.
    hidden = np.convolve(trace.seen, np.ones(run // 4 + 1), "same") == 0
    clear = np.flatnonzero(np.convolve(hidden, window, "same") < 0.05)
    return floats(
        np.interp(np.arange(len(trace)), clear, envelope[clear]) if len(clear) else envelope
    )


def _bursts(envelope: Floats, ripple: float) -> list[_Burst]:
    """`ripple` is the envelope that noise alone would have."""
    margin = max(2.5 * ripple, _FAINTEST * envelope.max())
    levels, troughs = envelope.tolist(), [0]
    highest, lowest = 0.0, None
    for index, level in enumerate(levels):
        if lowest is None:
            highest = max(highest, level)
            if highest > _RISE * level + margin:
                lowest = index
        elif level < levels[lowest]:
            lowest = index
        elif level > _RISE * levels[lowest] + margin:
            troughs.append(lowest)
            highest, lowest = level, None
    bursts = []
    for trough, following in zip(troughs, [*troughs[1:], len(levels)], strict=True):
        own = envelope[trough:following]
        if own.max() > margin:
            bursts.append(
                _Burst(trough, trough + int(np.argmax(own > 0.93 * own.max())), following)
            )
    return bursts


def _ringing(trace: Trace, burst: _Burst, guess: float, *, trim: bool) -> Decay | None:
    """The decay that follows a burst's crest, over as many samples as agree with it."""
    period = 1 / (guess * trace.step)
    shortest = max(round((FEWEST_CYCLES - 0.5) * period), 14)
    start, end = burst.crest + round(0.15 * period), burst.end
    if trace.seen[start:end].sum() < shortest:
        return None
    decay = fit_wave(trace.part(start, end), guess)
    if trim:
        # Long after the sway has gone, samples hold only drift.
        faded = 7 / max(decay.rates[0, 0] * trace.step, 1e-9)
        end = min(end, start + round(max(faded, 10 * period)))
        # The crest may still be the end of a shaking. Where it costs little, begin well after it.
        start += round(min(0.04 * faded, 2.5 * period, max(end - start - 9 * period, 0)))
        if trace.seen[start:end].sum() < shortest:
            return None
        decay = fit_wave(trace.part(start, end), guess)
    decay = elaborated(decay)
    if trim:
        decay = _undisturbed(decay, round(1.3 * shortest), guess)
    whole = trace.part(burst.trough, start + len(decay.trace))
    decay = _extended(decay, whole, burst.crest - burst.trough + round(0.15 * period), period)
    for _ in range(2):
        decay = _without_hold(decay, whole, period)
    return decay


def _extended(decay: Decay, trace: Trace, ringing: int, period: float) -> Decay:
    """Take in earlier samples of `trace` while they fit. From `ringing` on, it surely swings."""

    def joined(count: int, slack: float) -> Decay | None:
        start = len(trace) - len(decay.trace)
        first = max(start - count, 0)
        longer, added = decay.over(trace.part(first, len(trace))), trace.seen[first:start].sum()
        variance = max(decay.variance, float(np.mean(decay.residual[: round(period)] ** 2)))
        variance += (decay.amplitude * (0.05 if first >= ringing else 0.005)) ** 2
        fits = longer.misfit - decay.misfit < variance * (added + slack * np.sqrt(added))
        return longer if added and fits else None

    step = max(round(period / 2), 1)
    for _ in range(12):
        longer = joined(step, 6) or joined(2 * step, 6)  # One wild sample must not end the search.
        if longer is None:
            break
        decay = longer
    while step > 1:
        step = (step + 1) // 2
        decay = joined(step, 4) or decay
    return decay


def _without_hold(decay: Decay, trace: Trace, period: float) -> Decay:
    """A plant that was held aside starts at a crest. The hold fits a crest's near side too well."""
    start, span = len(trace) - len(decay.trace), max(round(period / 3), 2)
    wave = decay.wave[:span]
    crest = int(np.argmax(np.abs(wave)))
    before = trace.values[max(start - span, 0) : start + 1].mean()
    rest = decay.at(decay.trace.time[:1])[0] - wave[0]
    if crest == 0 or (before - rest) / wave[crest] < 0.7:
        return decay
    return decay.over(trace.part(start + crest, len(trace)))


def _undisturbed(decay: Decay, shortest: int, guess: float) -> Decay:
    """Cut off where the plant is taken hold of again, which shows as a far worse fit."""
    lengths = [round(share * len(decay.trace)) for share in (0.85, 0.7, 0.55, 0.4)]
    parts = [decay.trace.part(0, length) for length in lengths]
    options = [decay] + [decay.over(part) for part in parts if part.seen.sum() >= shortest]
    enough = 1.6 * min(each.variance for each in options) + _SLIGHT * decay.energy() / len(
        decay.trace
    )
    best = next(each for each in options if each.variance <= enough)
    return decay if best is decay else elaborated(fit_wave(best.trace, guess))


def _judged(decay: Decay, guess: float, allowed: float, least_strength: float = 0) -> Pull | None:
    frequency, trace = decay.frequency, decay.trace
    sound = abs(np.log(frequency / guess)) < 0.55 and decay.damping < _MOST_DAMPING
    if not sound or frequency * trace.duration < FEWEST_CYCLES:
        return None
    (level, freedom), energy = decay.left_near(frequency), decay.energy()
    gusts = freedom * (level - Spectrum.of(decay.residual, trace.step).noise)
    # Any wandering line holds a few cycles that happen to look like a decay.
    clear = energy > _LEAST_CLARITY * max((1 + (10 / freedom) ** 3) * level, decay.variance)
    visible = energy > _SLIGHT * np.sum(detrended(trace.values, 1) ** 2)
    if not (clear and visible) or gusts > allowed * energy:
        return None
    # The drawing aside, a single pulse, resembles a slow and well damped swing, but only roughly.
    opening = decay.residual[: round(2 / (frequency * trace.step))]
    misfit = opening @ opening - 2 * len(opening) * trace.calm_variance
    if misfit > _ROUGHEST * sum(map(decay.energy, range(len(decay.rates)))):
        return None
    slopes = decay.slopes()
    spread = np.sqrt(np.abs(np.diag(np.linalg.pinv(slopes.T @ slopes))) * level) / (2 * np.pi)
    return Pull(
        decay,
        float(max(decay.amplitude, least_strength)),
        float(spread[1]),
        float(spread[0] / frequency),
    )
