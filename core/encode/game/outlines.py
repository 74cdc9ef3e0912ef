"""Polygons cut close to a picture's opaque pixels, so that engines shade few clear ones."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Flags, Floats, floats

_SIDES = 24  # of the first polygon
_SLACK = 1.5  # px
_ANGLES = 2 * np.pi * np.arange(_SIDES) / _SIDES
_WAYS = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]


def reaches(opaque: Flags) -> Floats:
    """How far the pixels reach each way, in a picture that spans the unit square."""
    size = np.array(opaque.shape[::-1])
    if not opaque.any():
        return floats(_WAYS.sum(axis=1) / 2 + 0.1)
    row = np.flatnonzero(opaque.any(axis=1))
    ends = np.r_[opaque[row].argmax(axis=1), size[0] - 1 - opaque[row, ::-1].argmax(axis=1)]
    points = (np.c_[ends, np.r_[row, row]] + 0.5) / size
    reach = (points @ _WAYS.T).max(axis=0) + _SLACK * np.linalg.norm(_WAYS / size, axis=1)
    return floats(np.minimum(reach, _WAYS.clip(0).sum(axis=1)))


def outlines(reach: Floats, corners: int) -> Floats:
    """(pictures, corners, 2) anticlockwise and within the unit square, from their `reaches`.

    Sides are dropped one by one, each time the one whose neighbours then take in the least area.
    """
    side, picture = np.tile(np.arange(_SIDES), (len(reach), 1)), np.arange(len(reach))[:, None]

    def meeting(one: np.ndarray, other: np.ndarray) -> Floats:
        (ax, ay), (bx, by) = np.moveaxis(_WAYS[one], 2, 0), np.moveaxis(_WAYS[other], 2, 0)
        a, b, sine = reach[picture, one], reach[picture, other], ax * by - ay * bx
        sine = np.where(sine > 1e-9, sine, 1e-9)  # Sides that part meet far outside.
        return floats(np.stack([a * by - b * ay, b * ax - a * bx], axis=2) / sine[..., None])

    while side.shape[1] > corners:
        before, after = np.roll(side, 1, axis=1), np.roll(side, -1, axis=1)
        tip = meeting(before, after)
        one, other = meeting(before, side) - tip, meeting(side, after) - tip
        added = np.abs(one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0])
        outside = np.maximum(np.abs(tip - 0.5).max(axis=2) - 0.5, 0)
        dropped = (added + 100 * outside).argmin(axis=1)
        side = side[np.arange(side.shape[1]) != dropped[:, None]].reshape(len(side), -1)
    return floats(meeting(side, np.roll(side, -1, axis=1)).clip(0, 1))
