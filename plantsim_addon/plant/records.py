"""What a plant's mesh stores besides geometry: its recipe and its report, as JSON text.

They are on the mesh because linked copies share it, and so must share them.
"""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

from ...core.base.errors import PlantSimError
from ...core.pipeline.recipe import Recipe, from_json
from ..blender import checks

_RECIPE, _REPORT = "plantsim_recipe", "plantsim_report"
PLANT = "plantsim_plant"

# Panels ask for the recipe once for each field that they draw.
_parsed = lru_cache(maxsize=64)(from_json)


def is_plant(candidate: Any) -> bool:
    return checks.type_of(candidate) == "MESH" and _RECIPE in candidate.data


def is_stored(data: Any) -> bool:
    """Whether a mesh holds its Plant, as all do since format 2."""
    return PLANT in data


def recipe_of(plant: Any) -> Recipe:
    return _parsed(_stored(plant, _RECIPE))


def is_readable(candidate: Any) -> bool:
    """Whether it is a plant whose recipe this version understands."""
    try:
        recipe_of(candidate)
    except PlantSimError:
        return False
    return True


def report_of(plant: Any) -> dict[str, Any]:
    """Empty if it is damaged: regrowing writes it anew."""
    text = _stored(plant, _REPORT)
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return {}


def store(plant: Any, recipe: Recipe, report: dict[str, Any]) -> None:
    plant.data[_RECIPE] = recipe.to_json()
    plant.data[_REPORT] = json.dumps(report)


def _stored(plant: Any, key: str) -> str:
    if not is_plant(plant):
        raise PlantSimError(f"{getattr(plant, 'name', plant)!r} is not a PlantSim plant")
    return str(plant.data.get(key, "{}"))


def is_draft(plant: Any) -> bool:
    """Whether the mesh is a preview that still lacks its untangling or wind."""
    return "draft" in report_of(plant)
