"""Growing trees on from what their meshes store, in the shade of the scene's other trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.base.arrays import Floats, floats, transformed
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, in_turn, within
from ...core.grow.tree import ageing
from ...core.grow.yearly.past import Past
from ...core.pipeline.edit_lists import grown_on
from ...core.pipeline.plants import Built, grow, in_wind
from ...core.plant.joining import size_of
from ...core.plant.stored import unpacked
from ..blender import current
from ..plant import edits, plant_object, records
from ..wind import control
from . import plants, timelapses
from .untangling import as_grown_together

_SCANNED_BASE = 0.3  # of the height: where a scanned tree's crown is taken to begin


def growing_on(targets: Sequence[Any], years: float, **consent: bool) -> Steps[None]:
    """All of them change, or none."""
    trees = list({each.data: each for each in targets}.values())  # Linked copies grow as one.
    for tree in trees:
        recipe: Any = records.recipe_of(tree)
        if recipe.kind != "tree":
            raise PlantSimError(f"{tree.name!r} is not a grown tree, and only those grow on")
        if records.is_draft(tree):
            raise PlantSimError(f"{tree.name!r} is still a draft; finish it first")
        ageing.older(recipe.plant, years)
    current.view_layer().update()
    around = {*trees, *filter(_has_crown, current.scene().objects)}
    growing = {each.data for each in trees}
    crowns = {each: _crowns(each, years * (each.data in growing)) for each in around}

    alone = []
    for index, tree in enumerate(trees):
        done, share = 0.6 * index / len(trees), 0.6 / len(trees)
        recipe = records.recipe_of(tree)
        others = sorted(around - {tree}, key=lambda each: str(each.name))
        seen = floats([_seen_from(tree, other, crowns[other]) for other in others])
        seen = seen.reshape(-1, ageing.TIMES, 5).transpose(1, 0, 2)
        older = replace(recipe, plant=ageing.among(recipe.plant, years, crowns[tree], seen))
        younger = unpacked(tree.data[records.PLANT]) if records.is_stored(tree.data) else None
        recipe = grown_on(recipe, older, younger) if younger else older
        if younger and younger.history:
            edits.require_replaceable(tree, discard_edits=consent["discard_edits"])
        else:
            recipe = plants.with_fitting_edits(tree, recipe, **consent)
            yield from within(edits.asking_to_regrow(tree, recipe, **consent), done, done)
        alone.append((yield from within(grow(recipe, current.fps(), younger), done, done + share)))
    together = yield from within(as_grown_together(trees, alone), 0.6, 0.8)
    grown = yield from in_turn(list(map(_finishing, trees, together)), 0.8, 1)
    plant_object.prepare()
    for tree in trees:  # the user may have gone on
        edits.require_replaceable(tree, discard_edits=consent["discard_edits"])
    for tree, (built, past) in zip(trees, grown, strict=True):
        plants.replace_with(tree, built, built.recipe, past)


def _finishing(tree: Any, still: Built) -> Steps[tuple[Built, Past | None]]:
    built = yield from in_wind(still, current.fps())
    return built, (yield from timelapses.renewing(tree, built))


def _has_crown(candidate: Any) -> bool:
    is_tree = records.is_readable(candidate) and bool(records.recipe_of(candidate).as_tree())
    return is_tree and not candidate.hide_render and "height_m" in records.report_of(candidate)


def _crowns(tree: Any, years: float) -> Floats:
    report = records.report_of(tree)
    recipe: Any = records.recipe_of(tree)
    height, width = (max(report.get(name, 0), 0.1) for name in ("height_m", "crown_width_m"))
    if recipe.kind == "tree":
        return ageing.crowns_through(recipe.plant, height, width, years)
    return np.tile(ageing.crown_of(height, width, _SCANNED_BASE), (ageing.TIMES, 1))


def _seen_from(tree: Any, other: Any, crowns: Floats) -> Floats:
    matrix = np.linalg.pinv(control.to_world(tree)) @ control.to_world(other)
    return floats(np.c_[transformed(matrix, crowns[:, :3]), crowns[:, 3:] * size_of(matrix)])
