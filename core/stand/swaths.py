"""The lodged patches of a field, as tiles of a second plot that lies flat.

A fallen stem reaches over two or three tiles, so small windows would be all seam. Instead that plot
is piled and untangled as an endless crop, and repeats whole across a swath of some metres. Each
swath is turned a little, which makes the swirls of a lodged field and hides the repeat. Around a
patch, standing tiles lean.
"""

from __future__ import annotations

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints, rotations
from ..base.randomness import normal, uniform
from ..grow.wheat.axes import towards
from ..grow.wheat.lodging import depth_in_patches, is_lodged
from ..spatial.patches import patches, ripples
from .drilling import TILES, Drilled, Tiling
from .layout import Layout
from .parameters import FieldParameters

FLAT = TILES**2  # the first lodged prototype
_RIM = 1.3  # m
_SWATH = 0.6, 2.0  # its width, as a share of a patch's, and the least in metres
_SWIRL = 0.38  # rad, the standard deviation of a swath's turn
_BLEACHED = (1.2, 1.17, 1.12)  # A fallen crop shows its stems and the pale sides of its leaves.


def with_lodging(drilled: Drilled, field: FieldParameters, tiling: Tiling, seed: int) -> Drilled:
    if not is_lodged(field.crop):
        return drilled
    layout, lodging = drilled.layout, field.crop.lodged
    place = layout.position[:, :2]
    depth = depth_in_patches(lodging, seed, place, _RIM)
    swath, swirl = _swaths(field, place, seed)
    heading = towards(np.radians(lodging.lodging_direction) + swirl)
    slant = np.tan(np.radians(lodging.lodging_angle) * np.minimum(depth, 0.5))
    standing = Drilled(layout._replace(lean=slant[:, None] * heading), drilled.cell)
    is_flat = depth > 0.5
    flat = _flattened(standing.chosen(is_flat), field, tiling, swath[is_flat], swirl[is_flat], seed)
    standing = standing.chosen(~is_flat)
    return Drilled(
        Layout.joined([standing.layout, flat.layout]), np.concatenate([standing.cell, flat.cell])
    )


def _swaths(field: FieldParameters, place: Floats, seed: int) -> tuple[Ints, Floats]:
    """For each place, its swath (2,) and the radians by which that is turned."""
    lodging = field.crop.lodged
    width = max(_SWATH[0] * lodging.lodging_patch, _SWATH[1])
    along = towards(floats(np.radians(lodging.lodging_direction)))[0]
    own = np.column_stack([place @ along / 1.5, place @ (-along[1], along[0])]) / width
    warp = [patches(ripples(seed, f"swath {axis}", 1.2), *own.T) for axis in "xy"]
    swath = ints(np.floor(own + 0.22 * np.column_stack(warp) + 0.5))
    swirl = 0.8 * patches(ripples(seed, "swirl", 2), *swath.T)
    swirl += 0.6 * normal(seed, "swath turn", *swath.T)
    return swath, floats(_SWIRL * min(field.crop.variation, 1) * swirl)


def _flattened(
    cells: Drilled, field: FieldParameters, tiling: Tiling, swath: Ints, swirl: Floats, seed: int
) -> Drilled:
    """The tiles of each swath's own lattice whose centres lie in these cells."""
    rows, place = np.radians(field.row_direction), cells.layout.position[:, :2]
    axes = rotations((0, 0, 1), rows + swirl)[:, :2, :2]
    shift = TILES * np.column_stack([uniform(seed, f"swath {axis}", *swath.T) for axis in "uv"])
    nearest = np.round(np.einsum("nij,ni->nj", axes, place) / tiling.size - shift)
    found = []
    reach = int(np.ceil(np.hypot(*tiling.size) / tiling.size.min() / 2 - 0.5))
    for step in np.ndindex(2 * reach + 1, 2 * reach + 1):
        index = nearest + step - reach
        offset = np.einsum("nij,nj->ni", axes, (index + shift) * tiling.size) - place
        in_cell = offset @ rotations((0, 0, 1), rows)[:2, :2] / tiling.size
        inside: Flags = ((in_cell >= -0.5) & (in_cell < 0.5)).all(axis=1)
        found.append((np.flatnonzero(inside), index[inside], offset[inside]))
    source, index, offset = (np.concatenate(column) for column in zip(*found, strict=True))

    layout, cell = cells.chosen(ints(source))
    rise = (offset * layout.slope).sum(axis=1)
    # A swath stays free of collisions only if all of it is stretched alike.
    scale = np.ones((len(source), 3))
    scale[:, 2] = np.exp(0.2 * field.unevenness * normal(seed, "swath depth", *swath[source].T))
    flat = layout._replace(
        position=layout.position + np.column_stack([offset, rise]),
        prototype=ints(FLAT + index % TILES @ (TILES, 1)),
        turn=floats(rows + swirl[source]),
        scale=scale,
        tint=layout.tint * _BLEACHED,
        lean=np.zeros((len(source), 2)),
    )
    return Drilled(flat, cell)
