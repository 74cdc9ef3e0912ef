"""The pictures of all of a plant's cards, in one texture.

Its alpha is a rank at first: a picture covers k times as much as its pieces do, where the alpha is
over 1 / (1 + k). So a level can be made denser or thinner without being drawn again.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints, singles
from ...base.errors import PlantSimError
from ...base.progress import Progress, Steps, within
from ...base.randomness import uniform
from ...spatial.rasters import Raster
from .cards import Sheet
from .drawing import drawing
from .outlines import outlines, reaches
from .pieces import Pieces

_SAMPLES = 2  # each way in a texel, since needles are thinner than one
_GAP = 2  # px between pictures
_SMALLEST = 4  # px


class Cells(NamedTuple):
    """The pictures of one sheet."""

    corner: Ints  # (views, 2) px
    size: Ints  # (views, 2) px
    outline: Floats  # (views, corners, 2) as shares of the size
    texel: float  # m


def filling(
    pieces: Pieces, sheets: Sequence[Sheet], side: int
) -> Steps[tuple[Singles, list[Cells]]]:
    """At most `side` px each way. All pictures shrink alike if they must."""
    wanted = np.concatenate([[view.span / sheet.texel for view in sheet.views] for sheet in sheets])
    zoom, corner, size = _packed(wanted, side)
    columns, rows = 2 ** np.ceil(np.log2((corner + size + _GAP // 2).max(axis=0))).astype(int)
    atlas, cells, done = np.zeros((rows, columns, 4), np.float32), [], 0
    atlas[..., :3] = np.average(pieces.colour, axis=0, weights=pieces.area)
    noise = singles(uniform(0, "dither", np.arange(2**16)))
    for sheet in sheets:
        reach, first = [], done
        for view in sheet.views:
            (x, y), (width, height), share = corner[done], size[done], done / len(size)
            steps = drawing(pieces, view, size[done], _SAMPLES, sheet.tint)
            picture = _ranked((yield from within(steps, share, share)), noise)
            atlas[y : y + height, x : x + width] = picture
            reach.append(reaches(picture[..., 3] > 0.45))
            done += 1
        cut = outlines(floats(reach), sheet.corners)
        cells.append(Cells(corner[first:done], size[first:done], cut, sheet.texel / zoom))
    yield Progress("Drawing cards", 1)
    return atlas, cells


def _packed(wanted: Floats, side: int) -> tuple[float, Ints, Ints]:
    """In rows, the tallest first. Returns the zoom at which they fit, their corners and sizes."""
    zoom = min(1.0, math.sqrt(side**2 / wanted.prod(axis=1).sum()), (side - _GAP) / wanted.max())
    while True:
        size = ints(np.floor(wanted * zoom).clip(_SMALLEST))
        corner, x, y, tallest = np.empty_like(size), 0, 0, 0
        for index in np.argsort(-size[:, 1], kind="stable"):
            width, height = size[index] + _GAP
            if x + width > side:
                x, y, tallest = 0, y + tallest, 0
            corner[index] = x + _GAP // 2, y + _GAP // 2
            x, tallest = x + width, max(tallest, height)
        if y + tallest <= side:
            return zoom, corner, size
        if size.max() == _SMALLEST:
            raise PlantSimError(
                f"{len(size):,} pictures do not fit in the atlas; raise texture_size"
            )
        zoom *= 0.97


def _ranked(picture: Singles, noise: Singles) -> Singles:
    """Covered pixels come first, and then their neighbours. Thin parts keep their share."""
    cover = picture[..., 3].copy()
    # Clear pixels take the mean colour, or filtering would give the leaves dark rims.
    mean = picture.reshape(-1, 4).sum(axis=0) / max(cover.sum(), 1e-9)
    picture = np.where(cover[..., None] > 0, picture / np.maximum(cover, 1e-9)[..., None], mean)
    raster = Raster(np.zeros(2), 0.6, cover.shape)
    near, far = raster.blurred(cover, 1), raster.blurred(cover, 5)
    worth = cover + 0.5 * near - 0.7 * far + 0.3 * np.resize(noise, cover.shape)
    touched = np.flatnonzero(near > 1e-3)
    rank = np.zeros(cover.size, np.float32)
    order = touched[np.argsort(-worth.ravel()[touched])]
    rank[order] = 1 / (1 + (np.arange(len(order)) + 0.5) / max(cover.sum(), 1e-9))
    picture[..., 3] = rank.reshape(cover.shape)
    return singles(picture)
