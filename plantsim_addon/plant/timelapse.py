"""A keyframed age: nodes that take a tree back along its own growth.

The tree's mesh stays as it is, with dates on its vertices. A hidden object holds the wood and the
shoots that it has shed. Both are read as core/grow/yearly/past.py describes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy

from ..blender import meshes, versions
from ..blender.drivers import Source, drive
from ..blender.nodes import Graph, Node, Value, group, modifier_with
from . import foliage, skeletons
from .frames import REST, frame_of

if TYPE_CHECKING:
    from ...core.grow.yearly.past import Past, Timing

AGE = "age"  # the object's custom property
_PREFIX = "plantsim_age_"
_OWN_SWAY = 0.6  # of its age, from which a tree's limbs begin to sway as the grown one's do


def of(target: Any) -> Any:
    return modifier_with(target, _growth.name)


def is_younger(target: Any) -> bool:
    grown = of(target) and versions.modifier_input(of(target), "Grown")
    return bool(grown and target.get(AGE, grown) < grown - 1e-3)


def meshes_of(target: Any) -> list[Any]:
    shed = of(target) and versions.modifier_input(of(target), "Shed")
    return [shed.data] if shed else []


def detach(target: Any) -> None:
    if modifier := of(target):
        skeletons.detach(modifier)


def attach(target: Any, past: Past) -> None:
    """To a tree and its linked copies, in place of any earlier time-lapse."""
    from . import plant_object  # loads numba, which the sidebar must not

    _write(target.data, past.present)
    data = plant_object.new_data("Shed", past.shed, target.data.materials[:1])
    meshes.write(data, REST, "FLOAT_VECTOR", "POINT", past.shed.vertices)
    _write(data, past.shed_timing)
    shed = bpy.data.objects.new("Shed", data)
    inputs = {"Shed": shed, "Store": skeletons.new_store(shed), "Grown": past.age}
    inputs |= {"Age": past.age, "Heights": past.heights.tolist()}
    for copy in plant_object.users_of(target.data):
        copy[AGE] = float(copy[AGE]) if is_younger(copy) else past.age
        copy.id_properties_ui(AGE).update(
            min=0.0, max=past.age, default=past.age, description="Years since it was sown"
        )
        detach(copy)
        modifier = skeletons.attach(copy, "Growth", _growth, inputs)
        # It comes after the wind, and before the shoots are drawn.
        if leaves := foliage.modifier_of(copy):
            copy.modifiers.move(0, copy.modifiers.find(leaves.name) - 1)
        else:
            copy.modifiers.move(0, int("Wind" in copy.modifiers))
        path = versions.modifier_input_path(modifier, "Age")
        drive(copy, path, "age", age=Source(copy, f'["{AGE}"]', past.age))


def suspend(target: Any) -> None:
    """For a mesh that has no dates, such as a draft."""
    from . import plant_object

    for copy in plant_object.users_of(target.data):
        if modifier := of(copy):
            versions.set_modifier_input(modifier, "Vertices", 0)


def _write(data: Any, timing: Timing) -> None:
    for name, values in timing._asdict().items():
        kind = "FLOAT_VECTOR" if values.ndim > 1 else "INT"
        meshes.write(data, _PREFIX + name, kind, "POINT", values)


def _dated(graph: Graph, name: str) -> Value:
    return graph.named(_PREFIX + name, "FLOAT_VECTOR")


@group(
    "Growth",
    in_modifier=("Age",),
    Plant="Geometry",
    Age="Float",
    Grown="Float",
    Heights="Vector",
    Shed="Object",
    Store="Collection",
    Vertices="Int",
)
def _growth(graph: Graph, given: Node) -> Value:
    age, grown = graph.math("MAXIMUM", given["Age"], 1e-3), given["Grown"]
    swaying = graph.node("GeometryNodeSeparateComponents", given["Plant"])["Mesh"]
    frame, rest = frame_of(graph, swaying), graph.named("rest_position", "FLOAT_VECTOR")
    shed = graph.stored(
        frame.left(graph.geometry_of(given["Shed"])), "rest_position", graph.position()
    )
    mesh = graph.joined(shed, swaying)

    starts, arrives, first = graph.separate(_dated(graph, "birth"))
    ends, exponent, led_from = graph.separate(_dated(graph, "thickening"))
    withers, gone, led_to = graph.separate(_dated(graph, "end"))
    out = graph.node("ShaderNodeMapRange", age, starts, arrives)[0]
    lived = graph.node("ShaderNodeMapRange", age, arrives, ends)[0]
    shown = graph.smoothstep(out, 0, 1) * graph.smoothstep(age, withers, gone, 1, 0)
    thickness = (first + (1 - first) * lived**exponent) * shown
    offset = _dated(graph, "back") * (1 - out) + _dated(graph, "inward") * (1 - thickness)
    led = graph.node("ShaderNodeMapRange", age, led_from, led_to)[0]
    offset += _dated(graph, "farther") * (1 - led)
    offset = graph.node("FunctionNodeTransformDirection", offset, frame.applied)[0]

    # A young tree bends as the grown one does as a whole, and its shoots flutter as those do.
    travel, height = graph.position() - rest, graph.separate(graph.named(REST, "FLOAT_VECTOR"))[2]
    own, joint = (
        graph.sampled(swaying, travel, graph.named(_PREFIX + n, "INT")) for n in ("host", "pivot")
    )
    early, middle, full = graph.separate(given["Heights"])
    mean, level = (
        graph.node("GeometryNodeAttributeStatistic", swaying, None, value, data_type=kind)["Mean"]
        for value, kind in ((travel, "FLOAT_VECTOR"), ((height / full) ** 2, "FLOAT"))
    )
    power = graph.mix(
        age > grown / 4,
        graph.math("LOGARITHM", middle / early, 5),
        graph.math("LOGARITHM", full / middle, 4),
    )
    tall = middle * (age * 4 / grown) ** power
    bent = mean * (tall / full / level * graph.math("MINIMUM", height / tall, 1.3) ** 2)
    adult = graph.smoothstep(age / grown, _OWN_SWAY, 1)
    sway = bent * (1 - adult) + joint * adult + (own - joint)
    mesh = graph.node("GeometryNodeSetPosition", mesh, Position=rest + offset + sway)[0]

    mesh = graph.stored(mesh, "girth", graph.named("girth", "FLOAT") * thickness)
    mesh = graph.stored(mesh, "anchor_scale", graph.named("anchor_scale", "FLOAT") * shown)
    role = graph.named("anchor", "INT")
    # A shoot's three vertices go together, and a face only when nothing of it shows.
    mesh = graph.node("GeometryNodeDeleteGeometry", mesh, abs(role) * (shown < 1e-4))[0]
    is_nothing = graph.node("GeometryNodeFieldOnDomain", Value=shown, domain="POINT")[0] < 1e-6
    mesh = graph.node(
        "GeometryNodeDeleteGeometry", mesh, is_nothing, domain="FACE", mode="ONLY_FACE"
    )[0]
    is_young = (age < grown - 1e-4) * (given["Vertices"] > 0)
    return graph.switch(is_young, given["Plant"], mesh)
