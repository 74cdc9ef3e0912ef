"""Polygon meshes whose vertices know their place on the skeleton."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..base.arrays import Floats, Ints, Singles, ints, owners


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: Singles  # (vertices, 3) m, in the precision that Blender stores
    place: Floats  # (vertices,)
    colour: Singles  # (vertices, 3) linear RGB
    face_start: Ints  # (faces + 1,) into the corners
    corners: Ints  # (corners,) vertex of each, anticlockwise seen from outside
    uv: Singles  # (corners, 2)
    face_organ: Ints  # (faces,) `organ_id`: bark's is its branch; other organs follow the branches
    face_slot: Ints  # (faces,)
    # For the bark's vertices, which come first. Grain is where a vertex would lie, in metres, if
    # every branch were combed straight up: a solid texture there has no seam and follows the wood.
    grain: Singles = field(default_factory=lambda: np.zeros((0, 3), np.float32))
    girth: Singles = field(default_factory=lambda: np.zeros(0, np.float32))  # m, the wood's radius
    # A collar lies in both its axes' grains, which take turns as 0 and 1. This holds the step from
    # the first to the second, and how far the vertex is on the way.
    fork: Singles = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    # Across and along from a scar's middle, in its sizes; 1; and that size in m, below 0 if open.
    scar: Singles = field(default_factory=lambda: np.zeros((0, 4), np.float32))

    @classmethod
    def none(cls) -> Surface:
        points, index = np.zeros((0, 3), np.float32), ints([])
        uv = np.zeros((0, 2), np.float32)
        return cls(points, np.zeros(0), points, ints([0]), index, uv, index, index)

    def joined(self, other: Surface) -> Surface:
        """This surface and then another, which has no grain."""
        names = ("vertices", "place", "colour", "uv", "face_organ", "face_slot")
        return replace(
            self,
            face_start=ints(np.append(self.face_start, other.face_start[1:] + self.face_start[-1])),
            corners=ints(np.append(self.corners, other.corners + len(self.vertices))),
            **{name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in names},
        )

    def triangles(self) -> tuple[Ints, Ints]:
        return drawn_triangles(self.vertices, self.face_start, self.corners)


def drawn_triangles(vertices: Singles, face_start: Ints, corners: Ints) -> tuple[Ints, Ints]:
    """As `fans`, but as Blender does, a quad that would fold is split along its other diagonal."""
    triangles, face = fans(face_start, corners)
    quad = np.flatnonzero(np.diff(face_start) == 4)
    own, first = corners[face_start[quad, None] + np.arange(4)], face_start[quad] - 2 * quad
    start, *others = vertices.take(own.T, axis=0)
    left, diagonal, right = (each - start for each in others)
    folds = np.einsum("nx,nx->n", np.cross(left, diagonal), np.cross(right, diagonal)) > 0
    triangles[first[folds], 2], triangles[first[folds] + 1, 0] = own[folds, 3], own[folds, 1]
    return triangles, face


def fans(face_start: Ints, corners: Ints) -> tuple[Ints, Ints]:
    """Faces as fans from their first corner: (t, 3) vertices, and (t,) faces."""
    face = owners(ints(face_start - 2 * np.arange(len(face_start))))
    second = np.arange(len(face)) + 2 * face + 1
    return corners[np.stack([face_start[face], second, second + 1], axis=1)], face
