# mypy: disable-error-code="misc,attr-defined"
"""Trees from scans, and their cylinder tables."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..plantsim_addon.basics import SCAN_SUFFIXES, ScanOptions, Steps, species_names, title_of
from ..plantsim_addon.blender import properties
from ..plantsim_addon.plant import records
from ..plantsim_addon.scene import viewport
from .add import in_scene_wind, select_only
from .inputs import OnPlant
from .job import DialogJob

_SPECIES = [(name, title_of(name), "") for name in species_names()]


def is_scannable(candidate: Any) -> bool:
    kind = getattr(candidate, "type", None)
    return kind in ("MESH", "POINTCLOUD") and not records.is_plant(candidate)


class _Scan(DialogJob):
    bl_options = {"UNDO"}

    species: EnumProperty(
        name="Species",
        description="Whose leaves, bark and wood the tree gets. It can be changed later",
        items=_SPECIES,
        default="oak",
    )
    leaves: BoolProperty(name="Leaves", description="Clothe the branches", default=True)

    def scanning(self, context: Any, source: Any, location: Any = None) -> Steps[None]:
        from ..plantsim_addon.growing import plants, scans

        scene, layer = context.scene, context.view_layer
        options = properties.values_of(self, ScanOptions())
        found = yield from scans.reconstructing(source, self.species, options)
        recipe = in_scene_wind(found.recipe.updated(leaves=self.leaves), scene)
        plant = yield from plants.adding(recipe, found.name, location or found.location)
        select_only(plant, layer)
        if self.is_sliced:
            viewport.show_if_first(plant)
        for warning in records.report_of(plant)["warnings"]:
            self.report({"WARNING"}, warning[:1].upper() + warning[1:])


_Scan.__annotations__ |= properties.stored_properties(ScanOptions())


class PLANTSIM_OT_import_scan(_Scan, ImportHelper):
    """Reconstruct a tree at the 3D cursor from a LAS, LAZ, PLY or text point cloud"""

    bl_idname = "plantsim.import_scan"
    bl_label = "Import Tree Scan"

    filter_glob: StringProperty(
        default=";".join(f"*{suffix}" for suffix in SCAN_SUFFIXES), options={"HIDDEN"}
    )

    def ask(self, context: Any, event: Any) -> Any:
        return ImportHelper.invoke(self, context, event)

    def steps(self, context: Any) -> Steps[None]:
        cursor = tuple(context.scene.cursor.location)
        return self.scanning(context, bpy.path.abspath(self.filepath), cursor)


class PLANTSIM_OT_scan_object(_Scan):
    """Reconstruct a tree from the active mesh or point cloud, which is left as it is"""

    bl_idname = "plantsim.scan_object"
    bl_label = "Tree from Object"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and is_scannable(context.object)

    def steps(self, context: Any) -> Steps[None]:
        return self.scanning(context, context.object)


class PLANTSIM_OT_write_cylinders(OnPlant, ExportHelper):
    """Write each segment's parent, branch, order, ends, radius and volume as CSV"""

    bl_idname = "plantsim.write_cylinders"
    bl_label = "Write Cylinder Table"
    filename_ext = ".csv"

    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})

    def act(self, context: Any) -> None:
        from ..plantsim_addon import api

        api.write_cylinders(context.object, self.filepath)
        self.report({"INFO"}, f"Wrote {self.filepath}")


CLASSES = [PLANTSIM_OT_import_scan, PLANTSIM_OT_scan_object, PLANTSIM_OT_write_cylinders]
