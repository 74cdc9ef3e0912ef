# mypy: disable-error-code="misc,attr-defined"
"""Exporting labelled triangles."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bpy.props import StringProperty

from ..plantsim_addon.basics import Steps
from .export import FileExport


class PLANTSIM_OT_export_geometry(FileExport):
    """Write the selected plants, or else all visible ones, as triangles with their organs' ids"""

    bl_idname = "plantsim.export_geometry"
    bl_label = "Export Geometry"

    filename_ext: StringProperty(default=".ply", options={"HIDDEN"})
    filter_glob: StringProperty(default="*.ply", options={"HIDDEN"})

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.export import geometry

        path = Path(self.filepath).absolute()
        written = yield from geometry.exporting(path, self.exported(context))
        self.report({"INFO"}, f"Wrote {path.name}, {written['triangles']:,} triangles")


CLASSES = [PLANTSIM_OT_export_geometry]
