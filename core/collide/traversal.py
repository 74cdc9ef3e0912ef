"""Two organs against each other: a synchronous depth-first walk of both hierarchies.

All boxes of a blade share its frame. So one relative rotation serves every pair of boxes, where a
tree of oriented boxes composes a new one at each step. Boxes are tested in float32, grown by more
than it can err; triangles are tested in float64.
"""

from __future__ import annotations

import math

from ..base.arrays import Floats, Ints
from ..base.kernels import helper, inlined_helper
from ..base.vectors import Vec, add_scaled, load, scale, sub
from .boxes import (
    HIGHEST,
    LOWEST,
    BoxedShapes,
    Record,
    absolute,
    bounds,
    composed,
    corners,
    crossed,
    enclose,
    rows,
    run_end,
)
from .hierarchy import DEEPEST
from .simd import Matrix, Triple, any_positive, lower, mix, read, rolled, transposed, triple, upper
from .triangles import TOUCH, Zone, meet

STACK = 6 * DEEPEST + 4  # Pairs of nodes. A step down either tree leaves at most three queued.
SLACK = 2e-6  # Of the distances involved: some thirty float32 roundings.
UPRIGHT = 1 - 1e-7  # The cosine between two Z axes above which organs share the vertical.
DESCENT_RATIO = 2.0  # A box this many times the other's size is descended alone.

Axes = tuple[Vec, Vec, Vec]


@helper
def vector(values: Floats) -> Vec:
    return (values[0], values[1], values[2])


@helper
def axes_of(body: Record) -> Axes:
    return (vector(body.axes[0]), vector(body.axes[1]), vector(body.axes[2]))


@helper
def box_in_world(box: Record, body: Record, root: Record, margin: float) -> None:
    """Fit an upright box round a body's root box, with `margin` m to spare."""
    axes = rows(body.axes)
    centre = read(body.origin) + mix(axes, read(root.centre)) * body.scale
    half = mix(absolute(axes), read(root.half)) * body.scale
    half = half + (margin + SLACK * body.scale * _extent(root))
    enclose(box, centre - half, centre + half)


@helper
def contacts(
    geometry: BoxedShapes,
    a: Record,
    b: Record,
    attached: int,
    clearance: float,
    stack: Ints,
    found: Ints,
    limit: int,
) -> int:
    """Count the pairs of triangles of two bodies that collide, stopping at `limit`.

    `attached` is 1 if b bears a, -1 if a bears b, and otherwise 0. Pairs nearer than `clearance` m
    count too. As many as fit are written to `found` (n, 2). `stack` is (STACK, 2) scratch.
    """
    vertices, triangles, nodes, frames = geometry
    shape_a, shape_b, inv_scale = a.shape, b.shape, 1.0 / a.scale
    size, into_a = b.scale * inv_scale, transposed(rows(a.axes))
    turn = composed(into_a, rows(b.axes))
    shift = mix(into_a, triple(sub(vector(b.origin), vector(a.origin)))) * inv_scale
    extent = _extent(nodes[shape_a.root]) + size * _extent(nodes[shape_b.root])
    gap = clearance * inv_scale + (TOUCH * inv_scale + SLACK * (extent + _total(abs(shift))))
    fitted = shape_a.first_frame > 0 or shape_b.first_frame > 0
    ratio = 1.0 if fitted else DESCENT_RATIO

    count, top = 0, 1
    stack[0, 0], stack[0, 1] = shape_a.root, shape_b.root
    while top > 0:
        top -= 1
        i, j = stack[top, 0], stack[top, 1]
        box_a, box_b = nodes[i], nodes[j]
        half_a, half_b = read(box_a.half) + gap, read(box_b.half) * size
        between = shift + mix(turn, read(box_b.centre)) * size - read(box_a.centre)
        axes, into_box = turn, rows(frames[0])
        if fitted:
            into_box = transposed(rows(frames[_frame(shape_a, i)]))
            axes = composed(into_box, composed(turn, rows(frames[_frame(shape_b, j)])))
            between = mix(into_box, between)
        if _separated(axes, between, half_a, half_b):
            continue

        size_a, size_b = _total(half_a), _total(half_b)
        opens_a = (box_a.item < 0) & ((box_b.item >= 0) | (ratio * size_a >= size_b))
        opens_b = (box_b.item < 0) & ((box_a.item >= 0) | (ratio * size_b > size_a))
        if opens_a | opens_b:
            next_a = nodes[i + 1].after if opens_a else i
            next_b = nodes[j + 1].after if opens_b else j
            stack[top, 0], stack[top, 1] = next_a, next_b
            stack[top + 1, 0], stack[top + 1, 1] = i + opens_a, j + opens_b
            stack[top + 2, 0], stack[top + 2, 1] = next_a, j + 1
            stack[top + 3, 0], stack[top + 3, 1] = i + 1, next_b
            top += 4 if opens_a & opens_b else 2
            continue

        # Two leaves. In the frame of the first box, mark the other's triangles that enter it.
        centre, offset = mix(into_box, read(box_a.centre)), mix(into_box, shift)
        x, y, z = composed(into_box, turn)
        from_b = (x * size, y * size, z * size)
        marked, low, high = 0, triple(HIGHEST), triple(LOWEST)
        for second in range(box_b.item, run_end(box_b, shape_b)):
            least, most = bounds(composed(from_b, corners(vertices, triangles, shape_b, second)))
            if not any_positive(upper(least + offset - centre, centre - offset - most) - half_a):
                marked |= 1 << (second - box_b.item)
                low, high = lower(low, least), upper(high, most)
        for first in range(box_a.item, run_end(box_a, shape_a) if marked else 0):
            p, q, r = composed(into_box, corners(vertices, triangles, shape_a, first))
            corners_a = (p - offset, q - offset, r - offset)
            least, most = bounds(corners_a)
            if any_positive(upper(low - most, least - high) - gap):
                continue
            for second in range(box_b.item, run_end(box_b, shape_b)):
                if not marked >> (second - box_b.item) & 1:
                    continue
                corners_b = composed(from_b, corners(vertices, triangles, shape_b, second))
                if plainly_apart(corners_a, corners_b, gap):
                    continue
                if collide(vertices, triangles, a, first, b, second, attached, clearance):
                    if count < len(found):
                        found[count, 0], found[count, 1] = first, second
                    count += 1
                    if count == limit:
                        return count
    return count


@inlined_helper
def plainly_apart(a: Matrix, b: Matrix, gap: float) -> bool:
    """Whether two triangles' bounds, or projections on either's normal, lie over `gap` apart."""
    (low_a, high_a), (low_b, high_b) = bounds(a), bounds(b)
    if any_positive(upper(low_a - high_b, low_b - high_a) - gap):
        return True
    normal_a, normal_b = crossed(a[1] - a[0], a[2] - a[0]), crossed(b[1] - b[0], b[2] - b[0])
    axes = transposed((normal_a, normal_b, normal_b))
    (low_a, high_a), (low_b, high_b) = bounds(composed(axes, a)), bounds(composed(axes, b))
    lengths = abs(axes[0]) + abs(axes[1]) + abs(axes[2])
    return any_positive(upper(low_a - high_b, low_b - high_a) - lengths * gap)


@helper
def collide(
    vertices: Floats,
    triangles: Ints,
    a: Record,
    first: int,
    b: Record,
    second: int,
    attached: int,
    clearance: float,
) -> bool:
    """The exact test of a triangle of each body, in world axes about the joint between them."""
    borne = b if attached < 0 else a
    joint = vector(borne.origin)
    fused = a.fused_below if a.individual == b.individual else -math.inf
    # The zone shrinks by the clearance, so that rounding cannot carry a crossing out of it.
    radius = max(borne.joint_reach - clearance, 0.0) if attached else 0.0
    return meet(
        _world_triangle(vertices, triangles[first], a, joint),
        _world_triangle(vertices, triangles[second], b, joint),
        max(clearance, TOUCH),
        Zone(radius, fused - clearance - joint[2]),
    )


@helper
def _world_triangle(vertices: Floats, triangle: Ints, body: Record, joint: Vec) -> Axes:
    origin, first = sub(vector(body.origin), joint), body.shape.first_vertex
    return (
        _transform(body, origin, load(vertices, first + triangle[0])),
        _transform(body, origin, load(vertices, first + triangle[1])),
        _transform(body, origin, load(vertices, first + triangle[2])),
    )


@helper
def _transform(body: Record, origin: Vec, point: Vec) -> Vec:
    (x, y, z), (u, v, w) = axes_of(body), scale(point, body.scale)
    return add_scaled(add_scaled(add_scaled(origin, x, u), y, v), z, w)


@helper
def _frame(shape: Record, node: int) -> int:
    return int(shape.first_frame + node - shape.root if shape.first_frame else 0)


@helper
def _total(v: Triple) -> float:
    return v[0] + v[1] + v[2]


@helper
def _extent(root: Record) -> float:
    """No point of a shape is farther than this from its origin."""
    return _total(abs(read(root.centre)) + read(root.half))


@inlined_helper
def _separated(axes: Matrix, between: Triple, half_a: Triple, half_b: Triple) -> bool:
    """The separating axis test, in the frame of box a. `axes` are those of box b."""
    # When organs share the vertical, the five distinct face normals are the only axes to test.
    back, span = transposed(axes), absolute(axes)
    along_a = abs(between) - (half_a + mix(span, half_b))
    along_b = abs(mix(back, between)) - (half_b + mix(absolute(back), half_a))
    if any_positive(upper(along_a, along_b)):
        return True
    if axes[2][2] > UPRIGHT:
        return False
    x = _edge_gaps(between, axes[0], half_a) - (span[2] * half_b[1] + span[1] * half_b[2])
    y = _edge_gaps(between, axes[1], half_a) - (span[0] * half_b[2] + span[2] * half_b[0])
    z = _edge_gaps(between, axes[2], half_a) - (span[1] * half_b[0] + span[0] * half_b[1])
    return any_positive(upper(upper(x, y), z) - SLACK * _total(half_b))


@helper
def _edge_gaps(between: Triple, edge: Triple, half_a: Triple) -> Triple:
    """From box a to the centre of b, along the three edge cross-product axes."""
    reach = rolled(half_a * rolled(abs(edge)) + rolled(half_a) * abs(edge))
    return abs(crossed(between, edge)) - reach
