"""Alpha tests that keep a card's coverage at any distance.

Engines average alpha into mipmaps, so thin foliage falls under one fixed cutoff and vanishes. But
where thresholds differ evenly between cards, as many pass as there is coverage, at every mipmap.
glTF multiplies alpha by the vertex's, so that gives each card its own threshold. Whole cards then
come and go, which shows if they are few. So each picture gets the narrowest range that will do.
"""

from __future__ import annotations

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, singles
from ...base.randomness import uniform
from .atlas import Cells

CUTOFF = 0.03
_STEPS = np.linspace(0, 0.9**0.5, 15) ** 2
_RANGES = floats([(low, high) for low in _STEPS for high in _STEPS if low <= high > CUTOFF])
_POINTS = 160  # in each picture
_BINS = 128
_BLOTCHES = 2.0  # the cost of a range's width, over the root of the number of cards


def mipmaps(alpha: Singles) -> list[Singles]:
    levels = [alpha]
    while min((last := levels[-1]).shape) > 2:
        rows = last[::2] + last[1::2]
        levels.append(singles((rows[:, ::2] + rows[:, 1::2]) / 4))
    return levels


def opacities(levels: list[Singles], cells: Cells, view: Ints, pixels: Floats) -> Floats:
    """The vertex alpha of each card. It is seen where pixels are between these many metres wide."""
    points = _inside(cells)
    nearest, farthest = np.log2(pixels / cells.texel) + floats([0.5, 2])  # Cards are seen aslant.
    used = np.arange(len(levels))
    beyond = np.maximum(np.maximum(nearest - used, used - farthest), 0)
    weight = 0.5**beyond / (0.5**beyond).sum()
    alpha = (np.arange(_BINS + 1) / _BINS)[:, None]
    low, high = _RANGES.T
    passing = ((alpha - low + 0.01) / (high - low + 0.02)).clip(0, 1) * (alpha >= CUTOFF)
    true = _filtered(levels[0], points).mean(axis=1, keepdims=True) + 1e-3
    cost = _BLOTCHES / np.sqrt(len(view)) * (high - low) ** 2
    for mip, share in zip(levels, weight, strict=True):
        seen = np.round(_filtered(mip, points * len(mip) / len(levels[0])) * _BINS).astype(int)
        seen += (_BINS + 1) * np.arange(len(seen))[:, None]
        counts = np.bincount(seen.ravel(), minlength=len(seen) * (_BINS + 1))
        cost = cost + share * (counts.reshape(len(seen), -1) @ passing / _POINTS / true - 1) ** 2
    low, high = _RANGES[cost.argmin(axis=1)][view].T
    threshold = low + (high - low) * uniform(0, "threshold", np.arange(len(view)))
    return floats(CUTOFF / np.maximum(threshold, CUTOFF))


def _inside(cells: Cells) -> Floats:
    """(pictures, points, 2) px, spread evenly over each outline."""
    corners = cells.corner[:, None] + cells.outline * cells.size[:, None]
    one, other = corners[:, 1:-1] - corners[:, :1], corners[:, 2:] - corners[:, :1]
    area = np.cumsum(np.abs(one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]), axis=1)
    step = (np.arange(_POINTS) + 0.5) / _POINTS
    which = (step[:, None] * area[:, None, -1:] > area[:, None]).sum(axis=2)[..., None]
    u, v = (np.arange(_POINTS)[:, None] * [0.7548777, 0.5698403] % 1).T[..., None]
    across = (1 - v) * np.take_along_axis(one, which, 1) + v * np.take_along_axis(other, which, 1)
    return floats(corners[:, :1] + np.sqrt(u) * across)


def _filtered(image: Singles, points: Floats) -> Floats:
    place = (points - 0.5).clip(0, np.array(image.shape[::-1]) - 1.001)
    (x, y), (u, v) = (np.moveaxis(each, 2, 0) for each in (place.astype(int), place % 1))
    low, high = (image[row, x] * (1 - u) + image[row, x + 1] * u for row in (y, y + 1))
    return floats(low + v * (high - low))
