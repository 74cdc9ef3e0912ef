"""Plant objects, read for a simulation. The user's edits and attributes appear in every body."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.base.arrays import Floats, floats, singles
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.mesh.plant_mesh import PlantMesh
from ...core.motion.physics.wood import Specimen
from ..blender import current
from ..blender.sampling import placements, travel
from ..plant import edits, own_keys, plant_object, records, storage


@dataclass(frozen=True, eq=False)
class Subject:
    source: Any  # the object
    specimen: Specimen
    mesh: PlantMesh  # in the skeleton's space
    applied: Floats  # (4, 4) from there to the object's


def reading(sources: Sequence[Any], *, timed: bool = False) -> Steps[list[Subject]]:
    """The plants as they stand at the scene's first frame and, if `timed`, as they travel."""
    for source in sources:
        if records.recipe_of(source).is_stand:
            raise PlantSimError(
                f"{source.name!r} is a stand; make some of its plants real and simulate those"
            )
        if records.recipe_of(source).kind == "climber":
            raise PlantSimError(f"{source.name!r} is held by its support, which is not simulated")
        edits.require_editable(source)
        if records.is_draft(source):
            raise PlantSimError(f"{source.name!r} is still a draft; finish it first")
    subjects: list[Subject] = []
    for source, matrix in zip(sources, (yield from within(placements(sources), 0, 0)), strict=True):
        done = len(subjects) / len(sources)
        plant, mesh, applied = yield from within(storage.reading(source), done, done)
        path = (yield from within(_travel(source), done, done)) if timed else None
        specimen = Specimen(plant, matrix @ applied, records.recipe_of(source).motion, path)
        if own_keys.has_own_keys(source):
            offsets = own_keys.offsets(source) @ np.linalg.inv(applied[:3, :3]).T
            mesh = replace(mesh, vertices=singles(mesh.vertices + offsets))
        subjects.append(Subject(source, specimen, mesh, applied))
    plant_object.prepare()
    return subjects


def _travel(source: Any) -> Steps[Floats | None]:
    scene = current.scene()
    matrices = yield from travel(source, range(scene.frame_start, scene.frame_end + 1))
    if matrices is None:
        return None
    moves = matrices @ np.linalg.pinv(matrices[0])
    turns = moves[:, :3, :3]
    if not np.allclose(turns @ turns.transpose(0, 2, 1), np.eye(3), atol=1e-3):
        raise PlantSimError(f"the scale of {source.name!r} changes, which cannot be simulated")
    return floats(moves)
