"""Pruning: cuts that are part of a plant's recipe, as a mesh of the surfaces that made them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.base.arrays import Floats, floats
from ...core.base.attachments import Geometry
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps
from ...core.pipeline.recipe import PrunableRecipe
from ..blender import current, meshes
from ..plant import records
from . import plants, sources


def pruning(plant: Any, triangles: Floats, *, discard_edits: bool = False) -> Steps[None]:
    """Add a surface (t, 3, 3), in the plant's own space, to those that prune it."""
    recipe = _recipe(plant)
    if earlier := recipe.pruning:
        triangles = np.concatenate([earlier.vertices[earlier.triangles], triangles])
    cutter = Geometry.of(
        "Cuts", triangles.reshape(-1, 3), np.arange(triangles.size // 3).reshape(-1, 3)
    )
    yield from plants.regrowing(plant, recipe.updated(pruning=cutter), discard_edits=discard_edits)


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
    surface = sources.applied(recipe, {"pruning": cutter}, plant.matrix_world).pruning
    assert surface is not None
    return surface.vertices[surface.triangles]


def _recipe(plant: Any) -> PrunableRecipe:
    recipe = records.recipe_of(plant)
    if not isinstance(recipe, PrunableRecipe):
        raise PlantSimError(f"{plant.name!r} is a stand; make a plant of it real and prune that")
    return recipe
