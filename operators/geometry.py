# mypy: disable-error-code="misc,attr-defined"
"""Exporting labelled triangles."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from ..plantsim_addon.basics import Steps
from ..plantsim_addon.plant import records
from .job import DialogJob


def _exported(context: Any) -> list[Any]:
    for objects in (context.selected_objects, context.visible_objects):
        if found := [each for each in objects if records.is_plant(each)]:
            return found
    return []


class PLANTSIM_OT_export_geometry(DialogJob, ExportHelper):
    """Write the selected plants, or else all visible ones, as triangles with their organs' ids"""

    bl_idname = "plantsim.export_geometry"
    bl_label = "Export Geometry"

    filename_ext: StringProperty(default=".ply", options={"HIDDEN"})
    filter_glob: StringProperty(default="*.ply", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_exported(context))

    def ask(self, context: Any, event: Any) -> Any:
        return ExportHelper.invoke(self, context, event)

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.export import geometry

        path = Path(self.filepath).absolute()
        written = yield from geometry.exporting(path, _exported(context))
        self.report({"INFO"}, f"Wrote {path.name}, {written['triangles']:,} triangles")


CLASSES = [PLANTSIM_OT_export_geometry]
