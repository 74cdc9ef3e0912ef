"""Nodes for foliage in wind: shoots flutter, stream and roll over, and leaves tear off."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.encode.wind.flutter import HALF_SPEED
from ...core.mesh.assemble import ANCHOR_ARM
from ...core.mesh.plant_mesh import Layer
from ..blender import meshes
from ..blender.nodes import Graph, Node, Value, group
from ..plant import plant_object, storage
from . import posing

_STREAMING_SPEED = 12.0  # m/s at which the wind draws a level shoot as hard as its twig holds it
_MOST_STREAMING, _HANGING = 4.0, 1.5  # in those units; what a hanging one adds, as a share
_ROLLING = (8.0, 22.0)  # m/s over which shoots roll over
UPTURNING = (8.0, 28.0)  # m/s over which single leaves do
TEARING = (12.0, 30.0)  # m/s at which the first leaves tear off, and the most
_FLIGHT, _SINKING = 2.5, 0.9  # s for which a torn leaf is followed, and m/s


@group(
    "Flutter",
    Mesh="Geometry",
    Air="Float",
    Along="Vector",
    Clock="Vector",
    Angle="Float",
    Streaming="Float",
    Pendent="Bool",
)
def flutter(graph: Graph, given: Node) -> Value:
    """Moves the anchors' arms, of which only the directions count. `Air` is a field."""
    role, air, before = graph.named("anchor", "INT"), given["Air"], graph.index() - 1
    is_second = graph.at(before, role) < 0
    arm = graph.position() - graph.at(before - is_second, graph.position())
    chance = graph.random(1)
    wave = graph.vector_math(
        "SINE", graph.vector_math("MULTIPLY_ADD", chance, 7 * math.tau, given["Clock"])
    )
    supple = graph.separate(chance)[0]

    # The first arm is drawn downwind. Some lift takes one that points upwind over the top.
    pull = air * air * (given["Streaming"] / _STREAMING_SPEED**2)
    hangs = graph.math("MINIMUM", graph.separate(arm)[2], 0) * (_HANGING / ANCHOR_ARM)
    drawn = pull * (supple + 0.5 - hangs)
    drawn /= 1 + drawn / _MOST_STREAMING
    ahead = (given["Along"] + graph.combine(0, 0, 0.15)) * ANCHOR_ARM * drawn
    # The second swings up and across to the other side, which turns the shoot over.
    rolling = graph.smoothstep(air, *_ROLLING, 0, graph.math("MINIMUM", given["Streaming"], 1) ** 2)
    over = graph.math("MINIMUM", rolling * supple * 1.5, 1)
    aside = arm * (-2 * over) + graph.combine(0, 0, over * (1 - over) * (3 * ANCHOR_ARM))
    stir = given["Angle"] * ANCHOR_ARM * air / (air + HALF_SPEED)
    size = stir * (1 + rolling * graph.mix(is_second, drawn, over))
    offset = graph.switch(is_second, ahead, aside)
    # A strand that hangs from its joint swings out as a whole.
    out = graph.math("ARCTANGENT", pull * _HANGING)
    axis = graph.cross(given["Along"], (0, 0, 1))
    swung = graph.node("ShaderNodeVectorRotate", arm, Axis=axis, Angle=out)[0] - arm
    offset = graph.switch(given["Pendent"], offset + wave * size, swung + wave * stir)
    moved = graph.node(
        "GeometryNodeSetPosition", given["Mesh"], abs(role), Offset=offset * (role < 0)
    )[0]
    return graph.switch(given["Angle"], given["Mesh"], moved)


def upturned(graph: Graph, air: Value, flutter_amount: Any) -> Value:
    """The share of leaves that show their pale sides, whichever way their shoots face."""
    return graph.smoothstep(air, *UPTURNING, 0, graph.math("MINIMUM", flutter_amount, 1))


@group(
    "Torn Leaves",
    Points="Geometry",
    Leaves="Geometry",
    Leaf="Int",
    Air="Float",
    Along="Vector",
    Period="Float",
)
def torn(graph: Graph, given: Node) -> Value:
    """From some of the points a leaf sets out again and again. `Leaf` and `Air` are fields."""
    start, hold, weight = graph.separate(graph.random(2))
    is_torn = hold < graph.smoothstep(given["Air"], *TEARING)
    points = graph.node("GeometryNodeSeparateGeometry", given["Points"], is_torn)[0]
    period = given["Period"]
    flight = period / graph.math("CEIL", period / _FLIGHT)
    share = graph.math("FRACT", posing.seconds(graph, period) / flight + start)
    age, spin = share * flight, graph.random(3) - 0.5
    travel = given["Air"] * (0.9 - weight / 2) * age * age / (age + 0.4)
    swirl = graph.vector_math("SINE", graph.random(4) * math.tau + spin * age * 9) * (age * 0.4)
    offset = (
        (given["Along"] + spin * 0.5) * travel
        + swirl
        - graph.combine(0, 0, age * weight * _SINKING)
    )
    leaves = graph.node(
        "GeometryNodeInstanceOnPoints",
        Points=graph.node("GeometryNodeSetPosition", points, Offset=offset)[0],
        Instance=given["Leaves"],
        Pick_Instance=True,
        Instance_Index=given["Leaf"],
        Rotation=spin * (age * 25 + 40),
        # The larger ones stand for sprigs.
        Scale=graph.smoothstep(share, 0.8, 1, 1 + weight**3 * 1.3, 0)
        * graph.smoothstep(share, 0, 0.05),
    )
    # Motion blur matches instances by id, so a leaf that comes or goes must not share another's.
    own = graph.node("FunctionNodeRandomValue", data_type="INT", Min=-(2**30), Max=-1)[0]
    return graph.node("GeometryNodeSetID", leaves[0], ID=own)[0]


def new_leaf(shapes: Any, plant: Any) -> Any:
    """An object: one leaf of the first shoot, in the colour of a plant's mesh. Or None."""
    shoot = min(shapes.objects if shapes else (), key=lambda each: str(each.name), default=None)
    if shoot is None or shoot.type != "MESH" or not shoot.data.polygons:
        return None
    mesh = storage.mesh_of(shoot.data)
    number = mesh.get("leaf", "POINT")
    kept, corners = number == max(number.max(), 1), np.diff(mesh.face_start)
    is_whole = np.isin(np.add.reduceat(kept[mesh.corners], mesh.face_start[:-1]) % corners, 0).all()
    if not (kept.any() and is_whole):
        return None
    mesh = mesh.part(kept)
    # It belongs to no organ any more.
    unlabelled = Layer("INT", "FACE", np.full(len(mesh.face_start) - 1, -1))
    layers = mesh.layers | {"organ_id": unlabelled, "organ_kind": unlabelled}
    if "colour" in layers and {"anchor", "colour"} <= set(plant.attributes.keys()):
        tints = meshes.read(plant, "colour")[np.flatnonzero(meshes.read(plant, "anchor"))]
        layers["colour"] = layers["colour"]._replace(values=mesh["colour"] * tints.mean(axis=0))
    mesh = replace(mesh, vertices=mesh.vertices - mesh.vertices.mean(axis=0), layers=layers)
    return bpy.data.objects.new(
        "Torn Leaf", plant_object.new_data("Torn Leaf", mesh, shoot.data.materials[:])
    )
