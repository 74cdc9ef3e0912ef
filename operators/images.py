"""Showing a chart to the user."""

from __future__ import annotations

from typing import Any

import bpy

from .job import redraw


def show_image(context: Any, image: Any) -> None:
    """In an image editor; if none is open, in a window of its own."""
    if bpy.app.background:
        return
    windows = context.window_manager.windows
    editors = [(w, a) for w in windows for a in w.screen.areas if a.ui_type == "IMAGE_EDITOR"]
    if not editors:
        bpy.ops.wm.window_new()
        editors = [(windows[-1], windows[-1].screen.areas[0])]
    window, area = editors[0]
    area.ui_type = "IMAGE_EDITOR"
    area.spaces.active.image = image
    region = next(each for each in area.regions if each.type == "WINDOW")
    with context.temp_override(window=window, area=area, region=region):
        bpy.ops.image.view_all(fit_view=True)
    redraw(context)
