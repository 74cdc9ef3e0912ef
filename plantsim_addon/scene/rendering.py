"""Rendering the scene to a still or a film."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Singles
from ...core.base.errors import PlantSimError
from ...core.io.picture import Picture
from ..blender import current, versions
from ..blender.outputs import written

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".mp4": "FFMPEG"}


def configure(picture: Picture) -> None:
    scene: Any = current.scene()
    engines = {"cycles": "CYCLES", "eevee": versions.eevee(), "workbench": "BLENDER_WORKBENCH"}
    scene.render.engine = engines[picture.engine]
    scene.render.resolution_x = picture.picture_width
    scene.render.resolution_y = picture.picture_height
    scene.render.resolution_percentage = 100
    scene.eevee.taa_render_samples = scene.cycles.samples = picture.samples
    scene.cycles.use_denoising = _has_denoiser()
    scene.cycles.caustics_reflective = scene.cycles.caustics_refractive = False
    scene.cycles.max_bounces, scene.cycles.diffuse_bounces, scene.cycles.glossy_bounces = 6, 3, 1
    scene.cycles.use_light_tree = False  # With one light it only costs time.
    scene.cycles.min_light_bounces = 1  # Ending paths at random before they see the sky is grainy.


def render(path: Path) -> None:
    """Render the current frame to a .png or .jpg, or the scene's frames to an .mp4."""
    file_format = FORMATS.get(path.suffix.lower())
    if file_format is None:
        raise PlantSimError(f"cannot render to {path.name}: use {' or '.join(FORMATS)}")
    settings: Any = current.scene().render
    film = file_format == "FFMPEG"
    if film and (settings.resolution_x % 2 or settings.resolution_y % 2):
        raise PlantSimError("an .mp4 needs an even picture width and height")
    with written(path) as draft, _output_restored(settings):
        versions.set_file_format(settings.image_settings, file_format)
        settings.filepath = versions.literal_path(draft)
        if film:
            settings.ffmpeg.format, settings.ffmpeg.codec = "MPEG4", "H264"
            settings.ffmpeg.constant_rate_factor = "HIGH"
        # Blender knows when it needs a camera: strips need none.
        bpy.ops.render.render(animation=film, write_still=not film)


@contextmanager
def _output_restored(settings: Any) -> Iterator[None]:
    """A change of format also drops the alpha and the depth that the new one cannot hold."""
    image, film = settings.image_settings, settings.ffmpeg
    names = [(settings, "filepath"), (image, "color_mode"), (image, "color_depth")]
    names += [(film, "format"), (film, "codec"), (film, "constant_rate_factor")]
    file_format, before = image.file_format, [getattr(*each) for each in names]
    try:
        yield
    finally:
        versions.set_file_format(image, file_format)
        for (owner, name), value in zip(names, before, strict=True):
            if getattr(owner, name) != value:
                setattr(owner, name, value)


def pixels_of(path: Path) -> Singles:
    """A picture's values with no colour conversion, as (rows from the top, columns, RGBA)."""
    image: Any = bpy.data.images.load(str(path))
    try:
        image.colorspace_settings.is_data = True
        pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    finally:
        bpy.data.images.remove(image)
    return pixels[::-1]


def _has_denoiser() -> bool:
    """Debian builds Blender without it, and a render that asks for it fails."""
    import _cycles  # type: ignore[import-not-found]

    return bool(_cycles.with_openimagedenoise)
