"""The curve of each shoot: out from the crown, back towards the vertical, and over at the ear."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.arrays import Floats, Ints, eased, floats, ints, rotations, unit
from .parameters import WheatParameters
from .shoots import Shoots

SPANS = 32  # Positions are integrated on this many spans, and interpolated with their tangents.
_LEAN_DECAY = 0.07  # m over which a tiller loses 63% of its extra lean
_NECK = 0.16  # m of stem below the ear that bends under its weight
_RETAINED_LEAN = 0.2  # share of a tiller's lean at the crown that it keeps
_BOWING = (0.025, 0.13)  # rad/m, typical of a green stem and of a ripe one
_NOD_TIMES = (450.0, 950.0)  # °Cd after the flag leaf's collar, while the grain fills
_RAGGED_BOW, _RAGGED_NOD = 0.2, 0.4  # rad more, of stem and neck, in the most ragged crop
_KNEE = 0.03  # m of stem in which a node turns a fallen shoot up
_AT_KNEE = 0.35  # share of that turn; the growing neck makes the rest
_ARCHING = 0.14  # share of its fall that a stem gains between hinge and top node, by its weight


@dataclass(frozen=True, eq=False)
class Falls:
    """How lodging has bent each shoot."""

    fall: Floats  # (shoots, 2) the tilt that it adds, where that is most
    hinge: Floats  # (shoots, 2) m from the root, between which the shoot gives way
    knee: Floats  # m from the root to the top node
    recovery: Floats  # share of the fall that the ear has made good

    def share(self, shoot: Ints, distance: Floats, neck_end: Floats) -> Floats:
        """Of the fall, at `distance` metres from the root of each `shoot`."""
        start, end, knee = self.hinge[shoot, 0], self.hinge[shoot, 1], self.knee[shoot]
        fallen = eased((distance - start) / (end - start))
        fallen *= 1 - _ARCHING * np.clip(1 - distance / np.maximum(knee, _KNEE), 0, 1)
        risen = _AT_KNEE * eased((distance - knee) / _KNEE)
        risen += (1 - _AT_KNEE) * eased(1 + (distance - neck_end[shoot]) / _NECK)
        return floats(fallen * (1 - self.recovery[shoot] * risen))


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
    falls: Falls | None = None

    def standing_tilt(self, shoot: Ints, distance: Floats) -> Floats:
        """(..., 2) before any lodging."""
        neck = np.clip(1 + (distance - self.neck_end[shoot]) / _NECK, 0, 1)
        tilt = self.constant[shoot] + self.basal[shoot] * np.exp(-distance / _LEAN_DECAY)[..., None]
        tilt += self.bow[shoot] * distance[..., None] + self.nod[shoot] * (neck**2)[..., None]
        return floats(tilt)

    def tangent(self, shoot: Ints, distance: Floats) -> Floats:
        """(..., 3) at `distance` metres from the root of each `shoot`."""
        tilt = self.standing_tilt(shoot, distance)
        if self.falls is not None:
            share = self.falls.share(shoot, distance, self.neck_end)
            tilt += self.falls.fall[shoot] * share[..., None]
        angle = np.linalg.norm(tilt, axis=-1, keepdims=True)
        return floats(np.concatenate([tilt * np.sinc(angle / np.pi), np.cos(angle)], axis=-1))

    def position(self, shoot: Ints, distance: Floats) -> Floats:
        """(..., 3) m."""
        points, steps = self._samples
        scaled = distance / self.length[shoot] * SPANS
        span = np.clip(scaled.astype(np.int32), 0, SPANS - 1)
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
        distance = self.length[:, None] * np.linspace(0, 1, 2 * SPANS + 1)
        steps = self.tangent(shoot, distance) * (self.length / SPANS)[:, None, None]
        chords = (steps[:, :-1:2] + 4 * steps[:, 1::2] + steps[:, 2::2]) / 6
        points = np.concatenate([self.root[:, None], chords], axis=1).cumsum(axis=1)
        return points, steps[:, ::2]


def shape_axes(
    shoots: Shoots, length: Floats, neck_end: Floats, parameters: WheatParameters
) -> ShootAxes:
    chance, lean, raggedness = shoots.chance, shoots.lean, parameters.raggedness
    outward = towards(shoots.heading)
    jitter = np.stack([chance.around("stray x", 0.018), chance.around("stray y", 0.018)], axis=1)

    start, end = _NOD_TIMES
    since_flag = shoots.time - shoots.flag_time
    filled = np.clip((since_flag - start) / (end - start), 0, 1)
    slight = 0.1 * np.clip(since_flag / start, 0, 1)
    nod = (slight + 1.1 * filled) * (0.08 + chance.quantile("nod") ** 2) * shoots.fertile
    bow = np.stack([chance.around("bow x", 1), chance.around("bow y", 1)], axis=1)
    bowing = np.interp(filled, (0, 1), _BOWING) + raggedness * _RAGGED_BOW / np.maximum(length, 0.8)
    nod = nod * parameters.ear_nod + raggedness * _RAGGED_NOD * chance.quantile("ragged nod") * (
        since_flag > 0
    )
    return ShootAxes(
        root=shoots.root,
        length=length,
        neck_end=neck_end,
        constant=_RETAINED_LEAN * lean[:, None] * outward + jitter,
        basal=(1 - _RETAINED_LEAN) * lean[:, None] * outward,
        bow=bow * bowing[:, None],
        nod=nod[:, None] * towards(shoots.heading + chance.around("nod heading", 0.9)),
    )


def towards(azimuth: Floats) -> Floats:
    return np.stack([np.cos(azimuth), np.sin(azimuth)], axis=-1)
