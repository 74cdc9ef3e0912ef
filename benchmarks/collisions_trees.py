"""The two hierarchies that the paper measures LCD against, built from the same parts as LCD.

All three share the splitting rule, the triangles to a leaf, the vector arithmetic and the triangle
test, so they differ only in their boxes. The AABB tree refits after a turn and is not rebuilt.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from bl_ext.user_default.plantsim.core.base.arrays import Floats, Ints, floats, ints
from bl_ext.user_default.plantsim.core.base.vectors import add_scaled, load, store
from bl_ext.user_default.plantsim.core.collide.boxes import (
    HIGHEST,
    LOWEST,
    BoxedShapes,
    Records,
    bounds,
    corners,
    disjoint,
    enclose,
    run_end,
)
from bl_ext.user_default.plantsim.core.collide.detect import ALL
from bl_ext.user_default.plantsim.core.collide.fitting import fit
from bl_ext.user_default.plantsim.core.collide.hierarchy import box_shapes
from bl_ext.user_default.plantsim.core.collide.scene import BLADE_RUN, Exemptions
from bl_ext.user_default.plantsim.core.collide.simd import lower, read, triple, upper
from bl_ext.user_default.plantsim.core.collide.traversal import (
    SLACK,
    STACK,
    axes_of,
    collide,
    contacts,
    plainly_apart,
    vector,
)
from bl_ext.user_default.plantsim.core.plant.organs import Shapes


def kernel(function: Callable[..., None]) -> Any:
    """Not cached, since the cache would not notice a change to PlantSim's own kernels."""
    return numba.njit(error_model="numpy", _nrt=False)(function)


class Lcd:
    """Blades in pairs, 0 with 1 and 2 with 3, whose boxes stay in their own frames."""

    def __init__(self, blades: Shapes, origin: Floats, rotation: Floats) -> None:
        self.blades, self.run = blades, np.full(len(blades), BLADE_RUN, np.int32)
        self.bodies = Exemptions.none(len(blades)).bodies(ints(np.arange(len(blades))))
        self.bodies["origin"], self.bodies["scale"] = origin, 1
        self.bodies["axes"] = rotation.transpose(0, 2, 1)
        self.stack = np.empty((STACK, 2), np.int32)
        self.hits = np.empty(len(blades) // 2, np.int32)

    def initialize(self) -> None:
        self._box(self.blades.vertices)

    def test(self) -> Ints:
        """For each pair, how many of their triangles cross."""
        _test_pairs(self.geometry, self.bodies, self.stack, self.hits)
        return self.hits

    def turn_first(self, axes: Floats) -> None:
        """Give the first blade of each pair new axes."""
        self.bodies["axes"][::2] = axes

    def volumes(self) -> Floats:
        """m³ of each root box."""
        return floats(8 * self.geometry.nodes["half"][self.bodies["shape"]["root"]].prod(axis=1))

    def _box(self, vertices: Floats) -> None:
        blades = self.blades
        self.geometry, self.shapes = box_shapes(
            vertices, blades.triangles, blades.vertex_start, blades.triangle_start, self.run
        )
        self.bodies["shape"] = self.shapes


class Obb(Lcd):
    """Every box, the root too, lies along the principal axes of its triangles."""

    def initialize(self) -> None:
        self._box(self.blades.vertices)
        frames = np.empty((1 + len(self.geometry.nodes), 3, 4), np.float32)
        frames[0] = np.eye(3, 4)
        self.geometry = self.geometry._replace(frames=frames)
        self.shapes["first_frame"] = self.shapes["root"] + 1
        self.bodies["shape"] = self.shapes
        fit(self.geometry, self.shapes, 0)


class Aabb(Lcd):
    """Vertices and boxes are in the world."""

    def initialize(self) -> None:
        world = np.empty_like(self.blades.vertices)
        _place(self.blades.vertices, self.blades.vertex_start, self.bodies, 1, world)
        self._box(world)
        self.placed = self.bodies.copy()
        self.placed["axes"], self.placed["origin"] = np.eye(3), 0

    def test(self) -> Ints:
        _test_upright_pairs(self.geometry, self.placed, self.stack, self.hits)
        return self.hits

    def turn_first(self, axes: Floats) -> None:
        super().turn_first(axes)
        _place(
            self.blades.vertices, self.blades.vertex_start, self.bodies, 2, self.geometry.vertices
        )
        _refit(self.geometry, self.shapes[::2])


@kernel
def _test_pairs(geometry: BoxedShapes, bodies: Records, stack: Ints, hits: Ints) -> None:
    for pair in range(len(hits)):
        a, b = bodies[2 * pair], bodies[2 * pair + 1]
        hits[pair] = contacts(geometry, a, b, 0, 0.0, stack, stack[:0], ALL)


@kernel
def _place(local: Floats, start: Ints, bodies: Records, step: int, world: Floats) -> None:
    for i in range(0, len(bodies), step):
        (x, y, z), origin = axes_of(bodies[i]), vector(bodies[i].origin)
        for vertex in range(start[i], start[i + 1]):
            u, v, w = load(local, vertex)
            store(world, vertex, add_scaled(add_scaled(add_scaled(origin, x, u), y, v), z, w))


@kernel
def _refit(geometry: BoxedShapes, shapes: Records) -> None:
    vertices, triangles, nodes, _ = geometry
    for shape in shapes:
        for node in range(nodes[shape.root].after - 1, shape.root - 1, -1):
            box, low, high = nodes[node], triple(HIGHEST), triple(LOWEST)
            for triangle in range(box.item, run_end(box, shape)):
                least, most = bounds(corners(vertices, triangles, shape, triangle))
                low, high = lower(low, least), upper(high, most)
            if box.item < 0:
                for child in (nodes[node + 1], nodes[nodes[node + 1].after]):
                    centre, half = read(child.centre), read(child.half)
                    low, high = lower(low, centre - half), upper(high, centre + half)
            enclose(box, low, high)


@kernel
def _test_upright_pairs(geometry: BoxedShapes, bodies: Records, stack: Ints, hits: Ints) -> None:
    vertices, triangles, nodes, _ = geometry
    for pair in range(len(hits)):
        a, b = bodies[2 * pair], bodies[2 * pair + 1]
        stack[0, 0], stack[0, 1] = a.shape.root, b.shape.root
        count, waiting = 0, 1
        while waiting:
            waiting -= 1
            i, j = stack[waiting, 0], stack[waiting, 1]
            box_a, box_b = nodes[i], nodes[j]
            if disjoint(box_a, read(box_b.centre), read(box_b.half)):
                continue
            opens_a, opens_b = box_a.item < 0, box_b.item < 0
            if opens_a or opens_b:
                for side_a in range(1 + opens_a):
                    for side_b in range(1 + opens_b):
                        stack[waiting, 0] = nodes[i + 1].after if side_a else i + opens_a
                        stack[waiting, 1] = nodes[j + 1].after if side_b else j + opens_b
                        waiting += 1
                continue
            for second in range(box_b.item, run_end(box_b, b.shape)):
                theirs = corners(vertices, triangles, b.shape, second)
                low, high = bounds(theirs)
                if disjoint(box_a, (low + high) * 0.5, (high - low) * 0.5 + SLACK):
                    continue
                for first in range(box_a.item, run_end(box_a, a.shape)):
                    if not plainly_apart(
                        corners(vertices, triangles, a.shape, first), theirs, SLACK
                    ):
                        count += collide(vertices, triangles, a, first, b, second, 0, 0.0)
        hits[pair] = count
