"""Every difference between Blender 4.2 and later versions."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from .nodes import Graph, Value


def _since(major: int, minor: int) -> bool:
    return tuple(bpy.app.version) >= (major, minor, 0)


def node_tree(owner: Any) -> Any:
    """The node tree of a new material or world. Since 5.0 they always have one."""
    if not _since(5, 0):
        owner.use_nodes = True
    return owner.node_tree


def modifier_input(modifier: Any, name: str) -> Any:
    identifier = modifier.node_group.interface.items_tree[name].identifier
    if _since(5, 2):
        return getattr(modifier.properties.inputs, identifier).value
    return modifier[identifier]


def set_modifier_input(modifier: Any, name: str, value: Any) -> None:
    identifier = modifier.node_group.interface.items_tree[name].identifier
    if _since(5, 2):
        getattr(modifier.properties.inputs, identifier).value = value
    else:
        modifier[identifier] = value
    modifier.id_data.update_tag()


def modifier_input_path(modifier: Any, name: str) -> str:
    """From the object, for a driver."""
    identifier = modifier.node_group.interface.items_tree[name].identifier
    tail = f".properties.inputs.{identifier}.value" if _since(5, 2) else f'["{identifier}"]'
    return f"{modifier.path_from_id()}{tail}"


def eevee() -> str:
    return "BLENDER_EEVEE" if _since(5, 0) else "BLENDER_EEVEE_NEXT"


def set_file_format(settings: Any, file_format: str) -> None:
    if _since(5, 0):
        settings.media_type = "VIDEO" if file_format == "FFMPEG" else "IMAGE"
    settings.file_format = file_format


def new_curve(owner: Any, path: str, index: int) -> Any:
    """An empty curve in a datablock's action, which is made if there is none."""
    animation = owner.animation_data or owner.animation_data_create()
    if animation.action is None:
        animation.action = bpy.data.actions.new(getattr(owner, "user", owner).name)
    if _since(4, 4):
        return animation.action.fcurve_ensure_for_datablock(owner, path, index=index)
    return animation.action.fcurves.new(path, index=index)


def transform_geometry(graph: Graph, geometry: Value, matrix: Value) -> Value:
    """Since 5.0 the node's mode is a socket."""
    mode = {"Mode": "Matrix"} if _since(5, 0) else {"mode": "MATRIX"}
    return graph.node("GeometryNodeTransform", geometry, **mode, Transform=matrix)[0]


def literal_path(path: Path) -> str:
    """For a render's output. Since 4.5 braces in it name variables."""
    return str(path).replace("{", "{{").replace("}", "}}") if _since(4, 5) else str(path)
