"""The sidebar's panel for measuring light."""

from __future__ import annotations

from typing import Any

from ..operators.light import Latest
from ..plantsim_addon.basics import LightParameters
from ..plantsim_addon.plant import records
from .fields import SidebarPanel, draw_fields, draw_rest

_DEFAULTS = LightParameters()


class PLANTSIM_PT_light(SidebarPanel):
    bl_label = "Light"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        active = context.object
        if records.is_plant(active):
            return records.is_readable(active) and not records.recipe_of(active).is_stand
        return getattr(active, "type", None) == "MESH"

    def fill(self, layout: Any, context: Any) -> None:
        settings = context.scene.plantsim_light
        draw_fields(layout, settings, [each for each in _DEFAULTS.walk() if each[1].main])
        layout.prop(settings, "overlay")
        row = layout.row(align=True)
        row.operator("plantsim.measure_light", icon="LIGHT_SUN")
        row.operator("plantsim.clear_light", text="", icon="X")
        if Latest.report is not None:
            _draw_results(layout.box(), Latest.report)
        draw_rest(layout, settings, _DEFAULTS, "Sky and Rays")


def _draw_results(box: Any, report: dict[str, Any]) -> None:
    column = box.column(align=True)
    column.label(
        text=f"{Latest.title}, {'endless' if report['endless'] else 'alone'}", translate=False
    )
    column.label(text=f"LAI {report['lai']:.2f}, cover {report['cover']:.0%}")
    for name, label in (("direct", "sun"), ("diffuse", "sky")):
        column.label(text=f"Intercepts {report[name]['intercepted']:.1%} of the {label}")
    if "day" in report:
        column.label(text=f"Absorbs {report['day']['absorbed_mj']:.3g} MJ in the day")
    box.operator("plantsim.show_light", icon="IMAGE_DATA")
    row = box.row(align=True)
    row.operator("plantsim.save_light_table", text="Table...", icon="SPREADSHEET")
    row.operator("plantsim.save_light_report", text="Report...", icon="FILE_TICK")


CLASSES = [PLANTSIM_PT_light]
