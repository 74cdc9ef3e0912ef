"""Renders which organ of a plant each pixel shows, and how far away.

Blender's index passes know objects and materials but not faces, and an ordinary render averages the
ids along every outline into ids of other organs. Here a copy of the scene emits the ids as light,
and Cycles takes one sample at each pixel's centre into a file of 32-bit floats.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Singles, ints, singles
from ...core.base.errors import PlantSimError
from ...core.io.labels import Labels
from ...core.mesh.assemble import AWN
from ...core.plant.organs import OrganKind
from ..blender import current, versions
from ..blender.nodes import Graph, Value
from ..materials.library import shaded
from ..physics import bakes
from ..plant import records
from . import rendering

_MARK = "plantsim_labelled"
_AWN = 64  # added to the kind
_NARROWEST_FILTER = 0.01  # px, the least that Cycles takes


def labels_of(plant: Any) -> Labels:
    if records.recipe_of(plant).is_stand:
        raise PlantSimError(
            f"the instances of {plant.name!r} share their organ ids; make one real to label it"
        )
    if bakes.is_simulated(plant):
        raise PlantSimError(f"{plant.name!r} is simulated; clear that before labelling it")
    with scene_copy() as scene:
        material = shaded("Labels", _emitting_ids)
        focus = scene.camera.data.dof  # The copy shares the camera.
        blurred, focus.use_dof, plant[_MARK] = focus.use_dof, False, 1.0
        try:
            _expose(scene, material)
            pixels = light_of(scene)
        finally:
            del plant[_MARK]
            focus.use_dof = blurred
            bpy.data.materials.remove(material)
    organ, kind = (ints(np.rint(pixels[:, :, channel])) for channel in (0, 1))
    is_awn, kind = kind >= _AWN, kind % _AWN - 1
    # A plot from before awns were marked has ears with none.
    is_marked = AWN in plant.data.attributes or not (kind == OrganKind.EAR).any()
    depth = np.where(pixels[:, :, 2] > 0, pixels[:, :, 2] * current.metres(), np.inf)
    return Labels(organ - 1, kind, is_awn if is_marked else None, singles(depth))


@contextmanager
def scene_copy() -> Iterator[Any]:
    """Of the current scene, whose settings can then be changed freely."""
    if current.scene().camera is None:
        raise PlantSimError("the scene has no camera; add_stage adds one")
    scene = current.scene().copy()
    try:
        yield scene
    finally:
        bpy.data.scenes.remove(scene)


def light_of(copy: Any) -> Singles:
    """Render a scene's copy to linear (rows from the top, columns, RGB)."""
    settings = copy.render.image_settings
    versions.set_file_format(settings, "OPEN_EXR")
    settings.color_mode, settings.color_depth, settings.exr_codec = "RGB", "32", "NONE"
    with tempfile.TemporaryDirectory(prefix="plantsim-") as folder:
        copy.render.filepath = versions.literal_path(Path(folder, "light.exr"))
        copy.render.use_file_extension = True
        bpy.ops.render.render(scene=copy.name, layer=current.view_layer().name, write_still=True)
        return rendering.pixels_of(Path(folder, "light.exr"))[:, :, :3]


def _emitting_ids(graph: Graph) -> Value:
    def attribute(name: str, source: str = "GEOMETRY") -> Value:
        return graph.node("ShaderNodeAttribute", attribute_type=source, attribute_name=name)["Fac"]

    # A missing attribute reads as 0. Faces carry their organ's id, or else their instance does.
    organ = attribute("organ_id") + attribute("organ_id", "INSTANCER")
    kind = attribute("organ_kind") + attribute(AWN) * _AWN
    ids = graph.combine(organ + 1, kind + 1, 0) * attribute(_MARK, "INSTANCER")
    depth = graph.combine(0, 0, abs(graph.node("ShaderNodeCameraData")["View Z Depth"]))
    return graph.node("ShaderNodeEmission", Color=ids + depth)[0]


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
