"""Finds or builds Blender's materials. Plants with equal surface materials share one."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import bpy

from ...core.base.parameters import Colour
from ...core.foliage.parameters import BladeLook, LeafMaterial
from ...core.grow.wheat.parameters import BladeMaterial, EarMaterial, StrawMaterial
from ...core.mesh.parameters import BarkMaterial, EndGrainMaterial
from ...core.plant.properties import SurfaceMaterial, UserMaterial
from ..blender import versions
from ..blender.nodes import Graph, Value
from . import wheat
from .bark import Raised, bark
from .end_grain import end_grain
from .leaf import IMAGE_MARK, blade, leaf
from .plain import plain

_MARK, _FINGERPRINT = "plantsim_finish", "plantsim_fingerprint"


class Builder(NamedTuple):
    name: str
    mark: str  # what users' files know it by
    shader: Callable[[Graph, Any], Value | Raised]
    solid_colour: Colour  # shown in the viewport's Solid mode


BUILDERS: dict[type[SurfaceMaterial], Builder] = {
    SurfaceMaterial: Builder("Stalk", "Finish", plain, (0.2, 0.25, 0.08)),
    BarkMaterial: Builder("Bark", "BarkFinish", bark, (0.16, 0.12, 0.085)),
    EndGrainMaterial: Builder("End Grain", "EndGrainFinish", end_grain, (0.62, 0.45, 0.24)),
    LeafMaterial: Builder("Leaf", "LeafFinish", leaf, (0.08, 0.17, 0.03)),
    BladeLook: Builder("Leaf", "LeafBlade", blade, (0.08, 0.17, 0.03)),
    BladeMaterial: Builder("Wheat Blade", "BladeFinish", wheat.blade, (0.09, 0.22, 0.04)),
    StrawMaterial: Builder("Wheat Straw", "StrawFinish", wheat.straw, (0.2, 0.3, 0.09)),
    EarMaterial: Builder("Wheat Ear", "EarFinish", wheat.ear, (0.4, 0.42, 0.13)),
}


def is_generated(material: Any) -> bool:
    return _MARK in material


def disown(copy: Any) -> None:
    """Keep a changed copy of a generated material from being taken for the original."""
    for key in (_MARK, _FINGERPRINT):
        copy.pop(key, None)


def material_parameters(material: Any) -> dict[str, Any]:
    """The parameters that a generated material was built from; none for a user's own."""
    return dict(json.loads(material[_MARK])[1]) if is_generated(material) else {}


def material_for(surface_material: SurfaceMaterial, assigned: Any = None) -> Any:
    """The material for a slot that holds `assigned` so far. One of the user's own stays."""
    if assigned is not None and not is_generated(assigned):
        return assigned
    if isinstance(surface_material, UserMaterial):
        return bpy.data.materials.get(surface_material.material) or material_for(SurfaceMaterial())
    builder = BUILDERS[type(surface_material)]
    mark = _mark(surface_material)
    if assigned is not None and assigned[_MARK] == mark:
        return assigned
    for material in bpy.data.materials:
        if is_generated(material) and material[_MARK] == mark and _is_untouched(material):
            return material
    material = shaded(builder.name, lambda graph: builder.shader(graph, surface_material))
    material.diffuse_color = (*builder.solid_colour, 1.0)
    # A blade's polygon is nearly its outline, and shadows that look through it are slow.
    material.use_transparent_shadow = False
    material[_MARK], material[_FINGERPRINT] = mark, _fingerprint(material)
    return material


def show_as(material: Any, colour: Any) -> None:
    """Solid mode ignores nodes, so autumn or ripeness would not show there without this."""
    if material is not None and is_generated(material) and material.library is None:
        # It has no light through leaves and outlines each shoot, so true colours look black.
        material.diffuse_color = (*(part / (max(colour) + 1e-6) ** 0.45 for part in colour), 1.0)


def is_made_for(material: Any, surface_material: SurfaceMaterial) -> bool:
    generated = material and is_generated(material) and type(surface_material) in BUILDERS
    if not generated:
        return False
    # One from an earlier release lacks the parameters that have been added since.
    (kind, values), (wanted, own) = json.loads(material[_MARK]), json.loads(_mark(surface_material))
    return bool(kind == wanted and own | values == own)


def reused(surface_material: SurfaceMaterial, earlier: Iterable[Any]) -> Any:
    """The one among `earlier` that was made for this surface, even if edited; or a new one."""
    made = (each for each in earlier if is_made_for(each, surface_material))
    return material_for(surface_material, next(made, None))


def _mark(surface_material: SurfaceMaterial) -> str:
    return json.dumps([BUILDERS[type(surface_material)].mark, surface_material.stored()])


def release(materials: Iterable[Any]) -> None:
    """Remove those that are generated and unused. One whose nodes were edited stays in the file."""
    for material in set(materials):
        if material is not None and is_generated(material) and material.users == 0:
            if _is_untouched(material):
                bpy.data.materials.remove(material)
            else:
                material.use_fake_user = True
    bpy.data.batch_remove(
        [each for each in bpy.data.images if each.get(IMAGE_MARK) and not each.users]
    )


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


def shaded(name: str, shader: Callable[[Graph], Value | Raised]) -> Any:
    material = bpy.data.materials.new(name)
    graph = Graph(versions.node_tree(material))
    made = shader(graph)
    if isinstance(made, Raised):
        graph.node("ShaderNodeOutputMaterial", Surface=made.surface, Displacement=made.displacement)
        material.displacement_method = "DISPLACEMENT"
    else:
        graph.node("ShaderNodeOutputMaterial", Surface=made)
    graph.arrange()
    material.roughness = 0.8
    return material
