"""Pruning a stored plant. Its recipe keeps the surfaces that cut it, for when it is regrown."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from ...core.base.arrays import Floats, floats, transformed
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.pipeline.edit_lists import cutter_of, with_cuts
from ...core.pipeline.recipe import Recipe
from ...core.shaping.editing import cut
from ..blender import current, meshes
from ..plant import records, storage
from ..plant.storage import Stored
from . import sources
from .reshaping import require_reshapable, reshaping, with_edit


def pruning(plant: Any, triangles: Floats, *, discard_edits: bool = False) -> Steps[None]:
    """Add a surface (t, 3, 3), in the object's own space, to those that prune it."""
    recipe = _recipe(plant)
    stored = yield from within(storage.reading(plant), 0, 0)
    recipe = with_cuts(recipe, transformed(np.linalg.inv(stored.applied), triangles))
    yield from cutting(plant, recipe, stored, discard_edits=discard_edits)


def cutting(
    plant: Any, recipe: Recipe, stored: Stored | None = None, *, discard_edits: bool
) -> Steps[None]:
    """Cut the plant as it stands with the surfaces that `recipe` adds to its own."""
    require_reshapable(plant, discard_edits=discard_edits)
    stored = stored or (yield from within(storage.reading(plant), 0, 0))
    added = cutter_of(recipe)[len(cutter_of(records.recipe_of(plant))) :]
    recipe = with_edit(plant, recipe, stored.plant, None, discard_edits=discard_edits)
    yield from reshaping(
        plant,
        recipe,
        stored,
        lambda whole, mesh, end_grain: cut(whole, mesh, added, end_grain),
        discard_edits=discard_edits,
    )


def surface_for(plant: Any, cutter: Any, height: float | None) -> Floats:
    """(t, 3, 3) in the plant's own space: an object's faces, or a level at `height`."""
    recipe = _recipe(plant)
    if (cutter is None) == (height is None):
        raise PlantSimError("prune needs either a mesh to cut with or a height")
    if height is not None:
        if not (isinstance(height, Real) and 0 < height < np.inf):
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
