"""External constraints on a link: the ground, and pins such as a pull or a hinge.

Each is a spring in the link's own equations, so it is solved implicitly with the whole tree, and
can be far stiffer than an explicit step would allow.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add, add_scaled, cross, dot, length, load, scale, sub
from .algebra import (
    add_to,
    add_to_matrix,
    axial,
    conjugate,
    load_quat,
    multiply,
    read,
    rotate,
    rotation_vector,
    write,
)
from .ground import Ground, ground_at
from .solver import ANGULAR, TORQUE, Pose, add_spring

SEPARATION_SPEED = 0.5  # m/s at which bodies that start out overlapping are separated
_MOST_RISE = 0.003  # m that wood may rise in a step, so that deep penetration does not eject it
_STICKING_SLIP = 1e-5  # m of slip in a step, under which friction holds like a spring
_ROLLING = 0.2  # resistance, as a share of weight times radius: bark is rough and soil is soft


class Sections(NamedTuple):
    """Cross-sections of wood that collide with the ground: one at each node, two at each cut."""

    node: Ints
    offset: Floats  # (sections, 3) m from the node, at rest
    axis: Floats  # (sections, 3) at rest
    radius: Floats  # m
    stiffness: Floats  # N/m
    sunk: Floats  # m that it may lie under the ground, since it was modelled there
    active: Flags  # whether it touches the ground in this step
    force: Floats  # N of normal force, before the latest correction
    last_force: Floats  # N of normal force in the last step, which limits its friction
    jacobian: Floats  # (sections, 2, 3) its rise for each radian of turn, and metre of move

    @classmethod
    def of(
        cls, node: Ints, offset: Floats, axis: Floats, radius: Floats, stiffness: Floats
    ) -> Sections:
        count = len(node)
        sunk, force, last_force = np.zeros((3, count))
        active, jacobian = np.zeros(count, np.bool_), np.zeros((count, 2, 3))
        return cls(node, offset, axis, radius, stiffness, sunk, active, force, last_force, jacobian)


class Pins(NamedTuple):
    node: Ints
    offset: Floats  # (pins, 3) m from the node, at rest
    start: Floats  # (pins, 3) m, the target when the frame begins
    end: Floats  # (pins, 3) m, and when it ends
    force: Floats  # N, the most that it pulls with
    travel: Floats  # m by which it yields to that force


@helper
def friction_spring(slip: Vec, normal: Vec, limit: float) -> tuple[Vec, float]:
    """Coulomb friction of at most `limit` newtons as a spring: its force and its stiffness."""
    slip = add_scaled(slip, normal, -dot(slip, normal))
    stiffness = limit / max(length(slip), _STICKING_SLIP)
    return scale(slip, -stiffness), stiffness


@helper
def _depth(sections: Sections, i: int, pose: Pose, ground: Ground) -> tuple[float, Vec, Vec]:
    """How deep a section's rim is in the ground, its arm from the node there, and the normal."""
    node = sections.node[i]
    turn = load_quat(pose.turn, node)
    arm, axis = rotate(turn, load(sections.offset, i)), rotate(turn, load(sections.axis, i))
    centre = add(load(pose.position, node), arm)
    height, normal = ground_at(ground, centre[0], centre[1])
    up = add_scaled(normal, axis, -dot(normal, axis))
    # The rim's lowest point, or its middle if the section lies flat on the ground.
    rim = scale(up, -sections.radius[i] / (dot(up, up) + 0.01) ** 0.5)
    return (height - centre[2]) * normal[2] - dot(rim, normal), add(arm, rim), normal


@kernel
def depths(sections: Sections, pose: Pose, ground: Ground, found: Floats) -> None:
    for i in range(len(found)):
        found[i] = _depth(sections, i, pose, ground)[0]


@kernel
def add_ground_springs(
    sections: Sections, before: Pose, pose: Pose, ground: Ground, equations: Floats, friction: float
) -> int:
    """Returns the number of sections that touch. A contact stays active until the step ends: if
    released sooner, the prediction would extrapolate the fall, and it would bounce for ever.
    """
    touching = 0
    for i in range(len(sections.node)):
        node = sections.node[i]
        lowest = pose.position[node, 2] - sections.radius[i] - length(load(sections.offset, i))
        if lowest > ground.top and not sections.active[i]:
            continue
        depth, arm, normal = _depth(sections, i, pose, ground)
        depth -= sections.sunk[i]
        sections.active[i] |= depth > 0
        if not sections.active[i]:
            continue
        touching += 1
        depth -= max(_depth(sections, i, before, ground)[0] - sections.sunk[i] - _MOST_RISE, 0.0)
        sections.force[i], limit = sections.stiffness[i] * depth, friction * sections.last_force[i]
        write(sections.jacobian, i, 0, cross(arm, normal))
        write(sections.jacobian, i, 1, normal)
        spin = multiply(load_quat(pose.turn, node), conjugate(load_quat(before.turn, node)))
        slip = sub(load(pose.position, node), load(before.position, node))
        slip = add(slip, sub(arm, rotate(conjugate(spin), arm)))
        force, across = friction_spring(slip, normal, limit)
        force = add_scaled(force, normal, sections.force[i])
        add_spring(equations, node, arm, force, axial(normal, sections.stiffness[i], across))
        roll = rotation_vector(spin)
        rolling = _ROLLING * limit * sections.radius[i] / max(length(roll), _STICKING_SLIP)
        add_to(equations, node, TORQUE, scale(roll, -rolling))
        add_to_matrix(equations, node, ANGULAR, axial(normal, rolling, rolling))
    return touching


@kernel
def update_normal_forces(sections: Sections, change: Floats) -> None:
    """End a step. A twig's depth is below a correction's error, so it cannot give the force."""
    for i in range(len(sections.node)):
        if sections.active[i]:
            rise = dot(read(sections.jacobian, i, 0), read(change, sections.node[i], 0))
            rise += dot(read(sections.jacobian, i, 1), read(change, sections.node[i], 1))
            sections.last_force[i] = max(sections.force[i] - sections.stiffness[i] * rise, 0.0)
            sections.active[i] = sections.last_force[i] > 0


@kernel
def add_pin_springs(pins: Pins, pose: Pose, equations: Floats, elapsed: float) -> None:
    """`elapsed` is the share of the frame that has passed by the end of this step."""
    for i in range(len(pins.node)):
        node = pins.node[i]
        arm = rotate(load_quat(pose.turn, node), load(pins.offset, i))
        target = add_scaled(scale(load(pins.start, i), 1 - elapsed), load(pins.end, i), elapsed)
        stretch = sub(target, add(load(pose.position, node), arm))
        stiffness = pins.force[i] / max(length(stretch), pins.travel[i])
        add_spring(
            equations, node, arm, scale(stretch, stiffness), axial(arm, stiffness, stiffness)
        )
