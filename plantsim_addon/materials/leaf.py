"""A thin leaf: waxy above, pale and matt below, veined, and glowing when lit from behind."""

from __future__ import annotations

import math

from ...core.foliage.parameters import LeafMaterial
from ..blender.nodes import Graph, Value

UPTURNED = "upturned"  # on instances: the share of leaves that a gust has turned over
_SILVERING = 3.0  # Upturned leaves catch the sun, and look so much paler than shaded undersides.
_VEIN_PAIRS = 7
# Light that has passed through a leaf is yellower than light that it reflects.
_TRANSMITTED = (1.55, 1.45, 0.5)


def leaf(graph: Graph, material: LeafMaterial) -> Value:
    geometry = graph.node("ShaderNodeNewGeometry")
    below = geometry["Backfacing"]
    colour = graph.vertex_colour()
    vein = _veins(graph, material.veins) if material.veins != "none" else 0.0
    upper = graph.mix(vein * 0.55, colour, colour * (1.7, 1.45, 1.2) + (0.035, 0.035, 0.01))
    pale = upper * 1.25 + (0.06, 0.065, 0.045)
    lower = graph.mix(material.underside, upper, pale)
    silvering = upturned(graph) * min(_SILVERING * material.underside, 1)
    surface = graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=graph.mix(silvering, graph.mix(below, upper, lower), pale),
        Roughness=graph.mix(below, 0.65 - 0.35 * material.leaf_gloss, 0.7),
        Specular_IOR_Level=graph.mix(below, 0.12 + 0.3 * material.leaf_gloss, 0.1),
    )
    # A green leaf passes about as much light as it reflects; a bright one cannot pass as much.
    dimming = 1 + graph.separate(colour)[0] * 3
    transmitted = colour * _TRANSMITTED * ((1 - vein * 0.5) * 2.4 * material.translucency / dimming)
    transmitted = graph.vector_math("MINIMUM", transmitted, 1 - upper)
    glow = graph.node("ShaderNodeBsdfTranslucent", Color=transmitted)
    return graph.node("ShaderNodeAddShader", surface[0], glow[0])[0]


def upturned(graph: Graph) -> Value:
    return graph.node("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=UPTURNED)[2]


def _veins(graph: Graph, pattern: str) -> Value:
    """1 on a vein and 0 between them."""
    u, along, _ = graph.separate(graph.uv())
    across = abs(u - 0.5) / 0.75
    if pattern == "palmate":
        # Each main vein is a midrib of its own, so turn the nearest onto the axis.
        fan = math.radians(45)
        angle = graph.math("PINGPONG", graph.math("ARCTAN2", across, along), fan / 2)
        reach = (across * across + along * along) ** 0.5
        across, along = reach * graph.math("SINE", angle), reach * graph.math("COSINE", angle)
    midrib = graph.smoothstep(across + along * 0.01, 0.008, 0.022, 1, 0)
    side_vein = graph.math("PINGPONG", (along - across * 0.9) * _VEIN_PAIRS, 0.5)
    return graph.math("MAXIMUM", midrib, graph.smoothstep(side_vein, 0.015, 0.075, 0.6, 0))
