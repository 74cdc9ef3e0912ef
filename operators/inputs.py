"""Giving the active plant a species, a file, a text block or a mesh."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy_extras.io_utils import ImportHelper

from ..plantsim_addon.basics import Kind, PlantSimError, shipped_name
from ..plantsim_addon.blender import current
from ..plantsim_addon.growing import sources
from ..plantsim_addon.plant import automatic, records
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
        title, species = sources.species_for(recipe.kind, self.species)
        recipe = recipe.as_species(species)
        named, *rest = context.object.name.partition(".")[0].split(" ", 1)
        if shipped_name(named) or shipped_name(named, "climbers"):
            context.object.name = " ".join([title, *rest])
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
    spec = {name: spec for name, spec, _ in live.wanted(plant).walk()}.get(parameter)
    if spec and spec.kind is Kind.TEXT:
        return {block.name: block for block in bpy.data.texts}
    types = ("CURVE",) if spec and spec.is_curve else sources.SURFACES
    surfaces = (each for each in current.scene().objects if each.type in types)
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


class PLANTSIM_OT_toggle_automatic(_OnParameter):
    """Whether this value follows the others. Changing it also fixes it"""

    bl_idname = "plantsim.toggle_automatic"
    bl_label = "Automatic"

    def value(self, context: Any) -> Any:
        recipe, report = live.wanted(context.object), records.report_of(context.object)
        return (
            0 if recipe.value(self.parameter) else automatic.shown(recipe, report, self.parameter)
        )


def users_of(source: Any) -> list[tuple[Any, str]]:
    """The plants that keep a copy of a curve or mesh of this name, and as which parameter."""
    plants = {each.data: each for each in current.scene().objects if records.is_readable(each)}
    return [
        (plant, name)
        for plant in plants.values()
        for name, spec, value in live.wanted(plant).walk()
        if spec.kind is Kind.GEOMETRY and value and value.name == source.name
    ]


class PLANTSIM_OT_update_users(Action):
    """Let the plants that were made with this object follow its present shape and place"""

    bl_idname = "plantsim.update_users"
    bl_label = "Update Plants"
    bl_options = {"INTERNAL"}

    def act(self, context: Any) -> None:
        for plant, name in users_of(context.object):
            live.change(plant, **{name: context.object})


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
    PLANTSIM_OT_toggle_automatic,
    PLANTSIM_OT_update_users,
    PLANTSIM_OT_edit_text,
]
