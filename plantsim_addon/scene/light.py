"""Measures the light on meshes of the scene, as they stand at rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...core.base.arrays import Floats, floats, rotations
from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps, within
from ...core.collide.gathering import MeshOrgans
from ...core.light import measurement
from ...core.light.canopy import Canopy, preparing
from ...core.light.geometry import Member
from ...core.light.hierarchy import require_size
from ...core.light.parameters import LightParameters, Repetition
from ...core.measure.profile import profile, summary
from ..blender import charts, checks, current
from ..plant import mesh_organs, records, storage

__all__ = ["Measured", "chart", "measuring", "reading", "summary", "title_of"]

_UPRIGHT = 1e-4  # A repeated plot's axes may be so many radians from level and from square.


class Measured(NamedTuple):
    meshes: list[MeshOrgans]
    light: measurement.Light


class Prepared(NamedTuple):
    canopy: Canopy
    meshes: list[MeshOrgans]
    to_canopy: Floats  # (4, 4) from the world
    heading: float  # degrees from the world's X to the canopy's


def measuring(objects: Sequence[Any], parameters: LightParameters) -> Steps[Measured]:
    """They shade each other. Nothing else in the scene does."""
    ready = yield from within(reading(objects, parameters), 0, 0.3)
    job = measurement.measuring(ready.canopy, parameters, ready.heading)
    return Measured(ready.meshes, (yield from within(job, 0.3, 1)))


def title_of(objects: Sequence[Any]) -> str:
    return str(objects[0].name) + (f" and {len(objects) - 1:,} more" if objects[1:] else "")


def chart(title: str, report: dict[str, Any]) -> charts.Chart:
    return partial(profile, title, report)


def reading(objects: Sequence[Any], parameters: LightParameters) -> Steps[Prepared]:
    for target in objects:
        _require_faces(target)
    require_size(sum(len(each.data.loops) - 2 * len(each.data.polygons) for each in objects))
    current.view_layer().update()  # A script may have just moved them.
    meshes = []
    for number, target in enumerate(objects):
        yield Progress("Reading meshes", 0.3 * number / len(objects))
        meshes.append(mesh_organs.labelled(target))

    frames = [floats(each.matrix_world) @ storage.applied_to(each.data) for each in objects]
    tile = _tile(objects, frames[0], parameters.repetition)
    ground = min(map(_foot, objects, meshes, frames))
    heading = math.atan2(frames[0][1, 0], frames[0][0, 0])
    to_canopy = np.eye(4)
    to_canopy[:3, :3] = rotations((0, 0, 1), -heading)
    to_canopy[:3, 3] = -to_canopy[:3, :3] @ (*frames[0][:2, 3], ground)
    to_canopy[:2, 3] += floats(tile or (0, 0)) / 2
    members = [
        Member(
            own.vertices,
            own.triangles,
            own.organ,
            mesh_organs.kinds(target, own),
            own.shoots,
            to_canopy @ floats(target.matrix_world),
        )
        for target, own in zip(objects, meshes, strict=True)
    ]
    canopy = yield from within(preparing(members, tile, parameters.layers), 0.3, 1)
    return Prepared(canopy, meshes, to_canopy, math.degrees(heading))


def _require_faces(target: Any) -> None:
    if getattr(target, "type", None) != "MESH":
        raise PlantSimError(f"{target.name!r} is not a mesh")
    if records.is_plant(target) and records.recipe_of(target).is_stand:
        raise PlantSimError(
            f"{target.name!r} is a stand; measure a plot of wheat, which repeats as a field does, "
            "or make some of its plants real and use those"
        )
    if not len(target.data.polygons):
        raise PlantSimError(f"{target.name!r} has no faces")
    checks.require_size(target)


def _foot(target: Any, own: MeshOrgans, frame: Floats) -> float:
    """The height of the ground under it. A plant's roots may reach below that."""
    if records.is_plant(target):
        return float(frame[2, 3])
    upward = floats(target.matrix_world)[2]
    return float((own.vertices @ upward[:3]).min() + upward[3])


def _tile(objects: Sequence[Any], frame: Floats, asked: Repetition) -> tuple[float, float] | None:
    """m at which they repeat along the first one's X and Y, or None if they stand alone."""
    if not asked.endless:
        return None
    first, sown = objects[0], [0.0, 0.0]
    if len(objects) == 1 and records.is_plant(first) and records.recipe_of(first).kind == "wheat":
        wheat: Any = records.recipe_of(first).plant
        x, y = frame[:3, 0], frame[:3, 1]
        scale = np.linalg.norm([x, y], axis=1)
        if max(abs(x[2]) / scale[0], abs(y[2]) / scale[1], abs(x @ y) / scale.prod()) > _UPRIGHT:
            raise PlantSimError(f"{first.name!r} is tilted, so it cannot repeat; turn endless off")
        sown = (scale * (wheat.columns * wheat.spacing, wheat.rows * wheat.between_rows)).tolist()
    tile = asked.repeat_x or sown[0], asked.repeat_y or sown[1]
    if any(tile) and not all(tile):
        raise PlantSimError("give both repeat_x and repeat_y, or neither")
    return tile if all(tile) else None
