"""How much slower a branch sways because its children bend too.

Taking children as rigid makes a broadleaf's trunk 1.5 times too fast. But when a whole plant is
pushed sideways in proportion to its mass, every subtree bends just as it would if clamped at its
own base. So one static solve gives Rayleigh's quotient for all of them.
"""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, Ints, floats
from ..base.kernels import kernel
from ..base.vectors import add, add_scaled, cross, dot, load, store, sub
from ..plant.skeleton import Skeleton
from ..plant.sums import SubtreeLoad
from .loads import GRAVITY


def coupled_inverse_omega_squared(skeleton: Skeleton, mass: Floats, modulus: float) -> Floats:
    """(branches,) 1/ω² of each subtree, from node masses (kg) and EI / radius⁴."""
    stiffness = modulus * ((skeleton.base_radius + skeleton.radius) / 2) ** 4
    # What hangs like a pendulum swings on its own, and does not slow the wood that bears it.
    carried = SubtreeLoad.of(skeleton, mass)
    arm = carried.centre - skeleton.position[skeleton.below]
    pendulum = GRAVITY * carried.total * np.maximum(-arm[:, 2], 0) * np.linalg.norm(arm, axis=1)
    compliance = floats(skeleton.segment_length / stiffness / (1 + pendulum / stiffness) ** 2)
    stem = skeleton.is_stem
    inertia, work, stem_work = np.zeros((3, len(stem)))
    for side in np.eye(3)[:2]:
        push = np.tile(side, (len(mass), 1))
        deflection = _add_energies(skeleton, mass, compliance, push, inertia, work)
        # A second iteration, loaded by the first one's deflection, is closer but valid only for
        # stems. Its inertia is not used: a few limp twigs that barely affect the tree dominate it.
        _add_energies(skeleton, mass, compliance, deflection, np.zeros(len(stem)), stem_work)
    return floats(np.where(stem, stem_work, inertia) / (np.where(stem, inertia, work) + 1e-300))


def _add_energies(
    skeleton: Skeleton,
    mass: Floats,
    compliance: Floats,
    push: Floats,
    inertia: Floats,
    work: Floats,
) -> Floats:
    force = mass[:, None] * push
    moment, turn, deflection = np.zeros((3, *force.shape))
    _bend(skeleton.parent, skeleton.position, compliance, force.copy(), moment, turn, deflection)
    base = skeleton.parent[skeleton.branch_start[:-1]]
    _sum_subtrees(
        skeleton.branch, base, skeleton.position, turn, deflection, mass, force, inertia, work
    )
    return floats(deflection)


@kernel
def _bend(
    parent: Ints,
    position: Floats,
    compliance: Floats,
    force: Floats,
    moment: Floats,
    turn: Floats,
    deflection: Floats,
) -> None:
    """Small deflections: loads gather toward the roots, then turns add up toward the tips."""
    for node in range(len(parent) - 1, -1, -1):
        below = parent[node]
        if below >= 0:
            segment, carried = sub(load(position, node), load(position, below)), load(force, node)
            store(force, below, add(load(force, below), carried))
            at_start = add(load(moment, node), cross(segment, carried))
            store(moment, below, add(load(moment, below), at_start))
    for node in range(len(parent)):
        below = parent[node]
        if below >= 0:
            segment = sub(load(position, node), load(position, below))
            at_end, rise = load(moment, node), cross(segment, load(force, node))
            before, flexibility = load(turn, below), compliance[node]
            store(turn, node, add_scaled(before, add_scaled(at_end, rise, 1 / 2), flexibility))
            chord = add_scaled(before, add_scaled(at_end, rise, 2 / 3), flexibility / 2)
            store(deflection, node, add(load(deflection, below), cross(chord, segment)))


@kernel
def _sum_subtrees(
    branch: Ints,
    base: Ints,
    position: Floats,
    turn: Floats,
    deflection: Floats,
    mass: Floats,
    force: Floats,
    inertia: Floats,
    work: Floats,
) -> None:
    """Add each node's terms to every branch that carries it, as seen from that branch's base."""
    for node in range(len(branch)):
        joint = np.int32(node)
        while joint >= 0:
            ancestor = branch[joint]
            joint = base[ancestor]
            moved = load(deflection, node)
            if joint >= 0:
                arm = sub(load(position, node), load(position, joint))
                moved = sub(moved, add(load(deflection, joint), cross(load(turn, joint), arm)))
            inertia[ancestor] += mass[node] * dot(moved, moved)
            work[ancestor] += dot(load(force, node), moved)
