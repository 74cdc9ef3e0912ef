"""Lays out parameter groups from their declarations."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import Any

import bpy

from ..plantsim_addon.basics import Group, Kind, Spec
from ..plantsim_addon.plant import automatic

Parameter = tuple[str, Spec, Any]  # its name, declaration and value
_PIXELS_PER_LETTER = 7


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "PlantSim"

    def draw(self, context: Any) -> None:
        self.fill(self.layout, context)

    def fill(self, layout: Any, context: Any) -> None:
        raise NotImplementedError


def draw_fields(layout: Any, owner: Any, parameters: Iterable[Parameter]) -> None:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name, spec, value in parameters:
        if spec.kind in (Kind.TEXT, Kind.GEOMETRY):
            _draw_attachment(column, name, spec, value)
        else:
            row = column.row(align=True)
            row.prop(owner, name, slider=spec.kind is Kind.NUMBER and spec.limits == (0, 1))
            if name in automatic.SOURCES and not spec.limits[0]:
                toggle = row.operator(
                    "plantsim.toggle_automatic",
                    text="",
                    icon="UNLINKED" if value else "LINKED",
                    depress=not value,
                )
                toggle.parameter = name


def draw_section(layout: Any, owner: Any, label: str, parameters: list[Parameter]) -> None:
    """It starts closed."""
    if parameters:
        header, body = layout.panel(f"plantsim_{label}", default_closed=True)
        header.label(text=label)
        if body:
            draw_fields(body, owner, parameters)


def sections_of(group: Group, title: str) -> dict[str, list[Parameter]]:
    """By label: the group's own parameters, and then those of each group within it."""
    own = [(n, s, getattr(group, n)) for n, s in group.specs().items() if s.kind is not Kind.GROUP]
    sections = {title: own} | {
        spec.label: list(getattr(group, name).walk())
        for name, spec in group.specs().items()
        if spec.kind is Kind.GROUP
    }
    return {label: [p for p in each if not p[1].internal] for label, each in sections.items()}


def draw_rest(layout: Any, owner: Any, group: Group, title: str) -> None:
    """Closed sections for what is not main."""
    for label, parameters in sections_of(group, title).items():
        draw_section(layout, owner, label, [p for p in parameters if not is_prominent(*p)])


def is_prominent(name: str, spec: Spec, value: Any) -> bool:
    """Main parameters are, and so is any file or mesh that is in use."""
    in_use = spec.kind in (Kind.TEXT, Kind.GEOMETRY) and value is not None
    return (spec.main or in_use) and not spec.internal


def draw_message(layout: Any, context: Any, message: str, icon: str = "INFO") -> None:
    scale = context.preferences.system.ui_scale or 1
    width = max(20, int(context.region.width / scale - 70) // _PIXELS_PER_LETTER)
    column = layout.column(align=True)
    for index, line in enumerate(textwrap.wrap(message[:1].upper() + message[1:], width)):
        column.label(text=line, icon="BLANK1" if index else icon)


def _draw_attachment(layout: Any, name: str, spec: Spec, value: Any) -> None:
    split = layout.split(factor=0.4)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text=spec.label)
    row = split.row(align=True)
    is_text = spec.kind is Kind.TEXT
    row.operator(
        "plantsim.pick_data",
        text=value.name if value else "Choose",
        icon="TEXT" if is_text else "CURVE_DATA" if spec.is_curve else "OBJECT_DATA",
    ).parameter = name
    if is_text:
        row.operator("plantsim.use_file", text="", icon="FILEBROWSER").parameter = name
    if value is not None:
        if is_text:
            row.operator("plantsim.edit_text", text="", icon="GREASEPENCIL").parameter = name
        row.operator("plantsim.reload_data", text="", icon="FILE_REFRESH").parameter = name
        row.operator("plantsim.drop_data", text="", icon="X").parameter = name
