"""What holds a link from outside: the ground, and pins such as a hand or a hinge.

Each is a spring in the link's own equations, so the whole tree feels it in the same solve, and it
can be far stiffer than the step could otherwise bear.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add, add_scaled, cross, dot, length, load, scale, sub
from .algebra import (
    angle_of,
    axial,
    composed,
    increase,
    increase_matrix,
    load_turn,
    read,
    turned,
    undone,
    write,
)
from .ground import Ground, ground_at
from .solver import TORQUE, TURN, Pose, attach

PARTING_SPEED = 0.5  # m/s at which things that start inside each other are eased apart
_RISE = 0.003  # m in a step. Wood that a hard landing left deep must not be shot back out.
_STUCK = 1e-5  # m of slip in a step, under which friction holds like a spring
_ROLLING = 0.2  # resistance, as a share of weight times radius: bark is rough and soil is soft


class Soles(NamedTuple):
    """Cross-sections of wood that the ground keeps out: one at each node, two at each cut."""

    node: Ints
    offset: Floats  # (soles, 3) m from the node, at rest
    axis: Floats  # (soles, 3) at rest
    radius: Floats  # m
    stiffness: Floats  # N/m
    sunk: Floats  # m that it may lie under the ground, since it was modelled there
    down: Flags  # It touches in this step.
    weight: Floats  # N that it bears before the latest correction
    grip: Floats  # N that it bore in the last step, which its friction goes by
    lever: Floats  # (soles, 2, 3) how far it rises for each radian of turn, and metre of move

    @classmethod
    def of(
        cls, node: Ints, offset: Floats, axis: Floats, radius: Floats, stiffness: Floats
    ) -> Soles:
        count = len(node)
        sunk, weight, grip = np.zeros((3, count))
        down, lever = np.zeros(count, np.bool_), np.zeros((count, 2, 3))
        return cls(node, offset, axis, radius, stiffness, sunk, down, weight, grip, lever)


class Pins(NamedTuple):
    node: Ints
    offset: Floats  # (pins, 3) m from the node, at rest
    start: Floats  # (pins, 3) m, the target when the frame begins
    end: Floats  # (pins, 3) m, and when it ends
    force: Floats  # N, the most that it pulls with
    travel: Floats  # m by which it yields to that force


@helper
def rubbing(slip: Vec, normal: Vec, grip: float) -> tuple[Vec, float]:
    """Coulomb friction of at most `grip` newtons as a spring: its force and its stiffness."""
    slip = add_scaled(slip, normal, -dot(slip, normal))
    stiffness = grip / max(length(slip), _STUCK)
    return scale(slip, -stiffness), stiffness


@helper
def _lowest(soles: Soles, i: int, pose: Pose, ground: Ground) -> tuple[float, Vec, Vec]:
    """How deep a sole's rim is in the ground, its arm from the node there, and the normal."""
    node = soles.node[i]
    turn = load_turn(pose.turn, node)
    arm, axis = turned(turn, load(soles.offset, i)), turned(turn, load(soles.axis, i))
    centre = add(load(pose.position, node), arm)
    height, normal = ground_at(ground, centre[0], centre[1])
    up = add_scaled(normal, axis, -dot(normal, axis))
    rim = scale(up, -soles.radius[i] / (dot(up, up) + 0.01) ** 0.5)  # the middle, if it stands flat
    return (height - centre[2]) * normal[2] - dot(rim, normal), add(arm, rim), normal


@kernel
def depths(soles: Soles, pose: Pose, ground: Ground, found: Floats) -> None:
    for i in range(len(found)):
        found[i] = _lowest(soles, i, pose, ground)[0]


@kernel
def stand_on_ground(
    soles: Soles,
    before: Pose,
    pose: Pose,
    ground: Ground,
    equations: Floats,
    friction: float,
) -> int:
    """The number of soles that touch. One that touches stays down until the step ends: let go
    sooner, it would bounce on the prediction's memory of its fall, and never come to rest.
    """
    touching = 0
    for i in range(len(soles.node)):
        node = soles.node[i]
        lowest = pose.position[node, 2] - soles.radius[i] - length(load(soles.offset, i))
        if lowest > ground.top and not soles.down[i]:
            continue
        depth, arm, normal = _lowest(soles, i, pose, ground)
        depth -= soles.sunk[i]
        soles.down[i] |= depth > 0
        if not soles.down[i]:
            continue
        touching += 1
        depth -= max(_lowest(soles, i, before, ground)[0] - soles.sunk[i] - _RISE, 0.0)
        soles.weight[i], grip = soles.stiffness[i] * depth, friction * soles.grip[i]
        write(soles.lever, i, 0, cross(arm, normal))
        write(soles.lever, i, 1, normal)
        spin = composed(load_turn(pose.turn, node), undone(load_turn(before.turn, node)))
        slip = sub(load(pose.position, node), load(before.position, node))
        slip = add(slip, sub(arm, turned(undone(spin), arm)))
        force, across = rubbing(slip, normal, grip)
        force = add_scaled(force, normal, soles.weight[i])
        attach(equations, node, arm, force, axial(normal, soles.stiffness[i], across))
        roll = angle_of(spin)
        rolling = _ROLLING * grip * soles.radius[i] / max(length(roll), _STUCK)
        increase(equations, node, TORQUE, scale(roll, -rolling))
        increase_matrix(equations, node, TURN, axial(normal, rolling, rolling))
    return touching


@kernel
def weigh(soles: Soles, change: Floats) -> None:
    """End a step. Depth would not tell a twig's load: it is less than the error of a correction."""
    for i in range(len(soles.node)):
        if soles.down[i]:
            rise = dot(read(soles.lever, i, 0), read(change, soles.node[i], 0))
            rise += dot(read(soles.lever, i, 1), read(change, soles.node[i], 1))
            soles.grip[i] = max(soles.weight[i] - soles.stiffness[i] * rise, 0.0)
            soles.down[i] = soles.grip[i] > 0


@kernel
def hold_pins(pins: Pins, pose: Pose, equations: Floats, through: float) -> None:
    """`through` is the share of the frame that has passed by the end of this step."""
    for i in range(len(pins.node)):
        node = pins.node[i]
        arm = turned(load_turn(pose.turn, node), load(pins.offset, i))
        target = add_scaled(scale(load(pins.start, i), 1 - through), load(pins.end, i), through)
        stretch = sub(target, add(load(pose.position, node), arm))
        stiffness = pins.force[i] / max(length(stretch), pins.travel[i])
        attach(equations, node, arm, scale(stretch, stiffness), axial(arm, stiffness, stiffness))
