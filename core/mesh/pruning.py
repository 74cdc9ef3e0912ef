"""Takes from a finished plant everything that lies beyond some cuts.

Cutting the skeleton before meshing would hand the freed vertices to the other branches and let the
leaves untangle another way. So the finished mesh is split, and what is left stays as it was.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Flags, Floats, floats, ints, singles, starts
from ..base.indices import renumbering
from ..base.progress import Steps
from ..plant.organs import Organs, Shapes
from ..plant.plant import Plant
from ..plant.skeleton import SHORTEST_SEGMENT, Skeleton
from .assemble import PlantMesh
from .parameters import EndGrainMaterial
from .splitting import Polygons, Severing, node_parts, parts_at, severings, split
from .surface import Surface


def pruned(plant: Plant, mesh: PlantMesh, places: Floats) -> Steps[tuple[Plant, PlantMesh]]:
    """What stays rooted when the skeleton is cut at `places`. Organs are numbered afresh."""
    skeleton, old = plant.skeleton, mesh.surface
    cuts, rooted = _lowest_cuts(skeleton, places)
    if not cuts:
        return plant, mesh
    polygons = Polygons(floats(old.vertices), old.place, old.face_start, old.corners)
    left = (yield from split(skeleton, polygons, cuts)).only(0)

    stock = _Stock(skeleton, cuts, rooted)
    kept = parts_at(skeleton, cuts, plant.organs.place) == 0
    row = renumbering(kept)
    shapes, organs = _shortened(plant, kept, stock)
    organs = replace(organs, bearer=row[organs.bearer], branch=stock.branch[organs.branch])
    surface_materials = (
        (*plant.surface_materials, EndGrainMaterial())
        if len(old.girth)
        else plant.surface_materials
    )
    after = replace(
        plant,
        skeleton=stock.skeleton,
        shapes=shapes,
        organs=organs,
        surface_materials=surface_materials,
    )

    vertex, face = left.vertex_source, left.face_source
    organ_id = np.r_[stock.branch[: plant.first_organ_id], after.first_organ_id + row[:-1]]
    is_bark = old.face_organ[face] < plant.first_organ_id
    in_bark = ints(np.flatnonzero(vertex.first < len(old.girth)))
    place = stock.place(left.polygons.place)
    # A face at a fork may belong to a branch that is gone.
    own_branch = stock.skeleton.branch[ints(np.ceil(place))]
    face_organ = organ_id[old.face_organ[face]]
    first_vertex = left.polygons.corners[left.polygons.face_start[:-1]]
    surface = Surface(
        vertices=singles(left.polygons.vertices),
        place=place,
        colour=vertex.of(old.colour),
        face_start=left.polygons.face_start,
        corners=left.polygons.corners,
        uv=singles(left.uv(old.uv, is_bark)),
        face_organ=ints(np.where(face_organ < 0, own_branch[first_vertex], face_organ)),
        face_slot=ints(
            np.where(left.is_cap & is_bark, len(surface_materials) - 1, old.face_slot[face])
        ),
        grain=vertex.at(in_bark).of(old.grain),
        girth=singles(vertex.at(in_bark).of(old.girth) * (1 - left.pith[in_bark])),
    )
    return after, PlantMesh(
        surface=surface,
        anchored=row[mesh.anchored[kept[mesh.anchored]]],
        vertex_organ=row[vertex.of(mesh.vertex_organ)],
        face_kind=mesh.face_kind[face],
        face_plant=mesh.face_plant[face],
        face_tiller=mesh.face_tiller[face],
        caps=ints(np.flatnonzero(left.is_cap)),
    )


def pruned_skeleton(skeleton: Skeleton, places: Floats) -> Skeleton:
    """The skeleton of the plant that `pruned` gives."""
    cuts, rooted = _lowest_cuts(skeleton, places)
    return _Stock(skeleton, cuts, rooted).skeleton if cuts else skeleton


def _lowest_cuts(skeleton: Skeleton, places: Floats) -> tuple[list[Severing], Flags]:
    """The cuts that have no other below them, and the nodes that stay rooted."""
    cuts = severings(places)
    rooted = node_parts(skeleton, cuts) == 0
    return [cut for cut in cuts if rooted[skeleton.parent[cut.node]]], rooted


def bark_of(plant: Plant, mesh: PlantMesh) -> Surface:
    """The part of an assembled mesh that is bark."""
    whole = mesh.surface
    vertices, faces = len(whole.girth), int((whole.face_organ < plant.first_organ_id).sum())
    corners = whole.face_start[faces]
    return replace(
        whole,
        vertices=whole.vertices[:vertices],
        place=whole.place[:vertices],
        colour=whole.colour[:vertices],
        face_start=whole.face_start[: faces + 1],
        corners=whole.corners[:corners],
        uv=whole.uv[:corners],
        face_organ=whole.face_organ[:faces],
        face_slot=whole.face_slot[:faces],
    )


class _Stock:
    """The skeleton that is left. Each cut segment keeps its node, moved down to the cut."""

    def __init__(self, whole: Skeleton, cuts: Sequence[Severing], rooted: Flags) -> None:
        nodes = ints([cut.node for cut in cuts])
        self._whole, self._share = whole, np.ones(len(whole))
        least = 2 * SHORTEST_SEGMENT / whole.segment_length[nodes]
        self._share[nodes] = np.maximum([cut.place for cut in cuts] - (nodes - 1), least)
        self._kept = rooted.copy()
        self._kept[nodes] = True
        self._node = renumbering(self._kept)
        end = (np.arange(len(whole)) - 1 + self._share)[self._kept]
        counts = np.bincount(whole.branch[self._kept], minlength=whole.branches)
        self.branch = renumbering(counts > 0)
        self.skeleton = Skeleton.of(
            whole.at(end, whole.position),
            self._node[whole.parent[self._kept]],
            whole.at(end, whole.radius),
            starts(counts[counts > 0]),
            whole.is_wood[counts > 0],
        )

    def place(self, old: Floats) -> Floats:
        """Old places in this skeleton. One beyond the end of its branch comes to that end."""
        _, above, weight = self._whole.blend(old)
        along = np.where(self._kept[above], np.minimum(weight / self._share[above], 1), 1)
        return floats(np.cumsum(self._kept)[above] - 2 + along)

    def is_lost(self, old: Floats) -> Flags:
        _, above, weight = self._whole.blend(old)
        return np.asarray(~self._kept[above] | (weight > self._share[above]))


def _shortened(plant: Plant, kept: Flags, stock: _Stock) -> tuple[Shapes, Organs]:
    """The kept organs. One that a cut crosses gets a shape of its own, less the lost triangles."""
    shapes, added = plant.shapes, []
    organs = plant.organs.chosen(kept)
    place, areas = stock.place(organs.place), shapes.surface_area()
    reach = shapes.reach()
    for row in np.flatnonzero(stock.is_lost(organs.place + reach[organs.shape])):
        shape = organs.shape[row]
        points = slice(*shapes.vertex_start[shape : shape + 2])
        faces = np.arange(*shapes.triangle_start[shape : shape + 2])
        old = organs.place[row] + shapes.along[points]
        middle = old[shapes.triangles[faces]].mean(axis=1)
        faces = faces[~stock.is_lost(middle) | (middle == middle.min())]
        along = stock.place(old) - place[row]
        added.append(
            Shapes.single(
                shapes.vertices[points],
                shapes.triangles[faces],
                along=np.maximum(along - 1e-9, 0),  # Rounding must not carry it past the last node.
                colour=shapes.colour[points],
                uv=shapes.uv[faces],
                slot=shapes.slot[faces],
            )
        )
        share = added[-1].surface_area()[0] / areas[shape]
        organs.shape[row] = len(shapes) + len(added) - 1
        organs.area[row] *= share
        organs.mass[row] *= share
        organs.length[row] *= min(along.max() / reach[shape], 1)
    return Shapes.joined([shapes, *added]), replace(organs, place=place)
