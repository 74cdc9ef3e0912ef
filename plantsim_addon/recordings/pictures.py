"""A measurement's plot as a Blender image, lettered in Blender's own font."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats
from ...core.base.errors import PlantSimError
from ...core.measure.measurement import Measurement
from ...core.measure.plot import HEIGHT, WIDTH, plot
from ..blender import meshes
from ..blender.outputs import written

_TAG = "plantsim_sway"
_EM = 1.25  # Blender's font is small for its size.


def plotted(measurement: Measurement) -> Any:
    """The image that shows the latest measurement. It is packed, so it is saved with the file."""
    ours = (image for image in bpy.data.images if image.get(_TAG) and not image.library)
    image = next(ours, None) or bpy.data.images.new("Sway", WIDTH, HEIGHT)
    image[_TAG] = True
    image.scale(WIDTH, HEIGHT)
    _draw(image, measurement)
    image.pack()
    return image


def write_plot(measurement: Measurement, path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise PlantSimError(f"cannot write {path.name}: the plot must end in .png")
    image = bpy.data.images.new("Sway", WIDTH, HEIGHT)
    try:
        _draw(image, measurement)
        with written(path) as draft:
            image.save(filepath=str(draft))
    finally:
        bpy.data.images.remove(image)


def _draw(image: Any, measurement: Measurement) -> None:
    curve: Any = bpy.data.curves.new("Lettering", "FONT")
    curve.resolution_u = 3
    text_object = bpy.data.objects.new("Lettering", curve)
    opaque = np.ones((HEIGHT, WIDTH, 4), np.float32)
    try:
        opaque[::-1, :, :3] = plot(measurement, partial(_lettering, text_object))
    finally:
        bpy.data.batch_remove([text_object, curve])
    image.pixels.foreach_set(opaque.ravel())
    image.update()


def _lettering(text_object: Any, words: str) -> Floats:
    text_object.data.body = words
    mesh = text_object.to_mesh()
    if mesh is None or not mesh.polygons:
        return np.zeros((0, 3, 2))
    return _EM * meshes.positions(mesh)[meshes.triangles(mesh)[0], :2]
