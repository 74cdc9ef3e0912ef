"""Renders which organ of a plant each pixel shows.

Blender's index passes know objects and materials but not faces, and an ordinary render averages the
ids along every outline into ids of other organs. Here a copy of the scene emits the ids as light,
and Cycles takes one sample at each pixel's centre into a file of 32-bit floats.
"""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import ints
from ...core.base.errors import PlantSimError
from ...core.io.labels import Labels
from ..blender import current, versions
from ..blender.nodes import Graph, Value
from ..materials.library import shaded
from ..physics import bakes
from ..plant import records
from . import rendering

_MARK = "plantsim_labelled"
_NARROWEST_FILTER = 0.01  # px, the least that Cycles takes


def labels_of(plant: Any) -> Labels:
    if records.recipe_of(plant).is_stand:
        raise PlantSimError(
            f"the instances of {plant.name!r} share their organ ids; make one real to label it"
        )
    if bakes.is_simulated(plant):
        raise PlantSimError(f"{plant.name!r} is simulated; clear that before labelling it")
    if current.scene().camera is None:
        raise PlantSimError("the scene has no camera; add_stage adds one")
    scene: Any = current.scene().copy()
    material = shaded("Labels", _emitting_ids)
    focus = scene.camera.data.dof  # The copy shares the camera.
    blurred, focus.use_dof, plant[_MARK] = focus.use_dof, False, 1.0
    try:
        _expose(scene, material)
        with tempfile.TemporaryDirectory(prefix="plantsim-") as folder:
            scene.render.filepath = versions.literal_path(Path(folder, "labels.exr"))
            bpy.ops.render.render(
                scene=scene.name, layer=current.view_layer().name, write_still=True
            )
            pixels = rendering.pixels_of(Path(folder, "labels.exr"))
    finally:
        del plant[_MARK]
        focus.use_dof = blurred
        bpy.data.batch_remove([scene, material])
    return Labels(*(ints(np.rint(pixels[:, :, channel])) - 1 for channel in (0, 1)))


def _emitting_ids(graph: Graph) -> Value:
    def attribute(name: str, source: str = "GEOMETRY") -> Value:
        return graph.node("ShaderNodeAttribute", attribute_type=source, attribute_name=name)["Fac"]

    # A missing attribute reads as 0. Faces carry their organ's id, or else their instance does.
    organ = attribute("organ_id") + attribute("organ_id", "INSTANCER")
    ids = graph.combine(organ + 1, attribute("organ_kind") + 1, 0) * attribute(_MARK, "INSTANCER")
    return graph.node("ShaderNodeEmission", Color=ids)[0]


def _expose(scene: Any, material: Any) -> None:
    """Take away everything that would mix or scale the light of neighbouring faces."""
    render, cycles = scene.render, scene.cycles
    scene.world, render.engine = None, "CYCLES"
    material.cycles.emission_sampling = "NONE"
    for layer in scene.view_layers:
        layer.material_override, layer.samples, layer.world_override = material, 0, None
    cycles.samples, cycles.film_exposure, cycles.sample_clamp_direct = 1, 1, 0
    cycles.pixel_filter_type, cycles.filter_width = "BLACKMAN_HARRIS", _NARROWEST_FILTER
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    render.use_motion_blur = render.use_freestyle = render.use_stamp = False
    render.use_compositing = render.use_sequencer = False
    versions.set_file_format(render.image_settings, "OPEN_EXR")
    render.image_settings.color_mode, render.image_settings.color_depth = "RGB", "32"
    render.image_settings.exr_codec = "NONE"
