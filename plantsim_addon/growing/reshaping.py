"""Changing a plant as it stands, with the user's edits to its mesh, for pruning and shaping."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps, within
from ...core.mesh.plant_mesh import PlantMesh
from ...core.mesh.pruning import Pruned
from ...core.pipeline import edit_lists
from ...core.pipeline.plants import Built, in_wind, reshaped
from ...core.pipeline.recipe import Recipe
from ...core.plant.edits import Edit
from ...core.plant.plant import Plant
from ...core.shaping.clearing import cleared
from ..blender import current, meshes
from ..plant import edits, foliage, own_keys, plant_object, records, storage
from ..plant.edits import WouldLoseError
from ..plant.frames import REST
from ..plant.storage import Stored
from ..wind.modifier import clear_wind
from . import timelapses, winds

Change = Callable[[Plant, PlantMesh, int], Steps[Pruned]]  # The last is the slot for sawn wood.


def with_edit(
    target: Any, recipe: Recipe, plant: Plant, edit: Edit | None, *, discard_edits: bool
) -> Recipe:
    if edit_lists.outgrown(recipe, plant) and not discard_edits:
        raise WouldLoseError(
            f"{target.name!r} has edits from when it was older, which changing it now would discard"
        )
    return edit_lists.with_edit(recipe, plant, edit)


class Writer(NamedTuple):
    check: Callable[[], None]  # raises if the user has gone on, so that it could not be written
    write: Callable[[], None]


def reshaping(
    target: Any, recipe: Recipe, stored: Stored, change: Change, *, discard_edits: bool
) -> Steps[None]:
    writer = yield from preparing(target, recipe, stored, change, discard_edits=discard_edits)
    writer.check()
    writer.write()


def preparing(
    target: Any, recipe: Recipe, stored: Stored, change: Change, *, discard_edits: bool
) -> Steps[Writer]:
    old, size = target.data, len(stored.mesh.place)
    yield Progress("Shaping", 0)
    whole = Built(recipe, stored.plant, stored.mesh, records.report_of(target))
    end_grain, tree = plant_object.end_grain_slot(old), recipe.as_tree()
    # Where a vertex grew moves with it, and only the user's own offset from there is kept.
    steps = change(stored.plant, _with_rest(stored.mesh, -1), end_grain)
    plant, mesh, source = yield from within(steps, 0, 0.3)
    if tree and tree.shaping.clearance:
        plant, mesh, kept = yield from within(
            cleared(plant, mesh, tree.shaping, end_grain), 0.3, 0.4
        )
        source = source[kept]
    built = reshaped(whole, plant, _with_rest(mesh, 1))
    if not records.is_draft(target):
        built = yield from within(in_wind(built, current.fps()), 0.4, 1)
    past = yield from timelapses.renewing(target, built)
    plant_object.prepare()

    def check() -> None:
        require_reshapable(target, discard_edits=discard_edits)
        if target.data != old or len(old.vertices) != size:
            raise PlantSimError(f"{target.name!r} was edited meanwhile; change it again")

    def write() -> None:
        clear_wind(target)
        groups, as_grown = meshes.read_groups(target), edits.is_as_grown(old)
        data = plant_object.cut_data(old, old.name, built.mesh, stored.applied)
        storage.store(data, built.plant, built.mesh)
        if as_grown:
            edits.mark_as_grown(data)
        plant_object.swap_mesh(old, data)
        meshes.write_groups(target, groups, source)
        if not len(built.mesh.anchors()):
            for copy in plant_object.users_of(data):
                foliage.show(copy, None)
        winds.write(target, built)
        timelapses.write(target, past)

    return Writer(check, write)


def _with_rest(mesh: PlantMesh, sign: int) -> PlantMesh:
    if not (rest := mesh.layers.get(REST)) or rest[:2] != ("FLOAT_VECTOR", "POINT"):
        return mesh
    shifted = rest._replace(values=rest.values + sign * mesh.vertices)
    return replace(mesh, layers=mesh.layers | {REST: shifted})


def require_reshapable(plant: Any, *, discard_edits: bool = False) -> None:
    """Edits to the mesh go along with a change. These few things cannot."""
    if records.recipe_of(plant).is_stand:
        raise PlantSimError(f"{plant.name!r} is a stand; make a plant of it real and change that")
    edits.require_editable(plant)
    data = plant.data
    on_faces = np.count_nonzero(np.bincount(meshes.read(data, ".corner_edge"))) if data.loops else 0
    kinds = {each.data_type for each in data.attributes if not each.name.startswith(".")}
    for lost, name in (
        (own_keys.has_own_keys(plant), "shape keys of your own"),
        (data.has_custom_normals, "custom normals"),
        (on_faces < len(data.edges), "loose edges"),
        (kinds - meshes.LAYERS.keys(), "attributes of an unusual type"),
    ):
        if lost and not discard_edits:
            raise WouldLoseError(
                f"{plant.name!r} has {name}, which pruning or shaping would discard"
            )
