"""The calls of `api` that stage, render and save a scene."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from ...core.io.labels import Labels
from ...core.io.picture import Picture
from ..growing import sources
from ..plant.plots import Plants, listed
from . import labelling, rendering, stage


def clear_scene() -> None:
    """Start an empty file, without the cube, light and camera that Blender opens with."""
    stage.clear()


def add_stage(targets: Plants, *, all_round: bool = False, **picture: Any) -> bpy.types.Object:
    """Add ground, sky, sun and a camera that frames the plants, and set up rendering.

    With `all_round`, the picture has room for each plant to turn about its own vertical.
    """
    subjects = listed(targets)
    stage.require_subjects(subjects)
    rendering.configure(Picture().updated(**picture))
    camera: bpy.types.Object = stage.set_for(subjects, all_round=all_round)
    return camera


def aim_camera(eye: Sequence[float], target: Sequence[float], lens: float = 50) -> bpy.types.Object:
    """Put the scene's camera at `eye`, looking at `target` through a lens of so many mm."""
    start, end = (sources.standing_at(point).translation for point in (eye, target))
    camera: bpy.types.Object = stage.aim_camera(start, end, lens)
    return camera


def aim_sun(azimuth: float, elevation: float) -> bpy.types.Object:
    """Move the stage's sun to so many degrees anticlockwise from +X, and above the horizon."""
    sun: bpy.types.Object = stage.aim_sun(azimuth, elevation)
    return sun


def render(path: str | Path) -> None:
    """Render the current frame to a .png or .jpg, or the scene's frames to an .mp4."""
    rendering.render(Path(path).absolute())


def render_labels(plant: bpy.types.Object) -> Labels:
    """The organ of a plant that the camera sees at each pixel's centre, in the current frame."""
    return labelling.labels_of(plant)


def save(path: str | Path) -> None:
    """Write the scene to a .blend, which plays and renders without PlantSim."""
    stage.save(Path(path).absolute())
