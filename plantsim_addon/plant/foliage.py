"""Draws a plant's instanced organs on their anchors, with one geometry-nodes modifier.

The shapes are objects in a collection that no scene links, so they follow the plant through
duplication and appending and never show on their own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from ...core.base.arrays import starts
from ..blender import meshes, stores, versions
from ..blender.nodes import GROUP_MARK, Graph, Node, Value, shared_group

if TYPE_CHECKING:
    from ...core.plant.organs import Shapes

_MARK = "plantsim_foliage"
_SHAPES = "Shoots"
_GROUP = "PlantSim Foliage"
_INPUTS = {"Plant": "NodeSocketGeometry", _SHAPES: "NodeSocketCollection"}


def new_shapes(shapes: Shapes, materials: list[Any]) -> Any:
    """A collection with an object for each instanced shape. Their names sort in their order."""
    # These load numba, which enabling the add-on must not.
    from ...core.mesh.plant_mesh import painted
    from ...core.plant.organs import OrganKind

    collection = stores.new(_SHAPES)
    collection[_MARK] = True
    for number, shape in enumerate(np.flatnonzero(shapes.instanced)):
        points = slice(*shapes.vertex_start[shape : shape + 2])
        faces = slice(*shapes.triangle_start[shape : shape + 2])
        corners = shapes.triangles[faces]
        name = f"Shoot {number:03}"
        face_start = starts(np.full(len(corners), 3))
        data = meshes.new_mesh(name, shapes.vertices[points], face_start, corners)
        look = painted(shapes.colour[points], shapes.uv[faces], shapes.slot[faces])
        meshes.write_layers(data, look, materials)
        meshes.write(data, "organ_kind", "INT", "FACE", np.full(len(corners), OrganKind.LEAF))
        meshes.write(data, "leaf", "INT", "POINT", shapes.part[points])
        collection.objects.link(bpy.data.objects.new(name, data))
    return collection


def copied(shapes: Any) -> Any:
    """A collection of shapes that shares nothing with this one."""
    shapes = shapes.copy()
    for shared in sorted(shapes.objects, key=lambda shoot: str(shoot.name)):
        own = shared.copy()
        own.data = shared.data.copy() if shared.data else None
        shapes.objects.unlink(shared)
        shapes.objects.link(own)
    return shapes


def read_shapes(collection: Any) -> list[Shapes | None]:
    """In their order, as they now are. One that draws nothing is None."""
    from ...core.plant.organs import Shapes

    shapes: list[Shapes | None] = []
    for source in sorted(collection.objects if collection else (), key=lambda each: str(each.name)):
        if source.type != "MESH" or not source.data.polygons:
            shapes.append(None)
            continue
        triangles, face = meshes.triangles(source.data)
        layers = meshes.read_layers(source.data)
        part = layers["leaf"][2] if layers.get("leaf", ())[:2] == ("INT", "POINT") else 0
        slot = layers["material_index"][2][face] if "material_index" in layers else 0
        vertices = meshes.positions(source.data)
        shapes.append(Shapes.single(vertices, triangles, instanced=True, slot=slot, part=part))
    return shapes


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
