"""Guards for the user's own work on a plant, which a regrow would destroy."""

from __future__ import annotations

import zlib
from typing import Any

from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps
from ...core.pipeline.recipe import Recipe
from ..blender import checks, meshes
from . import foliage, own_keys, records

_FINGERPRINT = "plantsim_fingerprint"


class WouldLoseError(PlantSimError):
    """Going on would discard the user's work, or replace their plant with another individual."""

    def __init__(self, message: str, *, is_new_individual: bool = False) -> None:
        super().__init__(message)
        self.is_new_individual = is_new_individual


def mark_as_grown(data: Any) -> None:
    data[_FINGERPRINT] = _fingerprint(data)


def is_as_grown(data: Any) -> bool:
    return bool(data.get(_FINGERPRINT) == _fingerprint(data))


def has_edited_shoots(plant: Any) -> bool:
    shapes = foliage.shapes_of(plant)
    shoots = (each.data for each in (shapes.objects if shapes else ()) if each.type == "MESH")
    return any(_FINGERPRINT in data and not is_as_grown(data) for data in shoots)


def hand_edits(plant: Any) -> str:
    """What the user has done to the mesh since it was grown, or an empty string."""
    if not is_as_grown(plant.data):
        return "edits to its mesh"
    if has_edited_shoots(plant):
        return "edits to its shoots"
    if len(plant.vertex_groups):
        return "vertex groups"
    if own_keys.has_own_keys(plant):
        return "shape keys of your own"
    return ""


def needs_regrowing(plant: Any, recipe: Recipe) -> bool:
    """Whether the mesh has to be replaced to match `recipe`."""
    stored = records.recipe_of(plant)
    same = stored.still() == recipe.still() or recipe.only_prunes(stored)
    return records.is_draft(plant) or not (same or recipe.only_restyles(stored))


def require_editable(plant: Any) -> None:
    if plant.library or plant.data.library:
        raise PlantSimError(f"{plant.name!r} is linked from another file; make it local first")
    if plant.override_library or plant.data.override_library:
        raise PlantSimError(
            f"{plant.name!r} is a library override, which would lose this; make it local first"
        )
    checks.require_object_mode(plant)


def require_replaceable(plant: Any, *, discard_edits: bool) -> None:
    require_editable(plant)
    if not discard_edits and (found := hand_edits(plant)):
        raise WouldLoseError(f"{plant.name!r} has {found}, which regrowing would discard")


def asking_to_regrow(
    plant: Any, recipe: Recipe, *, discard_edits: bool, new_individual: bool
) -> Steps[None]:
    """Raises unless the user has agreed to all that regrowing to `recipe` would lose."""
    from ...core.pipeline.individuals import regrows_alike

    require_editable(plant)
    stored = records.recipe_of(plant)
    is_replaced = new_individual or records.is_draft(plant) or recipe.seed != stored.seed
    if not (is_replaced or (yield from regrows_alike(stored, records.report_of(plant)))):
        found = "" if discard_edits else hand_edits(plant)
        also = found and f", and discard {found}"
        raise WouldLoseError(
            f"{plant.name!r} was grown by another version of PlantSim, and this one would grow a "
            f"different individual{also} (new_individual=True allows it)",
            is_new_individual=True,
        )
    require_replaceable(plant, discard_edits=discard_edits)


def _fingerprint(data: Any) -> str:
    """A checksum of every attribute that a user can change. Selection and hiding do not count."""
    checksum = 0
    for layer in sorted(data.attributes, key=lambda layer: str(layer.name)):
        if layer.name.startswith((".", "plantsim_")) and layer.name != ".corner_vert":
            continue
        if layer.data_type not in meshes.LAYERS:
            checksum = zlib.crc32(layer.name.encode(), checksum)
            continue
        values = meshes.read(data, layer.name)
        # Edit Mode drops some layers when they are all zero. A sample shows that most are not.
        if values[::101].any() or values.any():
            checksum = zlib.crc32(values.data, checksum)
    return f"{checksum:08x}"
