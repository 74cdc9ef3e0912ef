"""From wind at every branch to poses of the skeleton.

Every segment, from the roots up, turns the load that it bears toward the wind that it feels, and
never past it. So a storm makes twigs stream, where adding up small deflections would curl them,
and no segment changes its length.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, Singles, singles
from ...base.indices import renumbering
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add, add_scaled, cross, dot, load, scale, store
from ...mesh.skin import REST
from ...plant.subtrees import subtree_sum
from .bending import Bending


class Chain(NamedTuple):
    """Rigid segments, each hinged on its parent. Parents come first, and roots are fixed."""

    parent: Ints  # (segments,)
    branch: Ints  # (segments,) into the gusts
    joint: Floats  # (segments, 3) m at rest
    arm: Floats  # (segments, 3) unit vector to the centre of the drag that each bears
    yields: Floats  # (segments, 1 + modes) rad, to the mean wind and to each mode's unit gust


def chain_of(bending: Bending) -> Chain:
    """With a segment for each node."""
    skeleton = bending.skeleton
    joint = skeleton.position.take(skeleton.below, axis=0)
    return Chain(skeleton.parent, skeleton.branch, joint, bending.arm, bending.yields())


def bearing(chain: Chain, chosen: Ints) -> tuple[Chain, Ints]:
    """The chosen segments with all that bear them, and where the chosen ones stand among those."""
    needed = subtree_sum(chain.parent, np.bincount(chosen, minlength=len(chain.parent))) > 0
    part, index = Chain._make(column[needed] for column in chain), renumbering(needed)
    return part._replace(parent=index[part.parent]), index[chosen]


def posed(chain: Chain, downwind: Floats, gusts: Singles) -> Singles:
    """(times, segments, 3, 4) less the rest pose.

    `gusts` is (times, branches, modes, 3): along, across and up the wind.
    """
    count = len(chain.parent)
    assert gusts.shape[1] > chain.branch.max() and gusts.shape[2:] == (chain.yields.shape[1] - 1, 3)
    poses = np.empty((len(gusts), count, *REST.shape), np.float32)
    _pose(chain, downwind[0], downwind[1], singles(gusts), np.empty((count, 7)), poses)
    return poses


@helper
def _turned(real: float, axis: Vec, v: Vec) -> Vec:
    """`v` turned by a unit quaternion."""
    twice = scale(cross(axis, v), 2.0)
    return add(add_scaled(v, twice, real), cross(axis, twice))


@kernel
def _pose(
    chain: Chain, east: float, north: float, gusts: Singles, state: Floats, poses: Singles
) -> None:
    """`state` is room for each node's quaternion (vector, then real part) and translation."""
    shift = state[:, 4:]
    for time in range(len(gusts)):
        for node in range(len(chain.parent)):
            parent, branch = chain.parent[node], chain.branch[node]
            real, axis, offset = 1.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
            if parent >= 0:
                along, across, up = chain.yields[node, 0], 0.0, 0.0
                for mode in range(gusts.shape[2]):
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
