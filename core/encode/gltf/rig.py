"""Motion as a rig with a bounded number of bones.

A bone for each branch takes thousands, and keeping only the thickest freezes the crown. So bones go
where the motion is: vertices are clustered by where they are and how they move, and each cluster is
a bone. Both vary smoothly over the mesh, so weights that depend on them alone cannot tear it. The
bones' motion is then one linear least-squares problem, since small rotations add.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, rotations, unit
from ...base.indices import means
from ...base.progress import Progress, Steps
from .morphs import SAMPLE, Clip, components, displacement
from .parts import Points

INFLUENCES = 4  # bones to a vertex, which every engine takes
_FEATURES = 12  # components of motion that tell vertices apart
_POSITION_WEIGHT = 0.4  # of position against motion, in the clustering
_ITERATIONS = 15  # of k-means
_DAMPING = (3e-2, 1e-4)  # Tikhonov's, of turns and shifts, for bones that few vertices follow
_BLOCK = 20_000  # vertices weighted at a time


class Rig(NamedTuple):
    """Bone 0 is the root and stands still. Every other bone turns about its head and moves."""

    heads: Floats  # (bones, 3) m
    turns: Floats  # (frames, bones, 3) rotation vectors, rad
    shifts: Floats  # (frames, bones, 3) m
    joints: Ints  # (vertices, 4)
    weights: Floats  # (vertices, 4), summing to 1
    rest: Floats  # (vertices, 3) m

    def offsets(self, frame: int, chosen: Ints) -> Floats:
        turn, joints = self.turns[frame], self.joints[chosen]
        matrices = rotations(unit(turn), np.linalg.norm(turn, axis=1)) - np.eye(3)
        arms = self.rest[chosen, None] - self.heads[joints]
        moved = np.einsum("vbij,vbj->vbi", matrices[joints], arms) + self.shifts[frame, joints]
        return floats(np.einsum("vb,vbi->vi", self.weights[chosen], moved))


def fit_rig(clip: Clip, points: Points, most_bones: int) -> Steps[Rig]:
    # A shoot follows its joint as a whole: no bone could give it its own flutter.
    used, vertex_of = np.unique(points.source, return_inverse=True)
    sample = np.searchsorted(used, points.sample(SAMPLE).source)
    sources = Points(used, np.zeros((len(used), 3), np.float32))
    sampled = Points(used[sample], sources.local[sample])
    found = components(clip, sampled)
    loadings = np.vstack([found.mean, found.loadings])
    yield Progress("Fitting bones", 0.2)

    zero, position = np.zeros_like(found.mean), clip.rest[used]
    motion = np.hstack(
        [displacement(clip, sources, zero, loading) for loading in loadings[: _FEATURES + 1]]
    )
    if len(found.loadings):  # The mean lean may dwarf the sway, which matters more.
        motion[:, :3] *= min(_size_ratio(motion[sample, 3:6], motion[sample, :3]), 1)
    centred = position - position[sample].mean(axis=0)
    position_scale = _POSITION_WEIGHT * _size_ratio(motion[sample], centred[sample])
    features = np.hstack([centred * position_scale, motion])
    yield Progress("Fitting bones", 0.3)
    centres, nearest = _clusters(features[sample], most_bones - 1)
    heads = np.vstack([np.zeros(3), means(nearest, position[sample])])
    yield Progress("Fitting bones", 0.4)

    joints, weights = np.empty((len(used), INFLUENCES), np.int32), np.empty((len(used), INFLUENCES))
    for start in range(0, len(used), _BLOCK):
        block = slice(start, start + _BLOCK)
        joints[block], weights[block] = _weights(features[block], centres)
        yield Progress("Fitting bones", 0.4 + 0.4 * start / len(used))

    restricted = clip.restrict(sampled)
    shapes = np.stack([displacement(*restricted, zero, loading) for loading in loadings], axis=2)
    yield Progress("Fitting bones", 0.9)
    solved = _solve(position[sample], heads, joints[sample], weights[sample], shapes)
    scores = np.column_stack([np.ones(len(found.scores)), found.scores])
    turns, shifts = np.split(np.einsum("fc,bpc->fbp", scores, solved), 2, axis=2)
    rest = points.posed(clip.rest)
    return Rig(heads, turns, shifts, joints[vertex_of], weights[vertex_of], rest)


def _size_ratio(one: Floats, other: Floats) -> float:
    return float(np.linalg.norm(one) / (np.linalg.norm(other) + 1e-30))


def _distances(features: Floats, centres: Floats) -> Floats:
    """(vertices, centres), squared."""
    squares = (features**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1)
    return floats(np.maximum(squares - 2 * features @ centres.T, 0))


def _clusters(features: Floats, count: int) -> tuple[Floats, Ints]:
    """At most `count` centres by k-means, and the nearest to each row. None is empty."""
    # Start by halving whichever cluster is most scattered, along its widest feature.
    groups, scatter = [np.arange(len(features))], [np.inf]
    while len(groups) < count and max(scatter) > 0:
        worst = int(np.argmax(scatter))
        members, _ = groups.pop(worst), scatter.pop(worst)
        widest = features[members, features[members].var(axis=0).argmax()]
        lower = widest <= widest.mean()
        for half in (members[lower], members[~lower]):
            if len(half):
                groups.append(half)
                scatter.append(0 if lower.all() else len(half) * features[half].var(axis=0).sum())
    centres = np.stack([features[members].mean(axis=0) for members in groups])
    for _ in range(_ITERATIONS):
        nearest = ints(np.unique(_distances(features, centres).argmin(1), return_inverse=True)[1])
        centres = means(nearest, features)
    return centres, nearest


def _weights(features: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Inverse-distance weights that reach 0 just as a bone stops being among the nearest."""
    from_root = (features[:, 3:] ** 2).sum(axis=1, keepdims=True)  # A still vertex gets the root.
    padding = np.full((len(features), INFLUENCES), np.inf)
    distance = np.hstack([4 * from_root, _distances(features, centres), padding])
    nearest = np.argpartition(distance, INFLUENCES, axis=1)[:, : INFLUENCES + 1]
    closeness = (np.take_along_axis(distance, nearest, axis=1) + 1e-30) ** -0.5
    weights = closeness[:, :-1] - closeness[:, -1:]
    weights[~weights.any(axis=1), 0] = 1  # five bones equally near
    joints = np.where(weights > 0, nearest[:, :-1], 0)
    return ints(joints), weights / weights.sum(axis=1, keepdims=True)


def _solve(points: Floats, heads: Floats, joints: Ints, weights: Floats, shapes: Floats) -> Floats:
    """(bones, 6, shapes): the turn and shift of each bone that best give (points, 3, shapes)."""
    bones = len(heads)
    arms = points[:, None] - heads[joints]
    by_turn = np.cross(arms[:, :, None], np.eye(3))  # turn × arm, as a matrix on the turn
    by_shift = np.broadcast_to(np.eye(3), by_turn.shape)
    jacobian = np.concatenate([by_turn, by_shift], axis=3) * weights[..., None, None]

    normal, target = np.zeros((bones, bones, 6, 6)), np.zeros((bones, 6, shapes.shape[2]))
    for one in range(INFLUENCES):
        rows = jacobian[:, one].transpose(0, 2, 1)
        np.add.at(target, joints[:, one], rows @ shapes)
        for other in range(INFLUENCES):
            np.add.at(normal, (joints[:, one], joints[:, other]), rows @ jacobian[:, other])
    matrix = normal[1:, 1:].transpose(0, 2, 1, 3).reshape(6 * bones - 6, -1)
    # Damp a bone's turns alike on all axes, or one along a thin stem could spin about it.
    mean_diagonal = matrix.diagonal().reshape(-1, 2, 3).mean(axis=2)
    matrix += np.diag(np.repeat(mean_diagonal * _DAMPING + 1e-12, 3))
    solved = np.zeros_like(target)
    solved[1:] = np.linalg.solve(matrix, target[1:].reshape(len(matrix), -1)).reshape(
        bones - 1, 6, -1
    )
    return solved
