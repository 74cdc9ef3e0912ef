# mypy: disable-error-code="misc,attr-defined"
"""Exporting, making game assets, and converting wind to keyframes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from ..plantsim_addon.basics import PLANT_LODS, ExportParameters, Steps
from ..plantsim_addon.blender import properties
from ..plantsim_addon.physics import bakes
from ..plantsim_addon.plant import records
from .job import DialogJob, Job
from .wind import chosen_plants


class FileExport(DialogJob, ExportHelper):
    """Asks for a file for the selected objects that it takes, or else for the visible ones."""

    @staticmethod
    def takes(target: Any) -> bool:
        return records.is_plant(target)

    @classmethod
    def exported(cls, context: Any) -> list[Any]:
        for objects in (context.selected_objects, context.visible_objects):
            if found := list(filter(cls.takes, objects)):
                return found
        return []

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(cls.exported(context))

    def ask(self, context: Any, event: Any) -> Any:
        return ExportHelper.invoke(self, context, event)


class _Export(FileExport):
    @staticmethod
    def takes(target: Any) -> bool:
        return records.is_plant(target) or bakes.is_made(target)

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.export import fbx, gltf

        exporting = fbx.exporting if self.filename_ext == ".fbx" else gltf.exporting
        path = Path(self.filepath).absolute()
        written = yield from exporting(path, self.exported(context), _options(self))
        error = max(plant.get("error", 0) for plant in written["plants"].values())
        size = f"Wrote {Path(self.filepath).name}, {written['megabytes']:.1f} MB"
        self.report({"INFO"}, f"{size}, motion within {error:.0%}" if error else size)


class PLANTSIM_OT_export_gltf(_Export):
    """Write the selected plants, or else all visible ones, with foliage, materials and wind"""

    bl_idname = "plantsim.export_gltf"
    bl_label = "Export glTF"
    filename_ext = ".glb"

    filter_glob: StringProperty(default="*.glb", options={"HIDDEN"})


class PLANTSIM_OT_export_fbx(_Export):
    """Write the selected plants, or else all visible ones, as levels of detail with textures"""

    bl_idname = "plantsim.export_fbx"
    bl_label = "Export FBX"
    filename_ext = ".fbx"

    filter_glob: StringProperty(default="*.fbx", options={"HIDDEN"})

    def draw(self, context: Any) -> None:
        _draw_game_options(self)


class PLANTSIM_OT_make_game_asset(DialogJob):
    """Make levels of detail as ordinary objects with image materials. The plant is only hidden"""

    bl_idname = "plantsim.make_game_asset"
    bl_label = "Make Game Asset"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.mode == "OBJECT" and bool(chosen_plants(context))

    def draw(self, context: Any) -> None:
        _draw_game_options(self)

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.export import objects

        made, folder = yield from objects.making(chosen_plants(context), _options(self), None)
        self.report({"INFO"}, f"Made {made.name}. Its pictures are in {folder}")


def _options(operator: Any) -> ExportParameters:
    return ExportParameters(**properties.values_of(operator, ExportParameters()))


def _draw_game_options(operator: Any) -> None:
    operator.layout.use_property_split, operator.layout.use_property_decorate = True, False
    for name in ("lods", "motion", "bones", "texture_size"):
        operator.layout.prop(operator, name)


_FOR_GAMES = ExportParameters(lods=",".join(map(str, PLANT_LODS)))
PLANTSIM_OT_export_gltf.__annotations__ |= properties.stored_properties(ExportParameters())
PLANTSIM_OT_export_fbx.__annotations__ |= properties.stored_properties(_FOR_GAMES)
PLANTSIM_OT_make_game_asset.__annotations__ = properties.stored_properties(_FOR_GAMES)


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


CLASSES = [
    PLANTSIM_OT_export_gltf,
    PLANTSIM_OT_export_fbx,
    PLANTSIM_OT_make_game_asset,
    PLANTSIM_OT_convert_to_keyframes,
]
