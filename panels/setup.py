"""How the first compiling is going and what is wrong with the installation, wherever it shows."""

from __future__ import annotations

from typing import Any

import bpy

from ..plantsim_addon.blender import folders
from ..plantsim_addon.blender.compiling import State
from .fields import draw_message


def draw_compiling(layout: Any, prefix: str = "") -> bool:
    if State.shown is not None:
        layout.progress(text=prefix + State.shown.stage, factor=State.shown.fraction)
    return State.shown is not None


def draw_trouble(layout: Any, context: Any) -> None:
    if State.problem:
        draw_message(layout.box(), context, State.problem, "ERROR")
    elif State.workers is not None and State.workers.failure:
        pause = "Blender will pause to compile, because that failed in the background"
        draw_message(layout.box(), context, f"{pause}: {State.workers.failure}")


def draw_status_entry(header: Any, context: Any) -> None:
    if State.shown is not None:
        row = header.layout.row()
        row.ui_units_x = 16
        draw_compiling(row, "PlantSim: ")


class PLANTSIM_preferences(bpy.types.AddonPreferences):
    bl_idname = folders.EXTENSION

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.label(text="In the 3D viewport, press N and open the PlantSim tab")
        draw_compiling(layout)
        draw_trouble(layout, context)


CLASSES = [PLANTSIM_preferences]
