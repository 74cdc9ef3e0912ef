"""A thin leaf: waxy above, pale and matt below, veined, and glowing when lit from behind."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import bpy

from ...core.base.attachments import Text
from ...core.foliage.forms import parse_form
from ...core.foliage.parameters import BladeLook, LeafMaterial
from ..blender.nodes import Graph, Value

UPTURNED = "upturned"  # on instances: the share of leaves that a gust has turned over
_SILVERING = 3.0  # Upturned leaves catch the sun, and look so much paler than shaded undersides.
_VEIN_PAIRS = 7
_BLADE_LENGTH = 0.08  # m, for which relief is scaled
# Light that has passed through a leaf is yellower than light that it reflects.
_TRANSMITTED = (1.55, 1.45, 0.5)


_BROWN, _YELLOWED = (0.09, 0.045, 0.015), (1.9, 1.35, 0.7)
IMAGE_MARK = "plantsim_leaf_form"


class _Detail(NamedTuple):
    colour: Value
    vein: Any = 0.0  # 1 on one
    normal: Value | None = None
    alpha: Value | None = None
    matt: Any = 0.0  # added to the roughness


def leaf(graph: Graph, material: LeafMaterial) -> Value:
    """For needles, strips and users' meshes."""
    vein = _veins(graph, material.veins) if material.veins != "none" else 0.0
    return _surface(graph, material, _Detail(graph.vertex_colour(), vein))


def blade(graph: Graph, material: BladeLook) -> Value:
    """Each leaf of each shoot has its own shade and blemishes."""
    assert material.form is not None
    form, uv = parse_form(material.form), graph.uv()
    image = graph.node("ShaderNodeTexImage", uv, image=_image(material.form), extension="EXTEND")
    vein, relief, edge = graph.separate(image["Color"])
    number = graph.node("ShaderNodeAttribute", attribute_name="leaf")["Fac"]
    own = graph.combine(
        graph.math("ROUND", number), graph.node("ShaderNodeObjectInfo")["Random"], 0
    )
    own = graph.node("ShaderNodeTexWhiteNoise", own)["Color"]
    (age, hue, sheen), where = graph.separate(own), uv + own * 37
    is_leaf, wear = number > 0.5, age * age * (2 * material.blemishes)

    patches = graph.noise(where, 3.0, 2.0, noise_dimensions="2D")
    specks = graph.noise(where, 17.0, 1.0, noise_dimensions="2D")
    cells = graph.node(
        "ShaderNodeTexVoronoi", uv, Scale=34.0, voronoi_dimensions="2D", feature="DISTANCE_TO_EDGE"
    )[0]
    if material.veins == "none":
        vein = vein * 0
    else:
        vein = graph.math(
            "MAXIMUM", vein * form.pale_veins, graph.smoothstep(cells, 0, 0.09, 0.16, 0)
        )
    plain = graph.vertex_colour()
    colour = (
        plain
        * graph.mix(hue, (0.82, 0.9, 1.05), (1.2, 1.1, 0.9))
        * (patches * 0.5 + relief * 0.16 + 0.64)
    )
    colour = graph.mix(
        graph.smoothstep(patches + edge * 0.15 + wear * 0.3, 0.66, 1.0), colour, colour * _YELLOWED
    )
    dead = graph.smoothstep(
        specks * 0.75 + patches * 0.3 + edge * edge * 0.14 + wear * 0.2, 0.84, 0.9
    )
    bitten = graph.smoothstep(specks * 0.35 + patches * 0.7 + edge * 0.1 + wear * 0.22, 0.93, 0.94)
    height = (
        relief * (patches * age + 0.4) * (0.024 * form.pucker + 0.002)
        + patches * 0.035
        + specks * 0.003
        + graph.math("MINIMUM", cells, 0.25) * 0.004
    )
    normal = graph.node("ShaderNodeBump", Height=height, Distance=_BLADE_LENGTH)[0]
    detail = _Detail(
        graph.mix(is_leaf, plain, graph.mix(dead * 0.85, colour, _BROWN)),
        vein,
        normal,
        image["Alpha"] * (1 - bitten * is_leaf),
        (sheen - 0.5) * 0.14 + (specks - 0.5) * 0.16 + dead * 0.3,
    )
    # Light that has bounced needs no detail, and Cycles skips the unused side.
    glow = graph.node("ShaderNodeBsdfTranslucent", Color=_transmitted(graph, material, plain))
    seen, rough = (
        _surface(graph, material, detail),
        graph.node("ShaderNodeBsdfDiffuse", Color=plain * 1.15),
    )
    bounced = graph.node("ShaderNodeAddShader", rough[0], glow[0])[0]
    is_seen = graph.node("ShaderNodeLightPath")["Is Camera Ray"]
    return graph.node("ShaderNodeMixShader", is_seen, bounced, seen)[0]


def _surface(graph: Graph, material: LeafMaterial, detail: _Detail) -> Value:
    below, colour = graph.node("ShaderNodeNewGeometry")["Backfacing"], detail.colour
    upper = graph.mix(detail.vein * 0.75, colour, colour * (1.7, 1.45, 1.2) + (0.035, 0.035, 0.01))
    pale = upper * 1.25 + (0.06, 0.065, 0.045)
    lower = graph.mix(material.underside, upper, pale)
    silvering = upturned(graph) * min(_SILVERING * material.underside, 1)
    surface = graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=graph.mix(silvering, graph.mix(below, upper, lower), pale),
        Roughness=graph.mix(below, 0.56 - 0.23 * material.leaf_gloss, 0.7) + detail.matt,
        Specular_IOR_Level=graph.mix(below, 0.2 + 0.28 * material.leaf_gloss, 0.1),
        Normal=detail.normal,
        Alpha=detail.alpha,
    )
    transmitted = _transmitted(graph, material, colour) * (1 - detail.vein * 0.4)
    transmitted = graph.vector_math("MINIMUM", transmitted, 1 - upper) * (detail.alpha or 1.0)
    glow = graph.node("ShaderNodeBsdfTranslucent", Color=transmitted, Normal=detail.normal)
    return graph.node("ShaderNodeAddShader", surface[0], glow[0])[0]


def _transmitted(graph: Graph, material: LeafMaterial, colour: Value) -> Value:
    """A green leaf passes about as much light as it reflects; a bright one cannot pass as much."""
    return (
        colour * _TRANSMITTED * (2.8 * material.translucency / (1 + graph.separate(colour)[0] * 3))
    )


def _image(form: Text) -> Any:
    """It is packed, so that the file needs no other."""
    from ...core.foliage.outlines import texture  # loads numba

    images: Any = bpy.data.images
    for image in images:
        if image.get(IMAGE_MARK) == form.body and image.library is None:
            return image
    pixels = texture(parse_form(form))
    name = f"{form.name.removesuffix('.json').title()} Leaf"
    image = images.new(name, *pixels.shape[:2], alpha=True, is_data=True)
    image[IMAGE_MARK], image.alpha_mode = form.body, "CHANNEL_PACKED"
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    return image


def upturned(graph: Graph) -> Value:
    return graph.node("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=UPTURNED)[2]


def _veins(graph: Graph, pattern: str) -> Value:
    """1 on a vein and 0 between them."""
    u, along, _ = graph.separate(graph.uv())
    across = abs(u - 0.5) / 0.75
    if pattern == "palmate":
        # Each main vein is a midrib of its own, so turn the nearest onto the axis.
        fan = math.radians(45)
        angle = graph.math("PINGPONG", graph.math("ARCTAN2", across, along), fan / 2)
        reach = (across * across + along * along) ** 0.5
        across, along = reach * graph.math("SINE", angle), reach * graph.math("COSINE", angle)
    midrib = graph.smoothstep(across + along * 0.01, 0.008, 0.022, 1, 0)
    side_vein = graph.math("PINGPONG", (along - across * 0.9) * _VEIN_PAIRS, 0.5)
    return graph.math("MAXIMUM", midrib, graph.smoothstep(side_vein, 0.015, 0.075, 0.6, 0))
