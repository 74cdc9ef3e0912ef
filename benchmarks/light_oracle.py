"""Where light ends up according to Cycles, by reciprocity.

Let each surface glow as strongly as it absorbs. The radiance that then leaves toward the sun equals
the share of the sun's beam that those surfaces absorb. The sky glows red, the soil green and the
plants blue, so one picture from the sun's place holds the whole budget.
"""

from __future__ import annotations

import itertools
import math
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bl_ext.user_default.plantsim.core.light.parameters import Optics
from bl_ext.user_default.plantsim.plantsim_addon.blender import versions
from bl_ext.user_default.plantsim.plantsim_addon.blender.nodes import (
    Graph,
    Node,
    Value,
    geometry_group,
)
from bl_ext.user_default.plantsim.plantsim_addon.materials.library import shaded

BLACK = Optics(0, 0, 0, 0)  # With it, the soil's share is the gap fraction.


class Shares(NamedTuple):
    """Of the sunlight on a rectangle of ground. The names are those of PlantSim's report."""

    reflected: float
    absorbed_by_soil: float
    absorbed: float


def rendered(
    plant: Any,
    optics: Optics,
    elevation: float,
    ground: tuple[float, float],
    *,
    rings: int = 0,
    middle: float = 0,
    pixels: int = 256,
    samples: int = 8,
) -> Shares:
    """For a sun toward -Y, on `ground` m along X and Y around (0, `middle`).

    That many `rings` of copies of the plant surround it, one `ground` apart.
    """
    data: Any = bpy.data
    scene = data.scenes.new("Oracle")
    scene.world = data.worlds.new("Oracle")
    graph = Graph(versions.node_tree(scene.world))
    graph.node("ShaderNodeOutputWorld", graph.node("ShaderNodeBackground", (1, 0, 0))[0])
    _plant_crop(scene, plant, optics, ground, rings)
    _lay_soil(scene, optics.soil_reflectance, 100 * max(ground))
    _aim(scene, math.radians(elevation), ground, middle, pixels)

    scene.render.engine, cycles = "CYCLES", scene.cycles
    cycles.samples, cycles.use_adaptive_sampling, cycles.use_denoising = samples, False, False
    cycles.max_bounces = cycles.diffuse_bounces = cycles.transmission_bounces = 128
    cycles.sample_clamp_indirect, cycles.pixel_filter_type = 0, "BOX"
    scene.render.image_settings.file_format = "OPEN_EXR"
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "oracle.exr"))
        bpy.ops.render.render(scene=scene.name, write_still=True)
        image = data.images.load(scene.render.filepath)
        mean = np.array(image.pixels[:]).reshape(-1, 4).mean(axis=0)
    data.batch_remove([image, *scene.objects, scene])
    return Shares(*mean[:3].tolist())


def absorbed_alone(plant: Any, optics: Optics, elevation: float, side: float, **more: Any) -> float:
    """m² of level ground that get as much sunlight as a plant absorbs in an open plain.

    Soil beyond the picture reflects onto the plant too, and what a square of ground misses of that
    goes as one over its side. So two squares, of `side` m and of twice that, give the limit.
    """
    inner, outer = (
        width**2 * rendered(plant, optics, elevation, (width, width), **more).absorbed
        for width in (side, 2 * side)
    )
    return 2 * outer - inner


def _surface(graph: Graph, reflected: Any, passed: Any, glow: tuple[int, int, int]) -> Value:
    diffuse = graph.node("ShaderNodeBsdfDiffuse", reflected)[0]
    translucent = graph.node("ShaderNodeBsdfTranslucent", passed)[0]
    emission = graph.node("ShaderNodeEmission", glow, 1 - reflected - passed)[0]
    both = graph.node("ShaderNodeAddShader", diffuse, translucent)[0]
    return graph.node("ShaderNodeAddShader", both, emission)[0]


def _plant_crop(
    scene: Any, plant: Any, optics: Optics, ground: tuple[float, float], rings: int
) -> None:
    def shader(graph: Graph) -> Value:
        # A tree's shoots say which of their vertices are of leaves; wheat, which of its faces.
        name = "leaf" if "anchor" in plant.data.attributes else "organ_kind"
        label = graph.node("ShaderNodeAttribute", attribute_name=name)["Fac"]
        is_leaf = label > 0.5 if name == "leaf" else abs(label - 1) < 0.5
        reflected = graph.mix(is_leaf, optics.stem_reflectance, optics.leaf_reflectance)
        return _surface(graph, reflected, is_leaf * optics.leaf_transmittance, (0, 0, 1))

    material = shaded("Oracle", shader)
    material.cycles.emission_sampling = "NONE"

    def crop(graph: Graph, _: Node) -> Value:
        flat = graph.node(
            "GeometryNodeSetShadeSmooth", graph.geometry_of(plant), Shade_Smooth=False
        )
        painted = graph.node("GeometryNodeSetMaterial", flat[0], Material=material)[0]
        one = graph.node("GeometryNodeGeometryToInstance", painted)[0]
        steps = itertools.product(range(-rings, rings + 1), repeat=2)
        shifts = [(i * ground[0], j * ground[1], 0) for i, j in steps]
        copies = (graph.node("GeometryNodeTransform", one, Translation=by)[0] for by in shifts)
        return graph.joined(*copies)

    holder: Any = bpy.data.objects.new("Crop", bpy.data.meshes.new("Crop"))
    holder.modifiers.new("Crop", "NODES").node_group = geometry_group("Crop", {}, crop)
    scene.collection.objects.link(holder)


def _lay_soil(scene: Any, reflectance: float, half: float) -> None:
    mesh: Any = bpy.data.meshes.new("Soil")
    corners = [(-half, -half, 0), (half, -half, 0), (half, half, 0), (-half, half, 0)]
    mesh.from_pydata(corners, [], [(0, 1, 2, 3)])
    mesh.materials.append(shaded("Soil", lambda g: _surface(g, reflectance, 0.0, (0, 1, 0))))
    mesh.materials[0].cycles.emission_sampling = "NONE"
    scene.collection.objects.link(bpy.data.objects.new("Soil", mesh))


def _aim(
    scene: Any, elevation: float, ground: tuple[float, float], middle: float, pixels: int
) -> None:
    lens: Any = bpy.data.cameras.new("Sun")
    lens.type, lens.sensor_fit, lens.ortho_scale = "ORTHO", "HORIZONTAL", ground[0]
    scene.camera = bpy.data.objects.new("Sun", lens)
    scene.collection.objects.link(scene.camera)
    distance = 4 * max(*ground, 1) / math.sin(elevation)
    scene.camera.location = (
        0,
        middle - distance * math.cos(elevation),
        distance * math.sin(elevation),
    )
    scene.camera.rotation_euler = (math.pi / 2 - elevation, 0, 0)
    lens.clip_end = 4 * distance
    tallness, render = ground[1] * math.sin(elevation) / ground[0], scene.render
    render.resolution_x, render.resolution_y, render.resolution_percentage = pixels, pixels, 100
    render.pixel_aspect_x, render.pixel_aspect_y = max(1 / tallness, 1), max(tallness, 1)
