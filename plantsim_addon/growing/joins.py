"""Notices that the user has joined plants, and has the result take in the ones that were added.

Blender's Join keeps only the active object's modifiers and properties. The others' meshes and
shoots stay in memory until the file is next opened, so this has to be done at once.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.base.errors import PlantSimError
from ..blender import meshes
from ..plant import records
from ..plant.frames import REST
from ..plant.skeletons import PLACE

_sizes: dict[int, int] = {}  # the vertices of each plant's mesh when it was last looked at


class Added(NamedTuple):
    source: Any  # the mesh that stores the plant
    vertices: slice  # of the joined mesh


def added_to(data: Any) -> list[Added]:
    """The runs of vertices that are, attribute for attribute, those of a whole plant."""
    own, found = _marks(data), dict[int, Added]()
    if not len(own):
        return []
    # Joining a linked copy repeats the mesh's own vertices.
    repeats = np.flatnonzero((own == own[0]).all(axis=1))[1:]
    candidates = [(data, own[: repeats[0]])] if len(repeats) else []
    others: list[Any] = [each for each in bpy.data.meshes if 0 < len(each.vertices) < len(own)]
    for each in sorted(filter(records.is_stored, others), key=lambda each: int(each.users)):
        if (own[1:, 2] == _first_check(each)).any():
            candidates.append((each, _marks(each)))
    for source, marks in candidates:
        for start in np.flatnonzero((own == marks[:1]).all(axis=1)).tolist() if len(marks) else ():
            run = slice(start, start + len(marks))
            is_better = start not in found or (found[start].source == data and not source.users)
            if start and is_better and np.array_equal(own[run], marks):
                found[start] = Added(source, run)
    return [found[start] for start in sorted(found)]


def _has_marks(data: Any) -> bool:
    layers = (data.attributes.get(name) for name in (PLACE, REST))
    return all(x and (x.data_type, x.domain) == ("FLOAT_VECTOR", "POINT") for x in layers)


def _first_check(data: Any) -> float:
    return float(data.attributes[PLACE].data[0].vector[2]) if _has_marks(data) else np.nan


def _marks(data: Any) -> Any:
    if not _has_marks(data):
        return np.zeros((0, 6))
    return np.hstack([meshes.read(data, name) for name in (PLACE, REST)])


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _look(_: Any, graph: Any) -> None:
    changed = [each.id.original for each in graph.updates if each.is_updated_geometry]
    # Adopting removes collections that may be among the changed, so all are judged before it.
    for plant in list(filter(records.is_plant, changed)):
        data = plant.data
        if data.is_editmode or data.library or _sizes.get(data.session_uid) == len(data.vertices):
            continue
        _sizes[data.session_uid] = len(data.vertices)
        if records.is_stored(data) and (added := added_to(data)):
            from .adopting import adopt  # loads numba

            try:
                adopt(plant, added)
            except PlantSimError as error:
                print(f"PlantSim: {plant.name!r} could not take in what was joined to it: {error}")


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _forget(*_: Any) -> None:
    """Undo and redo bring back a mesh as Join left it."""
    _sizes.clear()


def register() -> None:
    for handlers, handler in _handlers():
        handlers.append(handler)


def unregister() -> None:
    for handlers, handler in _handlers():
        handlers.remove(handler)


def _handlers() -> list[tuple[Any, Any]]:
    after = bpy.app.handlers
    forgetting = (after.undo_post, after.redo_post, after.load_post)
    return [(after.depsgraph_update_post, _look), *((each, _forget) for each in forgetting)]
