"""Giving a tree a time-lapse, and making it anew when the tree changes."""

from __future__ import annotations

from typing import Any, cast

from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.grow.tree.grower import moment_of
from ...core.grow.yearly.grower import grows_yearly
from ...core.grow.yearly.past import Past, past_of
from ...core.pipeline.plants import Built
from ..plant import edits, plant_object, records, storage, timelapse


def adding(tree: Any) -> Steps[None]:
    if records.recipe_of(tree).kind != "tree":
        raise PlantSimError(f"{tree.name!r} is not a grown tree, so it has no past")
    edits.require_editable(tree)
    if records.is_draft(tree):
        raise PlantSimError(f"{tree.name!r} is still a draft; finish it first")
    recipe, size = records.recipe_of(tree), len(tree.data.vertices)
    plant, mesh, _ = yield from within(storage.reading(tree), 0, 0)
    if not plant.history and grows_yearly(cast(Any, recipe.plant)):
        raise PlantSimError(f"{tree.name!r} was joined to another plant, and so has lost its past")
    if not plant.history:
        raise PlantSimError(
            f"{tree.name!r} did not grow year by year, so it has no past; set its Growth to Yearly"
        )
    past = yield from _past(tree, Built(recipe, plant, mesh, {}))
    plant_object.prepare()
    edits.require_editable(tree)  # the user may have gone on
    if len(tree.data.vertices) != size:
        raise PlantSimError(f"{tree.name!r} was edited meanwhile; add the time-lapse again")
    timelapse.attach(tree, past)


def renewing(tree: Any, built: Built) -> Steps[Past | None]:
    """For what a tree is about to become, if it has a time-lapse and that can have one."""
    if not (any(map(timelapse.of, plant_object.users_of(tree.data))) and built.plant.history):
        return None
    return (yield from within(_past(tree, built), 1, 1))


def write(tree: Any, past: Past | None) -> None:
    if past is None:
        timelapse.suspend(tree)
    else:
        timelapse.attach(tree, past)


def _past(tree: Any, built: Built) -> Steps[Past]:
    parameters: Any = built.recipe.plant
    moment = moment_of(parameters, built.recipe.seed)
    try:
        return (yield from past_of(moment, parameters.foliage, built.plant, built.mesh))
    except PlantSimError as error:
        raise PlantSimError(f"{tree.name!r} can have no time-lapse: {error}") from error
