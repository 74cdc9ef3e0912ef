"""The species' pictures, which docs/thumbnails.py renders. Each is loaded when first drawn."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import bpy.utils.previews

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


def release() -> None:
    bpy.utils.previews.remove(_loaded())
    _loaded.cache_clear()
