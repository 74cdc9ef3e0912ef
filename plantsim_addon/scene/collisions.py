"""Finds the collisions in meshes of the scene, and selects the faces that cross.

Each object is checked against itself in its own frame, where its exemptions hold however it is
moved or stretched. The objects are then checked against each other in the world, with none.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.base.arrays import Floats, Ints, floats, gather, ints
from ...core.base.progress import Progress, Steps, finish, within
from ...core.collide.detect import colliding
from ...core.collide.gathering import MeshOrgans, extent, gathered, in_frame
from ...core.collide.meshes import Tier, crossings, level_boxes, scene_of_triangles
from ...core.collide.scene import Scene
from ...core.collide.untangle import Collisions, Stopwatch
from ..blender import current, meshes
from ..plant import mesh_organs

_STAGE = "Checking collisions"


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
        current.view_layer().update()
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
    extents = floats([extent(own, matrix) for own, matrix in zip(read, matrices, strict=True)])
    placed = [
        in_frame(own, matrix, np.delete(extents, number, axis=0))
        for number, (own, matrix) in enumerate(zip(read, matrices, strict=True))
    ]
    scene, target, organ = gathered(placed)
    _, triangle, label = crossings(scene)
    # Triangles beyond an object's own are those of its stretched shoots.
    own_triangle = [
        np.where(
            np.arange(len(now.triangles)) < len(was.triangles), np.arange(len(now.triangles)), -1
        )
        for now, was in zip(placed, read, strict=True)
    ]
    triangle = ints(np.concatenate([*own_triangle, [-1]])[triangle])
    return _Found(target[label], organ[label], triangle)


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
