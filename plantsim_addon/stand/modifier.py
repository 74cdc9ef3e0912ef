"""The modifier that turns a stand's points into swaying instances."""

from __future__ import annotations

from functools import partial
from typing import Any

import bpy

from ...core.air.shelter import DIRECTIONS
from ...core.base.progress import Progress, Steps
from ...core.stand.parameters import Display
from ...core.stand.wind import StandWind
from ..blender import stores, versions
from ..blender.drivers import Source, drive, drivers_of, undrive
from ..blender.nodes import Graph, Value, geometry_group, groups_of
from ..materials.leaf import UPTURNED
from ..materials.library import shaded
from ..plant import frames, seasons
from ..wind import control, leaves, posing
from . import floor, gusts, pool, swaying, variants, viewing

_POOL = "plantsim_pool"
_PART = "plantsim_stand_part"  # on a group that only one stand's group uses
_BUILDING = Progress("Building nodes", 1)
_THINNING = {"never": 0, "viewport": 1, "always": 2}
_SETTINGS = ("Thinning", "Near Distance", "Far Distance", "Show Shelter")
_INPUTS = {"Points": "Geometry", "Wind": "Object"} | dict.fromkeys(
    ("Speed", "Season", "Grown In", *_SETTINGS, *viewing.CAMERA_INPUTS), "Float"
)
# From calm to the whole wind, with the share up to which each is used.
_SHELTER_COLOURS = (
    (0.35, (0.02, 0.04, 0.45)),
    (0.48, (0.03, 0.3, 0.7)),
    (0.61, (0.25, 0.6, 0.5)),
    (0.74, (0.8, 0.7, 0.1)),
    (0.87, (0.85, 0.3, 0.03)),
    (1.01, (0.65, 0.02, 0.02)),
)


def building_group(wind: StandWind, written: pool.Written) -> Steps[Any]:
    modules = [frames, viewing, *[floor] * bool(written.floor)]
    for module in modules + [posing, gusts, swaying, leaves] * (wind.waves is not None):
        for shared in groups_of(module):
            yield _BUILDING
            shared.tree()
    prototypes = []
    yield _BUILDING
    for each in variants.new_groups(written, wind.pool, swaying.pose_count(wind)):
        prototypes.append(each)
        yield _BUILDING
    leaf_group = swaying.new_leaf_group(wind, written)
    for each in filter(None, [*prototypes, leaf_group]):
        each[_PART], each.is_modifier = True, False
    yield _BUILDING
    build = partial(_instances, wind, written, prototypes, leaf_group)
    tree = geometry_group("PlantSim Stand", _INPUTS, build)
    for name in list(_INPUTS)[2:]:
        tree.interface.items_tree[name].hide_in_modifier = True
    tree[_POOL] = written.owner
    return tree


def of(target: Any) -> Any:
    for modifier in target.modifiers:
        if modifier.type == "NODES" and modifier.node_group and _POOL in modifier.node_group:
            return modifier
    return None


def pool_of(target: Any) -> Any:
    modifier = of(target)
    return modifier and modifier.node_group[_POOL]


def attach(target: Any, tree: Any, wind: Any, display: Display, season: float | None) -> None:
    """Use `tree` in place of the object's earlier one, which goes with its pool if now unused."""
    modifier = of(target) or target.modifiers.new("Stand", "NODES")
    is_seasonal = modifier.node_group and "Grown In" in modifier.node_group.interface.items_tree
    was = versions.modifier_input(modifier, "Grown In") if is_seasonal else -1.0
    # The drivers of the earlier tree may name inputs that this one lacks.
    own = modifier.path_from_id()
    undrive(
        target, *(each.data_path for each in drivers_of(target) if each.data_path.startswith(own))
    )
    previous, modifier.node_group = modifier.node_group, tree
    target.add_rest_position_attribute = True
    control.steer(modifier, wind)
    for name, (path, fallback) in viewing.CAMERA_INPUTS.items():
        drive(
            target,
            versions.modifier_input_path(modifier, name),
            "value",
            value=Source(None, path, fallback),
        )
    configure(target, display)
    if season is not None:
        seasons.tie(modifier, season, was)
    if previous is not None and previous.users == 0:
        owner = previous[_POOL]
        used = {getattr(node, "node_tree", None) for node in previous.nodes}
        bpy.data.node_groups.remove(previous)
        bpy.data.batch_remove([each for each in used if each and _PART in each and not each.users])
        if owner is not None and stores.is_unused(owner):
            pool.remove(owner)


def configure(target: Any, display: Display) -> None:
    values = (
        _THINNING[display.thinning],
        display.near_distance,
        display.far_distance,
        display.show_shelter,
    )
    for name, value in zip(_SETTINGS, values, strict=True):
        versions.set_modifier_input(of(target), name, float(value))


def _instances(
    baked: StandWind,
    written: pool.Written,
    prototypes: list[Any],
    leaf_group: Any,
    graph: Graph,
    given: Any,
) -> Value:
    frame = frames.frame_of(graph, given["Points"])
    # With an id, a plant stays itself for motion blur while thinning drops others.
    points = graph.node("GeometryNodeSetID", frame.entered(given["Points"]))[0]
    in_viewport = graph.node("GeometryNodeIsViewport")[0]
    thinned = given["Thinning"] + in_viewport > 1.5
    view, wind = viewing.view(graph, given, frame, thinned), posing.blowing(graph, given, frame)
    trees = points = graph.stored(points, floor.SHARE, graph.call(swaying.shelter, wind.along))
    for direction in range(DIRECTIONS):  # Instances would each get a copy.
        points = graph.node("GeometryNodeRemoveAttribute", points, Name=f"shelter_{direction}")[0]
    if written.floor:
        cover = floor.cover(graph, written.floor, baked, view.eye, given["Season"])
        points = graph.joined(points, cover)
    share, is_far = (
        graph.named(floor.SHARE, "FLOAT"),
        (view.distance > given["Far Distance"]) * thinned,
    )
    poses, variant, gust = swaying.swaying(graph, baked, written, trees, wind, share, is_far)
    if any(each.leaves for each in written.prototypes):
        variant += variants.nearer(graph, view, given["Near Distance"], len(poses)) * (
            1 - in_viewport
        )
    variant = graph.mix(is_far, variant, len(poses)) * len(written.prototypes)

    is_drawn = graph.named("made_real", "BOOLEAN") + view.unseen < 0.5
    plants = graph.node(
        "GeometryNodeInstanceOnPoints",
        Points=graph.stored(points, "gust", gust, Selection=is_drawn),
        Selection=is_drawn,
        Instance=variants.library(
            graph, prototypes, baked.pool, poses, given["Season"], given["Grown In"], thinned
        ),
        Pick_Instance=True,
        Instance_Index=variant + graph.named("prototype", "INT") + 0.5,
    )[0]
    gust = graph.named("gust", "FLOAT_VECTOR")
    plants = graph.stored(plants, UPTURNED, graph.separate(gust)[2], "INSTANCE")
    matrix = graph.call(swaying.transform, gust * (1, 1, 0) + graph.named("tilt", "FLOAT_VECTOR"))
    plants = graph.node("GeometryNodeSetInstanceTransform", plants, Transform=matrix)[0]
    blown = swaying.with_torn_leaves(
        graph, plants, baked, leaf_group, trees, wind, share, view.distance
    )
    shown = graph.switch(given["Show Shelter"], blown, _coloured(graph, plants, share))
    if written.floor:
        shown = floor.with_sheet(graph, shown, written.floor, given["Season"])
    return frame.left(shown)


def _coloured(graph: Graph, plants: Value, share: Value) -> Value:
    """Materials, unlike an attribute, also show in the viewport's Solid mode."""
    classes = []
    for limit, colour in _SHELTER_COLOURS:
        split = graph.node("GeometryNodeSeparateGeometry", plants, share < limit, domain="INSTANCE")
        material = _flat(f"Wind under {min(limit, 1):.0%}", colour)
        classes.append(graph.node("GeometryNodeSetMaterial", split[0], Material=material)[0])
        plants = split[1]
    return graph.node("GeometryNodeJoinGeometry", classes)[0]


def _flat(name: str, colour: tuple[float, float, float]) -> Any:
    material: Any = bpy.data.materials.get(name)
    if material is None:
        material = shaded(name, lambda graph: graph.node("ShaderNodeBsdfDiffuse", colour)[0])
        material.diffuse_color = (*colour, 1)
    return material
