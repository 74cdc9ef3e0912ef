"""Hedges, topiary, avenues and climbers, from the active curve or mesh."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..plantsim_addon.basics import Steps
from ..plantsim_addon.blender import current
from ..plantsim_addon.growing import sources
from ..plantsim_addon.plant import records
from .add import in_scene_wind, select_only
from .job import Job

if TYPE_CHECKING:
    from ..plantsim_addon.growing.planting import Planting


class _Plant(Job):
    bl_options = {"UNDO"}
    takes: tuple[str, ...] = ()  # types of object

    def planting(self, module: Any, source: Any) -> Planting:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        source = context.object
        is_usable = source and source.type in cls.takes and not records.is_plant(source)
        return super().poll(context) and bool(is_usable)

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.growing import planting, plants

        source, layer = context.object, context.view_layer
        recipe, name, location, given = self.planting(planting, source)
        others = [
            each for each in context.selected_objects if each.type == "MESH" and each != source
        ]
        if "path" in given and (ground := [each for each in others if not records.is_plant(each)]):
            given = given | {"terrain": ground[0]}
        recipe = sources.applied(recipe, given, sources.standing_at(location))
        plant = yield from plants.adding(in_scene_wind(recipe, context.scene), name, location)
        if "crown_mesh" in given:  # It would hide the leaves.
            source.display_type, source.hide_render = "WIRE", True
        select_only(plant, layer)


class PLANTSIM_OT_add_hedge(_Plant):
    """Plant a hedge along the active curve, on any other selected mesh; or topiary in a mesh"""

    bl_idname = "plantsim.add_hedge"
    bl_label = "Add Hedge"
    takes = ("CURVE", "MESH")

    def planting(self, module: Any, source: Any) -> Any:
        return module.hedge(source, "beech")


class PLANTSIM_OT_add_avenue(_Plant):
    """Plant trees along the active curve, on any mesh that is selected too"""

    bl_idname = "plantsim.add_avenue"
    bl_label = "Add Avenue"
    takes = ("CURVE",)

    def planting(self, module: Any, source: Any) -> Any:
        return module.avenue(source, "maple")


class PLANTSIM_OT_add_climber(_Plant):
    """Grow ivy over the active mesh: from the 3D cursor if that is at it, or else from its foot"""

    bl_idname = "plantsim.add_climber"
    bl_label = "Add Climber"
    takes = ("MESH",)

    def planting(self, module: Any, source: Any) -> Any:
        cursor = current.scene().cursor.location
        return module.climber(source, "ivy", cursor[:] if module.touches(source, cursor) else None)


CLASSES = [PLANTSIM_OT_add_hedge, PLANTSIM_OT_add_avenue, PLANTSIM_OT_add_climber]
