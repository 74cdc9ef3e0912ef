"""Setting the stage: ground, daylight and a camera."""

from __future__ import annotations

from typing import Any

from ..plantsim_addon.plant import records
from .job import Action, Job
from .wind import chosen_plants


def _subjects(context: Any) -> list[Any]:
    selected = chosen_plants(context) if context.selected_objects else []
    return selected or list(filter(records.is_plant, context.visible_objects))


class PLANTSIM_OT_add_stage(Action):
    """Add ground, sun, a new World and a camera for the selected plants, or else all visible"""

    bl_idname = "plantsim.add_stage"
    bl_label = "Add Stage"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return Job.poll(context) and bool(_subjects(context))

    def act(self, context: Any) -> None:
        from ..plantsim_addon.scene import stage

        plants = _subjects(context)
        stage.require_subjects(plants)
        # The engine, the picture's size and the samples stay as the user has set them.
        stage.set_for(plants)
        self.report({"INFO"}, "Numpad 0 looks through the new camera, and F12 renders")


CLASSES = [PLANTSIM_OT_add_stage]
