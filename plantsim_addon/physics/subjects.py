"""Plant objects, read for a simulation. The user's edits and attributes appear in every body."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...core.base.arrays import Floats
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.mesh.plant_mesh import PlantMesh
from ...core.motion.physics.wood import Specimen
from ..blender.sampling import placements
from ..plant import edits, plant_object, records, storage


@dataclass(frozen=True, eq=False)
class Subject:
    source: Any  # the object
    specimen: Specimen
    mesh: PlantMesh  # in the skeleton's space
    applied: Floats  # (4, 4) from there to the object's


def reading(sources: Sequence[Any]) -> Steps[list[Subject]]:
    """The plants as they stand at the scene's first frame."""
    for source in sources:
        if records.recipe_of(source).is_stand:
            raise PlantSimError(
                f"{source.name!r} is a stand; make some of its plants real and simulate those"
            )
        edits.require_editable(source)
        if records.is_draft(source):
            raise PlantSimError(f"{source.name!r} is still a draft; finish it first")
    subjects: list[Subject] = []
    for source, matrix in zip(sources, (yield from within(placements(sources), 0, 0)), strict=True):
        done = len(subjects) / len(sources)
        plant, mesh, applied = yield from within(storage.reading(source), done, done)
        specimen = Specimen(plant, matrix @ applied, records.recipe_of(source).motion)
        subjects.append(Subject(source, specimen, mesh, applied))
    plant_object.prepare()
    return subjects
