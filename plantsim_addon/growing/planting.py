"""Hedges, avenues and climbers: their recipes, and where their objects stand."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.base.errors import PlantSimError
from ...core.pipeline.recipe import AvenueRecipe, ClimberRecipe, HedgeRecipe, Recipe
from ...core.spatial.closest import Faces
from ..blender import checks, current
from . import sources


class Planting(NamedTuple):
    recipe: Recipe
    name: str
    location: Sequence[float]
    given: dict[str, Any]  # parameters that name the user's objects


def hedge(shape: Any, species: str | Path) -> Planting:
    """Along a curve, or in a closed mesh."""
    name, like = sources.tree(species)
    recipe = HedgeRecipe().as_species(like.plant)
    if checks.type_of(shape) == "CURVE":
        return Planting(recipe, f"{name} Hedge", _start_of(shape), {"path": shape})
    corners = _corners_of(shape).reshape(-1, 3)
    low, high = corners.min(axis=0), corners.max(axis=0)
    # One that hangs a little over the scene's floor is a standard, on a stem from there.
    level = 0 if 0 < low[2] < 3 * (high - low)[2] else low[2]
    foot = [*((low + high)[:2] / 2), level]
    return Planting(recipe, f"{name} Topiary", _in_units(foot), {"crown_mesh": shape})


def avenue(path: Any, species: str | Path | Sequence[str]) -> Planting:
    mix = str(species) if isinstance(species, Path) else species
    return Planting(AvenueRecipe(), "Avenue", _start_of(path), {"path": path, "species": mix})


def climber(support: Any, species: str | Path, location: Sequence[float] | None) -> Planting:
    """By default from the foot of the mesh, in the middle of its broad front."""
    (name, like), corners = sources.species_for("climber", species), _corners_of(support)
    if location is None:
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        start, thin = (low + high) / 2, int(np.argmin((high - low)[:2] * [1, 0.99]))
        start[thin], start[2] = low[thin] - 0.05, 0 if low[2] < 0 < high[2] else low[2]
        near = Faces.of(support.name, corners).closest(start[None]).point[0]
        location = _in_units(near + 0.01 * (start - near) / np.linalg.norm(start - near))
    return Planting(ClimberRecipe().as_species(like), name, location, {"support": support})


def touches(mesh: Any, point: Sequence[float]) -> bool:
    """Whether a point is on a mesh, or just outside it."""
    points = np.array([point]) * current.metres()
    above = Faces.of(mesh.name, _corners_of(mesh)).closest(points).height_of(points)[0]
    return bool(-0.01 < above < 0.5)


def _start_of(path: Any) -> list[float]:
    return _in_units(sources.lines_of(path, sources.standing_at((0, 0, 0))).lines[0][0])


def _corners_of(mesh: Any) -> Any:
    """(triangles, 3, 3) m in the world."""
    if not isinstance(mesh, bpy.types.Object):
        raise PlantSimError(f"{mesh!r:.60} is not an object")
    found = sources.geometry_of(mesh, sources.standing_at((0, 0, 0)))
    return found.vertices[found.triangles]


def _in_units(metres: Any) -> list[float]:
    return [float(each) / current.metres() for each in metres]
