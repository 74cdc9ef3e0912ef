"""Guards for the user's own work on a plant, which a regrow would destroy."""

from __future__ import annotations

import zlib
from typing import Any

from ...core.base.errors import PlantSimError
from ...core.pipeline.recipe import Recipe
from ..blender import meshes
from ..wind import keys
from . import records

_FINGERPRINT = "plantsim_fingerprint"


class HandEditsError(PlantSimError):
    """Regrowing would discard the user's work."""


def mark_as_grown(data: Any) -> None:
    data[_FINGERPRINT] = _fingerprint(data)


def hand_edits(plant: Any) -> str:
    """What the user has done to the mesh since it was grown, or an empty string."""
    data = plant.data
    if data.get(_FINGERPRINT) != _fingerprint(data):
        return "edits to its mesh"
    if len(plant.vertex_groups):
        return "vertex groups"
    if keys.has_own_keys(plant):
        return "shape keys of your own"
    return ""


def needs_regrowing(plant: Any, recipe: Recipe) -> bool:
    """Whether the mesh has to be replaced to match `recipe`."""
    return records.is_draft(plant) or records.recipe_of(plant).still() != recipe.still()


def require_editable(plant: Any) -> None:
    if plant.library or plant.data.library:
        raise PlantSimError(f"{plant.name!r} is linked from another file; make it local first")
    if plant.data.is_editmode:
        raise PlantSimError(f"{plant.name!r} is in Edit Mode; switch to Object Mode first")


def require_replaceable(plant: Any, *, discard_edits: bool) -> None:
    require_editable(plant)
    if not discard_edits and (found := hand_edits(plant)):
        raise HandEditsError(f"{plant.name!r} has {found}, which regrowing would discard")


def _fingerprint(data: Any) -> str:
    """A checksum of every attribute that a user can change. Selection and hiding do not count."""
    checksum = 0
    for layer in sorted(data.attributes, key=lambda layer: str(layer.name)):
        if layer.name.startswith(".") and layer.name != ".corner_vert":
            continue
        if layer.data_type not in meshes.LAYERS:
            checksum = zlib.crc32(layer.name.encode(), checksum)
            continue
        values = meshes.read(data, layer.name)
        # Edit Mode drops some layers when they are all zero. A sample shows that most are not.
        if values[::101].any() or values.any():
            checksum = zlib.crc32(values.data, checksum)
    return f"{checksum:08x}"
