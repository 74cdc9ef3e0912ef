"""Untangling finished plants among each other, with their meshes as the user has left them.

Each takes its turn in its own frame, with its own limits and twigs, and the rest as obstacles.
Leaves whose turn is still to come are none, so that no stem leans for a leaf that could move.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, gather, ints, owners, singles
from ..base.progress import Progress, Steps, within
from ..collide.gathering import MeshOrgans, extent, gathered, in_frame, shoots_on
from ..collide.meshes import Copies, scene_of_triangles
from ..collide.scene import Scene
from ..collide.untangle import untangle
from ..mesh.plant_mesh import PlantMesh
from ..mesh.surface import Surface, drawn_triangles
from ..plant.organs import OrganKind, Organs, Shapes
from ..plant.plant import Plant


class Neighbour(NamedTuple):
    plant: Plant
    mesh: PlantMesh
    shoots: Shapes  # that its anchors show, with all that they bear in any season
    to_world: Floats  # (4, 4)
    is_movable: bool


class Untangled(NamedTuple):
    plant: Plant
    earlier: Organs  # as the mesh had them
    moved: Ints  # the organs that were
    bend: Floats  # (shapes' vertices, 3) m by which each was bent, in its own frame

    def carried(self, mesh: PlantMesh) -> PlantMesh:
        """The mesh with each moved organ's vertices. One that was cut or remodelled is not bent."""
        was, now, row = self.earlier, self.plant.organs, mesh.vertex_organ(self.plant)
        own = np.flatnonzero(np.isin(row, self.moved))
        row, vertices, place = row[own], mesh.vertices.copy(), mesh.place.copy()
        turn = now.rotation @ was.rotation.transpose(0, 2, 1)
        arm = np.einsum("vij,vj->vi", turn[row], vertices[own] - was.origin[row])
        vertices[own], place[own] = now.origin[row] + arm, place[own] + (now.place - was.place)[row]
        start = self.plant.shapes.vertex_start
        is_whole = np.bincount(row, minlength=len(now)) == np.diff(start)[now.shape]
        whole = np.flatnonzero((is_whole & ~self.plant.shapes.instanced[now.shape])[row])
        whole = whole[np.argsort(row[whole], kind="stable")]
        bend = self.bend[gather(start, now.shape[np.unique(row[whole])])[0]]
        vertices[own[whole]] += np.einsum("vij,vj->vi", now.rotation[row[whole]], bend)
        layers = dict(mesh.layers)
        if "anchor_scale" in layers:
            scale = mesh.get("anchor_scale", "POINT", np.float32(0)).copy()
            scale[own] *= (now.scale / was.scale)[row]
            layers["anchor_scale"] = layers["anchor_scale"]._replace(values=scale)
        return replace(mesh, vertices=singles(vertices), place=place, layers=layers)


def untangled_together(given: Sequence[Neighbour]) -> Steps[dict[int, Untangled]]:
    """By number, for those that had to change."""
    shown, own_extents, extents, results = [], [], [], dict[int, Untangled]()
    for each in given:
        yield Progress("Untangling", 0)
        whole = _as_organs(each)
        shown.append(_without_leaves(whole, each.plant) if each.is_movable else whole)
        own_extents.append(extent(whole, np.eye(4)))
        extents.append(extent(whole, each.to_world))
    low, high = floats(extents).reshape(-1, 2, 3).transpose(1, 0, 2)
    for index, own in enumerate(given):
        if own.is_movable:
            yield Progress("Untangling", index / len(given))
            near = floats([own_extents[index]])
            to_own = np.linalg.inv(own.to_world)
            meets = ((low <= high[index]) & (high >= low[index])).all(axis=1)
            others = [
                in_frame(shown[other], to_own @ given[other].to_world, near)
                for other in np.flatnonzero(meets).tolist()
                if other != index
            ]
            obstacles = gathered(others).scene if others else scene_of_triangles([], [], [])
            shares = index / len(given), (index + 1) / len(given)
            result = yield from within(_untangled(own, obstacles), *shares)
            moved = own._replace(plant=result.plant, mesh=result.carried(own.mesh))
            shown[index] = _as_organs(moved)
            results |= {index: result} if len(result.moved) else {}
    return results


def _untangled(own: Neighbour, obstacles: Scene) -> Steps[Untangled]:
    plant, copies = own.plant, _copies(own)
    row, was = copies.organ, plant.organs.chosen(np.ones(len(plant.organs), bool))
    was.origin[row], was.rotation[row], was.scale[row] = (
        copies.origin,
        copies.rotation,
        copies.scale,
    )
    was.shape[row] = len(plant.shapes) + copies.shape
    shapes = Shapes.joined([plant.shapes, replace(own.shoots, slot=0 * own.shoots.slot)])
    shown = replace(plant, shapes=shapes, organs=was)
    parted, _ = yield from untangle(shown, _bark(plant, own.mesh), True, obstacles)
    now = replace(parted.organs, shape=plant.organs.shape)
    moved = (was.origin != now.origin).any(axis=1) | (was.rotation != now.rotation).any(axis=(1, 2))
    bent = replace(plant.shapes, vertices=parted.shapes.vertices[: len(plant.shapes.vertices)])
    bend = bent.vertices - plant.shapes.vertices
    moved |= np.isin(now.shape, owners(bent.vertex_start)[bend.any(axis=1)])
    plant = replace(plant, skeleton=parted.skeleton, shapes=bent, organs=now)
    return Untangled(plant, was, ints(np.flatnonzero(moved)), bend)


def _copies(own: Neighbour) -> Copies:
    """Its instanced organs where their anchors now are, each labelled with its row."""
    mesh, row = own.mesh, own.mesh.vertex_organ(own.plant)
    scale = mesh.get("anchor_scale", "POINT", 0.0) * (row >= 0)
    return shoots_on(own.shoots, floats(mesh.vertices), mesh.get("anchor", "POINT"), scale, row)[0]


def _as_organs(own: Neighbour) -> MeshOrgans:
    mesh, copies = own.mesh, _copies(own)
    triangles, face = drawn_triangles(mesh.vertices, mesh.face_start, mesh.corners)
    organ = ints(mesh.get("organ_id", "FACE")[face])
    copies = copies._replace(organ=own.plant.organ_id[copies.organ])
    return MeshOrgans(
        floats(mesh.vertices), triangles, face, organ, 0 * face, None, copies, ints([])
    )


def _without_leaves(own: MeshOrgans, plant: Plant) -> MeshOrgans:
    is_leaf = (plant.organs.kind == OrganKind.LEAF) & ~plant.organs.nested
    kept = ~np.isin(own.organ, plant.organ_id[is_leaf])
    return own._replace(
        triangles=own.triangles[kept],
        face=own.face[kept],
        organ=own.organ[kept],
        tiller=own.tiller[kept],
        shoots=Copies.none(),
    )


def _bark(plant: Plant, mesh: PlantMesh) -> Surface:
    organ, skeleton = mesh.get("organ_id", "FACE", -1), plant.skeleton
    faces = ints(np.flatnonzero(np.isin(organ, skeleton.branch_id[skeleton.is_wood])))
    corners, face_start = gather(mesh.face_start, faces)
    return replace(
        Surface.none(),
        vertices=mesh.vertices,
        face_start=face_start,
        corners=mesh.corners[corners],
        face_organ=ints(organ[faces]),
    )
