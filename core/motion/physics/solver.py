"""One step of position-based dynamics, solved directly over the tree.

As in Verlet's scheme, a step predicts where each node would coast to, and then moves the nodes as
little as their masses allow to satisfy the constraints. Relaxing those one at a time carries a load
one link a sweep, so a trunk would be as limp as the sweeps are few. Here all are solved at once:
each link is eliminated into its parent from the tips down, and the answer is read from the roots
up, in time linear in the nodes. Links are turned, never stretched, so distances hold exactly.

The prediction is the second-order backward difference. It silences what is too fast for the step,
and damps a sway of ω rad/s by only (ω·step)³/4, where a first-order one would add ω·step/2.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add, add_scaled, cross, dot, length, load, scale, store, sub
from .algebra import (
    Mat,
    angle_of,
    apply,
    apply_transposed,
    axial,
    composed,
    crossed,
    increase,
    increase_matrix,
    inverse,
    load_turn,
    plus,
    read,
    read_matrix,
    store_turn,
    times,
    transposed,
    turned,
    turned_by,
    undone,
    write,
    write_matrix,
)
from .wood import BEND_OVER_TWIST

LARGEST_TURN = 0.4  # rad in one correction, prediction or kink; past it, turning is far from linear

# Rows of a link's equations: stiffness against turning, turning against moving, and moving; then
# the unbalanced torque about its node, and force.
TURN, MIXED, MOVE, TORQUE, FORCE = 0, 3, 6, 9, 10
# Rows of its answer: the turn that it takes from its parent's turn, from its move, and anyway.
_BY_TURN, _BY_MOVE, _OWN = 0, 3, 6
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
    elastic: Floats  # rad that the joint can bend and still spring back
    hanging: Floats  # N·m/rad with which weight pulls a rooted link back to how it hung
    force: Floats  # (nodes, 3) N
    drag: Floats  # N·s/m


class Pose(NamedTuple):
    position: Floats  # (nodes, 3) m
    turn: Floats  # (nodes, 4) from rest, as w, x, y, z
    reach: Floats  # (nodes, 3) m, the turned segment

    def copy(self) -> Pose:
        return Pose(*(each.copy() for each in self))


class Past(NamedTuple):
    """The first three are (nodes, 2, 3): at the end of the last step, and of the one before."""

    position: Floats
    velocity: Floats
    bend: Floats  # of the joint, in its parent's frame
    spin: Floats  # (nodes, 3) rad in the last step
    kink: Floats  # (nodes, 3) rad of its bend that the joint has taken for good


class System(NamedTuple):
    equations: Floats  # (nodes, 11, 3)
    answers: Floats  # (nodes, 7, 3)
    change: Floats  # (nodes, 2, 3) the last correction's turn and move
    tautness: Floats  # N·m/rad that the load on a link adds to its stiffness

    @classmethod
    def empty(cls, nodes: int) -> System:
        return cls(
            *(np.zeros(shape) for shape in [(nodes, 11, 3), (nodes, 7, 3), (nodes, 2, 3), nodes])
        )


@helper
def _trend(history: Floats, node: int) -> Vec:
    """A quantity's rate is its distance from this, over two thirds of a step."""
    return add_scaled(scale(read(history, node, 0), 4 / 3), read(history, node, 1), -1 / 3)


@helper
def _limited(angle: Vec) -> Vec:
    squared = dot(angle, angle)
    return angle if squared <= LARGEST_TURN**2 else scale(angle, LARGEST_TURN / squared**0.5)


@kernel
def predict(links: Links, past: Past, before: Pose, pose: Pose) -> None:
    """Let every joint go on turning as it was, which keeps the lengths."""
    for node in range(len(links.parent)):
        parent = links.parent[node]
        if parent >= 0:
            bend = read(past.bend, node, 0)
            bend = add(bend, _limited(sub(bend, read(past.bend, node, 1))))
            base = load_turn(pose.turn, parent)
            turn = turned_by(base, turned(base, bend))
            reach = turned(turn, load(links.segment, node))
            position = add(load(pose.position, parent), reach)
        else:
            turn = turned_by(load_turn(before.turn, node), _limited(load(past.spin, node)))
            reach = turned(turn, load(links.segment, node))
            position = read(past.position, node, 0)
            position = add(position, sub(position, read(past.position, node, 1)))
        store_turn(pose.turn, node, turn)
        store(pose.reach, node, reach)
        store(pose.position, node, position)


@kernel
def begin(links: Links, past: Past, before: Pose, pose: Pose, system: System, step: float) -> None:
    """Start each link's equations with its inertia and its loads."""
    equations, rate = system.equations, 1.5 / step
    for node in range(len(links.parent)):
        velocity = scale(sub(load(pose.position, node), _trend(past.position, node)), rate)
        momentum = links.mass[node] * rate
        force = add_scaled(load(links.force, node), _trend(past.velocity, node), momentum)
        resistance = momentum + links.drag[node]
        write(equations, node, FORCE, add_scaled(force, velocity, -resistance))
        write_matrix(equations, node, MOVE, axial(_ZERO, 0.0, resistance * rate))

        turn, axis = load_turn(pose.turn, node), load(links.axis, node)
        spin = angle_of(composed(turn, undone(load_turn(before.turn, node))))
        inertia, hanging = links.inertia[node] / step**2, links.hanging[node]
        torque = scale(sub(load(past.spin, node), spin), inertia)
        write(equations, node, TORQUE, add_scaled(torque, cross(turned(turn, axis), axis), hanging))
        stiffness = inertia + hanging + system.tautness[node]
        write_matrix(equations, node, TURN, axial(_ZERO, 0.0, stiffness))
        write_matrix(equations, node, MIXED, (_ZERO, _ZERO, _ZERO))


@helper
def attach(equations: Floats, node: int, arm: Vec, force: Vec, stiffness: Mat) -> None:
    """Add a spring that pulls with `force` at `arm` from a link's node."""
    mixed = crossed(arm, stiffness)
    increase_matrix(equations, node, TURN, crossed(arm, transposed(mixed)))
    increase_matrix(equations, node, MIXED, mixed)
    increase_matrix(equations, node, MOVE, stiffness)
    increase(equations, node, TORQUE, cross(arm, force))
    increase(equations, node, FORCE, force)


@kernel
def eliminate(links: Links, past: Past, pose: Pose, system: System, step: float) -> None:
    """From the tips down, fold each link and its joint into its parent's equations."""
    equations, answers = system.equations, system.answers
    for node in range(len(links.parent) - 1, -1, -1):
        parent = links.parent[node]
        if parent < 0:
            continue
        base, axis = load_turn(pose.turn, parent), load(links.axis, node)
        bend = angle_of(composed(undone(base), load_turn(pose.turn, node)))
        lag = links.viscosity[node] * 1.5 / step
        strain = add_scaled(
            sub(bend, load(past.kink, node)), sub(bend, _trend(past.bend, node)), lag
        )
        bending = links.bending[node]
        twisting = bending / BEND_OVER_TWIST
        moment = add_scaled(scale(strain, -bending), axis, (bending - twisting) * dot(axis, strain))
        # The joint stiffens as it folds, so that no load can force it through a half turn.
        folded = dot(bend, bend) / 4
        moment = add_scaled(
            add_scaled(moment, cross(bend, moment), 0.5), bend, dot(bend, moment) / 4
        )
        moment, slope = turned(base, moment), (1 + lag) * (1 + folded) * (1 + 3 * folded)
        spring = axial(turned(base, axis), twisting * slope, bending * slope)

        # The equations about the joint rather than the node.
        reach, force = load(pose.reach, node), read(equations, node, FORCE)
        mixed, move = read_matrix(equations, node, MIXED), read_matrix(equations, node, MOVE)
        about = plus(mixed, crossed(reach, move), 1.0)
        turn = plus(read_matrix(equations, node, TURN), crossed(reach, transposed(about)), 1.0)
        turn = plus(turn, transposed(crossed(reach, transposed(mixed))), 1.0)
        torque = add(add(read(equations, node, TORQUE), cross(reach, force)), moment)

        compliance = inverse(plus(turn, spring, 1.0))
        by_turn, by_move, own = (
            times(compliance, spring),
            times(compliance, about),
            apply(compliance, torque),
        )
        write_matrix(answers, node, _BY_TURN, by_turn)
        write_matrix(answers, node, _BY_MOVE, by_move)
        write(answers, node, _OWN, own)
        increase_matrix(equations, parent, TURN, _symmetric(times(turn, by_turn)))
        increase_matrix(equations, parent, MIXED, times(spring, by_move))
        passed = _symmetric(plus(move, times(transposed(about), by_move), -1.0))
        increase_matrix(equations, parent, MOVE, passed)
        increase(equations, parent, TORQUE, sub(apply(spring, own), moment))
        increase(equations, parent, FORCE, sub(force, apply_transposed(about, own)))


@helper
def _symmetric(m: Mat) -> Mat:
    """Rounding makes a symmetric matrix a little less so, and along a chain that would grow."""
    return plus(m, plus(transposed(m), m, -1.0), 0.5)


@kernel
def correct(links: Links, pose: Pose, system: System) -> float:
    """From the roots up, turn each link as its parent's actual move asks. The largest turn."""
    equations, answers, change = system.equations, system.answers, system.change
    largest = 0.0
    for node in range(len(links.parent)):
        parent = links.parent[node]
        if parent < 0 and not links.loose[node]:
            continue
        mixed, move = read_matrix(equations, node, MIXED), read_matrix(equations, node, MOVE)
        force, was = read(equations, node, FORCE), load(pose.position, node)
        if parent >= 0:
            angle = apply(read_matrix(answers, node, _BY_TURN), read(change, parent, 0))
            angle = sub(angle, apply(read_matrix(answers, node, _BY_MOVE), read(change, parent, 1)))
            angle = _limited(add(angle, read(answers, node, _OWN)))
            turn = turned_by(load_turn(pose.turn, node), angle)
            reach = turned(turn, load(links.segment, node))
            position = add(load(pose.position, parent), reach)
            # A taut link resists turning as a string does. Left out, a hard pull would diverge.
            shift = add(read(change, parent, 1), cross(angle, load(pose.reach, node)))
            pull = sub(force, add(apply(move, shift), apply_transposed(mixed, angle)))
            system.tautness[node] = max(dot(pull, reach), 0.0) + 0.5 * length(cross(pull, reach))
        else:
            compliance = inverse(move)
            coupling = times(mixed, compliance)
            own = plus(read_matrix(equations, node, TURN), times(coupling, transposed(mixed)), -1.0)
            torque = sub(read(equations, node, TORQUE), apply(coupling, force))
            angle = _limited(apply(inverse(own), torque))
            turn = turned_by(load_turn(pose.turn, node), angle)
            reach = turned(turn, load(links.segment, node))
            position = add(was, apply(compliance, sub(force, apply_transposed(mixed, angle))))
        store_turn(pose.turn, node, turn)
        store(pose.reach, node, reach)
        store(pose.position, node, position)
        write(change, node, 0, angle)
        write(change, node, 1, sub(position, was))
        largest = max(largest, dot(angle, angle))
    return float(largest**0.5)


@kernel
def conclude(links: Links, past: Past, before: Pose, pose: Pose, step: float) -> None:
    for node in range(len(links.parent)):
        position, turn = load(pose.position, node), load_turn(pose.turn, node)
        velocity = scale(sub(position, _trend(past.position, node)), 1.5 / step)
        _remember(past.position, node, position)
        _remember(past.velocity, node, velocity)
        store(past.spin, node, angle_of(composed(turn, undone(load_turn(before.turn, node)))))
        if links.parent[node] >= 0:
            base = load_turn(pose.turn, links.parent[node])
            bend = angle_of(composed(undone(base), turn))
            _remember(past.bend, node, bend)
            strain = sub(bend, load(past.kink, node))
            if dot(strain, strain) > links.elastic[node] ** 2:
                kink = add_scaled(bend, strain, -links.elastic[node] / length(strain))
                store(past.kink, node, _limited(kink))


@helper
def _remember(history: Floats, node: int, value: Vec) -> None:
    write(history, node, 1, read(history, node, 0))
    write(history, node, 0, value)
