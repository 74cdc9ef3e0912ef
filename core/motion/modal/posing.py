"""From wind at every branch to poses of the skeleton.

Every segment, from the roots up, turns the load that it bears toward the wind that it feels, and
never past it. So a storm makes twigs stream, where adding up small deflections would curl them,
and no segment changes its length.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints, singles
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add, add_scaled, cross, dot, load, scale, store
from ...mechanics.modes import MODES
from ...mesh.skin import REST
from ...plant.subtrees import subtree_sum
from .bending import Bending


class _Chain(NamedTuple):
    """The nodes to pose. Parents come first."""

    parent: Ints  # (nodes,)
    branch: Ints  # (nodes,) into the gusts
    joint: Floats  # (nodes, 3) m, the parent's position at rest
    arm: Floats  # (nodes, 3)
    yields: Floats  # (nodes, 1 + MODES)


def poser(
    bending: Bending, strength: float, nodes: Ints, *, leaning: bool = True
) -> tuple[Ints, Callable[[Singles], Singles]]:
    """The branches that the nodes depend on, and a function of those branches' gusts.

    It takes (times, branches, MODES, 3) along, across and up the wind, and returns the nodes' poses
    (times, nodes, 3, 4) less the rest pose. `strength` multiplies the drag. Without `leaning` only
    the gusts act, and not the mean wind.
    """
    skeleton = bending.skeleton
    marks = np.bincount(nodes, minlength=len(skeleton))
    needed = subtree_sum(skeleton.parent, floats(marks[:, None]))[:, 0] > 0
    kept, renumbered = np.flatnonzero(needed), np.cumsum(needed) - 1
    parent, branch = skeleton.parent[kept], skeleton.branch[kept]
    starts_branch = np.diff(branch, prepend=-1) > 0
    chain = _Chain(
        parent=ints(np.where(parent < 0, -1, renumbered[parent])),
        branch=ints(np.cumsum(starts_branch) - 1),
        joint=skeleton.position.take(skeleton.below[kept], axis=0),
        arm=bending.arm.take(kept, axis=0),
        yields=bending.yields(strength).take(kept, axis=0),
    )
    chain.yields[:, 0] *= leaning
    east, north, _ = bending.downwind
    freedom = bending.freedom[kept]
    held = np.flatnonzero(freedom < 1)
    only_these = np.array_equal(kept, nodes)

    def posed(gusts: Singles) -> Singles:
        assert gusts.shape[1:] == (chain.branch[-1] + 1, MODES, 3)
        poses = np.empty((len(gusts), len(kept), *REST.shape), np.float32)
        _pose(chain, east, north, gusts, np.empty((len(kept), 7)), poses)
        poses[:, held] *= singles(freedom[held, None, None])
        return poses if only_these else poses.take(renumbered[nodes], axis=1)

    return branch[starts_branch], posed


def steady_pose(bending: Bending, strength: float, nodes: Ints) -> Singles:
    """(1, nodes, 3, 4) in a wind without gusts."""
    branches, posed = poser(bending, strength, nodes)
    return posed(np.zeros((1, len(branches), MODES, 3), np.float32))


@helper
def _turned(real: float, axis: Vec, v: Vec) -> Vec:
    """`v` turned by a unit quaternion."""
    twice = scale(cross(axis, v), 2.0)
    return add(add_scaled(v, twice, real), cross(axis, twice))


@kernel
def _pose(
    chain: _Chain, east: float, north: float, gusts: Singles, state: Floats, poses: Singles
) -> None:
    """`state` is room for each node's quaternion (vector, then real part) and translation."""
    shift = state[:, 4:]
    for time in range(len(gusts)):
        for node in range(len(chain.parent)):
            parent, branch = chain.parent[node], chain.branch[node]
            real, axis, offset = 1.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
            if parent >= 0:
                along, across, up = chain.yields[node, 0], 0.0, 0.0
                for mode in range(MODES):
                    gain = chain.yields[node, 1 + mode]
                    along += gain * gusts[time, branch, mode, 0]
                    across += gain * gusts[time, branch, mode, 1]
                    up += gain * gusts[time, branch, mode, 2]
                pull = (along * east - across * north, along * north + across * east, up)
                pull = scale(pull, 1 / math.sqrt(4 + dot(pull, pull)))  # about tanh(|pull| / 2)

                real, axis = state[parent, 3], load(state, parent)
                joint = load(chain.joint, node)
                posed_joint = add(_turned(real, axis, joint), load(shift, parent))
                arm = _turned(real, axis, load(chain.arm, node))
                bend_real, bend_axis = 1 + dot(arm, pull), cross(arm, pull)
                mixed = add_scaled(cross(bend_axis, axis), bend_axis, real)
                real, axis = (
                    bend_real * real - dot(bend_axis, axis),
                    add_scaled(mixed, axis, bend_real),
                )
                to_unit = 1 / math.sqrt(real * real + dot(axis, axis))
                real, axis = real * to_unit, scale(axis, to_unit)
                offset = add_scaled(posed_joint, _turned(real, axis, joint), -1.0)
            store(state, node, axis)
            state[node, 3] = real
            store(shift, node, offset)

            x, y, z = axis
            pose = poses[time, node]
            pose[0, 0], pose[0, 1] = -2 * (y * y + z * z), 2 * (x * y - real * z)
            pose[1, 1], pose[1, 2] = -2 * (z * z + x * x), 2 * (y * z - real * x)
            pose[2, 2], pose[2, 0] = -2 * (x * x + y * y), 2 * (z * x - real * y)
            pose[1, 0], pose[2, 1] = 2 * (x * y + real * z), 2 * (y * z + real * x)
            pose[0, 2] = 2 * (z * x + real * y)
            pose[0, 3], pose[1, 3], pose[2, 3] = offset
