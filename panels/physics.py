"""The sidebar's panel for the tools, the scene's events and its simulation."""

from __future__ import annotations

from typing import Any

from ..operators.physics import EVENT_KINDS, subjects
from ..plantsim_addon.basics import EVENTS, SimulationParameters
from ..plantsim_addon.physics import bakes, events
from ..plantsim_addon.plant import records
from .fields import SidebarPanel, draw_fields, draw_rest, is_prominent

_TOOLS = {"PULL": "VIEW_PAN", "CUT": "SCULPTMODE_HLT"}
_MOST_LISTED = 12


class PLANTSIM_PT_physics(SidebarPanel):
    bl_label = "Physics"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if records.is_plant(context.object):
            return records.is_readable(context.object)
        return bool(subjects(context) or events.in_scene() or bakes.tokens_in(context.scene))

    def fill(self, layout: Any, context: Any) -> None:
        row = layout.row(align=True)
        for mode, icon in _TOOLS.items():
            row.operator("plantsim.start_tool", text=mode.title(), icon=icon).mode = mode

        layout.operator_menu_enum("plantsim.add_event", "kind", text="Add Event", icon="ADD")
        _draw_events(layout, context)

        count = len(subjects(context))
        row = layout.row(align=True)
        row.scale_y = 1.3
        text = f"Simulate {count} Plants" if count > 1 else "Simulate"
        row.operator("plantsim.simulate", text=text, icon="PHYSICS")
        row.operator("plantsim.clear_simulation", text="Clear", icon="X")
        for collection in bakes.collections(context.scene):
            layout.label(text=bakes.describe(collection), icon="OUTLINER_COLLECTION")

        header, body = layout.panel("plantsim_simulation", default_closed=True)
        header.label(text="Settings")
        if body:
            settings, declared = context.scene.plantsim_physics, SimulationParameters()
            draw_fields(body, settings, [each for each in declared.walk() if is_prominent(*each)])
            draw_rest(body, settings, declared, "Chance")


def _draw_events(layout: Any, context: Any) -> None:
    column = layout.column(align=True)
    for index, event in enumerate(events.in_scene()):
        active, kind = event == context.object, event[events.KIND]
        if index >= _MOST_LISTED and not active:
            continue
        when = event.get("frame", event.get("start_frame"))
        text = f"{event.name} ({kind if when is None else f'frame {when}'})"
        icon = EVENT_KINDS[kind][2]
        column.operator("plantsim.select_event", text=text, icon=icon, depress=active).index = index
        if active:
            fields = column.box().column()
            fields.use_property_split = True
            for name, spec in EVENTS[kind].specs().items():
                if name in event:
                    label = f"{spec.label} ({spec.unit})" if spec.unit else spec.label
                    fields.prop(event, f'["{name}"]', text=label)
            if kind in events.ROLES:
                fields.operator("plantsim.drop_role", icon="X")


CLASSES = [PLANTSIM_PT_physics]
