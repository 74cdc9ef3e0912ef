"""Burnt and wet plants: times on their vertices, and one modifier that turns them into a look.

Shaders cannot read the scene's time, so the modifier works out each frame's char, glow and wetness
and stores them for copies of the plant's materials. The originals are never touched.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.base.arrays import Flags, Floats, floats, ints
from ...core.motion.effects import fire_visuals
from ...core.motion.effects.fire import Fire
from ...core.motion.effects.rain import Rain
from ...core.plant.organs import OrganKind
from ..blender import meshes
from ..blender.curves import keyed
from ..blender.nodes import Graph, Value
from ..materials.weathered import STATE, weathered
from ..plant import foliage
from . import flames, sprites

_SCORCHING = 0.9  # s for which a part browns before it catches
_EMBERS = (5.0, 0.5)  # s in which the glow of wood, and of a leaf, fades by two thirds


class PlacedPiece(NamedTuple):
    object: Any
    place: Floats  # (vertices,) in the world's nodes


def show(
    bodies: Sequence[PlacedPiece],
    collection: Any,
    fire: Fire | None,
    rain: Rain | None,
    first_frame: int,
) -> None:
    """Give the bodies, which must be the bake's own, the look of what happened to them."""
    fire = fire if fire and fire.blazes else None
    rain = rain if rain and any(rain.open_wetness) else None
    changed, alight = [], []
    for body, place in bodies:
        burns = False
        if fire:
            leafy = _leafy(body.data)
            marks = fire_visuals.marks(fire, place, leafy)
            burns = bool((marks.lit < fire_visuals.NEVER).any())
            if burns or rain:
                _mark(body.data, marks, leafy, first_frame, fire.fps)
            if burns:
                alight.append((body, fire_visuals.flames(fire, marks, leafy)))
        if rain:
            meshes.write(body.data, "wetness", "FLOAT", "POINT", rain.reach[ints(np.ceil(place))])
        if burns or rain:
            changed.append(body)
    if not changed:
        return

    copies = {material: weathered(material) for material in _materials(changed)}

    def weather(graph: Graph, plant: Value) -> Value:
        plant = _weathered(graph, plant, fire, rain, first_frame)
        for old, new in copies.items():
            plant = graph.node("GeometryNodeReplaceMaterial", plant, Old=old, New=new)[0]
        return plant

    group = sprites.group_of("Weathering", weather)
    for body in changed:
        body.modifiers.new("Weathering", "NODES").node_group = group
        for slot in body.material_slots:
            if slot.link == "OBJECT" and slot.material:  # Nodes see only the mesh's own.
                slot.material = copies[slot.material]
    if fire:
        flames.show(fire, alight, collection, first_frame)


def _leafy(data: Any) -> Flags:
    """(vertices,) of leaves, real or instanced."""
    leafy = np.zeros(len(data.vertices), bool)
    if "anchor" in data.attributes:
        leafy |= meshes.read(data, "anchor") != 0
    if "organ_kind" in data.attributes and data.polygons:
        is_leaf = meshes.read(data, "organ_kind") == OrganKind.LEAF
        if is_leaf.any():
            corners, face = meshes.triangles(data)
            leafy[corners[is_leaf[face]]] = True
    return leafy


def _mark(
    data: Any, marks: fire_visuals.VertexBurn, leafy: Flags, first_frame: int, fps: float
) -> None:
    for name, values in (
        ("fire_lit", first_frame + fps * marks.lit),
        ("fire_out", first_frame + fps * marks.out),
        ("fire_frames", fps * marks.lasts),
        ("fire_depth", marks.depth),
        ("fire_leaf", leafy),
    ):
        meshes.write(data, name, "FLOAT", "POINT", values)


def _materials(bodies: Sequence[Any]) -> list[Any]:
    shoots = [foliage.shapes_of(body) for body in bodies]
    wearers = [*bodies, *(shoot for shapes in shoots if shapes for shoot in shapes.objects)]
    worn = (slot.material for each in wearers for slot in each.material_slots)
    return list(dict.fromkeys(filter(None, worn)))


def _weathered(
    graph: Graph, plant: Value, fire: Fire | None, rain: Rain | None, first_frame: int
) -> Value:
    # Storing on the points of a whole geometry would reach into the shoots that it instances.
    parts = graph.node("GeometryNodeSeparateComponents", plant)
    mesh, shoots = parts["Mesh"], parts["Instances"]
    wet: Any = 0.0
    if rain:
        soaked = keyed(graph, "Wetness", first_frame, floats(rain.open_wetness))
        wet = 1 - (1 - soaked) ** graph.named("wetness", "FLOAT")
    state = graph.combine(0.0, 0.0, wet)
    if fire:
        char, glow, eaten = _burning(graph, fire, wet)
        state = graph.combine(char, glow, wet * (1 - glow))
        left = graph.smoothstep(eaten, 0.15, 1.0, 1, 0) ** 0.7
        gone = eaten > 0.98
        shoots = graph.node("GeometryNodeDeleteGeometry", shoots, gone, domain="INSTANCE")[0]
        shrivelled = graph.combine(left, left * left, left)
        shoots = graph.node("GeometryNodeScaleInstances", shoots, Scale=shrivelled)[0]
        # Real leaves crumble. Their vertices stay, since flames stand on vertices by number.
        crumbles = graph.node("FunctionNodeRandomValue", Min=0.45, Max=0.98)[0]
        mesh = graph.node("GeometryNodeDeleteGeometry", mesh, eaten > crumbles, mode="EDGE_FACE")[0]
    mesh = graph.stored(mesh, STATE, state, "POINT")
    shoots = graph.stored(shoots, STATE, state, "INSTANCE")
    present = [socket.name for socket in parts.node.outputs if socket.enabled]
    others = [parts[name] for name in present if name not in ("Mesh", "Instances")]
    return graph.node("GeometryNodeJoinGeometry", [shoots, mesh, *others])[0]


def _burning(graph: Graph, fire: Fire, wet: Any) -> tuple[Value, Value, Value]:
    """Char and glow from 0 to 1, and the share of a leaf that has burnt away."""
    speed = fire.parameters.fire_speed
    lit, out, lasts, depth, leaf = (
        graph.named(f"fire_{name}", "FLOAT") for name in ("lit", "out", "frames", "depth", "leaf")
    )
    cooling = graph.math("MAXIMUM", sprites.seconds(graph, out, fire.fps), 0.0)
    burning = sprites.seconds(graph, lit, fire.fps) - cooling
    age = burning * speed
    char = graph.smoothstep(age, -_SCORCHING, 0.0, 0, 0.5) + graph.smoothstep(age, 0, 1.2, 0, 0.5)
    fading = cooling * (speed + wet * 4.0) / graph.mix(leaf, *_EMBERS)
    glow = graph.smoothstep(age, 0.0, graph.mix(leaf, 2.0, 0.5)) * graph.math("EXPONENT", -fading)
    return char * depth, glow * depth, leaf * burning * fire.fps / lasts
