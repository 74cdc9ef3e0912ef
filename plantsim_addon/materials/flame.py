"""Flames, smoke, sparks and raindrops.

A volume would take minutes a frame in Cycles and blur in EEVEE, and a card must be turned to one
camera. Each flame and puff is a ball instead, whose shader finds where the ray passes nearest to
the ball's centre and paints that point: a card that faces every ray, in any view.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..nodes import Graph, Value
from .library import shaded

SPRITE = "sprite"  # a vector attribute of each instance: its clock, its own number, its strength


def incandescence(graph: Graph, heat: Value) -> Value:
    """From nothing at 0, through red and orange, to yellow at 1."""
    return graph.combine(heat**1.3 * 4.5, heat**2.3 * 1.7, heat**4.5 * 0.3)


def flame() -> Any:
    return _clear("Flame", _flame, (1.0, 0.35, 0.03, 0.3))


def smoke() -> Any:
    return _clear("Smoke", _smoke, (0.1, 0.1, 0.1, 0.04))


def spark() -> Any:
    def shader(graph: Graph) -> Value:
        return graph.node("ShaderNodeEmission", incandescence(graph, _sprite(graph)[2]), 2.0)[0]

    return _unsampled(shaded("Spark", shader), (1.0, 0.6, 0.1, 1.0))


def raindrop() -> Any:
    """A falling drop is a faint streak in the colour of all the light around it."""

    def shader(graph: Graph) -> Value:
        white = (0.9, 0.94, 1.0)
        sides = (
            graph.node(f"ShaderNodeBsdf{kind}", white)[0] for kind in ("Diffuse", "Translucent")
        )
        lit = graph.node("ShaderNodeAddShader", *sides)[0]
        clear = graph.node("ShaderNodeBsdfTransparent")[0]
        return graph.node("ShaderNodeMixShader", _sprite(graph)[2], clear, lit)[0]

    return _clear("Rain", shader, (0.7, 0.8, 0.9, 0.35))


def _clear(name: str, shader: Callable[[Graph], Value], solid: tuple[float, ...]) -> Any:
    def front_only(graph: Graph) -> Value:
        behind = graph.node("ShaderNodeNewGeometry")["Backfacing"]
        seen, clear = shader(graph), graph.node("ShaderNodeBsdfTransparent")[0]
        return graph.node("ShaderNodeMixShader", behind, seen, clear)[0]

    material = shaded(name, front_only)
    material.surface_render_method, material.use_backface_culling = "BLENDED", True
    return _unsampled(material, solid)


def _unsampled(material: Any, solid: tuple[float, ...]) -> Any:
    material.diffuse_color = solid
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"
    return material


def _sprite(graph: Graph) -> tuple[Value, Value, Value]:
    given = graph.node("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=SPRITE)
    return graph.separate(given["Vector"])


def _nearest(graph: Graph) -> Value:
    """The point of the ray that is nearest to the ball's centre, in the ball's own space."""
    point = graph.node("ShaderNodeTexCoord")["Object"]
    incoming = graph.node("ShaderNodeNewGeometry")["Incoming"]
    ray = graph.node("ShaderNodeVectorTransform", incoming, convert_to="OBJECT")[0]
    return point - graph.vector_math("PROJECT", point, ray)


def _dot(graph: Graph, a: Value, b: Value) -> Value:
    return graph.vector_math("DOT_PRODUCT", a, b)


def _veil(graph: Graph, passed: Any, light: Value) -> Value:
    clear = graph.node("ShaderNodeBsdfTransparent", passed)[0]
    return graph.node("ShaderNodeAddShader", clear, graph.node("ShaderNodeEmission", light)[0])[0]


def _flame(graph: Graph) -> Value:
    clock, own, strength = _sprite(graph)
    point = _nearest(graph)
    height = graph.separate(point)[2] * 0.5 + 0.5
    # Gas speeds up as it rises, so eddies are stretched toward the tip.
    flow = point * (1.0, 1.0, 0.0) + graph.combine(
        own * 97, own * 41, (height + 0.15) ** 0.7 * 3.4 - clock
    )
    eddies = graph.node("ShaderNodeTexNoise", Vector=flow, Scale=0.9, Detail=1.0)["Color"] - 0.5
    aside = (point + eddies * (height * 1.9 + 0.3)) * (1.0, 1.0, 0.0)
    churned = flow + eddies * 1.3 - graph.combine(0.0, 0.0, clock * 0.35)
    tongues = graph.noise(churned * (1.0, 1.0, 0.55), 2.1, 2.5, Roughness=0.55)

    body = 1 - _dot(graph, aside, aside) * 1.5 - height * 0.85
    fuel = body * 0.55 + (tongues - 0.5) * (height * 1.2 + 1.1) - (1 - strength) * 0.55
    inside = graph.smoothstep(_dot(graph, point, point), 0.55, 0.9, 1, 0)
    fuel = fuel - (1 - inside) * 0.45
    cover = graph.smoothstep(fuel, 0.0, 0.1) * graph.smoothstep(height, 0.04, 0.3) * inside
    heat = graph.smoothstep(fuel, -0.35, 0.7) * (1.05 - height * 0.4)
    return _veil(graph, 1 - cover * 0.55, incandescence(graph, heat) * (cover * 0.7))


def _smoke(graph: Graph) -> Value:
    age, own, strength = _sprite(graph)
    point = _nearest(graph)
    flow = point + graph.combine(own * 97, own * 41, age * -1.2)
    billows = graph.noise(flow, 1.5, 3.0, Roughness=0.6)
    rim = _dot(graph, point, point)
    cover = graph.smoothstep(billows - rim * 0.45, 0.2, 0.62) * graph.smoothstep(
        rim, 0.4, 0.9, 1, 0
    )
    cover = 1 - graph.math("EXPONENT", cover * strength * -1.0)
    underlit = graph.smoothstep(age + billows * 0.3, 0.1, 0.5, 1, 0) * (0.3, 0.07, 0.01)
    return _veil(graph, 1 - cover, (underlit + billows * (0.06, 0.055, 0.05)) * cover)
