"""The measurements that a forester would take of a tree, from any grower."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...base.arrays import Floats, floats, unit
from ...plant.organs import OrganKind
from ...plant.plant import Plant
from ...plant.skeleton import Skeleton
from ...spatial.extents import ground_area, mean_width, outermost
from .size import breast_height


def tree_summary(
    plant: Plant, _: object = None, unpruned: dict[str, Any] | None = None
) -> dict[str, float]:
    points = np.concatenate([plant.skeleton.position, *_shoot_extremes(plant)])
    organs, shapes = plant.organs, plant.shapes
    leafy = organs.kind == OrganKind.LEAF
    leaves = 0
    if leafy.any():
        on_shape = np.maximum(np.maximum.reduceat(shapes.part, shapes.vertex_start[:-1]), 1)
        leaves = int(on_shape[organs.shape[leafy]].sum())
    height, area = float(points[:, 2].max()), float(organs.area[leafy].sum())
    # Topping a tree must not lower the place where its diameter is read.
    grown = unpruned.get("unpruned_height_m", unpruned.get("height_m", height)) if unpruned else 0
    return ({"unpruned_height_m": grown} if grown else {}) | {
        "height_m": height,
        "crown_width_m": mean_width(points),
        "dbh_m": diameter_at(plant.skeleton, breast_height(grown or height)),
        "leaf_area_m2": area,
        "lai": area / max(ground_area(points), 1e-9),
        "leaves": leaves,
        "shoots": len(organs),
        "branches": plant.skeleton.branches,
    }


def shrub_summary(plant: Plant, *_: object) -> dict[str, float]:
    """Of a hedge or a climber, which have no trunk and no crown."""
    kept, measures = (
        ("height_m", "leaf_area_m2", "leaves", "shoots", "branches"),
        tree_summary(plant),
    )
    return {name: measures[name] for name in kept} | {"stems": int(plant.skeleton.is_stem.sum())}


def mean_leaf_inclination(plant: Plant) -> float:
    """Degrees of the blades from the level, weighted by area, on a sample of the shoots."""
    organs, shapes, total = plant.organs, plant.shapes, np.zeros(2)
    for shape in range(len(shapes)):
        triangles = shapes.triangles[slice(*shapes.triangle_start[shape : shape + 2])]
        triangles = triangles + shapes.vertex_start[shape]
        a, b, c = shapes.vertices[triangles[shapes.part[triangles[:, 0]] > 0]].transpose(1, 0, 2)
        normal, rows = np.cross(b - a, c - a), np.flatnonzero(organs.shape == shape)[::10]
        area = np.linalg.norm(normal, axis=1)
        angle = np.arccos(np.abs(organs.rotation[rows, 2] @ unit(normal).T).clip(0, 1))
        total += (angle @ area).sum(), len(rows) * area.sum()
    return float(np.degrees(total[0] / max(total[1], 1e-30)))


def _shoot_extremes(plant: Plant) -> list[Floats]:
    organs, shapes, found = plant.organs, plant.shapes, []
    for shape in range(len(shapes)):
        vertices = shapes.vertices[shapes.vertex_start[shape] : shapes.vertex_start[shape + 1]]
        extremes = np.unique(outermost(vertices), axis=0)
        rows = organs.shape == shape
        axes = (organs.rotation[rows] * organs.scale[rows, None, None]).reshape(-1, 3)
        turned = np.einsum("ex,ax->ea", extremes, axes).reshape(len(extremes), -1, 3)
        found.append(floats(organs.origin[rows] + turned).reshape(-1, 3))
    return found


def diameter_at(skeleton: Skeleton, height: float) -> float:
    """Of the thickest wood that rises through a height."""
    top, foot = skeleton.position[:, 2], skeleton.position[skeleton.below, 2]
    node = np.flatnonzero((foot < height) & (top >= height))
    place = node - (top[node] - height) / (top[node] - foot[node])
    return 2 * float(skeleton.at(place, skeleton.radius).max(initial=0))
