"""A copy of any material that can char, glow and get wet.

Mixing a burnt shader over the whole would fill in the cut-outs of a leaf's texture and lose its
relief. So each surface shader in the copy has its own colour, roughness and glow changed.
"""

from __future__ import annotations

from typing import Any

from ..blender.nodes import Graph, Value
from .flame import incandescence
from .library import disown

STATE = "weathering"  # a vector attribute: char, glow and wetness, each from 0 to 1

_SCORCHED, _CHARCOAL, _ASH = (0.11, 0.045, 0.012), (0.008, 0.007, 0.007), (0.09, 0.085, 0.08)
_WET_SHADE, _WET_ROUGHNESS = 0.5, 0.2
_SURFACES = ("ShaderNodeBsdfPrincipled", "ShaderNodeBsdfDiffuse", "ShaderNodeBsdfTranslucent")


def weathered(material: Any) -> Any:
    copy = material.copy()
    copy.name, copy.use_fake_user = f"{material.name} Weathered", False
    disown(copy)
    if hasattr(copy, "cycles"):
        copy.cycles.emission_sampling = "NONE"  # Each leaf would be a lamp.
    if copy.node_tree:
        _weather(copy.node_tree)
    return copy


def _weather(tree: Any) -> None:
    for node in tree.nodes:
        if node.bl_idname == "ShaderNodeGroup" and node.node_tree and _has_surface(node.node_tree):
            node.node_tree = node.node_tree.copy()
            _weather(node.node_tree)
    surfaces = [node for node in tree.nodes if node.bl_idname in _SURFACES]
    if not surfaces:
        return
    graph = Graph(tree, keep=True)
    own, of_instance = (
        graph.node("ShaderNodeAttribute", attribute_type=kind, attribute_name=STATE)["Vector"]
        for kind in ("GEOMETRY", "INSTANCER")
    )
    char, glow, wet = graph.separate(own + of_instance)
    patches, embers = _embers(graph, glow)
    ragged = char * ((0.5 - patches) * (1.15 - char) * 5 + 1)
    brown, black = graph.smoothstep(ragged, 0.0, 0.5), graph.smoothstep(ragged, 0.5, 0.85)
    coal = graph.mix(graph.smoothstep(patches, 0.55, 0.75) * (1 - wet), _CHARCOAL, _ASH)

    for node in surfaces:
        inputs = node.inputs
        colour = graph.mix(black, graph.mix(brown, _source(graph, inputs[0]), _SCORCHED), coal)
        graph.feed(inputs[0], colour * graph.mix(wet, 1.0, _WET_SHADE))
        if node.bl_idname == _SURFACES[0]:
            for name, burnt, soaked in (
                ("Roughness", 0.85, _WET_ROUGHNESS),
                ("Specular IOR Level", 0.08, 0.3),
            ):
                dry = graph.mix(brown, _source(graph, inputs[name]), burnt)
                graph.feed(inputs[name], graph.mix(wet * (1 - 0.6 * black), dry, soaked))
            emission, strength = inputs["Emission Color"], inputs["Emission Strength"]
            graph.feed(emission, _source(graph, emission) * _source(graph, strength) + embers)
            graph.feed(strength, graph.math("ADD", 1.0, 0.0))


def _has_surface(tree: Any) -> bool:
    inner = (getattr(node, "node_tree", None) for node in tree.nodes)
    own = any(node.bl_idname in _SURFACES for node in tree.nodes)
    return own or any(map(_has_surface, filter(None, inner)))


def _source(graph: Graph, socket: Any) -> Any:
    """What feeds an input so far."""
    if socket.is_linked:
        source = Value(graph, socket.links[0].from_socket)
        return source * (1.0, 1.0, 1.0) if socket.type == "RGBA" else source * 1.0
    if socket.type == "RGBA":
        return graph.combine(*socket.default_value[:3])
    return socket.default_value


def _embers(graph: Graph, glow: Value) -> tuple[Value, Value]:
    """A noise about 0.5 that stays on the wood, and the light of the embers in its hollows."""
    grain = graph.node("ShaderNodeAttribute", attribute_name="grain")["Vector"]
    is_bark = graph.node("ShaderNodeAttribute", attribute_name="girth")["Fac"] > 0
    own = graph.node("ShaderNodeTexCoord")["Object"] + graph.node("ShaderNodeObjectInfo")["Random"]
    where = graph.mix(is_bark, own, grain * (1.0, 1.0, 0.45))
    patches = graph.noise(where, 9.0, 3.0, Roughness=0.75)
    heat = graph.smoothstep(glow * 0.24 + 0.27 - patches, 0.0, 0.22) * graph.smoothstep(
        glow, 0, 0.3
    )
    return patches, incandescence(graph, heat * 0.7)
