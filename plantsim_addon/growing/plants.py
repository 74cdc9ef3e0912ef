"""Adding, regrowing and pruning plants, as jobs that write to Blender only at their end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps, within
from ...core.grow.yearly.past import Past
from ...core.measure.branches import renumbered
from ...core.pipeline import edit_lists
from ...core.pipeline.plants import SIGNATURE, Built, build, grow, in_wind
from ...core.pipeline.recipe import Recipe
from ...core.plant.stored import unpacked
from ..blender import current
from ..plant import edits, foliage, plant_object, records, seasons, storage
from ..stand import stands
from ..wind import control
from ..wind.modifier import clear_wind
from . import pruning, restyling, sources, timelapses, winds


def as_given(recipe: Recipe, given: dict[str, Any], location: Sequence[float]) -> Recipe:
    """With a script's parameters, for a new plant. By default it faces the scene's wind."""
    recipe = sources.applied(recipe, given, sources.standing_at(location))
    if (wind := control.find_wind(current.scene())) and "wind_direction" not in given:
        current.view_layer().update()
        recipe = recipe.updated(wind_direction=control.speed_and_direction(wind)[1])
    return recipe


def adding(
    recipe: Recipe, name: str, location: Sequence[float], *, draft: bool = False
) -> Steps[Any]:
    if not isinstance(name, str):
        raise PlantSimError(f"name must be text, not {name!r:.60}")
    name = name.encode(errors="replace").decode()  # A file's name need not be UTF-8.
    if recipe.is_stand:
        return (yield from stands.adding(recipe, name, location))
    built = yield from build(_drafted(recipe) if draft else recipe, current.fps())
    yield Progress("Writing", 1)
    plant_object.prepare()
    plant = plant_object.create(name, built.plant, built.mesh)
    plant.location, plant.scale = location, [1 / current.metres()] * 3
    _finish(plant, built, recipe if draft else built.recipe)
    return plant


def regrowing(
    plant: Any,
    recipe: Recipe,
    *,
    discard_edits: bool = False,
    new_individual: bool = False,
    draft: bool = False,
) -> Steps[None]:
    """Give a plant another recipe. Other wind or looks, or a further pruning, run no grower.

    A `draft` skips untangling and wind, and stores the whole recipe for a later full regrow.
    Stands have no drafts.
    """
    stored, forced = records.recipe_of(plant), discard_edits or new_individual
    if recipe.is_stand and (draft or stands.redisplayed(plant, recipe)):
        return
    if recipe.only_prunes(stored) and not (records.is_draft(plant) or new_individual):
        yield from pruning.cutting(plant, recipe, discard_edits=discard_edits)
    elif recipe.only_restyles(stored) and not (forced or records.is_draft(plant)):
        yield from restyling.restyling(plant, recipe)
    elif not (draft or forced or edits.needs_regrowing(plant, recipe)):
        yield from winds.rebaking([(plant, recipe)])
    else:
        consent = {"discard_edits": discard_edits, "new_individual": new_individual}
        recipe = with_fitting_edits(plant, recipe, **consent)
        yield from edits.asking_to_regrow(plant, recipe, **consent)
        if recipe.is_stand:
            yield from stands.regrowing(plant, recipe, discard_edits=discard_edits)
            return
        built = yield from within(
            grow(_drafted(recipe) if draft else recipe, current.fps()), 0, 0.7
        )
        recipe = yield from _with_ids_of(built, plant, recipe.self_contained())
        built = built if draft else replace(built, recipe=recipe)
        built = yield from within(in_wind(built, current.fps()), 0.7, 1)
        past = None if draft else (yield from timelapses.renewing(plant, built))
        plant_object.prepare()
        edits.require_replaceable(plant, discard_edits=discard_edits)  # the user may have gone on
        replace_with(plant, built, recipe, past)


def changed(
    plant: Any, earlier: Recipe, changes: dict[str, Any], *, reread: bool = False
) -> Recipe:
    """A recipe that the plant has or is about to have, with the user's further changes."""
    recipe = sources.applied(earlier, changes, plant.matrix_world, reread=reread)
    recipe = edit_lists.repruned(earlier, recipe)
    is_cut = "pruning" not in changes and edit_lists.is_freshly_cut(earlier)
    if "age" in changes and is_cut and records.is_stored(plant.data):
        return edit_lists.grown_on(earlier, recipe, unpacked(plant.data[records.PLANT]))
    return recipe


def with_fitting_edits(
    plant: Any, recipe: Recipe, *, discard_edits: bool, new_individual: bool
) -> Recipe:
    stored = records.recipe_of(plant)
    # Another version's individual has other wood, as another seed's has.
    earlier = stored.updated(seed=recipe.seed ^ 1) if new_individual else stored
    recipe, is_lost = edit_lists.transplanted(earlier, recipe)
    if is_lost and not discard_edits:
        raise edits.WouldLoseError(
            f"{plant.name!r} has shaped or regrown limbs, and this change grows other "
            "wood, which would discard that (discard_edits=True allows it)"
        )
    return recipe


def replace_with(plant: Any, built: Built, wanted: Recipe, past: Past | None) -> None:
    had_shoots = foliage.modifier_of(plant) is not None
    clear_wind(plant)
    plant_object.replace(plant, built.plant, built.mesh)
    if wanted.has_species and not (had_shoots and built.plant.year):
        # No Foliage modifier carries the season through this change.
        for copy in plant_object.users_of(plant.data):
            if seasons.SEASON in copy:
                seasons.reset(copy, wanted.value("season"))
    _finish(plant, built, wanted)
    timelapses.write(plant, past)


def _with_ids_of(built: Built, plant: Any, recipe: Recipe) -> Steps[Recipe]:
    """Format 1 numbered a pruned plant's branches anew, so its measured ones are found again."""
    stored, table = records.recipe_of(plant), recipe.motion.branch_sway
    is_renumbered = stored.value("pruning") and SIGNATURE not in records.report_of(plant)
    if not (table and is_renumbered and table == stored.motion.branch_sway):
        return recipe
    before = (yield from within(storage.reading(plant), 0.7, 0.7)).plant.skeleton
    return recipe.updated(branch_sway=renumbered(table, before, built.plant.skeleton))


def _drafted(recipe: Recipe) -> Recipe:
    return replace(recipe.still(), resolve=False)


def _finish(plant: Any, built: Built, wanted: Recipe) -> None:
    winds.write(plant, built)
    if built.recipe != wanted.self_contained():
        records.store(plant, wanted.self_contained(), built.report | {"draft": True})
