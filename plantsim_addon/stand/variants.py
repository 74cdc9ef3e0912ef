"""Nodes that make the library which a stand instances: each prototype in each pose and detail.

Variant k of prototype p is number k · prototypes + p. First come the poses with flakes, and then
the distant mesh. In renders the poses follow again for each step toward real leaves.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from ...core.stand.flakes import FLAKE
from ...core.stand.wind import PoolMotion
from ..blender.nodes import Graph, Group, Node, Value, geometry_group, group
from ..plant import foliage, seasons, skeletons
from ..wind import leaves, posing
from .pool import LINKS, Written
from .viewing import Visibility

_NUMBER = "variant"
STEPS = 6  # in which a crown's shoots change from flakes to leaves
_FADING = 0.5  # of the near distance, over which they do
_CROWN = 0.6  # of a plant's height, from which up its distance counts
_DISTANT = 8  # shoots, for which one stands in the distance
_FOLIAGE = {"Clock": "Vector", "Angle": "Float", "Streaming": "Float", "Pendent": "Bool"}
_SHAPES = ("Flakes", "Leaves", "Coarse")
_IN_GROUP = 6  # prototypes. Building a node group takes time as the square of its size.


class Pose(NamedTuple):
    links: Value | None  # the posed skeleton; empty in a calm
    along: Value | None


def nearer(graph: Graph, view: Visibility, near: Value, poses: int) -> Value:
    """What to add to a pose's variant, for the share of real leaves that an instance shows."""
    height, level = graph.named("height", "FLOAT"), graph.separate(view.eye - graph.position())[2]
    nearest = graph.math("MINIMUM", graph.math("MAXIMUM", level, _CROWN * height), height)
    distance = graph.vector_math(
        "DISTANCE", view.eye, graph.position() + graph.combine(0, 0, nearest)
    )
    # Each takes its steps at distances of its own, so that no front runs through the stand.
    steps = ((1 + _FADING) * near - distance) * ((STEPS - 1) / _FADING) / near
    steps = graph.math("FLOOR", steps + graph.separate(graph.random(9))[0]) + (distance < near)
    steps = graph.math("MINIMUM", graph.math("MAXIMUM", steps, 0), STEPS)
    return (steps * poses + 1) * (steps > 0.5)


def new_groups(written: Written, motion: PoolMotion, poses: int) -> Iterator[Any]:
    """Node groups that each give the variants of a few prototypes."""
    inputs = {"Season": "Float", "Changed": "Bool", "Seconds": "Float"} | _shared_inputs(poses)
    numbers = range(len(written.prototypes))
    for first in numbers[::_IN_GROUP]:
        build = partial(_prototypes, written, motion, poses, numbers[first : first + _IN_GROUP])
        yield geometry_group("PlantSim Stand Prototypes", inputs, build)


def library(
    graph: Graph,
    groups: Sequence[Any],
    motion: PoolMotion,
    poses: Sequence[Pose],
    season: Value,
    grown: Value,
    thinned: Value,
) -> Value:
    seconds = posing.seconds(graph, motion.skeletons[0].bake.period) if motion.skeletons else None
    given = season, abs(season - grown) > 1e-4, seconds, thinned, *chain(*poses)
    return in_order(graph, [graph.call(each, *given) for each in groups])


def _shared_inputs(poses: int) -> dict[str, str]:
    inputs = {"Thinned": "Bool"}
    for pose in range(poses):
        inputs |= {f"Posed {pose}": "Geometry", f"Along {pose}": "Vector"}
    return inputs


def _prototypes(
    written: Written, motion: PoolMotion, poses: int, numbers: range, graph: Graph, given: Node
) -> Value:
    inputs = dict.fromkeys(("Light", "Full", "Distant"), "Object")
    inputs |= {"Number": "Int", "Count": "Int"}
    inputs |= {"Has Leaves": "Bool", "Changed": "Bool", "Season": "Float"} | _FOLIAGE
    inputs |= {f"{name}{year}": "Collection" for name in _SHAPES for year in ("", " Year")}
    inputs |= _shared_inputs(poses)
    in_poses = Group(f"PlantSim Pool Plant in {poses}", inputs, partial(_prototype, poses))
    has_leaves, count = any(each.leaves for each in written.prototypes), len(written.prototypes)
    thinned, *posed = (given[name] for name in _shared_inputs(poses))
    variants = []
    for number in numbers:
        each = written.prototypes[number]
        flutter: tuple[object, ...] = (None,) * 4
        if motion.skeletons:
            _, frequency, angle, streaming, _, pendent = motion.skeletons[0].members[number].flutter
            flutter = given["Seconds"] * tuple(math.tau * frequency), angle, streaming, pendent
        shapes = [
            part
            for own in (each.flakes, each.leaves, each.coarse)
            for part in (own, own and own.get(seasons.YEAR))
        ]
        settings = number, count, has_leaves, each.coarse and given["Changed"], given["Season"]
        shared = [thinned] if each.is_still else [thinned, *posed]
        variants.append(graph.call(in_poses, *each[:3], *settings, *flutter, *shapes, *shared))
    return graph.joined(*variants)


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
    changed, first, count = given["Changed"], given["Number"], given["Count"]
    flakes, leaves, coarse = (
        graph.switch(
            changed,
            foliage.library_of(graph, given[name]),
            graph.call(
                seasons.in_season, foliage.library_of(graph, given[f"{name} Year"]), given["Season"]
            ),
        )
        for name in _SHAPES
    )
    light, distant = (
        graph.switch(changed * shown, mesh, graph.call(_reflaked, mesh, full, coarse, every))
        for mesh, every, shown in ((light, 1, 1), (distant, _DISTANT, given["Thinned"]))
    )
    variants, in_viewport = (
        [graph.call(numbered, distant, first + count * poses)],
        graph.node("GeometryNodeIsViewport")[0],
    )
    for pose in range(poses):
        posed, number = given[f"Posed {pose}"], first + count * pose
        own = full, flakes, leaves, posed, given[f"Along {pose}"], number, count, count * poses
        rendered = graph.call(_rendered, *own, *(given[name] for name in ("Has Leaves", *_FOLIAGE)))
        variants.append(
            graph.switch(in_viewport, rendered, graph.call(_drawn, light, posed, number))
        )
    return graph.joined(*variants)


def _skinned(graph: Graph, mesh: Value, posed: Value, level: int) -> Value:
    carried = skeletons.carried(graph, posed, graph.named(LINKS[level], "INT"))
    return graph.node("GeometryNodeSetPosition", mesh, Position=carried)[0]


def _without_flakes(graph: Graph, mesh: Value) -> Value:
    is_flake = graph.named("organ_id", "INT") < FLAKE + 0.5
    return graph.node("GeometryNodeDeleteGeometry", mesh, is_flake, domain="FACE")[0]


def _realized(graph: Graph, flakes: Value) -> Value:
    tinted = graph.named("colour", "FLOAT_COLOR") * graph.named("tint", "FLOAT_COLOR")
    mesh = graph.node("GeometryNodeRealizeInstances", flakes)[0]
    return graph.node(
        "GeometryNodeStoreNamedAttribute",
        mesh,
        data_type="FLOAT_COLOR",
        Name="colour",
        Value=tinted,
    )[0]


def _shoots(graph: Graph, shoots: Value, low: Any, high: Any) -> Value:
    """Those whose own draw lies between two shares."""
    draw = graph.separate(graph.random(3, graph.index()))[0]
    return graph.node(
        "GeometryNodeDeleteGeometry", shoots, (draw < low) + (draw > high), domain="INSTANCE"
    )[0]


@group("Flaked Anew", Mesh="Geometry", Full="Geometry", Flakes="Geometry", Every="Float")
def _reflaked(graph: Graph, given: Node) -> Value:
    """The mesh with other flakes, on one in `Every` of the full mesh's anchors."""
    flakes = foliage.instances(graph, foliage.anchors_of(graph, given["Full"]), given["Flakes"])
    flakes = graph.node(
        "GeometryNodeScaleInstances",
        _shoots(graph, flakes, 0, 1 / given["Every"]),
        Scale=given["Every"] ** 0.5,
    )[0]
    flakes = _realized(graph, flakes)
    for name in seasons.ATTRIBUTES:  # Each pose would copy them.
        flakes = graph.node("GeometryNodeRemoveAttribute", flakes, Name=name)[0]
    return graph.joined(_without_flakes(graph, given["Mesh"]), flakes)


@group("Drawn Pose", Light="Geometry", Posed="Geometry", Number="Float")
def _drawn(graph: Graph, given: Node) -> Value:
    light, posed = given["Light"], given["Posed"]
    return graph.call(
        numbered,
        graph.switch(graph.count(posed), light, _skinned(graph, light, posed, 0)),
        given["Number"],
    )


@group(
    "Rendered Pose",
    Full="Geometry",
    Flakes="Geometry",
    Leaves="Geometry",
    Posed="Geometry",
    Along="Vector",
    Number="Float",
    Count="Float",
    Step="Float",
    Has_Leaves="Bool",
    Clock="Vector",
    Angle="Float",
    Streaming="Float",
    Pendent="Bool",
)
def _rendered(graph: Graph, given: Node) -> Value:
    posed = given["Posed"]
    air = graph.sampled(posed, graph.named(posing.AIR, "FLOAT"), graph.named(LINKS[1], "INT"))
    settings = (given[name] for name in ("Along", *_FOLIAGE))
    mesh = graph.call(leaves.flutter, _skinned(graph, given["Full"], posed, 1), air, *settings)
    mesh = graph.switch(graph.count(posed), given["Full"], mesh)

    # In a render, the anchors' shoots take the place of the viewport's few flakes.
    bare, anchors = _without_flakes(graph, mesh), foliage.anchors_of(graph, mesh)
    flakes, shoots = (
        foliage.instances(graph, anchors, given[name]) for name in ("Flakes", "Leaves")
    )
    count = graph.node("GeometryNodeAttributeDomainSize", flakes, component="INSTANCES")[0]

    def variant(foliage: list[Value], number: Value) -> Value:
        return graph.call(numbered, graph.switch(count, mesh, graph.joined(bare, *foliage)), number)

    far, near = variant([_realized(graph, flakes)], given["Number"]), []
    for step in range(1, STEPS + 1):
        mixed = [_shoots(graph, shoots, 0, step / STEPS), _shoots(graph, flakes, step / STEPS, 1)]
        near.append(variant(mixed, given["Number"] + given["Count"] + given["Step"] * step))
    return graph.switch(given["Has Leaves"], far, graph.joined(far, *near))
