"""The Plant of a mesh that was saved in format 1, from that mesh, its shoots and its recipe."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from ..base.arrays import Floats, Ints, ints
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps
from ..foliage.parameters import WoodyParameters
from ..grow.scan.wood import ScannedWood
from ..mesh.places import completed
from ..mesh.plant_mesh import PlantMesh
from ..mesh.pruning import cut_places, pruned_skeleton
from ..plant.organs import Shapes
from ..plant.plant import Plant
from ..plant.properties import SurfaceMaterial
from ..plant.skeleton import Skeleton
from ..recovery.wheat import recover_wheat
from ..recovery.wood import recover_shoots, recover_wood
from .recipe import Recipe


class Remains(NamedTuple):
    """What such a mesh holds besides its geometry."""

    recipe: Recipe
    shoots: Shapes
    leaf_area: float = 0.0  # m² in its report
    bearer: Ints = ints([])  # by organ id, from the record of its joints


def recover(mesh: PlantMesh, remains: Remains) -> Steps[tuple[Plant, PlantMesh]]:
    yield Progress("Finding the skeleton", 0)
    if len(mesh.place) != len(mesh.vertices) or not np.isfinite(mesh.vertices).all():
        raise PlantSimError("a vertex is not finite")
    recipe = remains.recipe
    plant, place = yield from (_wheat if recipe.kind == "wheat" else _tree)(mesh, remains)
    return plant, completed(plant.skeleton, replace(mesh, place=place))


def _wheat(mesh: PlantMesh, remains: Remains) -> Steps[tuple[Plant, Floats]]:
    parameters: Any = remains.recipe.plant
    return recover_wheat(mesh, parameters)


def _tree(mesh: PlantMesh, remains: Remains) -> Steps[tuple[Plant, Floats]]:
    recipe, parameters = remains.recipe, cast(WoodyParameters, remains.recipe.plant)
    skeleton, place = recover_wood(mesh, _scanned(recipe) if recipe.kind == "scan" else None)
    yield Progress("Finding the skeleton", 0.5)
    loads = remains.leaf_area, parameters.foliage
    organs, ids = recover_shoots(skeleton, mesh, remains.shoots, remains.bearer, *loads)
    # Branches without bark had ids too, which come before those of the shoots.
    skeleton = replace(
        skeleton, branch_ids_used=max(skeleton.branch_ids_used, *ids[:1].tolist(), 0)
    )
    slots = (SurfaceMaterial(),) * (1 + int(remains.shoots.slot.max(initial=0)))
    plant = Plant(
        skeleton, remains.shoots, organs, parameters.material, surface_materials=slots, kept_ids=ids
    )
    row = mesh.vertex_organ(plant)
    place[row >= 0] = organs.place[row[row >= 0]]
    return plant, place


def _scanned(recipe: Recipe) -> Skeleton:
    """A scan's recipe holds its wood. Format 1 numbered the branches anew after pruning."""
    wood = ScannedWood.unpacked(recipe.value("wood")).skeleton
    if cutter := recipe.value("pruning"):
        wood = pruned_skeleton(wood, cut_places(wood, cutter.vertices[cutter.triangles]))
    return Skeleton.of(wood.position, wood.parent, wood.radius, wood.branch_start)
