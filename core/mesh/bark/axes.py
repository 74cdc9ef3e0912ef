"""The wood as axes: the tubes that bark is made of, and where each leaves its parent.

A skeleton's branches do not map to tubes. A stem may end in a fork of two new branches, or carry on
as a twig beside a thick limb. So tubes are chained anew, each node continuing into its
highest-scoring child. Nothing here depends on the vertex budget.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Flags, Floats, Ints, ints
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add, add_scaled, cross, dot, length, load, normalized, scale, sub
from ...plant.skeleton import Skeleton

Table = NDArray[Any]

POINT = np.dtype(
    [(name, "f8") for name in ("x", "y", "z", "nx", "ny", "nz")]  # centre; where turn 0 points
    + [
        ("radius", "f8"),
        ("arc", "f8"),  # m along the axis
        ("sizing_radius", "f8"),  # m, the radius that decides the sides from here to the tip
        ("error", "f8"),  # m that the surface would move if this point had no ring
        ("node", "i8"),
    ]
)

AXIS = np.dtype(
    [
        ("first", "i8"),  # points
        ("last", "i8"),
        ("parent", "i8"),  # axis; -1 if it stands free
        ("joint", "i8"),  # the parent's point that it starts from
        ("forked", "i8"),  # 1 if it is a parent
        ("size", "f8"),  # the smallest are dropped first; never above the parent's
        ("bole", "f8"),  # m, the radius above the flare; 0 if it does not stand in the ground
        ("flare_top", "f8"),  # m along the axis
        # The fork, taken as two straight cylinders.
        ("sin", "f8"),  # of the angle between them
        ("cos", "f8"),
        ("r_parent", "f8"),  # m, the parent's radius
        ("r_child", "f8"),  # m, its own radius, but no more than the parent's
        ("turn", "f8"),  # around the parent, from 0 to 1
        ("middle", "f8"),  # m along the parent to the centre of its footprint
        ("reach", "f8"),  # m, half the length of the footprint
        ("exit", "f8"),  # m along itself to the parent's surface
        ("clear", "f8"),  # m along itself to the first whole ring
        # Its place with every axis straightened along Z; see `Surface.grain`.
        ("grain_centre", "c16"),
        ("grain_spin", "c16"),
        ("grain_lift", "f8"),
    ]
)

# A plain 0 would make numba compile each helper that it is passed to twice.
ZERO: Any = np.int64(0)

COLLAR = 1.4  # a fork's footprint over the branch's own width
_LEAST_SINE = 0.3  # Sharper forks are welded as 17° ones, whose crotch is already 9 radii long.
_OWN_BRANCH_BONUS = 1.3  # how much thicker a side branch must be to take over the tube
_FLARE_HEIGHT = 4.0  # radii at the ground
_LOBE_SIDES = 4.0  # Buttresses need more sides than a round foot: flare counts this many times.


class Axes(NamedTuple):
    points: Table  # POINT, axis after axis
    axes: Table  # AXIS, parents first
    laterals: Ints  # the axes that have a parent, by parent and then from its base to its tip


class _Wood(NamedTuple):
    position: Floats
    radius: Floats
    parent: Table
    branch: Ints
    has_bark: Flags  # (nodes,)
    successor: Table  # (nodes,) the child that continues the tube; -1 at a tip
    axis: Table  # (nodes,)
    point: Table  # (nodes,)


def trace_axes(skeleton: Skeleton, least_radius: float) -> Axes:
    nodes, branches = len(skeleton), skeleton.branches
    wood = _Wood(
        skeleton.position,
        np.maximum(skeleton.radius, least_radius),
        skeleton.parent.astype(np.int64),
        skeleton.branch,
        skeleton.has_bark[skeleton.branch],
        *np.full((3, nodes), -1, np.int64),
    )
    points, axes = np.empty(nodes + branches, POINT), np.zeros(branches, AXIS)
    axes = axes[: _trace(wood, points, axes)]
    parent, middle = axes["parent"], axes["middle"]
    order = np.argsort(parent + middle / (middle + 1), kind="stable")
    return Axes(points, axes, ints(order[np.count_nonzero(parent < 0) :]))


@helper
def golden(index: int) -> float:
    """Multiples of the golden ratio, modulo 1: evenly spread, for breaking ties."""
    return (index * 40503 & 65535) / 65536


@helper
def centre(point: Any) -> Vec:
    return (point.x, point.y, point.z)


@helper
def seek(points: Table, axis: Any, near: int, arc: float) -> int:
    """The point that ends the segment holding `arc`, searching from `near`."""
    while near < axis.last and points[near].arc < arc:
        near += 1
    while near > axis.first + 1 and points[near - 1].arc >= arc:
        near -= 1
    return near


@helper
def sample(points: Table, above: int, arc: float) -> tuple[Vec, Vec, float, float]:
    """Centre, direction of turn 0, radius and place at `arc`. An axis runs on past its ends."""
    low, high = points[above - 1], points[above]
    share = (arc - low.arc) / (high.arc - low.arc)
    position = add_scaled(centre(low), sub(centre(high), centre(low)), share)
    place = high.node - 1.0 + share
    if share < 1e-6:
        share, place = 0.0, float(low.node)
    elif share > 1.0:
        share, place = 1.0, float(high.node)
    radius = low.radius + share * (high.radius - low.radius)
    return position, (high.nx, high.ny, high.nz), radius, place


@helper
def square_to(v: Vec, heading: Vec) -> Vec:
    """The unit vector nearest to `v` at right angles to unit `heading`; any, if they align."""
    v = add_scaled(v, heading, -dot(v, heading))
    if dot(v, v) < 1e-10:
        v = cross(heading, (1.0, 0.0, 0.0) if abs(heading[0]) < 0.9 else (0.0, 1.0, 0.0))
    return normalized(v)


@kernel
def _trace(wood: _Wood, points: Table, axes: Table) -> int:
    """Fill the tables, and return the number of axes."""
    for node in range(len(wood.parent)):
        below = wood.parent[node]
        if below >= 0 and wood.has_bark[node] and wood.has_bark[below]:
            best = wood.successor[below]
            if best < 0 or _successor_score(wood, node) > _successor_score(wood, best):
                wood.successor[below] = node

    count, filled = ZERO, ZERO
    for node in range(len(wood.parent)):
        if wood.has_bark[node] and wood.axis[node] < 0:
            axis = axes[count]
            axis.first = filled
            filled = _follow(wood, node, count, points, filled)
            axis.last = filled - 1
            base, below = points[axis.first], wood.parent[node]
            tie_break = 1.0 + 0.2 * golden(count)
            axis.parent, axis.size = wood.axis[below] if below >= 0 else -1, math.inf
            axis.grain_spin = 1.0
            normal = (1.0, 0.0, 0.0)
            if axis.parent >= 0:
                axis.size = base.radius * math.sqrt(points[axis.last].arc) * tie_break
                axis.joint = wood.point[below]
                normal = _fork(points, axis, axes[axis.parent])
            elif below < 0:
                axis.flare_top = min(_FLARE_HEIGHT * base.radius, 0.25 * points[axis.last].arc)
                above = seek(points, axis, axis.last, axis.flare_top)
                axis.bole = sample(points, above, axis.flare_top)[2]
                axis.grain_centre = complex(base.x, base.y)
            _annotate_points(points, axis, normal)
            count += 1

    for index in range(count - 1, -1, -1):
        axis = axes[index]
        if axis.parent >= 0:
            parent = axes[axis.parent]
            parent.size, parent.forked = max(parent.size, axis.size * 1.001), 1
    return int(count)


@helper
def _successor_score(wood: _Wood, node: int) -> float:
    """A child's score for continuing the tube: thick, straight ahead and of the same branch."""
    below = wood.parent[node]
    score = wood.radius[node]
    if wood.parent[below] >= 0:
        joint = load(wood.position, below)
        behind = normalized(sub(joint, load(wood.position, wood.parent[below])))
        score *= 4.0 + dot(behind, normalized(sub(load(wood.position, node), joint)))
    return float(score * (_OWN_BRANCH_BONUS if wood.branch[node] == wood.branch[below] else 1.0))


@helper
def _follow(wood: _Wood, start: int, axis: int, points: Table, filled: int) -> int:
    """Write the axis from the joint below node `start` to its tip; returns the next free point."""
    node = start if wood.parent[start] < 0 else int(wood.parent[start])
    arc, behind = 0.0, load(wood.position, node)
    while node >= 0:
        point, here = points[filled], load(wood.position, node)
        arc += length(sub(here, behind))
        point.x, point.y, point.z = behind = here
        point.arc, point.node, point.radius = arc, node, wood.radius[max(node, start)]
        if node >= start:
            wood.axis[node], wood.point[node] = axis, filled
        node = wood.successor[node] if node >= start else start
        filled += 1
    return filled


@helper
def _fork(points: Table, axis: Any, parent: Any) -> Vec:
    """Work out the fork. Returns the axis's turn 0, which faces its footprint's first corner."""
    joint, whole = points[axis.joint], points[axis.last].arc
    radius, r_parent = points[axis.first].radius, joint.radius
    # Both axes may bend, so their headings are taken again over the length of the fork just found.
    exit, lead, sin, cos = r_parent + radius, r_parent, 1.0, 0.0
    ahead = out = normal = (0.0, 0.0, 1.0)
    for _ in range(2):
        arc = min(exit, whole)
        emerging = sample(points, seek(points, axis, axis.first + 1, arc), arc)[0]
        heading = normalized(sub(emerging, centre(joint)))
        arc = joint.arc + lead
        onward, normal, r_parent, _ = sample(points, seek(points, parent, axis.joint + 1, arc), arc)
        ahead = normalized(sub(onward, centre(joint)))
        out = square_to(heading, ahead)
        sin = max(dot(heading, out), _LEAST_SINE)
        cos = math.copysign(math.sqrt(max(1.0 - sin * sin, 0.0)), dot(heading, ahead))
        exit, lead = r_parent / sin, r_parent * max(cos / sin, 0.5)

    r_child = min(radius, r_parent)
    axis.sin, axis.cos, axis.r_parent, axis.r_child, axis.exit = sin, cos, r_parent, r_child, exit
    axis.reach = COLLAR * r_child / sin
    axis.middle = max(min(joint.arc + exit * cos, points[parent.last].arc - r_child), 0.0)
    axis.clear = exit + r_child * ((abs(cos) + 0.5) / sin + 0.4) + 0.08 * r_parent  # room for lumps
    if whole + radius < exit:
        axis.size = 0.0  # buried in its parent

    normal = square_to(normal, ahead)
    x, y = dot(out, normal), dot(out, cross(ahead, normal))
    axis.turn = math.atan2(-y, -x) / (2 * math.pi) + 0.5
    # The grain runs on from the parent into the underside, which is at turn 1/8. It is set inward,
    # so that the pattern crowds in the crotch, as bark does, and is nowhere smeared.
    facing = parent.grain_spin * complex(x, y)
    axis.grain_spin = facing * complex(math.sqrt(0.5), -math.sqrt(0.5))
    axis.grain_centre = parent.grain_centre + facing * (r_parent - 1.8 * r_child)
    axis.grain_lift = parent.grain_lift + axis.middle - exit - r_child * (1.0 - cos) / sin
    crotch = add_scaled(scale(ahead, sin), out, -cos)
    return scale(add(cross(ahead, out), crotch), -1.0)


@helper
def _annotate_points(points: Table, axis: Any, normal: Vec) -> None:
    """Give each point its untwisted normal, the radius that sets its sides, and its error."""
    for index in range(axis.first + 1, axis.last + 1):
        point, below = points[index], points[index - 1]
        step = sub(centre(point), centre(below))
        normal = add_scaled(normal, step, -dot(normal, step) * (1.0 / dot(step, step)))
        if dot(normal, normal) < 0.5:  # Only its direction counts, so it is rarely rescaled.
            normal = square_to(normal, normalized(step))
        point.nx, point.ny, point.nz = normal
        point.error = -1.0
    sizing_radius = 0.0
    for index in range(axis.last, axis.first - 1, -1):
        point = points[index]
        flare = max(point.radius - axis.bole, 0.0) if point.arc < axis.flare_top else 0.0
        point.sizing_radius = sizing_radius = max(sizing_radius, point.radius + _LOBE_SIDES * flare)

    # Douglas and Peucker's splitting. A span ends at the next point that has its error, and no
    # point exceeds the error of its ends, so every tolerance picks a whole level of the hierarchy.
    points[axis.first].error = points[axis.last].error = math.inf
    start = axis.first
    while start < axis.last:
        end = start + 1
        while points[end].error < 0:
            end += 1
        if end == start + 1:
            start = end
            continue
        low, high = points[start], points[end]
        chord, worst, split = sub(centre(high), centre(low)), 0.0, (start + end) // 2
        per_metre = 1.0 / (high.arc - low.arc)
        for index in range(start + 1, end):
            point = points[index]
            share = (point.arc - low.arc) * per_metre
            aside = sub(centre(point), add_scaled(centre(low), chord, share))
            swell = point.radius - low.radius - share * (high.radius - low.radius)
            error = dot(aside, aside) + 4.0 * swell * swell
            if error > worst + 1e-16:
                worst, split = error, index
        points[split].error = min(math.sqrt(worst), min(low.error, high.error))
