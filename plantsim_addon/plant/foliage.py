"""Draws a plant's instanced organs on their anchors, with one geometry-nodes modifier.

The shapes are objects in a collection that no scene links, so they follow the plant through
duplication and appending and never show on their own. The point attribute `anchor` is 0 on
ordinary vertices, -1 on an anchor's two arms, and on its joint the shape's number from 1.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from ...core.base.arrays import starts
from ..blender import meshes, stores, versions
from ..blender.nodes import GROUP_MARK, Graph, Node, Value, shared_group

if TYPE_CHECKING:
    from ...core.mesh.assemble import PlantMesh
    from ...core.plant.plant import Plant

_MARK = "plantsim_foliage"
_SHAPES = "Shoots"
_GROUP = "PlantSim Foliage"
_INPUTS = {"Plant": "NodeSocketGeometry", _SHAPES: "NodeSocketCollection"}


def write_anchors(data: Any, plant: Plant, mesh: PlantMesh) -> None:
    first, rows = mesh.first_anchor_vertex, mesh.anchored
    number = np.cumsum(plant.shapes.instanced)[plant.organs.shape[rows]]
    for name, kind, at_joint, at_arms in (
        ("anchor", "INT", number, -1),
        ("anchor_scale", "FLOAT", plant.organs.scale[rows], 0),
        ("anchor_organ", "INT", plant.first_organ_id + rows, 0),
    ):
        values = np.zeros(len(data.vertices))
        values[first:] = at_arms
        values[first::3] = at_joint
        meshes.write(data, name, kind, "POINT", values)


def new_shapes(plant: Plant, materials: list[Any]) -> Any:
    """A collection with an object for each instanced shape. Their names sort in their order."""
    from ...core.plant.organs import OrganKind  # loads numba, which enabling the add-on must not

    shapes = plant.shapes
    collection = stores.new(_SHAPES)
    collection[_MARK] = True
    for number, shape in enumerate(np.flatnonzero(shapes.instanced)):
        points = slice(*shapes.vertex_start[shape : shape + 2])
        faces = slice(*shapes.triangle_start[shape : shape + 2])
        corners = shapes.triangles[faces]
        name = f"Shoot {number:03}"
        face_start = starts(np.full(len(corners), 3))
        data = meshes.new_mesh(name, shapes.vertices[points], face_start, corners)
        meshes.paint(data, shapes.colour[points], shapes.uv[faces], shapes.slot[faces], materials)
        meshes.write(data, "organ_kind", "INT", "FACE", np.full(len(corners), OrganKind.LEAF))
        meshes.write(data, "leaf", "INT", "POINT", shapes.part[points])
        collection.objects.link(bpy.data.objects.new(name, data))
    return collection


def modifier_of(plant: Any) -> Any:
    for modifier in plant.modifiers:
        group = getattr(modifier, "node_group", None)
        if group and group.get(GROUP_MARK) == _GROUP:
            return modifier
    return None


def shapes_of(plant: Any) -> Any:
    """The collection of shapes that a plant object draws, or None."""
    modifier = modifier_of(plant)
    return versions.modifier_input(modifier, _SHAPES) if modifier else None


def show(plant: Any, shapes: Any) -> None:
    """Draw `shapes` on the plant's anchors, or nothing if it is None. Unused shapes are removed."""
    modifier, previous = modifier_of(plant), shapes_of(plant)
    if shapes is not None:
        if modifier is None:
            modifier = plant.modifiers.new("Foliage", "NODES")
            modifier.node_group = shared_group(_GROUP, _INPUTS, _foliage)
            plant.modifiers.move(len(plant.modifiers) - 1, 0)
        versions.set_modifier_input(modifier, _SHAPES, shapes)
    elif modifier is not None:
        # Blender 5.2 would go on counting a removed modifier as a user of its shapes.
        versions.set_modifier_input(modifier, _SHAPES, None)
        plant.modifiers.remove(modifier)
    if previous is not None and _MARK in previous and stores.is_unused(previous):
        only_here = [shape for shape in previous.objects if shape.users == 1]
        data = [shape.data for shape in only_here if shape.data and shape.data.users == 1]
        bpy.data.batch_remove([previous, *only_here, *data])


def _foliage(graph: Graph, given: Node) -> Value:
    shoots = instances(graph, given["Plant"], given[_SHAPES])
    return graph.node("GeometryNodeJoinGeometry", [shoots, given["Plant"]])[0]


def instances(graph: Graph, plant: Value, shapes: Value) -> Value:
    """The shapes of a collection, each on the anchors of a plant's mesh that name it."""
    position, index = graph.node("GeometryNodeInputPosition"), graph.node("GeometryNodeInputIndex")

    def arm(offset: int) -> Value:
        end = graph.node(
            "GeometryNodeFieldAtIndex",
            data_type="FLOAT_VECTOR",
            Index=index[0] + offset,
            Value=position[0],
        )
        return end[0] - position[0]

    # Instancing on the whole mesh would average every face attribute onto its points each frame.
    role = graph.named("anchor", "INT")
    anchors = graph.node("GeometryNodeSeparateGeometry", plant, abs(role))["Selection"]
    library = graph.node(
        "GeometryNodeCollectionInfo", shapes, Separate_Children=True, Reset_Children=True
    )
    rotation = graph.node(
        "FunctionNodeAxesToRotation", arm(1), arm(2), primary_axis="X", secondary_axis="Y"
    )
    shoots = graph.node(
        "GeometryNodeInstanceOnPoints",
        Points=anchors,
        Selection=role,
        Instance=library[0],
        Pick_Instance=True,
        Instance_Index=role - 1,
        Rotation=rotation[0],
        Scale=graph.named("anchor_scale", "FLOAT"),
    )[0]
    for name, source, kind in (
        ("tint", "colour", "FLOAT_COLOR"),
        ("organ_id", "anchor_organ", "INT"),
    ):
        shoots = graph.node(
            "GeometryNodeStoreNamedAttribute",
            shoots,
            data_type=kind,
            domain="INSTANCE",
            Name=name,
            Value=graph.named(source, kind),
        )[0]
    return shoots
