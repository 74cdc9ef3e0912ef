"""Adding plants at the 3D cursor."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bpy.props import IntProperty, StringProperty

from ..plantsim_addon.basics import Recipe, Steps, WheatRecipe
from ..plantsim_addon.growing import sources
from ..plantsim_addon.plant import records
from ..plantsim_addon.scene import viewport
from ..plantsim_addon.wind import control
from . import live
from .job import Job


class Add(Job):
    bl_options = {"UNDO"}  # No redo panel: it would run the whole job without a pause.

    seed: IntProperty(name="Seed", description="Another number grows another individual", min=0)

    def recipe(self) -> tuple[str, Recipe]:
        raise NotImplementedError

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.growing import plants

        name, recipe = self.recipe()
        recipe = in_scene_wind(recipe.updated(seed=self.seed), context.scene)
        layer, cursor = context.view_layer, tuple(context.scene.cursor.location)
        # A tree's draft shows in a fifth of the time, and needs half of the kernels.
        draft = self.is_sliced and self.bl_label == live.ADDING
        plant = yield from plants.adding(recipe, name, cursor, draft=draft)
        select_only(plant, layer)
        if self.is_sliced:
            viewport.show_if_first(plant)
        if records.is_draft(plant):
            live.complete(plant)


def in_scene_wind(recipe: Recipe, scene: Any) -> Recipe:
    if wind := control.find_wind(scene):
        speed, direction = control.speed_and_direction(wind)
        return recipe.updated(wind=speed, wind_direction=direction)
    return recipe


def select_only(plant: Any, layer: Any) -> None:
    for other in layer.objects.selected[:]:
        other.select_set(False)
    plant.select_set(True)
    layer.objects.active = plant


class PLANTSIM_OT_add_tree(Add):
    """Grow a tree at the 3D cursor"""

    bl_idname = "plantsim.add_tree"
    bl_label = live.ADDING

    species: StringProperty(
        name="Species",
        description="A species' name, or a preset file",
        default="oak",
        options={"HIDDEN"},
    )

    def recipe(self) -> tuple[str, Recipe]:
        return sources.tree(self.species)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"Grow a tree at the 3D cursor: {Path(properties.species).stem}"


class PLANTSIM_OT_add_grammar(Add):
    """Grow a tree from an L-system at the 3D cursor"""

    bl_idname = "plantsim.add_grammar"
    bl_label = "Add L-System"

    grammar: StringProperty(
        name="Grammar", description="A grammar file", subtype="FILE_PATH", options={"HIDDEN"}
    )

    def recipe(self) -> tuple[str, Recipe]:
        name, recipe = sources.tree(None, self.grammar)
        return name, recipe.updated(grammar=self.grammar)


class PLANTSIM_OT_add_wheat(Add):
    """Grow a plot of wheat at the 3D cursor"""

    bl_idname = "plantsim.add_wheat"
    bl_label = "Add Wheat"

    def recipe(self) -> tuple[str, Recipe]:
        return "Wheat", WheatRecipe()


CLASSES = [PLANTSIM_OT_add_tree, PLANTSIM_OT_add_grammar, PLANTSIM_OT_add_wheat]
