# mypy: disable-error-code="misc,attr-defined"
"""Measuring the light on the selected plants, and showing and saving what was found."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy_extras.io_utils import ExportHelper

from ..plantsim_addon.basics import LightParameters, Steps, within, write_text
from ..plantsim_addon.blender import properties
from ..plantsim_addon.plant import plots
from ..plantsim_addon.scene import light_overlay
from .images import show_image
from .job import Action, Job, Status, redraw


class Latest:
    """The measurement that the panel shows. It lasts until the next, or until Blender closes."""

    title = ""
    report: dict[str, Any] | None = None
    table = ""


def _chosen(context: Any) -> list[Any]:
    """The selected meshes, or else the active one. That comes first, as it sets the tile's axes."""
    objects = context.selected_objects or [context.object]
    meshes = [each for each in objects if each and each.type == "MESH"]
    return sorted(meshes, key=lambda each: each != context.object)


class PLANTSIM_PG_light(bpy.types.PropertyGroup):
    overlay: BoolProperty(
        name="Colour Organs", description="Show the light that each organ absorbs", default=True
    )


PLANTSIM_PG_light.__annotations__ |= properties.stored_properties(LightParameters())


class PLANTSIM_OT_measure_light(Job):
    """Trace the light of sun and sky through the selected plants, which shade each other"""

    bl_idname = "plantsim.measure_light"
    bl_label = "Measure Light"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_chosen(context))

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.export import tables
        from ..plantsim_addon.scene import light

        settings = context.scene.plantsim_light
        chosen = LightParameters().updated(**properties.values_of(settings, LightParameters()))
        objects, paints = list(dict.fromkeys(plots.listed(_chosen(context)))), settings.overlay
        if paints:
            light_overlay.require_paintable(objects)
        measured = yield from within(light.measuring(objects, chosen), 0, 0.95)
        table = yield from within(tables.light_table(objects, measured.light), 0.95, 1)
        if paints:
            light_overlay.show(objects, measured)
            _show_materials(bpy.context.area)
        Latest.title, Latest.table = light.title_of(objects), table
        Latest.report = measured.light.report()
        self.report({"INFO"}, light.summary(Latest.report))
        redraw(bpy.context)


def _show_materials(area: Any) -> None:
    """Solid mode ignores nodes, and so the overlay."""
    if (
        area
        and area.type == "VIEW_3D"
        and area.spaces.active.shading.type in ("SOLID", "WIREFRAME")
    ):
        area.spaces.active.shading.type = "MATERIAL"


class PLANTSIM_OT_clear_light(Action):
    """Show the selected plants in their own colours again"""

    bl_idname = "plantsim.clear_light"
    bl_label = "Clear Colours"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        chosen = _chosen(context)
        shown = chosen and any(map(light_overlay.is_shown, plots.listed(chosen)))
        return Status.progress is None and bool(shown)

    def act(self, context: Any) -> None:
        light_overlay.clear(plots.listed(_chosen(context)))


class _OnLatest(Action):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return Latest.report is not None


class PLANTSIM_OT_show_light(_OnLatest):
    """Plot leaf area, leaf angle and light by height, with the key to the colours"""

    bl_idname = "plantsim.show_light"
    bl_label = "Show Profiles"

    def act(self, context: Any) -> None:
        from ..plantsim_addon.blender import charts
        from ..plantsim_addon.scene import light

        show_image(context, charts.shown("Light", light.chart(Latest.title, Latest.report or {})))


class PLANTSIM_OT_save_light_report(_OnLatest, ExportHelper):
    """Write gap fractions, the energy balance and the layers as JSON"""

    bl_idname = "plantsim.save_light_report"
    bl_label = "Save Report"
    filename_ext = ".json"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Any) -> None:
        write_text(Path(self.filepath), json.dumps(Latest.report, indent=2) + "\n")
        self.report({"INFO"}, f"Wrote {self.filepath}")


class PLANTSIM_OT_save_light_table(_OnLatest, ExportHelper):
    """Write the light that each organ intercepts and absorbs as CSV"""

    bl_idname = "plantsim.save_light_table"
    bl_label = "Save Organ Table"
    filename_ext = ".csv"

    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})

    def act(self, context: Any) -> None:
        write_text(Path(self.filepath), Latest.table)
        self.report({"INFO"}, f"Wrote {self.filepath}")


CLASSES = [
    PLANTSIM_PG_light,
    PLANTSIM_OT_measure_light,
    PLANTSIM_OT_clear_light,
    PLANTSIM_OT_show_light,
    PLANTSIM_OT_save_light_report,
    PLANTSIM_OT_save_light_table,
]


def register() -> None:
    scene: Any = bpy.types.Scene
    scene.plantsim_light = bpy.props.PointerProperty(type=PLANTSIM_PG_light)


def unregister() -> None:
    scene: Any = bpy.types.Scene
    del scene.plantsim_light
