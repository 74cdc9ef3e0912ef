"""The species' pictures, which docs/thumbnails.py renders. Each is loaded when first drawn."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import bpy.utils.previews

from ..plantsim_addon.basics import shipped_name

FOLDER = Path(__file__).with_name("pictures")


@cache
def _loaded() -> Any:
    return bpy.utils.previews.new()


def icon(species: str) -> int:
    if species not in _loaded():
        picture = _loaded().load(species, str(FOLDER / f"{species}.png"), "IMAGE")
        # Asking for the sizes loads it now. Blender's own late loading can leave a blank.
        _ = picture.image_size[:], picture.icon_size[:]
    return int(_loaded()[species].icon_id)


def look(name: str) -> dict[str, Any]:
    """A button's icon for any species or preset."""
    shipped = shipped_name(name)
    return {"icon_value": icon(shipped)} if shipped else {"icon": "PRESET"}


def release() -> None:
    bpy.utils.previews.remove(_loaded())
    _loaded.cache_clear()
