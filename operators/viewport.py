"""Where the mouse is in a 3D viewport."""

from __future__ import annotations

from typing import Any

STROKE_STEP = 6.0  # pixels between the points of a stroke


def region_at(area: Any, event: Any) -> Any:
    """The view under the mouse. A quad view has four."""
    views = [region for region in area.regions if region.type == "WINDOW"]
    return next((region for region in views if _contains(region, event)), views[0])


def is_inside(area: Any, event: Any) -> bool:
    """Whether it is over a view, and not over the sidebar or the toolbar."""
    under = {region.type for region in area.regions if _contains(region, event)}
    return "WINDOW" in under and not under & {"UI", "TOOLS", "HEADER"}


def _contains(region: Any, event: Any) -> bool:
    x, y = event.mouse_x - region.x, event.mouse_y - region.y
    return bool(0 <= x < region.width and 0 <= y < region.height)
