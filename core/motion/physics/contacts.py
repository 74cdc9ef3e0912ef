"""Wood against wood, and against the user's meshes. Each link is a capsule.

A contact takes its normal from where things stood when the step began, and holds them to that
side, so thin wood does not pass through at any speed. A contact between two links would close a
loop in the tree, so each end gets a spring of its own, twice as stiff in the equations as the force
that they share: two that move in turn can then never overshoot.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add_scaled, dot, length, load, scale, store, sub
from ...spatial.boxes import box_tree, overlaps
from ...spatial.morton import morton_order
from ...spatial.nearness import crossing, nearest_on_segments, nearest_on_triangle
from .algebra import axial, read
from .solver import Links, Pose, attach
from .springs import PARTING_SPEED, rubbing

_NEAR = 0.02  # m. Pairs that the prediction brings this close may touch once it is corrected.
_CUSHION = 1.0  # steps of approach that count as depth, so that branches do not bounce apart
_HARDENING = 100.0  # times as stiff where the axes would meet, so that none is forced through
_FEW = 4  # contacts on a link, up to which they harden. A crush gives way, or it would burst.
_KEPT_GAP = 0.9  # of their distance at rest, which is all that close neighbours have to keep


class Capsules(NamedTuple):
    rest: Floats  # (nodes, 3) m
    radius: Floats  # m
    stiffness: Floats  # N/m
    family: Ints  # Links of one family were modelled in place beside each other.
    body: Ints
    hinged_to: Ints  # (bodies,) the body that each still hangs on, or -1


class Touches(NamedTuple):
    node: Ints  # (touches, 2); the second is -1 for a mesh
    along: Floats  # (touches, 2) from each link's start
    normal: Floats  # (touches, 3) toward the first
    carried: Floats  # (touches, 3) m that a mesh moves in this step
    gap: Floats  # m when the step began
    stiffness: Floats  # N/m
    shared: Flags  # Both ends are of one body.

    @classmethod
    def empty(cls, count: int) -> Touches:
        shapes = [(count, 2), (count, 3), (count, 3), (count,), (count,)]
        nodes, shared = np.empty((count, 2), np.int32), np.zeros(count, np.bool_)
        return cls._make([nodes, *(np.empty(shape) for shape in shapes), shared])

    def first(self, count: int) -> Touches:
        return Touches._make(each[:count] for each in self)


class Obstacles(NamedTuple):
    start: Floats  # (triangles, 3, 3) m, when the frame begins
    travel: Floats  # (triangles, 3, 3) m, during it
    tree: Floats

    @classmethod
    def of(cls, before: Floats, after: Floats) -> Obstacles:
        order = morton_order(before[:, 0])
        before, after = floats(before[order]), floats(after[order])
        corners = np.concatenate([before, after], axis=1)
        boxes = np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)
        return cls(before, after - before, box_tree(boxes))


def between_links(
    capsules: Capsules, links: Links, nodes: Ints, before: Pose, pose: Pose, step: float
) -> Touches:
    boxes = _swept(capsules, nodes, before, pose)
    pairs = nodes[overlaps(box_tree(boxes), boxes, same=True)]
    touches, squeeze = Touches.empty(len(pairs)), np.empty(len(pairs))
    count = _meet_links(capsules, links.segment, pairs, before, pose, touches, squeeze)
    touches = touches.first(count)
    # Such a spring also resists what both ends do together, as if they were heavier. A link shares
    # its stiffness among its contacts, which keeps that weight near its own.
    crowd = np.bincount(touches.node.ravel())[touches.node]
    squeeze = squeeze[:count] * (crowd.max(axis=1) <= _FEW)
    shares = (capsules.stiffness[touches.node] / crowd).min(axis=1)
    touches.stiffness[:] = shares * (1 + _HARDENING * squeeze**2)
    np.maximum(touches.gap, -PARTING_SPEED * step, out=touches.gap, where=squeeze == 0)
    return touches


def with_obstacles(
    capsules: Capsules,
    obstacles: Obstacles,
    nodes: Ints,
    before: Pose,
    pose: Pose,
    span: tuple[float, float, float],
) -> Touches:
    """`span` is the share of the frame before the step and in it, and the step in seconds."""
    pairs = overlaps(obstacles.tree, _swept(capsules, nodes, before, pose))
    pairs[:, 0] = nodes[pairs[:, 0]]
    touches = Touches.empty(len(pairs))
    return touches.first(_meet_faces(capsules, obstacles, pairs, before, pose, span, touches))


def _swept(capsules: Capsules, nodes: Ints, before: Pose, pose: Pose) -> Floats:
    boxes = np.empty((len(nodes), 2, 3))
    _sweep(capsules.radius, nodes, before, pose, boxes)
    return boxes


@kernel
def _sweep(radius: Floats, nodes: Ints, before: Pose, pose: Pose, boxes: Floats) -> None:
    for i in range(len(nodes)):
        node = nodes[i]
        for axis in range(3):
            a, b = before.position[node, axis], pose.position[node, axis]
            c, d = a - before.reach[node, axis], b - pose.reach[node, axis]
            boxes[i, 0, axis] = min(a, b, c, d) - radius[node] - _NEAR / 2
            boxes[i, 1, axis] = max(a, b, c, d) + radius[node] + _NEAR / 2


@helper
def _tail(pose: Pose, node: int) -> Vec:
    return sub(load(pose.position, node), load(pose.reach, node))


@helper
def _bulge(radius: float, reach: Vec, normal: Vec) -> float:
    """How far wood stands out from its axis toward `normal`. A sawn end is flat, not round."""
    flat = radius * max(1 - dot(reach, normal) ** 2 / dot(reach, reach), 0.0) ** 0.5
    return float(max(flat, min(radius, _NEAR)))


@helper
def _travel(before: Pose, pose: Pose, node: int, along: float) -> Vec:
    moved = sub(load(pose.position, node), load(before.position, node))
    return add_scaled(moved, sub(load(pose.reach, node), load(before.reach, node)), along - 1)


@kernel
def _meet_links(
    capsules: Capsules,
    segment: Floats,
    pairs: Ints,
    before: Pose,
    pose: Pose,
    touches: Touches,
    squeeze: Floats,
) -> int:
    """`squeeze` is depth as a share of girth, and 0 for the two sides of a cut."""
    count, body = 0, capsules.body
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if capsules.hinged_to[body[a]] == body[b] or capsules.hinged_to[body[b]] == body[a]:
            continue
        allowed = capsules.radius[a] + capsules.radius[b]
        u, v = load(segment, a), load(segment, b)
        tails = sub(load(capsules.rest, a), u), sub(load(capsules.rest, b), v)
        at_rest = length(nearest_on_segments(tails[0], u, tails[1], v)[2])
        joined = at_rest < allowed
        if capsules.family[a] == capsules.family[b]:
            if joined:
                continue
            allowed = _KEPT_GAP * at_rest
        u, v = load(before.reach, a), load(before.reach, b)
        s, t, way = nearest_on_segments(_tail(before, a), u, _tail(before, b), v)
        distance = length(way)
        normal = scale(way, 1 / distance)
        apart = _bulge(capsules.radius[a], u, normal) + _bulge(capsules.radius[b], v, normal)
        apart = min(apart, allowed)
        moved = sub(_travel(before, pose, a, s), _travel(before, pose, b, t))
        if distance > 0 and distance - apart + dot(moved, normal) < _NEAR:
            touches.node[count, 0], touches.node[count, 1] = a, b
            touches.along[count, 0], touches.along[count, 1] = s, t
            touches.shared[count] = body[a] == body[b]
            store(touches.normal, count, normal)
            touches.gap[count] = distance - apart
            squeeze[count] = 0.0 if joined else max(1 - distance / apart, 0.0)
            count += 1
    return count


@kernel
def _meet_faces(
    capsules: Capsules,
    obstacles: Obstacles,
    pairs: Ints,
    before: Pose,
    pose: Pose,
    span: tuple[float, float, float],
    touches: Touches,
) -> int:
    count, (passed, share, step) = 0, span
    for pair in range(len(pairs)):
        node, face = pairs[pair, 0], pairs[pair, 1]
        ta, tb = read(obstacles.travel, face, 0), read(obstacles.travel, face, 1)
        tc = read(obstacles.travel, face, 2)
        corner = add_scaled(read(obstacles.start, face, 0), ta, passed)
        first = sub(add_scaled(read(obstacles.start, face, 1), tb, passed), corner)
        second = sub(add_scaled(read(obstacles.start, face, 2), tc, passed), corner)
        start, reach = sub(_tail(before, node), corner), load(before.reach, node)
        if crossing(start, reach, first, second) >= 0:  # It grows through the mesh.
            continue
        s, b, c, way = nearest_on_triangle(start, reach, first, second)
        distance = length(way)
        normal = scale(way, 1 / distance)
        gap = distance - _bulge(capsules.radius[node], reach, normal)
        carried = scale(add_scaled(add_scaled(scale(ta, 1 - b - c), tb, b), tc, c), share)
        if distance > 0 and gap + dot(sub(_travel(before, pose, node, s), carried), normal) < _NEAR:
            touches.node[count, 0], touches.node[count, 1] = node, -1
            touches.along[count, 0] = s
            store(touches.normal, count, normal)
            store(touches.carried, count, carried)
            touches.gap[count] = max(gap, -PARTING_SPEED * step)
            touches.stiffness[count] = capsules.stiffness[node]
            count += 1
    return count


@kernel
def press(touches: Touches, before: Pose, pose: Pose, equations: Floats, friction: float) -> int:
    """Add the springs of those that touch. The number that touch a mesh."""
    on_meshes = 0
    for i in range(len(touches.gap)):
        a, b = touches.node[i, 0], touches.node[i, 1]
        s, t, normal = touches.along[i, 0], touches.along[i, 1], load(touches.normal, i)
        other = _travel(before, pose, b, t) if b >= 0 else load(touches.carried, i)
        moved = sub(_travel(before, pose, a, s), other)
        depth, stiffness = -touches.gap[i] - dot(moved, normal), touches.stiffness[i]
        pressed = max(-touches.gap[i], 0.0)
        cushion = _CUSHION if b >= 0 else 0.0
        push = stiffness * (depth + cushion * (depth - pressed))
        if depth <= 0 or push <= 0:
            continue
        force, across = rubbing(moved, normal, friction * stiffness * pressed)
        if touches.shared[i] and across > stiffness:  # or it would hold the whole body back
            force, across = scale(force, stiffness / across), stiffness
        force, both = add_scaled(force, normal, push), 2.0 if b >= 0 else 1.0
        spring = axial(normal, both * stiffness * (1 + cushion), both * across)
        attach(equations, a, scale(load(pose.reach, a), s - 1), force, spring)
        if b >= 0:
            attach(equations, b, scale(load(pose.reach, b), t - 1), scale(force, -1.0), spring)
        else:
            on_meshes += 1
    return on_meshes
