# mypy: disable-error-code="misc,attr-defined"
"""Presets, bark textures and organ tables."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..plantsim_addon.basics import Steps
from ..plantsim_addon.blender import folders
from ..plantsim_addon.growing import sources
from ..plantsim_addon.plant import records
from .inputs import OnPlant
from .job import Action, DialogJob


class PLANTSIM_OT_save_preset(OnPlant, ExportHelper):
    """Save the tree's parameters. Presets in the offered folder appear in the species menus"""

    bl_idname = "plantsim.save_preset"
    bl_label = "Save Preset"
    filename_ext = ".json"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        folders.presets().mkdir(parents=True, exist_ok=True)
        self.filepath = str(folders.presets() / f"{bpy.path.clean_name(context.object.name)}.json")
        return ExportHelper.invoke(self, context, event)

    def act(self, context: Any) -> None:
        from ..plantsim_addon import api

        api.save_preset(context.object, self.filepath)
        self.report({"INFO"}, f"Saved {self.filepath}")


class PLANTSIM_OT_install_preset(Action, ImportHelper):
    """Add a preset that someone shared to the species menus"""

    bl_idname = "plantsim.install_preset"
    bl_label = "Install Preset"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Any) -> None:
        installed = sources.install_preset(Path(self.filepath))
        self.report({"INFO"}, f"{installed.stem} is now in the species menus")


class PLANTSIM_OT_use_bark_textures(OnPlant, ImportHelper):
    """Give the tree bark from your own texture set. Choose any one of its pictures"""

    bl_idname = "plantsim.use_bark_textures"
    bl_label = "Use Bark Textures"
    bl_options = {"UNDO"}

    filter_image: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})
    size: FloatProperty(
        name="Size", description="Metres of bark across the pictures", default=1, min=0.01, max=100
    )
    depth: FloatProperty(
        name="Depth",
        description="Metres from black to white in the height map",
        default=0.02,
        min=0,
        max=0.2,
    )

    def act(self, context: Any) -> None:
        from ..plantsim_addon import api

        api.use_bark_textures(context.object, self.filepath, size=self.size, depth=self.depth)


class PLANTSIM_OT_write_organs(DialogJob, ExportHelper):
    """Write each organ's ids, rank, length, area, inclination and azimuth as CSV"""

    bl_idname = "plantsim.write_organs"
    bl_label = "Write Organ Table"
    filename_ext = ".csv"

    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and records.is_readable(context.object)

    def ask(self, context: Any, event: Any) -> Any:
        return ExportHelper.invoke(self, context, event)

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.export import tables

        yield from tables.writing_organs(context.object, Path(self.filepath))
        self.report({"INFO"}, f"Wrote {self.filepath}")


CLASSES = [
    PLANTSIM_OT_save_preset,
    PLANTSIM_OT_install_preset,
    PLANTSIM_OT_use_bark_textures,
    PLANTSIM_OT_write_organs,
]
