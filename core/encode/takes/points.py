"""A body's bending as points that shape keys can move.

Each node's travel is a point. Its turn only places bark and leaves about it, so that is a point
too, but one that a few thin nodes share. What that misses in the last frame is stored once for each
node, and comes in with the last key.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints, rotations, singles, unit
from ...base.indices import spread_out
from ...base.products import product
from ...plant.skeleton import Skeleton
from ..basis import Blend

_SHARING = 6  # nodes in a row that turn alike ...
_THIN = 0.015  # ... if their radius is under this many metres
_FRAMES_PER_KEY, _ENDS = 4, 1e3  # to fit turns from, and the weight of the first and the last


@dataclass(frozen=True, eq=False)
class KeyedPoints:
    """Travels (m) of the nodes, and then rotation vectors (rad), in the plant's scaled frame."""

    position: Floats  # (nodes, 3) m at rest
    turn: Ints  # (nodes,) the point that holds each one's turn
    scale: Floats  # (3,) from the plant's own frame
    keys: Singles  # (keys, points, 3)
    settling: Floats  # (nodes, 3) rad added to each turn, times the last key's weight

    def poses(self, weights: Floats, nodes: Ints) -> Floats:
        """(times, nodes, 3, 4) in the plant's own frame, less the rest pose."""
        travel, turn = (product(weights, self.keys[:, each]) for each in (nodes, self.turn[nodes]))
        turn += weights[:, -1:].sum(axis=1)[:, None, None] * self.settling[nodes]
        linear = rotations(unit(turn), np.linalg.norm(turn, axis=-1)) - np.eye(3)
        shift = travel - np.einsum("tnij,nj->tni", linear, self.position[nodes])
        poses = np.concatenate([linear * self.scale, shift[..., None]], axis=-1)
        return floats(poses / self.scale[:, None])


def turn_groups(skeleton: Skeleton) -> Ints:
    """(nodes,) the node whose turn each takes."""
    node, branch = np.arange(len(skeleton)), skeleton.branch
    first, last = skeleton.branch_start[branch], skeleton.branch_start[branch + 1] - 1
    start = node - (node - first) % _SHARING
    middle = (start + np.minimum(start + _SHARING - 1, last) + 1) // 2
    is_thin = skeleton.is_wood[branch] & (skeleton.radius[start] < _THIN) & (skeleton.parent >= 0)
    return ints(np.where(is_thin, middle, node))


def keyed_points(blend: Blend, position: Floats, leader: Ints, scale: Floats) -> KeyedPoints:
    """`position` is that of the blend's nodes, and each takes the turn of its `leader`."""
    shapes, weights = blend.shapes, blend.weights
    travel = (
        np.einsum("knij,nj->kni", shapes[..., :3], singles(position)) + shapes[..., 3]
    ) * scale
    leaders, group = np.unique(leader, return_inverse=True)
    frames = np.r_[0, spread_out(len(weights), _FRAMES_PER_KEY * len(shapes)), -1]
    linear = shapes[..., :3] * singles(scale[:, None] / scale)
    emphasis = np.r_[_ENDS, np.ones(len(frames) - 2), _ENDS]
    fit = np.linalg.pinv(weights[frames] * emphasis[:, None]) * emphasis
    turns = product(fit, _turns(product(weights[frames], linear[:, leaders])))
    settling = _turns(product(weights[-1:], linear))[0] - product(weights[-1:], turns)[0, group]
    keys = singles(np.concatenate([travel, turns], axis=1))
    return KeyedPoints(position * scale, ints(len(position) + group), scale, keys, settling)


def _turns(change: Singles) -> Floats:
    """Rotation vectors (..., 3) from matrices (..., 3, 3) less the identity."""
    sine = (change[..., [2, 0, 1], [1, 2, 0]] - change[..., [1, 2, 0], [2, 0, 1]]) / 2
    angle = np.arctan2(np.linalg.norm(sine, axis=-1), 1 + np.einsum("...ii->...", change) / 2)
    return floats(unit(sine) * angle[..., None])
