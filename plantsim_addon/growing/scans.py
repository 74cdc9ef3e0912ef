"""Scans in Blender: points from a file, an object or an array become a recipe."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.base.arrays import Floats, floats
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.grow.scan.parameters import UNITS, ScanOptions, ScanParameters
from ...core.grow.scan.reading import read_cloud
from ...core.grow.scan.reconstruction import reconstruct, upright
from ...core.pipeline.recipe import ScanRecipe
from ...core.spatial.surface_points import on_surface
from ..blender import current, meshes
from . import sources

SURFACE_POINTS = 200_000  # taken from a mesh's faces, besides its vertices


class Found(NamedTuple):
    name: str
    recipe: ScanRecipe
    location: tuple[float, ...]  # in the object that it was found in, or else the origin


def reconstructing(source: Any, species: str | Path | None, given: dict[str, Any]) -> Steps[Found]:
    """Of the `given` parameters this applies `ScanOptions`, and only checks the recipe's."""
    own = ScanOptions().values()
    options = ScanOptions(**{name: value for name, value in given.items() if name in own})
    recipe = ScanRecipe(plant=ScanParameters().as_species(sources.tree(species)[1].plant))
    rest = {name: value for name, value in given.items() if name not in own}
    sources.applied(recipe, rest, sources.standing_at((0, 0, 0)))

    if isinstance(source, bpy.types.Object):
        name, points = f"{source.name} Tree", _points_of(source)
        points *= current.metres() if options.unit == "m" else 1
    elif isinstance(source, str | Path):
        name = Path(source).stem
        points = yield from within(read_cloud(Path(source), options.unit), 0, 0.3)
    else:
        name, points = "Scan", _as_points(source)
    wood = yield from within(reconstruct(points, options), 0.3, 1)
    foot = np.zeros(3)
    if isinstance(source, bpy.types.Object):
        foot = upright(options.up) @ wood.measures["origin"] * UNITS[options.unit]
        foot /= current.metres()
    return Found(name, recipe.updated(wood=wood.packed(name)), tuple(foot.tolist()))


def _as_points(source: Any) -> Floats:
    expected = "a scan must be a file, an object or an (n, 3) array of points"
    try:
        points = floats(source)
    except (TypeError, ValueError) as error:
        raise PlantSimError(expected) from error
    if points.shape[1:] != (3,):
        raise PlantSimError(expected)
    return points


def _points_of(source: Any) -> Floats:
    """In world space, with modifiers. Geometry nodes may have turned a mesh into a point cloud."""
    if source.type not in ("MESH", "POINTCLOUD"):
        raise PlantSimError(f"{source.name!r} is neither a mesh nor a point cloud")
    graph: Any = bpy.context.evaluated_depsgraph_get()
    evaluated = source.evaluated_get(graph)
    points = _points_in(evaluated.data, evaluated.matrix_world)
    if len(points):
        return points
    parts = [
        _points_in(each.object.data, each.matrix_world)
        for each in graph.object_instances
        if each.parent == evaluated and isinstance(each.object.data, bpy.types.PointCloud)
    ]
    # Failing that, the modifiers only draw the points, for instance as cubes.
    return np.concatenate(parts) if parts else _points_in(source.data, evaluated.matrix_world)


def _points_in(data: Any, matrix: Any) -> Floats:
    points = meshes.positions(data, matrix)
    if not getattr(data, "polygons", None):
        return points
    return np.concatenate([points, on_surface(points, meshes.triangles(data)[0], SURFACE_POINTS)])
