"""The calls of `api` that make a plot's picture like a photograph: its soil, and the camera."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ...core.base.arrays import floats, starts
from ...core.base.errors import PlantSimError
from ...core.base.files import staged, writing
from ...core.base.progress import Watch, finish
from ...core.grow.soil.bed import soil_bed
from ...core.grow.soil.parameters import SoilParameters
from ...core.io.developing import Camera, developed
from ...core.io.png import png
from ...core.mesh.plant_mesh import painted
from ..blender import current, meshes
from ..plant import records
from . import ground, labelling

_MARGIN = 0.15  # m of soil around the outermost plants


def add_soil(
    plot: bpy.types.Object, *, progress: Watch = None, **parameters: Any
) -> bpy.types.Object:
    """Lay tilled soil under a wheat plot, with clods, stones, straw and weeds, as its child."""
    soil, recipe = SoilParameters().updated(**parameters), records.recipe_of(plot)
    if recipe.kind != "wheat":
        raise PlantSimError(f"{plot.name!r} is not a plot of wheat")
    crop: Any = recipe.plant
    sown = floats([crop.columns * crop.spacing, crop.rows * crop.between_rows])
    bed = finish(soil_bed(soil, sown + 2 * _MARGIN), progress)
    data = meshes.new_mesh("Soil", bed.vertices, starts([3] * len(bed.triangles)), bed.corners)
    meshes.write_layers(data, painted(bed.colour, bed.uv, bed.slot), ground.tilth_materials(soil))
    made = bpy.data.objects.new("Soil", data)
    made.parent = plot
    current.collection().objects.link(made)
    return made


def render_photo(path: str | Path, **camera: Any) -> None:
    """Render the current frame to a .png as a camera would meter, tone, blur and sharpen it."""
    chosen, path = Camera().updated(**camera), Path(path).absolute()
    if path.suffix.lower() != ".png":
        raise PlantSimError(f"cannot render a photo to {path.name}: it must end in .png")
    with staged(path) as draft:
        with labelling.scene_copy() as scene:
            pixels = developed(labelling.light_of(scene), chosen)
        with writing(path):
            draft.write_bytes(png(pixels))
