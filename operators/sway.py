# mypy: disable-error-code="misc,attr-defined"
"""Measuring a recording's sway, and giving it to plants."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..plantsim_addon.basics import PlantSimError, Steps, SwayParameters
from ..plantsim_addon.blender import properties
from ..plantsim_addon.plant import records
from .images import show_image
from .job import Action, DialogJob, Job
from .wind import chosen_plants


class Latest:
    """The measurement that the panel shows. It lasts until the next, or until Blender closes."""

    measurement: Any = None


def _show(context: Any) -> None:
    from ..plantsim_addon.recordings import pictures

    show_image(context, pictures.plotted(Latest.measurement))


class _Measure(DialogJob):
    def source(self) -> tuple[Any, str]:
        """The recording, and its depth frames if any."""
        raise NotImplementedError

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.recordings import jobs

        parameters = SwayParameters(**properties.values_of(self, SwayParameters()))
        Latest.measurement = yield from jobs.measuring(*self.source(), parameters)
        _show(bpy.context)
        chosen = Latest.measurement.chosen
        level: Any = "INFO" if chosen.dynamics.frequency else "WARNING"
        self.report({level}, f"{chosen.name}: {chosen.summary()}")


class PLANTSIM_OT_measure_sway(_Measure, ImportHelper):
    """Find frequency and damping in a video of markers, an image sequence or a table"""

    bl_idname = "plantsim.measure_sway"
    bl_label = "Measure Sway"

    depth: StringProperty(
        name="Depth Frames",
        description="Path of a folder of 16-bit depth frames, or of one of them",
    )

    def source(self) -> tuple[Any, str]:
        return self.filepath, self.depth

    def ask(self, context: Any, event: Any) -> Any:
        return ImportHelper.invoke(self, context, event)


_clip_items: list[tuple[str, str, str]] = []  # Blender needs these strings kept alive.


def _tracked_clips(owner: Any, context: Any) -> list[tuple[str, str, str]]:
    loaded: Any = bpy.data.movieclips
    clips = [c for c in loaded if any(each.tracks for each in c.tracking.objects)]
    _clip_items[:] = [(clip.name, clip.name, "") for clip in clips]
    return _clip_items


class PLANTSIM_OT_measure_tracks(_Measure):
    """Find frequency and damping in the motion tracks of a clip in the Movie Clip Editor"""

    bl_idname = "plantsim.measure_tracks"
    bl_label = "Measure Motion Tracks"

    clip: EnumProperty(name="Clip", items=_tracked_clips)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_tracked_clips(cls, context))

    def source(self) -> tuple[Any, str]:
        return bpy.data.movieclips[self.clip], ""

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        for name in ("clip", "rate", "start", "end", "parents"):
            layout.prop(self, name)


for _each in (PLANTSIM_OT_measure_sway, PLANTSIM_OT_measure_tracks):
    _each.__annotations__ |= properties.stored_properties(SwayParameters())


class PLANTSIM_OT_show_sway(Action):
    """Show this signal's trace and spectrum, and use its values"""

    bl_idname = "plantsim.show_sway"
    bl_label = "Show Plot"

    signal: IntProperty(default=-1, options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return Latest.measurement is not None

    def act(self, context: Any) -> None:
        signals = Latest.measurement.signals
        if 0 <= self.signal < len(signals):
            Latest.measurement = Latest.measurement.choosing(signals[self.signal].name)
        _show(context)


class PLANTSIM_OT_save_sway(Action, ExportHelper):
    """Write every signal's and pull's frequency and damping as JSON"""

    bl_idname = "plantsim.save_sway"
    bl_label = "Save Report"
    filename_ext = ".json"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return Latest.measurement is not None

    def act(self, context: Any) -> None:
        from ..plantsim_addon.recordings import jobs

        jobs.write_report(Latest.measurement, self.filepath)
        self.report({"INFO"}, f"Wrote {self.filepath}")


class PLANTSIM_OT_apply_sway(Job):
    """Make the selected plants sway at the measured frequency and damping"""

    bl_idname = "plantsim.apply_sway"
    bl_label = "Apply Measured Sway"
    bl_options = {"UNDO"}

    branches: BoolProperty(
        name="Selected Branches",
        description="Only the active plant's branches that have a selected face",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        measured = Latest.measurement and Latest.measurement.chosen.dynamics.frequency
        ready = cls.is_free() and context.mode in ("OBJECT", "EDIT_MESH")
        return bool(measured and ready and chosen_plants(context))

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.recordings import jobs

        found, plants = Latest.measurement.chosen.dynamics, chosen_plants(context)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        if self.branches:
            if context.object not in plants:
                raise PlantSimError("make the plant with the selected branches the active object")
            plants = [context.object]
        organs: Any = "selected" if self.branches else None
        for plant in plants:
            yield from jobs.applying(plant, found.frequency, found.damping or 0, organs)
        calm = any(records.recipe_of(plant).motion.wind == 0 for plant in plants)
        self.report({"INFO"}, f"Applied {found.frequency:.3g} Hz" + "; add wind to see it" * calm)


CLASSES = [
    PLANTSIM_OT_measure_sway,
    PLANTSIM_OT_measure_tracks,
    PLANTSIM_OT_show_sway,
    PLANTSIM_OT_save_sway,
    PLANTSIM_OT_apply_sway,
]
