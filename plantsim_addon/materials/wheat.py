"""Wheat's blades, straw and ears. Their colour is in the vertices; these add grain and gloss.

On every wheat organ U runs across or around it and V from its base to its tip.
"""

from __future__ import annotations

import math

from ...core.base.parameters import Colour
from ...core.grow.wheat.parameters import BladeMaterial, EarMaterial, StrawMaterial
from ..blender.nodes import Graph, Value
from .leaf import upturned

_VEINS = 17  # across a blade
_TRANSMITTED = (1.9, 1.8, 0.7)  # Light that has passed through a leaf is yellower.
# What a full bloom adds to the colour of green tissue. Sheaths have the most.
_BLADE_WAX, _STRAW_WAX, _EAR_WAX = (0.06, 0.05, 0.09), (0.24, 0.22, 0.4), (0.16, 0.13, 0.16)
_CHAFF, _COLLAR = (0.24, 0.22, 0.13), (0.6, 0.62, 0.42)
_HALO, _LESION, _RUST = (0.3, 0.27, 0.04), (0.42, 0.3, 0.19), (0.5, 0.26, 0.03)


def blade(graph: Graph, material: BladeMaterial) -> Value:
    across = graph.separate(graph.uv())[0]
    veins = _ribs(graph, _VEINS)
    midrib = graph.smoothstep(abs(across - 0.5), 0.01, 0.05, 1, 0)
    colour = graph.vertex_colour() * (_streaks(graph, 22) * (veins * 0.16 + midrib * 0.35 + 0.9))
    colour = _diseased(graph, _waxed(graph, colour, material.bloom, _BLADE_WAX), material)
    if material.bloom:  # A collar stands out white.
        white = _above_crown(graph) * material.bloom**0.5
        at_collar = graph.smoothstep(graph.separate(graph.uv())[1], 0.012, 0.04, 1, 0)
        colour = graph.mix(at_collar * white, colour, _COLLAR)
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
    colour = graph.vertex_colour() * (_streaks(graph, 14) * (ribs * 0.12 + 0.94))
    if material.bloom:
        waxed = _waxed(graph, colour, material.bloom, _STRAW_WAX)
        colour = graph.mix(_above_crown(graph), colour, waxed)
    return graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=colour,
        Roughness=0.42,
        Specular_IOR_Level=0.35,
        Normal=_relief(graph, ribs, 0.00003),
    )[0]


def ear(graph: Graph, material: EarMaterial) -> Value:
    nerves = _ribs(graph, 11)
    colour = _waxed(graph, graph.vertex_colour(), material.bloom, _EAR_WAX)
    if material.paleness:
        colour = graph.mix(
            0.75 * material.paleness,
            colour,
            graph.vector_math("MINIMUM", colour * 1.3 + _CHAFF, 0.88),
        )
    surface = graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=colour * ((nerves * 0.2 + 0.9) * _sheen(graph)),
        Roughness=0.52,
        Specular_IOR_Level=0.3,
        Normal=_relief(graph, nerves, 0.00006),
    )[0]
    if not material.paleness:
        return surface
    # Light that passes through thin husks fills the clefts between them.
    through = graph.node("ShaderNodeBsdfTranslucent", Color=colour)[0]
    return graph.node("ShaderNodeMixShader", 0.3 * material.paleness, surface, through)[0]


def _waxed(graph: Graph, colour: Value, bloom: float, wax: Colour) -> Value:
    """It rubs off in places, and goes as the tissue dies."""
    if not bloom:
        return colour
    red, green, _ = graph.separate(graph.vertex_colour())
    alive = graph.smoothstep(red / green, 0.7, 1.4, bloom, 0.15 * bloom)
    return colour + graph.smoothstep(_grain(graph, 2, 9), 0.25, 0.6, 0.6, 1) * alive * wax


def _above_crown(graph: Graph) -> Value:
    """From 0 to 1. The sheaths of a young plant have no wax yet."""
    height = graph.separate(graph.node("ShaderNodeTexCoord")["Object"])[2]
    return graph.smoothstep(height, 0.05, 0.2)


def _diseased(graph: Graph, colour: Value, material: BladeMaterial) -> Value:
    """Some blades are hit much harder than others, and the far half of each the most."""
    if not (material.leaf_spots or material.rust):
        return colour
    along = graph.separate(graph.uv())[1]
    draws = graph.node("ShaderNodeTexWhiteNoise", graph.combine(_organ(graph), 0, 0))["Color"]
    blotched, scorched, rusted = graph.separate(draws)
    if spots := material.leaf_spots:
        # A sick crop is also uneven in its green.
        colour = colour * graph.mix(rusted * rusted * spots**0.5, (0.9, 0.95, 1), (1.9, 1.45, 0.9))
        flecks = _grain(graph, 6, 55) + blotched * (0.1 * spots)
        colour = graph.mix(graph.smoothstep(flecks, 0.69, 0.76, 0, spots**0.5), colour, _HALO)
        # Veins hem a lesion in, so it is long. A yellow halo goes ahead of it.
        lesion = _grain(graph, 4.5, 7) + (blotched * blotched * 0.2 + along * 0.08) * spots
        tip = graph.smoothstep(along + scorched * (0.3 * spots), 0.92, 1.2, 0, 0.6 * spots**0.3)
        colour = graph.mix(graph.smoothstep(lesion + tip, 0.66, 0.77, 0, 0.8), colour, _HALO)
        colour = graph.mix(graph.smoothstep(lesion + tip, 0.75, 0.8), colour, _LESION)
    if material.rust:
        stripes = _grain(graph, 11, 2.5) + rusted * (0.24 * material.rust)
        pustules = graph.smoothstep(_grain(graph, 20, 170), 0.35, 0.55, 0.35, 1)
        colour = graph.mix(graph.smoothstep(stripes, 0.68, 0.74) * pustules, colour, _RUST)
    return colour


def _sheen(graph: Graph) -> Value:
    """Where a gust lays a field over, its blades and awns catch the light."""
    return upturned(graph) * 0.45 + 1


def _ribs(graph: Graph, count: int) -> Value:
    """`count` lengthwise ridges, from 0 to 1."""
    return graph.math("COSINE", graph.separate(graph.uv())[0] * (math.tau * count)) * 0.5 + 0.5


def _streaks(graph: Graph, count: int) -> Value:
    """Lengthwise unevenness about 1."""
    return _grain(graph, count, 4) * 0.6 + 0.7


def _grain(graph: Graph, wide: float, long: float) -> Value:
    """Noise of so many cells each way. `organ_id` makes it each organ's own, and steady in wind."""
    across, along, _ = graph.separate(graph.uv())
    own = graph.math("MODULO", _organ(graph), 97) * 3
    return graph.noise(graph.combine(across * wide, along * long, own), 1.0, 2.0)


def _organ(graph: Graph) -> Value:
    return graph.node("ShaderNodeAttribute", attribute_name="organ_id")[2]  # its one number


def _relief(graph: Graph, height: Value, metres: float) -> Value:
    return graph.node("ShaderNodeBump", Height=height, Distance=metres)[0]
