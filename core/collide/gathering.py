"""The organs of several objects in one frame, as one scene for the collision kernels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints, owners, starts
from ..base.errors import PlantSimError
from ..mesh.assemble import anchor_frames
from ..mesh.plant_mesh import anchors_in
from ..plant.organs import Shapes
from .meshes import Copies, scene_of_triangles
from .scene import Exemptions, Scene

_UNEVEN = 1e-6  # A transform whose scales differ by more than this share stretches shoots.
_MOST_STRETCHED = 4_000_000  # triangles of stretched shoots, which cannot share their shapes


class MeshOrgans(NamedTuple):
    """An object's own mesh at rest, in its own frame."""

    vertices: Floats
    triangles: Ints
    face: Ints  # (triangles,)
    organ: Ints  # (triangles,) its `organ_id`, or else the number of its connected piece
    tiller: Ints  # (triangles,)
    exemptions: Exemptions | None
    shoots: Copies
    anchors: Ints  # (shoots, 3) the vertices that carry each


class Gathered(NamedTuple):
    scene: Scene  # in which the organs of one object never collide
    target: Ints  # (labels,) the object of each of its organs
    organ: Ints  # (labels,) and the id that it has there


def shoots_on(
    shapes: Shapes, vertices: Floats, role: Ints, scale: Floats, label: Ints
) -> tuple[Copies, Ints]:
    """The instances that the foliage modifier draws, and the (shoots, 3) vertices of their anchors.

    `role`, `scale` and `label` are given for each vertex. An anchor of scale 0 draws nothing.
    """
    anchors = anchors_in(role)
    frames = anchor_frames(floats(vertices[anchors]))
    is_drawn = frames[:, :, 2].any(axis=1) & (scale[anchors[:, 0]] > 0) & (len(shapes) > 0)
    joint = anchors[is_drawn, 0]
    copies = Copies(
        shapes=shapes,
        shape=ints((role[joint] - 1) % max(len(shapes), 1)),
        origin=floats(vertices[joint]),
        rotation=frames[is_drawn],
        scale=floats(scale[joint]),
        organ=label[joint],
    )
    return copies, anchors[is_drawn]


def gathered(placed: Sequence[MeshOrgans]) -> Gathered:
    ids = [np.union1d(own.organ, own.shoots.organ) for own in placed]
    first_label = starts([len(each) for each in ids])
    first_vertex = starts([len(own.vertices) for own in placed])
    first_shape = starts([len(own.shoots.shapes) for own in placed])
    placed = [
        own._replace(
            triangles=own.triangles + first_vertex[k],
            organ=first_label[k] + ints(np.searchsorted(ids[k], own.organ)),
            shoots=own.shoots._replace(
                shape=own.shoots.shape + first_shape[k],
                organ=first_label[k] + ints(np.searchsorted(ids[k], own.shoots.organ)),
            ),
        )
        for k, own in enumerate(placed)
    ]

    target = owners(first_label)
    shapes, *columns = zip(*(own.shoots for own in placed), strict=True)
    scene = scene_of_triangles(
        np.concatenate([own.vertices for own in placed]),
        np.concatenate([own.triangles for own in placed]),
        np.concatenate([own.organ for own in placed]),
        exemptions=replace(Exemptions.none(len(target)), nest=target),
        copies=Copies(Shapes.joined(shapes), *map(np.concatenate, columns)),
    )
    return Gathered(scene, target, np.concatenate(ids))


def _reach(shoots: Copies, matrix: Floats) -> Floats:
    """(shoots,) m under the matrix, from each joint to beyond its farthest point."""
    farthest = np.linalg.norm(shoots.shapes.vertices, axis=1).max(initial=0)
    return floats(farthest * shoots.scale * np.linalg.norm(matrix[:3, :3], 2))


def extent(own: MeshOrgans, matrix: Floats) -> tuple[Floats, Floats]:
    points = own.vertices @ matrix[:3, :3].T + matrix[:3, 3]
    margin = _reach(own.shoots, matrix).max(initial=0)
    return points.min(axis=0, initial=np.inf) - margin, points.max(axis=0, initial=-np.inf) + margin


def is_even(matrix: Floats, slack: float = _UNEVEN) -> bool:
    """Whether it scales all directions alike, and not to nothing."""
    most, _, least = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    return bool(least > most * (1 - slack))


def in_frame(own: MeshOrgans, matrix: Floats, others: Floats) -> MeshOrgans:
    """The same organs under a matrix, less the shoots that cannot reach the `others` (n, 2, 3)."""
    linear, shift, shoots = matrix[:3, :3], matrix[:3, 3], own.shoots
    origin, reach = shoots.origin @ linear.T + shift, _reach(shoots, matrix)[:, None]
    near: Flags = np.zeros(len(origin), bool)
    for low, high in others if len(origin) else ():
        near |= ((origin + reach >= low) & (origin - reach <= high)).all(axis=1)
    shape, origin, organ = shoots.shape[near], origin[near], shoots.organ[near]
    turn, scale = linear @ shoots.rotation[near], shoots.scale[near]
    own = own._replace(vertices=own.vertices @ linear.T + shift)
    if is_even(matrix, 3 * _UNEVEN):  # It may be the product of two.
        most = float(np.linalg.norm(linear, 2))
        return own._replace(
            shoots=Copies(shoots.shapes, shape, origin, turn / most, scale * most, organ)
        )

    shapes = shoots.shapes
    if np.diff(shapes.triangle_start)[shape].sum() > _MOST_STRETCHED:
        raise PlantSimError(
            "a tree that is scaled unevenly has too many leaves near the other objects; "
            "scale it evenly, or take it alone"
        )
    points, _, start = shapes.placed(shape, origin, turn, scale)
    corners, _, bearer = shapes.placed_triangles(shape, start + len(own.vertices))
    return own._replace(
        vertices=np.concatenate([own.vertices, points]),
        triangles=np.concatenate([own.triangles, corners]),
        organ=np.append(own.organ, organ[bearer]),
        shoots=Copies.none(),
    )
