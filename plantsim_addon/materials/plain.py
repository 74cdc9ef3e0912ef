"""An opaque surface in the vertices' colour, a little mottled."""

from __future__ import annotations

from ...core.plant.properties import SurfaceMaterial
from ..blender.nodes import Graph, Value


def plain(graph: Graph, material: SurfaceMaterial) -> Value:
    mottle = graph.noise(graph.node("ShaderNodeTexCoord")["Object"], 130.0, 1.0)
    colour = graph.vertex_colour() * (mottle * 1.1 + 0.45)
    return graph.node(
        "ShaderNodeBsdfPrincipled", Base_Color=colour, Roughness=0.6, Specular_IOR_Level=0.25
    )[0]
