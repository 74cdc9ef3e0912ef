"""Linearly tapered round beams, as two tables that are looked up in a chain.

How far a beam turns depends on its taper, its load and the place along it. The closed form is 0/0
without taper and holds only for small loads; solving each branch's elastica is far too slow. So the
function of three variables is split into two of two:

1. (taper, place) gives the small-load deflection curves, fitted by least squares.
2. (tip deflection, share of the tip's slope), both read from the first, gives how much of that
   slope is left at large deflections, where bending shortens the load's lever.

Segments are then turned, never displaced, so that no branch grows longer.

Beams here have length 1, and bending stiffness 1 at the root. Taper is tip radius over root radius.
"""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from ..base.arrays import Floats, floats
from ..base.kernels import kernel

TAPERS = (0.04, 1.25)
# Each curve is the deflection under a bending moment (1 - x)^power: a uniform load first, then a
# force and a moment at the tip, then loads that gather toward the root.
_POWERS = (2, 1, 0, 3, 4, 5, 6)
CURVES = len(_POWERS)
HEAVIEST_LOAD = 30.0  # small-load tip deflection, in lengths, past which a beam bends no more

_ROWS, _COLUMNS, _DEGREE = 96, 193, 24
_LAST_LOAD_ROW = np.log1p(2 * HEAVIEST_LOAD)


def curves(taper: Floats, x: Floats) -> tuple[Floats, Floats]:
    """Deflections and slopes (n, CURVES) at places `x` on beams of the given tapers.

    The curves are orthonormal in strain energy, so a beam's stiffness matrix is the identity.
    """
    row = np.log(taper / TAPERS[0]) / np.log(TAPERS[1] / TAPERS[0])
    values = _look_up(_curve_table(), row, 1 - np.sqrt(np.maximum(1 - x, 0)))
    # The table holds the quotients, which do not vanish at the root and so interpolate well there.
    return values[:, :CURVES] * (x * x)[:, None], values[:, CURVES:] * x[:, None]


def large_deflection_factor(tip_deflection: Floats, slope_share: Floats) -> Floats:
    """The large-deflection factor: times a small-load slope, it gives the parameter y.

    A beam that is perpendicular to its load turns by gd(y) = 2·atan(tanh(y / 2)), the Gudermannian:
    y for small loads, and never past the load's own direction.
    """
    row = np.log1p(2 * tip_deflection) / _LAST_LOAD_ROW
    return floats(_look_up(_easing_table(), row, slope_share)[:, 0])


def _integral(values: Floats, x: Floats) -> Floats:
    """Running trapezoid integral along the first axis."""
    step = np.diff(x).reshape(-1, *[1] * (values.ndim - 1))
    pieces = (values[1:] + values[:-1]) / 2 * step
    return floats(np.concatenate([np.zeros_like(values[:1]), np.cumsum(pieces, axis=0)]))


@cache
def _curve_table() -> Floats:
    """(tapers, places, 2·CURVES): deflection / x², then slope / x."""
    # Samples are denser toward the tip, where a sharply tapered beam does most of its bending.
    even = np.linspace(0, 1, 513)
    x = 1 - (1 - even) ** 2
    taper = np.geomspace(*TAPERS, _ROWS)
    stiffness = (1 + np.outer(x, taper - 1)) ** 4
    moment = (1 - x[:, None]) ** np.array(_POWERS)
    weight = np.gradient(x) * np.r_[0.5, np.ones(len(x) - 2), 0.5]
    _, upper = np.linalg.qr(np.sqrt(weight / stiffness.T)[:, :, None] * moment)
    upper *= np.sign(np.diagonal(upper, axis1=1, axis2=2))[:, :, None]
    curvature = (moment @ np.linalg.inv(upper)).transpose(1, 0, 2) / stiffness[:, :, None]
    slope = _integral(curvature, x)
    along = x[1:, None, None]
    quotients = np.concatenate([_integral(slope, x)[1:] / along**2, slope[1:] / along], axis=2)
    # The fit smooths the integration's error, and reaches the root, where the quotients are 0/0.
    fit = np.linalg.pinv(chebyshev.chebvander(2 * even[1:] - 1, _DEGREE))
    coefficients = fit @ quotients.reshape(len(x) - 1, -1)
    table = chebyshev.chebvander(np.linspace(-1, 1, _COLUMNS), _DEGREE) @ coefficients
    return floats(table.reshape(_COLUMNS, _ROWS, -1).transpose(1, 0, 2))


@cache
def _easing_table() -> Floats:
    """(loads, slope shares, 1): the least-squares compromise among the tapers' own tables."""
    loads = np.expm1(np.linspace(0, _LAST_LOAD_ROW, 24)) / 2
    shares = np.linspace(0, 1, 33)
    tables = [_elastica_ratios(taper, loads[1:], shares) for taper in (0.05, 0.1, 0.2, 0.5, 1.0)]
    return floats(np.vstack([np.ones(len(shares)), np.mean(tables, axis=0)])[:, :, None])


def _elastica_ratios(taper: float, loads: Floats, shares: Floats) -> Floats:
    """(loads, shares) of y over the small-load slope, from the elastica under a uniform load."""
    count = 200
    x = (np.arange(count) + 0.5) / count
    compliance = 1 / (1 + (taper - 1) * (x - 0.5 / count)) ** 4 / count
    compliance[0] /= 2
    pull = (1 - x) / count
    slope = np.cumsum(compliance * np.cumsum(pull[::-1])[::-1])
    load = loads / slope.mean()

    # With ψ the angle still left to the load, (EI·ψ')' = load·(1 - x)·sin ψ. Freezing sin ψ / ψ
    # makes that linear, and one sweep from the tip and one from the root solve it.
    left = np.ones((count, len(loads)))
    kept = np.empty_like(left)
    for _ in range(8):
        tension = load * pull[:, None] * np.sinc(left / np.pi)
        beyond = np.zeros(len(loads))
        for i in reversed(range(count)):
            beyond = beyond + tension[i]
            kept[i] = 1 / (1 + compliance[i] * beyond)
            beyond = beyond * kept[i]
        left = np.pi / 2 * np.cumprod(kept, axis=0)
    ratio = -np.log(np.tan(left / 2)) / np.outer(slope, load)
    return floats([np.interp(shares, slope / slope[-1], column) for column in ratio.T])


def _look_up(table: Floats, row: Floats, column: Floats) -> Floats:
    """Bilinear samples (n, channels) at coordinates that run from 0 to 1."""
    values = np.empty((len(row), table.shape[2]))
    _bilinear(table, floats(np.clip(row, 0, 1)), floats(np.clip(column, 0, 1)), values)
    return values


@kernel
def _bilinear(table: Floats, row: Floats, column: Floats, values: Floats) -> None:
    rows, columns, channels = table.shape
    for n in range(len(row)):
        u, v = row[n] * (rows - 1), column[n] * (columns - 1)
        i, j = min(int(u), rows - 2), min(int(v), columns - 2)
        u, v = u - i, v - j
        for c in range(channels):
            near = table[i, j, c] * (1 - v) + table[i, j + 1, c] * v
            far = table[i + 1, j, c] * (1 - v) + table[i + 1, j + 1, c] * v
            values[n, c] = near * (1 - u) + far * u
