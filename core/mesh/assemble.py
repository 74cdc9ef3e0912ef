"""One mesh for a whole plant: its bark, its real organs, and anchors for the instanced ones.

An oak's 200,000 leaves are too many to store, let alone once for each shape key. So an instanced
organ is stored as an anchor of three loose vertices: its joint, a point along its X axis and one
along its Y axis. Whatever moves the vertices thereby moves and turns the organ.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..base.arrays import Floats, Ints, floats, gather, ints, owners, singles
from ..plant.organs import OrganKind
from ..plant.plant import Plant
from .surface import Surface

ANCHOR_ARM = 0.05  # m. Long enough that float32 keeps the direction at the top of a tall tree.


@dataclass(frozen=True, eq=False)
class PlantMesh:
    surface: Surface  # bark first, then real organs; the last 3 × anchors vertices are loose
    anchored: Ints  # (anchors,) the row in the plant's organs of each anchor
    vertex_organ: Ints  # (vertices,) row in the plant's organs; -1 for bark
    face_kind: Ints  # (faces,) `organ_kind`
    face_plant: Ints  # (faces,) `plant_id`
    face_tiller: Ints  # (faces,) `tiller_id`
    caps: Ints = field(default_factory=lambda: ints([]))  # the faces that close pruned ends

    @property
    def first_anchor_vertex(self) -> int:
        return len(self.surface.vertices) - 3 * len(self.anchored)


def placed(plant: Plant, rows: Ints) -> tuple[Floats, Ints, Ints]:
    """The chosen organs' vertices in plant space, the shape vertex of each, and their offsets."""
    organs = plant.organs
    source, start = gather(plant.shapes.vertex_start, organs.shape[rows])
    row = rows[owners(start)]
    # For short rows, `take` is several times faster than indexing.
    rotation, origin = organs.rotation.take(row, axis=0), organs.origin.take(row, axis=0)
    turned = np.einsum("vij,vj->vi", rotation, plant.shapes.vertices.take(source, axis=0))
    return floats(origin + organs.scale.take(row)[:, None] * turned), source, start


def organ_vertex_count(plant: Plant) -> int:
    """The vertices that `assemble` adds to the bark's."""
    stored = np.where(plant.shapes.instanced, 3, np.diff(plant.shapes.vertex_start))
    return int(stored[plant.organs.shape].sum())


def assemble(plant: Plant, bark: Surface) -> PlantMesh:
    shapes, organs = plant.shapes, plant.organs
    instanced = shapes.instanced[organs.shape]
    real, anchored = ints(np.flatnonzero(~instanced)), ints(np.flatnonzero(instanced))

    vertices, source, vertex_start = placed(plant, real)
    vertex_row = real[owners(vertex_start)]
    triangle, triangle_start = gather(shapes.triangle_start, organs.shape[real])
    owner = owners(triangle_start)
    face_row = real[owner]
    corners = shapes.triangles.take(triangle, axis=0)
    corners += (vertex_start + len(bark.vertices)).take(owner)[:, None]

    arms = np.zeros((len(anchored), 3, 3))
    arms[:, 1:] = ANCHOR_ARM * organs.rotation[anchored, :, :2].transpose(0, 2, 1)
    anchors = (organs.origin[anchored, None] + arms).reshape(-1, 3)
    anchor_row = np.repeat(anchored, 3)

    face_end = bark.face_start[-1] + 3 * np.arange(1, len(triangle) + 1, dtype=np.int32)
    real_place = organs.place[vertex_row] + shapes.along[source]
    real_colour = shapes.colour.take(source, axis=0) * organs.tint.take(vertex_row, axis=0)
    surface = Surface(
        vertices=np.concatenate([bark.vertices, singles(vertices), singles(anchors)]),
        place=np.concatenate([bark.place, real_place, organs.place[anchor_row]]),
        colour=np.concatenate([bark.colour, real_colour, organs.tint.take(anchor_row, axis=0)]),
        face_start=ints(np.concatenate([bark.face_start, face_end])),
        corners=ints(np.concatenate([bark.corners, corners.ravel()])),
        uv=np.concatenate([bark.uv, shapes.uv.take(triangle, axis=0).reshape(-1, 2)]),
        face_organ=ints(np.concatenate([bark.face_organ, plant.first_organ_id + face_row])),
        face_slot=np.concatenate([bark.face_slot, shapes.slot[triangle]]),
        grain=bark.grain,
        girth=bark.girth,
    )

    def labels(of_bark: int, of_organs: Ints) -> Ints:
        bark_faces = np.full(len(bark.face_organ), of_bark, np.int32)
        return np.concatenate([bark_faces, of_organs[face_row]])

    return PlantMesh(
        surface=surface,
        anchored=anchored,
        vertex_organ=ints(
            np.concatenate([np.full(len(bark.vertices), -1, np.int32), vertex_row, anchor_row])
        ),
        face_kind=labels(OrganKind.STEM, organs.kind),
        face_plant=labels(0, organs.plant_id),
        face_tiller=labels(0, organs.tiller_id),
    )
