"""Objects that are a table of points, on which a modifier draws flames, smoke, sparks or rain."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy

from ...core.base.arrays import Floats, ints
from ..blender import meshes
from ..blender.nodes import Graph, Value, geometry_group
from . import transparency

GEOMETRY = {"Geometry": "Geometry"}


def add(name: str, collection: Any, points: Floats, group: Any, **columns: Any) -> Any:
    """An object that only the camera sees: sprites in shadows and bounces would cost the most."""
    data = meshes.new_mesh(name, points, ints([0]), ints([]))
    for column, values in columns.items():
        kind = "FLOAT_VECTOR" if values.ndim == 2 else "FLOAT"
        meshes.write(data, column, "INT" if values.dtype.kind == "i" else kind, "POINT", values)
    made: Any = bpy.data.objects.new(name, data)
    made.modifiers.new(name, "NODES").node_group = group
    made.visible_shadow = made.visible_diffuse = made.visible_volume_scatter = False
    made.visible_glossy = made.display.show_shadows = False
    collection.objects.link(made)
    transparency.tag(made)
    return made


def group_of(name: str, draw: Callable[[Graph, Value], Value]) -> Any:
    return geometry_group(name, GEOMETRY, lambda graph, given: draw(graph, given[0]))


def seconds(graph: Graph, since: Any, fps: float) -> Value:
    """From a scene frame until now. Counting in frames keeps step with the bake's keyframes."""
    frames: Value = graph.node("GeometryNodeInputSceneTime")["Frame"] - since
    return frames / fps


def select(graph: Graph, points: Value, wanted: Value) -> Value:
    return graph.node("GeometryNodeSeparateGeometry", points, wanted)["Selection"]


def chance(graph: Graph) -> tuple[Value, Value, Value]:
    """Three draws from 0 to 1 that are fixed for each point."""
    return graph.separate(graph.named("chance", "FLOAT_VECTOR"))


def ball(graph: Graph, material: Any, segments: int = 10, rings: int = 7) -> Value:
    sphere = graph.node("GeometryNodeMeshUVSphere", Segments=segments, Rings=rings, Radius=1.0)
    smooth = graph.node("GeometryNodeSetShadeSmooth", sphere[0])[0]
    return graph.node("GeometryNodeSetMaterial", smooth, Material=material)[0]


def place(graph: Graph, points: Value, shape: Value, where: Value, up: Any, scale: Value) -> Value:
    """The shape on each point, with its Z along `up`."""
    turn = graph.node("FunctionNodeAlignRotationToVector", Vector=up, axis="Z")[0]
    moved = graph.node("GeometryNodeSetPosition", points, Position=where)[0]
    return graph.node(
        "GeometryNodeInstanceOnPoints", Points=moved, Instance=shape, Rotation=turn, Scale=scale
    )[0]
