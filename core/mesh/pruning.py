"""Takes from a finished plant everything that lies beyond some cuts.

Cutting the skeleton before meshing would hand the freed vertices to the other branches and let the
leaves untangle another way. So the finished mesh is split, and what is left stays as it was.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints
from ..base.errors import PlantSimError
from ..base.indices import renumbering
from ..base.progress import Steps
from ..plant.organs import Organs, Shapes
from ..plant.plant import Plant
from ..plant.skeleton import SHORTEST_SEGMENT, Skeleton
from ..spatial.crossings import crossings
from ..spatial.extents import AROUND, outermost
from .plant_mesh import PlantMesh
from .splitting import Severing, node_parts, parts_at, severings, split


class Pruned(NamedTuple):
    plant: Plant
    mesh: PlantMesh
    source: Ints  # (vertices,) the old vertex that each is, or lies next to


def cut_places(skeleton: Skeleton, triangles: Floats) -> Floats:
    return crossings(skeleton.position[skeleton.below], skeleton.position, triangles)


def pruned(plant: Plant, mesh: PlantMesh, places: Floats, end_grain: int) -> Steps[Pruned]:
    """What stays rooted when the skeleton is cut at `places`. All of it keeps its ids.

    Sawn faces take the material slot `end_grain`.
    """
    skeleton = plant.skeleton
    cuts, rooted = _lowest_cuts(skeleton, places)
    if not cuts:
        return Pruned(plant, mesh, ints(np.arange(len(mesh.place))))
    cut = (yield from split(skeleton, mesh.polygons, cuts)).only(0)
    if not len(cut.face_source):
        raise PlantSimError("this pruning would leave nothing of the plant")
    stock = _Stock(skeleton, cuts, rooted)
    kept = parts_at(skeleton, cuts, plant.organs.place) == 0
    shapes, organs = _shortened(plant, kept, stock)
    bearer, branch = renumbering(kept)[organs.bearer], stock.branch[organs.branch]
    after = replace(
        plant,
        skeleton=stock.skeleton,
        shapes=shapes,
        organs=replace(organs, bearer=bearer, branch=branch),
        kept_ids=plant.organ_id[kept],
    )
    left = replace(mesh.through(cut, end_grain), place=stock.place(cut.polygons.place))
    # A face at a fork may be labelled with a branch that is gone.
    label = left.get("organ_id", "FACE")
    orphan = np.isin(label, skeleton.branch_id[skeleton.is_wood & (stock.branch[:-1] < 0)])
    node = ints(np.ceil(left.place[left.corners[left.face_start[:-1][orphan]]]))
    label[orphan] = stock.skeleton.branch_id[stock.skeleton.branch[node]]
    return Pruned(after, left, cut.vertex_source.first)


def sawn_at(skeleton: Skeleton, places: Floats) -> Floats:
    """(n, 2) as `Plant.sawn`."""
    cuts, _ = _lowest_cuts(skeleton, places)
    return floats([(skeleton.node_id[cut.node], cut.fraction) for cut in cuts]).reshape(-1, 2)


def trimmed(
    before: Pruned, straying: Callable[[Floats, Floats], Ints], among: Flags | bool = True
) -> Pruned:
    """Without some instanced shoots. `straying` picks among lines from joints to shoots' edges."""
    plant, mesh, source = before
    shapes, organs = plant.shapes, plant.organs
    rows = np.flatnonzero(shapes.instanced[organs.shape] & among)
    if not len(rows):
        return before
    points = np.split(shapes.vertices, shapes.vertex_start[1:-1])
    farthest = floats([outermost(each) for each in points])
    arms = farthest[organs.shape[rows]] @ organs.rotation[rows].transpose(0, 2, 1)
    tips = (organs.origin[rows, None] + organs.scale[rows, None, None] * arms).reshape(-1, 3)
    joints = np.repeat(organs.origin[rows], len(AROUND), axis=0)
    kept = np.ones(len(organs), bool)
    kept[rows[straying(joints, floats(tips)) // len(AROUND)]] = False
    if kept.all():
        return before
    left = organs.chosen(kept)
    left = replace(left, bearer=renumbering(kept)[left.bearer])
    stays = np.r_[kept, True][mesh.vertex_organ(plant)]
    after = replace(plant, organs=left, kept_ids=plant.organ_id[kept])
    return Pruned(after, mesh.part(stays), source[stays])


def pruned_skeleton(skeleton: Skeleton, places: Floats) -> Skeleton:
    """The skeleton of the plant that `pruned` gives."""
    cuts, rooted = _lowest_cuts(skeleton, places)
    return _Stock(skeleton, cuts, rooted).skeleton if cuts else skeleton


def _lowest_cuts(skeleton: Skeleton, places: Floats) -> tuple[list[Severing], Flags]:
    """The cuts that have no other below them, and the nodes that stay rooted."""
    cuts = severings(places)
    rooted = node_parts(skeleton, cuts) == 0
    return [cut for cut in cuts if rooted[skeleton.parent[cut.node]]], rooted


class _Stock:
    """The skeleton that is left. Each cut segment keeps its node, moved down to the cut."""

    def __init__(self, whole: Skeleton, cuts: Sequence[Severing], rooted: Flags) -> None:
        nodes = ints([cut.node for cut in cuts])
        self._whole, self._share = whole, np.ones(len(whole))
        least = 2 * SHORTEST_SEGMENT / whole.segment_length[nodes]
        self._share[nodes] = np.maximum([cut.place for cut in cuts] - (nodes - 1), least)
        self._kept = rooted.copy()
        self._kept[nodes] = True
        end = np.arange(len(whole)) - 1 + self._share
        self.branch = renumbering(self._kept[whole.branch_start[:-1]])
        moved = replace(
            whole, position=whole.at(end, whole.position), radius=whole.at(end, whole.radius)
        )
        self.skeleton = moved.part(self._kept)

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
