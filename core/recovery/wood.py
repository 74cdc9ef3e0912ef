"""A tree's skeleton from its bark, and its organs from its anchors.

Format 1 bark labels each face with its branch. The vertices of one ring share the third coordinate
of `grain`, which rises along the branch, and `girth` is their radius. So each ring gives a node.
Twigs that had no bark are lost; they carried little mass.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Flags, Floats, Ints, floats, ints, owners, unit
from ..base.errors import PlantSimError
from ..base.indices import means, rows_of
from ..foliage.parameters import Foliage
from ..foliage.shoot import LEAF
from ..mesh.places import on_branches
from ..mesh.plant_mesh import PlantMesh
from ..plant.organs import OrganKind, Organs, Shapes
from ..plant.skeleton import MOST_IDS, Skeleton
from ..spatial.projection import nearest_segments

_SAME_RING = 2e-6  # of the grain's coordinate, which float32 holds to 1e-7
_FORKS_PER_SEGMENT = 16
_NODES_PER_PATH = 70  # at most, from the ground to the farthest tip, besides the forks
_FOOTPRINT = 1.5  # radii of a branch from its footprint's middle to its edge
_SHORTEST = 2e-4  # m
_FRUIT_DENSITY = 970.0  # kg/m³ of its polyhedron, which is smaller than the sphere of 800
_NO_BRANCH = np.iinfo(np.int32).max


class _Rings(NamedTuple):
    """Branch by branch, from base to tip."""

    branch: Ints  # its id
    centre: Floats
    radius: Floats
    level: Floats  # of the grain; exactly 0 where a stem leaves the ground


def recover_wood(mesh: PlantMesh, known: Skeleton | None) -> tuple[Skeleton, Floats]:
    """The skeleton, unless it is `known`, and each vertex's place: NaN for all but bark."""
    points, girth = floats(mesh.vertices), floats(mesh.get("girth", "POINT", 0.0))
    label = np.repeat(mesh.get("organ_id", "FACE", -1), np.diff(mesh.face_start))
    on_bark = (girth[mesh.corners] > 0) & (label >= 0) & (label < MOST_IDS)
    if "grain" not in mesh.layers or not on_bark.any():
        raise PlantSimError("it has no bark left from which to find its branches")
    vertex, label = mesh.corners[on_bark], ints(label[on_bark])
    # Parents have the lower ids, and own the vertices that they share with a child.
    branch, last = np.full(len(points), _NO_BRANCH, np.int32), np.full(len(points), -1, np.int32)
    np.minimum.at(branch, vertex, label)
    np.maximum.at(last, vertex, label)
    rings, on_axis = _rings(points, girth, floats(mesh["grain"][:, 2]), branch, last == branch)
    skeleton = known or _skeleton(rings, points[vertex], label, branch[vertex])
    row, place = rows_of(skeleton.branch_id, branch), np.full(len(points), np.nan)
    place[row >= 0] = on_branches(skeleton, on_axis[row >= 0], row[row >= 0])
    return skeleton, place


def _rings(
    points: Floats, girth: Floats, level: Floats, branch: Ints, unshared: Flags
) -> tuple[_Rings, Floats]:
    """Also gives the points, with those of a ring moved to its centre."""
    order = np.lexsort((level, floats(branch)))[: np.count_nonzero(branch < _NO_BRANCH)]
    opens = np.diff(branch[order], prepend=-1) > 0
    own = np.cumsum(opens) - 1
    # A branch ends in one vertex, or in the uneven rim of a cut.
    height = np.where(unshared[order], level[order], -np.inf)
    top = np.maximum.reduceat(height, np.flatnonzero(opens))[own]
    at_tip = height > top - 0.25 * girth[order]
    rise = np.diff(level[order], prepend=0) > _SAME_RING * np.maximum(level[order], 1)
    group = np.cumsum(opens | (rise & ~(at_tip & np.roll(at_tip, 1)))) - 1
    first, count = np.unique(group, return_index=True, return_counts=True)[1:]

    # Forks bury parts of a ring, so its centre is that of a fitted circle, and not the mean.
    mean, (radius, ring_level) = (
        means(group, points[order]),
        means(group, np.c_[girth, level][order]).T,
    )
    offset = points[order] - mean[group]
    spread = means(group, (offset[:, :, None] * offset[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    skew = means(group, offset * (offset**2).sum(axis=1, keepdims=True)) / 2
    ridge = 0.003 * radius[:, None, None] ** 2 * np.eye(3)
    shift = np.linalg.solve(spread + ridge, skew[..., None])[..., 0]
    centre = mean + shift * (np.linalg.norm(shift, axis=1) < radius)[:, None]

    kept = (count >= 3) | np.logical_or.reduceat(at_tip, first)
    kept |= (np.bincount(own[first], kept) == 0)[own[first]]
    on_axis = points.copy()
    on_axis[order[kept[group]]] = centre[group[kept[group]]]
    return _Rings(branch[order][first][kept], centre[kept], radius[kept], ring_level[kept]), on_axis


def _thinned(rings: _Rings, stems: Ints) -> _Rings:
    """Bark has more rings than a skeleton needs nodes, and a stem's lowest are in the ground."""
    rings = _Rings._make(c[~np.isin(rings.branch, stems) | (rings.level >= 0)] for c in rings)
    step = np.floor(rings.level * _NODES_PER_PATH / max(rings.level.max(), 1e-6))
    opens = np.diff(rings.branch, prepend=-1) > 0
    kept = opens | np.roll(opens, -1) | (np.diff(step, prepend=0) != 0)
    return _Rings._make(column[kept] for column in rings)


def _skeleton(rings: _Rings, corner: Floats, label: Ints, owner: Ints) -> Skeleton:
    """Each corner of the bark has a position, its face's `label`, and its vertex's `owner`."""
    stems = np.union1d(rings.branch[rings.level == 0], rings.branch[:1])
    rings = _thinned(rings, stems)
    ids, first = np.unique(rings.branch, return_index=True)
    start, own = ints(np.append(first, len(rings.branch))), rows_of(ids, rings.branch)
    tail, tail_radius = np.roll(rings.centre, 1, axis=0), np.roll(rings.radius, 1)
    tail[first], tail_radius[first] = rings.centre[first], rings.radius[first]

    # A welded branch starts on a footprint of its parent's vertices. Any other starts inside it.
    child, above = rows_of(ids, label), rows_of(ids, owner)
    at_fork, bearer = (above >= 0) & (above < child), np.full(len(ids), len(ids))
    np.minimum.at(bearer, child[at_fork], above[at_fork])
    at_fork &= above == bearer[child]
    welded, lateral = np.flatnonzero(bearer < len(ids)), ~np.isin(ids, stems)
    low, high = np.zeros(len(ids), np.int32), ints(first)
    if len(welded):
        middle = means(child[at_fork], corner[at_fork])
        offset = np.linalg.norm(corner[at_fork] - middle[child[at_fork]], axis=1, keepdims=True)
        footprint = means(child[at_fork], offset)[welded, 0] / _FOOTPRINT
        tail[first[welded]] = middle[welded]
        low[welded], high[welded] = start[bearer[welded]], start[bearer[welded] + 1]
        bare = np.diff(start)[welded] == 1  # with no ring before its tip
        tail_radius[first[welded[bare]]] = np.maximum(footprint, rings.radius[first[welded]])[bare]
    segment, share = nearest_segments(
        tail, rings.centre, tail[first[lateral]], low[lateral], high[lateral]
    )

    # Each fork gets a node, and so does the base of a taper. Keys count in parts of segments.
    steps, opening = _FORKS_PER_SEGMENT, first[own[segment]]
    length = np.linalg.norm(rings.centre - tail, axis=1)[segment]
    apart = np.minimum(share, 1 - share) * length > 0.5 * rings.radius[segment]
    share = np.where(apart, share, np.round(share) + (segment == opening)).clip(0, 1)
    fork = np.maximum(np.rint((segment + share) * steps).astype(np.int64), opening * steps + 1)
    tapers = first[tail_radius[first] > rings.radius[first]] * steps + steps // 4
    keys = np.unique(np.r_[fork, tapers, (np.arange(len(own)) + 1) * steps])
    ring, part = np.divmod(keys - 1, steps)
    weight = (part + 1) / steps
    position = tail[ring] + weight[:, None] * (rings.centre - tail)[ring]
    radius = tail_radius[ring] + weight * (rings.radius - tail_radius)[ring]
    node_start, parent = np.searchsorted(ring, start), np.arange(len(keys)) - 1
    parent[node_start[:-1]] = -1
    parent[node_start[:-1][lateral]] = np.searchsorted(keys, fork)
    skeleton = Skeleton.of(_parted(position, parent), parent, radius, node_start)
    return replace(skeleton, branch_id=ints(ids), branch_ids_used=int(ids[-1]) + 1)


def _parted(position: Floats, parent: NDArray[np.intp]) -> Floats:
    """Nodes that coincide with their parents are moved on toward the next."""
    onward = unit(np.roll(position, -1, axis=0) - position + 1e-6)
    for node in np.flatnonzero(parent >= 0).tolist():
        if math.dist(position[node], position[parent[node]]) < _SHORTEST:
            position[node] = position[parent[node]] + _SHORTEST * onward[node]
    return position


def recover_shoots(
    skeleton: Skeleton,
    mesh: PlantMesh,
    shapes: Shapes,
    bearer: Ints,
    leaf_area: float,
    foliage: Foliage,
) -> tuple[Organs, Ints]:
    """The organs on the anchors, and their ids. `bearer` gives a branch id by organ id, or -1.

    Their leaves are scaled to `leaf_area` m² in all, unless that is 0.
    """
    anchors = mesh.anchors()[: None if len(shapes) else 0]
    ids, once = np.unique(mesh.get("anchor_organ", "POINT")[anchors[:, 0]], return_index=True)
    joint, ahead, aside = floats(mesh.vertices)[anchors[once]].transpose(1, 0, 2)
    at = anchors[once, 0]
    x, z = unit(ahead - joint), unit(np.cross(ahead - joint, aside - joint))
    shape = ints(mesh.get("anchor", "POINT")[at] - 1) % max(len(shapes), 1)
    scale = np.maximum(mesh.get("anchor_scale", "POINT", 1.0)[at], 1e-6)

    branch = rows_of(skeleton.branch_id, np.append(bearer, -1)[ids.clip(-1, len(bearer))])
    first = np.where(branch < 0, 0, skeleton.branch_start[branch])
    end = np.where(branch < 0, len(skeleton), skeleton.branch_start[branch + 1])
    tails = skeleton.position[skeleton.below]
    node, share = nearest_segments(tails, skeleton.position, joint, first, end)
    place = np.where(skeleton.parent[node] < 0, node, node - 1 + np.maximum(share, 1e-6))
    area = shapes.surface_area(shapes.slot >= LEAF)[shape] * scale**2
    area *= leaf_area / area.sum() if leaf_area and area.any() else 1
    organs = Organs.of(
        len(ids),
        shape=shape,
        origin=joint,
        rotation=np.stack([x, np.cross(z, x), z], axis=2),
        scale=scale,
        kind=np.where(area > 0, OrganKind.LEAF, OrganKind.STEM),
        place=place,
        joint_radius=skeleton.at(place, skeleton.radius),
        area=area,
        mass=area * foliage.leaf_mass + (_fruit_mass(shapes)[shape] if foliage.fruit_size else 0),
    )
    return organs, ints(ids)


def _fruit_mass(shapes: Shapes) -> Floats:
    """(shapes,) kg. Fruit is all that encloses a volume."""
    shape = owners(shapes.triangle_start)
    a, b, c = shapes.vertices[(shapes.triangles + shapes.vertex_start[shape, None]).T]
    volume = (a * np.cross(b, c)).sum(axis=1) / 6 * (shapes.slot < LEAF)
    return floats(_FRUIT_DENSITY * np.abs(np.bincount(shape, volume, len(shapes))))
