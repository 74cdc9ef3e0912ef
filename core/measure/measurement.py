"""Every signal of a recording, measured, and the report on them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps, within
from ..io.tables import quoted
from .deflection import deflections
from .dynamics import Dynamics, dynamics_of
from .parameters import SwayParameters
from .recording import Recording, Track, along_main_axis, index_of

_MOST_SIGNALS = 1000
_LEAST_PIXELS = 0.15  # Flicker and a video's key frames shift a still marker too, and regularly.
_LARGEST = 1e30  # Squares of sums of such values still fit a float.


@dataclass(frozen=True, eq=False)
class Signal:
    name: str
    unit: str
    kind: str  # "motion" along a point's main axis, its "coordinate", a "deflection" or a "column"
    seen: float  # share of its samples
    dynamics: Dynamics

    def report(self) -> dict[str, Any]:
        trace = self.dynamics.trace
        return {
            "name": self.name,
            "kind": self.kind,
            "unit": self.unit,
            "rate_hz": trace and 1 / trace.step,
            "duration_s": trace and trace.duration,
            "seen": self.seen,
            **self.dynamics.report(),
        }

    def summary(self) -> str:
        found = self.dynamics
        if found.frequency is None:
            return found.note
        parts = [f"{found.frequency:.4g} Hz"]
        if found.damping is not None:
            parts.append(f"damping ratio {found.damping:.3g}")
        if len(found.pulls) > 1:
            parts.append(f"median of {len(found.pulls)} pulls")
        return ", ".join(parts) + (f" ({found.note})" if found.note else "")


@dataclass(frozen=True, eq=False)
class Measurement:
    recording: Recording
    signals: list[Signal]
    index: int  # of the signal that stands for the whole

    @property
    def chosen(self) -> Signal:
        return self.signals[self.index]

    def choosing(self, signal: str) -> Measurement:
        return replace(self, index=index_of(signal, [s.name for s in self.signals], "signal"))

    def report(self) -> dict[str, Any]:
        signals = [signal.report() for signal in self.signals]
        own = dict(signals[self.index])
        source = {"source": self.recording.name, "signal": own.pop("name")}
        return source | own | self.recording.facts | {"signals": signals}

    def table(self) -> str:
        """Every track's samples as CSV, a row for each."""
        lines = ["track,time_s,x,y,z"]
        for track in map(Track.seen, self.recording.tracks):
            name = quoted(track.name)
            for time, values in zip(track.time.tolist(), track.values.tolist(), strict=True):
                cells = [f"{value:.9g}" for value in values] + [""] * (3 - len(values))
                lines.append(",".join([name, f"{time:.6f}", *cells]))
        return "\n".join(lines) + "\n"


def measuring(recording: Recording, parameters: SwayParameters) -> Steps[Measurement]:
    tracks = _excerpts(recording, parameters)
    points = [track for track in tracks if track.is_point]
    wanted = [(track, "motion" if track.is_point else "column") for track in tracks]
    wanted += [(angle, "deflection") for angle in deflections(points, parameters.parents)]
    for point in points:
        for axis, values in zip("xyz", point.values.T, strict=False):
            name = axis if point.name == "point" else f"{point.name} {axis}"
            wanted.append((replace(point, name=name, values=values[:, None]), "coordinate"))
    if len(wanted) > _MOST_SIGNALS:
        raise PlantSimError(
            f"{recording.name} has {len(wanted):,} signals; each must be a column, not a row"
        )
    names = [track.name for track, _ in wanted]
    picked = index_of(parameters.signal, names, "signal") if parameters.signal else None
    signals = []
    for index, (track, kind) in enumerate(wanted):
        yield Progress("Measuring", index / len(wanted))
        seen = track.seen()
        values = along_main_axis(seen.values) if kind == "motion" else seen.values[:, 0]
        band = parameters.lowest_frequency, parameters.highest_frequency
        steps = dynamics_of(seen.time, values, *band, _LEAST_PIXELS * (track.unit == "px"))
        found = yield from within(steps, index / len(wanted), (index + 1) / len(wanted))
        share = len(seen.time) / max(len(track.time), 1)
        signals.append(Signal(track.name, track.unit, kind, share, found))
    usable = (
        index for index, signal in enumerate(signals[: len(tracks)]) if signal.dynamics.frequency
    )
    return Measurement(recording, signals, next(usable, 0) if picked is None else picked)


def _excerpts(recording: Recording, parameters: SwayParameters) -> list[Track]:
    """The tracks from `start` to `end`, under names of their own, timed from the first sample."""
    origin = min((track.time[0] for track in recording.tracks if len(track.time)), default=0.0)
    used: Counter[str] = Counter()
    tracks = []
    for track in recording.tracks:
        if (np.abs(track.values) > _LARGEST).any():
            raise PlantSimError(f"{recording.name}: {track.name} has values beyond {_LARGEST:g}")
        time = track.time - origin
        inside = (time >= parameters.start) & (time <= (parameters.end or np.inf))
        used[track.name] += 1
        name = track.name if used[track.name] == 1 else f"{track.name} ({used[track.name]})"
        tracks.append(Track(name, track.unit, time[inside], track.values[inside]))
    if parameters.start and not any(len(track.time) for track in tracks):
        raise PlantSimError(f"{recording.name} ends before the start, {parameters.start:g} s")
    return tracks
