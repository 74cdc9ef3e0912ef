"""The cut end of a branch.

A cap's UVs fill the circle in the unit square, whatever its outline, so rings follow the bark's
lumps as real ones do. Its `girth` falls to 0 at the pith, which keeps the rings a real width.
"""

from __future__ import annotations

import math

from ...core.mesh.parameters import EndGrainMaterial
from ..blender.nodes import Graph, Value

_SAPWOOD, _HEARTWOOD, _BARK = (0.62, 0.46, 0.26), (0.4, 0.23, 0.1), (0.07, 0.04, 0.022)
_RING_WIDTH = 0.011  # m


def end_grain(graph: Graph, material: EndGrainMaterial) -> Value:
    spot = graph.uv() * (2, 2, 0) - (1, 1, 0)
    outward = graph.node("ShaderNodeVectorMath", spot, operation="LENGTH")[0]
    girth = graph.node("ShaderNodeAttribute", attribute_name="girth")["Fac"]
    wobble = graph.noise(spot, 2.2, 3.0) - 0.5
    years = graph.noise(graph.combine(girth, 0, 0), 30.0, 1.0)
    ring = graph.math("SINE", (girth / _RING_WIDTH + wobble + years * 2.5) * math.tau)
    bearing = graph.unit(spot)
    rays = graph.noise(bearing, 28.0, 2.0)
    check = graph.smoothstep(
        abs(graph.noise(bearing, 1.3, 0.0) - 0.5) + outward * 0.03, 0.012, 0.02
    )

    colour = graph.mix(graph.smoothstep(outward + wobble * 0.2, 0.58, 0.7), _HEARTWOOD, _SAPWOOD)
    colour *= graph.smoothstep(ring, 0.1, 1.0, 1.0, 0.68) * (rays * 0.5 + 0.75)
    colour = graph.mix(check, _BARK, colour)
    colour = graph.mix(graph.smoothstep(outward + wobble * 0.05, 0.9, 0.93), colour, _BARK)
    return graph.node(
        "ShaderNodeBsdfPrincipled", Base_Color=colour, Roughness=0.8, Specular_IOR_Level=0.2
    )[0]
