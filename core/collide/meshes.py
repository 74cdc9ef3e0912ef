"""Collisions in any triangles, and the boxes that found them, for checking and showing a scene."""

from __future__ import annotations

import math
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Flags, Floats, Ints, floats, ints, owners, rotations
from ..base.errors import PlantSimError
from ..base.indices import grouped
from ..base.kernels import kernel
from ..plant.organs import Shapes
from .boxes import Records
from .detect import by_organ_id, colliding, colliding_triangles, population_tree, world_boxes
from .hierarchy import DEEPEST, box_shapes
from .scene import BLADE_RUN, Exemptions, Scene

UNORDERED_RUN = 1  # Triangles to a leaf box: a user's mesh may store them in any order.
MOST_BOXES = 2_000_000
FARTHEST = 1e9  # m. Beyond this float64 cannot tell contact from a gap that Blender shows.

_CORNERS = np.array([[k & 1, k >> 1 & 1, k >> 2] for k in range(8)]) * 2.0 - 1


class Crossings(NamedTuple):
    organs: Ints  # (pairs, 2) the labels of organs that collide, the lower first, sorted
    triangles: Ints  # (n, 2) all triangles that do, as the scene was given them; -1 in a copy
    triangle_organs: Ints  # (n, 2) the organ of each of those


class Tier(Enum):
    POPULATION = "population"
    TILLER = "tiller"
    ORGAN = "organ"


class Copies(NamedTuple):
    """Organs that share shapes, as in a Plant."""

    shapes: Shapes
    shape: Ints
    origin: Floats  # (copies, 3) m, which is also the joint
    rotation: Floats  # (copies, 3, 3) orthogonal; it may mirror
    scale: Floats
    organ: Ints  # labels, unlike each other and those of the triangles

    @classmethod
    def none(cls) -> Copies:
        nothing = np.zeros((0, 3, 3))
        return cls(Shapes.none(), ints([]), nothing[:, 0], nothing, floats([]), ints([]))


def scene_of_triangles(
    vertices: ArrayLike,
    triangles: ArrayLike,
    organ: ArrayLike,
    tiller: ArrayLike | None = None,
    exemptions: Exemptions | None = None,
    copies: Copies | None = None,
) -> Scene:
    """World-space triangles (t, 3), with an organ label (t,) and perhaps a tiller label (t,) each.

    Without exemptions, any contact between two organs counts. With them, labels index them.
    """
    points, corners, labels = floats(vertices).reshape(-1, 3), ints(triangles), ints(organ)
    corners, copies = corners.reshape(-1, 3), copies or Copies.none()
    if len(labels) != len(corners) or (tiller is not None and np.shape(tiller) != labels.shape):
        raise PlantSimError("each triangle needs one organ label, and one tiller label if any")
    if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
        raise PlantSimError("a triangle names a vertex that the mesh does not have")
    own_id, order, start = grouped(labels)
    # A stray vertex matters only if a triangle uses it.
    strays = points[:0] if np.abs(points).max(initial=0) < FARTHEST else points[corners]
    shared = copies.shapes
    for values in (strays, shared.vertices, copies.origin, copies.rotation, copies.scale):
        if not (np.abs(values) < FARTHEST).all():
            raise PlantSimError(
                f"a vertex is not a finite point within {FARTHEST:g} m of the origin"
            )

    organ_id, count = np.append(own_id, copies.organ), len(own_id)
    if exemptions is None:
        bodies = Exemptions.none(len(organ_id)).bodies(ints(np.arange(len(organ_id))))
    elif ((organ_id < 0) | (organ_id >= len(exemptions.bearer))).any():
        raise PlantSimError("an organ label is not one of the plant's organs")
    else:
        bodies = exemptions.bodies(organ_id)
    own, copied = bodies[:count], bodies[count:]
    copied["origin"], copied["axes"] = copies.origin, copies.rotation.transpose(0, 2, 1)
    copied["scale"] = copies.scale

    # Boxes are float32, so an organ without a joint is measured from a point of its own.
    first = points[corners[order[start[:-1]], 0]]
    own["origin"] = origin = floats(np.where(own["bearer"][:, None] < 0, first, own["origin"]))
    size, azimuth = 3 * len(order), np.empty(count)
    local = np.empty((size + len(shared.vertices), 3))
    _into_own_frames(points, corners, order, start, origin, azimuth, local)
    local[size:], own["axes"], own["scale"] = shared.vertices, rotations((0, 0, 1), -azimuth), 1
    own_corners = np.arange(size, dtype=np.int32) - np.repeat(3 * start[:-1], 3 * np.diff(start))
    run = np.full(count + len(shared), UNORDERED_RUN, np.int32)
    run[:count] = UNORDERED_RUN if exemptions is None else BLADE_RUN
    geometry, shapes = box_shapes(
        local,
        np.concatenate([own_corners.reshape(-1, 3), shared.triangles]),
        ints(np.append(3 * start[:-1], size + shared.vertex_start)),
        ints(np.append(start[:-1], len(order) + shared.triangle_start)),
        run,
        np.arange(count + len(shared)) >= count,
        np.append(np.zeros(size, np.int32), shared.part),
    )
    own["shape"], copied["shape"] = shapes[:count], shapes[count + copies.shape]
    tillers = np.zeros(len(bodies), np.int32)
    if tiller is not None:
        tillers[:count] = ints(tiller)[order[start[:-1]]]
    source = np.append(order, np.full(len(shared.triangles), -1, np.int32))
    return Scene(geometry, bodies, organ_id, tillers, source)


def crossings(scene: Scene) -> Crossings:
    """Every pair of organs that collides, and every pair of triangles by which they do."""
    pairs = by_organ_id(scene, colliding(scene))
    triangles, start = colliding_triangles(scene, pairs)
    organs = scene.organ_id[pairs]
    given = triangles if scene.source is None else scene.source[triangles]
    return Crossings(organs, given, organs[owners(start)])


def level_boxes(scene: Scene, tier: Tier, level: int, most: int = MOST_BOXES) -> Floats:
    """(n, 8, 3) corners of the boxes `level` steps below the roots, and of leaves above that.

    If that level has more than `most` boxes, the deepest that has not is given instead.
    Bits 0, 1 and 2 of a corner's number tell whether it is at the far end of X, Y and Z.
    """
    if tier is Tier.ORGAN:
        nodes, bodies = scene.geometry.nodes, scene.bodies
        node, body = _descend(nodes, bodies["shape"]["root"], nodes["item"] >= 0, level, most)
        shape = bodies["shape"][body]
        frame = (shape["first_frame"] + node - shape["root"]) * (shape["first_frame"] > 0)
        turned = _corners(nodes[node], scene.geometry.frames[frame, :, :3]) @ bodies["axes"][body]
        return floats(bodies["origin"][body, None] + bodies["scale"][body, None, None] * turned)
    nodes, roots = population_tree(scene, world_boxes(scene.geometry, scene.bodies, 0.0))
    last = nodes["item"] >= 0
    if tier is Tier.POPULATION:
        last[roots] = True
        roots = np.zeros(min(len(nodes), 1), np.int32)
    return _corners(nodes[_descend(nodes, roots, last, level, most)[0]], np.eye(3))


@kernel
def _into_own_frames(
    points: Floats,
    corners: Ints,
    order: Ints,
    start: Ints,
    origin: Floats,
    azimuth: Floats,
    local: Floats,
) -> None:
    """Each body is turned so that it is longest along X. Boxes then fit a blade closely."""
    for body in range(len(origin)):
        first, end = 3 * start[body], 3 * start[body + 1]
        sx = sy = difference = product = 0.0
        for triangle in range(start[body], start[body + 1]):
            for k in range(3):
                vertex, at = corners[order[triangle], k], 3 * triangle + k
                x, y = points[vertex, 0] - origin[body, 0], points[vertex, 1] - origin[body, 1]
                local[at, 0], local[at, 1], local[at, 2] = x, y, points[vertex, 2] - origin[body, 2]
                sx, sy, difference, product = (
                    sx + x,
                    sy + y,
                    difference + x * x - y * y,
                    product + x * y,
                )
        difference -= (sx * sx - sy * sy) / (end - first)
        azimuth[body] = math.atan2(2 * (product - sx * sy / (end - first)), difference) / 2
        cos, sin = math.cos(azimuth[body]), math.sin(azimuth[body])
        for at in range(first, end):
            x, y = local[at, 0], local[at, 1]
            local[at, 0], local[at, 1] = cos * x + sin * y, cos * y - sin * x


def _descend(nodes: Records, roots: Ints, last: Flags, level: int, most: int) -> tuple[Ints, Ints]:
    """The nodes at a level, stopping at those marked `last`, and the root that each came from."""
    node, origin = ints(roots), ints(np.arange(len(roots)))
    for _ in range(min(level, DEEPEST)):
        opens = ~last[node]
        first = node[opens] + 1
        if len(node) + len(first) > most:
            break
        node = np.concatenate([node[~opens], first, nodes["after"][first]])
        origin = np.concatenate([origin[~opens], origin[opens], origin[opens]])
    return node, origin


def _corners(boxes: Records, axes: ArrayLike) -> Floats:
    return floats(boxes["centre"][:, None] + (_CORNERS * boxes["half"][:, None]) @ axes)
