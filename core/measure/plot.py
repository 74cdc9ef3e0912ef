"""The picture of a measurement: a signal's trace, its spectrum, and its pulls or other signals."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Singles, floats
from .axes import DATA, FAINT, FIT, INK, Axes
from .canvas import Canvas, Colour, Font
from .dynamics import Dynamics
from .measurement import Measurement, Signal
from .recording import Still
from .spectrum import Spectrum
from .trace import Trace, detrended

WIDTH, HEIGHT = 1280, 860
_LEFT, _RIGHT, _SIDE = 100, WIDTH - 30, 820
_UPPER, _LOWER = (125, 405), (505, 795)
_ROW = 24  # px


def plot(measurement: Measurement, font: Font) -> Singles:
    """(HEIGHT, WIDTH, 3) display colours, top row first."""
    canvas, signal = Canvas(WIDTH, HEIGHT, font), measurement.chosen
    title = f"{measurement.recording.name:.80}: {signal.name:.60}"
    canvas.text(title, _LEFT, 38, INK, 26, room=_RIGHT - _LEFT)
    canvas.text(signal.summary(), _LEFT, 70, FIT, 23, room=_RIGHT - _LEFT)
    still, trace = measurement.recording.still, signal.dynamics.trace
    if trace is not None and len(trace) > 4:
        _draw_trace(canvas, signal, trace, _SIDE + 60 if still else _RIGHT)
        _draw_spectrum(canvas, signal, trace)
    if still:
        _draw_still(canvas, still)
    _draw_lists(canvas, measurement)
    return canvas.pixels


def _in(unit: str) -> str:
    return f" ({unit:.20})" if unit else ""


def _draw_trace(canvas: Canvas, signal: Signal, trace: Trace, right: int) -> None:
    low, high = float(trace.values.min()), float(trace.values.max())
    margin = max(0.06 * (high - low), 1e-6 * abs(high)) or 1.0
    span = float(trace.time[0]), float(trace.time[-1])
    axes = Axes(canvas, _LEFT, right, *_UPPER, span, (low - margin, high + margin))
    decays = [pull.decay for pull in signal.dynamics.pulls]
    for decay in decays:
        axes.shade(decay.trace.time[0], decay.trace.time[-1])
    axes.rule("Time (s)", f"Trace{_in(signal.unit)}")
    axes.plot(trace.time, np.where(trace.seen, trace.values, np.nan), DATA, 2.4)
    for decay in decays:
        time = floats(
            np.linspace(decay.trace.time[0], decay.trace.time[-1], max(len(decay.trace), 2000))
        )
        axes.plot(time, decay.at(time), FIT, 1.0)
    if decays:
        width = canvas.text("fitted decay", right, axes.top - 12, FIT, align=1)
        canvas.text("recorded", right - width - 24, axes.top - 12, DATA, align=1)


def _draw_spectrum(canvas: Canvas, signal: Signal, trace: Trace) -> None:
    found = signal.dynamics
    if found.pulls:  # The hold before a release would mask the peak.
        trace = max(found.pulls, key=lambda pull: pull.decay.energy()).decay.trace
    padding = 8 if len(trace) < 100_000 else 1
    spectrum = Spectrum.of(detrended(trace.values, 3), trace.step, padding=padding)
    spectrum = spectrum.band(0, 4 * found.frequency if found.frequency else np.inf)
    amplitude = floats(2 * np.sqrt(spectrum.power / len(trace)))
    across, up = (0, float(spectrum.frequency[-1])), (0, 1.12 * float(amplitude.max()) or 1)
    axes = Axes(canvas, _LEFT, _SIDE - 50, *_LOWER, across, up)
    if found.frequency and found.damping:
        axes.shade(found.frequency * (1 - found.damping), found.frequency * (1 + found.damping))
    of = " of the strongest pull" if len(found.pulls) > 1 else ""
    axes.rule("Frequency (Hz)", f"Amplitude spectrum{of}{_in(signal.unit)}")
    if found.frequency:
        x = axes.x(found.frequency)[0]
        canvas.box(x, axes.top, x, axes.bottom, FIT)
        canvas.text(f"{found.frequency:.4g} Hz", x + 8, axes.top + 16, FIT)
    axes.plot(spectrum.frequency, amplitude, DATA)


def _draw_still(canvas: Canvas, still: Still) -> None:
    left, (top, bottom) = _SIDE + 90, _UPPER
    size = floats(still.pixels.shape[1::-1])
    scale = min((_RIGHT - left) / size[0], (bottom - top) / size[1])
    columns, rows = ((np.arange(max(int(n * scale), 1)) / scale).astype(int) for n in size)
    shown = still.pixels[rows][:, columns]
    canvas.pixels[top : top + len(rows), left : left + len(columns)] = np.clip(shown, 0, 1)
    canvas.text("Markers", left, top - 12, INK, 19)
    for number, (x, y) in enumerate(still.places * size * scale + (left, top), 1):
        canvas.box(x + 6, y - 8, x + 10 + 9 * len(str(number)), y + 8, (1, 1, 1))
        canvas.text(str(number), x + 8, y + 6, INK)


def _figures(found: Dynamics) -> list[str]:
    return [f"{value:.3g}" if value else "-" for value in (found.frequency, found.damping)]


def _draw_lists(canvas: Canvas, measurement: Measurement) -> None:
    rows: list[tuple[list[str], Colour]] = []
    room = (HEIGHT - _LOWER[0]) // _ROW
    pulls, signals = measurement.chosen.dynamics.pulls, measurement.signals
    if pulls:
        rows.append((["Pull and strength", "Hz", "Damping"], INK))
        for pull in pulls[: room // 2 if len(signals) > 1 else room - 1]:
            name = f"at {pull.decay.trace.time[0]:.1f} s: {pull.strength:.3g}"
            figures = _figures(Dynamics(None, pull.decay.frequency, pull.damping))
            rows.append(([f"{name} {measurement.chosen.unit:.10}", *figures], FAINT))
        rows.append(([], INK))
    if len(signals) > 1:
        rows.append((["Signal", "Hz", "Damping"], INK))
        shown = signals if len(rows) + len(signals) <= room else signals[: room - len(rows) - 1]
        for number, signal in enumerate(shown, 1):
            colour = FIT if signal is measurement.chosen else FAINT
            rows.append(([f"{number}. {signal.name:.40}", *_figures(signal.dynamics)], colour))
        if len(shown) < len(signals):
            rows.append(([f"and {len(signals) - len(shown)} more"], FAINT))
    for index, (cells, colour) in enumerate(rows):
        for cell, x, align in zip(cells, (_SIDE, _RIGHT - 100, _RIGHT), (0, 1, 1), strict=False):
            canvas.text(cell, x, _LOWER[0] - 12 + _ROW * index, colour, 18, align=align, room=270)
