"""Leafy shoots as two crossed cards, with pictures of the real shoot.

An oak's shoots hold five million triangles; its cards, forty thousand. The cards cross along the
shoot's main axis and pass through its joint, so they stay on the twig and cover it from most sides.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints, singles
from ...base.kernels import kernel
from ...base.progress import Progress, Steps
from ...base.randomness import uniform
from .parts import Look, Part

_SUPERSAMPLING = 2  # each way, since needles are thinner than a pixel
_MARGIN = 0.02  # of a card, left clear so that small mipmaps do not pick up its neighbour
_LARGEST_ATLAS = 4096  # px, which every engine takes
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def as_cards(shoots: Sequence[Sequence[Part]], size: int) -> Steps[list[list[Part]]]:
    """For each shoot one part of two quads. All share an atlas, of about `size` px for a card."""
    across = math.ceil(math.sqrt(2 * len(shoots)))
    size = min(size, _LARGEST_ATLAS // across)
    atlas = np.zeros((across, size, across, size, 4), np.float32)
    roughness = max((part for parts in shoots for part in parts), key=_area).look.roughness
    look = Look(
        "Foliage Cards", atlas.reshape(across * size, -1, 4), None, roughness, repeats=False
    )
    cards = []
    for number, parts in enumerate(shoots):
        points = floats(np.concatenate([part.local for part in parts]))
        _, middle, main = np.linalg.eigh(points.T @ points)[1].T
        corners, normals, uv = [], [], []
        for view, side in enumerate((middle, np.cross(main, middle))):
            yield Progress("Drawing cards", number / len(shoots))
            axes = np.stack([main, side, np.cross(main, side)])
            flat = points @ axes[:2].T
            span = np.maximum(np.ptp(flat, axis=0), 1e-3 * np.ptp(flat))
            low, span = flat.min(axis=0) - _MARGIN * span, span * (1 + 2 * _MARGIN)
            row, column = divmod(2 * number + view, across)
            atlas[row, :, column] = _picture(parts, axes, low, span, size)
            corners.append((low + _SQUARE * span) @ axes[:2])
            normals.append(np.tile(axes[2], (4, 1)))
            uv.append((_SQUARE + np.array([column, row])) / across)
        card = Part(
            look=look,
            source=np.zeros(8, np.int32),
            local=singles(np.concatenate(corners)),
            normals=singles(np.concatenate(normals)),
            uv=singles(np.concatenate(uv)),
            colour=np.ones((8, 3), np.float32),
            triangles=ints([[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]]),
        )
        cards.append([card])
    return cards


def _area(part: Part) -> float:
    a, b, c = part.local[part.triangles.T]
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum())


def _picture(parts: Sequence[Part], axes: Floats, low: Floats, span: Floats, size: int) -> Singles:
    """(size, size, 4): the shoot seen along its third axis."""
    fine = size * _SUPERSAMPLING
    depth, picture = np.full((fine, fine), -np.inf), np.zeros((fine, fine, 4), np.float32)
    for part in parts:
        points = floats(part.local @ axes.T)
        points[:, :2] = (points[:, :2] - low) / span * fine - 0.5
        # Leaves that tilt away are darker, which tells them apart where they overlap.
        shade = 0.72 + 0.36 * np.abs(part.normals @ axes[2])
        values = floats(np.column_stack([part.uv, part.colour * shade[:, None]]))
        _draw(points, part.triangles, values, singles(part.look.colour), depth, picture)

    summed = picture.reshape(size, _SUPERSAMPLING, size, _SUPERSAMPLING, 4).mean(axis=(1, 3))
    cover = summed[..., 3:]
    # Clear pixels take the mean colour, or filtering would give the leaves dark rims.
    mean = summed.sum(axis=(0, 1)) / max(cover.sum(), 1e-9)
    summed = np.where(cover > 0, summed / np.maximum(cover, 1e-9), mean)
    # Engines clip alpha at 0.5, which would lose thin needles. So preserve the coverage: that
    # share of the pixels is made opaque, the most covered first.
    rank = cover + 0.01 * uniform(0, "card", np.arange(cover.size)).reshape(cover.shape)
    opaque = rank > np.quantile(rank, 1 - cover.mean())
    summed[..., 3:] = np.where(opaque, np.maximum(cover, 0.6), np.minimum(cover, 0.4))
    return singles(summed)


@kernel
def _draw(
    points: Floats,
    triangles: Ints,
    values: Floats,
    texture: Singles,
    depth: Floats,
    picture: Singles,
) -> None:
    """Rasterise with a depth buffer. `points` are in pixels; `values` are U, V and a colour."""
    rows, columns, last = texture.shape[0], texture.shape[1], len(depth) - 1
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        x, y = points[a, 0], points[a, 1]
        bx, by, cx, cy = points[b, 0] - x, points[b, 1] - y, points[c, 0] - x, points[c, 1] - y
        twice_area = bx * cy - by * cx
        left, right = int(x + min(0.0, bx, cx)), int(x + max(0.0, bx, cx))
        bottom, top = int(y + min(0.0, by, cy)), int(y + max(0.0, by, cy))
        for row in range(max(bottom, 0), min(top, last) + 1):
            for column in range(max(left, 0), min(right, last) + 1):
                wb = ((column - x) * cy - (row - y) * cx) / twice_area
                wc = (bx * (row - y) - by * (column - x)) / twice_area
                wa = 1.0 - wb - wc
                z = wa * points[a, 2] + wb * points[b, 2] + wc * points[c, 2]
                if not (wa >= 0 and wb >= 0 and wc >= 0 and z > depth[row, column]):
                    continue
                u = wa * values[a, 0] + wb * values[b, 0] + wc * values[c, 0]
                v = wa * values[a, 1] + wb * values[b, 1] + wc * values[c, 1]
                i, j = math.floor(v * rows) % rows, math.floor(u * columns) % columns
                if texture[i, j, 3] >= 0.5:
                    depth[row, column], picture[row, column, 3] = z, 1.0
                    for k in range(3):
                        own = wa * values[a, 2 + k] + wb * values[b, 2 + k] + wc * values[c, 2 + k]
                        picture[row, column, k] = own * texture[i, j, k]
