"""Materials as textures, baked by Cycles on a flat swatch.

Unwrapping a whole tree into one image would leave each twig a few pixels. Leaves all share the unit
square of UVs, and bark's UVs are metres, so one swatch serves a whole plant. Baking the nodes as
they stand also carries over a user's changes, and materials of their own.
"""

from __future__ import annotations

import io
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats, Singles, ints, singles
from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps, within
from ...core.encode.gltf.parts import Look, Part, Triangles, part_of
from ...core.encode.gltf.tiles import OVERLAP, seamless
from ...core.mesh.plant_mesh import painted
from ..blender import meshes
from ..blender.sampling import scratch_scene
from ..materials.library import material_parameters

_SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
_PLAIN = 0.01  # A swatch whose colour varies by less than this share needs no texture.
_TILE = 1.0  # m, about; a whole number of the pattern's size, so that rings and joints tile
_TILE_HEIGHT = 4.0  # m up the trunk, clear of the foot's moss
_TWIG_GIRTH = 0.015  # m. Thinner wood is a few pixels wide, and goes untextured.
_YOUNG_SHARE = 0.7  # of the mature radius, below which wood takes the tile of young bark
_LEAF_SHARE = 0.5  # of the texture size; a leaf is small beside a metre of bark
_RELIEF_SHARE = 0.5  # of the texture size; a pixel of normals takes three times as long
_STRIP = 85_000  # pixels baked at a time, which take about 0.7 s of one core for bark


class Swatches:
    """Bakes at one size. Plants that share a material share its pictures."""

    def __init__(self, size: int = 0, baked: dict[Any, Look] | None = None) -> None:
        self._size, self._baked = size, {} if baked is None else baked

    def at(self, size: int) -> Swatches:
        return Swatches(size, self._baked)

    def organ_look(self, material: Any, colours: Singles) -> Steps[Look]:
        """Of a material that is laid out on the unit square, on vertices of these colours."""
        if material is None or material.node_tree is None:
            solid = (0.8, 0.8, 0.8, 1) if material is None else material.diffuse_color
            return Look("Plain", singles(solid).reshape(1, 1, 4))
        typical = np.maximum(colours.mean(axis=0), 1e-3)
        key = material, self._size, *np.round(2 * np.log(typical))
        if key not in self._baked:
            colour = yield from _baking(material, int(self._size * _LEAF_SHARE), typical)
            if reads_colour(material):
                colour[..., :3] /= typical
            look = Look(material.name, colour, roughness=_roughness(material))
            plain = np.ptp(colour, axis=(0, 1)).max() <= _PLAIN * colour[..., :3].max()
            self._baked[key] = look.averaged() if plain else look
        return self._baked[key]

    def bark_parts(
        self, material: Any, mesh: Triangles, chosen: Any, girth: Singles
    ) -> Steps[list[Part]]:
        """Old bark, young bark and twigs. Vertex colours carry each one's tone into the next."""
        values = material_parameters(material)
        pattern, mature = values.get("bark_size", _TILE), values.get("bark_mature_radius", 0.1)
        tile = pattern * max(round(_TILE / pattern), 1)
        face_girth = girth[mesh.corners].mean(axis=1)
        age = np.digitize(face_girth, [_TWIG_GIRTH, max(_YOUNG_SHARE * mature, _TWIG_GIRTH)])
        mesh = mesh._replace(uv=mesh.uv / np.float32(tile))

        parts, girths = [], []
        for index in np.unique(age[chosen]).tolist():
            own, key = chosen & (age == index), (material, self._size, index)
            girths.append(float(np.quantile(face_girth[own], 0.75 if index else 0.5)))
            if key not in self._baked:
                baking = self._bark_look(material, index, tile, girths[-1])
                self._baked[key] = yield from within(baking, index / 3, (index + 1) / 3)
            parts.append(part_of(mesh, own, self._baked[key]))

        def toned(part: Part) -> Part:
            where = np.log(np.maximum(girth[part.source], 1e-6))
            table = np.array([each.look.tone for each in parts])
            wanted = np.stack([np.interp(where, np.log(girths), each) for each in table.T], axis=1)
            return replace(part, colour=singles(part.colour * wanted / part.look.tone.clip(1e-4)))

        return list(map(toned, parts))

    def _bark_look(self, material: Any, age: int, tile: float, girth: float) -> Steps[Look]:
        title, side = (("Twigs", 32), ("Young", self._size // 2), ("Old", self._size))[age]
        tiles = []
        for size, is_relief in ((side, False), (int(side * _RELIEF_SHARE), True)):
            swatch = round(size * (1 + OVERLAP))
            baked = yield from _baking(material, swatch, np.ones(3), tile, girth, is_relief)
            tiles.append(seamless(baked, size))
        colour, normal = tiles
        name, roughness = f"{material.name} {title}", _roughness(material)
        look = Look(name, colour, normal, roughness, two_sided=False, metres=tile)
        return look if age else look.averaged()


def reads_colour(material: Any) -> bool:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return any(
        node.type == "VERTEX_COLOR" or getattr(node, "attribute_name", "") == "colour"
        for node in nodes
    )


def _principled(material: Any) -> Any:
    return next((node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED"), None)


def _roughness(material: Any) -> float:
    """Leaves vary theirs by side. Engines give them full specular, so they are kept matt."""
    surface = _principled(material)
    socket = surface and surface.inputs["Roughness"]
    return min(max(socket.default_value, 0.0), 1.0) if socket and not socket.is_linked else 0.75


def _baking(
    material: Any,
    size: int,
    colour: Floats,
    tile: float = 0.0,
    girth: float = 0.0,
    is_relief: bool = False,
) -> Steps[Singles]:
    """Colour with alpha, or the normals. A `tile` of bark is so many metres wide."""
    if "cycles" not in bpy.context.preferences.addons:  # type: ignore[union-attr]
        raise PlantSimError("baking textures needs Cycles; enable its add-on")
    strips, height = [], max(_STRIP // size, 1)
    for start in range(0, size, height):
        yield Progress("Baking textures", start / size)
        rows = range(start, min(start + height, size))
        strips.append(_strip(material, size, rows, colour, tile, girth, is_relief))
    return np.concatenate(strips)


def _strip(
    material: Any,
    size: int,
    rows: range,
    colour: Floats,
    tile: float,
    girth: float,
    is_relief: bool,
) -> Singles:
    """Some rows of the swatch. Its other rows fall outside the image."""
    with scratch_scene() as (scene, made):
        scene.render.engine, scene.cycles.use_denoising = "CYCLES", False
        scene.cycles.samples, scene.cycles.max_bounces = 1, 0
        made.append(copy := material.copy())
        image: Any = bpy.data.images.new("Bake", size, len(rows), float_buffer=True, is_data=True)
        made.append(image)
        corners = _SQUARE * (tile * (1 + OVERLAP) or 1)
        upright = corners[:, [0, 2, 1]]  # Moss would cover a level one.
        made.append(data := meshes.new_mesh("Swatch", upright, ints([0, 4]), ints(range(4))))
        look = painted(singles(np.tile(colour, (4, 1))), singles(corners[:, :2]), ints([0]))
        meshes.write_layers(data, look, [copy])
        meshes.write(
            data, "grain", "FLOAT_VECTOR", "POINT", np.add(upright, (0, 0.13, _TILE_HEIGHT))
        )
        meshes.write(data, "girth", "FLOAT", "POINT", np.full(4, girth))
        data.uv_layers.active = data.uv_layers.new(name="Bake", do_init=False)
        in_strip = (_SQUARE[:, :2] * size - (0, rows.start)) / (size, len(rows))
        meshes.write(data, "Bake", "FLOAT2", "CORNER", in_strip)
        made.append(swatch := bpy.data.objects.new("Swatch", data))
        scene.collection.objects.link(swatch)
        tree = copy.node_tree
        tree.nodes.active = target = tree.nodes.new("ShaderNodeTexImage")
        target.image, target.select = image, True

        def baked(kind: str, **options: Any) -> Singles:
            layer = scene.view_layers[0]
            swatch.select_set(True, view_layer=layer)
            quiet = redirect_stdout(io.StringIO())  # Each bake reminds the user to save its image.
            with (
                quiet,
                bpy.context.temp_override(
                    scene=scene,
                    view_layer=layer,
                    active_object=swatch,
                    object=swatch,
                    selected_objects=[swatch],
                ),
            ):
                bpy.ops.object.bake(type=kind, margin=0, **options)  # type: ignore[arg-type]
            pixels = np.empty((len(rows), size, 4), np.float32)
            image.pixels.foreach_get(pixels.ravel())
            return pixels

        surface = _principled(copy)
        cutout = surface and next(
            (link.from_socket for link in surface.inputs["Alpha"].links), None
        )
        if cutout:  # It would darken the colour, so it is baked on its own.
            tree.links.remove(surface.inputs["Alpha"].links[0])
        # Cycles computes whatever is linked, so each pass gets only what it needs.
        for link in (
            surface.inputs["Base Color" if is_relief else "Normal"].links if surface else ()
        ):
            tree.links.remove(link)
        if is_relief:
            return baked("NORMAL")[..., :3]
        pixels = baked("DIFFUSE", pass_filter={"COLOR"})
        if cutout:
            tree.links.new(cutout, tree.get_output_node("CYCLES").inputs["Surface"])
        pixels[..., 3] = baked("EMIT")[..., 0] if cutout else 1
        return pixels
