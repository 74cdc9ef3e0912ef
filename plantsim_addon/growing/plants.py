"""Adding, regrowing and blowing plants, as jobs that write to Blender only at their end."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.air.parameters import WindParameters
from ...core.base.errors import PlantSimError
from ...core.base.files import write_text
from ...core.base.progress import Steps, within
from ...core.grow.wheat.organ_table import organ_table_csv
from ...core.pipeline.plants import Built, build
from ...core.pipeline.recipe import Recipe, StandRecipe, WheatRecipe
from ..blender import current
from ..plant import edits, plant_object, records
from ..stand import stands
from ..wind import control, keys

# The last plant made, so that adding wind to it or writing its organ table need not grow it again.
_latest: Built | None = None


def building(recipe: Recipe) -> Steps[Built]:
    global _latest
    built = yield from build(recipe, current.fps(), earlier=_latest)
    _latest = built
    plant_object.prepare()
    return built


def adding(
    recipe: Recipe, name: str, location: Sequence[float], *, draft: bool = False
) -> Steps[Any]:
    if not isinstance(name, str):
        raise PlantSimError(f"name must be text, not {name!r:.60}")
    name = name.encode(errors="replace").decode()  # A file's name need not be UTF-8.
    if isinstance(recipe, StandRecipe):
        return (yield from stands.adding(recipe, name, location))
    built = yield from building(_drafted(recipe) if draft else recipe)
    plant = plant_object.create(name, built.plant, built.mesh)
    plant.location = location
    _finish_as(plant, built, recipe)
    return plant


def regrowing(
    plant: Any, recipe: Recipe, *, discard_edits: bool = False, draft: bool = False
) -> Steps[None]:
    """Give a plant another recipe. A change of wind alone keeps the mesh and any edits to it.

    A `draft` skips untangling and wind, and stores the whole recipe for a later full regrow.
    Stands have no drafts.
    """
    if isinstance(recipe, StandRecipe):
        if not draft:
            yield from stands.regrowing(plant, recipe, discard_edits=discard_edits)
        return
    if not (draft or discard_edits or edits.needs_regrowing(plant, recipe)):
        yield from _rebaking([(plant, recipe)])
        return
    edits.require_replaceable(plant, discard_edits=discard_edits)
    built = yield from building(_drafted(recipe) if draft else recipe)
    edits.require_replaceable(plant, discard_edits=discard_edits)  # the user may have gone on
    keys.clear_wind(plant)
    plant_object.replace(plant, built.plant, built.mesh)
    _finish_as(plant, built, recipe)


def _drafted(recipe: Recipe) -> Recipe:
    return recipe.still().updated(resolve=False)


def _finish_as(plant: Any, built: Built, recipe: Recipe) -> None:
    _finish(plant, built)
    if built.recipe != recipe:
        records.store(plant, recipe, built.report | {"draft": True})


def bake_wind(
    plants: Sequence[Any], speed: float | None, direction: float | None, **changes: Any
) -> Steps[None]:
    """Bake plants for the scene's wind, after steering it to `speed` and `direction` if given."""
    if {"wind", "wind_direction"} & changes.keys():
        raise PlantSimError("give wind and wind_direction as speed and direction")
    given = WindParameters().updated(
        **{k: v for k, v in (("wind", speed), ("wind_direction", direction)) if v is not None}
    )
    current.view_layer().update()
    wind = control.find_wind(current.scene())
    jobs: list[tuple[Any, Recipe]] = []
    for plant in plants:
        recipe = records.recipe_of(plant)
        if any(plant.data == other.data for other, _ in jobs):  # a linked copy
            continue
        felt_speed, felt_direction = control.felt_wind(plant, wind) if wind else (0.0, 0.0)
        if direction is not None or wind is None:
            felt_direction = control.own_direction(plant, given.wind_direction)
        # A bake needs some wind, even where the shot is calm at this frame.
        baked = speed or felt_speed or recipe.motion.wind or WindParameters().wind
        motion = recipe.motion.updated(**changes, wind=baked, wind_direction=felt_direction)
        jobs.append((plant, recipe.updated(**motion.values())))
    yield from _rebaking(jobs)
    wind = control.ensure_wind(current.scene(), given.wind, given.wind_direction)
    control.set_wind(wind, speed, direction)


def clear_wind(*plants: Any) -> Steps[None]:
    """Take the wind from all of these plants, or from none."""
    calm = {plant.data: (plant, records.recipe_of(plant).updated(wind=0)) for plant in plants}
    single = [job for job in calm.values() if not isinstance(job[1], StandRecipe)]
    for plant, _ in single:
        edits.require_editable(plant)
    yield from _rebaking([job for job in calm.values() if job not in single])
    for plant, recipe in single:
        report = records.report_of(plant)
        keys.clear_wind(plant)
        report.pop("wind", None)
        records.store(plant, recipe, report)


def writing_organs(plant: Any, path: Path) -> Steps[None]:
    recipe = records.recipe_of(plant)
    if not isinstance(recipe, WheatRecipe):
        raise PlantSimError(f"{plant.name!r} is not wheat, and only wheat has an organ table")
    built = yield from building(recipe.still())
    write_text(path, organ_table_csv(built.plant))


def _rebaking(jobs: Sequence[tuple[Any, Recipe]]) -> Steps[None]:
    """Nothing is written until every plant is known to take its result."""
    for plant, recipe in jobs:
        _require_rebakeable(plant, recipe)
    results: list[Any] = []
    for index, (_, recipe) in enumerate(jobs):
        job: Steps[Any]
        job = stands.building(recipe) if isinstance(recipe, StandRecipe) else building(recipe)
        results.append((yield from within(job, index / len(jobs), (index + 1) / len(jobs))))
    for (plant, recipe), built in zip(jobs, results, strict=True):
        _require_rebakeable(plant, recipe)  # the user may have gone on
        if isinstance(built, Built) and len(plant.data.vertices) != built.measures["vertices"]:
            raise PlantSimError(
                f"{plant.name!r} no longer has the vertices of its recipe; regrow it, then add wind"
            )
    for (plant, _), built in zip(jobs, results, strict=True):
        if isinstance(built, Built):
            _finish(plant, built)
        else:
            stands.write(plant, built)


def _require_rebakeable(plant: Any, recipe: Recipe) -> None:
    # A stand's wind is in its prototypes and its points, which are made anew.
    edits.require_replaceable(plant, discard_edits=not isinstance(recipe, StandRecipe))
    if records.is_draft(plant):
        raise PlantSimError(f"{plant.name!r} is still a draft; finish it, then add wind")
    if recipe.motion.wind:
        keys.require_relative(plant)


def _finish(plant: Any, built: Built) -> None:
    if built.wind is None:
        keys.clear_wind(plant)
    else:
        motion = built.recipe.motion
        wind = control.ensure_wind(current.scene(), motion.wind, motion.wind_direction)
        keys.apply_wind(plant, built.wind, wind)
    records.store(plant, built.recipe, built.report)
