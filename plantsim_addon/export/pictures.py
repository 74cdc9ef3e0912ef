"""A game asset's looks as picture files, and as materials that every exporter understands."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Singles
from ...core.base.files import staged, writing
from ...core.base.progress import Progress, Steps
from ...core.encode.game.assets import Asset
from ...core.encode.gltf.parts import Look, eight_bits
from ...core.io.png import png
from ..blender import versions
from . import sides


class Pictures:
    """They are files, since Blender's OBJ and FBX exporters cannot refer to packed ones."""

    def __init__(self) -> None:
        self._files: dict[int, tuple[Path, bytes]] = {}
        self._materials: dict[Look, Any] = {}
        self._images: dict[int, Any] = {}

    @classmethod
    def encoding(cls, folder: Path, assets: Iterable[Asset]) -> Steps[Pictures]:
        made = cls()
        parts = (part for asset in assets for level in asset.levels for part in level.parts)
        looks = dict.fromkeys(part.look for part in parts)
        for done, look in enumerate(looks):
            for role, pixels, tint in (
                ("Colour", look.colour, np.ones(3)),
                ("Normal", look.normal, None),
            ):
                if pixels is not None and id(pixels) not in made._files:
                    yield Progress("Encoding pictures", done / len(looks))
                    content = png(eight_bits(pixels, tint, role == "Colour" and look.is_masked))
                    # Named by content, so that no other asset's picture is replaced.
                    name = f"{look.name} {role} {hashlib.sha256(content).hexdigest()[:8]}.png"
                    made._files[id(pixels)] = folder / sides.file_name(name), content
        return made

    def write(self) -> None:
        for path, content in self._files.values():
            with staged(path) as draft, writing(path):
                draft.write_bytes(content)

    def material(self, look: Look) -> Any:
        """Pictures go straight into the Principled BSDF. Exporters see through no other node."""
        if look in self._materials:
            return self._materials[look]
        material = self._materials[look] = bpy.data.materials.new(look.name)
        tree = versions.node_tree(material)
        surface = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
        surface.inputs["Roughness"].default_value = look.roughness
        surface.inputs["Specular IOR Level"].default_value = 0.1
        material.use_backface_culling, material.diffuse_color = not look.two_sided, (*look.tone, 1)
        colour = self._node(tree, look.colour, (-320, 300), is_data=False)
        tree.links.new(colour.outputs["Color"], surface.inputs["Base Color"])
        if look.is_masked:
            tree.links.new(colour.outputs["Alpha"], surface.inputs["Alpha"])
        if look.normal is not None:
            normal = tree.nodes.new("ShaderNodeNormalMap")
            normal.location = -220, 0
            picture = self._node(tree, look.normal, (-520, 0), is_data=True)
            tree.links.new(picture.outputs["Color"], normal.inputs["Color"])
            tree.links.new(normal.outputs[0], surface.inputs["Normal"])
        tree.nodes.active = colour
        return material

    def _node(self, tree: Any, pixels: Singles, at: tuple[int, int], *, is_data: bool) -> Any:
        if id(pixels) not in self._images:
            image: Any = bpy.data.images.load(str(self._files[id(pixels)][0]))
            image.colorspace_settings.is_data, image.alpha_mode = is_data, "CHANNEL_PACKED"
            if bpy.data.filepath and Path(image.filepath).is_relative_to(bpy.path.abspath("//")):
                image.filepath_raw = bpy.path.relpath(image.filepath)
            self._images[id(pixels)] = image
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image, node.location = self._images[id(pixels)], at
        return node
