"""The stage's sky: blue that pales toward the horizon, fair-weather clouds, and far woods."""

from __future__ import annotations

from typing import Any

import bpy

from ..blender import versions
from ..blender.nodes import Graph, Value

_ZENITH, _BLUE, _HAZE = (0.09, 0.22, 0.6), (0.2, 0.39, 0.78), (0.66, 0.77, 0.88)
_LIGHT = (0.64, 0.72, 0.85)  # The eye sees a deeper blue than the light that such a sky gives.


def new_world() -> Any:
    world: Any = bpy.data.worlds.new("Sky")
    graph = Graph(versions.node_tree(world))
    way = graph.node("ShaderNodeTexCoord")["Generated"]
    height = graph.math("MAXIMUM", graph.separate(way)[2], 0)
    clear = graph.mix(graph.smoothstep(height, 0.15, 0.9), _BLUE, _ZENITH)
    seen = graph.mix(
        graph.math("EXPONENT", height * -6.5), _clouded(graph, way, height, clear), _HAZE
    )
    even, shown = (
        graph.node("ShaderNodeBackground", each)[0] for each in (_LIGHT, _wooded(graph, way, seen))
    )
    is_seen = graph.node("ShaderNodeLightPath")["Is Camera Ray"]
    graph.node("ShaderNodeOutputWorld", graph.node("ShaderNodeMixShader", is_seen, even, shown)[0])
    graph.arrange()
    # Bounces find an even sky anyway. Sampling it would take light rays from the sun, as grain.
    world.cycles.sampling_method = "NONE"
    return world


def _clouded(graph: Graph, way: Value, height: Value, clear: Value) -> Value:
    """A layer in perspective. Where it thickens toward the zenith, a cloud shows its sunlit top."""
    where = way * (1, 1, 1.6) / (height + 0.22) + (3.1, 1.7, 0)
    cloud = graph.noise(where, 0.95, 6.0, Roughness=0.58)
    above = graph.noise(where + way * (-0.14, -0.14, 0), 0.95, 2.0, Roughness=0.58)
    lit = graph.smoothstep(cloud - above, -0.06, 0.05)
    colour = graph.mix(lit, (0.62, 0.67, 0.76), (0.98, 0.97, 0.95))
    return graph.mix(graph.smoothstep(cloud, 0.53, 0.63), clear, colour)


def _wooded(graph: Graph, way: Value, sky: Value) -> Value:
    height = graph.separate(way)[2]
    crowns = graph.noise(way, 150.0, 3.0, Roughness=0.7)
    hills, woods = (graph.noise(way * (1, 1, 0), scale, 1.5) for scale in (3.0, 9.0))
    sky = graph.mix(height < hills * 0.04 + crowns * 0.001 - 0.006, sky, (0.25, 0.35, 0.42))
    top = graph.smoothstep(woods, 0.38, 0.55, -0.002, 0.009) + crowns * 0.01
    leaves = graph.mix(
        graph.smoothstep(crowns, 0.35, 0.7), (0.085, 0.135, 0.105), (0.035, 0.065, 0.075)
    )
    return graph.mix(height < top, sky, leaves)
