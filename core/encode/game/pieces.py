"""A plant as small pieces that can be drawn in any selection: shoots, and short lengths of mesh."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints, owners, singles, starts
from ...base.indices import grouped, means
from ...base.kernels import kernel
from ...mesh.assemble import anchor_frames, with_arms
from ...spatial.extents import AROUND
from ..gltf.parts import Anchors, Part, Triangles


class Library(NamedTuple):
    """Shapes as runs of triangles, and their textures laid end to end."""

    start: Ints  # (shapes + 1,)
    corners: Singles  # (triangles, 3, 3) m
    uv: Singles  # (triangles, 3, 2)
    colour: Singles  # (triangles, 3, 3)
    texture: Ints  # (triangles,)
    sizes: Ints  # (textures, 3) first texel, rows and columns
    texels: Singles  # (texels, 4)


class Pieces(NamedTuple):
    library: Library
    shape: Ints
    matrix: Floats  # (pieces, 3, 4) from its shape's frame to the plant's
    tint: Floats  # (pieces, 3)
    source: Ints  # the vertex of the plant's mesh that each moves with
    area: Floats  # m², of one side
    centre: Floats  # (pieces, 3) m
    spread: Floats  # (pieces, 3, 3) m², the covariance of that area
    colour: Floats  # (pieces, 3) the mean, with the tint
    hull: Singles  # (pieces, 26, 3) m, its outermost vertices


class _Faces(NamedTuple):
    shape: Ints
    source: Ints
    corners: Singles
    uv: Singles
    colour: Singles
    texture: Ints


def pieces_of(
    positions: Floats,
    surface: Sequence[Part],
    group: Ints,
    shoots: Sequence[Sequence[Part]] = (),
    borne: tuple[Anchors, Triangles] | None = None,
) -> Pieces:
    """A piece for each anchor, and then for the triangles of each `group` of `positions`."""
    looks = list(dict.fromkeys(part.look for parts in (*shoots, surface) for part in parts))

    def faces(part: Part, points: Any, shape: Any) -> _Faces:
        at, every = part.triangles, np.ones(len(part.triangles), np.int32)
        texture = every * looks.index(part.look)
        source = part.source[at[:, 0]]
        return _Faces(every * shape, source, points[at], part.uv[at], part.colour[at], texture)

    found = [faces(part, part.local, k) for k, parts in enumerate(shoots) for part in parts]
    for part in surface:
        shape = len(shoots) + group[part.source[part.triangles[:, 0]]]
        found.append(faces(part, singles(positions[part.source]), shape))
    joined = _Faces(*map(np.concatenate, zip(*found, strict=True)))
    _, order, start = grouped(joined.shape)
    _, source, corners, uv, colour, texture = (column[order] for column in joined)
    first = starts([look.colour.size // 4 for look in looks])[:-1]
    sizes = ints([(at, *look.colour.shape[:2]) for at, look in zip(first, looks, strict=True)])
    texels = singles(np.concatenate([look.colour.reshape(-1, 4) for look in looks]))
    library = Library(
        start, singles(corners), singles(uv), singles(colour), ints(texture), sizes, texels
    )

    shape = ints(np.arange(len(shoots), len(start) - 1))
    matrix, tint = np.tile(np.eye(3, 4), (len(shape), 1, 1)), np.ones((len(shape), 3))
    source = source[start[shape]]
    if borne:
        anchors, plant = borne
        frames = anchor_frames(positions[with_arms(anchors.joint)]) * anchors.scale[:, None, None]
        matrix = np.r_[np.dstack([frames, positions[anchors.joint]]), matrix]
        shape, source = np.r_[anchors.shape, shape], np.r_[anchors.joint, source]
        tint = np.r_[plant.colour[anchors.joint], tint]
    tones = floats([look.colour.mean(axis=(0, 1)) for look in looks])
    return _measured(library, tones, ints(shape), floats(matrix), floats(tint), ints(source))


def _measured(
    library: Library, tones: Floats, shape: Ints, matrix: Floats, tint: Floats, source: Ints
) -> Pieces:
    corners, owner, tone = floats(library.corners), owners(library.start), tones[library.texture]
    a, b, c = corners.transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2 * tone[:, 3] + 1e-14
    centre = means(owner, (a + b + c) / 3, area)
    corners -= centre[owner, None]
    squares = np.einsum("tci,tcj->tij", corners, corners).reshape(-1, 9) / 3
    spread = means(owner, squares, area).reshape(-1, 3, 3)
    colour = means(owner, library.colour[:, 0] * tone[:, :3], area)
    hull = np.empty((len(centre), len(AROUND), 3), np.float32)
    _outermost(library.start, library.corners, AROUND, hull)

    linear, shift = matrix[..., :3], matrix[..., 3]
    return Pieces(
        library,
        shape,
        matrix,
        tint,
        source,
        area=floats(np.bincount(owner, area)[shape] * (linear[:, 0] ** 2).sum(axis=1)),
        centre=np.einsum("pij,pj->pi", linear, centre[shape]) + shift,
        spread=linear @ spread[shape] @ linear.transpose(0, 2, 1),
        colour=colour[shape] * tint,
        hull=singles(hull[shape] @ linear.transpose(0, 2, 1) + shift[:, None]),
    )


@kernel
def _outermost(start: Ints, corners: Singles, ways: Floats, hull: Singles) -> None:
    """As `extents.outermost`, for more pieces than a loop in Python could take."""
    for shape in range(len(hull)):
        for way in range(len(ways)):
            x, y, z, farthest = ways[way, 0], ways[way, 1], ways[way, 2], -np.inf
            for t in range(start[shape], start[shape + 1]):
                for c in range(3):
                    reach = x * corners[t, c, 0] + y * corners[t, c, 1] + z * corners[t, c, 2]
                    if reach > farthest:
                        farthest = reach
                        for k in range(3):
                            hull[shape, way, k] = corners[t, c, k]
