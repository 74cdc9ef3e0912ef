"""A stand's prototypes as objects in no scene, which its nodes instance.

Each prototype is one mesh with shape keys. Its variants are empty objects whose nodes take that
mesh, scale its motion for more or less shelter, and dress its anchors. So a weaker motion or
another level of detail costs no second set of keys.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import bpy

from ...core.pipeline.stands import Stand
from ...core.plant.organs import Organs
from ...core.plant.properties import SurfaceMaterial
from ...core.stand.flakes import FLAKE
from ..blender import stores, versions
from ..blender.nodes import Graph, Value, shared_group
from ..materials import library
from ..plant import foliage, plant_object
from ..wind import keys


class Written(NamedTuple):
    """The variants sort as: each strength's prototypes; the distant ones; with real leaves."""

    owner: Any  # a collection that holds everything else
    variants: Any
    has_real_leaves: bool
    materials: list[Any]


def write(stand: Stand, wind: Any, earlier_materials: Sequence[Any]) -> Written:
    prototypes = stand.pool.prototypes
    surface_materials = dict.fromkeys(
        surface_material for each in prototypes for surface_material in each.plant.surface_materials
    )
    material: dict[SurfaceMaterial, Any] = {
        f: library.reused(f, earlier_materials) for f in surface_materials
    }
    owner, variants = stores.new("Stand Pool"), stores.new("Stand Variants")
    owner.children.link(variants)

    offsets = lru_cache(maxsize=1)(lambda motion: list(motion.offsets()))  # Tiles share a bake.
    sources, distant = [], []
    for each in prototypes:
        own = [material[surface_material] for surface_material in each.plant.surface_materials]
        data, leaves = plant_object.new_data(each.name, each.plant, each.mesh, own)
        source: Any = bpy.data.objects.new(f"{each.name} prototype", data)
        source.add_rest_position_attribute = len(stand.strengths) > 1
        owner.objects.link(source)
        if each.motion:
            keys.apply_wind(source, each.motion, wind, each.moved, offsets(each.motion))
        flakes = None
        if each.flaked:
            flaked = replace(each.plant, shapes=each.flaked, organs=Organs.of(0))
            flakes = foliage.new_shapes(flaked, own)
            for shapes in (leaves, flakes):
                owner.children.link(shapes)
        sources.append((source, flakes, leaves))
        distant.append(plant_object.new_data(each.name, each.plant, each.distant, own)[0])

    def add(data: Any) -> Any:
        made = bpy.data.objects.new(f"Variant {len(variants.objects):03}", data)
        variants.objects.link(made)
        return made

    def add_dressed(real_leaves: bool) -> None:
        for strength in stand.strengths:
            for source, flakes, leaves in sources:
                modifier = add(nothing).modifiers.new("Variant", "NODES")
                modifier.node_group = shared_group("PlantSim Variant", _INPUTS, _variant)
                shoots = leaves if real_leaves else flakes
                for name, value in zip(
                    _INPUTS, (source, strength, shoots, real_leaves), strict=True
                ):
                    versions.set_modifier_input(modifier, name, value)

    nothing = bpy.data.meshes.new("Variant")
    has_real_leaves = any(leaves for _, _, leaves in sources)
    add_dressed(False)
    for data in distant:
        add(data)
    if has_real_leaves:
        add_dressed(True)
    return Written(owner, variants, has_real_leaves, list(material.values()))


def remove(owner: Any) -> None:
    """Remove a pool, but for objects that the user has also put somewhere else."""
    collections = {owner, *owner.children_recursive}
    objects = [o for o in owner.all_objects if collections.issuperset(o.users_collection)]
    data = {each.data for each in objects}
    bpy.data.batch_remove([*collections, *objects])
    bpy.data.batch_remove([mesh for mesh in data if mesh and mesh.users == 0])


_INPUTS = {
    "Prototype": "NodeSocketObject",
    "Strength": "NodeSocketFloat",
    "Shoots": "NodeSocketCollection",
    "Real Leaves": "NodeSocketBool",
}


def _variant(graph: Graph, given: Any) -> Value:
    mesh = graph.node("GeometryNodeObjectInfo", given["Prototype"])["Geometry"]
    rest = graph.named("rest_position", "FLOAT_VECTOR")
    swing = graph.node("GeometryNodeInputPosition")[0] - rest
    calmer = graph.node("GeometryNodeSetPosition", mesh, Position=rest + swing * given["Strength"])
    mesh = graph.switch(given["Strength"] < 1, mesh, calmer[0])

    # In a render, the anchors' shoots take the place of the viewport's few flakes.
    is_flake = graph.named("organ_id", "INT") < FLAKE + 0.5
    bare = graph.node("GeometryNodeDeleteGeometry", mesh, is_flake, domain="FACE")[0]
    shoots = foliage.instances(graph, mesh, given["Shoots"])
    flakes = graph.node(
        "GeometryNodeStoreNamedAttribute",
        graph.node("GeometryNodeRealizeInstances", shoots)[0],
        data_type="FLOAT_COLOR",
        Name="colour",
        Value=graph.named("colour", "FLOAT_COLOR") * graph.named("tint", "FLOAT_COLOR"),
    )[0]
    dressed = [bare, graph.switch(given["Real Leaves"], flakes, shoots)]
    count = graph.node("GeometryNodeAttributeDomainSize", shoots, component="INSTANCES")[0]
    rendered = graph.switch(count, mesh, graph.node("GeometryNodeJoinGeometry", dressed)[0])
    return graph.switch(graph.node("GeometryNodeIsViewport")[0], rendered, mesh)
