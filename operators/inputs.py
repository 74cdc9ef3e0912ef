"""Giving the active plant a species, a file, a text block or a mesh."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy_extras.io_utils import ImportHelper

from ..plantsim_addon.basics import Kind, PlantSimError, species_names
from ..plantsim_addon.blender import current
from ..plantsim_addon.growing import sources
from ..plantsim_addon.plant import records
from . import live
from .job import Action


class OnPlant(Action):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return records.is_readable(context.object)


class PLANTSIM_OT_set_species(OnPlant):
    """Replace the tree's parameters with this species' or preset's. Its seed and wind stay"""

    bl_idname = "plantsim.set_species"
    bl_label = "Set Species"
    bl_options = {"INTERNAL"}

    species: StringProperty()

    def act(self, context: Any) -> None:
        recipe = live.wanted(context.object)
        title, chosen = sources.tree(self.species)
        recipe = recipe.as_species(chosen.plant)
        if context.object.name.partition(".")[0].lower() in species_names():
            context.object.name = title
        live.request(context.object, recipe)


class _OnParameter(OnPlant):
    bl_options = {"INTERNAL"}

    parameter: StringProperty(options={"HIDDEN"})

    def value(self, context: Any) -> Any:
        raise NotImplementedError

    def act(self, context: Any) -> None:
        live.change(context.object, **{self.parameter: self.value(context)})


class PLANTSIM_OT_use_file(_OnParameter, ImportHelper):  # type: ignore[misc]
    """Read a file. The plant keeps a copy of its contents"""

    bl_idname = "plantsim.use_file"
    bl_label = "Use File"

    def value(self, context: Any) -> Any:
        return bpy.path.abspath(self.filepath)  # type: ignore[attr-defined]


def _candidates(plant: Any, parameter: str) -> dict[str, Any]:
    """By name: the file's text blocks or the scene's surfaces, whichever the parameter takes."""
    kinds = {name: spec.kind for name, spec, _ in live.wanted(plant).walk()}
    if kinds.get(parameter) is Kind.TEXT:
        return {block.name: block for block in bpy.data.texts}
    surfaces = (each for each in current.scene().objects if each.type in sources.SURFACES)
    return {each.name: each for each in surfaces if each != plant}


def _named(plant: Any, parameter: str, name: str) -> Any:
    found = _candidates(plant, parameter).get(name)
    if found is None:
        raise PlantSimError(f"this file has no text block or object named {name!r}; choose one")
    return found


_offered: list[tuple[str, str, str]] = []  # Blender does not keep the strings of dynamic items.


def _offer(operator: Any, context: Any) -> list[tuple[str, str, str]]:
    _offered[:] = [(name, name, "") for name in _candidates(context.object, operator.parameter)]
    return _offered


class PLANTSIM_OT_pick_data(_OnParameter):
    """Choose a text block or a mesh object. The plant keeps a copy of it"""

    bl_idname = "plantsim.pick_data"
    bl_label = "Choose"
    bl_property = "choice"

    choice: EnumProperty(items=_offer)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        specs = {name: spec for name, spec, _ in live.wanted(context.object).walk()}
        return specs[properties.parameter].help

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def value(self, context: Any) -> Any:
        return _named(context.object, self.parameter, self.choice)


class PLANTSIM_OT_reload_data(_OnParameter):
    """Read the text block or object again, after changing it"""

    bl_idname = "plantsim.reload_data"
    bl_label = "Reload"

    def value(self, context: Any) -> Any:
        stored = live.wanted(context.object).value(self.parameter)
        return _named(context.object, self.parameter, stored.name)


class PLANTSIM_OT_drop_data(_OnParameter):
    """Stop using this file or mesh"""

    bl_idname = "plantsim.drop_data"
    bl_label = "Remove"

    def value(self, context: Any) -> Any:
        return None


class PLANTSIM_OT_edit_text(_OnParameter):
    """Copy the contents to a text block, for editing in the Text Editor"""

    bl_idname = "plantsim.edit_text"
    bl_label = "Copy to Text Block"
    bl_options = {"INTERNAL", "UNDO"}

    def value(self, context: Any) -> Any:
        stored = live.wanted(context.object).value(self.parameter)
        block: Any = bpy.data.texts.new(stored.name)
        block.from_string(stored.body)
        self.report({"INFO"}, f"Edit {block.name} in the Text Editor, then press Reload")
        return block


CLASSES = [
    PLANTSIM_OT_set_species,
    PLANTSIM_OT_use_file,
    PLANTSIM_OT_pick_data,
    PLANTSIM_OT_reload_data,
    PLANTSIM_OT_drop_data,
    PLANTSIM_OT_edit_text,
]
