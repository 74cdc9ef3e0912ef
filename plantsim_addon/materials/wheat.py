"""Wheat's blades, straw and ears. Their colour is in the vertices; these add grain and gloss.

On every wheat organ U runs across or around it and V from its base to its tip.
"""

from __future__ import annotations

import math

from ...core.grow.wheat.parameters import BladeMaterial, EarMaterial, StrawMaterial
from ..blender.nodes import Graph, Value
from .leaf import upturned

_VEINS = 17  # across a blade
_TRANSMITTED = (1.9, 1.8, 0.7)  # Light that has passed through a leaf is yellower.


def blade(graph: Graph, material: BladeMaterial) -> Value:
    across = graph.separate(graph.uv())[0]
    veins = _ribs(graph, _VEINS)
    midrib = graph.smoothstep(abs(across - 0.5), 0.01, 0.05, 1, 0)
    colour = graph.vertex_colour() * (_streaks(graph, 22) * (veins * 0.16 + midrib * 0.35 + 0.9))
    relief = _relief(graph, veins - midrib * 2, 0.00004)
    surface = graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=colour * (_sheen(graph) + 0.6 * material.translucency),
        Roughness=0.46,
        Specular_IOR_Level=0.45,
        Normal=relief,
    )
    through = graph.node("ShaderNodeBsdfTranslucent", Color=colour * _TRANSMITTED)
    return graph.node("ShaderNodeMixShader", material.translucency, surface[0], through[0])[0]


def straw(graph: Graph, material: StrawMaterial) -> Value:
    ribs = _ribs(graph, 20)
    return graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=graph.vertex_colour() * (_streaks(graph, 14) * (ribs * 0.12 + 0.94)),
        Roughness=0.42,
        Specular_IOR_Level=0.35,
        Normal=_relief(graph, ribs, 0.00003),
    )[0]


def ear(graph: Graph, material: EarMaterial) -> Value:
    nerves = _ribs(graph, 11)
    return graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=graph.vertex_colour() * ((nerves * 0.2 + 0.9) * _sheen(graph)),
        Roughness=0.52,
        Specular_IOR_Level=0.3,
        Normal=_relief(graph, nerves, 0.00006),
    )[0]


def _sheen(graph: Graph) -> Value:
    """Where a gust lays a field over, its blades and awns catch the light."""
    return upturned(graph) * 0.45 + 1


def _ribs(graph: Graph, count: int) -> Value:
    """`count` lengthwise ridges, from 0 to 1."""
    return graph.math("COSINE", graph.separate(graph.uv())[0] * (math.tau * count)) * 0.5 + 0.5


def _streaks(graph: Graph, count: int) -> Value:
    """Lengthwise unevenness about 1. `organ_id` makes it each organ's own, and steady in wind."""
    across, along, _ = graph.separate(graph.uv())
    organ = graph.node("ShaderNodeAttribute", attribute_name="organ_id")[2]  # its one number
    where = graph.combine(across * count, along * 4, graph.math("MODULO", organ, 97) * 3)
    return graph.noise(where, 1.0, 2.0) * 0.6 + 0.7


def _relief(graph: Graph, height: Value, metres: float) -> Value:
    return graph.node("ShaderNodeBump", Height=height, Distance=metres)[0]
