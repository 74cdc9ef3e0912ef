"""Each vertex's place on the skeleton, in a form that survives the user's edits to the mesh.

Blender copies an attribute to extruded or duplicated vertices, blends it on subdivided ones and
fills it with zeros on added ones. A blend of two nodes' ids would name a third, unrelated node. So
a check number is stored beside the id, and a vertex that fails it is placed from its neighbours.
"""

from __future__ import annotations

import zlib
from dataclasses import replace

import numpy as np

from ..base.arrays import Floats, Ints, Singles, floats, ints, singles
from ..base.indices import rows_of, spread_out
from ..base.randomness import uniform
from ..plant.skeleton import MOST_IDS, Skeleton
from ..spatial.components import components
from ..spatial.neighbours import nearest
from ..spatial.projection import nearest_segments
from .plant_mesh import PlantMesh

_TRIALS = 48
_CHECKS = 2**20  # float32 blends equal numbers under this without changing them by a half


def encoded(skeleton: Skeleton, place: Floats) -> Singles:
    """(vertices, 3): the id of the node above, the share of the way to it, and the check."""
    above = np.ceil(place)
    stored = singles(checked_ids(skeleton)).take(above.astype(np.intp), axis=0)
    stored[:, 1] = 1 - (above - place)
    return stored


def decoded(skeleton: Skeleton, stored: Singles) -> Floats:
    """NaN where a vertex has no place on this skeleton."""
    stored = np.nan_to_num(stored).clip(0, MOST_IDS)
    node = rows_of(skeleton.node_id, ints(np.rint(stored[:, 0])))
    miss = np.abs(stored - singles(checked_ids(skeleton)).take(node, axis=0))
    valid = (node >= 0) & (np.maximum(miss[:, 0], miss[:, 2]) < 0.4)
    place = node - 1.0 + floats(stored[:, 1]).clip(1e-7, 1)
    return floats(np.where(valid, np.maximum(place, 0), np.nan))


def has_other_feet(stored: Singles, place: Floats) -> bool:
    """Whether a ring of vertices that `decoded` could not place lies on another skeleton's root."""
    checks = stored[np.isnan(place) & (stored[:, 0] == 0) & (stored[:, 2] >= 1), 2]
    return bool(np.unique(checks, return_counts=True)[1].max(initial=0) >= 3)


def checked_ids(skeleton: Skeleton) -> Floats:
    """The check depends on the skeleton too, so that a joined plant's vertices fail it."""
    check = uniform(zlib.crc32(skeleton.position.data), "place", skeleton.node_id)
    return np.column_stack([skeleton.node_id, 0 * check, 1 + np.floor(check * _CHECKS)])


def completed(skeleton: Skeleton, mesh: PlantMesh) -> PlantMesh:
    """The mesh with a place for each vertex whose place is NaN.

    One that is connected to placed vertices lies on their branch. A loose part, such as a nest
    that the user has added, moves rigidly with the placed vertex nearest to it.
    """
    place, points = mesh.place.copy(), floats(mesh.vertices)
    lost = np.isnan(place)
    if not lost.any():
        return mesh
    branch = np.full(len(place), -1, np.int32)
    branch[~lost] = skeleton.branch[ints(np.ceil(place[~lost]))]
    if lost.all():  # Remeshing drops every attribute.
        branch = skeleton.branch[nearest(skeleton.position, points, 1).point[:, 0]]
    onward = np.roll(mesh.corners, -1)
    onward[mesh.face_start[1:] - 1] = mesh.corners[mesh.face_start[:-1]]
    tail, head = np.r_[mesh.corners, onward], np.r_[onward, mesh.corners]
    while True:
        tail, head = tail[branch[head] < 0], head[branch[head] < 0]
        if not (branch[tail] >= 0).any():
            break
        np.maximum.at(branch, head, branch[tail])
    reached, loose = lost & (branch >= 0), np.flatnonzero(branch < 0)
    place[reached] = on_branches(skeleton, points[reached], branch[reached])
    if len(loose):
        known = np.flatnonzero(branch >= 0)
        near = nearest(points[known], points[loose], 1)
        found, distance = near.point[:, 0], near.distance[:, 0]
        part = components(len(place), tail, head)[loose]
        by_distance = np.argsort(distance, kind="stable")
        _, first, member = np.unique(part[by_distance], return_index=True, return_inverse=True)
        place[loose[by_distance]] = place[known[found[by_distance[first]]]][member]
    return replace(mesh, place=place)


def on_branches(skeleton: Skeleton, points: Floats, branch: Ints) -> Floats:
    """The place nearest to each point on its own branch."""
    tails, start = skeleton.position[skeleton.below], skeleton.branch_start
    node, share = nearest_segments(
        tails, skeleton.position, points, start[branch], start[branch + 1]
    )
    return floats(np.where(skeleton.parent[node] < 0, node, node - 1 + np.maximum(share, 1e-6)))


def applied_transform(before: Floats, after: Floats) -> Floats:
    """(4, 4) that takes points from where they grew to where they are, whatever a few edits did."""
    matrix, some = np.eye(4), spread_out(len(before), 4000)
    before, after = before[some], after[some]
    if not len(some):
        return matrix
    miss, slack = np.linalg.norm(after - before, axis=1), 1e-5 * (1 + np.abs(before).max())
    foot = np.argsort(before[:, 2])[: max(len(some) // 200, 8)]
    # A transform moves the foot too, which an edit of the whole crown does not.
    if min(np.median(miss), np.median(miss[foot])) < slack:
        return matrix
    # Least median of squares: the best of some small samples' fits, refined on what it explains.
    design, moved = np.c_[before, np.ones(len(some))], after - before
    samples = ints(uniform(0, "samples", np.arange(_TRIALS)[:, None], np.arange(6)) * len(some))
    misses = np.linalg.norm(
        design @ (np.linalg.pinv(design[samples], 1e-6) @ moved[samples]) - moved, axis=2
    )
    miss = misses[np.median(misses, axis=1).argmin()]
    fitting = miss <= 3 * np.median(miss)
    change = np.linalg.lstsq(design[fitting], moved[fitting], rcond=1e-6)[0]
    matrix[:3] += change.T
    return matrix if abs(np.linalg.det(matrix)) > 1e-12 else np.eye(4)
