"""Motion on a skeleton: hidden objects with shape keys and tables, and nodes that skin from them.

The objects are in no scene. A modifier's inputs name them, so they follow a plant through copying
and appending, and copies share them.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...core.base.arrays import Floats, Ints, Singles, ints, singles
from ..blender import meshes, stores, versions
from ..blender.drivers import undrive
from ..blender.nodes import Graph, Group, Node, Value, group

PLACE = "plantsim_place"  # on each vertex: a node's id, the share of the way to it, and a check
POSE = "pose"  # on each point of a posed skeleton: its matrix


def new_store(*objects: Any) -> Any:
    """For a modifier's input Store. Loose objects would show once they were appended."""
    store = stores.new("Motion")
    for each in filter(None, objects):
        store.objects.link(each)
    return store


def new_table(name: str, columns: Mapping[str, NDArray[Any]], points: Floats | None = None) -> Any:
    """An object with a vertex for each row. Short columns and narrow vectors are filled with 0."""
    rows = max(map(len, columns.values())) if points is None else len(points)
    data = meshes.new_mesh(
        name, np.zeros((rows, 3)) if points is None else points, ints([0]), ints([])
    )
    for column, values in columns.items():
        padding = [(0, rows - len(values)), *((0, 3 - width) for width in values.shape[1:])]
        kind = "FLOAT_VECTOR" if values.ndim > 1 else "INT" if values.dtype.kind == "i" else "FLOAT"
        meshes.write(data, column, kind, "POINT", np.pad(values, padding))
    return bpy.data.objects.new(name, data)


def add_key(target: Any, name: str, offsets: Singles) -> Any:
    """A shape key that moves the object's basis by `offsets`."""
    if target.data.shape_keys is None:
        target.shape_key_add(name="Basis", from_mix=False)
    rest = np.empty((len(offsets), 3), np.float32)
    target.data.shape_keys.reference_key.points.foreach_get("co", rest.ravel())
    key = target.shape_key_add(name=name, from_mix=False)
    key.points.foreach_set("co", singles(rest + offsets).ravel())
    key.slider_min, key.slider_max, key.value = -10, 10, 0
    return key


def attach(target: Any, name: str, moving: Group, inputs: Mapping[str, Any]) -> Any:
    """Put a modifier before all others. Like a shape key, it does not show in Edit Mode."""
    modifier = target.modifiers.new(name, "NODES")
    modifier.node_group, modifier.show_in_editmode = moving.tree(), False
    modifier.show_expanded = modifier.show_group_selector = False
    target.modifiers.move(len(target.modifiers) - 1, 0)
    target.add_rest_position_attribute = True
    for label, value in {**inputs, "Vertices": len(target.data.vertices)}.items():
        versions.set_modifier_input(modifier, label, value)
    return modifier


def detach(modifier: Any) -> None:
    """Remove it with its drivers, and with its hidden objects if nothing else uses them."""
    target, items = modifier.id_data, modifier.node_group.interface.items_tree
    inputs = [each for each in items if getattr(each, "in_out", "") == "INPUT"]
    undrive(target, *(versions.modifier_input_path(modifier, each.name) for each in inputs))
    store = versions.modifier_input(modifier, "Store")
    for each in inputs:
        if each.socket_type in ("NodeSocketObject", "NodeSocketCollection"):
            # Blender 5.2 would go on counting a removed modifier as a user.
            versions.set_modifier_input(modifier, each.name, None)
    target.modifiers.remove(modifier)
    stores.release(store)


def hinged(graph: Graph, joint: Value, turn: Value, to: Value) -> Value:
    """The matrix that turns about `joint`, and brings that `to` a point."""
    shift = to - graph.node("FunctionNodeRotateVector", joint, turn)[0]
    return graph.node("FunctionNodeCombineTransform", shift, turn)[0]


def node_table(point: Ints, below: Ints, check: Floats, freedom: Floats) -> dict[str, NDArray[Any]]:
    """Columns by node id: the skeleton's point that each node follows, and the id of that below."""
    return {
        "point": point,
        "point_below": point[below],
        "check": check,
        "freedom": np.c_[freedom, freedom[below]],
    }


def followed(graph: Graph, table: Value, column: str = "point") -> Value:
    """The skeleton's point that each vertex follows."""
    node = graph.separate(graph.named(PLACE, "FLOAT_VECTOR"))[0]
    return graph.sampled(table, graph.named(column, "INT"), node)


def carried(graph: Graph, posed: Value, point: Value) -> Value:
    """Where each vertex goes with that point of a posed skeleton."""
    pose = graph.sampled(posed, graph.named(POSE, "FLOAT4X4"), point)
    return graph.transformed(graph.position(), pose)


@group("Skin", Mesh="Geometry", Posed="Geometry", Table="Geometry", Vertices="Int", Grounded="Bool")
def skin(graph: Graph, given: Node) -> Value:
    """Each vertex follows the nodes on either side of it. `Vertices` is their count as baked."""
    mesh, table = given["Mesh"], given["Table"]
    mesh = graph.switch(
        abs(graph.count(mesh) - given["Vertices"]), mesh, _placed(graph, mesh, table)
    )
    node, share, _ = graph.separate(graph.named(PLACE, "FLOAT_VECTOR"))
    high, low = (
        carried(graph, given["Posed"], graph.sampled(table, graph.named(column, "INT"), node))
        for column in ("point", "point_below")
    )
    freedom = graph.sampled(table, graph.named("freedom", "FLOAT_VECTOR"), node)
    rest, (free_above, free_below, _) = graph.position(), graph.separate(freedom)
    held = rest + (high - rest) * (share * free_above) + (low - rest) * ((1 - share) * free_below)
    blend = graph.node("ShaderNodeMix", share, low, high, data_type="VECTOR", clamp_factor=False)[0]
    return graph.node(
        "GeometryNodeSetPosition", mesh, Position=graph.switch(given["Grounded"], blend, held)
    )[0]


def _placed(graph: Graph, mesh: Value, table: Value) -> Value:
    """Vertices that the user has added take the place of the nearest that has one."""
    node, share, check = graph.separate(graph.named(PLACE, "FLOAT_VECTOR"))
    node = graph.math("ROUND", node)
    is_placed = (abs(graph.sampled(table, graph.named("check", "FLOAT"), node) - check) < 0.4) * (
        check > 0
    )
    known, place = (
        graph.node("GeometryNodeMeshToPoints", mesh, is_placed)[0],
        graph.combine(node, share, check),
    )
    nearest = graph.sampled(known, place, graph.node("GeometryNodeSampleNearest", known)[0])
    return graph.stored(mesh, PLACE, graph.switch(is_placed, nearest, place))
