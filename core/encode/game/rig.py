"""Motion as a bounded number of bones, which start at joints of the plant's skeleton.

A bone for each branch takes thousands, and keeping only the thickest freezes the crown. So joints
are added where they remove the most error. A bone carries all wood up to the next joints, and its
weight grows along that wood, which therefore bends. The bones' motion is one linear least-squares
problem, since small rotations add.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints, rotations, unit
from ...base.indices import chain_ends, grouped, means, spread_out
from ...base.kernels import kernel
from ...base.progress import Progress, Steps
from ...plant.skeleton import Skeleton
from ...plant.subtrees import path_sum, subtree_sum
from ..gltf.morphs import Clip, components
from ..gltf.parts import Points
from .clusters import halved, least_of_each, typical

INFLUENCES = 4  # bones to a vertex, which every engine takes
_SAMPLE = 12_000  # vertices that a fit is made on
_COMPONENTS, _DECIDING = 24, 12  # of the motion that are fitted, and that place the joints
_GROWTH = 1.6  # of the number of bones from one fit to the next
_STEMS = 0.75  # of the bones that stems may take. Beyond that, stems that move alike share one.
_DAMPING = (1e-2, 1e-4)  # Tikhonov's, of turns and shifts, for bones that few vertices follow
_KEYING = 0.07  # of the sway, that may be lost between keys


class Skin(NamedTuple):
    joints: Ints  # (vertices, 4) bones
    weights: Floats  # (vertices, 4) summing to 1


class Bound(NamedTuple):
    joints: Ints
    weights: Floats
    lean: Floats  # (vertices, 3) m


class Bones(NamedTuple):
    """Bone 0 is the root, and stands still. Parents come first."""

    parent: Ints
    heads: Floats  # (bones, 3) m
    tails: Floats
    foot: Floats  # the place of each head
    # For each node:
    bone: Ints
    share: Floats  # (nodes, 2) its bone's weight at either end of its segment
    base: Skin  # that of the joint at which its bone starts

    def name(self, bone: int) -> str:
        return f"Bone {bone}" if bone else "Root"

    def skin(self, place: Floats) -> Skin:
        node = ints(np.ceil(place))
        low, high = self.share[node].T
        own = (high - (high - low) * (node - place)).clip(0, 1)
        joints = np.c_[self.bone[node], self.base.joints[node]]
        return Skin(ints(joints), np.c_[own, (1 - own[:, None]) * self.base.weights[node]])


class Rig(NamedTuple):
    """Each bone turns about its head and shifts, in the plant's frame. Keys are evenly spaced.

    In a steady wind each twig leans in its own way, and that would take all the bones. So what the
    bones' mean shifts leave of the lean is added to the vertices first, as one morph target.
    """

    bones: Bones
    turns: Floats  # (keys, bones, 3) rotation vectors, rad
    shifts: Floats  # (keys, bones, 3) m
    mean_shifts: Floats  # (bones, 3) m
    skeleton: Skeleton
    place: Floats  # of the vertices that it was fitted to
    lean: Floats  # (vertices, 3) m, their mean offset

    def bound(self, place: Floats, source: Ints | None = None) -> Bound:
        """Of vertices at these places, which are the `source` ones of the fit or else new."""
        source = _nearest_among(self.skeleton, self.place)(place) if source is None else source
        skin = self.bones.skin(place)
        return Bound(*skin, self.lean[source] - _carried(skin, self.mean_shifts))

    def offsets(self, time: float, rest: Floats, bound: Bound) -> Floats:
        """(vertices, 3) at a `time` from 0 to 1."""
        turn, shift = (_resampled(each, floats([time]))[0] for each in (self.turns, self.shifts))
        matrices = rotations(unit(turn), np.linalg.norm(turn, axis=1)) - np.eye(3)
        joints, weights, lean = bound
        arms = (rest + lean)[:, None] - self.bones.heads[joints]
        moved = np.einsum("vbij,vbj->vbi", matrices[joints], arms) + shift[joints]
        return floats(lean + np.einsum("vb,vbi->vi", weights, moved))

    def in_parents(self) -> tuple[Floats, Floats]:
        """For each key and bone: its quaternion x, y, z, w and its head, in its parent's frame."""
        parent, angle = self.bones.parent.clip(0), np.linalg.norm(self.turns, axis=2, keepdims=True)
        axis, real = unit(self.turns) * np.sin(angle / 2), np.cos(angle / 2)
        back, its_real = -axis[:, parent], real[:, parent]
        turned = its_real * axis + real * back + np.cross(back, axis)
        turns = np.dstack([turned, its_real * real - (back * axis).sum(axis=2, keepdims=True)])
        heads = self.bones.heads + self.shifts
        arm = heads - heads[:, parent]
        twice = 2 * np.cross(back, arm)
        return turns, floats(arm + its_real * twice + np.cross(back, twice))


def fit_rig(
    skeleton: Skeleton, clip: Clip, place: Floats, drawn: Ints, most_bones: int
) -> Steps[Rig]:
    """To the `drawn` vertices of a clip, whose vertices lie at these places."""
    lean = floats(clip.offsets(clip.weights.mean(axis=0)[None])[0])
    some = drawn[spread_out(len(drawn), _SAMPLE)]
    clip, points = clip.restrict(Points.on_mesh(some))
    found, rest, at = components(clip, points), clip.rest + lean[some], place[some]
    shapes = floats(clip.offsets(found.loadings[:_COMPONENTS]).transpose(1, 2, 0))
    node, distance = ints(np.ceil(at)), path_sum(skeleton.parent, skeleton.segment_length)
    label = _stems(skeleton, node, rest, shapes, max(int(_STEMS * (most_bones - 1)), 1))
    along, nearest = skeleton.at(at, distance), _nearest_among(skeleton, place[drawn])
    while True:
        bones = _bones(skeleton, label, distance, node)
        count = len(bones.parent)
        yield Progress("Fitting bones", count / most_bones)
        moved = lean[drawn[nearest(bones.foot)]]
        moved[bones.parent <= 0] = 0
        skin = bones.skin(at)
        solved, missed = _solve(rest - _carried(skin, moved), bones.heads, skin, shapes)
        more = min(int(_GROWTH * count) + 2, most_bones) - count
        joints = _best_joints(
            skeleton, label >= 0, distance, node, along, missed[..., :_DECIDING], more
        )
        if not len(joints):
            break
        label[joints] = label.max() + 1 + np.arange(len(joints))
    keys = _keys(found.scores[:, :_COMPONENTS], (shapes**2).sum(axis=(0, 1)))
    motion = np.einsum("fc,bpc->fbp", keys, solved)
    return Rig(bones, motion[..., :3], motion[..., 3:] + moved, moved, skeleton, place, lean)


def _carried(skin: Skin, shifts: Floats) -> Floats:
    """(vertices, 3) how far each goes when the bones are shifted so."""
    return floats(np.einsum("vb,vbi->vi", skin.weights, shifts[skin.joints]))


def _nearest_among(skeleton: Skeleton, known: Floats) -> Callable[[Floats], Ints]:
    """What gives the known place nearest to each wanted one, on the same branch if that has any."""

    def by_branch(place: Floats) -> Floats:
        return place + len(skeleton) * floats(skeleton.branch[ints(np.ceil(place))])

    keys = by_branch(known)
    order = np.argsort(keys, kind="stable")
    between = (keys[order[1:]] + keys[order[:-1]]) / 2
    return lambda wanted: ints(order[np.searchsorted(between, by_branch(wanted))])


def _stems(skeleton: Skeleton, node: Ints, rest: Floats, shapes: Floats, most: int) -> Ints:
    """(nodes,) a label for the first segment of each stem that bears vertices, and otherwise -1."""
    foot, stem = np.unique(chain_ends(skeleton.below)[node], return_inverse=True)
    motion, where = (
        means(stem, np.pad(shapes, ((0, 0), (0, 0), (0, 1))).reshape(len(shapes), -1)),
        means(stem, rest),
    )
    features = np.c_[motion / (motion.std(axis=0).sum() + 1e-30), where / (np.ptp(rest) + 1e-30)]
    label = np.full(len(skeleton), -1, np.int32)
    label[foot + 1] = halved(features, floats(np.bincount(stem)), most)
    return label


def _bones(skeleton: Skeleton, label: Ints, distance: Floats, borne: Ints) -> Bones:
    """`label` gives the bone of each segment that starts one."""
    below, index = skeleton.below, np.arange(len(skeleton))
    first = chain_ends(np.where(label >= 0, index, below))
    joints = np.flatnonzero(label >= 0)
    # Bones are numbered as their first joints come, so that parents are first.
    earliest = np.unique(label[joints], return_index=True)[1]
    number = np.append(np.argsort(np.argsort(earliest)) + 1, 0)
    bone, start = ints(number[label[first]]), distance[below[first]]
    length = np.zeros(len(skeleton))
    np.maximum.at(length, first[borne], (distance - start)[borne])
    share = np.c_[distance[below] - start, distance - start] / (length[first, None] + 1e-9)
    shape = len(skeleton), INFLUENCES - 1
    base = Skin(np.zeros(shape, np.int32), np.tile(np.eye(1, shape[1]), (shape[0], 1)))
    for joint in joints[skeleton.parent[below[joints]] >= 0]:
        under, own = first[below[joint]], min(share[below[joint], 1], 1)
        weights = np.append(own, (1 - own) * base.weights[under])
        kept = np.argsort(-weights, kind="stable")[:-1]
        base.joints[joint] = np.append(bone[under], base.joints[under])[kept]
        base.weights[joint] = weights[kept] / weights[kept].sum()

    at = joints[typical(bone[joints] - 1, skeleton.position[below[joints]])]
    own = np.flatnonzero(np.isin(first, at))
    tips = own[least_of_each(bone[own], -distance[own])]
    heads = np.vstack([np.zeros(3), skeleton.position[below[at]]])
    tails = np.vstack([[0, 0, 0.05 * distance.max()], skeleton.position[tips]])
    inherited = Skin(base.joints[first], base.weights[first])
    return Bones(
        ints(np.r_[-1, bone[below[at]]]),
        heads,
        tails,
        floats(np.r_[0, below[at]]),
        bone,
        share,
        inherited,
    )


def _best_joints(
    skeleton: Skeleton,
    is_joint: Flags,
    distance: Floats,
    node: Ints,
    along: Floats,
    missed: Floats,
    count: int,
) -> Ints:
    """Up to `count` segments, none beyond another on one bone, whose turning would gain most."""
    parent = ints(np.where(is_joint, -1, skeleton.parent))
    error = missed.reshape(len(node), missed[0].size)
    columns = np.c_[error * along[:, None], error, along**2, along, np.ones(len(node))]
    own, (nodes, order, runs) = np.zeros((len(skeleton), columns.shape[1])), grouped(node)
    own[nodes] = np.add.reduceat(columns[order], runs[:-1])
    sums, start = subtree_sum(parent, own), distance[skeleton.below]
    moment, total = np.split(sums[:, :-3], 2, axis=1)
    levers = sums[:, -3] - 2 * start * sums[:, -2] + start**2 * sums[:, -1]
    gain = ((moment - start[:, None] * total) ** 2).sum(axis=1) / (levers + 1e-9 * start.max() ** 2)
    gain[(parent < 0) | (sums[:, -1] < 2)] = 0
    chosen, barred = np.zeros(len(skeleton), bool), np.zeros(len(skeleton), bool)
    for candidate in np.argsort(-gain, kind="stable")[: 40 * count]:
        if gain[candidate] <= gain.max() / 6 or chosen.sum() == count:
            break
        path = [candidate]
        while not (barred[candidate] or chosen[path[-1]]) and parent[path[-1]] >= 0:
            path.append(parent[path[-1]])
        if not (barred[candidate] or chosen[path[-1]]):
            chosen[candidate] = barred[path] = True
    return ints(np.flatnonzero(chosen))


def _solve(points: Floats, heads: Floats, skin: Skin, shapes: Floats) -> tuple[Floats, Floats]:
    """(bones, 6, shapes) turns and shifts that best give (points, 3, shapes), and the misses."""
    bones, arms = len(heads), points[:, None] - heads[skin.joints]
    by_turn = np.cross(arms[:, :, None], np.eye(3))  # turn × arm, as a matrix on the turn
    by_shift = np.broadcast_to(np.eye(3), by_turn.shape)
    jacobian = floats(np.concatenate([by_turn, by_shift], axis=3) * skin.weights[..., None, None])
    normal, target = np.zeros((6 * bones, 6 * bones)), np.zeros((6 * bones, shapes.shape[2]))
    _accumulate(jacobian, skin.joints, shapes, normal, target)
    # Damp a bone's turns alike on all axes, or one along a thin stem could spin about it.
    mean_diagonal = normal.diagonal().reshape(-1, 2, 3).mean(axis=2)
    normal += np.diag(np.repeat(mean_diagonal * _DAMPING + 1e-12, 3))
    solved = np.zeros_like(target)
    solved[6:] = np.linalg.solve(normal[6:, 6:], target[6:])
    motion = solved.reshape(bones, 6, shapes.shape[2])
    return motion, shapes - sum(jacobian[:, k] @ motion[skin.joints[:, k]] for k in range(4))


@kernel
def _accumulate(
    jacobian: Floats, joints: Ints, shapes: Floats, normal: Floats, target: Floats
) -> None:
    for point in range(len(joints)):
        for one in range(INFLUENCES):
            for axis in range(3):
                for i in range(6):
                    factor, row = jacobian[point, one, axis, i], 6 * joints[point, one] + i
                    if factor == 0:
                        continue
                    for k in range(shapes.shape[2]):
                        target[row, k] += factor * shapes[point, axis, k]
                    for other in range(INFLUENCES):
                        for j in range(6):
                            column = 6 * joints[point, other] + j
                            normal[row, column] += factor * jacobian[point, other, axis, j]


def _keys(scores: Floats, power: Floats) -> Floats:
    """The fewest evenly spaced rows between which straight lines will do."""
    frames = np.linspace(0, 1, len(scores))
    for step in (4, 3, 2):
        keys = _resampled(scores, np.linspace(0, 1, len(scores) // step + 2))
        lost = ((_resampled(keys, frames) - scores) ** 2).mean(axis=0) @ power
        if lost <= _KEYING**2 * power.sum():
            return keys
    return scores


def _resampled(rows: Floats, times: Floats) -> Floats:
    place = times * (len(rows) - 1)
    below = np.minimum(place.astype(int), len(rows) - 2)
    share = (place - below).reshape(-1, *[1] * (rows.ndim - 1))
    return floats(rows[below] + share * (rows[below + 1] - rows[below]))
