"""One step of a ray down the hierarchies: through four boxes, or through four triangles."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Ints, Singles
from ..base.kernels import helper, inlined_helper
from ..base.vectors import Vec
from ..collide.boxes import Record
from ..collide.simd import Four, at_most, broadcast, divided, lower, ranks, read_four, upper
from .quads import STACK

WALK = np.dtype(
    [
        # In the frame of the boxes that it is among. The heading is not of unit length in a
        # scaled shape, so that distances stay the canopy's.
        ("start", np.float32, 3),
        ("heading", np.float32, 3),
        ("inverse", np.float32, 3),  # of each part of the heading
        ("entry_row", np.uint32, 3),  # of a QUAD's sides, for each axis
        ("exit_row", np.uint32, 3),
        ("far", np.float32),  # m to the nearest hit so far
        ("count", np.uint32),  # of the nodes that wait
        ("node", np.int32),  # the next to visit
        ("ray", np.int32),
        ("tiles", np.int32),  # that it has entered
        ("instance", np.int32),  # the one that it is in
        ("hit_instance", np.int32),  # -1 without a hit
        ("hit_packet", np.int32),
        ("hit_column", np.int32),
        ("origin", np.float64, 3),  # m in the canopy, where it came into this tile
        ("waiting", np.int32, 2 * STACK),  # nodes, the nearest last
        ("entry", np.float32, 2 * STACK),  # m to the box of each
    ],
    align=True,
)
_LEAST_SLOPE = 1e-18  # stands in for 0 where a ray runs along an axis
_ROUNDING = 1 + 4e-7  # Without it, float32 could make a ray leave a flat box before it enters.

Fours = tuple[Four, Four, Four]  # X, Y and Z of four vectors


@inlined_helper
def aim(walk: Record, origin: Vec, direction: Vec) -> None:
    for axis in range(3):
        slope = direction[axis]
        slope = min(slope, -_LEAST_SLOPE) if slope < 0 else max(slope, _LEAST_SLOPE)
        walk.start[axis], walk.heading[axis], walk.inverse[axis] = origin[axis], slope, 1 / slope
        back = 3 * (slope < 0)
        walk.entry_row[axis], walk.exit_row[axis] = axis + back, axis + 3 - back


@inlined_helper
def push(walk: Record, node: int) -> None:
    walk.waiting[walk.count], walk.entry[walk.count] = node, 0
    walk.count += 1


@inlined_helper
def pop(walk: Record) -> int:
    walk.count -= 1
    walk.node = walk.waiting[walk.count]
    return int(walk.node)


@inlined_helper
def push_children(walk: Record, quad: Record) -> None:
    """Those whose boxes it enters. The others are written beyond the count, to spare a branch."""
    entry, leaving = walk.entry_row, walk.exit_row
    enter = upper(
        upper(_to(walk, quad, entry, 0), _to(walk, quad, entry, 1)),
        upper(_to(walk, quad, entry, 2), broadcast(0.0)),
    )
    leave = lower(
        lower(_to(walk, quad, leaving, 0), _to(walk, quad, leaving, 1)),
        lower(_to(walk, quad, leaving, 2), broadcast(walk.far)),
    )
    rank, count = ranks(enter, leave * broadcast(_ROUNDING)), walk.count
    for k in range(4):
        walk.waiting[count + rank[k]], walk.entry[count + rank[k]] = quad.child[k], enter[k]
    walk.count = count + rank[4]


@inlined_helper
def meet_triangles(walk: Record, packet: Record, number: int) -> None:
    """Möller and Trumbore's test. A hit is noted, and the nodes beyond it are dropped."""
    first, second = _read(packet.first_edge), _read(packet.second_edge)
    (x, y, z), start, heading = (
        _read(packet.corner),
        _broadcast(walk.start),
        _broadcast(walk.heading),
    )
    offset = (start[0] - x, start[1] - y, start[2] - z)
    p, q = _cross(heading, second), _cross(offset, first)
    zero, one = broadcast(0.0), broadcast(1.0)
    # A triangle without area gives NaN or infinity, and fails a comparison.
    scale = divided(one, _dot(first, p))
    u, v, distance = _dot(offset, p) * scale, _dot(heading, q) * scale, _dot(second, q) * scale
    met = at_most(zero, u) & at_most(zero, v) & at_most(u + v, one)
    met &= at_most(zero, distance) & at_most(distance, broadcast(walk.far))
    if not met:
        return
    for k in range(4):
        if met >> k & 1 and distance[k] <= walk.far:
            walk.far, walk.hit_column = distance[k], k
    walk.hit_instance, walk.hit_packet, kept = walk.instance, number, 0
    for k in range(walk.count):
        entry = walk.entry[k]
        walk.waiting[kept], walk.entry[kept] = walk.waiting[k], entry
        kept += entry <= walk.far
    walk.count = kept


@inlined_helper
def _to(walk: Record, quad: Record, rows: Ints, axis: int) -> Four:
    """m to one side of each of four boxes."""
    side = read_four(quad.sides[rows[axis]])
    return (side - broadcast(walk.start[axis])) * broadcast(walk.inverse[axis])


@helper
def _broadcast(v: Singles) -> Fours:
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
