"""Pruning a stored plant. Its recipe keeps the surfaces that cut it, for when it is regrown."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.base.arrays import Floats, floats, transformed
from ...core.base.attachments import Geometry
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.pipeline.plants import Built, in_wind, prune
from ...core.pipeline.recipe import Recipe
from ..blender import current, meshes
from ..plant import edits, foliage, own_keys, plant_object, records, storage
from ..plant.edits import WouldLoseError
from ..plant.storage import Stored
from ..wind.modifier import clear_wind
from . import sources, timelapses, winds


def pruning(plant: Any, triangles: Floats, *, discard_edits: bool = False) -> Steps[None]:
    """Add a surface (t, 3, 3), in the object's own space, to those that prune it."""
    recipe = _recipe(plant)
    stored = yield from within(storage.reading(plant), 0, 0)
    triangles = transformed(np.linalg.inv(stored.applied), triangles)
    if earlier := recipe.value("pruning"):
        triangles = np.concatenate([earlier.vertices[earlier.triangles], triangles])
    corners = np.arange(triangles.size // 3).reshape(-1, 3)
    recipe = recipe.updated(pruning=Geometry.of("Cuts", triangles.reshape(-1, 3), corners))
    yield from cutting(plant, recipe, stored, discard_edits=discard_edits)


def cutting(
    plant: Any, recipe: Recipe, stored: Stored | None = None, *, discard_edits: bool
) -> Steps[None]:
    """Cut the plant as it stands with the surfaces that `recipe` adds to its own."""
    require_prunable(plant, discard_edits=discard_edits)
    old, size = plant.data, len(plant.data.vertices)
    stored = stored or (yield from within(storage.reading(plant), 0, 0))
    cutter, earlier = recipe.value("pruning"), records.recipe_of(plant).value("pruning")
    added = cutter.triangles[len(earlier.triangles) if earlier else 0 :]
    whole = Built(recipe, stored.plant, stored.mesh, records.report_of(plant))
    steps = prune(whole, cutter.vertices[added], plant_object.end_grain_slot(old))
    built, source = yield from within(steps, 0, 0.4)
    if not records.is_draft(plant):
        built = yield from within(in_wind(built, current.fps()), 0.4, 1)
    past = yield from timelapses.renewing(plant, built)
    plant_object.prepare()
    require_prunable(plant, discard_edits=discard_edits)  # the user may have gone on
    if plant.data != old or len(old.vertices) != size:
        raise PlantSimError(f"{plant.name!r} was edited during the pruning; prune it again")

    clear_wind(plant)
    groups, as_grown = meshes.read_groups(plant), edits.is_as_grown(old)
    data = plant_object.cut_data(old, old.name, built.mesh, stored.applied)
    storage.store(data, built.plant, built.mesh)
    if as_grown:
        edits.mark_as_grown(data)
    plant_object.swap_mesh(old, data)
    meshes.write_groups(plant, groups, source)
    if not len(built.mesh.anchors()):
        for copy in plant_object.users_of(data):
            foliage.show(copy, None)
    winds.write(plant, built)
    timelapses.write(plant, past)


def require_prunable(plant: Any, *, discard_edits: bool = False) -> None:
    """Edits to the mesh are cut with it. These few things cannot be."""
    edits.require_editable(plant)
    data = plant.data
    on_faces = len(data.loops) and np.unique(meshes.read(data, ".corner_edge")).size
    kinds = {each.data_type for each in data.attributes if not each.name.startswith(".")}
    for lost, name in (
        (own_keys.has_own_keys(plant), "shape keys of your own"),
        (data.has_custom_normals, "custom normals"),
        (on_faces < len(data.edges), "loose edges"),
        (kinds - meshes.LAYERS.keys(), "attributes of an unusual type"),
    ):
        if lost and not discard_edits:
            raise WouldLoseError(f"{plant.name!r} has {name}, which pruning would discard")


def surface_for(plant: Any, cutter: Any, height: float | None) -> Floats:
    """(t, 3, 3) in the plant's own space: an object's faces, or a level at `height`."""
    recipe = _recipe(plant)
    if (cutter is None) == (height is None):
        raise PlantSimError("prune needs either a mesh to cut with or a height")
    if height is not None:
        if not 0 < height < np.inf:
            raise PlantSimError(f"height must be a positive number of metres, not {height!r}")
        reach = 4 * np.abs(meshes.positions(plant.data)).max(initial=1)
        return floats([[[x * reach, y * reach, height] for x, y in ((-1, -1), (3, -1), (-1, 3))]])
    current.view_layer().update()
    surface = sources.applied(recipe, {"pruning": cutter}, plant.matrix_world).value("pruning")
    return floats(surface.vertices[surface.triangles])


def _recipe(plant: Any) -> Recipe:
    recipe = records.recipe_of(plant)
    if recipe.is_stand:
        raise PlantSimError(f"{plant.name!r} is a stand; make a plant of it real and prune that")
    return recipe
