"""Pivot Painter 2: the hierarchy of a plant's branches and cards, as Unreal's wind shader reads it.

Each element has a texel, from left to right and top to bottom, and its vertices hold that texel's
centre as a UV. Unreal's axes are Blender's with Y reversed, in centimetres.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Floats, Ints, floats, ints, unit
from ...base.errors import PlantSimError
from ...base.indices import chain_ends, means
from ...plant.skeleton import Skeleton
from ...plant.subtrees import path_sum
from .levels import Level

MOST_ELEMENTS = 30_000
_ORDERS = 3  # of branches. Epic's shader has four levels, and cards are the last.
_TO_UNREAL = floats([100, -100, 100])
_FIRST_INDEX = 1024  # A half float's bits hold an index from here on, clear of the subnormals.
_LONGEST = 2048  # cm


class Pivots(NamedTuple):
    uv: list[Floats]  # for each level (vertices, 2), with V up as in Blender
    positions: NDArray[np.float16]  # (rows from the top, columns, 4) pivot, and parent
    axes: NDArray[np.uint8]  # the same for direction, and length


def pivots_of(skeleton: Skeleton, levels: Sequence[Level]) -> Pivots:
    """Levels share their branches' elements. Finer branches move with those that bear them."""
    first, branch, index = skeleton.branch_start[:-1], skeleton.branch, np.arange(skeleton.branches)
    bearer = ints(branch[skeleton.below[first]])
    order = path_sum(ints(np.where(skeleton.is_stem, -1, bearer)), np.ones(len(first)))
    mover = chain_ends(np.where(order > _ORDERS, bearer, index))
    borne = [ints(mover[branch[np.ceil(level.place).astype(int)]]) for level in levels]
    borne[-1] = chain_ends(bearer)[borne[-1]]  # A billboard would tear between two limbs.
    used = np.unique(np.concatenate(borne))
    used = np.unique(np.r_[used, bearer[used], bearer[bearer[used]]])
    pivot = skeleton.position[skeleton.below[first[used]]]
    arm = skeleton.position[skeleton.branch_start[used + 1] - 1] - pivot
    rows, elements = [np.c_[pivot, arm, np.searchsorted(used, bearer[used])]], []
    for level, on_branch in zip(levels, borne, strict=True):
        element, on_card = np.searchsorted(used, on_branch), np.flatnonzero(level.card >= 0)
        if len(on_card):
            card = level.card[on_card]
            leading = on_card[np.unique(card, return_index=True)[1]]
            rows.append(_cards(level.positions[on_card], card, ints(element[leading]), pivot))
            element[on_card] = sum(map(len, rows[:-1])) + card
        elements.append(element)
    return _textures(np.concatenate(rows), elements)


def _cards(corners: Floats, card: Ints, parent: Ints, pivots: Floats) -> Floats:
    """Each turns about its corner that is nearest to its branch's foot."""
    distance = np.linalg.norm(corners - pivots[parent[card]], axis=1).reshape(len(parent), -1)
    pivot = corners.reshape(len(parent), -1, 3)[np.arange(len(parent)), distance.argmin(axis=1)]
    return floats(np.c_[pivot, 2 * (means(card, corners) - pivot), parent])


def _textures(rows: Floats, elements: Sequence[NDArray[np.intp]]) -> Pivots:
    count = len(rows)
    if count > MOST_ELEMENTS:
        raise PlantSimError(
            f"Pivot Painter takes {MOST_ELEMENTS:,} branches and cards, and these levels have "
            f"{count:,}; lower lods"
        )
    side = 2 ** int(np.ceil(np.log2(max(count, 4)) / 2))
    positions, axes = np.zeros((side**2, 4), np.float16), np.zeros((side**2, 4), np.uint8)
    positions[:count, :3] = rows[:, :3] * _TO_UNREAL
    positions[:count, 3] = (rows[:, 6] + _FIRST_INDEX).astype(np.uint16).view(np.float16)
    arm = rows[:, 3:6] * _TO_UNREAL
    length = (np.linalg.norm(arm, axis=1) / _LONGEST).clip(1 / 255, 1)
    axes[:count] = np.round(255 * np.c_[(unit(arm) + 1) / 2, length])
    uv = [np.c_[each % side + 0.5, side - each // side - 0.5] / side for each in elements]
    return Pivots(uv, positions.reshape(side, side, 4), axes.reshape(side, side, 4))
