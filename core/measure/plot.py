"""The picture of a measurement: a signal's trace, its spectrum, and its pulls or other signals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, Singles, floats
from .canvas import Canvas, Colour, Font
from .dynamics import Dynamics
from .measurement import Measurement, Signal
from .recording import Still
from .spectrum import Spectrum
from .trace import Trace, detrended

WIDTH, HEIGHT = 1280, 860
_INK, _FAINT, _GRID = (0.08, 0.08, 0.08), (0.35, 0.35, 0.35), (0.89, 0.89, 0.89)
_DATA, _FIT, _SHADE = (0.1, 0.36, 0.66), (0.88, 0.36, 0.05), (1.0, 0.95, 0.87)
_LEFT, _RIGHT, _SIDE = 100, WIDTH - 30, 820
_UPPER, _LOWER = (125, 405), (505, 795)
_ROW = 24  # px


@dataclass(frozen=True)
class _Axes:
    canvas: Canvas
    right: int
    top: int
    bottom: int
    across: tuple[float, float]
    up: tuple[float, float]

    def x(self, values: Floats | float) -> Floats:
        return floats(np.interp(values, self.across, (_LEFT, self.right)))

    def y(self, values: Floats | float) -> Floats:
        return floats(np.interp(values, self.up, (self.bottom, self.top)))

    def shade(self, start: float, end: float) -> None:
        self.canvas.box(self.x(start)[0], self.top, self.x(end)[0], self.bottom, _SHADE)

    def rule(self, across: str, up: str) -> None:
        canvas = self.canvas
        for value, label in _ticks(*self.across, 10):
            x = self.x(value)[0]
            canvas.box(x, self.top, x, self.bottom, _GRID)
            canvas.text(label, x, self.bottom + 22, _INK, align=0.5)
        for value, label in _ticks(*self.up, 6):
            y = self.y(value)[0]
            canvas.box(_LEFT, y, self.right, y, _GRID)
            canvas.text(label, _LEFT - 8, y + 6, _INK, align=1, room=_LEFT - 12)
        canvas.box(_LEFT, self.top, _LEFT, self.bottom, _INK)
        canvas.box(_LEFT, self.bottom, self.right, self.bottom, _INK)
        canvas.text(across, (_LEFT + self.right) / 2, self.bottom + 48, _INK, 19, align=0.5)
        canvas.text(up, _LEFT, self.top - 12, _INK, 19, room=420)

    def plot(self, x: Floats, y: Floats, colour: Colour, thickness: float = 1.8) -> None:
        self.canvas.curve(self.x(x), self.y(y), colour, thickness)


def plot(measurement: Measurement, font: Font) -> Singles:
    """(HEIGHT, WIDTH, 3) display colours, top row first."""
    canvas, signal = Canvas(WIDTH, HEIGHT, font), measurement.chosen
    title = f"{measurement.recording.name:.80}: {signal.name:.60}"
    canvas.text(title, _LEFT, 38, _INK, 26, room=_RIGHT - _LEFT)
    canvas.text(signal.summary(), _LEFT, 70, _FIT, 23, room=_RIGHT - _LEFT)
    still, trace = measurement.recording.still, signal.dynamics.trace
    if trace is not None and len(trace) > 4:
        _draw_trace(canvas, signal, trace, _SIDE + 60 if still else _RIGHT)
        _draw_spectrum(canvas, signal, trace)
    if still:
        _draw_still(canvas, still)
    _draw_lists(canvas, measurement)
    return canvas.pixels


def _ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    decade = 10 ** np.floor(np.log10((high - low) / most))
    step = next(m * decade for m in (1, 2, 5, 10) if (high - low) / (m * decade) <= most)
    values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
    return [(value, f"{value:.10g}") for value in values.tolist()]


def _in(unit: str) -> str:
    return f" ({unit:.20})" if unit else ""


def _draw_trace(canvas: Canvas, signal: Signal, trace: Trace, right: int) -> None:
    low, high = float(trace.values.min()), float(trace.values.max())
    margin = max(0.06 * (high - low), 1e-6 * abs(high)) or 1.0
    span = float(trace.time[0]), float(trace.time[-1])
    axes = _Axes(canvas, right, *_UPPER, span, (low - margin, high + margin))
    decays = [pull.decay for pull in signal.dynamics.pulls]
    for decay in decays:
        axes.shade(decay.trace.time[0], decay.trace.time[-1])
    axes.rule("Time (s)", f"Trace{_in(signal.unit)}")
    axes.plot(trace.time, np.where(trace.seen, trace.values, np.nan), _DATA, 2.4)
    for decay in decays:
        time = floats(
            np.linspace(decay.trace.time[0], decay.trace.time[-1], max(len(decay.trace), 2000))
        )
        axes.plot(time, decay.at(time), _FIT, 1.0)
    if decays:
        width = canvas.text("fitted decay", right, axes.top - 12, _FIT, align=1)
        canvas.text("recorded", right - width - 24, axes.top - 12, _DATA, align=1)


def _draw_spectrum(canvas: Canvas, signal: Signal, trace: Trace) -> None:
    found = signal.dynamics
    if found.pulls:  # The hold before a release would mask the peak.
        trace = max(found.pulls, key=lambda pull: pull.decay.energy()).decay.trace
    padding = 8 if len(trace) < 100_000 else 1
    spectrum = Spectrum.of(detrended(trace.values, 3), trace.step, padding=padding)
    spectrum = spectrum.band(0, 4 * found.frequency if found.frequency else np.inf)
    amplitude = floats(2 * np.sqrt(spectrum.power / len(trace)))
    across, up = (0, float(spectrum.frequency[-1])), (0, 1.12 * float(amplitude.max()) or 1)
    axes = _Axes(canvas, _SIDE - 50, *_LOWER, across, up)
    if found.frequency and found.damping:
        axes.shade(found.frequency * (1 - found.damping), found.frequency * (1 + found.damping))
    of = " of the strongest pull" if len(found.pulls) > 1 else ""
    axes.rule("Frequency (Hz)", f"Amplitude spectrum{of}{_in(signal.unit)}")
    if found.frequency:
        x = axes.x(found.frequency)[0]
        canvas.box(x, axes.top, x, axes.bottom, _FIT)
        canvas.text(f"{found.frequency:.4g} Hz", x + 8, axes.top + 16, _FIT)
    axes.plot(spectrum.frequency, amplitude, _DATA)


def _draw_still(canvas: Canvas, still: Still) -> None:
    left, (top, bottom) = _SIDE + 90, _UPPER
    size = floats(still.pixels.shape[1::-1])
    scale = min((_RIGHT - left) / size[0], (bottom - top) / size[1])
    columns, rows = ((np.arange(max(int(n * scale), 1)) / scale).astype(int) for n in size)
    shown = still.pixels[rows][:, columns]
    canvas.pixels[top : top + len(rows), left : left + len(columns)] = np.clip(shown, 0, 1)
    canvas.text("Markers", left, top - 12, _INK, 19)
    for number, (x, y) in enumerate(still.places * size * scale + (left, top), 1):
        canvas.box(x + 6, y - 8, x + 10 + 9 * len(str(number)), y + 8, (1, 1, 1))
        canvas.text(str(number), x + 8, y + 6, _INK)


def _figures(found: Dynamics) -> list[str]:
    return [f"{value:.3g}" if value else "-" for value in (found.frequency, found.damping)]


def _draw_lists(canvas: Canvas, measurement: Measurement) -> None:
    rows: list[tuple[list[str], Colour]] = []
    room = (HEIGHT - _LOWER[0]) // _ROW
    pulls, signals = measurement.chosen.dynamics.pulls, measurement.signals
    if pulls:
        rows.append((["Pull and strength", "Hz", "Damping"], _INK))
        for pull in pulls[: room // 2 if len(signals) > 1 else room - 1]:
            name = f"at {pull.decay.trace.time[0]:.1f} s: {pull.strength:.3g}"
            figures = _figures(Dynamics(None, pull.decay.frequency, pull.damping))
            rows.append(([f"{name} {measurement.chosen.unit:.10}", *figures], _FAINT))
        rows.append(([], _INK))
    if len(signals) > 1:
        rows.append((["Signal", "Hz", "Damping"], _INK))
        shown = signals if len(rows) + len(signals) <= room else signals[: room - len(rows) - 1]
        for number, signal in enumerate(shown, 1):
            colour = _FIT if signal is measurement.chosen else _FAINT
            rows.append(([f"{number}. {signal.name:.40}", *_figures(signal.dynamics)], colour))
        if len(shown) < len(signals):
            rows.append(([f"and {len(signals) - len(shown)} more"], _FAINT))
    for index, (cells, colour) in enumerate(rows):
        for cell, x, align in zip(cells, (_SIDE, _RIGHT - 100, _RIGHT), (0, 1, 1), strict=False):
            canvas.text(cell, x, _LOWER[0] - 12 + _ROW * index, colour, 18, align=align, room=270)
