"""A canopy's structure: its envelope, its organs' areas, and leaf area and angle by height."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats, unit
from ..base.kernels import helper, kernel
from ..base.progress import Progress, Steps
from ..base.vectors import Vec, cross, dot, length, load, sub
from .geometry import Geometry, mapped

ANGLE_CLASSES = 9  # of 10° each
AXES = floats(np.r_[np.eye(3), -np.eye(3)])
# The outward normals of an envelope's 98 planes, the axes first.
_STEPS = [v for v in itertools.product(range(-2, 3), repeat=3) if math.gcd(*v) == 1]
ENVELOPE = floats(np.r_[AXES, unit([v for v in _STEPS if sum(map(abs, v)) > 1])])
_BATCH = 3_000_000  # triangles between reports of progress


class Structure(NamedTuple):
    """Areas are m², of one side."""

    organ_area: Floats  # (organs,)
    organ_height: Floats  # (organs,) m, of the centre of that area
    leaf_area: Floats  # (layers,) from the ground up
    other_area: Floats  # (layers,) the surface of wood, sheaths and ears
    inclination: Floats  # (layers,) degrees from the horizontal, averaged by leaf area
    angle_area: Floats  # (ANGLE_CLASSES,) leaf area by inclination


def reach(geometry: Geometry, normals: Floats) -> Floats:
    """(normals,) m that the plants extend from the origin along each."""
    radii = np.linalg.norm(geometry.vertices[geometry.vertex_start[1] :], axis=1)
    start = geometry.vertex_start[1:-1] - geometry.vertex_start[1]
    radius = np.append(np.inf, np.maximum.reduceat(radii, start) if len(start) else [])
    farthest = np.full(len(normals), -np.inf)
    _extend(geometry, radius, normals, farthest)
    return farthest


def surveying(geometry: Geometry, organs: int, top: float, layers: int) -> Steps[Structure]:
    sums = Structure(*map(np.zeros, (organs, organs, layers, layers, layers, ANGLE_CLASSES)))
    done = np.cumsum(np.diff(geometry.triangle_start)[geometry.shape], dtype=np.int64)
    ends = np.unique(np.searchsorted(done, np.arange(0, done[-1], _BATCH)))
    for first, end in itertools.pairwise([*ends.tolist(), len(done)]):
        yield Progress("Measuring leaf area", first / len(done))
        _add_up(geometry, first, end, top / layers, sums)
    return sums._replace(
        organ_height=sums.organ_height / np.maximum(sums.organ_area, 1e-300),
        inclination=sums.inclination / np.maximum(sums.leaf_area, 1e-300),
    )


@kernel
def _extend(geometry: Geometry, radius: Floats, normals: Floats, farthest: Floats) -> None:
    for body in range(len(geometry.shape)):
        m, shape = geometry.matrix[body], geometry.shape[body]
        x, y, z = (
            (m[0, 0], m[1, 0], m[2, 0]),
            (m[0, 1], m[1, 1], m[2, 1]),
            (m[0, 2], m[1, 2], m[2, 2]),
        )
        for k in range(len(normals)):
            normal = load(normals, k)
            local = (dot(x, normal), dot(y, normal), dot(z, normal))
            base = dot((m[0, 3], m[1, 3], m[2, 3]), normal)
            most = farthest[k] - base
            if radius[shape] * length(local) > most:
                for vertex in range(geometry.vertex_start[shape], geometry.vertex_start[shape + 1]):
                    most = max(most, dot(load(geometry.vertices, vertex), local))
                farthest[k] = base + most


@kernel
def _add_up(geometry: Geometry, first: int, end: int, thickness: float, sums: Structure) -> None:
    """Heights and inclinations are left multiplied by their areas."""
    last = len(sums.leaf_area) - 1
    for body in range(first, end):
        m, shape = geometry.matrix[body], geometry.shape[body]
        for triangle in range(geometry.triangle_start[shape], geometry.triangle_start[shape + 1]):
            a = mapped(m, load(geometry.vertices, geometry.corners[triangle, 0]), 1.0)
            b = mapped(m, load(geometry.vertices, geometry.corners[triangle, 1]), 1.0)
            c = mapped(m, load(geometry.vertices, geometry.corners[triangle, 2]), 1.0)
            normal = cross(sub(b, a), sub(c, a))
            area = length(normal) / 2
            if area == 0:
                continue
            organ = geometry.body_organ[body] if body else geometry.triangle_organ[triangle]
            sums.organ_area[organ] += area
            sums.organ_height[organ] += area * (a[2] + b[2] + c[2]) / 3
            is_leaf, angle = geometry.is_leaf[triangle], 0.0
            if is_leaf:
                angle = math.degrees(math.acos(min(abs(normal[2]) / (2 * area), 1.0)))
                sums.angle_area[min(int(angle * ANGLE_CLASSES / 90), ANGLE_CLASSES - 1)] += area

            low, high = min(a[2], b[2], c[2]), max(a[2], b[2], c[2])
            heights, counted = (low, a[2] + b[2] + c[2] - low - high, high), 0.0
            lowest = min(max(int(low / thickness), 0), last)
            highest = min(max(int(high / thickness), 0), last)
            for layer in range(lowest, highest + 1):
                share = _share_below(heights, (layer + 1) * thickness) if layer < highest else 1.0
                part, counted = area * (share - counted), share
                if is_leaf:
                    sums.leaf_area[layer] += part
                    sums.inclination[layer] += part * angle
                else:
                    sums.other_area[layer] += part


@helper
def _share_below(heights: Vec, level: float) -> float:
    """Of the area of a triangle whose corners have these heights, in rising order."""
    low, middle, high = heights
    if level <= low or level >= high:
        return 0.0 if level <= low else 1.0
    if level < middle:
        return (level - low) ** 2 / ((middle - low) * (high - low))
    return 1 - (high - level) ** 2 / ((high - middle) * (high - low))
