"""One object's geometry as plain triangles, organ by organ."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, ints, transformed
from ...collide.meshes import Copies
from ...plant.organs import OrganKind

LABELS = ("plant_id", "tiller_id", "organ_id", "organ_kind")
MOST_TRIANGLES = 20_000_000  # in one file


class Labelled(NamedTuple):
    name: str
    vertices: Floats  # m
    colour: Floats  # (vertices, 3) linear RGB
    triangles: Ints
    labels: Ints  # (triangles, LABELS)

    def with_shoots(self, shoots: Copies, colour: Floats) -> Labelled:
        """With instanced shoots as real triangles. `colour` is that of their shapes' vertices."""
        shapes, shape = shoots.shapes, shoots.shape
        points, vertex, start = shapes.placed(shape, shoots.origin, shoots.rotation, shoots.scale)
        corners, _, owner = shapes.placed_triangles(shape, start + len(self.vertices))
        labels = np.zeros((len(corners), len(LABELS)), np.int32)
        labels[:, 2], labels[:, 3] = shoots.organ[owner], OrganKind.LEAF
        return Labelled(
            self.name,
            np.concatenate([self.vertices, points]),
            np.concatenate([self.colour, colour[vertex]]),
            ints(np.concatenate([self.triangles, corners])),
            np.concatenate([self.labels, labels]),
        )

    def placed(self, matrix: Floats) -> Labelled:
        """Through a (4, 4) matrix, sorted by plant and organ, and without loose vertices."""
        order = np.lexsort((self.labels[:, 2], self.labels[:, 0]))
        used = np.zeros(len(self.vertices), bool)
        used[self.triangles] = True
        triangles = ints(np.cumsum(used) - 1)[self.triangles[order]]
        return Labelled(
            self.name,
            transformed(matrix, self.vertices[used]),
            self.colour[used],
            triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles,
            self.labels[order],
        )

    def organ_start(self) -> Ints:
        """(organs + 1,) the first triangle of each, once sorted."""
        changes = np.flatnonzero(np.diff(self.labels, axis=0).any(axis=1)) + 1
        return ints(np.concatenate([[0], changes, [len(self.labels)]]))
