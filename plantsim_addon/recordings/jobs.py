"""Measuring any kind of recording, and giving a plant what was measured."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import bpy
import numpy as np

from ...core.air.parameters import WindParameters
from ...core.base.errors import PlantSimError
from ...core.base.files import write_text
from ...core.base.progress import Steps, within
from ...core.measure import measurement
from ...core.measure.branches import branches_of, with_branches
from ...core.measure.markers import tracking
from ...core.measure.parameters import SwayParameters
from ...core.measure.readers import read_recording
from ..blender import meshes
from ..growing import plants
from ..plant import edits, records, storage
from . import clips, films


def measuring(
    source: Any, depth: str | Path | None, parameters: SwayParameters
) -> Steps[measurement.Measurement]:
    """`source` is a path or a movie clip."""
    path = None if isinstance(source, bpy.types.MovieClip) else _path(source)
    if path and films.is_film(path):
        with films.opened(path, _path(depth) if depth else None, parameters.rate) as film:
            recording = yield from within(tracking(film, parameters), 0, 0.9)
        return (yield from within(measurement.measuring(recording, parameters), 0.9, 1))
    if depth:
        raise PlantSimError("depth frames go only with a video or an image sequence")
    if path is None:
        recording = clips.read_clip(source, parameters.rate)
    elif path.suffix.lower() == ".blend":
        recording = clips.read_blend(path, parameters.rate)
    else:
        recording = yield from within(read_recording(path, parameters), 0, 0)
    return (yield from measurement.measuring(recording, parameters))


def write_report(measured: measurement.Measurement, path: str | Path) -> None:
    write_text(Path(path), json.dumps(measured.report(), indent=2) + "\n")


def applying(
    plant: Any,
    frequency: float,
    damping: float,
    organ_ids: Iterable[int] | Literal["selected"] | None,
) -> Steps[None]:
    """To the whole plant, or to the branches of some organs. A value of 0 changes nothing."""
    WindParameters(sway_frequency=frequency, sway_damping=damping)
    if not (frequency or damping):
        raise PlantSimError("there is no frequency or damping to apply")
    recipe = records.recipe_of(plant)
    edits.require_editable(plant)
    if organ_ids is None:
        values = {"sway_frequency": frequency, "sway_damping": damping}
        recipe = recipe.updated(**{name: value for name, value in values.items() if value})
    elif recipe.is_stand:
        raise PlantSimError(f"{plant.name!r} is a stand; make a plant real to choose its branches")
    else:
        if isinstance(organ_ids, str) and organ_ids == "selected":
            organ_ids = _selected_organs(plant)
        stored = (yield from within(storage.reading(plant), 0, 0)).plant
        branches = branches_of(stored, organ_ids)
        table = with_branches(recipe.motion.branch_sway, stored, branches, frequency, damping)
        recipe = recipe.updated(branch_sway=table)
    yield from plants.regrowing(plant, recipe)


def _selected_organs(plant: Any) -> list[int]:
    """The `organ_id` of the selected faces."""
    mesh = plant.data
    chosen = np.zeros(len(mesh.polygons), np.bool_)
    mesh.polygons.foreach_get("select", chosen)
    # Edit Mode opens with everything selected, and a trunk's frequency is not a twig's.
    if not chosen.any() or chosen.all() or "organ_id" not in mesh.attributes:
        raise PlantSimError(f"select faces of some branches of {plant.name!r} in Edit Mode first")
    return [int(organ) for organ in np.unique(meshes.read(mesh, "organ_id")[chosen])]


def _path(given: Any) -> Path:
    if not isinstance(given, str | Path) or not str(given):
        raise PlantSimError(f"a recording must be a file or a movie clip, not {given!r:.60}")
    return Path(bpy.path.abspath(str(given))).absolute()
