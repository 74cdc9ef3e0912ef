"""The modifier that turns a stand's points into swaying instances."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import Any

import bpy

from ...core.stand.parameters import Display
from ...core.stand.wind import StandWind
from ..blender import stores, versions
from ..blender.nodes import Graph, Value, geometry_group
from ..materials.library import shaded
from ..wind.control import SPEED
from . import pool, swaying, viewing

_POOL = "plantsim_pool"
_THINNING = {"never": 0, "viewport": 1, "always": 2}
_SETTINGS = ("Thinning", "Near Distance", "Far Distance", "Show Shelter", "Gust Speed")
_INPUTS = {"Points": "NodeSocketGeometry", "Wind": "NodeSocketObject"} | dict.fromkeys(
    ("Speed", *_SETTINGS, *viewing.CAMERA_INPUTS), "NodeSocketFloat"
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


def new_group(wind: StandWind, speed: float, written: pool.Written) -> Any:
    tree = geometry_group("PlantSim Stand", _INPUTS, partial(_instances, wind, speed, written))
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


def attach(target: Any, tree: Any, wind: Any, display: Display) -> None:
    """Use `tree` in place of the object's earlier one, which goes with its pool if now unused."""
    modifier = of(target) or target.modifiers.new("Stand", "NODES")
    previous, modifier.node_group = modifier.node_group, tree
    versions.set_modifier_input(modifier, "Wind", wind)
    _copy(modifier, "Speed", wind, f'["{SPEED}"]', 0)
    for name, (path, fallback) in viewing.CAMERA_INPUTS.items():
        _copy(modifier, name, None, path, fallback)
    configure(target, display)
    if previous is not None and previous.users == 0:
        owner = previous[_POOL]
        bpy.data.node_groups.remove(previous)
        if owner is not None and stores.is_unused(owner):
            pool.remove(owner)


def configure(target: Any, display: Display) -> None:
    values = (
        _THINNING[display.thinning],
        display.near_distance,
        display.far_distance,
        display.show_shelter,
        display.gust_speed,
    )
    for name, value in zip(_SETTINGS, values, strict=True):
        versions.set_modifier_input(of(target), name, float(value))


def _copy(modifier: Any, name: str, source: Any, path: str, fallback: float) -> None:
    """Drive an input with a property of `source`, or of the scene if that is None."""
    target, driven = modifier.id_data, versions.modifier_input_path(modifier, name)
    drivers = (target.animation_data or target.animation_data_create()).drivers
    if earlier := drivers.find(driven):
        drivers.remove(earlier)
    curve = drivers.new(driven)
    curve.keyframe_points.clear()
    curve.driver.type = "SUM"
    variable = curve.driver.variables.new()
    if source is None:
        variable.type = "CONTEXT_PROP"
        variable.targets[0].context_property = "ACTIVE_SCENE"
    else:
        variable.targets[0].id = source
    variable.targets[0].data_path = path
    variable.targets[0].use_fallback_value, variable.targets[0].fallback_value = True, fallback


def _instances(
    baked: StandWind, baked_speed: float, written: pool.Written, graph: Graph, given: Any
) -> Value:
    in_viewport = graph.node("GeometryNodeIsViewport")[0]
    thinned = given["Thinning"] + in_viewport > 1.5
    view = viewing.view(graph, given)
    wind = swaying.heading(graph, given["Wind"])
    share, power = swaying.shelter(graph, wind), graph.named("drag_power", "FLOAT")

    prototypes, strengths = len(baked.pool.motions), len(baked.pool.strengths)
    prototype, exposure = graph.named("prototype", "INT"), share**power
    weaker = sum(exposure < (high + low) / 2 for high, low in pairwise(baked.pool.strengths))
    variant = prototype + weaker * prototypes
    if written.has_real_leaves:
        near = (view.distance < given["Near Distance"]) * (1 - in_viewport)
        variant += near * ((strengths + 1) * prototypes)
    far = (view.distance > given["Far Distance"]) * thinned
    variant = graph.mix(far, variant, prototype + strengths * prototypes)

    library = graph.node(
        "GeometryNodeCollectionInfo", written.variants, Separate_Children=True, Reset_Children=True
    )
    left_out = graph.named("made_real", "BOOLEAN") + graph.switch(thinned, 0.0, view.unseen)
    plants = graph.node(
        "GeometryNodeInstanceOnPoints",
        Points=given["Points"],
        Selection=left_out < 0.5,
        Instance=library[0],
        Pick_Instance=True,
        Instance_Index=variant + 0.5,
    )[0]
    lean = graph.combine(0, 0, 0)
    if baked.waves:
        speed = graph.math("MAXIMUM", given["Speed"], 0)
        drag = (share * (speed / baked_speed)) ** power
        lean = swaying.shear(graph, baked.waves, wind, drag, speed, given["Gust Speed"])
    matrix = swaying.transform(graph, lean)
    plants = graph.node("GeometryNodeSetInstanceTransform", plants, Transform=matrix)[0]
    return graph.switch(given["Show Shelter"], plants, _coloured(graph, plants, share))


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
