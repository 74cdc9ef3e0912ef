"""A recipe's list of edits: adding to it, and what other changes mean for it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..base.arrays import Floats, ints
from ..base.attachments import Geometry
from ..grow.tree.grower import age_of, moment_of
from ..grow.tree.training import stem_count
from ..grow.yearly.grower import grows_yearly
from ..plant.edits import Edit, packed, unpacked
from ..plant.plant import Plant
from ..shaping.addresses import names_of
from ..shaping.editing import is_dormant
from .recipe import Recipe, TreeRecipe

_SAME_AGE = 1e-6  # years


def edits_of(recipe: Recipe) -> tuple[Edit, ...]:
    return unpacked(recipe.value("edits")) if recipe.as_tree() else ()


def age_in(recipe: Recipe) -> float:
    return age_of(recipe.plant) if isinstance(recipe, TreeRecipe) else 0.0


def cutter_of(recipe: Recipe) -> Floats:
    """(t, 3, 3)"""
    surface = recipe.value("pruning")
    return surface.vertices[surface.triangles] if surface else np.zeros((0, 3, 3))


def faces_used(edits: tuple[Edit, ...]) -> int:
    """The triangles of `pruning` that have their turn among the edits. The rest cut last."""
    return max((int(each.values[1]) for each in edits if each.kind == "prune"), default=0)


def next_slot(recipe: Recipe) -> int:
    """Guides have the even ones."""
    return 2 + max((int(e.values[0]) for e in edits_of(recipe) if e.kind == "draw"), default=-1)


def outgrown(recipe: Recipe, plant: Plant) -> list[Edit]:
    """Edits of an older self that a new edit would cut off, by changing how the tree gets there."""
    age = age_in(recipe) + _SAME_AGE
    later = (each for each in edits_of(recipe) if each.age > age)
    return [each for each in later if each.kind == "grow" or is_dormant(plant, each)]


def with_edit(recipe: Recipe, plant: Plant, edit: Edit | None = None) -> Recipe:
    """With a turn for any cuts that lack one, and then a further edit."""
    if not recipe.as_tree():
        return recipe
    age, lost = age_in(recipe), outgrown(recipe, plant)
    edits = [each._replace(age=min(each.age, age)) for each in edits_of(recipe) if each not in lost]
    if (used := faces_used(tuple(edits))) < len(cutter_of(recipe)):
        edits.append(Edit("prune", age, (), (used, len(cutter_of(recipe)))))
    return recipe.updated(edits=packed([*edits, edit._replace(age=age)] if edit else edits))


def with_cuts(recipe: Recipe, triangles: Floats) -> Recipe:
    triangles = np.concatenate([cutter_of(recipe), triangles])
    corners = np.arange(triangles.size // 3).reshape(-1, 3)
    return recipe.updated(pruning=Geometry.of("Cuts", triangles.reshape(-1, 3), corners))


def is_freshly_cut(recipe: Recipe) -> bool:
    """Whether it has cuts that it has not yet grown on from."""
    grown = [each.values[0] for each in edits_of(recipe) if each.kind == "grow"]
    return recipe.kind == "tree" and max(grown, default=0) < len(cutter_of(recipe))


def grown_on(earlier: Recipe, older: Recipe, plant: Plant) -> Recipe:
    """The `older` recipe, in which the tree answers the cuts that its `plant` has."""
    edits = edits_of(earlier)
    age = max([age_in(earlier), *(each.age for each in edits)])
    if not is_freshly_cut(earlier) or age_in(older) <= age + _SAME_AGE:
        return older
    if (used := faces_used(edits)) < (faces := len(cutter_of(earlier))):
        edits += (Edit("prune", age, (), (used, faces)),)
    sawn = plant.sawn if plant.history else plant.sawn[:0]
    cuts = dict(zip(names_of(plant, ints(sawn[:, 0])), sawn[:, 1].tolist(), strict=True))
    for each in (each for each in edits if each.kind == "grow"):
        known = set(zip(each.nodes, each.values[1:], strict=True))
        cuts = {node: share for node, share in cuts.items() if (node, share) not in known}
    grow = Edit("grow", age, tuple(cuts), (faces, *cuts.values()))
    return older.updated(edits=packed([*edits, grow]))


def repruned(earlier: Recipe, recipe: Recipe) -> Recipe:
    """If `pruning` has been replaced, without the turns that the earlier surfaces had."""
    if not edits_of(recipe):
        return recipe
    was = cutter_of(earlier)
    if np.array_equal(cutter_of(recipe)[: len(was)], was):
        return recipe
    return recipe.updated(
        edits=packed(e for e in edits_of(recipe) if e.kind not in ("prune", "grow"))
    )


def transplanted(earlier: Recipe, recipe: Recipe) -> tuple[Recipe, bool]:
    """The recipe with those edits that fit its wood, and whether any of the `earlier` are lost.

    On other wood, drawn limbs find a new bearer, and the surfaces of `pruning` cut anew.
    """
    edits, before = edits_of(recipe), edits_of(earlier)
    if not any(each.nodes for each in edits):
        return recipe, False
    gone = [each.age for each in before if each.kind == "grow" and each not in edits]
    is_same = all(each.age <= min(gone, default=np.inf) for each in edits if each.nodes)
    if is_same and _wood(earlier) == _wood(recipe):
        return recipe, False
    kept, is_lost = [], False
    for edit in edits:
        if edit.kind != "grow" and max(edit.nodes, default=-1) < 0:
            kept.append(edit)
        elif edit.kind == "draw":
            kept.append(edit._replace(nodes=()))
        else:
            is_lost |= edit in before
    return recipe.updated(edits=packed(kept)), is_lost


def _wood(recipe: Recipe) -> Any:
    """All that decides which node has which id."""
    tree = recipe.as_tree()
    if recipe.kind == "scan" or tree is None:
        return recipe.value("wood")
    if grows_yearly(tree):
        life = moment_of(tree, recipe.seed).life
        # Neighbours only ever add to a tree's past.
        is_open = not (life.site.obstacles or life.site.crown_mesh)
        site = None if is_open else replace(life.site, neighbours=None)
        return (
            life.stature,
            life.crown,
            life.habit,
            life.form.updated(root_flare=0),
            life.stems,
            site,
            life.seed,
        )
    lean = tree.stance if tree.crown.obstacles or tree.crown.crown_mesh else None
    wood = tree.height, tree.crown_width, tree.age, stem_count(tree), lean
    return *wood, tree.stature, tree.crown, tree.branches, tree.lsystem, tree.form, recipe.seed
