"""Plants as light meets them: triangles of their own, and copies of shared shapes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints, owners, starts, transformed
from ..base.errors import PlantSimError
from ..base.indices import grouped
from ..base.kernels import helper
from ..base.vectors import Vec
from ..collide.meshes import Copies
from ..foliage.shoot import LEAF
from ..plant.organs import OrganKind, Shapes

FARTHEST = 1e5  # m from the first plant. Rays are traced in float32.


class Member(NamedTuple):
    """One object of a canopy, in its own frame."""

    vertices: Floats
    triangles: Ints
    organ_id: Ints  # (triangles,)
    kind: Ints  # (triangles,) OrganKind
    shoots: Copies
    matrix: Floats  # (4, 4) to the canopy's frame, in which the ground is z = 0


class Geometry(NamedTuple):
    """Shape 0 is every member's own triangles, and body 0 shows it. Each other body is a shoot."""

    vertices: Floats  # (vertices, 3) m, in their shape's frame
    corners: Ints  # (triangles, 3) counted from the first vertex of all
    vertex_start: Ints  # (shapes + 1,)
    triangle_start: Ints  # (shapes + 1,)
    is_leaf: Flags  # (triangles,) Only leaves pass light.
    triangle_organ: Ints  # (triangles,) a row of the OrganList; -1 where the body tells
    shape: Ints  # (bodies,)
    matrix: Floats  # (bodies, 3, 4) to the canopy's frame
    body_organ: Ints  # (bodies,)


class OrganList(NamedTuple):
    member: Ints
    organ_id: Ints
    kind: Ints


def joined(members: Sequence[Member]) -> tuple[Geometry, OrganList]:
    organs, triangle_organ, body_organ = _listed(members)
    libraries = [member.shoots.shapes for member in members]
    points = [transformed(member.matrix, member.vertices) for member in members]
    points += [shapes.vertices for shapes in libraries]
    corners = [member.triangles for member in members] + [shapes.corners for shapes in libraries]
    is_leaf = [member.kind == OrganKind.LEAF for member in members]
    is_leaf += map(_leaves_of, libraries)
    first_vertex = starts([len(each) for each in points])
    first_shape = 1 + starts([len(shapes) for shapes in libraries])
    shape = [member.shoots.shape + first_shape[k] for k, member in enumerate(members)]
    vertex_counts = [
        ints([first_vertex[len(members)]]),
        *(np.diff(s.vertex_start) for s in libraries),
    ]
    triangle_counts = [ints([len(triangle_organ)]), *(np.diff(s.triangle_start) for s in libraries)]
    triangle_start = starts(np.concatenate(triangle_counts))
    geometry = Geometry(
        vertices=floats(np.concatenate(points)),
        corners=ints(np.concatenate([each + first_vertex[k] for k, each in enumerate(corners)])),
        vertex_start=starts(np.concatenate(vertex_counts)),
        triangle_start=triangle_start,
        is_leaf=np.concatenate(is_leaf),
        triangle_organ=ints(
            np.pad(triangle_organ, (0, triangle_start[-1] - triangle_start[1]), constant_values=-1)
        ),
        shape=ints(np.concatenate([[0], *shape])),
        matrix=floats(np.concatenate([np.eye(3, 4)[None], *map(_shoot_matrices, members)])),
        body_organ=ints(np.append(-1, body_organ)),
    )
    if not all((np.abs(each) < FARTHEST).all() for each in (geometry.vertices, geometry.matrix)):
        raise PlantSimError(f"a vertex is not a finite point within {FARTHEST:g} m of the others")
    return geometry, organs


@helper
def mapped(m: Floats, v: Vec, w: float) -> Vec:
    """Through a (3, 4) matrix: a point if `w` is 1, and a direction if it is 0."""
    return (
        m[0, 0] * v[0] + m[0, 1] * v[1] + m[0, 2] * v[2] + m[0, 3] * w,
        m[1, 0] * v[0] + m[1, 1] * v[1] + m[1, 2] * v[2] + m[1, 3] * w,
        m[2, 0] * v[0] + m[2, 1] * v[1] + m[2, 2] * v[2] + m[2, 3] * w,
    )


def _listed(members: Sequence[Member]) -> tuple[OrganList, Ints, Ints]:
    """All organs, and the row among them of each own triangle and of each shoot."""
    lists, of_triangles, of_shoots, first_row = [], [], [], 0
    for number, member in enumerate(members):
        labels = ints(np.append(member.organ_id, member.shoots.organ))
        kinds = np.append(member.kind, np.full(len(member.shoots.organ), OrganKind.LEAF))
        ids, order, start = grouped(labels)
        row = first_row + np.searchsorted(ids, labels)
        lists.append((np.full(len(ids), number), ids, kinds[order[start[:-1]]]))
        of_triangles.append(row[: len(member.organ_id)])
        of_shoots.append(row[len(member.organ_id) :])
        first_row += len(ids)
    organs = OrganList(*(ints(np.concatenate(column)) for column in zip(*lists, strict=True)))
    return organs, ints(np.concatenate(of_triangles)), ints(np.concatenate(of_shoots))


def _leaves_of(shapes: Shapes) -> Flags:
    """(triangles,) Twigs and fruit are no leaves. A user's own shoot does not number its leaves."""
    is_numbered, shape = shapes.part[shapes.corners[:, 0]] > 0, owners(shapes.triangle_start)
    has_numbers = np.bincount(shape, is_numbered)[shape] > 0
    return np.where(has_numbers, is_numbered, shapes.slot >= LEAF)


def _shoot_matrices(member: Member) -> Floats:
    shoots = member.shoots
    linear = member.matrix[:3, :3] @ (shoots.rotation * shoots.scale[:, None, None])
    return floats(np.dstack([linear, transformed(member.matrix, shoots.origin)]))
