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
from ..base.progress import Steps
from .decay import FITTING, Decay, extend_model, fit_wave, slower_mode
from .spectrum import FEWEST_CYCLES, Spectrum, half_power_damping
from .trace import Trace, detrended

_RISE = 1.6  # times that the envelope grows at a new burst
_FAINTEST = 0.04  # of the strongest burst
_LEAST_SNR = 50.0  # a decay's energy, in variances of what is left around its frequency
_UNEXPLAINED = 0.04  # share of a decay's energy that may be left around its frequency
_UNEXPLAINED_IN_BREEZE = 0.3  # the same for a burst far above the rest of the record
_DOMINANCE = 5.0  # times the background envelope, for such a burst
_MODEL_ERROR = 0.003  # share of a decay's power. No real one is more exactly exponential.
_MOST_EARLY_MISFIT = 0.05  # share of a decay's energy, in its first two cycles
_LEAST_DAMPING, _MOST_DAMPING = 0.0005, 0.45  # The least is far below any plant's.
_NEAR_GUESS = 0.55  # in ln(frequency)
_LEAST_BEATING = 0.02  # of the rest of a record, that the stronger of two beating modes holds
_MOST_PULLS = 200
_FEWEST_RINGING = 2.4  # cycles of a record that holds one clean decay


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


def find_pulls(trace: Trace, guess: float, noise: float) -> Steps[list[Pull]]:
    """The free decays at about `guess` Hz, in order. `noise` is the variance of one sample."""
    coarse = trace.coarsened_for(guess)
    noise *= trace.step / coarse.step
    trace, period = coarse, 1 / (guess * coarse.step)
    if len(trace) < FEWEST_CYCLES * period:
        return []
    envelope = _envelope(trace, period)
    noise_floor = np.sqrt(3 * noise / period)
    bursts = _bursts(envelope, noise_floor)
    if not bursts:
        return []
    height = [float(envelope[burst.crest]) for burst in bursts]
    background = float(np.quantile(envelope, 0.4))

    def attempt(burst: _Burst, *, trim: bool = True) -> Steps[Pull | None]:
        dominant = envelope[burst.crest] > _DOMINANCE * background and trim
        allowed = _UNEXPLAINED_IN_BREEZE if dominant else _UNEXPLAINED
        decay = yield from _fit_burst(trace, burst, guess, trim=trim)
        return _validate(decay, guess, allowed, envelope[burst.crest]) if decay else None

    # Two near modes beat: one pull, many bursts. Unlike those of many pulls, their crests fade.
    cycles = (bursts[-1].crest - bursts[0].crest) / period
    fades = height[-1] < height[0] * np.exp(-2 * np.pi * _LEAST_DAMPING * cycles)
    if fades and height[0] == max(height):
        whole = yield from attempt(bursts[0]._replace(end=len(trace)), trim=False)
        if whole and whole.damping and len(whole.decay.rates) > 1:
            swing = np.abs(whole.decay.residual).max()
            if swing < max(0.5 * min(height), 5 * np.sqrt(noise)):
                return [whole]
    pulls: list[Pull] = []
    power, energy = envelope**2 - noise_floor**2, 0.0
    for tried, index in enumerate(np.argsort(height)[::-1][:_MOST_PULLS]):
        if tried >= 2 * len(pulls) + 3:
            break
        pull = yield from attempt(bursts[index])
        if pull and (pull.damping or len(bursts) == 1):
            pulls.append(pull)
            end = np.searchsorted(trace.time, pull.decay.trace.time[-1])
            energy += power[max(bursts[index].crest - round(period / 2), 0) : end + 1].sum()
    any_dominant = max((pull.strength for pull in pulls), default=0) > 2 * _DOMINANCE * background
    if energy < (0.3 if any_dominant else 0.75) * power.sum():
        return []
    return sorted(pulls, key=lambda pull: pull.decay.trace.time[0])


def brief_pull(trace: Trace, lowest: float, highest: float) -> Pull | None:
    """A record too short for a spectrum, if it is one free decay and next to nothing else."""
    low = max(lowest, _FEWEST_RINGING / trace.duration)
    high = min(highest, 1.3 * FEWEST_CYCLES / trace.duration, 0.2 / trace.step)
    if low >= high:
        return None
    guess = float(np.sqrt(low * high))
    decay = fit_wave(trace.coarsened_for(guess), guess)
    is_whole = decay.misfit < _MODEL_ERROR * decay.energy() and decay.damping < _MOST_DAMPING
    if not (is_whole and low <= decay.frequency <= high):
        return None
    pull = _with_errors(decay, decay.variance, decay.amplitude)
    return pull if pull.damping else None


def of_first_mode(pulls: list[Pull], lowest: float) -> list[Pull]:
    """The same pulls, or their slower mode if all have one that a stronger peak hid."""
    decays = [slower_mode(pull.decay, lowest) for pull in pulls]
    slower = [d and _validate(d, d.frequency, _UNEXPLAINED) for d in decays]
    found = [pull for pull in slower if pull and pull.damping]
    return found if len(found) == len(pulls) else pulls


def _envelope(trace: Trace, period: float) -> Floats:
    """(samples,) the amplitude of the sway that has `period` samples to a cycle."""
    values, run = detrended(trace.values, 1), max(round(period), 2)
    baseline = np.convolve(values, np.full(run, 1 / run), "valid")
    values = values - np.pad(baseline, (run // 2, run - 1 - run // 2), "edge")
    window = np.hanning(2 * run + 1) / run
    carrier = np.exp(2j * np.pi * np.arange(len(trace)) / period)
    envelope = 2 * np.abs(np.convolve(values * carrier, window, "same"))
    # The dip that an occlusion leaves must not be taken for the pause before another pull.
    hidden = np.convolve(trace.seen, np.ones(run // 4 + 1), "same") == 0
    clear = np.flatnonzero(np.convolve(hidden, window, "same") < 0.05)
    return floats(
        np.interp(np.arange(len(trace)), clear, envelope[clear]) if len(clear) else envelope
    )


def _bursts(envelope: Floats, noise_floor: float) -> list[_Burst]:
    """`noise_floor` is the envelope that noise alone would have."""
    margin = max(2.5 * noise_floor, _FAINTEST * envelope.max())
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


def _fit_burst(trace: Trace, burst: _Burst, guess: float, *, trim: bool) -> Steps[Decay | None]:
    """The decay that follows a burst's crest, over as many samples as agree with it."""
    period = 1 / (guess * trace.step)
    shortest = max(round((FEWEST_CYCLES - 0.5) * period), 14)
    start, end = burst.crest + round(0.15 * period), burst.end
    if trace.seen[start:end].sum() < shortest:
        return None
    yield FITTING
    decay = fit_wave(trace.part(start, end), guess)
    if trim:
        # Long after the sway has gone, samples hold only drift.
        faded = 7 / max(decay.rates[0, 0] * trace.step, 1e-9)
        end = min(end, start + round(max(faded, 10 * period)))
        # The crest may still be the end of a shaking. Where it costs little, begin well after it.
        start += round(min(0.04 * faded, 2.5 * period, max(end - start - 9 * period, 0)))
        if trace.seen[start:end].sum() < shortest:
            return None
        yield FITTING
        decay = fit_wave(trace.part(start, end), guess)
    elif decay.energy() < _LEAST_BEATING * decay.misfit:
        return None
    if decay.frequency > guess * np.exp(3 * _NEAR_GUESS):  # It has found a far faster mode.
        return None
    decay = yield from extend_model(decay)
    if trim:
        decay = yield from _trim_end(decay, round(1.3 * shortest), guess)
    whole = trace.part(burst.trough, start + len(decay.trace))
    ringing = burst.crest - burst.trough + round(0.15 * period)
    decay = yield from _extend_back(decay, whole, ringing, period)
    for _ in range(2):
        yield FITTING
        decay = _trim_hold(decay, whole, period)
    return decay


def _extend_back(decay: Decay, trace: Trace, ringing: int, period: float) -> Steps[Decay]:
    """Take in earlier samples of `trace` while they fit. From `ringing` on, the decay is free."""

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
        yield FITTING
        longer = joined(step, 6) or joined(2 * step, 6)  # One wild sample must not end the search.
        if longer is None:
            break
        decay = longer
    while step > 1:
        yield FITTING
        step = (step + 1) // 2
        decay = joined(step, 4) or decay
    return decay


def _trim_hold(decay: Decay, trace: Trace, period: float) -> Decay:
    """Start a released plant's decay at its crest: the hold before that fits the wave too well."""
    start, span = len(trace) - len(decay.trace), max(round(period / 3), 2)
    wave = decay.wave[:span]
    crest = int(np.argmax(np.abs(wave)))
    before = trace.values[max(start - span, 0) : start + 1].mean()
    rest = decay.at(decay.trace.time[:1])[0] - wave[0]
    if crest == 0 or (before - rest) / wave[crest] < 0.7:
        return decay
    return decay.over(trace.part(start + crest, len(trace)))


def _trim_end(decay: Decay, shortest: int, guess: float) -> Steps[Decay]:
    """Cut off where the plant is pulled again, which shows as a far worse fit."""
    lengths = [round(share * len(decay.trace)) for share in (0.85, 0.7, 0.55, 0.4)]
    parts = [decay.trace.part(0, length) for length in lengths]
    options = [decay]
    for part in parts:
        if part.seen.sum() >= shortest:
            yield FITTING
            options.append(decay.over(part))
    floor = _MODEL_ERROR * decay.energy() / len(decay.trace)
    enough = 1.6 * min(each.variance for each in options) + floor
    best = next(each for each in options if each.variance <= enough)
    return decay if best is decay else (yield from extend_model(fit_wave(best.trace, guess)))


def _validate(decay: Decay, guess: float, allowed: float, least_strength: float = 0) -> Pull | None:
    frequency, trace = decay.frequency, decay.trace
    plausible = abs(np.log(frequency / guess)) < _NEAR_GUESS and decay.damping < _MOST_DAMPING
    if not plausible or frequency * trace.duration < FEWEST_CYCLES:
        return None
    (level, freedom), energy = decay.residual_near(frequency), decay.energy()
    gusts = freedom * (level - Spectrum.of(decay.residual, trace.step).noise)
    # Any random drift holds a few cycles that happen to look like a decay.
    clear = energy > _LEAST_SNR * max((1 + (10 / freedom) ** 3) * level, decay.variance)
    visible = energy > _MODEL_ERROR * np.sum(detrended(trace.values, 1) ** 2)
    if not (clear and visible) or gusts > allowed * energy:
        return None
    # The pull itself, a single pulse, resembles a slow and well damped swing, but only roughly.
    opening = decay.residual[: round(2 / (frequency * trace.step))]
    misfit = opening @ opening - 2 * len(opening) * trace.noise_variance
    if misfit > _MOST_EARLY_MISFIT * sum(map(decay.energy, range(len(decay.rates)))):
        return None
    return _with_errors(decay, level, float(max(decay.amplitude, least_strength)))


def _with_errors(decay: Decay, level: float, strength: float) -> Pull:
    """`level` is the variance of the noise around its frequency."""
    jacobian = decay.jacobian()
    spread = np.sqrt(np.abs(np.diag(np.linalg.pinv(jacobian.T @ jacobian))) * level) / (2 * np.pi)
    return Pull(decay, strength, float(spread[1]), float(spread[0] / decay.frequency))
