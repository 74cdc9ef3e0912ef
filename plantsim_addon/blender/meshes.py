"""Bulk transfer of arrays to and from Blender meshes.

`foreach_set` copies memory only on raw attribute layers whose type matches the array's; on
`vertices` or `loops` it converts element by element. So it does for `loop_start`, unless that is
given unsigned.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.base.arrays import Floats, Ints, floats, ints, singles, transformed
from ...core.base.errors import PlantSimError

if TYPE_CHECKING:
    from ...core.mesh.edges import Edges
    from ...core.mesh.plant_mesh import Layer

LAYERS: dict[str, tuple[str, int, type]] = {
    "INT": ("value", 1, np.int32),
    "FLOAT": ("value", 1, np.float32),
    "BOOLEAN": ("value", 1, np.bool_),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}


def new_mesh(
    name: str, vertices: ArrayLike, face_start: Ints, corners: Ints, edges: Edges | None = None
) -> Any:
    """A smooth-shaded mesh. Face i has the vertices `corners[face_start[i]:face_start[i + 1]]`.

    Without `edges` Blender finds them, which is slow for a large mesh but needs no kernel.
    """
    points = singles(vertices)
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(len(points))
    mesh.loops.add(corners.size)
    mesh.polygons.add(len(face_start) - 1)
    write(mesh, "position", "FLOAT_VECTOR", "POINT", points)
    write(mesh, ".corner_vert", "INT", "CORNER", corners)
    mesh.polygons.foreach_set("loop_start", ints(face_start[:-1]).view(np.uint32))
    if edges is not None and len(edges.ends):
        mesh.edges.add(len(edges.ends))
        mesh.attributes[".edge_verts"].data.foreach_set("value", edges.ends.ravel())
        write(mesh, ".corner_edge", "INT", "CORNER", edges.of_corner)
    mesh.update(calc_edges=edges is None)
    return mesh


def write(mesh: Any, name: str, kind: str, domain: str, values: ArrayLike) -> None:
    field, _, dtype = LAYERS[kind]
    layer = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
    layer.data.foreach_set(field, np.ascontiguousarray(values, dtype).ravel())


def read(mesh: Any, name: str) -> NDArray[Any]:
    if (layer := mesh.attributes.get(name)) is None:
        raise PlantSimError(f"mesh {mesh.name!r} has lost its attribute {name!r}; regrow it")
    field, width, dtype = LAYERS[layer.data_type]
    values: NDArray[Any] = np.empty(len(layer.data) * width, dtype)
    layer.data.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


def write_layers(mesh: Any, layers: dict[str, Layer], materials: Sequence[Any]) -> None:
    for name, (kind, domain, values) in layers.items():
        if (kind, domain) == ("FLOAT2", "CORNER"):
            mesh.uv_layers.new(name=name, do_init=False)
        if domain == "EDGE":
            at_corners, values = (
                values,
                np.zeros_like(values, shape=(len(mesh.edges), *values.shape[1:])),
            )
            values[read(mesh, ".corner_edge")] = at_corners
        write(mesh, name, kind, domain, values)
    if "colour" in layers:
        mesh.color_attributes.active_color_name = "colour"
        mesh.color_attributes.default_color_name = "colour"
    for material in materials:
        mesh.materials.append(material)


def read_layers(mesh: Any) -> dict[str, tuple[str, str, NDArray[Any]]]:
    """The kind, domain and values of each attribute that users see. Edges' are given at corners."""
    layers = {}
    for layer in mesh.attributes:
        is_internal = layer.name.startswith(".") and layer.name != ".uv_seam"
        if layer.data_type in LAYERS and layer.name != "position" and not is_internal:
            values = read(mesh, layer.name)
            if layer.domain == "EDGE":
                values = values[read(mesh, ".corner_edge") if len(mesh.loops) else ints([])]
            layers[layer.name] = (layer.data_type, layer.domain, values)
    return layers


def copy_roles(old: Any, mesh: Any) -> None:
    """Which UV map and which colours are rendered, and which are edited."""
    for layer in old.uv_layers:
        mesh.uv_layers[layer.name].active_render = layer.active_render
    for role in ("active_color_name", "default_color_name"):
        setattr(mesh.color_attributes, role, getattr(old.color_attributes, role))


def read_groups(source: Any) -> dict[str, Floats]:
    """An object's vertex groups, with NaN for non-members. Blender has no bulk access to them."""
    weights = np.full((len(source.vertex_groups), len(source.data.vertices)), np.nan)
    for vertex in source.data.vertices if len(weights) else ():
        for member in vertex.groups:
            weights[member.group, vertex.index] = member.weight
    return {group.name: weights[group.index] for group in source.vertex_groups}


def write_groups(target: Any, groups: dict[str, Floats], source: Ints) -> None:
    """Give each vertex the weights of its `source` vertex."""
    for name, weights in groups.items():
        group, own = target.vertex_groups.new(name=name), weights[source]
        for vertex in np.flatnonzero(~np.isnan(own)).tolist():
            group.add([vertex], own[vertex], "REPLACE")


def positions(mesh: Any, matrix: Any = None) -> Floats:
    """Vertex positions, through a 4 × 4 `matrix` if one is given."""
    points = floats(read(mesh, "position")) if "position" in mesh.attributes else np.zeros((0, 3))
    return points if matrix is None else transformed(matrix, points)


def face_offsets(mesh: Any) -> Ints:
    """(faces + 1,) offsets into the corners."""
    start = np.full(len(mesh.polygons) + 1, len(mesh.loops), np.int32)
    mesh.polygons.foreach_get("loop_start", start[:-1].view(np.uint32))
    return start


def triangles(mesh: Any) -> tuple[Ints, Ints]:
    """Blender's own triangulation: vertices (t, 3), and the face (t,) of each triangle."""
    if 0 < len(mesh.loops) == 3 * len(mesh.polygons):  # It hands those out ten times slower.
        return read(mesh, ".corner_vert").reshape(-1, 3), ints(np.arange(len(mesh.polygons)))
    count = len(mesh.loop_triangles)
    corners, face = np.empty(3 * count, np.int32), np.empty(count, np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    mesh.loop_triangle_polygons.foreach_get("value", face)
    return corners.reshape(-1, 3), face
