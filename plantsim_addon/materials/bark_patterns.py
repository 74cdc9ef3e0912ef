"""The patterns of bark, as solid textures in which Z runs along the wood."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..blender.nodes import Graph, Value


class Wood(NamedTuple):
    """What every pattern starts from."""

    graph: Graph
    grain: Value  # in pattern sizes
    age: Value  # 0 for young bark, 1 for old
    rough: Value  # fine noise around 0.5


class Pattern(NamedTuple):
    height: Value  # in furrow depths
    furrow: Value  # 1 where the furrow colour shows
    shade: Value  # multiplies the surface's colour
    roughness: float = 0.85
    wax: Value | None = None


def _stretched(wood: Wood, around: float, along: float) -> Value:
    """The grain, with this many features to a pattern size each way."""
    return wood.grain * (around, around, along)


def _warped(wood: Wood, along: float, amount: float) -> Value:
    where = _stretched(wood, 1.0, along)
    noise = wood.graph.node(
        "ShaderNodeTexNoise",
        Vector=_stretched(wood, 0.8, 0.5),
        Scale=1.0,
        Detail=2.0,
        Roughness=0.6,
    )
    return where + (noise["Color"] - 0.5) * amount


def _cells(wood: Wood, where: Value, feature: str, output: str) -> Value:
    return wood.graph.node("ShaderNodeTexVoronoi", Vector=where, Scale=1.0, feature=feature)[output]


def _cracks(wood: Wood, around: float, along: float, width: float) -> Value:
    """0 along the winding lines where a noise crosses its mean, and 1 away from them."""
    noise = wood.graph.noise(_stretched(wood, around, along), 1.0, 1.5)
    return wood.graph.smoothstep(abs(noise - 0.5), -0.2 * width, width)


def _flakes(wood: Wood, where: Value) -> tuple[Value, Value]:
    """A level from 0 to 1 for each angular flake, and 1 in the cracks between them."""
    graph = wood.graph
    ragged = where + wood.rough * 0.55
    flake = graph.node("ShaderNodeTexVoronoi", Vector=ragged, Scale=1.0, distance="CHEBYCHEV")
    return graph.separate(flake["Color"])[0], graph.smoothstep(flake["Distance"], 0.47, 0.62)


def _furrowed(wood: Wood) -> Pattern:
    """Long ridges that split and rejoin, broken into blocks, and layered on their flanks."""
    graph = wood.graph
    where = _warped(wood, 0.14, 0.6)
    own, crack = _flakes(wood, where * (1.5, 1.5, 5.5))
    edge = (
        _cells(wood, where, "DISTANCE_TO_EDGE", "Distance") + (wood.rough + own * 0.3 - 0.65) * 0.24
    )
    ridge = graph.math("MINIMUM", edge / (wood.age * 0.09 + 0.04), 1.0)
    top = ridge * (own * 0.35 + 0.7) - crack * 0.32
    height = (top + wood.rough * 0.45) * (wood.age * 0.88 + 0.12)
    furrow = graph.math("MAXIMUM", graph.smoothstep(ridge, 0, 0.65, 1, 0), crack * 0.75)
    shade = graph.mix(own, (0.8, 0.74, 0.66), (1.25, 1.27, 1.3)) * (wood.rough * 2.3 - 0.1)
    return Pattern(height, furrow * (wood.age * 0.65 + 0.3), shade)


def _mottled(wood: Wood) -> Pattern:
    """Thin sheets that fall in patches. Each leaves a pale skin, which darkens with the years."""
    graph = wood.graph
    old, younger = (
        graph.smoothstep(
            graph.noise(_stretched(wood, 1, 0.55) + shift, 1.0, 3.5, Roughness=0.55) + lift,
            0.5,
            0.512,
        )
        for shift, lift in ((0.0, wood.age * 0.07 - 0.07), (13.0, 0.0))
    )
    shade = graph.mix(
        old, graph.mix(younger, (1.25, 1.2, 1.0), (0.8, 0.82, 0.68)), (0.55, 0.5, 0.45)
    )
    flake, crack = _flakes(wood, _stretched(wood, 5.0, 3.0))
    height = old * (wood.rough * 1.2 + flake * 0.7 + 0.4) + younger * 0.3 + wood.rough * 0.25
    shade *= graph.mix(old, wood.rough * 0.9 + 0.55, wood.rough * 1.8 + flake * 0.7 - 0.1)
    return Pattern(height, old * ((1 - old) * 1.2 + crack * 0.6), shade, 0.75)


def _freckled(wood: Wood) -> Pattern:
    """A smooth skin with corky pores, which in age split into dark diamonds."""
    graph = wood.graph
    pore = graph.smoothstep(graph.noise(_stretched(wood, 1.6, 5.0), 1.0, 1.0), 0.66, 0.72)
    cell = graph.node(
        "ShaderNodeTexVoronoi",
        Vector=_warped(wood, 0.8, 0.4) * 0.55,
        Scale=1.0,
        distance="MANHATTAN",
    )
    diamond = graph.smoothstep(
        cell["Distance"] + wood.rough * 0.4 - wood.age * 0.42, 0.12, 0.22, 1, 0
    )
    band = graph.noise(_stretched(wood, 0.2, 1.3), 1.0, 3.0, Roughness=0.7)
    height = diamond * (wood.rough * 2 - 1.2) + pore * 0.25 + band * 0.4
    furrow = graph.math("MAXIMUM", pore * 0.6, diamond * 0.9)
    return Pattern(height, furrow, (band + wood.rough) * 0.7 + 0.3, 0.62)


def _plated(wood: Wood) -> Pattern:
    """Flat plates between deep fissures, flaking in layers; young bark has only the flakes."""
    graph = wood.graph
    where = _warped(wood, 0.2, 0.45)
    flake, crack = _flakes(wood, where * (2.6, 2.6, 6.0))
    edge = (
        _cells(wood, where, "DISTANCE_TO_EDGE", "Distance")
        + (wood.rough + flake * 0.5 - 0.75) * 0.2
    )
    plate = graph.smoothstep(edge, 0.01, 0.05)
    height = plate * 0.8 * wood.age + flake * 0.25 - crack * 0.1 + wood.rough * 0.12
    shade = graph.mix(flake, (0.95, 0.66, 0.5), (1.3, 1.55, 1.7)) * (wood.rough * 1.8 + 0.1)
    return Pattern(height, graph.math("MAXIMUM", (1.0 - plate) * wood.age, crack * 0.6), shade)


def _scaly(wood: Wood) -> Pattern:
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
    return Pattern(height, furrow, (own - 0.5 + lift) * old * 0.6 + wood.rough + 0.55)


def _fibrous(wood: Wood) -> Pattern:
    """Stringy strips that run for metres."""
    graph = wood.graph
    fibre = graph.noise(_stretched(wood, 6.0, 0.12), 1.0, 2.0, Roughness=0.7)
    strip = _cracks(wood, 0.7, 0.03, 0.11)
    old = wood.age * 0.7 + 0.3
    shade = graph.smoothstep(fibre, 0.25, 0.75, 0.5, 1.5)
    return Pattern((strip + fibre) * old, (1.0 - strip) * old, shade)


def _smooth(wood: Wood) -> Pattern:
    """A skin with faint wrinkles across it and rain streaks along it."""
    graph = wood.graph
    wrinkle = graph.noise(_stretched(wood, 0.5, 3.5), 1.0, 3.0, Roughness=0.7)
    streak = graph.noise(_stretched(wood, 0.9, 0.07), 1.0, 3.0, Roughness=0.65)
    furrow = graph.smoothstep(wrinkle, 0.53, 0.68, 0, 0.8) + graph.smoothstep(
        streak, 0.5, 0.75, 0, 0.6
    )
    return Pattern(wood.rough * 0.6 - wrinkle * 1.5, furrow, wood.rough * 1.1 + 0.3, 0.7)


def _papery(wood: Wood) -> Pattern:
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
    return Pattern(height, furrow, shade, 0.65)


def _ringed(wood: Wood) -> Pattern:
    """The stepped scars of fallen fronds, crossed by fine splits."""
    graph = wood.graph
    wobble = graph.noise(_stretched(wood, 0.22, 0.5), 1.0, 2.0, Roughness=0.35)
    ring = graph.math("FRACT", graph.separate(wood.grain)[2] + wobble * 1.2)
    step = graph.smoothstep(ring + (wood.rough - 0.5) * 0.3, 0.02, wobble * 0.7 - 0.08)
    split = _cracks(wood, 5.0, 0.5, 0.06)
    height = step * (1.0 - ring * ring) + split * 0.15 + wood.rough * 0.2
    return Pattern(height, 1.0 - step * (split * 0.45 + 0.55), wood.rough + ring * 0.4 + 0.35)


def _jointed(wood: Wood) -> Pattern:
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
    return Pattern(swelling + scar * 0.3, scar, shade * (streak * 0.7 + 0.65), 0.38, wax)


PATTERNS: dict[str, Callable[[Wood], Pattern]] = {
    "furrowed": _furrowed,
    "smooth": _smooth,
    "papery": _papery,
    "scaly": _scaly,
    "plated": _plated,
    "fibrous": _fibrous,
    "ringed": _ringed,
    "jointed": _jointed,
    "mottled": _mottled,
    "freckled": _freckled,
}
