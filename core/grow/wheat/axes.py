"""The curve of each shoot: out from the crown, back towards the vertical, and over at the ear."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, rotations, unit
from .shoots import Shoots

_SPANS = 32  # Positions are integrated on this many spans, and interpolated with their tangents.
_LEAN_DECAY = 0.07  # m over which a tiller loses 63% of its extra lean
_NECK = 0.16  # m of stem below the ear that bends under its weight
_RETAINED_LEAN = 0.2  # share of a tiller's lean at the crown that it keeps
_BOWING = (0.025, 0.13)  # rad/m, typical of a green stem and of a ripe one
_NOD_TIMES = (450.0, 950.0)  # °Cd after the flag leaf's collar, while the grain fills


@dataclass(frozen=True, eq=False)
class ShootAxes:
    """One row for each shoot. Tilts are (shoots, 2) horizontal vectors as long as their angle."""

    root: Floats
    length: Floats  # m from the root to the top of the ear or of the last sheath
    neck_end: Floats  # m from the root to the ear
    constant: Floats  # the tilt all along
    basal: Floats  # more at the crown
    bow: Floats  # more with each metre
    nod: Floats  # more at the ear

    def tangent(self, shoot: Ints, distance: Floats) -> Floats:
        """(..., 3) at `distance` metres from the root of each `shoot`."""
        neck = np.clip(1 + (distance - self.neck_end[shoot]) / _NECK, 0, 1)
        tilt = self.constant[shoot] + self.basal[shoot] * np.exp(-distance / _LEAN_DECAY)[..., None]
        tilt += self.bow[shoot] * distance[..., None] + self.nod[shoot] * (neck**2)[..., None]
        angle = np.linalg.norm(tilt, axis=-1, keepdims=True)
        return floats(np.concatenate([tilt * np.sinc(angle / np.pi), np.cos(angle)], axis=-1))

    def position(self, shoot: Ints, distance: Floats) -> Floats:
        """(..., 3) m."""
        points, steps = self._samples
        scaled = distance / self.length[shoot] * _SPANS
        span = np.clip(scaled.astype(np.int32), 0, _SPANS - 1)
        t = (scaled - span)[..., None]
        start, end = points[shoot, span], points[shoot, span + 1]
        bow = (1 - t) * steps[shoot, span] - t * steps[shoot, span + 1]
        return floats(start + t * t * (3 - 2 * t) * (end - start) + t * (1 - t) * bow)

    def frame(self, shoot: Ints, distance: Floats, azimuth: Floats | float = 0.0) -> Floats:
        """(..., 3, 3) rotations with Z along the shoot and X towards `azimuth`."""
        tangent = self.tangent(shoot, distance)
        hinge = unit(np.cross([0.0, 0.0, 1.0], tangent))
        tilt = rotations(hinge, np.arccos(np.clip(tangent[..., 2], -1, 1)))
        return floats(tilt @ rotations([0, 0, 1], azimuth))

    @cached_property
    def _samples(self) -> tuple[Floats, Floats]:
        """Positions at the ends of the spans by Simpson's rule, and tangents one span long."""
        shoot = ints(np.arange(len(self.root)))[:, None]
        distance = self.length[:, None] * np.linspace(0, 1, 2 * _SPANS + 1)
        steps = self.tangent(shoot, distance) * (self.length / _SPANS)[:, None, None]
        chords = (steps[:, :-1:2] + 4 * steps[:, 1::2] + steps[:, 2::2]) / 6
        points = np.concatenate([self.root[:, None], chords], axis=1).cumsum(axis=1)
        return points, steps[:, ::2]


def shape_axes(shoots: Shoots, length: Floats, neck_end: Floats) -> ShootAxes:
    chance, lean = shoots.chance, shoots.lean
    outward = _towards(shoots.heading)
    jitter = np.stack([chance.around("stray x", 0.018), chance.around("stray y", 0.018)], axis=1)

    start, end = _NOD_TIMES
    since_flag = shoots.time - shoots.flag_time
    filled = np.clip((since_flag - start) / (end - start), 0, 1)
    slight = 0.1 * np.clip(since_flag / start, 0, 1)
    nod = (slight + 1.1 * filled) * (0.08 + chance.quantile("nod") ** 2) * shoots.fertile
    bow = np.stack([chance.around("bow x", 1), chance.around("bow y", 1)], axis=1)
    return ShootAxes(
        root=shoots.root,
        length=length,
        neck_end=neck_end,
        constant=_RETAINED_LEAN * lean[:, None] * outward + jitter,
        basal=(1 - _RETAINED_LEAN) * lean[:, None] * outward,
        bow=bow * np.interp(filled, (0, 1), _BOWING)[:, None],
        nod=nod[:, None] * _towards(shoots.heading + chance.around("nod heading", 0.9)),
    )


def _towards(azimuth: Floats) -> Floats:
    return np.stack([np.cos(azimuth), np.sin(azimuth)], axis=-1)
