"""The sidebar's panel for measuring a real plant's sway."""

from __future__ import annotations

from typing import Any

import bpy

from ..operators.sway import Latest
from .fields import SidebarPanel, draw_message

_MOST_PULLS = 8


class PLANTSIM_MT_sway_signal(bpy.types.Menu):
    """Choose among the recording's signals"""

    bl_label = "Signal"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return Latest.measurement is not None

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for index, signal in enumerate(Latest.measurement.signals):
            frequency = signal.dynamics.frequency
            text = f"{signal.name}: " + (f"{frequency:.3g} Hz" if frequency else "no peak")
            layout.operator("plantsim.show_sway", text=text).signal = index


class PLANTSIM_PT_sway(SidebarPanel):
    bl_label = "Measured Sway"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any) -> None:
        row = layout.row(align=True)
        row.operator("plantsim.measure_sway", text="File...", icon="FILE_MOVIE")
        row.operator("plantsim.measure_tracks", text="Tracks...", icon="TRACKER")
        measured = Latest.measurement
        if measured is None:
            return
        signal, box = measured.chosen, layout.box()
        box.label(text=measured.recording.name)
        box.menu("PLANTSIM_MT_sway_signal", text=signal.name)
        draw_message(
            box, context, signal.summary(), "FCURVE" if signal.dynamics.method else "ERROR"
        )
        if len(signal.dynamics.pulls) > 1:
            column = box.column(align=True)
            for pull in signal.dynamics.pulls[:_MOST_PULLS]:
                decay = pull.decay
                strength = f"{pull.strength:.3g} {signal.unit}".strip()
                column.label(text=f"{strength}: {decay.frequency:.3g} Hz, {decay.damping:.2g}")
        row = box.row(align=True)
        row.operator("plantsim.show_sway", text="Plot", icon="IMAGE_DATA")
        row.operator("plantsim.save_sway", text="Report...", icon="FILE_TICK")
        column = layout.column(align=True)
        column.operator("plantsim.apply_sway", text="Apply to Plant")
        column.operator("plantsim.apply_sway", text="Apply to Selected Branches").branches = True


CLASSES = [PLANTSIM_MT_sway_signal, PLANTSIM_PT_sway]
