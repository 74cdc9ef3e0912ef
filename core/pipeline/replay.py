"""Doing to a plant that has just been grown all that its recipe says was done to it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.arrays import floats
from ..base.progress import Progress, Steps, within
from ..grow.tree.grower import healed
from ..grow.tree.training import MOST_GUIDES, sorted_guides
from ..mesh.parameters import EndGrainMaterial
from ..mesh.plant_mesh import PlantMesh
from ..mesh.pruning import pruned
from ..plant.edits import Edit
from ..plant.plant import Plant
from ..shaping import editing
from ..shaping.addresses import nodes_named
from ..shaping.clearing import cleared
from ..shaping.drawing import Stock
from ..shaping.sprouts import MOST_SPROUTS, sprout_lines
from .edit_lists import age_in, cutter_of, edits_of, faces_used
from .recipe import Recipe


def replayed(recipe: Recipe, plant: Plant, mesh: PlantMesh) -> Steps[tuple[Plant, PlantMesh]]:
    tree, slots, cutter = recipe.as_tree(), plant.surface_materials, cutter_of(recipe)
    edits, end_grain = edits_of(recipe), len(slots)
    if tree:
        stock, past = Stock(tree, recipe.resolve, plant), healed(tree, plant)

        def doing(edit: Edit) -> Steps[tuple[Plant, PlantMesh]]:
            steps = editing.done(plant, mesh, edit, stock, recipe.seed, end_grain)
            return (yield from within(steps, 0.5, 0.5))[:2]

        stems, limbs = sorted_guides(tree.shaping.guides)
        for number, line in enumerate(limbs if recipe.kind == "tree" else stems + limbs, 1):
            plant, mesh = yield from doing(editing.draw(plant, line, 0, 2 * number))
        for number, edit in enumerate(edits):
            yield Progress("Shaping", number / len(edits))
            if edit.kind == "prune" and number >= past:
                surface = cutter[int(edit.values[0]) : int(edit.values[1])]
                plant, mesh, _ = yield from editing.cut(plant, mesh, surface, end_grain)
            elif edit.kind == "grow" and number < past:
                # The tree's own wood has answered its cuts already. That of drawn limbs cannot.
                nodes = nodes_named(plant, edit.nodes)
                places = (nodes - 1 + floats(edit.values[1:]))[(nodes > 0) & np.less(edit.nodes, 0)]
                plant, mesh, _ = yield from pruned(plant, mesh, floats(places), end_grain)
            elif edit.kind == "grow" and not (plant.history or tree.foliage.evergreen):
                ends = [each.age for each in edits[number + 1 :] if each.kind == "grow"]
                years = min([age_in(recipe), *ends]) - edit.age
                sprouts = sprout_lines(plant, tree, years, recipe.seed + number)
                for slot, (node, line, radius) in enumerate(
                    sprouts, MOST_GUIDES + 1 + MOST_SPROUTS * number
                ):
                    plant, mesh = yield from doing(
                        editing.draw(plant, line, radius, 2 * slot, node)
                    )
                plant = replace(plant, sawn=plant.sawn[:0])
            elif edit.kind not in ("prune", "grow"):
                plant, mesh = yield from doing(edit)
    if len(standing := cutter[faces_used(edits) :]):
        plant, mesh, _ = yield from editing.cut(plant, mesh, standing, end_grain)
    if tree and tree.shaping.clearance:
        plant, mesh, _ = yield from cleared(plant, mesh, tree.shaping, end_grain)
    if (mesh["material_index"] == end_grain).any():
        plant = replace(plant, surface_materials=(*slots, EndGrainMaterial()))
    return plant, mesh
