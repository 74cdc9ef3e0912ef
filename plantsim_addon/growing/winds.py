"""Baking and clearing wind on stored plants and stands. No grower runs, and no shape changes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...core.air.parameters import WindParameters
from ...core.base.arrays import floats
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.pipeline.plants import Built, in_wind, measure
from ...core.pipeline.plots import share_of_wind
from ...core.pipeline.recipe import Recipe
from ..blender import checks, current
from ..plant import edits, foliage, plant_object, plots, records, storage
from ..stand import stands
from ..wind import control, modifier


def baking(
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
        checks.require_finite_transform(plant)
        if any(plant.data == other.data for other, _ in jobs):  # a linked copy
            continue
        felt_speed, heading = control.speed_and_direction(wind) if wind else (0.0, 0.0)
        felt_direction = control.own_direction(plant, heading if direction is None else direction)
        # A bake needs some wind, even where the shot is calm at this frame.
        baked = speed or felt_speed or recipe.motion.wind or WindParameters().wind
        motion = recipe.motion.updated(**changes, wind=baked, wind_direction=felt_direction)
        if plots.SHELTER in plant and plots.plot_of(plant) and "wind_exposure" not in changes:
            shelter = floats(plant[plots.SHELTER])
            change = share_of_wind(shelter, felt_direction)
            change /= share_of_wind(shelter, recipe.motion.wind_direction)
            motion = motion.updated(wind_exposure=np.clip(motion.wind_exposure * change, 0.01, 1))
        jobs.append((plant, recipe.updated(**motion.values())))
    yield from rebaking(jobs)
    wind = control.ensure_wind(current.scene(), given.wind, given.wind_direction)
    control.set_wind(wind, speed, direction)


def steer_to(plant: Any, changes: Mapping[str, Any]) -> None:
    """Set the scene's wind to the `wind` and `wind_direction` that a plant was just given."""
    wind, motion = control.find_wind(current.scene()), records.recipe_of(plant).motion
    if wind and motion.wind:
        current.view_layer().update()
        direction = control.turned(motion.wind_direction, control.to_world(plant))
        control.set_wind(
            wind,
            motion.wind if "wind" in changes else None,
            direction if "wind_direction" in changes else None,
        )


def clearing(*plants: Any) -> Steps[None]:
    """Take the wind from all of these plants, or from none."""
    calm = {plant.data: (plant, records.recipe_of(plant).updated(wind=0)) for plant in plants}
    yield from rebaking(list(calm.values()))


def rebaking(jobs: Sequence[tuple[Any, Recipe]]) -> Steps[None]:
    """Nothing is written until every plant is known to take its result."""
    for plant, recipe in jobs:
        _require_rebakeable(plant, recipe)
    sizes, writers = [len(plant.data.vertices) for plant, _ in jobs], []
    for index, (plant, recipe) in enumerate(jobs):
        job = (stands.rebaking if recipe.is_stand else _rebaking)(plant, recipe)
        writers.append((yield from within(job, index / len(jobs), (index + 1) / len(jobs))))
    for (plant, recipe), size in zip(jobs, sizes, strict=True):
        _require_rebakeable(plant, recipe)  # the user may have gone on
        if len(plant.data.vertices) != size:
            raise PlantSimError(f"{plant.name!r} was edited during the bake; add wind again")
    for writer in writers:
        writer()


def _rebaking(plant: Any, recipe: Recipe) -> Steps[Callable[[], None]]:
    """Returns what writes the result."""
    report = records.report_of(plant)
    is_needed = recipe.motion.wind or not report  # A damaged report is written anew.
    if is_needed:
        stored = yield from within(storage.reading(plant), 0, 0.1)
        report = report or measure(recipe, stored.plant, stored.mesh, {})
        built = Built(recipe, stored.plant, stored.mesh, report)
        built = yield from within(in_wind(built, current.fps()), 0.1, 1)
        plant_object.prepare()

    def write_wind() -> None:
        storage.keep(plant.data, stored)
        # Format 1 drew shoots at their own size whatever was applied, and that must stay.
        if np.array_equal(stored.applied, np.eye(4)):
            for copy in plant_object.users_of(plant.data):
                foliage.renew(copy)
        write(plant, built)

    def write_calm() -> None:
        modifier.clear_wind(plant)
        for copy in plant_object.users_of(plant.data):
            foliage.set_drift(copy, 0, 0)
        records.store(plant, recipe, {name: report[name] for name in report if name != "wind"})

    return write_wind if is_needed else write_calm


def _require_rebakeable(plant: Any, recipe: Recipe) -> None:
    edits.require_editable(plant)
    if recipe.motion.wind and records.is_draft(plant):
        raise PlantSimError(f"{plant.name!r} is still a draft; finish it, then add wind")


def write(plant: Any, built: Built) -> None:
    """Give a plant the wind, recipe and report of what was built."""
    if built.wind is None:
        modifier.clear_wind(plant)
    else:
        motion = built.recipe.motion
        wind = control.ensure_wind(current.scene(), motion.wind, motion.wind_direction)
        modifier.apply_wind(plant, built.wind, built.plant.skeleton, wind)
    for copy in plant_object.users_of(plant.data):
        foliage.set_drift(copy, built.recipe.motion.wind, built.recipe.motion.wind_direction)
    records.store(plant, built.recipe, built.report)
