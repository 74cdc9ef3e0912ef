"""The calls of `api` that hand plants to other programs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ...core.base.progress import Watch, finish
from ...core.encode.gltf.parameters import ExportParameters
from ..plant.plots import Plants, listed
from . import fbx, geometry, gltf, keyframes, tables
from . import objects as game_objects


def export_gltf(
    targets: Plants, path: str | Path, *, progress: Watch = None, **options: Any
) -> dict[str, Any]:
    """Write plants to a .glb with foliage, baked materials and motion over the scene's frames.

    Returns the file's size, and each plant's vertices, morph targets or bones, and motion error.
    """
    chosen = ExportParameters().updated(**options)
    return finish(gltf.exporting(Path(path).absolute(), listed(targets), chosen), progress)


def export_fbx(
    targets: Plants, path: str | Path, *, progress: Watch = None, **options: Any
) -> dict[str, Any]:
    """Write plants to an .fbx as levels of detail with their textures. Returns as `export_gltf`."""
    chosen = ExportParameters().updated(**options)
    return finish(fbx.exporting(Path(path).absolute(), listed(targets), chosen), progress)


def make_game_asset(
    targets: Plants, *, folder: str | Path | None = None, progress: Watch = None, **options: Any
) -> bpy.types.Collection:
    """Put ordinary objects with image materials in the plants' places, and hide the plants.

    The pictures are saved in `folder`, by default `textures` beside the .blend.
    """
    chosen, place = ExportParameters().updated(**options), folder and Path(folder).absolute()
    steps = game_objects.making(listed(targets), chosen, place or None)
    made: bpy.types.Collection = finish(steps, progress)[0]
    return made


def export_geometry(targets: Plants, path: str | Path, *, progress: Watch = None) -> dict[str, Any]:
    """Write plants at rest to a .ply, .obj or Caribu's .can, with the ids of their organs."""
    return finish(geometry.exporting(Path(path).absolute(), listed(targets)), progress)


def convert_to_keyframes(targets: Plants) -> None:
    """Replace the wind with shape keys on the mesh, keyframed over the scene's frames."""
    finish(keyframes.converting(listed(targets)))


def write_organ_table(plant: bpy.types.Object, path: str | Path) -> None:
    """Write a CSV row for each organ of a wheat plot, as it was grown."""
    finish(tables.writing_organs(plant, Path(path)))


def write_cylinders(plant: bpy.types.Object, path: str | Path) -> None:
    """Write a CSV row for each segment of a scanned tree or plot, in each tree's own frame."""
    finish(tables.writing_cylinders(plant, Path(path)))


def write_inventory(scan: bpy.types.Object, path: str | Path) -> None:
    """Write a CSV row for each tree of a scanned plot, or for one scanned tree."""
    tables.write_inventory(scan, Path(path))
