"""The table of Tang and others: LCD against an AABB tree and an OBB tree, on two wheat blades.

A pair takes microseconds, so each figure is the mean over many pairs, each of one blade and its
copy on an upright stem nearby. The blades are those of a flowering plot that are over 15 cm long.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from bl_ext.user_default.plantsim.core.base.arrays import (
    Floats,
    Ints,
    floats,
    gather,
    ints,
    rotations,
)
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.wheat.grower import grow_wheat
from bl_ext.user_default.plantsim.core.grow.wheat.parameters import WheatParameters
from bl_ext.user_default.plantsim.core.plant.organs import OrganKind, Shapes
from collisions_trees import Aabb, Lcd, Obb
from measure import seconds, show

METHODS = {"LCD": Lcd, "AABB tree": Aabb, "OBB tree": Obb}
UP = (0, 0, 1)
TURN = np.radians(10)


def chosen(shapes: Shapes, rows: Ints) -> Shapes:
    vertex, vertex_start = gather(shapes.vertex_start, rows)
    triangle, triangle_start = gather(shapes.triangle_start, rows)
    return replace(
        shapes,
        vertex_start=vertex_start,
        triangle_start=triangle_start,
        instanced=shapes.instanced[rows],
        vertices=shapes.vertices[vertex],
        triangles=shapes.triangles[triangle],
    )


def crossing_poses(blades: Shapes) -> tuple[Floats, Floats]:
    """Origins and azimuths at which each pair crosses half way along, at 30° to 150°."""
    random, count = np.random.default_rng(0), len(blades) // 2
    azimuth = (2 * np.pi * random.random(count)).repeat(2)
    azimuth[1::2] += np.radians(random.uniform(30, 150, count))
    middle = (blades.triangle_start[1:] + blades.triangle_start[:-1]) // 2
    point = blades.vertices[blades.triangles[middle] + blades.vertex_start[:-1, None]].mean(axis=1)
    return floats(-np.einsum("bij,bj->bi", rotations(UP, azimuth), point)), floats(azimuth)


def turn_and_test(method: Lcd, axes: Floats) -> Ints:
    method.turn_first(axes)
    return method.test()


def main() -> None:
    plant = finish(grow_wheat(WheatParameters(tillers=3), 1))
    long = (plant.organs.kind == OrganKind.LEAF) & (plant.organs.length > 0.15)
    blades = chosen(plant.shapes, ints(plant.organs.shape[long].repeat(2)))
    origin, azimuth = crossing_poses(blades)
    turned = rotations(UP, azimuth[::2] + TURN).transpose(0, 2, 1)
    apart = origin + np.outer(np.arange(len(blades)) % 2, (1, 1, 0))
    show("pairs of blades", len(turned))
    show("triangles to a blade", len(blades.triangles) / len(blades))

    answers = []
    for name, kind in METHODS.items():
        crossing, distant = (kind(blades, at, rotations(UP, azimuth)) for at in (origin, apart))
        diagonal = kind(blades, origin, rotations(UP, np.full(len(blades), np.pi / 4)))
        for each in (crossing, distant, diagonal):
            each.initialize()
        before = crossing.test().copy()
        for step, job in (
            ("initialization", crossing.initialize),
            ("intersecting test", crossing.test),
            ("update after a turn, and test", partial(turn_and_test, crossing, turned)),
            ("non-intersecting test", distant.test),
        ):
            show(f"{name}: {step}", 1e6 * seconds(job, 51) / len(turned), "µs a pair")
        show(f"{name}: root box at 45°, median", 1e6 * np.median(diagonal.volumes()), "cm³")
        assert before.all() and not distant.test().any()
        answers.append((before.tolist(), crossing.test().tolist()))
    show("methods that disagree with LCD", sum(each != answers[0] for each in answers), at_most=0)


main()
