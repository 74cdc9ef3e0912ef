# mypy: disable-error-code="misc,attr-defined"
"""Exporting to glTF, and converting wind to keyframes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from ..plantsim_addon.basics import ExportParameters, Steps
from ..plantsim_addon.blender import properties
from ..plantsim_addon.physics import bakes
from ..plantsim_addon.plant import records
from .job import DialogJob, Job
from .wind import chosen_plants


def _exported(context: Any) -> list[Any]:
    for objects in (context.selected_objects, context.visible_objects):
        if found := [each for each in objects if records.is_plant(each) or bakes.is_made(each)]:
            return found
    return []


class PLANTSIM_OT_export_gltf(DialogJob, ExportHelper):
    """Write the selected plants, or else all visible ones, with foliage, materials and wind"""

    bl_idname = "plantsim.export_gltf"
    bl_label = "Export glTF"
    filename_ext = ".glb"

    filter_glob: StringProperty(default="*.glb", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_exported(context))

    def ask(self, context: Any, event: Any) -> Any:
        return ExportHelper.invoke(self, context, event)

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.export import gltf

        options = ExportParameters(**properties.values_of(self, ExportParameters()))
        path = Path(self.filepath).absolute()
        written = yield from gltf.exporting(path, _exported(context), options)
        error = max(plant.get("error", 0) for plant in written["plants"].values())
        size = f"Wrote {Path(self.filepath).name}, {written['megabytes']:.1f} MB"
        self.report({"INFO"}, f"{size}, motion within {error:.0%}" if error else size)


PLANTSIM_OT_export_gltf.__annotations__ |= properties.stored_properties(ExportParameters())


class PLANTSIM_OT_convert_to_keyframes(Job):
    """Replace the wind's drivers with keyframes for other exporters. Wind then stops steering"""

    bl_idname = "plantsim.convert_to_keyframes"
    bl_label = "Convert to Keyframes"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and any(map(_sways, chosen_plants(context)))

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.export import keyframes

        yield from keyframes.converting(chosen_plants(context))


def _sways(plant: Any) -> bool:
    if not records.is_readable(plant):
        return False
    recipe = records.recipe_of(plant)
    return bool(recipe.motion.wind) and not recipe.is_stand


CLASSES = [PLANTSIM_OT_export_gltf, PLANTSIM_OT_convert_to_keyframes]
