"""Colours each organ by the light that it absorbs, in the viewport and in renders.

The values are an attribute, and a modifier swaps the materials, so removing both leaves the plant
as it was. A regrown mesh lacks the attribute, and shows its own colours again.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from ...core.base.errors import PlantSimError
from ...core.light.colours import SCALE
from ..blender import meshes, versions
from ..blender.nodes import Graph, Node, Value, group, modifier_with
from ..materials import library
from ..plant import edits

if TYPE_CHECKING:
    from .light import Measured

LIGHT = "plantsim_light"  # the attribute, and the mark of its material
_GAMMA = 2.2


def is_shown(target: Any) -> bool:
    is_mesh = getattr(target, "type", None) == "MESH"
    return bool(
        is_mesh and modifier_with(target, _overlay.name) and LIGHT in target.data.attributes
    )


def require_paintable(objects: Sequence[Any]) -> None:
    seen: dict[Any, str] = {}
    for target in (each for each in objects if getattr(each, "type", None) == "MESH"):
        edits.require_editable(target)
        if seen.setdefault(target.data, target.name) != target.name:
            raise PlantSimError(
                f"{seen[target.data]!r} and {target.name!r} share a mesh, which can show the light "
                "of only one; make them single-user, or turn the overlay off"
            )


def show(objects: Sequence[Any], measured: Measured) -> None:
    organs, absorbed = measured.light.organs, measured.light.relative_absorbed()
    for member, (target, own) in enumerate(zip(objects, measured.meshes, strict=True)):
        ids, values = organs.organ_id[organs.member == member], absorbed[organs.member == member]
        by_vertex = np.zeros(len(own.vertices))
        by_vertex[own.triangles] = values[np.searchsorted(ids, own.organ), None]
        by_vertex[own.anchors] = values[np.searchsorted(ids, own.shoots.organ), None]
        _detach(target)
        meshes.write(target.data, LIGHT, "FLOAT", "POINT", by_vertex)
        modifier = target.modifiers.new("Light", "NODES")
        modifier.node_group = _overlay.tree()
        versions.set_modifier_input(modifier, "Material", _material())


def clear(objects: Sequence[Any]) -> None:
    shown = [each for each in objects if getattr(each, "type", None) == "MESH"]
    for target in shown:
        edits.require_editable(target)
    for target in shown:
        _detach(target)


def _detach(target: Any) -> None:
    if modifier := modifier_with(target, _overlay.name):
        target.modifiers.remove(modifier)
    if layer := target.data.attributes.get(LIGHT):
        target.data.attributes.remove(layer)


def _material() -> Any:
    materials: Any = bpy.data.materials
    material = next((each for each in materials if each.get(LIGHT) and not each.library), None)
    if material is None:
        material = library.shaded("Absorbed Light", _shader)
        material[LIGHT] = True
        material.cycles.emission_sampling = "NONE"  # or each triangle would be a lamp
    return material


def _shader(graph: Graph) -> Value:
    own, of_shoot = (
        graph.node("ShaderNodeAttribute", attribute_type=kind, attribute_name=LIGHT)["Fac"]
        for kind in ("GEOMETRY", "INSTANCER")
    )
    ramp = graph.node("ShaderNodeValToRGB", graph.math("MAXIMUM", own, of_shoot))
    stops = ramp.node.color_ramp.elements
    stops.remove(stops[1])
    for value, colour in SCALE:
        stop = stops.new(value) if value else stops[0]
        stop.color = (*(part**_GAMMA for part in colour), 1)
    return graph.node("ShaderNodeEmission", ramp[0])[0]


@group("Light", in_modifier=("Material",), Plant="Geometry", Material="Material")
def _overlay(graph: Graph, given: Node) -> Value:
    exists = graph.node("GeometryNodeInputNamedAttribute", data_type="FLOAT", Name=LIGHT)["Exists"]
    mesh = graph.node("GeometryNodeSeparateComponents", given["Plant"])["Mesh"]
    painted = graph.node("GeometryNodeSetMaterial", given["Plant"], Material=given["Material"])[0]
    return graph.switch(graph.sampled(mesh, exists * 1, 0), given["Plant"], painted)
