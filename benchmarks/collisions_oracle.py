"""Collisions as the design words them, by brute force in numpy, sharing no code with the detector.

Tests and benchmarks both judge by this. Two triangles cross where an edge of one pierces the
other, so it sees neither touches nor coplanar overlaps.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Pairs = set[tuple[int, int]]


def first_id(plant: Any) -> int:
    return plant.skeleton.branch_ids_used if plant.skeleton.is_wood.any() else 0


def world_triangles(plant: Any, bark: Any) -> tuple[Array, Array]:
    """Corners (t, 3, 3) of the bark and of every organ, instanced or not, and organ ids (t,)."""
    shapes, organs = plant.shapes, plant.organs
    vertices, face = bark.triangles()
    corners, ids = [bark.vertices[vertices].astype(float)], [bark.face_organ[face]]
    for row, shape in enumerate(organs.shape):
        local = shapes.vertices[slice(*shapes.vertex_start[shape : shape + 2])]
        points = organs.origin[row] + organs.scale[row] * local @ organs.rotation[row].T
        corners.append(points[shapes.triangles[slice(*shapes.triangle_start[shape : shape + 2])]])
        ids.append(np.full(len(corners[-1]), first_id(plant) + row))
    return np.concatenate(corners), np.concatenate(ids)


def piercings(a: Array, b: Array) -> tuple[Array, Array]:
    """For pairs of triangles (n, 3, 3): where each edge meets the other's plane, and if within."""
    start = np.concatenate([a, b], axis=1)
    along = np.concatenate([np.roll(a, -1, axis=1), np.roll(b, -1, axis=1)], axis=1) - start
    target = np.repeat(np.stack([b, a], axis=1), 3, axis=1)
    u, v = target[:, :, 1] - target[:, :, 0], target[:, :, 2] - target[:, :, 0]
    offset, normal = start - target[:, :, 0], np.cross(u, v)
    with np.errstate(divide="ignore", invalid="ignore"):
        volume = -(along * normal).sum(axis=2)
        t = (offset * normal).sum(axis=2) / volume
        of_u = (np.cross(offset, along) * v).sum(axis=2) / volume
        of_v = -(np.cross(offset, along) * u).sum(axis=2) / volume
        inside = (t >= 0) & (t <= 1) & (of_u >= 0) & (of_v >= 0) & (of_u + of_v <= 1)
        return start + t[..., None] * along, inside


def never_collide(plant: Any, a: Array, b: Array) -> Array:
    """For pairs of organ ids: wood and wood, or the nested parts of one shoot."""
    organs, a, b = plant.organs, a - first_id(plant), b - first_id(plant)
    i, j = np.maximum(a, 0), np.maximum(b, 0)
    nested = organs.nested[i] & organs.nested[j] & (organs.tiller_id[i] == organs.tiller_id[j])
    return np.asarray((a == b) | ((a < 0) & (b < 0)) | ((a >= 0) & (b >= 0) & nested))


def grown_together(plant: Any, a: Array, b: Array, points: Array) -> Array:
    """For pairs of organ ids (n,) and points (n, k, 3): which points are exempt."""
    organs, first = plant.organs, first_id(plant)
    skeleton = plant.skeleton
    twig = skeleton.branch_id[skeleton.branch[np.ceil(organs.place).astype(int)]] if first else -1
    bearer = np.where(organs.bearer >= 0, organs.bearer + first, twig)
    i, j = np.maximum(a - first, 0), np.maximum(b - first, 0)
    one_plant = (organs.plant_id[i] == organs.plant_id[j]) & (plant.fused_below > 0)
    exempt = one_plant[:, None] & (points[..., 2] < plant.fused_below)
    for row, own, other in ((i, a, b), (j, b, a)):
        distance = np.linalg.norm(points - organs.origin[row, None], axis=2)
        attached = (own >= first) & (bearer[row] == other)
        exempt |= attached[:, None] & (distance < 2 * organs.joint_radius[row, None])
    return np.asarray(exempt)


def judged(plant: Any, corners: Array, organ: Array, pairs: Array, *, reported: bool) -> Pairs:
    """The organs that collide by some of these pairs of triangles (n, 2).

    Pairs that another program has `reported` count even where no edge pierces, unless the middle
    of their bounds' overlap is exempt.
    """
    pairs = pairs[~never_collide(plant, *organ[pairs].T)]
    a, b = corners[pairs[:, 0]], corners[pairs[:, 1]]
    points, real = piercings(a, b)
    if reported:
        low, high = np.maximum(a.min(1), b.min(1)), np.minimum(a.max(1), b.max(1))
        touch = ~real.any(axis=1)
        points[touch, 0], real[touch, 0] = (low + high)[touch] / 2, True
    ids = organ[pairs].T
    counts = (real & ~grown_together(plant, ids[0], ids[1], np.nan_to_num(points))).any(axis=1)
    return {(min(i, j), max(i, j)) for i, j in organ[pairs[counts]].tolist()}


def candidates(plant: Any, corners: Array, organ: Array) -> tuple[dict[int, Array], Pairs]:
    """Each organ's triangles, and the pairs of organs whose upright bounds overlap."""
    order = np.argsort(organ, kind="stable")
    ids, first = np.unique(organ[order], return_index=True)
    low = np.minimum.reduceat(corners.min(axis=1)[order], first)
    high = np.maximum.reduceat(corners.max(axis=1)[order], first)
    pairs: Pairs = set()
    for k, own in enumerate(ids.tolist()):
        near = ids[k + 1 :][((low[k + 1 :] <= high[k]) & (high[k + 1 :] >= low[k])).all(axis=1)]
        near = near[~never_collide(plant, np.full(len(near), own), near)]
        pairs.update((own, other) for other in near.tolist())
    return dict(zip(ids.tolist(), np.split(order, first[1:]), strict=True)), pairs


def brute_force(plant: Any, bark: Any) -> Pairs:
    """All colliding organs: every two triangles whose upright bounds overlap are tested."""
    corners, organ = world_triangles(plant, bark)
    low, high = corners.min(axis=1), corners.max(axis=1)
    triangles, organ_pairs = candidates(plant, corners, organ)
    bounds = {k: (low[own].min(axis=0), high[own].max(axis=0)) for k, own in triangles.items()}

    def within(own: int, other: int) -> Array:
        rows, (least, most) = triangles[own], bounds[other]
        return np.asarray(rows[((low[rows] <= most) & (high[rows] >= least)).all(axis=1)])

    pairs = [np.zeros((0, 2), int)]
    for first, second in organ_pairs:
        a, b = within(first, second), within(second, first)
        i, j = np.nonzero(((low[a, None] <= high[b]) & (high[a, None] >= low[b])).all(axis=2))
        pairs.append(np.stack([a[i], b[j]], axis=1))
    every = np.concatenate(pairs)
    batches = np.array_split(every, 1 + len(every) // 50_000)
    return set().union(*(judged(plant, corners, organ, each, reported=False) for each in batches))


def by_bvhtree(plant: Any, target: Any, sway: float = 1e-4) -> Pairs:
    """What `mathutils.bvhtree` finds in the float32 mesh and instances of the present frame.

    No shoot may be more than `sway` m from its place at rest.
    """
    import bpy
    from mathutils.bvhtree import BVHTree

    def values(layer: Any, field: str, width: int, kind: type) -> Array:
        flat: Array = np.empty(len(layer) * width, kind)
        layer.foreach_get(field, flat)
        return flat.reshape(-1, width)

    def triangles_of(data: Any) -> Array:
        points = values(data.vertices, "co", 3, np.float32)
        return np.asarray(points[values(data.loop_triangles, "vertices", 3, np.int32)])

    graph: Any = bpy.context.evaluated_depsgraph_get()
    data = target.evaluated_get(graph).data
    face = values(data.loop_triangle_polygons, "value", 1, np.int32)[:, 0]
    parts = [triangles_of(data)]
    ids = [values(data.attributes["organ_id"].data, "value", 1, np.int32)[face, 0]]
    rows = np.flatnonzero(plant.shapes.instanced[plant.organs.shape])
    # A joint travels with the nearest corner of its organ.
    joints, rest = plant.organs.origin.copy(), triangles_of(target.data)[:, 0]
    borne = np.flatnonzero(ids[0] >= first_id(plant))
    organ = ids[0][borne] - first_id(plant)
    order = np.lexsort([np.linalg.norm(rest[borne] - joints[organ], axis=1), organ])
    real, first = np.unique(organ[order], return_index=True)
    joints[real] += (parts[0][:, 0] - rest)[borne[order[first]]]
    instances = (each for each in graph.object_instances if each.is_instance)
    shoots = (each for each in instances if each.parent.original == target)
    for row, shoot in zip(rows, shoots, strict=True):
        matrix = np.array(target.matrix_world.inverted() @ shoot.matrix_world, np.float32)
        assert np.allclose(matrix[:3, 3], joints[row], atol=sway)
        joints[row] = matrix[:3, 3]
        parts.append(triangles_of(shoot.object.data) @ matrix[:3, :3].T + matrix[:3, 3])
        ids.append(np.full(len(parts[-1]), first_id(plant) + row))
    corners, organ = np.concatenate(parts).astype(float), np.concatenate(ids)
    plant = replace(plant, organs=replace(plant.organs, origin=joints))

    triangles, organ_pairs = candidates(plant, corners, organ)
    trees: dict[int, Any] = {}
    for own, indices in triangles.items():
        polygons = np.arange(3 * len(indices)).reshape(-1, 3).tolist()
        points = corners[indices].reshape(-1, 3).tolist()
        trees[own] = BVHTree.FromPolygons(points, polygons, all_triangles=True)
    pairs = [
        (triangles[a][i], triangles[b][j])
        for a, b in organ_pairs
        for i, j in trees[a].overlap(trees[b])
    ]
    return judged(plant, corners, organ, np.array(pairs, int).reshape(-1, 2), reported=True)
