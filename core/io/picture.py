"""Settings for rendering from a script or the command line."""

from __future__ import annotations

from dataclasses import dataclass

from ..base.parameters import Group, choice, integer


@dataclass(frozen=True)
class Picture(Group):
    engine: str = choice("cycles", "Engine", "Blender's renderer", ("cycles", "eevee", "workbench"))
    picture_width: int = integer(1024, "Picture Width", "Width of the render", (16, 16384), "px")
    picture_height: int = integer(768, "Picture Height", "Height of the render", (16, 16384), "px")
    samples: int = integer(32, "Samples", "Samples for each pixel: more is cleaner", (1, 65536))
