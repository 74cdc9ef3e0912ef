"""The skeleton as fewer, longer links, for geometry nodes to pose in every frame.

A link is a run of segments that turns as one about a joint, with any twigs on it that are too stiff
to need a link. Link 0 is the ground. A segment that loses its own joint hands its give to the
joints on either side, in shares that leave all that lies beyond them where it would have been.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints, unit
from ...base.indices import chain_ends
from ...motion.modal.bending import Bending
from ...motion.modal.posing import Chain
from ...plant.skeleton import Skeleton
from ...plant.subtrees import path_sum, subtree_sum
from ...plant.sums import along_branches, per_branch, previous

_MOST_STRAIN = 0.018


def stoutness(skeleton: Skeleton) -> Floats:
    """(nodes,) the strain of bark for each radian that a segment turns at its joint."""
    return floats(skeleton.radius[skeleton.below] / np.maximum(skeleton.segment_length, 1e-3))


class Links(NamedTuple):
    of_node: Ints  # (nodes,) the link that each node is in
    first_node: Ints  # (links,)
    shares: Floats  # (2, nodes) of each node's give, for its own link's joint and for the next

    def summed(self, values: Floats) -> Floats:
        """(links, columns) from the gives (nodes, columns) of the segments."""
        own, onward = self.shares
        count = len(self.first_node) + 1
        sums = [
            np.bincount(self.of_node, own * column, count)
            + np.bincount(self.of_node + 1, onward * column, count)
            for column in values.T
        ]
        return floats(np.column_stack(sums)[:-1])

    def chain(self, segments: Chain) -> Chain:
        first = self.first_node
        return Chain(
            parent=ints(np.r_[-1, self.of_node[segments.parent[first[1:]]]]),
            branch=segments.branch[first],
            joint=segments.joint[first],
            arm=unit(self.summed(segments.arm * np.abs(segments.yields[:, :1]))),
            yields=self.summed(segments.yields),
        )


class Jointing:
    """Chooses joints so that each saves about the same squared error."""

    def __init__(self, bending: Bending, give: Floats) -> None:
        """`give` is the turn (rad) of each segment in the mean wind."""
        self._skeleton = skeleton = bending.skeleton
        length, first = skeleton.segment_length, skeleton.branch_start[:-1]
        self._first = first = first + (skeleton.parent[first] < 0)
        joint = skeleton.position.take(skeleton.below, axis=0)
        self._reach = reach = np.linalg.norm(bending.subtree_load.centre - joint, axis=1)
        self._distance = along_branches(skeleton, length) - length
        carried = subtree_sum(skeleton.parent, length)
        # Without its joint a segment lies wrong itself, and turns its side branches wrongly.
        side = np.bincount(skeleton.below[first], (reach**2 * carried)[first], len(skeleton))
        need = (give**2 * (length**3 + side)) ** 0.25 + 1e-30
        self._need = per_branch(skeleton, need)
        self._so_far = (along_branches(skeleton, need) - need / 2) / self._need[skeleton.branch]
        self._worth = (per_branch(skeleton, give * reach) ** 2 * carried[first]) ** 0.25
        self._worth[skeleton.is_stem] = np.inf

    def links(self, count: float) -> Links:
        """About so many, but at least one for each stem."""
        low, high = 1e-6 * self._need.min(), 2 * self._need.sum() + np.median(self._need)
        high = max(high, self._worth[np.isfinite(self._worth)].max(initial=0))
        for _ in range(16):
            step = np.sqrt(low * high)
            low, high = (step, high) if self._jointed(step).sum() > count else (low, step)
        return self._linked(self._jointed(high))

    def eased(self, links: Links, give: Floats) -> Links:
        """With all their joints back for links that would strain the bark at one, under `give`."""
        strain = links.summed(give[:, None])[:, 0] * stoutness(self._skeleton)[links.first_node]
        jointed = (strain > _MOST_STRAIN)[links.of_node] & links.shares.any(axis=0)
        jointed[links.first_node[1:]] = True
        return self._linked(jointed)

    def _jointed(self, step: float) -> Flags:
        skeleton = self._skeleton
        spans = np.maximum(np.round(self._need / step), 1) + 0.5
        span = np.floor(self._so_far * spans[skeleton.branch])
        jointed: Flags = span > previous(skeleton, span)
        jointed[self._first] = True
        jointed &= (self._worth >= step)[skeleton.branch] & (skeleton.parent >= 0)
        return jointed

    def _linked(self, jointed: Flags) -> Links:
        skeleton, distance, reach = self._skeleton, self._distance, self._reach
        start = chain_ends(np.where(jointed, np.arange(len(skeleton)), skeleton.below))
        link, first = (np.cumsum(jointed) * jointed)[start], np.r_[0, np.flatnonzero(jointed)]
        following = np.r_[first, 0][link + 1]
        is_own = (link > 0) & (skeleton.branch[start] == skeleton.branch)
        between = is_own & (following > 0) & (skeleton.branch[following] == skeleton.branch)
        span = np.maximum(distance[following] - distance[start], 1e-9)
        onward = between * (distance - distance[start]) / span
        # Beyond a branch's last joint, a turn counts by how far it moves the load.
        lever = np.minimum(reach / np.maximum(reach[start], 1e-9), 1)
        return Links(
            ints(link), ints(first), floats([is_own * np.where(between, 1 - onward, lever), onward])
        )


class Tour(NamedTuple):
    """A walk round the links that bear others, up each and down again.

    Nodes cannot follow parents, but they can keep a running total. If a link's turn is added on the
    way up and taken off on the way down, the total is that of the path from the ground.
    """

    link: Ints  # (steps,)
    sign: Floats  # (steps,) 1 on the way up, -1 on the way down
    stem: Ints  # (steps,) The total starts anew on each, so that rounding errors cannot add up.
    at_parent: Ints  # (links,) the step that goes up each link's parent


def tour_of(parent: Ints) -> Tour:
    """Step 0 is the ground. A joined pool has many ground links, and they all stand for that."""
    bears = (np.bincount(parent + 1, minlength=len(parent) + 1)[1:] > 0) & (parent >= 0)
    steps = ints(subtree_sum(parent, 2 * bears))
    by_parent = np.argsort(parent, kind="stable")
    before = np.cumsum(steps[by_parent]) - steps[by_parent]
    eldest = np.searchsorted(parent[by_parent], parent[by_parent])
    after_elders = np.empty(len(parent))
    after_elders[by_parent] = before - before[eldest]
    up = ints(path_sum(parent, after_elders + bears))
    link, sign = np.zeros(1 + 2 * bears.sum(), np.int32), np.zeros(1 + 2 * bears.sum())
    for step, way in ((up, 1), (up + steps - 1, -1)):
        link[step[bears]], sign[step[bears]] = np.flatnonzero(bears), way
    stem = np.cumsum((sign > 0) & (parent[parent[link]] < 0))
    return Tour(link, floats(sign), ints(stem), ints((up * bears)[parent.clip(0)]))
