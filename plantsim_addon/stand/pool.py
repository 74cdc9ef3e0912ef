"""A stand's prototypes as objects in no scene, which its nodes instance.

Each prototype is one mesh with shape keys. Its variants are empty objects whose nodes take that
mesh, scale its motion for more or less shelter, and dress its anchors. So a weaker motion or
another level of detail costs no second set of keys.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...core.base.errors import PlantSimError
from ...core.pipeline.stands import Pool
from ...core.stand.flakes import FLAKE
from ...core.stand.wind import PoolMotion
from ..blender import stores, versions
from ..blender.nodes import Graph, Value, shared_group
from ..materials import library
from ..plant import foliage, plant_object, storage
from ..wind import keys

_VARIANT = "Variant"


class Written(NamedTuple):
    """The variants sort as: each strength's prototypes; the distant ones; with real leaves."""

    owner: Any  # a collection that holds everything else
    variants: Any
    has_real_leaves: bool


class Member(NamedTuple):
    """The Blender data of one prototype."""

    data: Any  # its mesh, which stores its plant
    distant: Any  # a mesh
    flakes: Any  # collections of shapes for its anchors, or None
    leaves: Any


def new_members(pool: Pool, earlier_materials: Sequence[Any]) -> list[Member]:
    members, stored = [], None
    used = dict.fromkeys(m for each in pool.prototypes for m in each.plant.surface_materials)
    materials = {each: library.reused(each, earlier_materials) for each in used}
    for each, (name, _) in zip(pool.prototypes, pool.real, strict=True):
        own = [materials[surface] for surface in each.plant.surface_materials]
        centred = np.array(Matrix.Translation((-each.origin).tolist()))
        data, distant = (
            plant_object.new_data(name, m, own, centred) for m in (each.mesh, each.distant)
        )
        storage.store(data, each.plant, each.mesh, with_plant=each.plant is not stored)
        flakes, stored = each.flaked and foliage.new_shapes(each.flaked, own), each.plant
        members.append(Member(data, distant, flakes, plant_object.new_shoots(each.plant, own)))
    return members


def members_of(owner: Any, count: int) -> list[Member]:
    """Those of a pool of `count` prototypes that is in the file."""
    variants = [
        each for each in (owner.all_objects if owner else ()) if each.name.startswith(_VARIANT)
    ]
    variants.sort(key=lambda each: str(each.name))
    distant = [each.data for each in variants if not each.modifiers]
    dressed = [each.modifiers[0] for each in variants if each.modifiers]
    members = []
    for far, near, nearest in zip(distant, dressed, dressed[-count:], strict=False):
        source = versions.modifier_input(near, "Prototype")
        shoots = (versions.modifier_input(each, "Shoots") for each in (near, nearest))
        members += [Member(source.data, far, *shoots)] if source else []
    if len(members) != count:
        raise PlantSimError("some of this stand's prototypes are gone; regrow it")
    return members


def copied(member: Member) -> Member:
    """Another stand may share the pool."""
    shoots = (each and foliage.copied(each) for each in member[2:])
    return Member(member.data.copy(), member.distant.copy(), *shoots)


def write(members: Sequence[Member], motion: PoolMotion, wind: Any) -> Written:
    owner, variants = stores.new("Stand Pool"), stores.new("Stand Variants")
    owner.children.link(variants)
    offsets = lru_cache(maxsize=1)(lambda bake: list(bake.offsets()))  # Tiles share a bake.
    sources = []
    for member, bake, vertices in zip(members, motion.motions, motion.vertices, strict=True):
        source: Any = bpy.data.objects.new(
            f"{member.data.name.split('.')[0]} prototype", member.data
        )
        source.add_rest_position_attribute = len(motion.strengths) > 1
        owner.objects.link(source)
        keys.clear_wind(source)
        if bake:
            keys.apply_wind(source, bake, wind, vertices, offsets(bake))
        for shapes in filter(None, (member.leaves, member.flakes)):
            owner.children.link(shapes)
        sources.append(source)

    def add(data: Any) -> Any:
        made = bpy.data.objects.new(f"{_VARIANT} {len(variants.objects):03}", data)
        variants.objects.link(made)
        return made

    def add_dressed(real_leaves: bool) -> None:
        for strength in motion.strengths:
            for source, member in zip(sources, members, strict=True):
                modifier = add(nothing).modifiers.new("Variant", "NODES")
                modifier.node_group = shared_group("PlantSim Variant", _INPUTS, _variant)
                shoots = member.leaves if real_leaves else member.flakes
                for name, value in zip(
                    _INPUTS, (source, strength, shoots, real_leaves), strict=True
                ):
                    versions.set_modifier_input(modifier, name, value)

    nothing = bpy.data.meshes.new("Variant")
    has_real_leaves = any(member.leaves for member in members)
    add_dressed(False)
    for member in members:
        add(member.distant)
    if has_real_leaves:
        add_dressed(True)
    return Written(owner, variants, has_real_leaves)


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
