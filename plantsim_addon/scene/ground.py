"""The stage's ground: its materials, and blades of grass that stand wherever the camera is."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import owners, starts
from ...core.base.parameters import Colour
from ...core.grow.soil.parameters import SoilParameters
from ...core.grow.sward.grower import tufts_of
from ...core.grow.sward.parameters import SPACING, SwardParameters
from ...core.mesh.plant_mesh import painted
from ..blender import current, meshes, versions
from ..blender.nodes import Graph, Node, Value, group
from ..materials.library import shaded

_HAZE = (0.2, 0.26, 0.25)
_MARK = "plantsim_stage_grass"
_LAWN = SwardParameters(
    cover="lawn",
    height=0.083,
    dryness=0.09,
    dry_colour=(0.22, 0.19, 0.09),
    flowers=0.6,
    leaf_colour=(0.08, 0.122, 0.028),
)
_CELLS = 64  # along each side of a lattice of patches
_RINGS = (
    (1, 0, 19),
    (3, 13, 62),
)  # how much patches are widened; m from the camera, least and most


def new_material(soil: bool) -> Any:
    material = shaded("Soil", _soil) if soil else shaded("Grass", _turf)
    material.diffuse_color = (0.12, 0.08, 0.05, 1) if soil else (0.1, 0.14, 0.04, 1)
    return material


def tilth_materials(soil: SoilParameters) -> list[Any]:
    """For a bed of soil, its weeds and its stones, whose colours are in their vertices."""
    earth, weeds = shaded("Tilled Soil", _tilth), shaded("Weeds", _blade)
    earth.diffuse_color, weeds.diffuse_color = (*soil.soil_colour, 1), (0.1, 0.25, 0.04, 1)
    return [earth, weeds, shaded("Stones", lambda graph: _stone(graph, soil.soil_colour))]


def add_blades(ground: Any) -> None:
    """They are drawn in renders only."""
    modifier = ground.modifiers.new("Grass", "NODES")
    modifier.node_group, modifier.show_viewport = _lawn.tree(), False
    objects: Any = bpy.data.objects
    patch = next((each for each in objects if _MARK in each), None) or _new_patch()
    versions.set_modifier_input(modifier, "Patch", patch)
    versions.set_modifier_input(modifier, "Unit", 1 / current.metres())


def _new_patch() -> Any:
    feet, tufts = tufts_of(_LAWN, 3)
    triangles = tufts.corners
    vertices = tufts.vertices + feet[owners(tufts.vertex_start)]
    data = meshes.new_mesh("Grass Patch", vertices, starts(np.full(len(triangles), 3)), triangles)
    look = painted(tufts.colour, tufts.uv, tufts.slot)
    meshes.write_layers(data, look, [shaded("Grass Blades", _blade)])
    patch = bpy.data.objects.new("Grass Patch", data)
    patch[_MARK] = True
    return patch


@group("Stage Grass", in_modifier=("Patch",), Ground="Geometry", Patch="Object", Unit="Float")
def _lawn(graph: Graph, given: Node) -> Value:
    """Patches keep their places on a fixed lattice, and shrink away with distance."""
    camera = graph.node("GeometryNodeInputActiveCamera")[0]
    eye = graph.node("GeometryNodeObjectInfo", camera, transform_space="RELATIVE")["Location"]
    eye, parts = eye / given["Unit"], [given["Ground"]]
    patch = graph.node("GeometryNodeObjectInfo", given["Patch"], As_Instance=True)["Geometry"]
    for wider, nearest, farthest in _RINGS:
        step = 0.9 * SPACING * wider
        lattice = graph.node("GeometryNodeMeshGrid", _CELLS, _CELLS, _CELLS + 1, _CELLS + 1)[0]
        cell = graph.vector_math("FLOOR", graph.position() + 0.5) + graph.vector_math(
            "FLOOR", eye * (1, 1, 0) / step
        )
        draws = graph.node("ShaderNodeTexWhiteNoise", cell)["Color"]
        place = (cell + (draws - 0.5) * (0.4, 0.4, 0)) * step
        distance = graph.vector_math("DISTANCE", place, eye)
        shown = graph.smoothstep(distance, 0.7 * farthest, farthest, 1, 0)
        shown *= graph.smoothstep(distance, 0.75 * nearest - 1, nearest)
        tall = graph.smoothstep(graph.noise(place, 0.7, 2.0), 0.35, 0.8, 0.65, 1.7) * shown
        lattice = graph.stored(lattice, "size", graph.combine(wider, wider, tall) * given["Unit"])
        lattice = graph.stored(lattice, "turn", draws * (0, 0, 6.283))
        lattice = graph.stored(lattice, "tint", graph.mix(0.0, _drifts(graph, place), 1.0))
        lattice = graph.node("GeometryNodeSetPosition", lattice, Position=place * given["Unit"])[0]
        size, turn = (graph.named(name, "FLOAT_VECTOR") for name in ("size", "turn"))
        is_shown = graph.separate(size)[2] > given["Unit"] * 0.1
        parts.append(
            graph.node(
                "GeometryNodeInstanceOnPoints", lattice, is_shown, patch, Rotation=turn, Scale=size
            )[0]
        )
    return graph.joined(*parts)


def _drifts(graph: Graph, where: Value) -> Value:
    """A tint, from lush to dry."""
    dry = graph.smoothstep(graph.noise(where, 0.16, 3.0, Roughness=0.65), 0.36, 0.68)
    return graph.mix(dry, (0.62, 0.8, 0.75), (1.65, 1.25, 1.5))


def _blade(graph: Graph) -> Value:
    colour = graph.vertex_colour()
    lit = graph.node("ShaderNodeBsdfDiffuse", Color=colour)[0]
    glow = graph.node("ShaderNodeBsdfTranslucent", Color=colour * (0.9, 0.85, 0.4))[0]
    return graph.node("ShaderNodeAddShader", lit, glow)[0]


def _turf(graph: Graph) -> Value:
    where = graph.node("ShaderNodeNewGeometry")["Position"] * current.metres()
    tufts = graph.smoothstep(graph.noise(where, 2.5, 3.0, Roughness=0.85), 0.25, 0.75, 0.6, 1.35)
    return _fading(graph, _drifts(graph, where) * (0.08, 0.11, 0.026) * tufts, None)


def _soil(graph: Graph) -> Value:
    where = graph.node("ShaderNodeNewGeometry")["Position"] * current.metres()
    clods = graph.noise(where, 35.0, 4.0, Roughness=0.65)
    damp = graph.noise(where, 2.0, 2.0)
    colour = graph.mix(damp * 0.5 + clods * 0.5, (0.03, 0.02, 0.012), (0.19, 0.13, 0.08))
    bump = graph.node("ShaderNodeBump", Height=clods, Distance=0.02 / current.metres())[0]
    return _fading(graph, colour, bump)


def _tilth(graph: Graph) -> Value:
    where = graph.node("ShaderNodeTexCoord")["Object"]
    crumbs = graph.noise(where, 170.0, 3.0, Roughness=0.8)
    sand = graph.smoothstep(graph.noise(where, 420.0, 0.0), 0.72, 0.8, 0, 0.8)
    colour = graph.vertex_colour() * (graph.smoothstep(crumbs, 0.25, 0.7, 0.55, 1.3) + sand)
    bump = graph.node("ShaderNodeBump", Height=crumbs, Distance=0.005 / current.metres())[0]
    return graph.node("ShaderNodeBsdfDiffuse", Color=colour, Normal=bump)[0]


def _stone(graph: Graph, soil: Colour) -> Value:
    """Soil clings in its hollows."""
    relief = graph.noise(graph.node("ShaderNodeTexCoord")["Object"], 80.0, 3.0, Roughness=0.6)
    colour = graph.mix(graph.smoothstep(relief, 0.3, 0.62, 0.25, 1), soil, graph.vertex_colour())
    bump = graph.node("ShaderNodeBump", Height=relief, Distance=0.004 / current.metres())[0]
    return graph.node("ShaderNodeBsdfDiffuse", Color=colour, Normal=bump)[0]


def _fading(graph: Graph, colour: Value, normal: Value | None) -> Value:
    """A matte surface that dissolves into haze towards the horizon."""
    centred = graph.node("ShaderNodeTexCoord")["Generated"] * (2, 2, 0) - (1, 1, 0)
    far = graph.smoothstep(graph.vector_math("LENGTH", centred), 0.05, 1, 0, 0.4)
    return graph.node("ShaderNodeBsdfDiffuse", Color=graph.mix(far, colour, _HAZE), Normal=normal)[
        0
    ]
