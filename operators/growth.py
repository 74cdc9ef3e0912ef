"""Growing trees on, and their time-lapse."""

from __future__ import annotations

from typing import Any, cast

import bpy
from bpy.props import BoolProperty, FloatProperty

from ..plantsim_addon.basics import PlantSimError, Steps
from ..plantsim_addon.plant import records, timelapse
from ..plantsim_addon.plant.edits import WouldLoseError
from .job import Job
from .wind import chosen_plants


def _trees(context: Any) -> list[Any]:
    readable = filter(records.is_readable, chosen_plants(context))
    return [each for each in readable if records.recipe_of(each).kind == "tree"]


class PLANTSIM_OT_grow(Job):
    """Let the selected trees grow on, sharing the light with the trees around them"""

    bl_idname = "plantsim.grow"
    bl_label = "Grow"
    bl_options = {"UNDO"}

    years: FloatProperty(name="Years", default=1, min=0.1, max=2000, soft_max=50)
    discard_edits: BoolProperty(
        name="Discard Edits",
        description="Grow even if a mesh was edited by hand",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_trees(context))

    def failed(self, error: PlantSimError) -> None:
        if not isinstance(error, WouldLoseError) or error.is_new_individual or bpy.app.background:
            super().failed(error)
            return
        years, manager = self.years, cast(Any, bpy.context).window_manager

        def offer(menu: Any, _: Any) -> None:
            menu.layout.operator_context = "INVOKE_DEFAULT"
            anyway = menu.layout.operator("plantsim.grow", text="Discard Edits and Grow")
            anyway.years, anyway.discard_edits = years, True

        manager.popup_menu(offer, title=str(error).partition(" (")[0], icon="ERROR")

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.growing import ageing

        consent = {"discard_edits": self.discard_edits, "new_individual": False}
        yield from ageing.growing_on(_trees(context), self.years, **consent)


class PLANTSIM_OT_add_timelapse(Job):
    """Keyframe the selected trees' age, from seed to now over the scene's frames"""

    bl_idname = "plantsim.add_timelapse"
    bl_label = "Add Time-Lapse"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_trees(context))

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.growing import timelapses

        scene = context.scene
        for tree in _trees(context):
            is_new = not timelapse.of(tree)
            yield from timelapses.adding(tree)
            ages = ((scene.frame_start, 0.0), (scene.frame_end, tree[timelapse.AGE]))
            for frame, age in ages if is_new else ():
                tree[timelapse.AGE] = age
                tree.keyframe_insert(f'["{timelapse.AGE}"]', frame=frame)


CLASSES = [PLANTSIM_OT_grow, PLANTSIM_OT_add_timelapse]
