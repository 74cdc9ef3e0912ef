"""Organs: each is a shape and a transform. Organs may share a shape, and with it its hierarchy.

In a shape's own frame the origin is the joint, on the axis of whatever bears the organ. An organ
that stands off its stem (a blade, a leafy shoot) reaches out along +X with its upper side to +Z.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Any

import numpy as np

from ..base.arrays import (
    Flags,
    Floats,
    Ints,
    Singles,
    flags,
    floats,
    gather,
    ints,
    owners,
    singles,
    starts,
)
from .skeleton import require


class OrganKind(IntEnum):
    """The values of the `organ_kind` face attribute."""

    STEM = 0
    LEAF = 1
    SHEATH = 2
    EAR = 3


KIND_NAMES = ("stem", "blade", "sheath", "ear")  # in tables and other files
_PLACED_AT_ONCE = 50_000  # vertices. A matrix for each of millions would triple the memory.


@dataclass(frozen=True, eq=False)
class Shapes:
    """Triangle meshes laid end to end."""

    vertex_start: Ints  # (shapes + 1,)
    triangle_start: Ints  # (shapes + 1,)
    instanced: Flags  # (shapes,) drawn as instances on anchors, and so moved as a rigid body
    vertices: Floats  # (vertices, 3) m, in the shape's own frame
    along: Floats  # (vertices,) added to the organ's place to give the vertex's; 0 if rigid
    colour: Singles  # (vertices, 3) linear RGB
    triangles: Ints  # (triangles, 3) counted from the shape's first vertex
    uv: Singles  # (triangles, 3, 2)
    slot: Ints  # (triangles,) index into the plant's surface materials
    part: Ints  # (vertices,) which leaf of a leafy shoot, from 1; 1 in an awn; otherwise 0

    def __len__(self) -> int:
        return len(self.instanced)

    @classmethod
    def single(
        cls,
        vertices: Any,
        triangles: Any,
        *,
        instanced: bool = False,
        along: Any = 0,
        colour: Any = 0.5,
        uv: Any = 0,
        slot: Any = 0,
        part: Any = 0,
    ) -> Shapes:
        """One shape. Per-vertex and per-triangle values are broadcast."""
        count, faces = len(vertices), len(triangles)
        return cls(
            vertex_start=starts([count]),
            triangle_start=starts([faces]),
            instanced=flags([instanced]),
            vertices=floats(vertices).reshape(-1, 3),
            along=floats(np.full(count, along)),
            colour=singles(np.full((count, 3), colour)),
            triangles=ints(triangles).reshape(-1, 3),
            uv=singles(np.full((faces, 3, 2), uv)),
            slot=ints(np.full(faces, slot)),
            part=ints(np.full(count, part)),
        )

    @classmethod
    def joined(cls, libraries: Sequence[Shapes]) -> Shapes:
        columns = _concatenated(libraries)
        for name in ("vertex_start", "triangle_start"):
            counts = [np.diff(getattr(library, name)) for library in libraries]
            columns[name] = starts(np.concatenate(counts))
        return cls(**columns)

    @classmethod
    def none(cls) -> Shapes:
        blank = cls.single(np.zeros((0, 3)), np.zeros((0, 3)))
        return replace(blank, vertex_start=ints([0]), triangle_start=ints([0]), instanced=flags([]))

    @property
    def corners(self) -> Ints:
        """(triangles, 3) counted from the first vertex of all."""
        return ints(self.triangles + self.vertex_start[owners(self.triangle_start), None])

    def placed(
        self, shape: Ints, origin: Floats, rotation: Floats, scale: Floats
    ) -> tuple[Floats, Ints, Ints]:
        """Copies laid end to end: their vertices, the source of each, and the copies' offsets."""
        source, start = gather(self.vertex_start, shape)
        copy, points = owners(start), np.empty((len(source), 3))
        for first in range(0, len(source), _PLACED_AT_ONCE):
            some = slice(first, first + _PLACED_AT_ONCE)
            # For short rows, `take` is several times faster than indexing.
            row, local = copy[some], self.vertices.take(source[some], axis=0)
            turned = np.einsum("vij,vj->vi", rotation.take(row, axis=0), local)
            points[some] = origin.take(row, axis=0) + scale.take(row)[:, None] * turned
        return points, source, start

    def placed_triangles(self, shape: Ints, first_vertex: Ints) -> tuple[Ints, Ints, Ints]:
        """Of copies whose vertices start there: their corners, and each one's source and copy."""
        source, start = gather(self.triangle_start, shape)
        copy, corners = owners(start), self.triangles.take(source, axis=0)
        corners += first_vertex.take(copy)[:, None]
        return corners, source, copy

    def surface_area(self, counted: Flags | bool = True) -> Floats:
        """(shapes,) m² of the `counted` triangles, one side."""
        shape = owners(self.triangle_start)
        corners = self.vertices[self.corners]
        doubled = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        return floats(np.bincount(shape, counted * np.linalg.norm(doubled, axis=1) / 2, len(self)))

    def reach(self) -> Floats:
        """(shapes,) how far along the skeleton each runs from its organ's place; 0 if rigid."""
        return floats(np.maximum.reduceat(self.along, self.vertex_start[:-1]))

    def validate(self) -> None:
        counts = np.diff(self.vertex_start)
        require(len(counts) == len(self.triangle_start) - 1 == len(self), "shapes are miscounted")
        require(self.vertex_start[0] == self.triangle_start[0] == 0, "shapes start late")
        require(self.vertex_start[-1] == len(self.vertices), "shapes do not cover their vertices")
        require(self.triangle_start[-1] == len(self.triangles), "shapes do not cover their faces")
        require((np.diff(self.triangle_start) > 0).all(), "a shape has no face")
        limit = counts[owners(self.triangle_start), None]
        inside = (self.triangles >= 0) & (self.triangles < limit)
        require(inside.all(), "a face names a vertex outside its shape")
        require(np.isfinite(self.vertices).all(), "a shape's vertex is not finite")


@dataclass(frozen=True, eq=False)
class Organs:
    """One row for each organ. A point p of its shape lies at origin + scale · rotation @ p."""

    shape: Ints
    origin: Floats  # (organs, 3) m, the joint
    rotation: Floats  # (organs, 3, 3)
    scale: Floats
    kind: Ints  # OrganKind
    place: Floats  # the place on the skeleton that the organ starts from
    bearer: Ints  # the organ that it grows from; -1 for the branch at `place`, or the ground
    joint_radius: Floats  # m, the bearer's radius at the joint
    branch: Ints  # the branch that is this organ's own midrib; -1 if it has none
    nested: Flags  # in a shoot's column of sheaths, internodes and unemerged parts
    plant_id: Ints
    tiller_id: Ints  # unique across plants
    rank: Ints  # phytomer number from the base of its shoot, from 1
    length: Floats  # m, as a botanist would measure it; 0 if the grower does not say
    green: Floats  # share of its area that is alive
    area: Floats  # m² that the wind meets (one side), whatever the mesh detail
    mass: Floats  # kg beyond what the skeleton's own radius and density account for
    tint: Singles  # (organs, 3) multiplies the shape's colour

    def __len__(self) -> int:
        return len(self.shape)

    @classmethod
    def of(cls, count: int, **given: Any) -> Organs:
        """`count` organs. Values are broadcast; those not given are a rigid leaf's on bare wood."""
        defaults: dict[str, tuple[Any, Any]] = {
            "shape": (ints, 0),
            "origin": (floats, np.zeros(3)),
            "rotation": (floats, np.eye(3)),
            "scale": (floats, 1),
            "kind": (ints, OrganKind.LEAF),
            "place": (floats, 0),
            "bearer": (ints, -1),
            "joint_radius": (floats, 0),
            "branch": (ints, -1),
            "nested": (flags, False),
            "plant_id": (ints, 0),
            "tiller_id": (ints, 0),
            "rank": (ints, 1),
            "length": (floats, 0),
            "green": (floats, 1),
            "area": (floats, 0),
            "mass": (floats, 0),
            "tint": (singles, np.ones(3)),
        }
        columns = {
            name: cast(np.full((count, *np.shape(default)), given.pop(name, default)))
            for name, (cast, default) in defaults.items()
        }
        return cls(**columns, **given)

    @classmethod
    def joined(cls, tables: Sequence[Organs]) -> Organs:
        """The rows of all tables. Indices (`shape`, `bearer`) must already count in the whole."""
        return cls(**_concatenated(tables))

    def chosen(self, rows: Ints | Flags) -> Organs:
        """A copy of some rows. Indices (`shape`, `bearer`, `branch`) still count in the whole."""
        return Organs(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})


def _concatenated(tables: Sequence[Shapes] | Sequence[Organs]) -> dict[str, Any]:
    names = [field.name for field in fields(tables[0])]
    return {name: np.concatenate([getattr(table, name) for table in tables]) for name in names}
