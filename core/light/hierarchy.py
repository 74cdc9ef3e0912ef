"""The boxes that rays walk, from the builder that collisions use.

Nothing moves while light is measured, so the plants' own triangles share one hierarchy, and rays
are spared a change of frame at each blade. Shoots share their shapes' hierarchies, under a
hierarchy of bodies.

An endless crop is one tile. What overhangs its edge comes in again at the opposite one, and so do
rays. That costs far less than to trace each ray through the neighbouring plots as well.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints, owners, starts
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps
from ..collide.boxes import BOX, ROUNDING, Records
from ..collide.hierarchy import box_population, box_shapes
from .geometry import Geometry
from .quads import packed, regrouped

MOST_TRIANGLES = 20_000_000  # A shoot counts as one. Each takes some 250 bytes for a while.
INSTANCE = np.dtype(
    [
        ("inverse", np.float64, (3, 4)),  # from the canopy's frame to its shape's
        ("root", np.int32),  # a QUAD of the shapes
        ("organ", np.int32),  # -1 where the triangle tells
    ]
)
_STAGE = "Boxing the canopy"


class Hierarchy(NamedTuple):
    """Leaves are numbered through the packets, and then on through the instances."""

    quads: Records  # QUAD: the shapes' and, from `root` on, those over the bodies
    root: int
    packets: Records  # PACKET
    instances: Records  # INSTANCE
    is_leaf: Flags  # (triangles,)
    triangle_organ: Ints  # (triangles,)


def require_size(triangles: float) -> None:
    if triangles > MOST_TRIANGLES:
        raise PlantSimError(
            f"light is measured on at most {MOST_TRIANGLES:,} triangles, with those that repeat, "
            f"and these plants have {triangles:,.0f}; use fewer plants or less detail"
        )


def building(geometry: Geometry, tile: tuple[float, float] | None) -> Steps[Hierarchy]:
    """A `tile` reaches from the origin to these X and Y, and repeats."""
    vertices, corners, triangle_start = geometry.vertices, geometry.corners, geometry.triangle_start
    source = ints(np.arange(len(corners)))
    yield Progress(_STAGE, 0)
    if tile:
        vertices, corners, source = _wrapped_triangles(geometry, floats(tile))
        triangle_start = ints(np.append(0, triangle_start[1:] + len(source) - triangle_start[-1]))
        yield Progress(_STAGE, 0.2)

    count = len(triangle_start) - 1
    boxed, shapes = box_shapes(
        vertices, corners, np.zeros(count + 1, np.int32), triangle_start, np.ones(count, np.int32)
    )
    yield Progress(_STAGE, 0.7)
    roots = ints(shapes["root"])
    shape_quads, leaves = regrouped(boxed.nodes, roots, 4)
    packets = packed(vertices, corners, leaves)
    yield Progress(_STAGE, 0.9)
    body_quads, instances = _over_bodies(geometry, boxed.nodes[roots], tile)
    child = body_quads["child"]
    child += ints(np.where(child >= 0, len(shape_quads), -len(packets)))
    quads = np.concatenate([shape_quads, body_quads])
    labels = geometry.is_leaf[source], geometry.triangle_organ[source]
    return Hierarchy(quads, len(shape_quads), packets, instances, *labels)


def _over_bodies(
    geometry: Geometry, root_boxes: Records, tile: tuple[float, float] | None
) -> tuple[Records, Records]:
    matrix, root = geometry.matrix, root_boxes[geometry.shape]
    centre = np.einsum("bij,bj->bi", matrix[..., :3], root["centre"]) + matrix[..., 3]
    half = np.einsum("bij,bj->bi", np.abs(matrix[..., :3]), root["half"])
    body, shift = ints(np.arange(len(matrix))), np.zeros((len(matrix), 3))
    if tile:
        first, last = (np.floor((centre + side * half)[:, :2] / tile) for side in (-1, 1))
        first[0] = last[0] = 0  # The plants' own triangles are wrapped already.
        body, shift = _copies(first, last, floats(tile))
    boxes = np.empty(len(body), BOX)
    boxes["centre"] = centre[body] + shift
    boxes["half"] = half[body] + 2 * ROUNDING * (np.abs(boxes["centre"]) + half[body])
    boxes["after"], boxes["item"] = 1, np.arange(len(body))
    quads, leaves = regrouped(*box_population(boxes, ints([0, len(boxes)])), 1)

    body, shift = body[leaves[:, 0]], shift[leaves[:, 0]]
    inverse = np.linalg.inv(matrix[..., :3])[body]
    instances = np.empty(len(body), INSTANCE)
    instances["inverse"] = np.dstack([inverse, -inverse @ (matrix[body, :, 3] + shift)[..., None]])
    instances["root"], instances["organ"] = geometry.shape[body], geometry.body_organ[body]
    return quads, instances


def _wrapped_triangles(geometry: Geometry, tile: Floats) -> tuple[Floats, Ints, Ints]:
    """Vertices and corners with shape 0 brought into the tile, and the source of each triangle."""
    vertices, own = geometry.vertices, geometry.triangle_start[1]
    cell = np.floor(vertices[:, :2] / tile)
    is_outside = (cell[:, 0] != 0) | (cell[:, 1] != 0)
    a, b, c = geometry.corners[:own].T
    overhangs = is_outside[a] | is_outside[b] | is_outside[c]
    moved = np.flatnonzero(overhangs)
    cells = cell[geometry.corners[moved].T]
    copied, shift = _copies(cells.min(axis=0), cells.max(axis=0), tile)
    points = vertices[geometry.corners[moved[copied]]] + shift[:, None]
    source = np.r_[moved[copied], np.flatnonzero(~overhangs), own : len(geometry.corners)]
    corners = ints(geometry.corners.take(source, axis=0))
    corners[: len(copied)] = len(vertices) + np.arange(3 * len(copied)).reshape(-1, 3)
    return np.concatenate([vertices, points.reshape(-1, 3)]), corners, ints(source)


def _copies(first: Floats, last: Floats, tile: Floats) -> tuple[Ints, Floats]:
    """For things that span the tiles `first` to `last` (n, 2): the thing and shift of each copy."""
    span = last - first + 1
    counts = span[:, 0] * span[:, 1]
    require_size(counts.sum())
    start = starts(counts)
    thing = owners(start)
    row, column = np.divmod(np.arange(len(thing)) - start[thing], ints(span[thing, 0]))
    shift = np.zeros((len(thing), 3))
    shift[:, :2] = -(first[thing] + np.column_stack([column, row])) * tile
    return thing, shift
