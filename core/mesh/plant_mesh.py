"""A plant's whole mesh as Blender holds it: polygons, and named attributes that label them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import (
    Flags,
    Floats,
    Ints,
    Singles,
    floats,
    gather,
    ints,
    owners,
    singles,
    starts,
)
from ..base.indices import renumbering, rows_of
from ..plant.plant import Plant
from .splitting import Polygons, Split


class Layer(NamedTuple):
    """An attribute. That of an edge is held at each corner from which the edge leads on."""

    kind: str  # Blender's data type
    domain: str  # POINT, FACE, CORNER or EDGE
    values: NDArray[Any]


@dataclass(frozen=True, eq=False)
class PlantMesh:
    vertices: Singles  # (vertices, 3) m, in the frame of the skeleton
    place: Floats  # (vertices,)
    face_start: Ints  # (faces + 1,) into the corners
    corners: Ints
    layers: dict[str, Layer]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.layers[name].values

    def get(self, name: str, domain: str, absent: Any = 0) -> NDArray[Any]:
        """An attribute of points or faces, which the user may have removed or converted."""
        layer = self.layers.get(name)
        if layer is not None and layer.domain == domain and layer.values.ndim == 1:
            return layer.values.astype(np.result_type(layer.values, absent), copy=False)
        return np.full(len(self.place) if domain == "POINT" else len(self.face_start) - 1, absent)

    @property
    def polygons(self) -> Polygons:
        return Polygons(floats(self.vertices), self.place, self.face_start, self.corners)

    def anchors(self) -> Ints:
        """(anchors, 3) the vertices of each: its joint, and the ends of its two arms."""
        return anchors_in(self.get("anchor", "POINT"))

    def vertex_organ(self, plant: Plant) -> Ints:
        """(vertices,) the row in the plant's organs that each is labelled with; -1 for bark."""
        organ_id = np.full(len(self.place), -1, np.int32)
        organ_id[self.corners] = np.repeat(
            self.get("organ_id", "FACE", -1), np.diff(self.face_start)
        )
        anchors = self.anchors()
        organ_id[anchors] = self.get("anchor_organ", "POINT", -1)[anchors[:, :1]]
        return rows_of(plant.organ_id, organ_id)

    def part(self, kept: Flags) -> PlantMesh:
        """The `kept` vertices, and their faces. No face may be kept only in part."""
        faces = ints(np.flatnonzero(kept[self.corners[self.face_start[:-1]]]))
        corners, face_start = gather(self.face_start, faces)
        chosen: dict[str, Any] = {"POINT": kept, "FACE": faces, "CORNER": corners, "EDGE": corners}
        layers = {
            name: layer._replace(values=layer.values[chosen[layer.domain]])
            for name, layer in self.layers.items()
        }
        renumbered = renumbering(kept)[self.corners[corners]]
        return PlantMesh(self.vertices[kept], self.place[kept], face_start, renumbered, layers)

    @classmethod
    def joined(cls, parts: Sequence[PlantMesh]) -> PlantMesh:
        """With the first part's attributes, which are 0 where another lacks them."""

        def column(part: PlantMesh, name: str, model: Layer) -> NDArray[Any]:
            if (own := part.layers.get(name)) and own[:2] == model[:2]:
                return own.values
            sizes = {"POINT": len(part.place), "FACE": len(part.face_start) - 1}
            rows = sizes.get(model.domain, len(part.corners))
            return np.zeros_like(model.values, shape=(rows, *model.values.shape[1:]))

        first = starts([len(part.place) for part in parts])
        return cls(
            np.concatenate([part.vertices for part in parts]),
            np.concatenate([part.place for part in parts]),
            starts(np.concatenate([np.diff(part.face_start) for part in parts])),
            np.concatenate([part.corners + first[k] for k, part in enumerate(parts)]),
            {
                name: layer._replace(values=np.concatenate([column(p, name, layer) for p in parts]))
                for name, layer in parts[0].layers.items()
            },
        )

    def through(self, cut: Split, end_grain: int) -> PlantMesh:
        """The result of splitting this mesh, with all attributes. Cut wood takes a new slot."""
        vertices, place, face_start, corners = cut.polygons
        girth = cut.vertex_source.of(self.get("girth", "POINT", 0.0))
        sawn = cut.is_cap & (girth[corners[face_start[:-1]]] > 0)
        layers = {}
        for name, (kind, domain, values) in self.layers.items():
            if domain == "FACE":
                values = values[cut.face_source]
            elif domain == "EDGE":
                values = values[cut.corner_source.first]
                values[cut.is_cap[owners(face_start)]] = 0
            elif (kind, domain) == ("FLOAT2", "CORNER"):
                values = singles(cut.uv(values, sawn))
            else:
                values = (cut.vertex_source if domain == "POINT" else cut.corner_source).of(values)
            layers[name] = Layer(kind, domain, values)
        if cut.is_cap.any():
            flat = self.get("sharp_face", "FACE", False)[cut.face_source] | cut.is_cap
            layers["sharp_face"] = Layer("BOOLEAN", "FACE", flat)
        if sawn.any():
            slot = np.where(sawn, end_grain, self.get("material_index", "FACE")[cut.face_source])
            layers["material_index"] = Layer("INT", "FACE", ints(slot))
            layers["girth"] = Layer("FLOAT", "POINT", singles(girth * (1 - cut.pith)))
        return PlantMesh(singles(vertices), place, face_start, corners, layers)


def painted(colour: Singles, uv: Singles, slot: Ints) -> dict[str, Layer]:
    """What materials read: colour by vertex, UVs by corner and the slot of each face."""
    opaque = np.ones((len(colour), 4), np.float32)
    for channel in range(3):  # numpy copies one long column faster than many short rows
        opaque[:, channel] = colour[:, channel]
    return {
        "colour": Layer("FLOAT_COLOR", "POINT", opaque),
        "UVMap": Layer("FLOAT2", "CORNER", uv),
        "material_index": Layer("INT", "FACE", slot),
    }


def anchors_in(role: Ints) -> Ints:
    """(anchors, 3) the vertices of each, given the attribute `anchor`."""
    marked = np.flatnonzero(role)
    return ints(marked[np.flatnonzero(role[marked[:-2]] > 0)[:, None] + np.arange(3)])
