"""Checking meshes for collisions, and showing the boxes that find them."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..plantsim_addon.basics import Progress, Steps
from ..plantsim_addon.plant import plots, records
from ..plantsim_addon.scene import overlay
from .job import Job, redraw
from .wind import chosen_plants


def _selected_meshes(context: Any) -> list[Any]:
    """If nothing is selected, the active one."""
    chosen = context.selected_objects or [context.object]
    return [each for each in chosen if each and each.type == "MESH"]


def _single_plants(context: Any) -> list[Any]:
    readable = filter(records.is_readable, chosen_plants(context))
    return [each for each in readable if not records.recipe_of(each).is_stand]


class LastResult:
    """What the last check or untangling said. The status bar shows it only for a moment."""

    text = ""
    of: frozenset[int] = frozenset()

    @classmethod
    def keep(cls, selection: frozenset[int], text: str) -> None:
        cls.of, cls.text = selection, text

    @classmethod
    def shown(cls, context: Any) -> str:
        return cls.text if cls.of == _selection(context) else ""


def _selection(context: Any) -> frozenset[int]:
    return frozenset(each.session_uid for each in _selected_meshes(context))


class PLANTSIM_OT_check_collisions(Job):
    """Count the organs of the selected meshes that cross, and select their crossing faces"""

    bl_idname = "plantsim.check_collisions"
    bl_label = "Check Collisions"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_selected_meshes(context))

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.scene import collisions

        targets = list(dict.fromkeys(plots.listed(_selected_meshes(context))))
        selection = _selection(context)
        found = yield from collisions.checking(targets)
        count = f"{len(found.pairs):,} collision{'s' * (len(found.pairs) != 1)}"
        LastResult.keep(selection, f"Last check: {count}")
        if found.pairs:
            self.report({"WARNING"}, f"{count}; Edit Mode shows the {found.faces:,} crossing faces")
        else:
            self.report({"INFO"}, "No collisions")


class PLANTSIM_OT_untangle(Job):
    """Move the selected plants' leaves out of each other, and out of their neighbours"""

    bl_idname = "plantsim.untangle"
    bl_label = "Untangle Selected"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_single_plants(context))

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.growing.untangling import untangling

        selection = _selection(context)
        moved = yield from untangling(_single_plants(context))
        said = f"Moved {moved:,} leaves or shoots" if moved else "No leaf had to move"
        LastResult.keep(selection, said)
        self.report({"INFO"}, said)


class PLANTSIM_OT_show_boxes(Job):
    """Show or hide the selected meshes' bounding boxes, one level at a time"""

    bl_idname = "plantsim.show_boxes"
    bl_label = "Show Boxes"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return cls.is_free() and (overlay.is_shown() or bool(_selected_meshes(context)))

    def steps(self, context: Any) -> Steps[None]:
        yield Progress("Fitting boxes", 0)
        if overlay.is_shown():
            overlay.hide()
        else:
            _show(context.window_manager.plantsim_boxes, context)
        redraw(context)


def _show(settings: Any, context: Any) -> None:
    overlay.show(_selected_meshes(context), settings.tier, settings.level)


def _refresh(settings: Any, context: Any) -> None:
    if overlay.is_shown() and _selected_meshes(context):
        _show(settings, context)


class PLANTSIM_PG_boxes(bpy.types.PropertyGroup):
    tier: EnumProperty(
        name="Hierarchy",
        items=[
            ("population", "Plot", "Boxes around groups of shoots"),
            ("tiller", "Shoot", "Boxes around the organs of each shoot"),
            ("organ", "Organ", "Boxes within each organ, in its own frame"),
        ],
        default="organ",
        update=_refresh,
    )
    level: IntProperty(
        name="Level", description="Steps below the root", min=0, soft_max=12, update=_refresh
    )


CLASSES = [
    PLANTSIM_PG_boxes,
    PLANTSIM_OT_check_collisions,
    PLANTSIM_OT_untangle,
    PLANTSIM_OT_show_boxes,
]


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.plantsim_boxes = bpy.props.PointerProperty(type=PLANTSIM_PG_boxes)


def unregister() -> None:
    overlay.hide()
    manager: Any = bpy.types.WindowManager
    del manager.plantsim_boxes
