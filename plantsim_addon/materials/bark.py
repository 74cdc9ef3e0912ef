"""Bark, as solid textures.

A texture on UVs has a seam down every branch and around every fork, and one in object space
neither follows the limbs nor stays on them in wind. So patterns are laid out in the mesh's `grain`,
coordinates in which every branch is straight, with Z along it. Its `girth` gives the bark's age.
"""

from __future__ import annotations

from typing import NamedTuple

from ...core.mesh.parameters import BarkMaterial
from ..blender.nodes import Graph, Node, Value
from .bark_patterns import PATTERNS, Wood
from .groups import grouped

RELIEF = "relief"  # a point attribute: 1 where the mesh is fine enough to be raised
_LICHEN, _ALGAE, _MOSS = (0.3, 0.31, 0.27), (0.78, 0.88, 0.55), (0.05, 0.075, 0.012)
_YELLOW_LICHEN = (0.24, 0.25, 0.11)
_DEAD_WOOD, _ROT = (0.2, 0.16, 0.115), (0.008, 0.005, 0.003)
_TWIG_RELIEF = 0.0015  # m
_WAX = (0.42, 0.48, 0.36)
_DAMP = (0.15, 0.6, 0.78)  # the way that the dampest bark faces: up, and north along +Y


class Raised(NamedTuple):
    surface: Value
    displacement: Value


class _Look(NamedTuple):
    colour: Value
    height: Value  # m
    roughness: float


def bark(graph: Graph, material: BarkMaterial) -> Raised:
    look = _look(graph, material)
    seen = graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=look.colour * graph.vertex_colour(),
        Roughness=look.roughness,
        Specular_IOR_Level=1.0 - look.roughness,
        Normal=bumped(graph, look.height),
    )
    # The mean colour is enough for indirect light, and Cycles skips the unused side.
    mean = graph.mix(0.3, material.bark_colour, material.bark_furrow_colour)
    bounced = graph.node("ShaderNodeBsdfDiffuse", Color=mean)
    is_bounce = graph.node("ShaderNodeLightPath")["Is Diffuse Ray"]
    surface = graph.node("ShaderNodeMixShader", is_bounce, seen[0], bounced[0])[0]
    return Raised(surface, displaced(graph, look.height))


def bumped(graph: Graph, height: Value) -> Value:
    """The normal. Where the mesh is raised, this adds only what is too fine for it."""
    share = 1 - _attribute(graph, RELIEF)["Fac"] * 0.2
    return graph.node("ShaderNodeBump", Height=height, Distance=share)[0]


def displaced(graph: Graph, height: Value) -> Value:
    share = _attribute(graph, RELIEF)["Fac"]
    return graph.node("ShaderNodeDisplacement", Height=height, Midlevel=0.0, Scale=share)[0]


def _attribute(graph: Graph, name: str) -> Node:
    return graph.node("ShaderNodeAttribute", attribute_name=name)


def _look(graph: Graph, material: BarkMaterial) -> _Look:
    mature, girth = material.bark_mature_radius, _attribute(graph, "girth")["Fac"]
    blended, fork = _attribute(graph, "grain")["Vector"], _attribute(graph, "fork")
    # Relief takes a cheaper noise than colour, because the bump node computes it three times.
    blotch = graph.noise(blended * (1.0, 1.0, 0.4), 9.0, 0.0)
    collar = grouped(
        graph,
        "Bark Collar",
        _collar,
        blended=blended,
        step=fork["Vector"],
        share=fork["Alpha"],
        girth=girth,
        blotch=blotch,
    )
    grain, ridge, seam = collar["grain"], collar["ridge"], collar["seam"]

    uneven = girth * (blotch + 0.5)
    age = graph.smoothstep(uneven, 0.4 * mature, 1.1 * mature)
    twig = graph.smoothstep(uneven, 0.003 + 0.06 * mature, 0.004 + 0.22 * mature, 1, 0)
    rough = graph.noise(grain * (1.0, 1.0, 0.5), 60.0, 3.0, Roughness=0.85)
    pattern = PATTERNS[material.bark_pattern](Wood(graph, grain / material.bark_size, age, rough))
    mark = _attribute(graph, "scar")
    scar = grouped(
        graph,
        "Bark Scar",
        _scar,
        at=mark["Vector"],
        signed_size=mark["Alpha"],
        blotch=blotch,
        rough=rough,
    )

    colour = graph.mix(age, material.bark_limb_colour, material.bark_colour) * pattern.shade
    if pattern.wax is not None:
        colour = graph.mix(pattern.wax, colour, _WAX)
    furrow = graph.math(
        "MAXIMUM", graph.mix(scar["callus"], pattern.furrow, scar["crease"]), seam * 0.7
    )
    colour = _weathered(graph, material, Wood(graph, grain, age, rough), colour, furrow)
    young = graph.smoothstep(rough, 0.3, 0.7, 0.6, 1.4) * material.bark_twig_colour
    colour = graph.mix(scar["wound"], graph.mix(twig, colour, young), scar["colour"])
    height = (
        (pattern.height - age * 0.6 - seam * 0.4)
        * material.bark_depth
        * (1 - scar["callus"] * 0.75)
    )
    height = graph.mix(twig, height + ridge + scar["height"], rough * _TWIG_RELIEF)
    return _Look(colour, height, pattern.roughness)


def _collar(
    graph: Graph, blended: Value, step: Value, share: Value, girth: Value, blotch: Value
) -> dict[str, Value]:
    """There two grains meet along a ragged seam, which bark pushes up into a ridge."""
    side = share + blotch * 0.3 - 0.15
    clash = graph.math("MINIMUM", graph.vector_math("LENGTH", step), girth)
    from_seam = abs(side - 0.5)
    return {
        "grain": blended + step * ((side > 0.5) - share),
        "ridge": graph.smoothstep(from_seam, 0, 0.25, clash * 0.07, 0),
        "seam": graph.smoothstep(from_seam, 0, 0.05, clash / (girth + 1e-4), 0),
    }


def _weathered(
    graph: Graph, material: BarkMaterial, wood: Wood, colour: Value, furrow: Value
) -> Value:
    """With its furrows, stains, and what grows on it."""
    amount = material.bark_lichen
    weather = graph.noise(wood.grain * (1.0, 1.0, 0.4), 4.0, 4.0, Roughness=0.68)
    colour *= graph.mix(graph.smoothstep(weather, 0.25, 0.75), (0.7, 0.66, 0.6), (1.18, 1.2, 1.2))
    if not amount:
        return graph.mix(furrow, colour, material.bark_furrow_colour)
    return grouped(
        graph,
        "Bark Lichen",
        _overgrown,
        colour=colour,
        furrow=furrow,
        furrow_colour=material.bark_furrow_colour,
        amount=amount,
        weather=weather,
        grain=wood.grain,
        age=wood.age,
        rough=wood.rough,
    )["colour"]


def _overgrown(
    graph: Graph,
    colour: Value,
    furrow: Value,
    furrow_colour: Value,
    amount: Value,
    weather: Value,
    **given: Value,
) -> dict[str, Value]:
    wood = Wood(graph, **given)
    damp = graph.dot(graph.node("ShaderNodeNewGeometry")["Normal"], _DAMP)
    foot = graph.smoothstep(graph.separate(wood.grain)[2], -0.3, 1.1, 0.5, 0)
    spots, specks = graph.noise(wood.grain, 13.0, 1.0), graph.noise(wood.grain, 210.0, 0.0)
    crust = spots * 0.7 + weather + wood.rough * 0.45 + specks * 0.22 - damp * 0.05
    crust = graph.smoothstep(crust + wood.age * 0.08 + amount * 0.3, 1.45, 1.6, 0, 0.8)
    lichen = graph.mix(graph.smoothstep(spots, 0.55, 0.75), _LICHEN, _YELLOW_LICHEN)
    colour = graph.mix(crust, colour, lichen) * (specks * 0.7 + 0.65)
    colour = graph.mix(furrow, colour, furrow_colour)
    wet = damp * 0.45 + foot + (0.5 - weather) * 1.5 + wood.age * 0.2 + (amount - 0.6)
    colour = graph.mix(
        graph.smoothstep(wet, -0.3, 0.4, 0, graph.math("MINIMUM", 3 * amount, 1)),
        colour,
        colour * _ALGAE,
    )
    moss = graph.smoothstep(wet + wood.rough * 1.2 + specks * 0.5, 1.3, 1.4)
    return {"colour": graph.mix(moss, colour, (specks * 2.2 + wood.rough - 0.6) * _MOSS)}


def _scar(
    graph: Graph, at: Value, signed_size: Value, blotch: Value, rough: Value
) -> dict[str, Value]:
    """A roll of callus that has closed to a pucker, or rings dead wood, or if large a hollow."""
    (u, v, inside), size, is_open = graph.separate(at), abs(signed_size), signed_size < 0
    reach = (u * u + v * v) ** 0.5 * (blotch * 1.1 + rough * 0.5 + 0.2) + (inside < 0.99) * 9
    rim, hollow = is_open * 0.5 + 0.16, graph.smoothstep(size, 0.07, 0.11) * is_open
    wound = graph.smoothstep(reach - rim, -0.1, 0.04, 1, 0)
    callus = graph.smoothstep(reach - rim, 0.15, 0.85, 1, 0)
    fold = graph.math("SINE", reach * 15 + u * 3 + rough * 4)
    roll = graph.smoothstep(abs(reach - rim - 0.25), 0, 0.65, 0.22, 0) + fold * callus * 0.014
    pit = graph.smoothstep(reach - rim, -0.3, 0.1, 1, 0) * (hollow * 1.2 + 0.2)
    dark = graph.smoothstep(reach - rim + hollow + rough * 0.5, -0.05, 0.25)
    return {
        "callus": callus,  # 1 where the bark that has grown over it replaces the pattern
        "crease": graph.smoothstep(fold + rough * 2, 0.1, 1.2, 0.85, 0.15),  # 1 in its folds
        "wound": wound,  # 1 where no bark is
        "colour": graph.mix(dark, rough * _DEAD_WOOD * 1.5, _ROT),  # there
        "height": (roll - pit) * size,  # m
    }
