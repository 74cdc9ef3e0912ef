"""Fitting a free decay: damped waves on a drifting baseline.

A spectral peak widens as the record shortens, whatever the damping, and the logarithmic decrement
uses only the crests. A fit in time has neither fault, and needs no samples in gaps. Amplitudes,
phases and drift are linear, so only the rates are searched for (variable projection).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base.arrays import Floats, floats
from ..base.progress import Progress, Steps
from .spectrum import Spectrum
from .trace import Trace

FITTING = Progress("Measuring", 0)  # How many fits a record needs is not known beforehand.
_MOST_MODES = 3
_LEAST_GAIN = 30.0  # noise variances of misfit that another mode or a glide must remove
_SAME_PEAK = 0.3  # in ln(frequency). Modes closer than this beat.
_NO_GLIDE = np.zeros((0, 2))


@dataclass(frozen=True, eq=False)
class Decay:
    """A model of a stretch of trace, with the linear coefficients that suit its rates best."""

    trace: Trace
    rates: Floats  # (modes, 2) decay in 1/s and damped frequency in rad/s; the first is wanted
    degree: int  # of the drift
    # (0 or 2, 2) square and cubic terms in the first mode's decay and phase, over the stretch.
    # Large amplitudes meet more drag, and often have a longer period, than small ones.
    glide: Floats

    def _waves(self, time: Floats) -> Floats:
        """(times, 2 × modes) the cosine and sine of each mode."""
        since = time - self.trace.time[0]
        exponents = since[:, None, None] * self.rates
        exponents[:, 0] += self._powers(time) @ self.glide
        fading, phase = np.exp(np.clip(-exponents[..., 0], -200, 20)), exponents[..., 1]
        waves = np.stack([fading * np.cos(phase), fading * np.sin(phase)], 2)
        return floats(waves.reshape(len(time), -1))

    def _powers(self, time: Floats) -> Floats:
        share = (time - self.trace.time[0]) / self.trace.duration
        return floats(share[:, None] ** (2 + np.arange(len(self.glide))))

    def _basis(self, time: Floats) -> Floats:
        across = 2 * (time - self.trace.time[0]) / self.trace.duration - 1
        return floats(
            np.c_[self._waves(time), np.polynomial.legendre.legvander(across, self.degree)]
        )

    @cached_property
    def _design(self) -> Floats:
        return floats(self._basis(self.trace.time) * self.trace.seen[:, None])

    @cached_property
    def _coefficients(self) -> Floats:
        return _solve(self._design, self.trace.values * self.trace.seen)

    @cached_property
    def residual(self) -> Floats:
        """(samples,) 0 in gaps."""
        return floats(self.trace.values * self.trace.seen - self._design @ self._coefficients)

    @cached_property
    def misfit(self) -> float:
        return float(self.residual @ self.residual) + 1e-30

    @property
    def unknowns(self) -> int:
        return 2 * self.rates.size + self.glide.size + self.degree + 1

    @property
    def variance(self) -> float:
        return self.misfit / max(int(self.trace.seen.sum()) - self.unknowns, 1)

    def at(self, time: Floats) -> Floats:
        return floats(self._basis(time) @ self._coefficients)

    @property
    def wave(self) -> Floats:
        """(samples,) the first mode alone."""
        return floats(self._waves(self.trace.time)[:, :2] @ self._coefficients[:2])

    def residual_near(self, frequency: float) -> tuple[float, int]:
        """The residual's variance around a frequency (Hz), and its degrees of freedom there."""
        near = Spectrum.of(self.residual, self.trace.step).band(0.5 * frequency, 1.6 * frequency)
        # Each line has two, of which the fit has used some.
        freedom = max(2 * len(near.power) - 4 - self.glide.size, 1)
        return float(2 * near.power.sum() / freedom + 1e-30), freedom

    def energy(self, mode: int = 0) -> float:
        """The sum of squares of one mode's wave."""
        pair = slice(2 * mode, 2 * mode + 2)
        return float(np.sum((self._design[:, pair] @ self._coefficients[pair]) ** 2))

    @property
    def amplitude(self) -> float:
        return float(np.hypot(*self._coefficients[:2]))

    @cached_property
    def evolution(self) -> tuple[Floats, Floats]:
        """The first mode's rates (times, 2) through the stretch, and its amplitude from 1 down."""
        share = np.linspace(0, 1, 100)
        powers = 2 + np.arange(len(self.glide))
        change = powers * share[:, None] ** (powers - 1) @ self.glide / self.trace.duration
        waves = self._waves(self.trace.time[0] + share * self.trace.duration)
        return floats(self.rates[0] + change), floats(np.hypot(*waves[:, :2].T))

    @cached_property
    def _mean_rates(self) -> Floats:
        """In Hz. Weighted as a plain fit would weigh them: the very first swing counts little."""
        rates, amplitude = self.evolution
        power = amplitude**2
        share = np.linspace(0, 1, len(power))
        weight = np.maximum(np.cumsum(power * (power @ share / power.sum() - share)), 0) + 1e-300
        return floats(weight @ rates / weight.sum() / (2 * np.pi))

    @property
    def damped_frequency(self) -> float:
        return float(self._mean_rates[1])

    @property
    def frequency(self) -> float:
        """Hz without damping, which is what stiffness and mass give."""
        return float(np.hypot(*self._mean_rates))

    @property
    def damping(self) -> float:
        return float(self._mean_rates[0] / self.frequency)

    def jacobian(self) -> Floats:
        """(samples, rates + glide) the model's derivatives, less their part in the linear basis."""
        count = self.rates.size
        cosine, sine = self._design[:, :count:2], self._design[:, 1:count:2]
        a, b = self._coefficients[:count:2], self._coefficients[1:count:2]
        wave, quadrature = a * cosine + b * sine, b * cosine - a * sine
        since = (self.trace.time - self.trace.time[0])[:, None]
        by_rate = np.stack([-since * wave, since * quadrature], 2).reshape(len(since), -1)
        by_glide = (
            self._powers(self.trace.time)[..., None] * np.c_[-wave[:, 0], quadrature[:, 0]][:, None]
        )
        jacobian = np.c_[by_rate, by_glide.reshape(len(since), -1)]
        return floats(jacobian - self._design @ _solve(self._design, jacobian))

    def refined(self) -> Decay:
        """The nearest minimum of the misfit, by Gauss-Newton steps with backtracking."""
        best, count = self, self.rates.size
        slowest, fastest = np.pi / self.trace.duration, np.pi / self.trace.step
        for _ in range(25):
            step = _solve(best.jacobian(), best.residual)
            for share in (1, 0.4, 0.1, 0.02):
                rates = best.rates + share * step[:count].reshape(-1, 2)
                rates[:, 1] = np.clip(rates[:, 1], slowest, fastest)
                rates[:, 0] = np.clip(rates[:, 0], -slowest, rates[:, 1])
                glide = best.glide + share * step[count:].reshape(-1, 2)
                tried = replace(best, rates=rates, glide=glide)
                if tried.misfit < best.misfit:
                    break
            else:
                break
            gain, best = best.misfit - tried.misfit, tried
            if gain < 0.02 * best.variance:
                break
        return best

    def over(self, trace: Trace) -> Decay:
        """The same model, fitted to another stretch."""
        stretch = (trace.duration / self.trace.duration) ** (2 + np.arange(len(self.glide)))
        degree = min(self.degree, _most_degree(trace, self.rates[:, 1].min()))
        return Decay(trace, self.rates, degree, self.glide * stretch[:, None]).refined()


def fit_wave(trace: Trace, guess: float) -> Decay:
    """One damped wave of about `guess` Hz."""
    degree = min(3, _most_degree(trace, 2 * np.pi * guess))
    drift = Decay(trace, floats([[0, np.pi / trace.step]]), degree, _NO_GLIDE)
    rates = _search_rates(drift, guess / 1.3, guess * 1.3)
    return replace(drift, rates=floats([rates])).refined()


def extend_model(decay: Decay) -> Steps[Decay]:
    """Add drift terms, a glide and other modes, as far as each clearly improves the fit."""
    decay = yield from _with_best_drift(decay)
    if decay.damping < 0.12 and decay.frequency * decay.trace.duration > 7:
        yield FITTING
        gliding = replace(decay, glide=np.zeros((2, 2))).refined()
        if _is_clearly_better(gliding, decay, 0.7, 0) and _rings_down(gliding):
            decay = gliding
    while len(decay.rates) < _MOST_MODES and len(decay.trace) > 3 * (decay.unknowns + 4):
        yield FITTING
        other = _search_rates(decay, 2 / decay.trace.duration, 0.5 / decay.trace.step)
        yield FITTING
        richer = replace(decay, rates=np.vstack([decay.rates, other])).refined()
        beats = np.abs(np.log(richer.rates[:, 1] / decay.rates[0, 1])) < _SAME_PEAK
        if not beats[0] or not _is_clearly_better(richer, decay, 0.9, -1):
            break
        if beats[1:].any():
            # Two near waves can mimic any short stretch of gusts, and a glide can mimic them.
            richer = replace(richer, glide=_NO_GLIDE).refined()
            energies = [richer.energy(mode) * beats[mode] for mode in range(len(beats))]
            fading, omega = richer.rates[beats].T
            distinct = np.ptp(omega) > max(fading.sum(), 2 * np.pi / decay.trace.duration)
            if fading.min() <= 0 or not distinct or not _is_clearly_better(richer, decay, 0.25, 0):
                break
            richer = replace(richer, rates=richer.rates[np.argsort(energies)[::-1]])
        decay = yield from _with_best_drift(richer)
    return decay


def slower_mode(decay: Decay, lowest: float) -> Decay | None:
    """The decay with its slowest clear mode first, if one is slower and still above `lowest` Hz."""
    for mode in np.argsort(decay.rates[:, 1]).tolist():
        fading, omega = decay.rates[mode]
        slower = 2 * np.pi * lowest < omega < decay.rates[0, 1] * np.exp(-_SAME_PEAK)
        fades = fading * decay.trace.duration > 0.5
        if slower and fades and decay.energy(mode) > 0.02 * decay.energy():
            return replace(decay, rates=np.roll(decay.rates, -mode, 0), glide=_NO_GLIDE).refined()
    return None


def _rings_down(decay: Decay) -> bool:
    """Whether a glide is plausible for a free decay, and does not just follow gusts."""
    rates, amplitude = decay.evolution
    omega = rates[amplitude > 0.2 * amplitude.max(), 1]
    regained = (amplitude - np.minimum.accumulate(amplitude)).max()
    return bool(regained < 0.05 and np.ptp(omega) < 0.15 * omega.mean())


def _is_clearly_better(richer: Decay, plain: Decay, share: float, mode: int) -> bool:
    """Judged by the residual near the mode's frequency, because wind is not white noise."""
    level = max(richer.residual_near(richer.rates[mode, 1] / (2 * np.pi))[0], richer.variance)
    return richer.misfit < min(share * plain.misfit, plain.misfit - _LEAST_GAIN * level)


def _with_best_drift(decay: Decay) -> Steps[Decay]:
    """Chosen by the BIC. Needless drift terms would cost a short decay its precision."""
    count = int(decay.trace.seen.sum())
    most = _most_degree(decay.trace, decay.rates[0, 1])
    options = [replace(decay, degree=d) for d in (1, 2, 3, 4, 6, 8, 11, 15) if d <= most]
    criteria = []
    for each in options:
        yield FITTING
        criteria.append(count * np.log(each.misfit) + each.degree * np.log(count))
    return options[np.argmin(criteria)].refined()


def _most_degree(trace: Trace, omega: float) -> int:
    """A polynomial of higher degree would begin to follow a wave of `omega` rad/s."""
    return max(int(0.7 * trace.duration * omega / (2 * np.pi)), 1)


def _search_rates(decay: Decay, low: float, high: float) -> tuple[float, float]:
    """The damped wave between two frequencies (Hz) that matches most of a model's residual."""
    trace, found = decay.trace, []
    since = trace.time - trace.time[0]
    for rate in np.geomspace(
        0.5 / trace.duration, max(2 * np.sqrt(low * high), 1 / trace.duration), 6
    ):
        fading = np.exp(-rate * since)
        near = Spectrum.of(decay.residual * fading, trace.step, padding=4)
        power = near.power * ((near.frequency >= low) & (near.frequency <= high))
        found.append((power.max() / (fading @ fading), rate, near.frequency[np.argmax(power)]))
    _, rate, frequency = max(found)
    return float(rate), float(2 * np.pi * frequency)


def _solve(columns: Floats, target: Floats) -> Floats:
    """Least squares by the normal equations, with a small ridge for collinear columns."""
    gram = columns.T @ columns
    gram += np.diag(1e-11 * np.diag(gram) + 1e-100)
    return floats(np.linalg.solve(gram, columns.T @ target))
