"""Wood against wood, and against the user's meshes. Each link is a capsule.

A contact takes its normal from the positions at the start of the step and keeps each body on that
side, so thin wood cannot tunnel at any speed. A contact between two links would close a loop in the
tree, so each link gets a spring of its own. Its stiffness in the equations is twice that of the
shared force, so the two links cannot overshoot when both move.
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
from .solver import Links, Pose, add_spring
from .springs import SEPARATION_SPEED, friction_spring

_NEAR = 0.02  # m. Pairs that the prediction brings this close may touch once it is corrected.
_DAMPING = 1.0  # steps of approach added to the depth, so that branches do not bounce apart
_HARDENING = 100.0  # stiffness factor when the axes coincide, so that links are not forced through
_MOST_HARDENED = 4  # most contacts on a link that harden. With more, a crushed crown would explode.
_KEPT_GAP = 0.9  # share of their rest distance that close neighbours must keep


class Capsules(NamedTuple):
    rest: Floats  # (nodes, 3) m
    radius: Floats  # m
    stiffness: Floats  # N/m
    family: Ints  # Links of one family may overlap or lie close together in the rest pose.
    body: Ints
    hinged_to: Ints  # (bodies,) the body that each still hangs on, or -1


class Contacts(NamedTuple):
    node: Ints  # (touches, 2); the second is -1 for a mesh
    along: Floats  # (touches, 2) from each link's start
    normal: Floats  # (touches, 3) toward the first
    shift: Floats  # (touches, 3) m that a mesh moves in this step
    gap: Floats  # m when the step began
    stiffness: Floats  # N/m
    same_body: Flags  # Both ends are of one body.

    @classmethod
    def empty(cls, count: int) -> Contacts:
        shapes = [(count, 2), (count, 3), (count, 3), (count,), (count,)]
        nodes, same_body = np.empty((count, 2), np.int32), np.zeros(count, np.bool_)
        return cls._make([nodes, *(np.empty(shape) for shape in shapes), same_body])

    def first(self, count: int) -> Contacts:
        return Contacts._make(each[:count] for each in self)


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
) -> Contacts:
    boxes = _swept_boxes(capsules, nodes, before, pose)
    pairs = nodes[overlaps(box_tree(boxes), boxes, same=True)]
    found, overlap = Contacts.empty(len(pairs)), np.empty(len(pairs))
    count = _find_link_contacts(capsules, links.segment, pairs, before, pose, found, overlap)
    found = found.first(count)
    # Separate springs also resist the links' common motion, like added mass. Dividing a link's
    # stiffness among its contacts keeps that added mass near the link's own.
    per_link = np.bincount(found.node.ravel())[found.node]
    overlap = overlap[:count] * (per_link.max(axis=1) <= _MOST_HARDENED)
    shares = (capsules.stiffness[found.node] / per_link).min(axis=1)
    found.stiffness[:] = shares * (1 + _HARDENING * overlap**2)
    np.maximum(found.gap, -SEPARATION_SPEED * step, out=found.gap, where=overlap == 0)
    return found


def with_obstacles(
    capsules: Capsules,
    obstacles: Obstacles,
    nodes: Ints,
    before: Pose,
    pose: Pose,
    span: tuple[float, float, float],
) -> Contacts:
    """`span` is the share of the frame before the step and in it, and the step in seconds."""
    pairs = overlaps(obstacles.tree, _swept_boxes(capsules, nodes, before, pose))
    pairs[:, 0] = nodes[pairs[:, 0]]
    found = Contacts.empty(len(pairs))
    return found.first(_find_face_contacts(capsules, obstacles, pairs, before, pose, span, found))


def _swept_boxes(capsules: Capsules, nodes: Ints, before: Pose, pose: Pose) -> Floats:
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
def _extent(radius: float, reach: Vec, normal: Vec) -> float:
    """How far wood stands out from its axis toward `normal`. A sawn end is flat, not round."""
    flat = radius * max(1 - dot(reach, normal) ** 2 / dot(reach, reach), 0.0) ** 0.5
    return float(max(flat, min(radius, _NEAR)))


@helper
def _travel(before: Pose, pose: Pose, node: int, along: float) -> Vec:
    moved = sub(load(pose.position, node), load(before.position, node))
    return add_scaled(moved, sub(load(pose.reach, node), load(before.reach, node)), along - 1)


@kernel
def _find_link_contacts(
    capsules: Capsules,
    segment: Floats,
    pairs: Ints,
    before: Pose,
    pose: Pose,
    found: Contacts,
    overlap: Floats,
) -> int:
    """`overlap` is depth over the contact distance, and 0 for the two sides of a cut."""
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
        s, t, offset = nearest_on_segments(_tail(before, a), u, _tail(before, b), v)
        distance = length(offset)
        normal = scale(offset, 1 / distance)
        apart = _extent(capsules.radius[a], u, normal) + _extent(capsules.radius[b], v, normal)
        apart = min(apart, allowed)
        moved = sub(_travel(before, pose, a, s), _travel(before, pose, b, t))
        if distance > 0 and distance - apart + dot(moved, normal) < _NEAR:
            found.node[count, 0], found.node[count, 1] = a, b
            found.along[count, 0], found.along[count, 1] = s, t
            found.same_body[count] = body[a] == body[b]
            store(found.normal, count, normal)
            found.gap[count] = distance - apart
            overlap[count] = 0.0 if joined else max(1 - distance / apart, 0.0)
            count += 1
    return count


@kernel
def _find_face_contacts(
    capsules: Capsules,
    obstacles: Obstacles,
    pairs: Ints,
    before: Pose,
    pose: Pose,
    span: tuple[float, float, float],
    found: Contacts,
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
        s, b, c, offset = nearest_on_triangle(start, reach, first, second)
        distance = length(offset)
        normal = scale(offset, 1 / distance)
        gap = distance - _extent(capsules.radius[node], reach, normal)
        shift = scale(add_scaled(add_scaled(scale(ta, 1 - b - c), tb, b), tc, c), share)
        if distance > 0 and gap + dot(sub(_travel(before, pose, node, s), shift), normal) < _NEAR:
            found.node[count, 0], found.node[count, 1] = node, -1
            found.along[count, 0] = s
            store(found.normal, count, normal)
            store(found.shift, count, shift)
            found.gap[count] = max(gap, -SEPARATION_SPEED * step)
            found.stiffness[count] = capsules.stiffness[node]
            count += 1
    return count


@kernel
def add_springs(
    found: Contacts, before: Pose, pose: Pose, equations: Floats, friction: float
) -> int:
    """Add a spring for each active contact. Returns how many of them are with a mesh."""
    on_meshes = 0
    for i in range(len(found.gap)):
        a, b = found.node[i, 0], found.node[i, 1]
        s, t, normal = found.along[i, 0], found.along[i, 1], load(found.normal, i)
        other = _travel(before, pose, b, t) if b >= 0 else load(found.shift, i)
        moved = sub(_travel(before, pose, a, s), other)
        depth, stiffness = -found.gap[i] - dot(moved, normal), found.stiffness[i]
        pressed = max(-found.gap[i], 0.0)
        damping = _DAMPING if b >= 0 else 0.0
        push = stiffness * (depth + damping * (depth - pressed))
        if depth <= 0 or push <= 0:
            continue
        force, across = friction_spring(moved, normal, friction * stiffness * pressed)
        if found.same_body[i] and across > stiffness:  # or it would hold the whole body back
            force, across = scale(force, stiffness / across), stiffness
        force, both = add_scaled(force, normal, push), 2.0 if b >= 0 else 1.0
        spring = axial(normal, both * stiffness * (1 + damping), both * across)
        add_spring(equations, a, scale(load(pose.reach, a), s - 1), force, spring)
        if b >= 0:
            add_spring(equations, b, scale(load(pose.reach, b), t - 1), scale(force, -1.0), spring)
        else:
            on_meshes += 1
    return on_meshes
