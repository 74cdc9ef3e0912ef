"""Finds the collisions in meshes of the scene, and selects the faces that cross.

Each object is checked against itself in its own frame, where its exemptions hold however it is
moved or stretched. The objects are then checked against each other in the world, with none.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...core.base.arrays import Flags, Floats, Ints, floats, gather, ints, owners, starts
from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps, finish, within
from ...core.collide.detect import colliding
from ...core.collide.meshes import Copies, Tier, crossings, level_boxes, scene_of_triangles
from ...core.collide.scene import Exemptions, Scene
from ...core.collide.untangle import Collisions, Stopwatch
from ...core.plant.organs import Shapes
from ..blender import meshes
from ..plant import mesh_organs
from ..plant.mesh_organs import MeshOrgans

_STAGE = "Checking collisions"
_UNEVEN = 1e-6  # A transform whose scales differ by more than this share stretches shoots.
_MOST_STRETCHED = 4_000_000  # triangles of stretched shoots, which cannot share their shapes


class Checked(NamedTuple):
    pairs: list[tuple[tuple[str, int], tuple[str, int]]]  # each organ as (object name, organ_id)
    faces: int  # how many are now selected


class _Found(NamedTuple):
    """Both sides of every pair of crossing triangles, each (n, 2)."""

    target: Ints
    organ: Ints
    triangle: Ints  # -1 in an instanced shoot


def checking(objects: Sequence[Any]) -> Steps[Checked]:
    """Find all organs that cross at rest, and select their faces or, for shoots, their anchors."""
    objects = list(dict.fromkeys(objects))
    read, results = [], []
    for number, target in enumerate(objects):
        yield Progress(_STAGE, 0.7 * number / len(objects))
        read.append((yield from within(mesh_organs.read(target), 0, 0)))
        scene = _own_scene(read[-1])
        yield Progress(_STAGE, 0.7 * (number + 0.5) / len(objects))
        _, triangle, organ = crossings(scene)
        results.append(_Found(np.full_like(organ, number), organ, triangle))
    if len(objects) > 1:
        yield Progress(_STAGE, 0.7)
        results.append(_between(read, [np.array(each.matrix_world) for each in objects]))
    yield Progress(_STAGE, 0.95)

    found = _Found(*map(np.concatenate, zip(*results, strict=True)))
    faces = 0
    for data in dict.fromkeys(each.data for each in objects):
        users = [number for number, each in enumerate(objects) if each.data == data]
        here = np.isin(found.target, users)
        faces += _select(data, read[users[0]], found.triangle[here], found.organ[here])
    sides = np.unique(np.stack([found.target, found.organ], axis=2).reshape(-1, 4), axis=0)
    pairs = [((objects[a].name, i), (objects[b].name, j)) for a, i, b, j in sides.tolist()]
    return Checked(pairs, faces)


def boxes(target: Any, tier: str, level: int, most: int) -> Floats:
    """(n, 8, 3) corners of an object's boxes at one level, in its own frame."""
    return level_boxes(_own_scene(finish(mesh_organs.read(target))), Tier(tier), level, most)


def count(target: Any) -> dict[str, float]:
    """The report's `collisions`, for a plant that was not untangled."""
    own, watch = finish(mesh_organs.read(target)), Stopwatch()
    with watch.running():
        pairs = colliding(_own_scene(own))
    return Collisions(len(pairs), len(pairs), watch.seconds, 0.0, pairs).report


def _own_scene(own: MeshOrgans) -> Scene:
    return scene_of_triangles(
        own.vertices, own.triangles, own.organ, own.tiller, own.exemptions, own.shoots
    )


def _between(read: list[MeshOrgans], matrices: list[Floats]) -> _Found:
    extents = floats([_extent(own, matrix) for own, matrix in zip(read, matrices, strict=True)])
    placed = [
        _in_world(own, matrix, np.delete(extents, number, axis=0))
        for number, (own, matrix) in enumerate(zip(read, matrices, strict=True))
    ]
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
    _, triangle, label = crossings(scene)
    # Triangles beyond an object's own are those of its stretched shoots.
    own_triangle = [
        np.where(
            np.arange(len(now.triangles)) < len(was.triangles), np.arange(len(now.triangles)), -1
        )
        for now, was in zip(placed, read, strict=True)
    ]
    triangle = ints(np.concatenate([*own_triangle, [-1]])[triangle])
    return _Found(target[label], np.concatenate(ids)[label], triangle)


def _reach(shoots: Copies, matrix: Floats) -> Floats:
    """(shoots,) m in the world, from each joint to beyond its farthest point."""
    farthest = np.linalg.norm(shoots.shapes.vertices, axis=1).max(initial=0)
    return floats(farthest * shoots.scale * np.linalg.norm(matrix[:3, :3], 2))


def _extent(own: MeshOrgans, matrix: Floats) -> tuple[Floats, Floats]:
    points = own.vertices @ matrix[:3, :3].T + matrix[:3, 3]
    margin = _reach(own.shoots, matrix).max(initial=0)
    return points.min(axis=0, initial=np.inf) - margin, points.max(axis=0, initial=-np.inf) + margin


def _in_world(own: MeshOrgans, matrix: Floats, others: Floats) -> MeshOrgans:
    """The same organs in the world, less the shoots that cannot reach the `others` (n, 2, 3)."""
    linear, shift, shoots = matrix[:3, :3], matrix[:3, 3], own.shoots
    origin, reach = shoots.origin @ linear.T + shift, _reach(shoots, matrix)[:, None]
    near: Flags = np.zeros(len(origin), bool)
    for low, high in others if len(origin) else ():
        near |= ((origin + reach >= low) & (origin - reach <= high)).all(axis=1)
    shape, origin, organ = shoots.shape[near], origin[near], shoots.organ[near]
    turn, scale = linear @ shoots.rotation[near], shoots.scale[near]
    own = own._replace(vertices=own.vertices @ linear.T + shift)
    most, _, least = np.linalg.svd(linear, compute_uv=False)
    if least > most * (1 - _UNEVEN):
        return own._replace(
            shoots=Copies(shoots.shapes, shape, origin, turn / most, scale * most, organ)
        )

    shapes = shoots.shapes
    if np.diff(shapes.triangle_start)[shape].sum() > _MOST_STRETCHED:
        raise PlantSimError(
            "a tree that is scaled unevenly has too many leaves near the other objects; "
            "apply its scale, or check it alone"
        )
    vertex, vertex_start = gather(shapes.vertex_start, shape)
    triangle, triangle_start = gather(shapes.triangle_start, shape)
    row, bearer = owners(vertex_start), owners(triangle_start)
    points = np.einsum("vij,vj->vi", turn[row], shapes.vertices[vertex] * scale[row, None])
    corners = shapes.triangles[triangle] + vertex_start[bearer, None] + len(own.vertices)
    return own._replace(
        vertices=np.concatenate([own.vertices, origin[row] + points]),
        triangles=np.concatenate([own.triangles, corners]),
        organ=np.append(own.organ, organ[bearer]),
        shoots=Copies.none(),
    )


def _select(data: Any, own: MeshOrgans, triangle: Ints, organ: Ints) -> int:
    """Select these triangles' faces and shoots' anchors alone, and count the faces."""
    face, vertex = np.zeros(len(data.polygons), bool), np.zeros(len(data.vertices), bool)
    edge, faces = np.zeros(len(data.edges), bool), own.face[triangle[triangle >= 0]]
    face[faces] = True
    vertex[own.anchors[np.isin(own.shoots.organ, organ[triangle < 0])]] = True
    if len(faces):
        corner, _ = gather(meshes.face_offsets(data), faces)
        vertex[meshes.read(data, ".corner_vert")[corner]] = True
        edge[meshes.read(data, ".corner_edge")[corner]] = True
    for name, domain, chosen in (
        ("vert", "POINT", vertex),
        ("edge", "EDGE", edge),
        ("poly", "FACE", face),
    ):
        meshes.write(data, f".select_{name}", "BOOLEAN", domain, chosen)
    data.update()
    return int(face.sum())
