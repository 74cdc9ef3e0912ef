"""An opaque surface in the vertices' colour."""

from __future__ import annotations

from ...core.plant.properties import SurfaceMaterial
from ..blender.nodes import Graph, Value


def plain(graph: Graph, material: SurfaceMaterial) -> Value:
    colour = graph.vertex_colour()
    return graph.node("ShaderNodeBsdfPrincipled", Base_Color=colour, Roughness=0.6)[0]
