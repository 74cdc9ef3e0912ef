"""Flames, smoke, sparks and raindrops.

A volume would take minutes a frame in Cycles and blur in EEVEE, and a card must be turned to one
camera. Each flame and puff is a ball instead, whose shader finds where the ray passes nearest to
the ball's centre and paints that point: a card that faces every ray, in any view.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..blender import current
from ..blender.nodes import Graph, Value
from .library import shaded

SPRITE = "sprite"  # a vector attribute of each instance: its time, a random number, its strength
UNDERLIGHT = "underlight"  # another, of a puff: the firelight on its lower side


def incandescence(graph: Graph, heat: Value) -> Value:
    """From nothing at 0, through red and orange, to yellow at 1."""
    scene: Any = current.scene()
    if scene.view_settings.view_transform in ("AgX", "Filmic"):
        # These would bleach to pink what Standard clips to yellow.
        core = heat**10 * 2.5
        return graph.combine(heat**2.4 * 3.0 + core, heat**4.2 * 1.95 + core, 0.0)
    return graph.combine(heat**2 * 5.0, heat**3.2 * 2.1, heat**5.5 * 0.5)


def flame() -> Any:
    return _transparent("Flame", _flame, (2.0, 0.5, 0.03, 0.05))


def tongue() -> Any:
    """For the viewport's Solid mode, which runs no shader. Elsewhere it is invisible."""
    return _transparent(
        "Flame Tongue",
        lambda graph: graph.node("ShaderNodeBsdfTransparent")[0],
        (3.0, 0.9, 0.06, 0.7),
    )


def smoke() -> Any:
    return _transparent("Smoke", _smoke, (0.1, 0.1, 0.1, 0.06))


def spark() -> Any:
    def shader(graph: Graph) -> Value:
        return graph.node("ShaderNodeEmission", incandescence(graph, _sprite(graph)[2]), 2.0)[0]

    return _without_light_sampling(shaded("Spark", shader), (1.0, 0.6, 0.1, 1.0))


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

    return _transparent("Rain", shader, (0.7, 0.8, 0.9, 0.35))


def _transparent(name: str, shader: Callable[[Graph], Value], solid: tuple[float, ...]) -> Any:
    def one_side(graph: Graph) -> Value:
        """Some are painted on their far side, so that what stands in them shows against them."""
        is_far = graph.math("FRACT", _sprite(graph)[1] * 37) > 0.55
        behind = abs(graph.node("ShaderNodeNewGeometry")["Backfacing"] - is_far)
        seen, clear = shader(graph), graph.node("ShaderNodeBsdfTransparent")[0]
        return graph.node("ShaderNodeMixShader", behind, seen, clear)[0]

    material = shaded(name, one_side)
    material.surface_render_method = "BLENDED"
    return _without_light_sampling(material, solid)


def _without_light_sampling(material: Any, solid: tuple[float, ...]) -> Any:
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
    return graph.dot(a, b)


def _medium(graph: Graph, transmittance: Any, light: Value) -> Value:
    clear = graph.node("ShaderNodeBsdfTransparent", transmittance)[0]
    return graph.node("ShaderNodeAddShader", clear, graph.node("ShaderNodeEmission", light)[0])[0]


def _flame(graph: Graph) -> Value:
    clock, seed, strength = _sprite(graph)
    point = _nearest(graph)
    height = graph.separate(point)[2] * 0.5 + 0.5
    # Gas speeds up as it rises, so eddies are stretched toward the tip.
    risen = (height + 0.15) ** 0.7 * 3.8 - clock
    flow = point * (1.0, 1.0, 0.0) + graph.combine(seed * 97, seed * 41, risen)
    swirl = graph.node("ShaderNodeTexNoise", Vector=flow, Scale=1.15, Detail=2.0, Roughness=0.56)
    eddies = swirl["Color"] - 0.5
    aside = (point + eddies * (height * 1.7 + 0.3)) * (1.0, 1.0, 0.0)
    churned = flow + eddies * 1.25 - graph.combine(0.0, 0.0, clock * 0.35)
    tongues = graph.noise(churned * (1.0, 1.0, 0.5), 2.4, 3.6, Roughness=0.63)

    body = 1 - _dot(graph, aside, aside) * 1.7 - height * 0.95
    rim = graph.smoothstep(_dot(graph, point, point), 0.45, 0.9)
    fuel = body * 0.4 + (tongues - 0.5) * (height * 0.6 + 1.5) - (1 - strength) * 0.45 - rim * 0.4
    cover = graph.smoothstep(fuel, 0.0, graph.smoothstep(height, 0.1, 0.5, 0.25, 0.06))
    cover *= graph.smoothstep(height, 0.04, 0.28) * (1 - rim * rim)
    # Fuel burns where it meets air, so a flame is a folded sheet, brightest when seen edge-on.
    sheet = graph.smoothstep(abs(fuel - 0.15), 0.0, 0.1, 1, 0)
    heat = graph.smoothstep(fuel, -0.05, 0.58, 0.28, 1.0) + sheet * 0.17
    heat *= 1.18 - height * 0.66
    # Soot takes out the blue of a sky behind, which would turn the flame pink.
    transmittance = 1 - cover * (0.55, 0.74, 0.97)
    return _medium(graph, transmittance, incandescence(graph, heat) * (cover * 0.75))


def _smoke(graph: Graph) -> Value:
    age, seed, strength = _sprite(graph)
    point = _nearest(graph)
    flow = point + graph.combine(seed * 97, seed * 41, age * -1.2)
    billows = graph.noise(flow, 1.7, 3.5, Roughness=0.58, Distortion=0.3)
    rim = _dot(graph, point, point)
    edge = graph.smoothstep(billows - rim * 0.4, 0.27, age * 0.3 + 0.45)
    cover = 1 - graph.math("EXPONENT", edge * graph.smoothstep(rim, 0.5, 0.9, -1, 0) * strength)
    # It is shaded as if by the fire below and a dim sky above: real light would be far noisier.
    upper = graph.smoothstep(graph.separate(point)[2] + (billows - 0.5) * 4, -0.8, 0.9)
    glow = graph.node("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=UNDERLIGHT)
    underlit = glow["Vector"] * (1 - upper)
    return _medium(graph, 1 - cover, (underlit + (upper + 0.3) * (0.03, 0.027, 0.024)) * cover)
