"""The wind: a mean that grows with height and dies in foliage, and gusts that drift with it.

Gusts are fractional Brownian noise, built from plane waves whose energy falls by Kolmogorov's -5/3
law. Lattice noise would have to be sampled at every branch and frame, and would not loop. Waves on
harmonics of the loop repeat without a seam, and an oscillator's answer to each is known outright.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..base import randomness
from ..base.arrays import Floats, floats

Phasors = NDArray[np.complex64]

REFERENCE_HEIGHT = 10.0  # m, at which forecasts give the speed
ROUGHNESS = 0.05  # m, the roughness length of open farmland

# The speed falls by e to these powers for each m² of leaf per m² that the wind passes. From above,
# a leaf area index of 4 gives the measured exp(-2.5) at the floor of a canopy. From the side, air
# loses half the leaves' drag coefficient.
_FROM_ABOVE, _FROM_SIDE = 0.625, 0.12
_SHELTER_CELLS = 12

_STRENGTH = (1.0, 0.75, 0.5)  # of gusts along, across and up the wind, near the ground
_OBLIQUITY = 0.5  # of the waves' crests: gusts are about twice as wide as they are long
_LINE_SPACING = (0.12, 0.2)  # relative, at the main frequency and far above it


def heading(degrees: float) -> Floats:
    """(3, 3) rows: unit vectors along, across and up a wind that blows toward `degrees`."""
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return floats([[c, s, 0], [-s, c, 0], [0, 0, 1]])


def profile(height: Floats) -> Floats:
    """Mean speed over open ground as a share of that at the reference height: the log law."""
    return floats(
        np.log1p(np.maximum(height, 0) / ROUGHNESS) / np.log1p(REFERENCE_HEIGHT / ROUGHNESS)
    )


def exposure(points: Floats, area: Floats, direction: float) -> Floats:
    """The share of the open wind that reaches each point, given the leaf area (m²) at each.

    Wind gets in by the easier of two ways: from upwind, as into a lone crown, or from above, as
    into a crop.
    """
    local = points @ heading(direction).T * (1, 1, -1)
    local -= local.min(axis=0)
    # No cell is so thin that a lone stem's own leaves would fill it.
    size = np.maximum(local.max(axis=0), 0.5 * local.max() + 1e-3) / _SHELTER_CELLS
    size[2] = max(local[:, 2].max(), 1e-3) / _SHELTER_CELLS
    cell = np.minimum(local / size, _SHELTER_CELLS - 1e-6)
    index = np.ravel_multi_index(tuple(cell.astype(np.intp).T), (_SHELTER_CELLS,) * 3)
    leaf = floats(np.bincount(index, area, _SHELTER_CELLS**3)).reshape((_SHELTER_CELLS,) * 3)
    # Air mixes sideways. Unblurred, a stem's shelter would hang on which cell it fell in.
    cells = np.arange(_SHELTER_CELLS)
    for axis in (0, 1, 0, 1):
        leaf = np.mean([leaf.take(cells + step, axis, mode="clip") for step in (-1, 0, 1)], axis=0)

    def passed(axis: int) -> Floats:
        before = np.cumsum(leaf, axis=axis) - leaf
        met = before.ravel()[index] + leaf.ravel()[index] * (cell[:, axis] % 1)
        return floats(met * size[axis] / size.prod())

    return floats(np.exp(-np.minimum(_FROM_SIDE * passed(0), _FROM_ABOVE * passed(2))))


def in_loop(frequency: Floats, period: float) -> Floats:
    """The nearest frequencies (Hz) that repeat in `period` seconds."""
    return floats(np.maximum(np.round(frequency * period), 1) / period)


def harmonics(period: float, wanted: Floats, highest: float) -> Floats:
    """Frequencies (Hz) that repeat in `period` seconds: those nearest to the `wanted` ones, and a
    ladder through the first of these.

    Its rungs lie about a leafy resonance's width apart, so that every branch finds one to answer.
    More would look no different, and each costs two shape keys.
    """
    last = max(int(highest * period), 1)
    nearest = np.clip(np.round(wanted * period), 1, last).astype(int)
    chosen, centre = set(nearest), nearest[0]
    close, wide = _LINE_SPACING
    chosen.update(range(centre, 0, -max(round(close * centre), 1)))
    harmonic = centre
    while harmonic <= last:
        chosen.add(harmonic)
        harmonic += max(round(harmonic * min(close * harmonic / centre, wide)), 1)
    return floats(sorted(chosen)) / period


@dataclass(frozen=True, eq=False)
class Gusts:
    """Velocity about the mean, as a share of it: a wave for each frequency and component."""

    frequency: Floats  # (lines,) Hz
    band: Floats  # (lines,) Hz of the spectrum that each line stands for
    amplitude: Floats  # (lines, 3) along, across and up the wind
    wavevector: Floats  # (lines, 3, 3) rad/m, for each component
    phase: Floats  # (lines, 3) rad

    @classmethod
    def of(
        cls,
        frequency: Floats,
        speed: float,
        direction: float,
        intensity: float,
        eddy: float,
        seed: int,
    ) -> Gusts:
        """Gusts of the given turbulence intensity, strongest in eddies about `eddy` metres long."""
        band = floats(np.gradient(np.r_[0, frequency])[1:])
        reduced = frequency * eddy / speed
        energy = band * reduced / (1 + reduced**2) ** (4 / 3)  # Davenport's spectrum
        amplitude = intensity * np.outer(np.sqrt(2 * energy / energy.sum()), _STRENGTH)
        line, component, axis = np.ix_(range(len(frequency)), range(3), range(3))
        slant = _OBLIQUITY * randomness.normal(seed, "gust crests", line, component, axis)
        slant[:, 1] = slant[:, 0]
        slant[:, :, 0] = 1  # Whatever its slant, a crest passes downwind at the mean speed.
        wavevector = (2 * np.pi * frequency / speed)[:, None, None] * slant @ heading(direction)
        phase = 2 * np.pi * randomness.uniform(seed, "gust phases", line, component)[:, :, 0]
        # One eddy makes the gust along the wind and, a quarter of a cycle off, that across it.
        # Mixing the two therefore shifts the phase, which is how copies of a plant come to differ.
        phase[:, 1] = phase[:, 0] + np.where(phase[:, 1] < np.pi, 0.5, -0.5) * np.pi
        return cls(frequency, band, floats(amplitude), floats(wavevector), floats(phase))

    def phasors(self, points: Floats) -> Phasors:
        """(lines, 3, points): the velocity is the real part of their sum, each times e^iωt."""
        lag = np.einsum("lcx,xp->lcp", self.wavevector, floats(points.T))
        angle = (self.phase[:, :, None] - lag).astype(np.float32)
        waves = np.empty(angle.shape, np.complex64)
        waves.real, waves.imag = np.cos(angle), np.sin(angle)
        waves *= self.amplitude[:, :, None].astype(np.float32)
        return waves

    def clock(self, seconds: Floats) -> Floats:
        """(times, 2·lines), which turns real parts stacked on imaginary parts into values."""
        angle = 2 * np.pi * np.outer(seconds, self.frequency)
        return floats(np.hstack([np.cos(angle), -np.sin(angle)]))
