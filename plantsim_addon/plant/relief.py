"""A modifier that, in renders, divides the bark near the camera so that its material can raise it.

Furrows need a vertex every few millimetres. Stored for a whole tree, those would be millions, and
each would have to follow the wind.
"""

from __future__ import annotations

from typing import Any

from ..blender import versions
from ..blender.nodes import Graph, Node, Value, group, modifier_with
from ..materials.bark import RELIEF

MOST_FACES = 300_000
_LEAST_GIRTH = 0.03  # m
_SHOWS, _WHOLE = 0.014, 0.022  # rad that the wood's radius spans, seen from the camera


def attach(plant: Any) -> None:
    """Give it to a plant that has bark, after its other modifiers."""
    if "girth" in plant.data.attributes and not modifier_with(plant, _relief.name):
        modifier = plant.modifiers.new("Bark Relief", "NODES")
        modifier.node_group, modifier.show_viewport = _relief.tree(), False
        versions.set_modifier_input(modifier, "Faces", MOST_FACES)


@group("Bark Relief", in_modifier=("Faces",), Plant="Geometry", Faces="Int")
def _relief(graph: Graph, given: Node) -> Value:
    parts = graph.node("GeometryNodeSeparateComponents", given["Plant"])
    camera = graph.node("GeometryNodeInputActiveCamera")[0]
    eye = graph.node("GeometryNodeObjectInfo", camera, transform_space="RELATIVE")["Location"]
    girth = graph.named("girth", "FLOAT")
    span = girth / graph.vector_math("DISTANCE", graph.position(), eye) * (girth > _LEAST_GIRTH)
    is_bark = graph.node("GeometryNodeInputMaterialIndex")[0] < 0.5
    is_near = (span > _SHOWS) * is_bark
    split = graph.node("GeometryNodeSeparateGeometry", parts["Mesh"], is_near, domain="FACE")
    faces = graph.node("GeometryNodeAttributeDomainSize", split[0])["Face Count"]

    # The rim stays as it is, so that no gap opens between it and the coarse bark.
    is_rim = graph.node("GeometryNodeInputMeshEdgeNeighbors")[0] < 1.5
    on_rim = graph.node("GeometryNodeFieldOnDomain", is_rim, domain="EDGE")[0] > 0
    raised = graph.smoothstep(span, _SHOWS, _WHOLE) * (1 - on_rim)
    widest = graph.node("GeometryNodeAttributeStatistic", split[0], None, span)["Max"]
    level = graph.math(
        "MINIMUM",
        graph.math("LOGARITHM", given["Faces"] / faces, 4),
        graph.math("MINIMUM", graph.math("LOGARITHM", widest / _SHOWS, 2) + 1.5, 4),
    )
    near = graph.stored(split[0], RELIEF, raised)
    fine = graph.node(
        "GeometryNodeSubdivisionSurface", near, graph.math("FLOOR", level), is_rim, on_rim
    )
    whole = graph.joined(parts["Instances"], fine[0], split[1])
    return graph.switch(faces * (level > 1), given["Plant"], whole)
