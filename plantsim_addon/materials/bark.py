"""Bark, as solid textures.

A texture on UVs has a seam down every branch and around every fork, and one in object space
neither follows the limbs nor stays on them in wind. So patterns are laid out in the mesh's `grain`,
coordinates in which every branch is straight, with Z along it. Its `girth` gives the bark's age.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...core.mesh.parameters import BarkMaterial
from ..blender.nodes import Graph, Value

_LICHEN = (0.25, 0.265, 0.2)
_MOSS = (0.045, 0.07, 0.015)
_TWIG_RELIEF = 0.0015  # m
_WAX = (0.42, 0.48, 0.36)


class _Inputs(NamedTuple):
    """What every pattern starts from."""

    graph: Graph
    grain: Value  # in pattern sizes
    age: Value  # 0 for young bark, 1 for old
    rough: Value  # fine noise around 0.5


class _Pattern(NamedTuple):
    height: Value  # in furrow depths
    furrow: Value  # 1 where the furrow colour shows
    shade: Value  # multiplies the surface's colour
    roughness: float = 0.85
    wax: Value | None = None


class BarkSurface(NamedTuple):
    colour: Value
    height: Value  # m
    roughness: float


def bark(graph: Graph, material: BarkMaterial) -> Value:
    grain = graph.node("ShaderNodeAttribute", attribute_name="grain")["Vector"]
    girth = graph.node("ShaderNodeAttribute", attribute_name="girth")["Fac"]
    look = bark_look(graph, material, grain, girth)
    seen = graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=look.colour * graph.vertex_colour(),
        Roughness=look.roughness,
        Specular_IOR_Level=1.0 - look.roughness,
        Normal=graph.node("ShaderNodeBump", Height=look.height, Distance=1.0)[0],
    )
    # The mean colour is enough for indirect light, and Cycles skips the unused side.
    mean = graph.mix(0.3, material.bark_colour, material.bark_furrow_colour)
    bounced = graph.node("ShaderNodeBsdfDiffuse", Color=mean)
    is_bounce = graph.node("ShaderNodeLightPath")["Is Diffuse Ray"]
    return graph.node("ShaderNodeMixShader", is_bounce, seen[0], bounced[0])[0]


def bark_look(graph: Graph, material: BarkMaterial, grain: Value, girth: Value) -> BarkSurface:
    mature = material.bark_mature_radius
    weather = graph.noise(grain * (1.0, 1.0, 0.45), 5.0, 3.0, Roughness=0.65)
    # Relief takes a cheaper noise than colour, because the bump node computes it three times.
    uneven = girth * (graph.noise(grain * (1.0, 1.0, 0.4), 9.0, 0.0) + 0.5)
    age = graph.smoothstep(uneven, 0.4 * mature, 1.1 * mature)
    twig = graph.smoothstep(uneven, 0.003 + 0.06 * mature, 0.004 + 0.22 * mature, 1, 0)

    scaled = grain / material.bark_size
    rough = graph.noise(grain * (1.0, 1.0, 0.5), 70.0, 2.0, Roughness=0.7)
    pattern = _PATTERNS[material.bark_pattern](_Inputs(graph, scaled, age, rough))

    colour = graph.mix(age, material.bark_limb_colour, material.bark_colour) * pattern.shade
    if pattern.wax is not None:
        colour = graph.mix(pattern.wax, colour, _WAX)
    if material.bark_lichen > 0:
        crust = weather + rough * 0.6 + age * 0.05 + material.bark_lichen * 0.25
        colour = graph.mix(graph.smoothstep(crust, 0.98, 1.06, 0, 0.7), colour, _LICHEN)
    colour = graph.mix(pattern.furrow, colour, material.bark_furrow_colour)
    if material.bark_lichen > 0:
        damp = weather * (2.6 * material.bark_lichen**0.5) - graph.separate(grain)[2] * 0.6
        moss = graph.smoothstep(damp + rough * 0.6, 0.7, 1.2, 0, 0.8) * age
        colour = graph.mix(moss, colour, _MOSS)
    colour = graph.mix(
        twig, colour, graph.smoothstep(rough, 0.3, 0.7, 0.6, 1.4) * material.bark_twig_colour
    )
    mottling = graph.mix(
        graph.smoothstep(weather, 0.25, 0.75), (0.8, 0.76, 0.72), (1.1, 1.12, 1.12)
    )
    height = graph.mix(twig, pattern.height * material.bark_depth, rough * _TWIG_RELIEF)
    return BarkSurface(colour * mottling, height, pattern.roughness)


def _stretched(wood: _Inputs, around: float, along: float) -> Value:
    """The grain, with this many features to a pattern size each way."""
    return wood.grain * (around, around, along)


def _warped(wood: _Inputs, along: float, amount: float) -> Value:
    where = _stretched(wood, 1.0, along)
    noise = wood.graph.node(
        "ShaderNodeTexNoise",
        Vector=_stretched(wood, 0.8, 0.5),
        Scale=1.0,
        Detail=2.0,
        Roughness=0.6,
    )
    return where + (noise["Color"] - 0.5) * amount


def _cells(wood: _Inputs, where: Value, feature: str, output: str) -> Value:
    return wood.graph.node("ShaderNodeTexVoronoi", Vector=where, Scale=1.0, feature=feature)[output]


def _cracks(wood: _Inputs, around: float, along: float, width: float) -> Value:
    """0 along the winding lines where a noise crosses its mean, and 1 away from them."""
    noise = wood.graph.noise(_stretched(wood, around, along), 1.0, 1.5)
    return wood.graph.smoothstep(abs(noise - 0.5), -0.2 * width, width)


def _furrowed(wood: _Inputs) -> _Pattern:
    """Long ridges that split and rejoin, broken into blocks by cross cracks."""
    graph = wood.graph
    edge = _cells(wood, _warped(wood, 0.13, 0.55), "DISTANCE_TO_EDGE", "Distance")
    ridge = graph.smoothstep(edge + (wood.rough - 0.5) * 0.14, -0.08, wood.age * 0.2 + 0.08)
    relief = ridge * (_cracks(wood, 0.55, 0.75, 0.04) * 0.2 + 0.8)
    depth = wood.age * 0.88 + 0.12
    furrow = graph.smoothstep(relief, 0.1, 0.95, 1, 0) * (wood.age * 0.65 + 0.35)
    return _Pattern((relief + wood.rough * 0.45) * depth, furrow, wood.rough * 1.5 + 0.4)


def _plated(wood: _Inputs) -> _Pattern:
    """Flat plates between deep fissures, flaking in layers; young bark has only the flakes."""
    graph = wood.graph
    where = _warped(wood, 0.27, 0.5)
    edge = _cells(wood, where, "DISTANCE_TO_EDGE", "Distance")
    plate = graph.smoothstep(edge + (wood.rough - 0.5) * 0.2, -0.03, 0.13)
    flake = graph.separate(_cells(wood, where * (3.3, 3.3, 6.0), "F1", "Color"))[0]
    height = plate * wood.age + flake * 0.14 + wood.rough * 0.1
    shade = graph.mix(flake, (0.8, 0.68, 0.56), (1.1, 1.25, 1.3)) * (wood.rough + 0.5)
    return _Pattern(height, (1.0 - plate) * wood.age, shade)


def _scaly(wood: _Inputs) -> _Pattern:
    """Thin scales that lift at their lower edge, and leave a fresh scar where they fall."""
    graph = wood.graph
    where = _warped(wood, 0.6, 0.7)
    cells = graph.node("ShaderNodeTexVoronoi", Vector=where, Scale=1.0)
    own, fallen, _ = graph.separate(cells["Color"])
    lift = graph.separate(cells["Position"] - where)[2]
    gap = graph.smoothstep(cells["Distance"] + wood.rough * 0.3, 0.7, 1.0)
    old = wood.age * 0.8 + 0.2
    furrow = graph.math("MAXIMUM", gap, (fallen > 0.86) * 0.7) * old
    height = (own * 0.6 + lift * 0.7 - furrow) * old + wood.rough * 0.4
    return _Pattern(height, furrow, (own - 0.5 + lift) * old * 0.6 + wood.rough + 0.55)


def _fibrous(wood: _Inputs) -> _Pattern:
    """Stringy strips that run for metres."""
    graph = wood.graph
    fibre = graph.noise(_stretched(wood, 6.0, 0.12), 1.0, 2.0, Roughness=0.7)
    strip = _cracks(wood, 0.7, 0.03, 0.11)
    old = wood.age * 0.7 + 0.3
    shade = graph.smoothstep(fibre, 0.25, 0.75, 0.5, 1.5)
    return _Pattern((strip + fibre) * old, (1.0 - strip) * old, shade)


def _smooth(wood: _Inputs) -> _Pattern:
    """A skin with faint wrinkles across it and rain streaks along it."""
    graph = wood.graph
    wrinkle = graph.noise(_stretched(wood, 0.5, 3.5), 1.0, 3.0, Roughness=0.7)
    streak = graph.noise(_stretched(wood, 0.9, 0.07), 1.0, 3.0, Roughness=0.65)
    furrow = graph.smoothstep(wrinkle, 0.53, 0.68, 0, 0.8) + graph.smoothstep(
        streak, 0.5, 0.75, 0, 0.6
    )
    return _Pattern(wood.rough * 0.6 - wrinkle * 1.5, furrow, wood.rough * 1.1 + 0.3, 0.7)


def _papery(wood: _Inputs) -> _Pattern:
    """White bands dashed with lenticels, bursting into black fissures as the stem thickens."""
    graph = wood.graph
    dash = graph.smoothstep(graph.noise(_stretched(wood, 0.9, 9.0), 1.0, 1.0), 0.61, 0.69)
    band = graph.noise(_stretched(wood, 0.12, 0.9), 1.0, 3.0, Roughness=0.7)
    scars = graph.noise(_stretched(wood, 0.3, 0.42), 1.0, 3.0, Roughness=0.7) + band * 0.3
    scar = graph.smoothstep(scars, 0.745, 0.78)
    splits = graph.noise(_stretched(wood, 0.75, 0.13), 1.0, 3.0, Roughness=0.65)
    foot = graph.smoothstep(graph.separate(wood.grain)[2], 0, 55, 0.2, 0.03) * wood.age
    burst = graph.smoothstep(splits + foot + wood.rough * 0.16, 0.75, 0.81)
    rugged = graph.math("MAXIMUM", scar, burst)
    cork = _cracks(wood, 2.0, 0.5, 0.12) * wood.rough
    furrow = graph.math("MAXIMUM", dash * 0.8, rugged * (1.0 - cork * 0.22))
    height = rugged * (cork * 1.6 - 0.6) + dash * 0.04 + band * 0.15
    shade = graph.mix(graph.smoothstep(band, 0.35, 0.7), (1.08, 1.08, 1.1), (0.8, 0.72, 0.63))
    return _Pattern(height, furrow, shade, 0.65)


def _ringed(wood: _Inputs) -> _Pattern:
    """The stepped scars of fallen fronds, crossed by fine splits."""
    graph = wood.graph
    wobble = graph.noise(_stretched(wood, 0.22, 0.5), 1.0, 2.0, Roughness=0.35)
    ring = graph.math("FRACT", graph.separate(wood.grain)[2] + wobble * 1.2)
    step = graph.smoothstep(ring + (wood.rough - 0.5) * 0.3, 0.02, wobble * 0.7 - 0.08)
    split = _cracks(wood, 5.0, 0.5, 0.06)
    height = step * (1.0 - ring * ring) + split * 0.15 + wood.rough * 0.2
    return _Pattern(height, 1.0 - step * (split * 0.45 + 0.55), wood.rough + ring * 0.4 + 0.35)


def _jointed(wood: _Inputs) -> _Pattern:
    """A glossy culm with a raised double ring at each node, and a waxy bloom under it."""
    graph = wood.graph
    along = graph.separate(wood.grain)[2]
    node = graph.math("FRACT", along + 0.5) - 0.5
    scar = graph.smoothstep(abs(node), 0.004, 0.016, 1, 0)
    swelling = graph.smoothstep(abs(node - 0.025), 0.0, 0.05, 1, 0)
    wax = graph.smoothstep(node, -0.1, -0.01, 0, 0.7) * (node < 0) * (wood.rough + 0.5)
    streak = graph.noise(_stretched(wood, 45.0, 0.7), 1.0, 2.0)
    tone = graph.noise(_stretched(wood, 1.5, 0.5), 1.0, 1.0)
    shade = graph.mix(graph.smoothstep(tone, 0.3, 0.75), (0.7, 0.85, 0.9), (1.7, 1.2, 1.0))
    return _Pattern(swelling + scar * 0.3, scar, shade * (streak * 0.7 + 0.65), 0.38, wax)


_PATTERNS: dict[str, Callable[[_Inputs], _Pattern]] = {
    "furrowed": _furrowed,
    "smooth": _smooth,
    "papery": _papery,
    "scaly": _scaly,
    "plated": _plated,
    "fibrous": _fibrous,
    "ringed": _ringed,
    "jointed": _jointed,
}
