"""Scans in Blender: points from a file, an object or an array become a tree or a plot."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.base.arrays import Floats, floats
from ...core.base.errors import PlantSimError
from ...core.base.files import staged
from ...core.base.progress import Steps, within
from ...core.grow.plot.labelled import require_labellable, write_labelled
from ...core.grow.plot.plots import Plot, Source, find_trees
from ...core.grow.scan.parameters import STANDING, UNITS, ScanOptions, ScanParameters, names_a_field
from ...core.grow.scan.reconstruction import upright
from ...core.pipeline.plots import plot_defaults
from ...core.pipeline.recipe import Recipe, ScanRecipe
from ...core.spatial.surface_points import on_surface
from ..blender import checks, current, meshes
from . import plants, plots, sources

SURFACE_POINTS = 200_000  # taken from a mesh's faces, besides its vertices


class Found(NamedTuple):
    name: str
    sources: list[Source]
    plot: Plot
    recipe: Recipe  # without its wood, and before the `given` parameters
    location: tuple[float, ...]  # in the object that it was found in, or else the origin
    given: dict[str, Any]  # the user's parameters of the recipe


def finding(
    source: Any, species: str | Path | None, given: dict[str, Any], for_scene: bool = True
) -> Steps[Found]:
    """`source` may be a list. The `given` parameters are of `ScanOptions` and of the recipe."""
    own = ScanOptions().values()
    options = ScanOptions(**{name: value for name, value in given.items() if name in own})
    tree = ScanParameters().updated(**STANDING).as_species(sources.tree(species)[1].plant)
    rest = {name: value for name, value in given.items() if name not in own}
    sources.applied(ScanRecipe(plant=tree), rest, sources.standing_at((0, 0, 0)))

    is_list = isinstance(source, list | tuple) and all(map(_is_one_scan, source))
    given_sources = list(source) if is_list else [source]
    scans = [_source_of(each, options) for each in given_sources]
    plot = yield from find_trees(scans, options, for_scene)
    is_object, foot = isinstance(given_sources[0], bpy.types.Object), np.zeros(3)
    if is_object:
        foot = upright(options.up) @ plot.origin * UNITS[options.unit] / current.metres()
    recipe: Recipe = ScanRecipe(plant=tree)
    name = f"{scans[0].name} Tree" if is_object else scans[0].name
    if plot.terrain is not None:
        recipe = recipe.updated(**plot_defaults(recipe, len(plot.trees)))
        name = f"{scans[0].name} Plot" if len(scans) == 1 else "Plot"
    return Found(name, scans, plot, recipe, tuple(foot.tolist()), rest)


def adding(found: Found) -> Steps[Any]:
    """Returns the tree, or the plot's terrain."""
    if not isinstance(found.name, str):
        raise PlantSimError(f"name must be text, not {found.name!r:.60}")
    recipe = plants.as_given(found.recipe, found.given, found.location)
    if found.plot.terrain is not None:
        return (yield from plots.adding(found.plot, recipe, found.name, found.location))
    recipe = recipe.updated(wood=found.plot.trees[0].wood.packed(found.sources[0].name))
    return (yield from plants.adding(recipe, found.name, found.location))


def adding_labelled(found: Found, path: Path) -> Steps[Any]:
    """The labelled scan appears only if the trees do."""
    require_labellable(found.sources, path)
    with staged(path) as draft:
        yield from within(write_labelled(found.sources, found.plot.labels, draft), 0, 0.3)
        return (yield from within(adding(found), 0.3, 1))


def _is_one_scan(source: Any) -> bool:
    return isinstance(source, str | Path | bpy.types.Object) or getattr(source, "ndim", 0) == 2


def _source_of(source: Any, options: ScanOptions) -> Source:
    if isinstance(source, str | Path):
        return Source.of_file(Path(source), options)
    if names_a_field(options.tree_ids):
        raise PlantSimError(f"only a file can have the field {options.tree_ids!r} for tree ids")
    if isinstance(source, bpy.types.Object):
        points = _points_of(source) * (current.metres() if options.unit == "m" else 1)
        return Source.of_points(source.name, points)
    return Source.of_points("Scan", _as_points(source))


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
    if checks.type_of(source) not in ("MESH", "POINTCLOUD"):
        raise PlantSimError(f"{source.name!r} is neither a mesh nor a point cloud")
    checks.require_object_mode(source)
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
