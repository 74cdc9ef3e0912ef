"""What every reader and tracker returns: things that were followed through time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..base.arrays import Floats, Singles, floats
from ..base.errors import PlantSimError


@dataclass(frozen=True, eq=False)
class Track:
    """A point, or with one column any other quantity."""

    name: str
    unit: str
    time: Floats  # (samples,) s, rising
    values: Floats  # (samples, 1 to 3); NaN where it was hidden

    @property
    def is_point(self) -> bool:
        return bool(self.values.shape[1] > 1)

    def seen(self) -> Track:
        known = np.isfinite(self.values).all(axis=1)
        return Track(self.name, self.unit, self.time[known], self.values[known])


@dataclass(frozen=True, eq=False)
class Still:
    """A film's first frame, to show which marker is which."""

    pixels: Singles  # (rows, columns, 3)
    places: Floats  # (markers, 2) as shares of its width and height


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    tracks: list[Track]
    facts: dict[str, Any] = field(default_factory=dict)  # for the report
    still: Still | None = None


def index_of(wanted: str, names: Sequence[str], noun: str) -> int:
    """Of a name in any case, or else of a number from 1."""
    numbers = [str(number + 1) for number in range(len(names))]
    for options, key in ((names, wanted), ([n.casefold() for n in names], wanted.casefold())):
        if key.strip() in options:
            return options.index(key.strip())
    if wanted.strip() in numbers:
        return numbers.index(wanted.strip())
    listed = ", ".join(names) or "none"
    raise PlantSimError(f"there is no {noun} {wanted.strip()!r:.40}; the {noun}s are {listed:.300}")


def along_main_axis(values: Floats) -> Floats:
    """(samples,) the displacement of (samples, axes) along the line on which it swings most."""
    if len(values) < 8:
        return floats(values[:, 0] - values[:1, 0])
    centred = values - np.median(values, axis=0)
    # Neither a creeping camera nor a few wild positions may decide the direction.
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(values)), 2)
    swing = centred - trend @ np.linalg.lstsq(trend, centred, rcond=None)[0]
    distance = np.linalg.norm(swing, axis=1)
    swing = swing[distance <= np.quantile(distance, 0.98)]
    axis = np.linalg.eigh(swing.T @ swing)[1][:, -1]
    return floats(centred @ axis * np.sign(axis[np.argmax(np.abs(axis))]))
