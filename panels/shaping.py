"""The sidebar's panels for a plant's shape and foliage."""

from __future__ import annotations

from typing import Any

from ..operators import live
from ..operators.shaping import TOOLS, takes_tool, tool_in_hand
from ..plantsim_addon.plant import records
from .arrangement import contents
from .fields import SidebarPanel, draw_fields, draw_section


class PLANTSIM_PT_shape(SidebarPanel):
    bl_label = "Shape"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return takes_tool(context.object, "PRUNE")

    def fill(self, layout: Any, context: Any) -> None:
        recipe = live.wanted(context.object)
        fields, (shown, sections) = live.fields(context, recipe), contents(recipe, "Shape")
        if recipe.value("pruning"):
            shown.append(("pruning", recipe.specs()["pruning"], recipe.value("pruning")))
        else:
            sections.setdefault("More", []).append(("pruning", recipe.specs()["pruning"], None))
        draw_fields(layout, fields, shown)
        column, modes = (
            layout.column(align=True),
            [m for m in TOOLS if takes_tool(context.object, m)],
        )
        for first in range(0, len(modes), 2):
            row = column.row(align=True)
            for mode in modes[first : first + 2]:
                look = {
                    "text": mode.title(),
                    "icon": TOOLS[mode][0],
                    "depress": mode == tool_in_hand(),
                }
                row.operator("plantsim.shape", **look).mode = mode
        if recipe.as_tree() and recipe.value("edits"):
            column.operator("plantsim.clear_edits", icon="LOOP_BACK")
        for label, parameters in sections.items():
            draw_section(layout, fields, label, parameters)


class PLANTSIM_PT_foliage(SidebarPanel):
    bl_label = "Foliage"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return records.is_readable(context.object) and records.recipe_of(context.object).has_species

    def fill(self, layout: Any, context: Any) -> None:
        draw_contents(layout, context, "Foliage")


def draw_contents(layout: Any, context: Any, panel: str) -> None:
    recipe = live.wanted(context.object)
    fields, (shown, sections) = live.fields(context, recipe), contents(recipe, panel)
    draw_fields(layout, fields, shown)
    for label, parameters in sections.items():
        draw_section(layout, fields, label, parameters)
