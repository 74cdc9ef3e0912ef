"""Plant objects, read for a simulation.

The skeleton comes from growing the recipe again. The mesh is the object's own, so that the user's
edits to it, and its attributes, appear in every body.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils.kdtree import KDTree

from ...core.base.arrays import Floats, Ints, floats, ints
from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps, within
from ...core.mesh.splitting import Polygons
from ...core.motion.physics.wood import Specimen
from ...core.pipeline.plants import Built
from ...core.pipeline.recipe import PrunableRecipe, Recipe
from ..blender import meshes
from ..blender.sampling import placements
from ..growing import plants
from ..plant import edits, records

_UNMOVED = 1e-4  # m
_VERTICES_PER_STEP = 30_000

# Those of the last simulation. Trying it again need not grow and untangle them again.
_grown: dict[Recipe, Built] = {}


@dataclass(frozen=True, eq=False)
class Subject:
    source: Any  # the object
    specimen: Specimen
    mesh: Polygons  # in the skeleton's space


def reading(sources: Sequence[Any]) -> Steps[list[Subject]]:
    """The plants as they stand at the scene's first frame."""
    recipes = [_recipe(source) for source in sources]
    wanted = list(dict.fromkeys(recipe.still() for recipe in recipes))
    for stale in _grown.keys() - wanted:
        del _grown[stale]
    for index, recipe in enumerate(wanted):
        if recipe not in _grown:
            share = 0.9 / len(wanted)
            _grown[recipe] = yield from within(
                plants.building(recipe), share * index, share * (index + 1)
            )
    matrices = yield from within(placements(sources), 0.9, 0.9)
    subjects = []
    for source, recipe, matrix in zip(sources, recipes, matrices, strict=True):
        built = _grown[recipe.still()]
        mesh, applied = yield from within(_polygons(source.data, built), 0.9, 1)
        subjects.append(
            Subject(source, Specimen(built.plant, matrix @ applied, recipe.motion), mesh)
        )
    return subjects


def _recipe(source: Any) -> Recipe:
    recipe = records.recipe_of(source)
    if not isinstance(recipe, PrunableRecipe):
        raise PlantSimError(
            f"{source.name!r} is a stand; make some of its plants real and simulate those"
        )
    edits.require_editable(source)
    if records.is_draft(source):
        raise PlantSimError(f"{source.name!r} is still a draft; finish it first")
    if not len(source.data.polygons):
        raise PlantSimError(f"{source.name!r} has no faces")
    return recipe


def _polygons(data: Any, built: Built) -> Steps[tuple[Polygons, Floats]]:
    """The mesh, less any transform that was applied to it, and that transform (4, 4)."""
    grown, vertices, applied = built.mesh.surface, meshes.positions(data), np.eye(4)
    corners = ints(meshes.read(data, ".corner_vert"))
    face_start = meshes.face_offsets(data)
    place = grown.place
    if len(vertices) != len(place):
        place = place[(yield from _nearest(floats(grown.vertices), vertices))]
    elif np.median(np.abs(vertices - grown.vertices).max(axis=1)) > _UNMOVED:
        before = np.c_[grown.vertices, np.ones(len(place))]
        applied[:3] = np.linalg.lstsq(before, vertices, rcond=None)[0].T
        vertices = (vertices - applied[:3, 3]) @ np.linalg.pinv(applied[:3, :3]).T
    return Polygons(vertices, place, face_start, corners), applied


def _nearest(known: Floats, points: Floats) -> Steps[Ints]:
    tree, found = KDTree(len(known)), []
    for index, point in enumerate(known.tolist()):
        tree.insert(point, index)
    tree.balance()
    for index, point in enumerate(points.tolist()):
        if index % _VERTICES_PER_STEP == 0:
            yield Progress("Following hand edits", index / len(points))
        found.append(tree.find(point)[1])
    return ints(found)
