"""One Plant for a mesh to which others were joined, each with its own skeleton and shoots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.base.arrays import floats, singles, transformed
from ...core.base.progress import finish
from ...core.mesh import places
from ...core.mesh.plant_mesh import PlantMesh
from ...core.plant.joining import Shifts, joined, size_of
from ...core.plant.stored import unpacked
from ..blender import meshes
from ..plant import foliage, plant_object, records, storage
from ..plant.frames import REST
from ..plant.skeletons import PLACE
from ..wind.modifier import clear_wind
from . import winds


def adopt(target: Any, added: Sequence[tuple[Any, slice]]) -> None:
    """`added` holds each other plant's mesh, and where its vertices now are."""
    data, recipe = target.data, records.recipe_of(target)
    plant, mesh = unpacked(data[records.PLANT]), storage.mesh_of(data)
    marks, rest = singles(mesh[PLACE]), mesh[REST]
    place = places.decoded(plant.skeleton, marks)
    for _, run in added:
        place[run] = np.nan
    own = ~np.isnan(place)
    inward = np.linalg.inv(places.applied_transform(floats(rest[own]), floats(mesh.vertices[own])))
    points, shoots = transformed(inward, mesh.vertices), [foliage.shapes_of(target)]
    for source, run in added:
        other, shifts = unpacked(source[records.PLANT]), Shifts.after(plant)
        matrix = places.applied_transform(floats(rest[run]), points[run])
        place[run] = places.decoded(other.skeleton, marks[run]) + shifts.place
        rest[run] = transformed(matrix, rest[run])
        before = sum(len(each.objects) for each in shoots if each)
        _relabel(mesh, run, shifts, before, size_of(matrix))
        plant = joined(plant, other, matrix)
        shoots.append(shoots[0] if source == data else foliage.shapes_for(source))
    mesh = places.completed(plant.skeleton, replace(mesh, vertices=singles(points), place=place))

    clear_wind(target)
    for name in ("organ_id", "plant_id", "tiller_id", "anchor", "anchor_organ", "anchor_scale"):
        if name in mesh.layers:
            meshes.write(data, name, *mesh.layers[name])
    storage.store(data, plant, mesh)
    if any(shoots):
        together = foliage.gathered([each for each in shoots if each])
        for copy in plant_object.users_of(data):
            foliage.show(copy, together)
    if recipe.motion.wind:
        finish(winds.rebaking([(target, recipe)]))
    data.update_tag()


def _relabel(mesh: PlantMesh, run: slice, shifts: Shifts, shoots: int, size: float) -> None:
    first = mesh.corners[mesh.face_start[:-1]]
    faces = (first >= run.start) & (first < run.stop)
    for name in ("organ_id", "plant_id", "tiller_id"):
        mesh.get(name, "FACE")[faces] += getattr(shifts, name)
    joints = run.start + np.flatnonzero(mesh.get("anchor", "POINT")[run] > 0)
    mesh.get("anchor", "POINT")[joints] += shoots
    mesh.get("anchor_organ", "POINT")[joints] += shifts.organ_id
    mesh.get("anchor_scale", "POINT", 0.0)[joints] *= size
