"""Draws a plant's instanced organs on their anchors, with one geometry-nodes modifier.

The shapes are objects in a collection that no scene links, so they follow the plant through
duplication and appending and never show on their own.
"""

from __future__ import annotations

import math
import uuid
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from ...core.base.arrays import starts
from ...core.base.errors import PlantSimError
from ...core.foliage.parameters import FALL
from ..blender import meshes, stores, versions
from ..blender.nodes import Graph, Node, Value, group, modifier_with
from . import seasons
from .frames import frame_of

if TYPE_CHECKING:
    from ...core.plant.organs import Shapes

_MARK = "plantsim_foliage"
_TOKEN = "plantsim_shoots"  # on a mesh and on its collection of shapes
_SHAPES = "Shoots"
_FORMAT_1_GROUP = "PlantSim Foliage"  # It knows nothing of applied transforms.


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
    shapes.pop(_TOKEN, None)
    if shapes.get(seasons.YEAR):
        shapes[seasons.YEAR] = copied(shapes[seasons.YEAR])
    for shared in sorted(shapes.objects, key=lambda shoot: str(shoot.name)):
        own = shared.copy()
        own.data = shared.data.copy() if shared.data else None
        shapes.objects.unlink(shared)
        shapes.objects.link(own)
    return shapes


def shapes_for(data: Any) -> Any:
    """Those of a mesh whose object may be gone, or None if it has no shoots."""
    collections: Any = bpy.data.collections
    found = [each for each in collections if _TOKEN in each and each[_TOKEN] == data.get(_TOKEN)]
    if not found and "anchor" in data.attributes:
        raise PlantSimError(f"the shoots of {data.name!r} are gone")
    return min(found, key=lambda each: int(each.users), default=None)


def gathered(collections: list[Any]) -> Any:
    """A new collection with copies of all their shapes in order."""
    together = stores.new(_SHAPES)
    together[_MARK] = True
    for shapes in collections:
        for shoot in sorted(shapes.objects, key=lambda each: str(each.name)):
            own = shoot.copy()
            own.name = f"Shoot {len(together.objects):03}"
            own.data = shoot.data.copy() if shoot.data else None
            together.objects.link(own)
    if seasonal := [each for each in collections if each.get(seasons.YEAR)]:
        together.id_properties_ensure().update(seasonal[0].id_properties_ensure())
        del together[_TOKEN]
        together[seasons.YEAR] = gathered([each.get(seasons.YEAR) or each for each in collections])
    return together


def own_shoots(plant: Any) -> list[Any]:
    """The shapes that a plant instances, in order; copied first if another plant shares them."""
    shapes = shapes_of(plant)
    if shapes is None or shapes.library:
        return []
    objects: Any = bpy.data.objects
    users = [each for each in objects if shapes_of(each) == shapes]
    if any(each.data != plant.data for each in users):
        shapes = copied(shapes)
        for each in users:
            if each.data == plant.data:
                show(each, shapes)
    return sorted(shapes.objects, key=lambda shoot: str(shoot.name))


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
    return modifier_with(plant, _foliage.name, _FORMAT_1_GROUP)


def follows_transforms(plant: Any) -> bool:
    return bool(modifier_with(plant, _foliage.name) and plant.add_rest_position_attribute)


def renew(plant: Any) -> None:
    """Give a format 1 plant the present nodes."""
    if modifier := modifier_with(plant, _FORMAT_1_GROUP):
        shapes = shapes_of(plant)
        modifier.node_group, plant.add_rest_position_attribute = _foliage.tree(), True
        versions.set_modifier_input(modifier, _SHAPES, shapes)


def shapes_of(plant: Any) -> Any:
    """The collection of shapes that a plant object draws, or None."""
    modifier = modifier_of(plant)
    return versions.modifier_input(modifier, _SHAPES) if modifier else None


def show(plant: Any, shapes: Any) -> None:
    """Draw `shapes` on the plant's anchors, or nothing if it is None. Unused shapes are removed."""
    modifier, previous = modifier_of(plant), shapes_of(plant)
    if shapes is not None:
        if not shapes.library:  # A pointer from the mesh would count as a use of them.
            plant.data[_TOKEN] = shapes[_TOKEN] = shapes.get(_TOKEN) or uuid.uuid4().hex
        if modifier is None:
            modifier = plant.modifiers.new("Foliage", "NODES")
            modifier.node_group = _foliage.tree()
            plant.add_rest_position_attribute = True
            plant.modifiers.move(len(plant.modifiers) - 1, 0)
        versions.set_modifier_input(modifier, _SHAPES, shapes)
        follow_season(plant)
    elif modifier is not None:
        # Blender 5.2 would go on counting a removed modifier as a user of its shapes.
        versions.set_modifier_input(modifier, _SHAPES, None)
        follow_season(plant)
        plant.modifiers.remove(modifier)
    if previous is not None and _MARK in previous:
        year = previous.get(seasons.YEAR)
        stores.release(previous)
        stores.release(year)


def follow_season(plant: Any, source: Any = None) -> None:
    if modifier := modifier_with(plant, _foliage.name):
        seasons.follow(modifier, shapes_of(plant), source)


def set_drift(plant: Any, speed: float, direction: float) -> None:
    """Falling leaves go with this wind: m/s, and degrees in the plant's own frame."""
    if modifier := modifier_with(plant, _foliage.name):
        turn, reach = math.radians(direction), seasons.DRIFT * min(speed, 10)
        drift = [reach * math.cos(turn), reach * math.sin(turn), 0]
        versions.set_modifier_input(modifier, "Drift", drift)


@group("Shoots", in_modifier=(_SHAPES,), Plant="Geometry", Shoots="Collection", **seasons.INPUTS)
def _foliage(graph: Graph, given: Node) -> Value:
    anchors = anchors_of(
        graph, graph.node("GeometryNodeSeparateComponents", given["Plant"])["Mesh"]
    )
    frame, season, grown = frame_of(graph, anchors), given["Season"], given["Grown In"]
    anchors, year = frame.entered(anchors), library_of(graph, given["Year"])
    has_year = graph.node("GeometryNodeAttributeDomainSize", year, component="INSTANCES")[0] > 0
    is_changed = (abs(season - grown) > 1e-4) * has_year
    changed = graph.call(seasons.in_season, year, season)
    shoots = instances(
        graph, anchors, graph.switch(is_changed, library_of(graph, given[_SHAPES]), changed)
    )
    # With ids, shoots stay themselves for motion blur while torn leaves come and go.
    shoots = graph.node("GeometryNodeSetID", shoots, ID=graph.named("organ_id", "INT"))[0]
    fallen = graph.call(
        seasons.fallen, anchors, year, season, grown, given["Litter"], given["Drift"]
    )
    is_falling = is_changed * (season > FALL[0][0]) * given["Litter"]
    shoots = graph.switch(is_falling, shoots, graph.joined(shoots, fallen))
    return graph.joined(frame.left(shoots), given["Plant"])


def library_of(graph: Graph, shapes: Value) -> Value:
    """An instance for each object of a collection."""
    return graph.node(
        "GeometryNodeCollectionInfo", shapes, Separate_Children=True, Reset_Children=True
    )[0]


def anchors_of(graph: Graph, mesh: Value) -> Value:
    """Instancing on the whole mesh would average every face attribute onto its points."""
    return graph.node("GeometryNodeSeparateGeometry", mesh, abs(graph.named("anchor", "INT")))[0]


def instances(graph: Graph, anchors: Value, library: Value) -> Value:
    """The shapes of a library, each on the anchors that name it."""
    role, joint = graph.named("anchor", "INT"), graph.position()
    ahead, aside = (graph.at(graph.index() + arm, joint) - joint for arm in (1, 2))
    rotation = graph.node(
        "FunctionNodeAxesToRotation", ahead, aside, primary_axis="X", secondary_axis="Y"
    )
    shoots = graph.node(
        "GeometryNodeInstanceOnPoints",
        Points=anchors,
        Selection=role,
        Instance=library,
        Pick_Instance=True,
        Instance_Index=role - 1,
        Rotation=rotation[0],
        Scale=graph.named("anchor_scale", "FLOAT"),
    )[0]
    shoots = graph.stored(shoots, "tint", graph.named("colour", "FLOAT_COLOR"), "INSTANCE")
    return graph.stored(shoots, "organ_id", graph.named("anchor_organ", "INT"), "INSTANCE")
