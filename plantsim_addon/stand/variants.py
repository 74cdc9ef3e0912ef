"""Nodes that make the library which a stand instances: each prototype in each pose and detail.

Variant k of prototype p is number k · prototypes + p. First come the poses with flakes, then the
distant mesh, and in renders the poses with real leaves.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ...core.stand.flakes import FLAKE
from ...core.stand.wind import PoolMotion
from ..blender.nodes import Graph, Group, Node, Value, group
from ..plant import foliage, skeletons
from ..wind import leaves, posing
from .pool import LINKS, Written

_NUMBER = "variant"
_FOLIAGE = {
    "Flakes": "Collection",
    "Leaves": "Collection",
    "Clock": "Vector",
    "Angle": "Float",
    "Streaming": "Float",
    "Pendent": "Bool",
}


class Pose(NamedTuple):
    links: Value | None  # the posed skeleton; empty in a calm
    along: Value | None


def library(graph: Graph, written: Written, motion: PoolMotion, poses: Sequence[Pose]) -> Value:
    inputs = {
        "Light": "Object",
        "Full": "Object",
        "Distant": "Object",
        "Number": "Int",
        "Count": "Int",
    }
    inputs |= {"Has Leaves": "Bool"} | _FOLIAGE
    for pose in range(len(poses)):
        inputs |= {f"Posed {pose}": "Geometry", f"Along {pose}": "Vector"}
    in_poses = Group(f"PlantSim Prototype in {len(poses)}", inputs, partial(_prototype, len(poses)))
    has_leaves, count = any(each.leaves for each in written.prototypes), len(written.prototypes)
    seconds = posing.seconds(graph, motion.skeletons[0].bake.period) if motion.skeletons else None
    variants = []
    for number, each in enumerate(written.prototypes):
        flutter: tuple[object, ...] = (None,) * 4
        if seconds:
            _, frequency, angle, streaming, _, pendent = motion.skeletons[0].members[number].flutter
            flutter = seconds * tuple(math.tau * frequency), angle, streaming, pendent
        given = *each[:3], number, count, has_leaves, each.flakes, each.leaves, *flutter
        variants.append(graph.call(in_poses, *given, *(part for pose in poses for part in pose)))
    return in_order(graph, variants)


@group("Numbered", Shape="Geometry", Number="Float")
def numbered(graph: Graph, given: Node) -> Value:
    """The shape as one instance, for `in_order`."""
    instance = graph.node("GeometryNodeGeometryToInstance", given["Shape"])[0]
    return graph.stored(instance, _NUMBER, given["Number"], "INSTANCE")


def in_order(graph: Graph, instances: list[Value]) -> Value:
    """The order in which a node joins its links is not to be relied on."""
    weight, joined = graph.named(_NUMBER, "FLOAT"), graph.joined(*instances)
    return graph.node("GeometryNodeSortElements", joined, Sort_Weight=weight, domain="INSTANCE")[0]


def _prototype(poses: int, graph: Graph, given: Node) -> Value:
    light, full, distant = (graph.geometry_of(given[name]) for name in ("Light", "Full", "Distant"))
    first, count = given["Number"], given["Count"]
    variants = [graph.call(numbered, distant, first + count * poses)]
    for pose in range(poses):
        numbers = first + count * pose, first + count * (poses + 1 + pose)
        posed = given[f"Posed {pose}"], given[f"Along {pose}"]
        foliage_inputs = (given[name] for name in _FOLIAGE)
        variants.append(
            graph.call(
                _variant, light, full, *posed, *numbers, given["Has Leaves"], *foliage_inputs
            )
        )
    return graph.joined(*variants)


@group(
    "Posed Prototype",
    Light="Geometry",
    Full="Geometry",
    Posed="Geometry",
    Along="Vector",
    Number="Float",
    Leafy_Number="Float",
    Has_Leaves="Bool",
    Flakes="Collection",
    Leaves="Collection",
    Clock="Vector",
    Angle="Float",
    Streaming="Float",
    Pendent="Bool",
)
def _variant(graph: Graph, given: Node) -> Value:
    posed, links = given["Posed"], [graph.named(name, "INT") for name in LINKS]
    blows = graph.count(posed)

    def skinned(mesh: Value, link: Value) -> Value:
        return graph.node(
            "GeometryNodeSetPosition", mesh, Position=skeletons.carried(graph, posed, link)
        )[0]

    light = graph.switch(blows, given["Light"], skinned(given["Light"], links[0]))
    air = graph.sampled(posed, graph.named(posing.AIR, "FLOAT"), links[1])
    settings = (given[name] for name in ("Along", "Clock", "Angle", "Streaming", "Pendent"))
    mesh = graph.call(leaves.flutter, skinned(given["Full"], links[1]), air, *settings)
    mesh = graph.switch(blows, given["Full"], mesh)

    # In a render, the anchors' shoots take the place of the viewport's few flakes.
    is_flake = graph.named("organ_id", "INT") < FLAKE + 0.5
    bare = graph.node("GeometryNodeDeleteGeometry", mesh, is_flake, domain="FACE")[0]
    anchors = foliage.anchors_of(graph, mesh)
    flakes, shoots = (
        foliage.instances(graph, anchors, foliage.library_of(graph, given[name]))
        for name in ("Flakes", "Leaves")
    )
    count = graph.node("GeometryNodeAttributeDomainSize", flakes, component="INSTANCES")[0]
    tinted = graph.named("colour", "FLOAT_COLOR") * graph.named("tint", "FLOAT_COLOR")
    flakes = graph.node(
        "GeometryNodeStoreNamedAttribute",
        graph.node("GeometryNodeRealizeInstances", flakes)[0],
        data_type="FLOAT_COLOR",
        Name="colour",
        Value=tinted,
    )[0]
    far, near = (
        graph.call(numbered, graph.switch(count, mesh, graph.joined(bare, each)), given[name])
        for each, name in ((flakes, "Number"), (shoots, "Leafy Number"))
    )
    rendered = graph.switch(given["Has Leaves"], far, graph.joined(far, near))
    return graph.switch(
        graph.node("GeometryNodeIsViewport")[0],
        rendered,
        graph.call(numbered, light, given["Number"]),
    )
