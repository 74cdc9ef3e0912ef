"""Splits a plant's mesh where its skeleton is cut, into parts that mate exactly.

A cutting plane alone would also slice every neighbour that crosses it, and at a welded fork it
meets two tubes. So each vertex goes with the part that its place is in, and only the few faces
that then lie in several parts are clipped. The rims that this leaves are closed wherever the
surface was, whatever its shape, and both sides of a rim get the same cap.

The result also says what each vertex, corner and face was made from, so any attribute can follow.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Flags, Floats, Ints, floats, gather, ints, owners, starts, unit
from ..base.indices import chain_ends
from ..base.progress import Progress, Steps
from ..plant.skeleton import Skeleton
from .clipping import Clipper, Kerf

_NEAR_NODE = 1e-3  # of a segment. A cut keeps this far from its ends, so that its place is in it.
_FACES_PER_STEP = 2000


class Severing(NamedTuple):
    """The segment that leads to `node` parts at `fraction` from its start."""

    node: int
    fraction: float
    ragged: bool = False

    @property
    def place(self) -> float:
        return self.node - 1 + min(max(self.fraction, _NEAR_NODE), 1 - _NEAR_NODE)


def severings(places: Floats) -> list[Severing]:
    """In the order of their nodes. Of several places on one segment, the lowest counts."""
    places = np.sort(places)
    nodes, lowest = np.unique(ints(np.ceil(places)), return_index=True)
    return [Severing(int(n), float(p - n + 1)) for n, p in zip(nodes, places[lowest], strict=True)]


class Mix(NamedTuple):
    """Elements that each lie between two of another mesh."""

    first: Ints
    second: Ints
    share: Floats  # of the second

    def of(self, values: NDArray[Any]) -> NDArray[Any]:
        """The other mesh's `values`, interpolated; or the first one's, if they are not reals."""
        mixed: NDArray[Any] = values[self.first]
        if values.dtype.kind == "f":
            between = np.flatnonzero(self.share)
            share = self.share[between].reshape(-1, *[1] * (values.ndim - 1))
            mixed[between] += share * (values[self.second[between]] - mixed[between])
        return mixed

    def at(self, chosen: Ints) -> Mix:
        return Mix(self.first[chosen], self.second[chosen], self.share[chosen])


class Polygons(NamedTuple):
    vertices: Floats  # (vertices, 3) m
    place: Floats
    face_start: Ints
    corners: Ints


@dataclass(frozen=True, eq=False)
class Split:
    """Vertices and faces are in the order of their parts, and within one in that of their sources.

    Part 0 is all that stays rooted, and part k + 1 lies beyond cut k.
    """

    polygons: Polygons
    part: Ints  # (vertices,)
    vertex_source: Mix
    corner_source: Mix
    face_source: Ints
    pith: Floats  # (vertices,) 0 on the old surface, rising to 1 in the middle of a cap
    is_cap: Flags  # (faces,)
    cap_uv: Floats  # (corners, 2). A cap is the circle in the unit square.

    def only(self, part: int) -> Split:
        vertices, place, face_start, corners = self.polygons
        first, end = np.searchsorted(self.part, [part, part + 1])
        low, high = np.searchsorted(self._face_part, [part, part + 1])
        own = ints(np.arange(first, end))
        own_corners = ints(np.arange(face_start[low], face_start[high]))
        return Split(
            Polygons(
                vertices[own],
                place[own],
                ints(face_start[low : high + 1] - face_start[low]),
                ints(corners[own_corners] - first),
            ),
            self.part[own],
            self.vertex_source.at(own),
            self.corner_source.at(own_corners),
            self.face_source[low:high],
            self.pith[own],
            self.is_cap[low:high],
            self.cap_uv[own_corners],
        )

    def uv(self, old: NDArray[Any], wooden: Flags) -> Floats:
        """(corners, 2) from the old mesh's. Caps among the `wooden` faces have their own."""
        own = (self.is_cap & wooden)[owners(self.polygons.face_start), None]
        return floats(np.where(own, self.cap_uv, self.corner_source.of(old)))

    @cached_property
    def _face_part(self) -> Ints:
        return self.part[self.polygons.corners[self.polygons.face_start[:-1]]]


def node_parts(skeleton: Skeleton, cuts: Sequence[Severing]) -> Ints:
    """(nodes,) the part of each: that of the nearest cut below it."""
    cut_nodes = ints([cut.node for cut in cuts])
    top = skeleton.below.copy()
    top[cut_nodes] = cut_nodes
    part = np.zeros(len(skeleton), np.int32)
    part[cut_nodes] = 1 + np.arange(len(cuts))
    return part[chain_ends(top)]


def parts_at(skeleton: Skeleton, cuts: Sequence[Severing], place: Floats) -> Ints:
    """The part that each place is in."""
    cut_place = np.full(len(skeleton), -1.0)
    cut_place[[cut.node for cut in cuts]] = [cut.place for cut in cuts]
    below, above, _ = skeleton.blend(place)
    return node_parts(skeleton, cuts)[np.where(place <= cut_place[above], below, above)]


def split(skeleton: Skeleton, mesh: Polygons, cuts: Sequence[Severing]) -> Steps[Split]:
    """The cuts must be on different segments, and in the order of their nodes."""
    part = parts_at(skeleton, cuts, mesh.place)
    corner_part = part[mesh.corners]
    face = owners(mesh.face_start)
    is_mixed = np.zeros(len(mesh.face_start) - 1, bool)
    is_mixed[face[corner_part != corner_part[mesh.face_start[face]]]] = True

    clipper = Clipper(mesh.vertices, part, _kerfs(skeleton, cuts))
    mixed = np.flatnonzero(is_mixed)
    for done, index in enumerate(mixed.tolist()):
        first, end = mesh.face_start[index : index + 2].tolist()
        clipper.clip(index, first, mesh.corners[first:end].tolist())
        if done % _FACES_PER_STEP == 0:
            yield Progress("Splitting", 0.8 * done / len(mixed))
    for index in range(len(cuts)):
        clipper.cap(index)
        if index % 200 == 0:
            yield Progress("Splitting", 0.8 + 0.2 * index / len(cuts))
    return _gathered(mesh, part, ints(np.flatnonzero(~is_mixed)), clipper)


def _kerfs(skeleton: Skeleton, cuts: Sequence[Severing]) -> list[Kerf]:
    place = floats([cut.place for cut in cuts])
    below, above, _ = skeleton.blend(place)
    centre, radius = skeleton.at(place, skeleton.position), skeleton.at(place, skeleton.radius)
    axis = unit(skeleton.position[above] - skeleton.position[below])
    lower = node_parts(skeleton, cuts)[below]
    return [
        Kerf(cut.place, centre[k], axis[k], float(radius[k]), int(lower[k]), cut.ragged)
        for k, cut in enumerate(cuts)
    ]


def _gathered(mesh: Polygons, part: Ints, whole: Ints, clipper: Clipper) -> Split:
    """The faces that stayed `whole` and what the clipper made, as one mesh in order."""
    points, faces = clipper.points, clipper.faces
    made = [corner for face in faces for corner in face.corners]

    def extended(old: Any, new: list[Any]) -> Any:
        return np.concatenate([old, np.array(new, old.dtype).reshape(-1, *old.shape[1:])])

    def mix(same: Ints, new: list[tuple[int, int, float]]) -> Mix:
        first, second, share = floats(new).reshape(-1, 3).T
        return Mix(ints(np.r_[same, first]), ints(np.r_[same, second]), np.r_[0.0 * same, share])

    part = extended(part, [point.part for point in points])
    vertex_source = mix(ints(np.arange(len(mesh.place))), [point.source for point in points])
    order = ints(np.lexsort([vertex_source.first, part]))
    renumbered = np.empty_like(order)
    renumbered[order] = np.arange(len(order))

    kept, kept_start = gather(mesh.face_start, whole)
    corners = extended(mesh.corners[kept], [corner.vertex for corner in made])
    start = starts(extended(np.diff(kept_start), [len(face.corners) for face in faces]))
    face_source = extended(whole, [face.source for face in faces])
    face_order = ints(np.lexsort([face_source, part[corners[start[:-1]]]]))
    corner_order, face_start = gather(start, face_order)
    return Split(
        Polygons(
            extended(mesh.vertices, [point.position for point in points])[order],
            extended(mesh.place, [point.place for point in points])[order],
            face_start,
            renumbered[corners[corner_order]],
        ),
        part[order],
        vertex_source.at(order),
        mix(kept, [corner.source for corner in made]).at(corner_order),
        face_source[face_order],
        extended(np.zeros(len(mesh.place)), [point.pith for point in points])[order],
        extended(np.zeros(len(whole), bool), [face.is_cap for face in faces])[face_order],
        extended(np.zeros((len(kept), 2)), [corner.cap_uv for corner in made])[corner_order],
    )
