"""Oriented bounding boxes, for leafy shoots and bark.

A blade lies along its own frame, so boxes in that frame fit it. But the leaves of a shoot and the
twigs of a bough point every way, so axis-aligned boxes are mostly empty and a test of two shoots
costs several times as much. So each of their boxes below the root gets axes of its own. Thousands
of shoots share each shape, which amortizes the fitting.
"""

from __future__ import annotations

from ..base.kernels import helper, kernel
from ..base.vectors import Vec, add_scaled, cross, dot, normalized, perpendicular
from .boxes import (
    HIGHEST,
    LOWEST,
    BoxedShapes,
    Record,
    Records,
    bounds,
    composed,
    corners,
    enclose,
    rows,
    run_end,
)
from .simd import Matrix, lower, mix, read, transposed, triple, upper, write

POWER_STEPS = 4  # Any axes give a valid box, so they need only be near the best.


@kernel
def fit(geometry: BoxedShapes, shapes: Records, skipped: int) -> None:
    """Refit the boxes of the shapes that have a `first_frame`, each to its principal axes.

    The first `skipped` nodes of each stay axis-aligned, as a body's root box must be.
    """
    vertices, triangles, nodes, frames = geometry
    for shape in shapes:
        for node in range(shape.root, nodes[shape.root].after if shape.first_frame else 0):
            box, axes = nodes[node], rows(frames[0])
            if node >= shape.root + skipped:
                axes = _principal_axes(_scatter(geometry, shape, node))
            to_local, low, high = transposed(axes), triple(HIGHEST), triple(LOWEST)
            for leaf in nodes[node : box.after]:
                for triangle in range(leaf.item, run_end(leaf, shape)):
                    points = composed(to_local, corners(vertices, triangles, shape, triangle))
                    least, most = bounds(points)
                    low, high = lower(low, least), upper(high, most)
            enclose(box, low, high)
            write(box.centre, mix(axes, read(box.centre)))
            for k in range(3):
                write(frames[shape.first_frame + node - shape.root, k], axes[k])


@helper
def _scatter(geometry: BoxedShapes, shape: Record, node: int) -> Matrix:
    """The second moments of a subtree's corners about their mean."""
    vertices, triangles, nodes, _ = geometry
    origin, total, count = read(nodes[node].centre), triple((0.0, 0.0, 0.0)), 0.0
    x, y, z = total, total, total
    for leaf in nodes[node : nodes[node].after]:
        for triangle in range(leaf.item, run_end(leaf, shape)):
            for point in corners(vertices, triangles, shape, triangle):
                p = point - origin
                x, y, z = x + p * p[0], y + p * p[1], z + p * p[2]
                total, count = total + p, count + 1
    mean = total * (1 / count)
    return (x - total * mean[0], y - total * mean[1], z - total * mean[2])


@helper
def _principal_axes(scatter: Matrix) -> Matrix:
    """Right-handed axes of most, middling and least spread, by subspace iteration."""
    x, y = (0.8, 0.48, 0.36), (-0.6, 0.64, 0.48)
    for _ in range(POWER_STEPS):
        x, y = normalized(_multiply(scatter, x)), _multiply(scatter, y)
        y = normalized(add_scaled(y, x, -dot(x, y)))
    # Points in one spot or on one line leave an axis undecided.
    x = x if dot(x, x) > 0.5 else (1.0, 0.0, 0.0)
    z = cross(x, y)
    z = normalized(z) if dot(z, z) > 0.5 else perpendicular(x)
    return (triple(x), triple(cross(z, x)), triple(z))


@helper
def _multiply(scatter: Matrix, v: Vec) -> Vec:
    w = mix(scatter, triple(v))
    return (w[0] * 1.0, w[1] * 1.0, w[2] * 1.0)
