"""A plant as engines need it: triangles of one material, with one UV and normal for each vertex.

Every exported vertex records the source vertex that moves it. For a leaf that is the joint of its
shoot's anchor, so any pose of the small source mesh gives the pose of all the foliage.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Flags, Floats, Ints, Singles, floats, ints, singles, unit
from ...base.indices import spread_out
from ...base.kernels import kernel
from ...base.vectors import add_scaled, cross, load, normalized, store, sub
from ...io.png import srgb
from ...mesh.assemble import anchor_frames, with_arms

_FAINT_CONTRAST = 0.1  # a texture's standard deviation over its mean
_ROOTS = 1023
_MOST_SPLIT_RATIO = 1.3  # vertices after splitting along seams, for each before


@dataclass(frozen=True, eq=False)
class Look:
    """A baked material. Images are linear, with row 0 at v = 0; one of 1 × 1 is a plain colour."""

    name: str
    colour: Singles  # (rows, columns, 4), to be multiplied by the vertices' colour; may exceed 1
    normal: Singles | None = None  # (rows, columns, 3) in tangent space, from 0 to 1
    roughness: float = 0.8
    two_sided: bool = True
    repeats: bool = True
    cutoff: float = 0.5  # of alpha, times the vertices' opacity
    ambient: float = 1.0  # the share of the sky's light that reaches it
    metres: float = 1.0  # that a tile of bark spans

    @cached_property
    def is_masked(self) -> bool:
        return bool(self.colour[..., 3].min() < 0.5)

    @cached_property
    def tone(self) -> Floats:
        return floats(self.colour[..., :3].mean(axis=(0, 1)))

    @property
    def textured(self) -> bool:
        return self.colour.size > 4 or self.normal is not None

    def averaged(self) -> Look:
        return replace(self, colour=self.colour.mean(axis=(0, 1), keepdims=True), normal=None)


def eight_bits(pixels: Singles, tint: Floats | None, has_alpha: bool) -> NDArray[np.uint8]:
    """A look's image with its rows from the top. A colour takes a `tint`, and becomes sRGB."""
    values = pixels[::-1, :, : 3 + has_alpha]
    if tint is None:
        return np.asarray(np.round(values.clip(0, 1) * 255), np.uint8)
    # A table by the square root is exact to a step, and far quicker than the power.
    table = np.round(srgb(np.linspace(0, 1, _ROOTS + 1) ** 2) * 255).astype(np.uint8)
    roots = np.sqrt((values[..., :3] * singles(tint)).clip(0, 1)) * _ROOTS + 0.5
    colour = table[roots.astype(np.uint16)]
    return np.dstack([colour, eight_bits(pixels[..., 3:], None, False)]) if has_alpha else colour


class Triangles(NamedTuple):
    """A mesh as Blender holds it."""

    positions: Singles  # (vertices, 3)
    normals: Singles  # (vertices, 3)
    colour: Singles  # (vertices, 3)
    corners: Ints  # (triangles, 3)
    uv: Singles  # (triangles, 3, 2)
    slot: Ints  # (triangles,) material


class Anchors(NamedTuple):
    joint: Ints  # the first of each anchor's three source vertices
    shape: Ints
    scale: Floats


@dataclass(frozen=True, eq=False)
class Part:
    look: Look
    source: Ints  # (vertices,)
    local: Singles  # (vertices, 3) m from the source vertex, in its anchor's frame; else 0
    normals: Singles
    uv: Singles
    colour: Singles
    triangles: Ints
    opacity: Singles | None = None

    def reordered(self, order: Any) -> Part:
        """With its vertices in this order."""
        names = ("source", "local", "normals", "uv", "colour", "opacity")
        moved = {name: each[order] for name in names if (each := getattr(self, name)) is not None}
        return replace(self, triangles=ints(np.argsort(order)[self.triangles]), **moved)


class Drawn(NamedTuple):
    """A plant as Blender draws it."""

    mesh: Triangles
    is_bark: Flags  # (vertices,)
    surface: list[Part]  # its own faces
    shoots: list[list[Part]]  # the shapes on its anchors
    anchors: Anchors


class Points(NamedTuple):
    """Exported vertices, as functions of the source mesh."""

    source: Ints
    local: Singles

    @classmethod
    def of(cls, parts: Sequence[Part]) -> Points:
        source = np.concatenate([part.source for part in parts])
        return cls(source, np.concatenate([part.local for part in parts]))

    @classmethod
    def on_mesh(cls, source: Ints) -> Points:
        return cls(source, np.zeros((len(source), 3), np.float32))

    def sample(self, count: int) -> Points:
        chosen = spread_out(len(self.source), count)
        return Points(self.source[chosen], self.local[chosen])

    @property
    def in_shoot(self) -> Flags:
        return np.asarray(self.local.any(axis=1))

    def posed(self, mesh: Floats) -> Floats:
        """Their positions, given those of the source `mesh`."""
        points = np.empty((len(self.source), 3))
        _pose(floats(mesh), ints(self.source), singles(self.local), points)
        return points


@kernel
def _pose(mesh: Floats, source: Ints, local: Singles, points: Floats) -> None:
    framed, x, y, z = -1, (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    for point in range(len(source)):
        joint, (a, b, c) = load(mesh, source[point]), load(local, point)
        if (a or b or c) and source[point] != framed:
            framed = source[point]
            x = normalized(sub(load(mesh, framed + 1), joint))
            z = normalized(cross(x, sub(load(mesh, framed + 2), joint)))
            y = cross(z, x)
        store(points, point, add_scaled(add_scaled(add_scaled(joint, x, a), y, b), z, c))


def part_of(mesh: Triangles, chosen: Flags, look: Look) -> Part:
    """The chosen triangles. Vertices are split along UV seams, if a texture would show them."""
    vertex, uv = mesh.corners[chosen].ravel(), singles(mesh.uv[chosen]).reshape(-1, 2)
    key: Any = vertex.astype(np.int64)
    if look.textured:
        key = key * len(uv) + np.unique(uv.view(np.int64).ravel(), return_inverse=True)[1]
    _, corner, index = np.unique(key, return_index=True, return_inverse=True)
    source = vertex[corner]
    return Part(
        look=look,
        source=source,
        local=np.zeros((len(source), 3), np.float32),
        normals=mesh.normals[source],
        uv=uv[corner],
        colour=mesh.colour[source],
        triangles=ints(index).reshape(-1, 3),
    )


def part_with_few_seams(mesh: Triangles, chosen: Flags, look: Look) -> Part:
    """As `part_of`, but a faint texture is averaged if its UV seams would add many vertices."""
    part, colour = part_of(mesh, chosen, look), look.colour
    faint = (colour.std(axis=(0, 1)) <= _FAINT_CONTRAST * colour.mean(axis=(0, 1))).all()
    if faint and len(part.source) > _MOST_SPLIT_RATIO * len(np.unique(part.source)):
        return part_of(mesh, chosen, look.averaged())
    return part


def shoot_part(shape: Triangles, chosen: Flags, look: Look) -> Part:
    """Part of a shoot's shape, in its own frame and not yet on any anchor."""
    part = part_of(shape, chosen, look)
    return replace(part, local=shape.positions[part.source])


def scattered(shoots: Sequence[Sequence[Part]], anchors: Anchors, plant: Triangles) -> list[Part]:
    """A copy of its shape's parts on each anchor, gathered into one part for each look."""
    copies: dict[Look, list[Part]] = {}
    for shape, parts in enumerate(shoots):
        joint, scale = anchors.joint[anchors.shape == shape], anchors.scale[anchors.shape == shape]
        frames = anchor_frames(floats(plant.positions[with_arms(joint)]))
        for part in parts if len(joint) else ():
            count = len(part.source)
            triangles = part.triangles + count * np.arange(len(joint))[:, None, None]
            copy = Part(
                look=part.look,
                source=np.repeat(joint, count),
                local=singles(scale[:, None, None] * part.local).reshape(-1, 3),
                normals=singles(part.normals @ frames.transpose(0, 2, 1)).reshape(-1, 3),
                uv=np.tile(part.uv, (len(joint), 1)),
                colour=(plant.colour[joint, None] * part.colour).reshape(-1, 3),
                triangles=ints(triangles).reshape(-1, 3),
            )
            copies.setdefault(part.look, []).append(copy)
    return [_joined(parts) for parts in copies.values()]


def _joined(parts: Sequence[Part]) -> Part:
    first = np.cumsum([0] + [len(part.source) for part in parts[:-1]])
    triangles = [part.triangles + shift for part, shift in zip(parts, first, strict=True)]
    columns = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("source", "local", "normals", "uv", "colour")
    }
    return Part(look=parts[0].look, triangles=ints(np.concatenate(triangles)), **columns)


def tangents(part: Part, positions: Floats) -> Singles:
    """(vertices, 4): the direction of growing U, and +1, since bark's UVs are never mirrored."""
    edge = positions[part.triangles[:, 1:]] - positions[part.triangles[:, :1]]
    step = part.uv[part.triangles[:, 1:]] - part.uv[part.triangles[:, :1]]
    along_u = unit(edge[:, 0] * step[:, 1, 1:] - edge[:, 1] * step[:, 0, 1:])
    total = np.zeros_like(positions)
    np.add.at(total, part.triangles, along_u[:, None])
    orthogonal = np.cross(np.cross(part.normals, total), part.normals)
    return singles(np.column_stack([directions(orthogonal), np.ones(len(orthogonal))]))


def directions(vectors: Any) -> Singles:
    """Unit vectors. glTF allows no zero normal or tangent, so those point up."""
    found = unit(vectors)
    found[~found.any(axis=1), 2] = 1
    return singles(found)


def y_up(vectors: Any) -> Singles:
    """Blender's x, y, z as glTF's x, z, -y. A fourth component stays."""
    turned = np.array(vectors, np.float32, order="C")
    turned[..., 1], turned[..., 2] = vectors[..., 2], -vectors[..., 1]
    return turned
