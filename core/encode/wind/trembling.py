"""Single leaves tremble within their shoot.

An instanced shoot moves as one piece, however the wind turns it. So each shoot shape
gets two small keys of its own, a cosine and a sine, in which every leaf rocks about its base on its
own axes. All instances share them, but they face different ways and each shape has its own tempo.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base import randomness
from ...base.arrays import Floats, Ints, Singles, singles, unit
from ...plant.organs import Shapes

_FREQUENCIES = (3.1, 5.4)  # Hz, the range that shapes draw from
_ANGLE = 0.5  # rad at most, at full size; more would stretch a leaf by over an eighth
_LEAF_LENGTH = 0.12  # m, above which a leaf turns less
_NEEDLE_VERTICES = 4  # at most. It is too stiff to tremble.


class Tremble(NamedTuple):
    number: int  # of the shape, among the instanced ones
    frequency: float  # Hz, a harmonic of the loop
    offsets: Singles  # (2, the shape's vertices, 3) m


def trembles(shapes: Shapes, amount: float, period: float, seed: int) -> list[Tremble]:
    """One for each instanced shape that has leaves."""
    found = []
    for number, shape in enumerate(np.flatnonzero(shapes.instanced)):
        points = slice(*shapes.vertex_start[shape : shape + 2])
        stream = f"tremble {number}"
        offsets = min(amount, 1) * _rocked(
            shapes.vertices[points], shapes.part[points], seed, stream
        )
        if offsets.any():
            wanted = np.interp(number * 0.618 % 1, (0, 1), _FREQUENCIES)
            found.append(Tremble(number, max(round(wanted * period), 1) / period, singles(offsets)))
    return found


def _rocked(vertices: Floats, part: Ints, seed: int, stream: str) -> Floats:
    """A leaf's first vertex is the base of its blade. Its stalk lies behind that, and stays."""
    parts, first, leaf, count = np.unique(
        part, return_index=True, return_inverse=True, return_counts=True
    )
    lever = vertices - vertices[first][leaf]
    midrib = unit(np.column_stack([np.bincount(leaf, column) for column in lever.T]))
    along = np.einsum("vx,vx->v", lever, midrib[leaf])
    length = np.full(len(parts), 1e-9)
    np.maximum.at(length, leaf, along)

    key, index, axis = np.ix_(np.arange(2), parts, np.arange(3))
    axes = unit(randomness.normal(seed, stream, index, 3 * key + axis)) / np.sqrt(2)
    moves = (parts > 0) & (count > _NEEDLE_VERTICES)
    angle = moves * _ANGLE * np.minimum(_LEAF_LENGTH / length, 1)
    turn = (axes * angle[:, None])[:, leaf]
    return np.cross(turn, lever * (along > 0)[:, None])


def has_leaves(shapes: Shapes) -> bool:
    """Whether the first instanced shape bears leaves, and not needles."""
    shape = int(shapes.instanced.argmax())
    part = shapes.part[slice(*shapes.vertex_start[shape : shape + 2])]
    return bool((np.bincount(part)[1:] > _NEEDLE_VERTICES).any())
