"""The NURBS surface that every blade is, and its tessellation to a tolerance.

A blade's control net has 14 rows from collar to tip (cubic, u) and 5 columns from edge to edge
(two rational quadratic spans, v). The rational spans are exact circular arcs, so a blade can wrap
its stem, and their double knot lets it crease at the midrib. All blades share the knots, so one
matrix product evaluates them all.

Even spacing would spend most rows on the straight part of a blade and too few on its bend. Rows
are spaced by the local error instead: a chord's, S_uu·Δu²/8, plus a twisted quad's, S_uv·Δu·Δv/4.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, Ints, floats, ints, owners, starts

_KNOTS_ALONG = floats([0] * 4 + [0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.92] + [1] * 4)
_KNOTS_ACROSS = floats([0, 0, 0, 0.5, 0.5, 1, 1, 1])

# The u that each control row stands for (Greville's abscissae).
STATIONS = floats(np.convolve(_KNOTS_ALONG[1:-1], np.ones(3) / 3, "valid"))

# The share of u that each governs: the integral of its weight.
SHARES = floats((_KNOTS_ALONG[4:] - _KNOTS_ALONG[:-4]) / 4)

# The surface is probed at these u, most densely where it unwraps from the stem.
_PROBES = floats(np.concatenate([[0, 0.005, 0.012, 0.02, 0.03], np.linspace(0.045, 1, 36)]))
_LONGEST_STEP = 0.17  # of u, so that a straight blade can still bend in the wind


class Rows(NamedTuple):
    """The rows of vertices of some blades, laid end to end."""

    start: Ints  # (blades + 1,)
    u: Floats  # (rows,)
    weights: Floats  # (rows, 14) of the control rows
    points: Floats  # (rows, columns, 3)


def basis(knots: Floats, degree: int, at: ArrayLike) -> Floats:
    """(points, controls) B-spline weights, by the recurrence of Cox and de Boor."""
    x = np.minimum(floats(at), np.nextafter(knots[-1], 0))[:, None]
    weights = ((knots[:-1] <= x) & (x < knots[1:])).astype(np.float64)
    for order in range(1, degree + 1):
        width = knots[order:] - knots[:-order]
        rise = (x - knots[:-order]) / np.where(width > 0, width, 1)
        weights = rise[:, :-1] * weights[:, :-1] + (1 - rise[:, 1:]) * weights[:, 1:]
    return floats(weights)


def along(u: ArrayLike) -> Floats:
    """(points, 14) weights of the control rows."""
    return basis(_KNOTS_ALONG, 3, u)


def surface(net: Floats, u: ArrayLike, v: ArrayLike) -> Floats:
    """(blades, u, v, 3) points of homogeneous nets (blades, 14, 5, 4)."""
    sections = along(u) @ _across(net, v).reshape(len(net), len(STATIONS), -1)
    return _projected(sections.reshape(len(net), sections.shape[1], -1, 4))


def tessellate(net: Floats, strips: int, tolerance: float) -> Rows:
    """Rows of `strips` + 1 points, so close that their spacing errs by at most `tolerance`."""
    v = np.linspace(0, 1, strips + 1)
    density = np.maximum(_rows_per_u(surface(net, _PROBES, v), tolerance), 1 / _LONGEST_STEP)
    needed = np.pad(np.cumsum(density * np.diff(_PROBES), axis=1), ((0, 0), (1, 0)))
    steps = ints(np.ceil(needed[:, -1]))
    start = starts(steps + 1)
    blade = owners(start)
    share = (np.arange(start[-1]) - start[blade]) / steps[blade]
    # Blade b's shares are shifted to [2b, 2b + 1], so that one interpolation serves all.
    shifted = needed / needed[:, -1:] + 2 * np.arange(len(net))[:, None]
    u = floats(np.interp(share + 2 * blade, shifted.ravel(), np.tile(_PROBES, len(net))))
    weights = along(u)
    sections = weights[:, None] @ _across(net, v).reshape(len(net), len(STATIONS), -1)[blade]
    return Rows(start, u, weights, _projected(sections.reshape(len(u), -1, 4)))


def _rows_per_u(points: Floats, tolerance: float) -> Floats:
    """(blades, probes - 1) the 1/Δu at which the error reaches `tolerance`."""
    step = np.diff(_PROBES)[:, None, None]
    velocity = np.diff(points, axis=1) / step
    turning = np.diff(velocity, axis=1) / ((step[1:] + step[:-1]) / 2)
    heading = velocity[:, 1:] + velocity[:, :-1]
    sideways = _dot(turning, turning) - _dot(turning, heading) ** 2 / _dot(heading, heading)
    sag = np.sqrt(np.maximum(sideways.max(axis=2), 0)) / 8
    sag = np.pad(sag, ((0, 0), (1, 1)), "edge")
    sag = np.maximum(sag[:, 1:], sag[:, :-1])
    normal = np.cross(velocity[:, :, 1:], np.diff(points[:, :-1], axis=2))
    twisting = _dot(np.diff(velocity, axis=2), normal) ** 2 / _dot(normal, normal)
    warp = np.sqrt(twisting.max(axis=2)) / 4
    return floats((warp + np.sqrt(warp**2 + 4 * sag * tolerance)) / (2 * tolerance))


def _dot(a: Floats, b: Floats) -> Floats:
    return floats(np.einsum("...i,...i->...", a, b))


def _across(net: Floats, v: ArrayLike) -> Floats:
    return basis(_KNOTS_ACROSS, 2, v) @ net


def _projected(homogeneous: Floats) -> Floats:
    return homogeneous[..., :3] / homogeneous[..., 3:]
