"""The first thing that each ray meets: an organ, the ground or the sky.

A ray on its own waits at every step, for a box to come from memory and for a branch that the
processor has mispredicted. So some dozens walk by turns, one step each. A ray's next box is fetched
while the others step, and rays are listed by what they do next, so that a step needs no branch.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats
from ..base.kernels import helper, inlined_helper, parallel_kernel, prange
from ..base.vectors import Vec, add_scaled, cross, load, normalized, store
from ..collide.boxes import Record, Records
from ..collide.simd import prefetch
from .geometry import mapped
from .hierarchy import Hierarchy
from .quads import PACKET, QUAD
from .walking import WALK, aim, meet_triangles, pop, push, push_children

SOIL, SKY = -1, -2  # in place of an organ
MOST_TILES = 10_000  # A ray that crosses this many is level and in a gap; it is let through.
CHUNKS = 32  # of the rays, whatever the number of threads
WALKERS = 32  # rays of a chunk that take turns
_RUN = 512  # neighbouring rays, which meet the same boxes. A chunk takes such runs from all over.
_ENDLESS = 1e18  # m
_END_OF_TILE, _END_OF_INSTANCE = -(2**31), 1 - 2**31  # marks among the nodes that wait
_QUAD_BYTES, _PACKET_BYTES = QUAD.itemsize, PACKET.itemsize


class Hits(NamedTuple):
    organ: Ints  # a row of the OrganList, SOIL or SKY
    point: Floats  # (rays, 3) m, within the tile if there is one
    normal: Floats  # (rays, 3) of unit length, on the side that the ray came from
    is_leaf: Flags


class _Rays(NamedTuple):
    origins: Floats
    directions: Floats
    extent: Floats  # m: the tile's X and Y, or 0, and the top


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
    rays = _Rays(floats(origins), floats(directions), floats([*(tile or (0, 0)), top]))
    scratch = np.empty((CHUNKS, WALKERS), WALK), np.empty((CHUNKS, 2, WALKERS + 1), np.uint32)
    arrays: tuple[Any, ...] = (*hierarchy, *rays, *hits, *scratch)
    _trace(*arrays)
    return hits


@parallel_kernel
def _trace(
    quads: Records,
    root: int,
    packets: Records,
    instances: Records,
    triangle_is_leaf: Flags,
    triangle_organ: Ints,
    origins: Floats,
    directions: Floats,
    extent: Floats,
    organ: Ints,
    point: Floats,
    normal: Floats,
    is_leaf: Flags,
    walks: Records,
    turns: Records,
) -> None:
    for chunk in prange(CHUNKS):
        hierarchy = Hierarchy(quads, root, packets, instances, triangle_is_leaf, triangle_organ)
        rays, hits = _Rays(origins, directions, extent), Hits(organ, point, normal, is_leaf)
        _take_turns(hierarchy, rays, hits, int(_RUN * np.int64(chunk)), walks[chunk], turns[chunk])


@helper
def _take_turns(
    hierarchy: Hierarchy, rays: _Rays, hits: Hits, ray: int, walks: Records, turns: Records
) -> None:
    """Trace the chunk that starts with `ray`."""
    at_quads, at_leaves, quad_count, leaf_count = turns[0], turns[1], 0, 0
    while quad_count < WALKERS and ray < len(rays.origins):
        _begin(hierarchy, rays, walks[quad_count], ray)
        pop(walks[quad_count])
        at_quads[quad_count] = quad_count
        quad_count, ray = quad_count + 1, _after(ray)

    while quad_count or leaf_count:
        stepping, quad_count = at_quads[:quad_count], 0
        for walker in stepping:
            walk = walks[walker]
            push_children(walk, hierarchy.quads[np.uint64(walk.node)])
            is_quad = _fetch(hierarchy, pop(walk))
            at_quads[np.uint64(quad_count)] = at_leaves[np.uint64(leaf_count)] = walker
            quad_count, leaf_count = quad_count + is_quad, leaf_count + 1 - is_quad

        if 2 * leaf_count < quad_count:
            continue
        stepping, leaf_count = at_leaves[:leaf_count], 0
        for walker in stepping:
            walk = walks[walker]
            leaf = ~walk.node
            if leaf < len(hierarchy.packets):
                meet_triangles(walk, hierarchy.packets[np.uint64(leaf)], leaf)
            elif walk.node > _END_OF_INSTANCE:
                _enter_instance(hierarchy, rays, walk, leaf - len(hierarchy.packets))
            elif walk.node == _END_OF_INSTANCE:
                aim(walk, _origin(walk), load(rays.directions, walk.ray))
            elif _end_tile(hierarchy, rays, hits, walk):
                if ray >= len(rays.origins):
                    continue
                _begin(hierarchy, rays, walk, ray)
                ray = _after(ray)
            is_quad = _fetch(hierarchy, pop(walk))
            at_quads[np.uint64(quad_count)] = at_leaves[np.uint64(leaf_count)] = walker
            quad_count, leaf_count = quad_count + is_quad, leaf_count + 1 - is_quad


@helper
def _after(ray: int) -> int:
    """The chunk's next."""
    return ray + 1 + ((CHUNKS - 1) * _RUN if (ray + 1) % _RUN == 0 else 0)


@inlined_helper
def _fetch(hierarchy: Hierarchy, node: int) -> int:
    """Start a node on its way from memory. Gives 1 for a QUAD, and 0 for a leaf or a mark."""
    quad = np.int64(hierarchy.quads.ctypes.data) + node * _QUAD_BYTES
    packet = np.int64(hierarchy.packets.ctypes.data) + ~node * _PACKET_BYTES
    is_quad = 1 + (node >> 31)
    address = packet + is_quad * (quad - packet)
    for offset in (0, 64, 128):
        prefetch(int(address + offset))
    return is_quad


@inlined_helper
def _begin(hierarchy: Hierarchy, rays: _Rays, walk: Record, ray: int) -> None:
    (x, y, z), width, length = load(rays.origins, ray), rays.extent[0], rays.extent[1]
    if width:
        x, y = x - width * math.floor(x / width), y - length * math.floor(y / length)
    walk.ray, walk.tiles = ray, 0
    _enter_tile(hierarchy, rays, walk, (x, y, z))


@inlined_helper
def _enter_tile(hierarchy: Hierarchy, rays: _Rays, walk: Record, origin: Vec) -> None:
    direction = load(rays.directions, walk.ray)
    walk.origin[0], walk.origin[1], walk.origin[2] = origin
    walk.far, walk.hit_instance = min(_exits(origin, direction, rays.extent)), -1
    walk.count, walk.tiles = 0, walk.tiles + 1
    aim(walk, origin, direction)
    push(walk, _END_OF_TILE)
    push(walk, hierarchy.root)


@inlined_helper
def _enter_instance(hierarchy: Hierarchy, rays: _Rays, walk: Record, instance: int) -> None:
    body, direction = hierarchy.instances[instance], load(rays.directions, walk.ray)
    aim(walk, mapped(body.inverse, _origin(walk), 1.0), mapped(body.inverse, direction, 0.0))
    walk.instance = instance
    if walk.count > 1:  # Otherwise no box of the canopy's frame is left.
        push(walk, _END_OF_INSTANCE)
    push(walk, body.root + 0)


@inlined_helper
def _end_tile(hierarchy: Hierarchy, rays: _Rays, hits: Hits, walk: Record) -> bool:
    """Write the ray's row of Hits and give True, or else send it into the next tile."""
    ray, origin = walk.ray, _origin(walk)
    direction = load(rays.directions, ray)
    if walk.hit_instance >= 0:
        body, packet = hierarchy.instances[walk.hit_instance], hierarchy.packets[walk.hit_packet]
        triangle = packet.triangle[walk.hit_column]
        hits.organ[ray] = body.organ if body.organ >= 0 else hierarchy.triangle_organ[triangle]
        hits.is_leaf[ray] = hierarchy.is_leaf[triangle]
        store(hits.point, ray, add_scaled(origin, direction, walk.far * 1.0))
        store(hits.normal, ray, _facing(body, packet, walk.hit_column, direction))
        return True
    to_x, to_y, to_z = _exits(origin, direction, rays.extent)
    x, y, z = add_scaled(origin, direction, min(to_x, to_y, to_z))
    if to_z <= min(to_x, to_y) or walk.tiles >= MOST_TILES:
        hits.organ[ray], hits.is_leaf[ray] = SOIL if direction[2] < 0 else SKY, False
        store(hits.point, ray, (x, y, 0.0))
        store(hits.normal, ray, (0.0, 0.0, 1.0))
        return True
    if to_x <= to_y:
        x = 0.0 if direction[0] > 0 else rays.extent[0]
    else:
        y = 0.0 if direction[1] > 0 else rays.extent[1]
    _enter_tile(hierarchy, rays, walk, (x, y, z))
    return False


@helper
def _origin(walk: Record) -> Vec:
    return (walk.origin[0], walk.origin[1], walk.origin[2])


@helper
def _exits(origin: Vec, direction: Vec, extent: Floats) -> Vec:
    """m until a ray leaves the tile along X and along Y, and the canopy along Z."""
    return (
        _exit(origin[0], direction[0], extent[0]),
        _exit(origin[1], direction[1], extent[1]),
        _exit(origin[2], direction[2], extent[2]),
    )


@helper
def _exit(position: float, slope: float, size: float) -> float:
    """Of the span from 0 to `size`. A size of 0 has no end."""
    if size == 0 or slope == 0:
        return _ENDLESS
    return min(((size if slope > 0 else 0.0) - position) / slope, _ENDLESS)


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
