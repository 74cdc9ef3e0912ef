"""A chart as a Blender image, lettered in Blender's own font."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats, Singles
from ...core.base.errors import PlantSimError
from ...core.measure.canvas import Font
from . import meshes
from .outputs import written

Chart = Callable[[Font], Singles]  # draws (rows from the top, columns, 3) display colours
_EM = 1.25  # Blender's font is small for its size.


def shown(name: str, chart: Chart) -> Any:
    """The image that holds the latest chart of this name. It is packed, so it is saved too."""
    tag = f"plantsim_{name.lower()}"
    ours = (image for image in bpy.data.images if image.get(tag) and not image.library)
    image = next(ours, None) or bpy.data.images.new(name, 1, 1)
    image[tag] = True
    _draw(image, chart)
    image.pack()
    return image


def require_png(path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise PlantSimError(f"cannot write {path.name}: the plot must end in .png")


def write(chart: Chart, path: Path) -> None:
    require_png(path)
    image = bpy.data.images.new("Chart", 1, 1)
    try:
        _draw(image, chart)
        with written(path) as draft:
            image.save(filepath=str(draft))
    finally:
        bpy.data.images.remove(image)


def _draw(image: Any, chart: Chart) -> None:
    curve: Any = bpy.data.curves.new("Lettering", "FONT")
    curve.resolution_u = 3
    text_object = bpy.data.objects.new("Lettering", curve)
    try:
        pixels = chart(partial(_lettering, text_object))
    finally:
        bpy.data.batch_remove([text_object, curve])
    image.scale(pixels.shape[1], pixels.shape[0])
    image.pixels.foreach_set(np.insert(pixels[::-1], 3, 1, axis=2).ravel())
    image.update()


def _lettering(text_object: Any, words: str) -> Floats:
    text_object.data.body = words
    mesh = text_object.to_mesh()
    if mesh is None or not mesh.polygons:
        return np.zeros((0, 3, 2))
    return _EM * meshes.positions(mesh)[meshes.triangles(mesh)[0], :2]
