"""Finds or builds the material for a finish. Plants with equal finishes share one material."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import bpy

from ...core.grow.tree.parameters import LeafFinish
from ...core.grow.wheat.parameters import BladeFinish, EarFinish, StrawFinish
from ...core.mesh.parameters import BarkFinish, EndGrainFinish
from ...core.parameters import Colour
from ...core.plant.properties import Finish, UserFinish
from .. import versions
from ..nodes import Graph, Value
from . import wheat
from .bark import bark
from .end_grain import end_grain
from .leaf import leaf
from .plain import plain

_MARK, _FINGERPRINT = "plantsim_finish", "plantsim_fingerprint"


class Builder(NamedTuple):
    name: str
    shader: Callable[[Graph, Any], Value]
    solid_colour: Colour  # shown in the viewport's Solid mode


BUILDERS: dict[type[Finish], Builder] = {
    Finish: Builder("Stalk", plain, (0.2, 0.25, 0.08)),
    BarkFinish: Builder("Bark", bark, (0.16, 0.12, 0.085)),
    EndGrainFinish: Builder("End Grain", end_grain, (0.62, 0.45, 0.24)),
    LeafFinish: Builder("Leaf", leaf, (0.08, 0.17, 0.03)),
    BladeFinish: Builder("Wheat Blade", wheat.blade, (0.09, 0.22, 0.04)),
    StrawFinish: Builder("Wheat Straw", wheat.straw, (0.2, 0.3, 0.09)),
    EarFinish: Builder("Wheat Ear", wheat.ear, (0.4, 0.42, 0.13)),
}


def is_generated(material: Any) -> bool:
    return _MARK in material


def disown(copy: Any) -> None:
    """Keep a changed copy of a generated material from being taken for the original."""
    for key in (_MARK, _FINGERPRINT):
        copy.pop(key, None)


def finish_values(material: Any) -> dict[str, Any]:
    """The parameters that a generated material was built from; none for a user's own."""
    return dict(json.loads(material[_MARK])[1]) if is_generated(material) else {}


def material_for(finish: Finish, assigned: Any = None) -> Any:
    """The material for a slot that holds `assigned` so far. One of the user's own stays."""
    if assigned is not None and not is_generated(assigned):
        return assigned
    if isinstance(finish, UserFinish):
        return bpy.data.materials.get(finish.material) or material_for(Finish())
    builder = BUILDERS[type(finish)]
    mark = _mark(finish)
    if assigned is not None and assigned[_MARK] == mark:
        return assigned
    for material in bpy.data.materials:
        if is_generated(material) and material[_MARK] == mark and _is_untouched(material):
            return material
    material = shaded(builder.name, lambda graph: builder.shader(graph, finish))
    material.diffuse_color = (*builder.solid_colour, 1.0)
    material[_MARK], material[_FINGERPRINT] = mark, _fingerprint(material)
    return material


def show_as(material: Any, colour: Any) -> None:
    """Solid mode ignores nodes, so autumn or ripeness would not show there without this."""
    if material is not None and is_generated(material) and material.library is None:
        # It has no light through leaves and outlines each shoot, so true colours look black.
        material.diffuse_color = (*(part / (max(colour) + 1e-6) ** 0.45 for part in colour), 1.0)


def reused(finish: Finish, earlier: Iterable[Any]) -> Any:
    """The material for a finish: the one among `earlier` that was made for it, even if edited."""
    made = (m for m in earlier if m and is_generated(m) and m[_MARK] == _mark(finish))
    return material_for(finish, next(made, None))


def _mark(finish: Finish) -> str:
    return json.dumps([type(finish).__name__, finish.stored()])


def release(materials: Iterable[Any]) -> None:
    """Remove those that are generated and unused. One whose nodes were edited stays in the file."""
    for material in set(materials):
        if material is not None and is_generated(material) and material.users == 0:
            if _is_untouched(material):
                bpy.data.materials.remove(material)
            else:
                material.use_fake_user = True


def _is_untouched(material: Any) -> bool:
    return material.library is None and material.get(_FINGERPRINT) == _fingerprint(material)


def _fingerprint(material: Any) -> str:
    state = [
        (node.bl_idname, getattr(node, "operation", ""), socket.is_linked, _numbers(socket))
        for node in material.node_tree.nodes
        for socket in node.inputs
    ]
    return f"{zlib.crc32(repr((len(material.node_tree.nodes), state)).encode()):08x}"


def _numbers(socket: Any) -> Any:
    value: Any = getattr(socket, "default_value", None)
    return value[:] if hasattr(value, "__len__") else value


def shaded(name: str, shader: Callable[[Graph], Value]) -> Any:
    material = bpy.data.materials.new(name)
    graph = Graph(versions.node_tree(material))
    graph.node("ShaderNodeOutputMaterial", Surface=shader(graph))
    graph.arrange()
    material.roughness = 0.8
    return material
