"""One mesh for a whole plant: its bark, its real organs, and anchors for the instanced ones.

An oak's 200,000 leaves are too many to store, let alone once for each shape key. So an instanced
organ is stored as an anchor of three loose vertices: its joint, a point along its X axis and one
along its Y axis. Whatever moves the vertices thereby moves and turns the organ.

The point attribute `anchor` is the shape's number from 1 on a joint, -1 on an arm, and otherwise 0.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints, owners, singles, unit
from ..plant.organs import OrganKind
from ..plant.plant import Plant
from .plant_mesh import Layer, PlantMesh, painted
from .surface import Surface

AWN = "awn"  # a face attribute wherever there are ears: 1 on awns, and otherwise 0
ANCHOR_ARM = 0.05  # m. Long enough that float32 keeps the direction at the top of a tall tree.


def placed(plant: Plant, rows: Ints) -> tuple[Floats, Ints, Ints]:
    """The chosen organs' vertices in plant space, the shape vertex of each, and their offsets."""
    organs = plant.organs
    return plant.shapes.placed(
        organs.shape[rows], organs.origin[rows], organs.rotation[rows], organs.scale[rows]
    )


def with_arms(joint: Ints) -> Ints:
    """(n, 3) the vertices of the anchors that start at these joints."""
    return ints(joint[:, None] + np.arange(3))


def anchor_frames(anchors: Floats) -> Floats:
    """(n, 3, 3) rotations, as the foliage modifier makes them from anchors' vertices (n, 3, 3)."""
    joint, ahead, aside = anchors.transpose(1, 0, 2)
    x, z = unit(ahead - joint), unit(np.cross(ahead - joint, aside - joint))
    return floats(np.stack([x, np.cross(z, x), z], axis=2))


def organ_vertex_count(plant: Plant) -> int:
    """The vertices that `assemble` adds to the bark's."""
    stored = np.where(plant.shapes.instanced, 3, np.diff(plant.shapes.vertex_start))
    return int(stored[plant.organs.shape].sum())


def assemble(plant: Plant, bark: Surface) -> PlantMesh:
    """Bark comes first, then the real organs, and last the anchors."""
    shapes, organs = plant.shapes, plant.organs
    instanced = shapes.instanced[organs.shape]
    real, anchored = ints(np.flatnonzero(~instanced)), ints(np.flatnonzero(instanced))

    vertices, source, vertex_start = placed(plant, real)
    vertex_row = real[owners(vertex_start)]
    first_vertex = vertex_start + len(bark.vertices)
    corners, triangle, owner = shapes.placed_triangles(organs.shape[real], first_vertex)
    face_row = real[owner]

    arms = np.zeros((len(anchored), 3, 3))
    arms[:, 1:] = ANCHOR_ARM * organs.rotation[anchored, :, :2].transpose(0, 2, 1)
    anchors = (organs.origin[anchored, None] + arms).reshape(-1, 3)
    anchor_row = np.repeat(anchored, 3)
    count = len(bark.vertices) + len(vertices) + len(anchors)

    def on_faces(of_bark: Any, of_organs: Ints) -> Layer:
        first = np.broadcast_to(ints(of_bark), len(bark.face_organ))
        return Layer("INT", "FACE", np.concatenate([first, of_organs]))

    def on_anchors(kind: str, at_joint: Any, at_arms: int = 0) -> Layer:
        values = np.zeros(count, np.int32 if kind == "INT" else np.float32)
        values[count - len(anchors) :] = at_arms
        values[count - len(anchors) :: 3] = at_joint
        return Layer(kind, "POINT", values)

    real_colour = shapes.colour.take(source, axis=0) * organs.tint.take(vertex_row, axis=0)
    colour = np.concatenate([bark.colour, real_colour, organs.tint.take(anchor_row, axis=0)])
    uv = np.concatenate([bark.uv, shapes.uv.take(triangle, axis=0).reshape(-1, 2)])
    layers = painted(colour, uv, on_faces(bark.face_slot, shapes.slot[triangle]).values) | {
        "plant_id": on_faces(0, organs.plant_id[face_row]),
        "tiller_id": on_faces(0, organs.tiller_id[face_row]),
        "organ_id": on_faces(bark.face_organ, plant.organ_id[face_row]),
        # A stand's flakes come with the bark, and have no id.
        "organ_kind": on_faces((bark.face_organ < 0) * OrganKind.LEAF, organs.kind[face_row]),
    }
    if (organs.kind == OrganKind.EAR).any():
        part = shapes.part[source[corners[:, 0] - len(bark.vertices)]]
        layers[AWN] = on_faces(0, part * (organs.kind[face_row] == OrganKind.EAR))
    if len(bark.girth):
        beyond = (0, count - len(bark.girth))
        layers["grain"] = Layer("FLOAT_VECTOR", "POINT", np.pad(bark.grain, (beyond, (0, 0))))
        layers["girth"] = Layer("FLOAT", "POINT", np.pad(bark.girth, beyond))
        for name, values in (("fork", bark.fork), ("scar", bark.scar)):
            if len(values):
                layers[name] = Layer("FLOAT_COLOR", "POINT", np.pad(values, (beyond, (0, 0))))
    if len(anchored):
        number = np.cumsum(shapes.instanced)[organs.shape[anchored]]
        layers["anchor"] = on_anchors("INT", number, -1)
        layers["anchor_scale"] = on_anchors("FLOAT", organs.scale[anchored])
        layers["anchor_organ"] = on_anchors("INT", plant.organ_id[anchored])

    face_end = bark.face_start[-1] + 3 * np.arange(1, len(triangle) + 1, dtype=np.int32)
    real_place = organs.place[vertex_row] + shapes.along[source]
    return PlantMesh(
        vertices=np.concatenate([bark.vertices, singles(vertices), singles(anchors)]),
        place=np.concatenate([bark.place, real_place, organs.place[anchor_row]]),
        face_start=ints(np.concatenate([bark.face_start, face_end])),
        corners=ints(np.concatenate([bark.corners, corners.ravel()])),
        layers=layers,
    )
