"""The modifier that moves one plant in the wind: putting it on, and taking it off again."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from ...core.base.indices import rows_of
from ...core.encode.wind.baking import WindBake
from ...core.mesh.places import checked_ids
from ...core.plant.skeleton import Skeleton
from ..blender import meshes, versions
from ..blender.drivers import Source, drive
from ..blender.nodes import Graph, Node, Value, group, modifier_with
from ..materials.leaf import UPTURNED
from ..plant import foliage, plant_object, skeletons
from ..plant.frames import REST, frame_of
from . import contact, control, keys, leaves, posing

PHASE = (0.9, 0.6)  # rad for each metre along X and Y, which make copies sway differently
_ALIKE = 10  # degrees
_TORN = 1200  # leaves in the air, at most


def apply_wind(plant: Any, bake: WindBake, skeleton: Skeleton, wind: Any) -> None:
    """Give a plant and its linked copies this wind in place of any other."""
    clear_wind(plant)
    # An id that pruning has left unused takes the last node's row, whose check no vertex of it has.
    node = rows_of(skeleton.node_id, np.arange(skeleton.node_id.max() + 1))
    below, check = skeleton.node_id[skeleton.below], checked_ids(skeleton)[:, 2]
    link, contacts, lattice = bake.link_of_node, bake.contacts, None
    point = skeleton.node_id if contacts else link  # Contact poses every node.
    columns = skeletons.node_table(point[node], below[node], check[node], bake.freedom[node])
    if contacts:
        lattice = contact.new_lattice(contacts, skeleton, link)
        columns |= {k: v[node] for k, v in contact.node_columns(contacts, skeleton, link).items()}
    nodes = skeletons.new_table("Wind Nodes", columns)
    keyed, tour = posing.new_skeleton(bake)
    flutter = bake.flutter
    leaf = leaves.new_leaf(foliage.shapes_of(plant), plant.data) if flutter.tearing else None
    inputs = {
        "Skeleton": keyed,
        "Tour": tour,
        "Nodes": nodes,
        "Leaf": leaf,
        "Store": skeletons.new_store(keyed, tour, nodes, leaf, lattice),
        "First Knot": bake.first_knot,
        "Gust Ratio": bake.gust_ratio,
        "Period": bake.period,
        "Tones": (math.tau * flutter.frequency).tolist(),
        "Shoot Angle": flutter.angle,
        "Streaming": flutter.streaming,
        "Pendent": flutter.is_pendent,
        "Torn Leaves": round(_TORN * flutter.tearing) if leaf else 0,
        "Corner": meshes.read(plant.data, REST).max(axis=0).tolist(),
        "Grounded": bool((bake.freedom < 1).any()),
    }
    if contacts:
        inputs |= {"Lattice": lattice, "Stems": contacts.top.shape[1], "Height": contacts.height}
    for copy in plant_object.users_of(plant.data):
        modifier = skeletons.attach(copy, "Wind", _crop_wind if contacts else _wind, inputs)
        control.steer(modifier, wind)
        # A phase that followed a travelling plant would change its tempo. So it comes from the
        # place within its parent, and only if that is not animated.
        place = {axis: Source(copy, f"location[{k}]") for k, axis in enumerate("xy")}
        value = f"{PHASE[0]}*x+{PHASE[1]}*y if action<0 else 0"
        action = Source(copy, "animation_data.action.users", fallback=-1)
        drive(copy, versions.modifier_input_path(modifier, "Phase"), value, action=action, **place)
    keys.add_trembling(plant, bake.trembles, wind)


def clear_wind(plant: Any) -> None:
    """Remove all that any release added for wind, and nothing else."""
    for copy in plant_object.users_of(plant.data):
        detach(copy)
    keys.clear(plant)


def of(target: Any) -> Any:
    return modifier_with(target, _wind.name, _crop_wind.name)


def facing(target: Any) -> int:
    """Equal for copies that the wind meets from about the same side, and for those without it."""
    return round(control.own_direction(target, 0) / _ALIKE) % (360 // _ALIKE) if of(target) else 0


def detach(target: Any) -> None:
    """Take the wind from this object alone."""
    while modifier := of(target):
        skeletons.detach(modifier)


@group(
    "Wind",
    in_modifier=("Wind", "Speed", "Phase", "Torn Leaves"),
    Plant="Geometry",
    Wind="Object",
    Speed="Float",
    Phase="Float",
    Torn_Leaves="Int",
    Shoot_Angle="Float",
    Streaming="Float",
    Pendent="Bool",
    Skeleton="Object",
    Tour="Object",
    Nodes="Object",
    Leaf="Object",
    Store="Collection",
    First_Knot="Float",
    Gust_Ratio="Float",
    Period="Float",
    Tones="Vector",
    Grounded="Bool",
    Corner="Vector",
    Vertices="Int",
)
def _wind(graph: Graph, given: Node) -> Value:
    return _swaying(graph, given, in_contact=False)


def _swaying(graph: Graph, given: Node, *, in_contact: bool) -> Value:
    frame = frame_of(graph, given["Plant"], given["Corner"])
    along, speed = posing.blowing(graph, given, frame)
    skeleton, tour, nodes = (
        graph.geometry_of(given[name]) for name in ("Skeleton", "Tour", "Nodes")
    )
    clock = given["Tones"] * posing.seconds(graph, given["Period"])
    # Applying a location takes it from the object and gives it to the mesh.
    foot = graph.transformed((0, 0, 0), frame.applied)
    foot = graph.node("FunctionNodeTransformDirection", foot, frame.of_object())[0]
    phase = given["Phase"] + graph.dot(foot, (*PHASE, 0))
    settings = phase, given["First Knot"], given["Gust Ratio"], clock
    posed = graph.call(posing.pose, skeleton, tour, along, speed, 1, 1, *settings)
    mesh = frame.entered(given["Plant"])
    points = posed
    if in_contact:
        lattice = graph.geometry_of(given["Lattice"]), given["Stems"], given["Height"]
        points = graph.call(contact.held, posed, nodes, *lattice)
    mesh = graph.call(skeletons.skin, mesh, points, nodes, given["Vertices"], given["Grounded"])

    link = skeletons.followed(graph, nodes, "link" if in_contact else "point")
    air = graph.sampled(posed, graph.named(posing.AIR, "FLOAT"), link)
    shoots = (given[name] for name in ("Shoot Angle", "Streaming", "Pendent"))
    mesh = graph.call(leaves.flutter, mesh, air, along, clock, *shoots)
    # This fades in, so that a breeze need not pay for it.
    amount = given["Streaming"] * graph.smoothstep(speed, leaves.UPTURNING[0], leaves.TEARING[0])
    upturned = leaves.upturned(graph, air, amount)
    pale = graph.stored(mesh, UPTURNED, upturned, Selection=graph.named("anchor", "INT"))
    mesh = graph.switch(amount, mesh, pale)

    torn = graph.call(
        _torn, posed, given["Torn Leaves"], given["Leaf"], along, speed, given["Period"]
    )
    tears = (speed > leaves.TEARING[0]) * given["Torn Leaves"]
    moved = frame.left(graph.switch(tears, mesh, graph.joined(mesh, torn)))
    is_whole = graph.count(skeleton) * graph.count(tour) * graph.count(nodes) > 0
    return graph.switch(speed * is_whole, given["Plant"], moved)


_crop_wind = _wind._replace(
    name=f"{_wind.name} with Contact",
    inputs=_wind.inputs | {"Lattice": "Object", "Stems": "Int", "Height": "Float"},
    build=partial(_swaying, in_contact=True),
)


@group(
    "Torn from a Plant",
    Posed="Geometry",
    Count="Int",
    Leaf="Object",
    Along="Vector",
    Speed="Float",
    Period="Float",
)
def _torn(graph: Graph, given: Node) -> Value:
    """Leaves set out from random joints."""
    posed, airspeed = given["Posed"], graph.named("airspeed", "FLOAT")
    link = graph.separate(graph.random(5))[0] * graph.count(posed)
    joint = graph.transformed(
        graph.named("joint", "FLOAT_VECTOR"), graph.named(skeletons.POSE, "FLOAT4X4")
    )
    points = graph.node("GeometryNodePoints", given["Count"], graph.sampled(posed, joint, link))[0]
    points = graph.node("GeometryNodeSetID", points)[0]
    points = graph.stored(points, "airspeed", graph.sampled(posed, airspeed, link))
    leaf = graph.node("GeometryNodeObjectInfo", given["Leaf"], As_Instance=True)["Geometry"]
    air = airspeed * given["Speed"]
    return graph.call(leaves.torn, points, leaf, 0, air, given["Along"], given["Period"])
