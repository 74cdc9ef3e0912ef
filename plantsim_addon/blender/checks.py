"""States that any object can be in, and in which a job would fail or give a wrong result."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.base.errors import PlantSimError


def type_of(candidate: Any) -> str | None:
    """An object's type. A script may give anything, such as an object that it has deleted."""
    try:
        return getattr(candidate, "type", None)
    except ReferenceError as error:
        raise PlantSimError("the object has been deleted") from error


def require_object_mode(target: Any) -> None:
    """In Edit Mode a mesh's attributes read as empty, also through a linked copy."""
    if getattr(target.data, "is_editmode", False):
        raise PlantSimError(f"{target.name!r} is in Edit Mode; switch to Object Mode first")


def require_finite_transform(target: Any) -> None:
    if not np.isfinite(target.matrix_world).all():
        raise PlantSimError(f"{target.name!r} has a transform that is not finite")


def require_size(target: Any) -> None:
    """For a job that takes points from the world into the object's own frame."""
    require_finite_transform(target)
    if not np.linalg.det(np.array(target.matrix_world, float)):
        raise PlantSimError(f"{target.name!r} is scaled to nothing; give each axis a scale")
