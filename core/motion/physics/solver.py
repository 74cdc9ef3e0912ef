"""One step of position-based dynamics, solved directly over the tree.

As in Verlet's scheme, a step predicts each node's free motion, and then applies the smallest
mass-weighted correction that satisfies the constraints. Gauss-Seidel relaxation passes a load along
one link per sweep, so stiffness would depend on the sweep count. Here all are solved at once: each
link is eliminated into its parent from the tips down, followed by back-substitution from the roots
up, in time linear in the nodes, and with subtrees on separate cores. Links are turned, never
stretched, so distances hold exactly.

The prediction is the second-order backward difference. It damps out modes too fast for the step,
and damps a sway of ω rad/s by only (ω·step)³/4, where a first-order one would add ω·step/2.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints
from ...base.kernels import helper, kernel, parallel_kernel, prange
from ...base.vectors import Vec, add, add_scaled, cross, dot, length, load, scale, store, sub
from ...mechanics.standing import BEND_OVER_TWIST
from .algebra import (
    Mat,
    add_to,
    add_to_matrix,
    apply,
    apply_transposed,
    axial,
    compose_turn,
    conjugate,
    cross_mat,
    inverse,
    load_quat,
    matmul,
    multiply,
    plus,
    read,
    read_matrix,
    rotate,
    rotation_vector,
    store_quat,
    transposed,
    write,
    write_matrix,
)
from .partition import Partition

LARGEST_TURN = 0.4  # rad in a correction, prediction or plastic bend; more is far from linear

# Rows of a link's equations: the 3×3 angular, coupled and linear blocks of its stiffness; then
# the residual torque about its node, and the residual force.
ANGULAR, COUPLED, LINEAR, TORQUE, FORCE = 0, 3, 6, 9, 10
# Rows of its gains: its turn per unit of its parent's turn and move (3×3 each), and a constant.
_BY_TURN, _BY_MOVE, _CONSTANT = 0, 3, 6
_ZERO = (0.0, 0.0, 0.0)


class Links(NamedTuple):
    """A link is a node and the segment that leads to it."""

    parent: Ints  # -1 for a root, and for the first link of a loose body
    loose: Flags
    segment: Floats  # (nodes, 3) m at rest, from the link's start to its node
    axis: Floats  # (nodes, 3) its direction
    mass: Floats  # kg at the node
    inertia: Floats  # kg·m²
    bending: Floats  # N·m/rad
    viscosity: Floats  # s
    yield_angle: Floats  # rad that the joint can bend and still spring back
    pendulum: (
        Floats  # N·m/rad with which weight pulls a rooted link back to how it hung; < 0 if it rises
    )
    hung: Floats  # (nodes, 3) that direction
    force: Floats  # (nodes, 3) N
    drag: Floats  # N·s/m


class Pose(NamedTuple):
    position: Floats  # (nodes, 3) m
    turn: Floats  # (nodes, 4) from rest, as w, x, y, z
    reach: Floats  # (nodes, 3) m, the turned segment

    def copy(self) -> Pose:
        return Pose(*(each.copy() for each in self))


class History(NamedTuple):
    """The first three are (nodes, 2, 3): at the end of the last step, and of the one before."""

    position: Floats
    velocity: Floats
    bend: Floats  # of the joint, in its parent's frame
    spin: Floats  # (nodes, 3) rad in the last step
    plastic_bend: Floats  # (nodes, 3) rad, the permanent part of the joint's bend


class System(NamedTuple):
    equations: Floats  # (nodes, 11, 3)
    gains: Floats  # (nodes, 7, 3)
    change: Floats  # (nodes, 2, 3) the last correction's turn and move
    geometric: Floats  # N·m/rad, the geometric stiffness that the load on a link adds

    @classmethod
    def empty(cls, nodes: int) -> System:
        return cls(
            *(np.zeros(shape) for shape in [(nodes, 11, 3), (nodes, 7, 3), (nodes, 2, 3), nodes])
        )


@helper
def _bdf2_base(history: Floats, node: int) -> Vec:
    """The history term of BDF2: a quantity's rate is (value - this) / (2/3 · step)."""
    return add_scaled(scale(read(history, node, 0), 4 / 3), read(history, node, 1), -1 / 3)


@helper
def _clamp_turn(angle: Vec) -> Vec:
    squared = dot(angle, angle)
    return angle if squared <= LARGEST_TURN**2 else scale(angle, LARGEST_TURN / squared**0.5)


@parallel_kernel
def predict(links: Links, past: History, before: Pose, pose: Pose, parts: Partition) -> None:
    """Extrapolate the joints' angles rather than the positions, which keeps the lengths."""
    trunk, order, start = parts
    _predict(links, past, before, pose, trunk)
    if len(order):
        for part in prange(len(start) - 1):
            _predict(links, past, before, pose, order[start[part] : start[part + 1]])


@helper
def _predict(links: Links, past: History, before: Pose, pose: Pose, nodes: Ints) -> None:
    for node in nodes:
        parent = links.parent[node]
        if parent >= 0:
            bend = read(past.bend, node, 0)
            bend = add(bend, _clamp_turn(sub(bend, read(past.bend, node, 1))))
            base = load_quat(pose.turn, parent)
            turn = compose_turn(base, rotate(base, bend))
            reach = rotate(turn, load(links.segment, node))
            position = add(load(pose.position, parent), reach)
        else:
            turn = compose_turn(load_quat(before.turn, node), _clamp_turn(load(past.spin, node)))
            reach = rotate(turn, load(links.segment, node))
            position = read(past.position, node, 0)
            position = add(position, sub(position, read(past.position, node, 1)))
        store_quat(pose.turn, node, turn)
        store(pose.reach, node, reach)
        store(pose.position, node, position)


@parallel_kernel
def assemble(
    links: Links, past: History, before: Pose, pose: Pose, system: System, step: float
) -> None:
    """Start each link's equations with its inertia and its loads."""
    equations, rate = system.equations, 1.5 / step
    for node in prange(len(links.parent)):
        velocity = scale(sub(load(pose.position, node), _bdf2_base(past.position, node)), rate)
        momentum = links.mass[node] * rate
        force = add_scaled(load(links.force, node), _bdf2_base(past.velocity, node), momentum)
        resistance = momentum + links.drag[node]
        write(equations, node, FORCE, add_scaled(force, velocity, -resistance))
        write_matrix(equations, node, LINEAR, axial(_ZERO, 0.0, resistance * rate))

        turn, axis = load_quat(pose.turn, node), load(links.axis, node)
        spin = rotation_vector(multiply(turn, conjugate(load_quat(before.turn, node))))
        inertia, pendulum = links.inertia[node] / step**2, links.pendulum[node]
        torque = scale(sub(load(past.spin, node), spin), inertia)
        torque = add_scaled(torque, cross(rotate(turn, axis), load(links.hung, node)), pendulum)
        write(equations, node, TORQUE, torque)
        stiffness = inertia + pendulum + system.geometric[node]
        # Weight tips a rising link, but does not twist it.
        twisting = stiffness - min(pendulum, 0.0)
        write_matrix(equations, node, ANGULAR, axial(rotate(turn, axis), twisting, stiffness))
        write_matrix(equations, node, COUPLED, (_ZERO, _ZERO, _ZERO))


@helper
def add_spring(equations: Floats, node: int, arm: Vec, force: Vec, stiffness: Mat) -> None:
    """Add a spring that pulls with `force` at `arm` from a link's node."""
    mixed = cross_mat(arm, stiffness)
    add_to_matrix(equations, node, ANGULAR, cross_mat(arm, transposed(mixed)))
    add_to_matrix(equations, node, COUPLED, mixed)
    add_to_matrix(equations, node, LINEAR, stiffness)
    add_to(equations, node, TORQUE, cross(arm, force))
    add_to(equations, node, FORCE, force)


@parallel_kernel
def eliminate(
    links: Links, past: History, pose: Pose, system: System, step: float, parts: Partition
) -> None:
    """From the tips down, fold each link and its joint into its parent's equations."""
    trunk, order, start = parts
    if len(order):
        for part in prange(len(start) - 1):
            _eliminate(links, past, pose, system, step, order[start[part] : start[part + 1]])
    _eliminate(links, past, pose, system, step, trunk)


@helper
def _eliminate(
    links: Links, past: History, pose: Pose, system: System, step: float, nodes: Ints
) -> None:
    equations, gains = system.equations, system.gains
    for node in nodes[::-1]:
        parent = links.parent[node]
        if parent < 0:
            continue
        base, axis = load_quat(pose.turn, parent), load(links.axis, node)
        bend = rotation_vector(multiply(conjugate(base), load_quat(pose.turn, node)))
        lag = links.viscosity[node] * 1.5 / step
        strain = add_scaled(
            sub(bend, load(past.plastic_bend, node)), sub(bend, _bdf2_base(past.bend, node)), lag
        )
        bending = links.bending[node]
        twisting = bending / BEND_OVER_TWIST
        moment = add_scaled(scale(strain, -bending), axis, (bending - twisting) * dot(axis, strain))
        # The joint stiffens as it folds, so that no load can force it through a half turn.
        folded = dot(bend, bend) / 4
        moment = add_scaled(
            add_scaled(moment, cross(bend, moment), 0.5), bend, dot(bend, moment) / 4
        )
        moment, slope = rotate(base, moment), (1 + lag) * (1 + folded) * (1 + 3 * folded)
        spring = axial(rotate(base, axis), twisting * slope, bending * slope)

        # The equations about the joint rather than the node.
        reach, force = load(pose.reach, node), read(equations, node, FORCE)
        mixed, move = read_matrix(equations, node, COUPLED), read_matrix(equations, node, LINEAR)
        about = plus(mixed, cross_mat(reach, move), 1.0)
        turn = plus(read_matrix(equations, node, ANGULAR), cross_mat(reach, transposed(about)), 1.0)
        turn = plus(turn, transposed(cross_mat(reach, transposed(mixed))), 1.0)
        torque = add(add(read(equations, node, TORQUE), cross(reach, force)), moment)

        compliance = inverse(plus(turn, spring, 1.0))
        by_turn, by_move = matmul(compliance, spring), matmul(compliance, about)
        own = apply(compliance, torque)
        write_matrix(gains, node, _BY_TURN, by_turn)
        write_matrix(gains, node, _BY_MOVE, by_move)
        write(gains, node, _CONSTANT, own)
        add_to_matrix(equations, parent, ANGULAR, _symmetric(matmul(turn, by_turn)))
        add_to_matrix(equations, parent, COUPLED, matmul(spring, by_move))
        condensed = _symmetric(plus(move, matmul(transposed(about), by_move), -1.0))
        add_to_matrix(equations, parent, LINEAR, condensed)
        add_to(equations, parent, TORQUE, sub(apply(spring, own), moment))
        add_to(equations, parent, FORCE, sub(force, apply_transposed(about, own)))


@helper
def _symmetric(m: Mat) -> Mat:
    """Remove the asymmetry that rounding adds, which would grow along a chain."""
    return plus(m, plus(transposed(m), m, -1.0), 0.5)


@parallel_kernel
def correct(links: Links, pose: Pose, system: System, parts: Partition) -> None:
    """Back-substitute from the roots up, and move the links."""
    trunk, order, start = parts
    _correct(links, pose, system, trunk)
    if len(order):
        for part in prange(len(start) - 1):
            _correct(links, pose, system, order[start[part] : start[part + 1]])


@helper
def _correct(links: Links, pose: Pose, system: System, nodes: Ints) -> None:
    equations, gains, change = system.equations, system.gains, system.change
    for node in nodes:
        parent = links.parent[node]
        if parent < 0 and not links.loose[node]:
            continue
        mixed, move = read_matrix(equations, node, COUPLED), read_matrix(equations, node, LINEAR)
        force, old = read(equations, node, FORCE), load(pose.position, node)
        if parent >= 0:
            angle = apply(read_matrix(gains, node, _BY_TURN), read(change, parent, 0))
            angle = sub(angle, apply(read_matrix(gains, node, _BY_MOVE), read(change, parent, 1)))
            angle = _clamp_turn(add(angle, read(gains, node, _CONSTANT)))
            turn = compose_turn(load_quat(pose.turn, node), angle)
            reach = rotate(turn, load(links.segment, node))
            position = add(load(pose.position, parent), reach)
            # Tension resists turning, as in a string. Without this, a hard pull would diverge.
            shift = add(read(change, parent, 1), cross(angle, load(pose.reach, node)))
            pull = sub(force, add(apply(move, shift), apply_transposed(mixed, angle)))
            system.geometric[node] = max(dot(pull, reach), 0.0) + 0.5 * length(cross(pull, reach))
        else:
            compliance = inverse(move)
            coupling = matmul(mixed, compliance)
            own = read_matrix(equations, node, ANGULAR)
            own = plus(own, matmul(coupling, transposed(mixed)), -1.0)
            torque = sub(read(equations, node, TORQUE), apply(coupling, force))
            angle = _clamp_turn(apply(inverse(own), torque))
            turn = compose_turn(load_quat(pose.turn, node), angle)
            reach = rotate(turn, load(links.segment, node))
            position = add(old, apply(compliance, sub(force, apply_transposed(mixed, angle))))
        store_quat(pose.turn, node, turn)
        store(pose.reach, node, reach)
        store(pose.position, node, position)
        write(change, node, 0, angle)
        write(change, node, 1, sub(position, old))


@kernel
def largest_turn(change: Floats) -> float:
    """rad, in the last correction."""
    largest = 0.0
    for node in range(len(change)):
        largest = max(largest, dot(read(change, node, 0), read(change, node, 0)))
    return float(largest**0.5)


@parallel_kernel
def update_history(links: Links, past: History, before: Pose, pose: Pose, step: float) -> None:
    for node in prange(len(links.parent)):
        position, turn = load(pose.position, node), load_quat(pose.turn, node)
        velocity = scale(sub(position, _bdf2_base(past.position, node)), 1.5 / step)
        _push(past.position, node, position)
        _push(past.velocity, node, velocity)
        spin = rotation_vector(multiply(turn, conjugate(load_quat(before.turn, node))))
        store(past.spin, node, spin)
        if links.parent[node] >= 0:
            base = load_quat(pose.turn, links.parent[node])
            bend = rotation_vector(multiply(conjugate(base), turn))
            _push(past.bend, node, bend)
            strain = sub(bend, load(past.plastic_bend, node))
            if dot(strain, strain) > links.yield_angle[node] ** 2:
                plastic_bend = add_scaled(bend, strain, -links.yield_angle[node] / length(strain))
                store(past.plastic_bend, node, _clamp_turn(plastic_bend))


@helper
def _push(history: Floats, node: int, value: Vec) -> None:
    write(history, node, 1, read(history, node, 0))
    write(history, node, 0, value)
