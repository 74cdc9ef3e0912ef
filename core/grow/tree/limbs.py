"""The wood of a limb that follows a given line, with side branches in a species' habit."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, starts, unit
from ...base.randomness import normal, uniform
from ...plant.skeleton import Skeleton
from ...plant.subtrees import path_sum
from ...spatial.lines import arc_of, divided
from .form import tapered
from .parameters import TreeParameters

MOST_NODES = 120  # on the line
# For each order of side branch: its nodes, the most of them, and the metres between two.
ORDERS = ((9, 44, 0.17), (5, 300, 0.14), (2, 900, 0.13))
BARE = 0.2  # of its length, at the base of a limb
TIP = 0.006  # m, the least radius of the line's own wood
COLLAR = 0.4  # by which a limb widens where it leaves its bearer


class Limb(NamedTuple):
    line: Floats  # (points, 3) m, from a node of the tree
    radius: float  # m
    bearer_radius: float
    seed: int
    growth: float = 1.0  # multiplies the side branches' lengths, and never changes their number
    size: float = 1.0  # the same for all its lengths


def usual_radius(length: float, bearer_radius: float) -> float:
    return min(0.004 + 0.015 * length**1.1, max(0.75 * bearer_radius, TIP))


def limb_wood(limb: Limb, tree: TreeParameters) -> Skeleton:
    """Its root is the bearer's node, and its first branch the line."""
    length = float(arc_of(limb.line)[-1])
    axis = divided(limb.line, min(max(0.14, length / 70), length / 6), MOST_NODES)
    lines, parents, first = [axis[None]], [np.arange(len(axis)) - 1], 0
    for order in range(len(ORDERS)):
        # Each line is given with the node that bears it, which only the axis owns.
        bearer, sides = _side_branches(lines[-1], order, length, limb, tree)
        count, nodes = len(sides), sides.shape[1] - 1
        line, along = np.divmod(bearer, lines[-1].shape[1])
        own = lines[-1].shape[1] - bool(order)
        total = sum(map(len, parents))
        parent = total - 1 + np.arange(count * nodes).reshape(count, nodes)
        parent[:, 0] = first + line * own + along - bool(order)
        lines.append(sides)
        parents.append(parent.ravel())
        first = total
    position = np.concatenate([axis, *(each[:, 1:].reshape(-1, 3) for each in lines[1:])])
    sizes = [len(axis), *(len(line) - 1 for each in lines[1:] for line in each)]
    parent = ints(np.concatenate(parents))
    radius = _radii(position, parent, len(axis), limb, tree.form.twig_radius)

    steps = position - position[np.maximum(parent, 0)]
    steps[len(axis) :] *= limb.growth
    # A gnarled species wanders, but only within the limb's own thickness.
    wander = normal(limb.seed, "wander", np.arange(len(axis))[:, None] // 2, np.arange(3))
    wander *= np.minimum(radius[: len(axis)], np.gradient(arc_of(axis)))[:, None]
    wander[:3] = 0
    steps[1 : len(axis)] += 0.17 * (1 - tree.branches.smoothness) * np.diff(wander, axis=0)
    position = position[0] + limb.size * path_sum(parent, steps)
    floor = min(0.05, float(axis[:, 2].min()))
    position[:, 2] = np.maximum(position[:, 2], floor + 0.02 * (position[:, 2] - floor).clip(-1, 0))
    return Skeleton.of(position, parent, radius, starts(sizes))


def _side_branches(
    lines: Floats, order: int, whole: float, limb: Limb, tree: TreeParameters
) -> tuple[Ints, Floats]:
    """The points of (lines, points, 3) that bear one, and its points from there on."""
    (nodes, most, spacing), habit, name = ORDERS[order], tree.branches, f"side {order}"
    steps = np.diff(lines, axis=1, prepend=lines[:, :1])
    segment = np.linalg.norm(steps, axis=2)
    arc, total = segment.cumsum(axis=1), segment.sum(axis=1, keepdims=True)
    is_free = (arc > (0 if order else BARE * whole)) & (arc < total - 1e-9)
    chance = (is_free * segment * habit.branch_density / min(spacing, whole / 6)).ravel()
    luck = uniform(limb.seed, name, np.arange(len(chance))) / np.maximum(chance, 1e-9)
    bearer = np.sort(np.argsort(luck, kind="stable")[: min(int((luck < 1).sum()), most)])

    index, ahead = np.arange(len(bearer)), unit(steps.reshape(-1, 3)[bearer])
    vigour = uniform(limb.seed, f"{name} vigour", bearer)
    beyond = (total - 0.75 * arc).ravel()[bearer]
    twig = min(habit.twig_length or 0.2, 0.2 * whole) * (0.35 + 0.5 * vigour)
    length = np.maximum(beyond * (0.17 + 0.62 * vigour**2.2), twig)
    draws = normal(limb.seed, name, bearer[:, None, None], np.arange(nodes)[:, None], np.arange(3))

    flat = 0.35 + 0.55 * max(tree.crown.layering, habit.branching == "whorled")
    left = unit(np.cross([1e-3, 0, 1], ahead))
    turn = np.pi * index[:, None] + 1.1 * draws[:, 0, :1]
    rise = np.sin(turn) * (1 - flat * (1 - np.abs(ahead[:, 2:]))) + 0.7 * (1 - flat)
    aside = unit(np.cos(turn) * left + rise * np.cross(ahead, left))
    angle = math.radians(habit.twig_angle) * (1.2 - 0.4 * vigour[:, None])
    heading = (np.cos(angle) * ahead + np.sin(angle) * aside)[:, None]
    gnarl, seeking = 0.06 + 0.3 * (1 - habit.smoothness), tree.form.light_seeking
    heading = heading + gnarl * (0.6 * draws + 0.35 * draws.cumsum(axis=1))
    heading[..., 2] += np.linspace(0, 1, nodes) * seeking * (1 + 2 * abs(seeking))
    moves = unit(heading) * (length / nodes)[:, None, None]
    start = lines.reshape(-1, 3)[bearer, None]
    return ints(bearer), floats(np.concatenate([start, start + moves.cumsum(axis=1)], axis=1))


def _radii(position: Floats, parent: Ints, axis: int, limb: Limb, twig: float) -> Floats:
    radius = tapered(position, parent, limb.radius, min(twig, limb.radius / 2))
    radius[:axis] = np.maximum(radius[:axis], min(TIP, limb.radius))
    outside = np.maximum(arc_of(position[:axis]) - limb.bearer_radius, 0)
    collar = min(COLLAR, max(0.85 * limb.bearer_radius / limb.radius - 1, 0))
    radius[:axis] *= 1 + collar * np.exp(-outside / (1.5 * limb.radius))
    return floats(radius)
