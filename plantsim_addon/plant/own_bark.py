"""Bark from the user's own texture set. The material is theirs, and so outlasts regrowing."""

from __future__ import annotations

from numbers import Real
from pathlib import Path
from typing import Any

import bpy

from ...core.base.errors import PlantSimError
from ...core.io.texture_sets import texture_set
from ..blender.nodes import Graph, Value
from ..materials import library
from ..materials.bark import Raised, bumped, displaced
from . import edits, relief

_WHOLE_DEPTH = 0.1  # m of radius. Thinner wood is raised less.


def use(plants: list[Any], path: Path, size: float, depth: float) -> Any:
    are_numbers = isinstance(size, Real) and isinstance(depth, Real)
    if not (are_numbers and 0.01 <= size <= 100 and 0 <= depth <= 0.2):
        raise PlantSimError("size must be from 0.01 to 100 m, and depth from 0 to 0.2 m")
    for plant in plants:
        if getattr(plant, "type", None) != "MESH" or "girth" not in plant.data.attributes:
            raise PlantSimError(f"{plant.name!r} has no bark; choose a single tree")
        edits.require_editable(plant)
    images = _loaded(texture_set(path))
    material = library.shaded(
        f"{path.stem} Bark", lambda graph: _shader(graph, images, size, depth)
    )
    material.diffuse_color = (0.16, 0.12, 0.085, 1)
    for plant in plants:
        if not plant.data.materials:  # The user has removed its slots.
            plant.data.materials.append(None)
        previous, plant.data.materials[0] = plant.data.materials[0], material
        library.release([previous])
        relief.attach(plant)
    return material


def _loaded(files: dict[str, Path]) -> dict[str, Any]:
    """They are packed, so that the .blend needs no other file."""
    images: dict[str, Any] = {}
    for role, file in files.items():
        try:
            images[role] = image = bpy.data.images.load(str(file))
            if not all(images[role].size):
                raise RuntimeError("Blender cannot decode it")
        except RuntimeError as error:
            bpy.data.batch_remove(list(images.values()))
            raise PlantSimError(f"{file.name} is not a readable picture: {error}") from error
        if role != "colour":
            images[role].colorspace_settings.is_data = True
        image.pack()
    return images


def _shader(graph: Graph, images: dict[str, Any], size: float, depth: float) -> Raised:
    width, height = images["colour"].size
    where = graph.uv() / (size, size * height / width, 1)
    maps: dict[str, Value] = {
        role: graph.node("ShaderNodeTexImage", where, image=image)["Color"]
        for role, image in images.items()
    }
    girth = graph.node("ShaderNodeAttribute", attribute_name="girth")["Fac"]
    # Without a height map, dark is deep.
    level = graph.separate(maps.get("height", maps["colour"]))[1]
    level = level if "height" in maps else level**0.45
    raised = (level - 0.5) * graph.smoothstep(girth, 0, _WHOLE_DEPTH, 0, depth)
    if "normal_dx" in maps:
        maps.setdefault("normal", maps["normal_dx"] * (1, -1, 1) + (0, 1, 0))
    is_mapped = "normal" in maps
    surface = graph.node(
        "ShaderNodeBsdfPrincipled",
        Base_Color=maps["colour"] * graph.vertex_colour(),
        Roughness=maps.get("roughness", 0.85),
        Specular_IOR_Level=0.25,
        Normal=graph.node("ShaderNodeNormalMap", Color=maps["normal"])[0]
        if is_mapped
        else bumped(graph, raised),
    )
    return Raised(surface[0], displaced(graph, raised))
