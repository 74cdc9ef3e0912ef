"""Where cards stand, and what their pictures show.

Each cluster of pieces gets two cards that cross along its longest axis. Far levels have few
clusters and coarse pictures, so each shows itself. In near levels, those that are alike share.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, rotations, unit
from ...base.indices import grouped, means
from .clusters import halved, typical
from .crowns import Crown
from .drawing import View
from .pieces import Pieces

_FEWEST_LIKENESSES = 6
_SPAN = 4.2  # of a cluster, in standard deviations
_MOST_STRETCH = 1.25  # of a borrowed picture one way, as it shrinks the other
_PLANES = 3  # upright ones in a billboard


class Sheet(NamedTuple):
    """The cards of one level, before their pictures are drawn."""

    views: list[View]
    tint: Floats  # (pieces, 3) as they are drawn
    texel: float  # m, as wanted
    corners: int  # of each card
    view: Ints  # (cards,) the picture that each shows
    matrix: Floats  # (cards, 3, 3) from x, y and 1 in that view to the plant's frame
    colour: Floats  # (cards, 3) multiplies the picture
    facing: Floats  # (cards, 3) the side that is its front
    is_billboard: bool = False

    @property
    def texels(self) -> float:
        return sum(float(view.span.prod()) for view in self.views) / self.texel**2


class Clusters(NamedTuple):
    rows: Ints  # the pieces
    label: Ints  # (rows,)
    origin: Floats  # (clusters, 3) m, where the cards cross
    axes: Floats  # (clusters, 3, 3) as rows, the longest first
    extent: Floats  # (clusters, 3) m, standard deviations along those
    area: Floats  # m²
    colour: Floats  # (clusters, 3)

    @classmethod
    def of(cls, pieces: Pieces, rows: Ints, label: Ints, joints: Floats | None = None) -> Clusters:
        """The cards pass through their `joints`, or else through their middles."""
        area, centre = pieces.area[rows], pieces.centre[rows]
        middle = means(label, centre, area)
        origin = middle if joints is None else joints
        off = centre - origin[label]
        squares = (pieces.spread[rows] + off[:, :, None] * off[:, None]).reshape(-1, 9)
        variance, vectors = np.linalg.eigh(means(label, squares, area).reshape(-1, 3, 3))
        # Borrowed leaves must point the same way along their twigs, and have the same side up.
        ahead, upper = (means(label, pieces.matrix[rows, :, k], area) for k in (0, 2))
        ahead = ahead if joints is None else middle - joints
        main, thin = (
            vectors[..., k] * np.where((vectors[..., k] * way).sum(axis=1) < 0, -1, 1)[:, None]
            for k, way in ((2, ahead), (0, upper))
        )
        axes = np.stack([main, np.cross(thin, main), thin], axis=1)
        extent = np.sqrt(np.maximum(variance[:, ::-1], 1e-4 * variance[:, 2:] + 1e-14))
        colour = np.maximum(means(label, pieces.colour[rows], area), 1e-6)
        return cls(rows, label, origin, axes, extent, floats(np.bincount(label, area)), colour)

    def likenesses(self, texels: float, texel: float) -> Ints:
        """Labels of those that share pictures, so that so many texels of this size will do."""
        needed = _SPAN**2 * (self.extent[:, 0] @ self.extent[:, 1:]).sum() / texel**2
        count = max(int(len(self.area) * texels / needed), _FEWEST_LIKENESSES)
        return halved(self.features, self.area, count)

    @property
    def features(self) -> Floats:
        sizes, hue = np.log(np.c_[self.extent, self.area]), np.log(self.colour)
        return floats(np.c_[sizes, 2 * (hue - hue[:, 1:2]), 0.5 * self.axes[:, :, 2]])


def crossed(
    pieces: Pieces,
    crown: Crown,
    clusters: Clusters,
    likeness: Ints,
    texel: float,
    corners: int,
) -> Sheet:
    rows, label, origin, axes, extent, area, colour = clusters
    model = typical(likeness, clusters.features)
    shade = crown.shade(pieces.centre)
    level = means(label, shade[rows, None], pieces.area[rows])
    tint = pieces.tint * shade[:, None]
    tint[rows] /= level[label]
    outward, (_, order, start) = crown.normals(origin), grouped(label)
    lender, views, matrices = model[likeness], [], []
    for across in (1, 2):
        # A picture is taken from outside the crown.
        seen = np.cross(axes[:, 0], axes[:, across])
        side = np.where((seen * outward).sum(axis=1) < 0, -1, 1)[:, None]
        own = np.stack([axes[:, 0], axes[:, across] * side, seen * side], axis=1)
        views += [View.of(pieces, rows[order[start[k] : start[k + 1]]], own[k]) for k in model]

        ratio = (extent / extent[lender])[:, [0, across]]
        size = (ratio.prod(axis=1) * area / area[lender]) ** 0.25
        stretch = np.sqrt(ratio[:, 0] / ratio[:, 1]).clip(1 / _MOST_STRETCH, _MOST_STRETCH)
        x = axes[:, 0] * (size * stretch)[:, None]
        y = axes[:, across] * side[lender] * (size / stretch)[:, None]
        u, v, _ = np.einsum("cij,cj->ic", own[lender], origin[lender])
        matrices.append(np.stack([x, y, origin - u[:, None] * x - v[:, None] * y], axis=2))
    return Sheet(
        views,
        tint,
        texel,
        corners,
        view=ints(np.r_[likeness, likeness + len(model)]),
        matrix=np.concatenate(matrices),
        colour=np.tile(level * (colour / colour[lender]).clip(0.5, 2), (2, 1)),
        facing=np.tile(outward, (2, 1)),
    )


def billboard(pieces: Pieces, crown: Crown, axis: Floats, texel: float, corners: int) -> Sheet:
    """Upright planes through the point `axis` with a card on either side, and one card on top."""
    rows = ints(np.arange(len(pieces.area)))
    frames = [*compass(pieces, _PLANES), np.eye(3)]
    height = np.average(pieces.centre[:, 2], weights=pieces.area)
    through = floats([*axis[:2], height])
    matrix = floats([np.c_[x, y, z * (z @ through)] for x, y, z in frames])
    view = ints([*range(_PLANES), *range(_PLANES + 1)])
    facing = floats(frames)[view, 2] * np.where(np.arange(len(view)) < _PLANES, -1, 1)[:, None]
    return Sheet(
        [View.of(pieces, rows, frame) for frame in frames],
        pieces.tint * crown.shade(pieces.centre)[:, None],
        texel,
        corners,
        view,
        matrix[view],
        np.ones((len(view), 3)),
        facing,
        is_billboard=True,
    )


def compass(pieces: Pieces, count: int, offset: float = 0.0) -> list[Floats]:
    """Axes of level views over half a turn. The first is of the broadest side, as of a hedge."""
    flat = pieces.centre[:, :2] - pieces.centre[:, :2].mean(axis=0)
    x, y = np.linalg.eigh(flat.T @ flat)[1][:, 1]
    front = floats([[x, y, 0], [0, 0, 1], [y, -x, 0]])
    return [front @ rotations([0, 0, 1], np.pi * (k + offset) / count) for k in range(count)]


def laid(sheet: Sheet, outlines: Floats) -> tuple[Floats, Ints, Floats]:
    """Vertices, triangles and each card's unit normal. `outlines` are in the views' metres."""
    flat = np.insert(outlines[sheet.view], 2, 1, axis=2)
    normal = unit(np.cross(sheet.matrix[..., 0], sheet.matrix[..., 1]))
    backward = (normal * sheet.facing).sum(axis=1) < 0
    fan = np.array([(0, k, k + 1) for k in range(1, sheet.corners - 1)])
    triangles = np.where(backward[:, None, None], fan[:, ::-1], fan)
    triangles += sheet.corners * np.arange(len(flat))[:, None, None]
    vertices = np.einsum("cij,ckj->cki", sheet.matrix, flat).reshape(-1, 3)
    return vertices, ints(triangles).reshape(-1, 3), np.where(backward[:, None], -normal, normal)
