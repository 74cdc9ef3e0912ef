"""A scanned plot in Blender: a terrain object, whose children are its trees."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ...core.base.errors import PlantSimError
from ..blender import checks
from . import records

ORIGIN = "plantsim_plot_origin"  # on the terrain: where its own origin is in the scan
SHELTER = "plantsim_shelter"  # on a tree: its share of the wind, toward each of 16 directions

Plants = bpy.types.Object | Iterable[bpy.types.Object]


def is_plot(candidate: Any) -> bool:
    return checks.type_of(candidate) == "MESH" and ORIGIN in candidate


def plot_of(candidate: Any) -> Any:
    """The plot that it is or stands in, or None."""
    return next(filter(is_plot, (candidate, getattr(candidate, "parent", None))), None)


def trees_of(scan: Any) -> list[Any]:
    """The scanned trees of a plot by their numbers, or a scanned tree on its own."""
    among = filter(records.is_plant, scan.children) if is_plot(scan) else [scan]
    trees = [each for each in among if "origin" in records.report_of(each)]
    if not trees:
        raise PlantSimError(f"{scan.name!r} is neither a scanned tree nor a plot that has any")
    return sorted(trees, key=lambda tree: records.report_of(tree).get("tree", 0))


def listed(targets: Any) -> list[Any]:
    """One object or several, as a script gives them. A plot stands for its trees."""
    return [
        o for each in objects_in(targets) for o in (trees_of(each) if is_plot(each) else [each])
    ]


def objects_in(targets: Any) -> list[Any]:
    several = isinstance(targets, Iterable) and not isinstance(targets, str | bpy.types.Object)
    given = list(targets) if several else [targets]
    if not given:
        raise PlantSimError("no object was given")
    for each in given:
        if not isinstance(each, bpy.types.ID):
            raise PlantSimError(f"{each!r:.60} is not an object")
        checks.type_of(each)  # It may have been deleted.
    return given
