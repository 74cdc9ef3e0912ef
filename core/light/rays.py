"""The first thing that each ray meets: an organ, the ground or the sky."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, Singles, floats
from ..base.kernels import helper, inlined_helper, parallel_kernel, prange
from ..base.vectors import Vec, add_scaled, cross, load, normalized, store
from ..collide.boxes import Record, Records
from ..collide.simd import Four, at_most, broadcast, divided, lower, read_four, upper
from .geometry import mapped
from .hierarchy import Hierarchy
from .quads import STACK

SOIL, SKY = -1, -2  # in place of an organ
CHUNKS = 64  # Equal chunks of the rays, whatever the number of threads.
MOST_TILES = 10_000  # A ray that crosses this many is level and in a gap; it is let through.
_ENDLESS = 1e18  # m
_LEAST_SLOPE = 1e-18  # stands in for 0 where a ray runs along an axis

Fours = tuple[Four, Four, Four]  # X, Y and Z of four vectors


class Hits(NamedTuple):
    organ: Ints  # a row of the OrganList, SOIL or SKY
    point: Floats  # (rays, 3) m, within the tile if there is one
    normal: Floats  # (rays, 3) of unit length, on the side that the ray came from
    is_leaf: Flags


def first_hits(
    hierarchy: Hierarchy,
    tile: tuple[float, float] | None,
    top: float,
    origins: Floats,
    directions: Floats,
) -> Hits:
    """Rays start above the ground, which is z = 0, and nothing stands higher than `top`."""
    count = len(origins)
    hits = Hits(
        np.empty(count, np.int32), np.empty((count, 3)), np.empty((count, 3)), np.empty(count, bool)
    )
    stacks = np.empty((CHUNKS, 2, STACK), np.int32), np.empty((CHUNKS, 2, STACK), np.float32)
    extent = floats([*(tile or (0, 0)), top])
    arrays: tuple[Any, ...] = (*hierarchy, extent, floats(origins), floats(directions), *stacks)
    _trace(*arrays, *hits)
    return hits


@parallel_kernel
def _trace(
    body_quads: Records,
    instances: Records,
    shape_quads: Records,
    packets: Records,
    triangle_is_leaf: Flags,
    triangle_organ: Ints,
    extent: Floats,
    origins: Floats,
    directions: Floats,
    waiting: Ints,
    entries: Singles,
    organ: Ints,
    point: Floats,
    normal: Floats,
    is_leaf: Flags,
) -> None:
    for chunk in prange(CHUNKS):
        hierarchy = Hierarchy(
            body_quads, instances, shape_quads, packets, triangle_is_leaf, triangle_organ
        )
        # Neighbouring rays meet the same boxes, so a chunk takes runs of them; and from all over,
        # so that no thread gets only the rays that miss.
        for first in range(chunk * 256, len(origins), CHUNKS * 256):
            for ray in range(first, min(first + 256, len(origins))):
                origin, direction = load(origins, ray), load(directions, ray)
                organ[ray], is_leaf[ray], end, facing = _follow(
                    hierarchy, extent, origin, direction, waiting[chunk], entries[chunk]
                )
                store(point, ray, end)
                store(normal, ray, facing)


@helper
def _follow(
    hierarchy: Hierarchy,
    extent: Floats,
    origin: Vec,
    direction: Vec,
    waiting: Ints,
    entries: Singles,
) -> tuple[int, bool, Vec, Vec]:
    """One ray, from tile to tile. Gives one row of Hits."""
    width, length, top = extent[0], extent[1], extent[2]
    if width:
        x, y, z = origin
        origin = (x - width * math.floor(x / width), y - length * math.floor(y / length), z)
    for _ in range(MOST_TILES):
        to_x, to_y = _exit(origin[0], direction[0], width), _exit(origin[1], direction[1], length)
        to_z = _exit(origin[2], direction[2], top)
        far, instance, slot = _nearest(
            hierarchy, origin, direction, min(to_x, to_y, to_z), waiting, entries
        )
        x, y, z = add_scaled(origin, direction, far)
        if instance >= 0:
            body, packet = hierarchy.instances[instance], hierarchy.packets[slot >> 2]
            triangle = packet.triangle[slot & 3]
            organ = body.organ if body.organ >= 0 else hierarchy.triangle_organ[triangle]
            facing = _facing(body, packet, slot & 3, direction)
            return organ + 0, hierarchy.is_leaf[triangle], (x, y, z), facing
        if to_z <= min(to_x, to_y):
            origin = (x, y, z)
            break
        if to_x <= to_y:
            origin = (0.0 if direction[0] > 0 else width, y, z)
        else:
            origin = (x, 0.0 if direction[1] > 0 else length, z)
    return SOIL if direction[2] < 0 else SKY, False, (origin[0], origin[1], 0.0), (0.0, 0.0, 1.0)


@helper
def _exit(position: float, slope: float, size: float) -> float:
    """How far a ray goes until it leaves the span from 0 to `size`; a size of 0 has no end."""
    if size == 0 or slope == 0:
        return _ENDLESS
    return min(((size if slope > 0 else 0.0) - position) / slope, _ENDLESS)


@inlined_helper
def _nearest(
    hierarchy: Hierarchy, origin: Vec, direction: Vec, far: float, waiting: Ints, entries: Singles
) -> tuple[float, int, int]:
    """The distance, instance and slot (4 × packet + column) of a hit before `far`, or far, -1."""
    nodes, near = waiting[0], entries[0]
    start, inverse, back = _broadcast(origin), _inverse(direction), _entry_rows(direction)
    nodes[0], near[0], count, instance, slot = 0, 0, 1, -1, -1
    while count:
        count -= 1
        node = nodes[count]
        if near[count] > far:
            continue
        if node >= 0:
            quad = hierarchy.body_quads[node]
            count = _push_children(quad, start, inverse, back, far, nodes, near, count)
            continue
        body = hierarchy.instances[~node]
        local = mapped(body.inverse, origin, 1.0), mapped(body.inverse, direction, 0.0)
        far, found = _nearest_in_shape(hierarchy, body.root, *local, far, waiting[1], entries[1])
        if found >= 0:
            instance, slot = ~node + 0, found
    return far, instance, slot


@inlined_helper
def _nearest_in_shape(
    hierarchy: Hierarchy,
    root: int,
    origin: Vec,
    direction: Vec,
    far: float,
    nodes: Ints,
    near: Singles,
) -> tuple[float, int]:
    """The direction is not of unit length in a scaled shape, so distances stay the canopy's."""
    start, inverse, back = _broadcast(origin), _inverse(direction), _entry_rows(direction)
    heading = _broadcast(direction)
    nodes[0], near[0], count, slot = root, 0, 1, -1
    while count:
        count -= 1
        node = nodes[np.uint64(count)]
        if near[np.uint64(count)] > far:
            continue
        if node >= 0:
            quad = hierarchy.shape_quads[np.uint64(node)]
            count = _push_children(quad, start, inverse, back, far, nodes, near, count)
            continue
        met, distance = _meet_triangles(hierarchy.packets[np.uint64(~node)], start, heading, far)
        while met:
            k = _lowest_lane(met)
            met &= met - 1
            if distance[k] < far:
                far, slot = distance[k] * 1.0, 4 * ~node + k
    return far, slot


@inlined_helper
def _push_children(
    quad: Record,
    start: Fours,
    inverse: Fours,
    back: tuple[int, int, int],
    far: float,
    nodes: Ints,
    near: Singles,
    count: int,
) -> int:
    """Stack the children whose boxes a ray enters, the nearest on top. Gives the new count."""
    sides, (i, j, k) = quad.sides, back
    enter = upper(
        upper(_to(sides, i, start[0], inverse[0]), _to(sides, 1 + j, start[1], inverse[1])),
        upper(_to(sides, 2 + k, start[2], inverse[2]), broadcast(0.0)),
    )
    leave = lower(
        lower(_to(sides, 3 - i, start[0], inverse[0]), _to(sides, 4 - j, start[1], inverse[1])),
        lower(_to(sides, 5 - k, start[2], inverse[2]), broadcast(far)),
    )
    # Float32 could make a ray leave a flat box before it enters.
    entered, first = at_most(enter, leave * broadcast(1 + 4e-7)), count
    while entered:
        lane = _lowest_lane(entered)
        entered &= entered - 1
        distance, at = enter[lane], count
        while at > first and near[np.uint64(at - 1)] < distance:
            here, below = np.uint64(at), np.uint64(at - 1)
            nodes[here], near[here] = nodes[below], near[below]
            at -= 1
        nodes[np.uint64(at)], near[np.uint64(at)] = quad.child[np.uint64(lane)], distance
        count += 1
    return count


@inlined_helper
def _meet_triangles(packet: Record, start: Fours, heading: Fours, far: float) -> tuple[int, Four]:
    """Möller and Trumbore's test: a bit for each triangle that is met, and the distances."""
    first, second, corner = _read(packet.first_edge), _read(packet.second_edge), packet.corner
    x, y, z = _read(corner)
    offset = (start[0] - x, start[1] - y, start[2] - z)
    p, q = _cross(heading, second), _cross(offset, first)
    zero, one = broadcast(0.0), broadcast(1.0)
    # A triangle without area gives NaN, which fails every comparison.
    scale = divided(one, _dot(first, p))
    u, v, distance = _dot(offset, p) * scale, _dot(heading, q) * scale, _dot(second, q) * scale
    inside = at_most(zero, u) & at_most(zero, v) & at_most(u + v, one)
    return inside & at_most(zero, distance) & at_most(distance, broadcast(far)), distance


@helper
def _facing(body: Record, packet: Record, k: int, direction: Vec) -> Vec:
    a, b, m = packet.first_edge, packet.second_edge, body.inverse
    x, y, z = cross(
        (a[0, k] * 1.0, a[1, k] * 1.0, a[2, k] * 1.0), (b[0, k] * 1.0, b[1, k] * 1.0, b[2, k] * 1.0)
    )
    x, y, z = (  # A normal goes through the transpose of the inverse.
        m[0, 0] * x + m[1, 0] * y + m[2, 0] * z,
        m[0, 1] * x + m[1, 1] * y + m[2, 1] * z,
        m[0, 2] * x + m[1, 2] * y + m[2, 2] * z,
    )
    side = -1.0 if x * direction[0] + y * direction[1] + z * direction[2] > 0 else 1.0
    return normalized((side * x, side * y, side * z))


@helper
def _entry_rows(d: Vec) -> tuple[int, int, int]:
    """For each axis, 3 if a ray enters boxes at their greatest side, and otherwise 0."""
    return 3 * (d[0] < 0), 3 * (d[1] < 0), 3 * (d[2] < 0)


@helper
def _inverse(d: Vec) -> Fours:
    return _broadcast((_reciprocal(d[0]), _reciprocal(d[1]), _reciprocal(d[2])))


@helper
def _reciprocal(slope: float) -> float:
    return 1 / (min(slope, -_LEAST_SLOPE) if slope < 0 else max(slope, _LEAST_SLOPE))


@helper
def _lowest_lane(bits: int) -> int:
    return (0x12131210 >> 2 * bits) & 3  # a table of two bits for each of the 16 values


@helper
def _to(sides: Singles, row: int, start: Four, inverse: Four) -> Four:
    return (read_four(sides[np.uint64(row)]) - start) * inverse


@helper
def _broadcast(v: Vec) -> Fours:
    return (broadcast(v[0]), broadcast(v[1]), broadcast(v[2]))


@helper
def _read(rows: Singles) -> Fours:
    return (read_four(rows[0]), read_four(rows[1]), read_four(rows[2]))


@helper
def _dot(a: Fours, b: Fours) -> Four:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def _cross(a: Fours, b: Fours) -> Fours:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])
