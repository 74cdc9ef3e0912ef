"""Plants at rest as labelled triangles, for programs that measure them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.base.arrays import Floats, floats, ints
from ...core.base.errors import PlantSimError
from ...core.base.files import staged, writing
from ...core.base.progress import Progress, Steps, within
from ...core.encode.labelled.formats import WRITERS
from ...core.encode.labelled.triangles import LABELS, MOST_TRIANGLES, Labelled
from ..blender import checks, current, meshes
from ..physics import bakes
from ..plant import foliage, mesh_organs, records, storage

_GREY = 0.5


def exporting(path: Path, plants: Sequence[Any]) -> Steps[dict[str, Any]]:
    if (writer := WRITERS.get(path.suffix.lower())) is None:
        raise PlantSimError(f"cannot write {path.name}: it must end in {' or '.join(WRITERS)}")
    plants = list(dict.fromkeys(plants))
    for plant in plants:
        if records.recipe_of(plant).is_stand:
            raise PlantSimError(
                f"{plant.name!r} is a stand; make some of its plants real and export those"
            )
        if bakes.is_simulated(plant):
            raise PlantSimError(f"{plant.name!r} is simulated; clear that, or export a .glb")
    current.view_layer().update()
    with staged(path) as draft:
        objects, triangles = list[Labelled](), 0
        for plant in plants:
            yield Progress("Reading plants", 0.2 * len(objects) / len(plants))
            reading = _labelled(plant, MOST_TRIANGLES - triangles)
            objects.append((yield from within(reading, 0.2, 0.2)))
            triangles += len(objects[-1].triangles)
        with writing(path), draft.open("wb") as file:
            for piece, done in writer(objects):
                yield Progress("Writing", 0.2 + 0.8 * done)
                file.write(piece)
    return {"megabytes": path.stat().st_size / 1e6, "triangles": triangles}


def _labelled(plant: Any, most: int) -> Steps[Labelled]:
    checks.require_finite_transform(plant)
    organs = yield from mesh_organs.read(plant)
    storage.require_finite(plant.data, organs.vertices)
    shoots, mesh = organs.shoots, storage.mesh_of(plant.data)
    count = len(organs.face) + np.diff(shoots.shapes.triangle_start)[shoots.shape].sum(dtype=float)
    if not count:
        raise PlantSimError(f"{plant.name!r} has no faces; regrow it")
    if count > most:
        raise PlantSimError(
            f"with {plant.name!r} this is over the limit of {MOST_TRIANGLES:,} triangles; "
            "export fewer plants, or a .glb, which instances leaves"
        )
    columns = {name: mesh.get(name, "FACE")[organs.face] for name in LABELS}
    labels = ints(np.column_stack(list((columns | {"organ_id": organs.organ}).values())))
    made = Labelled(plant.name, organs.vertices, _colour(plant.data), organs.triangles, labels)
    if len(shoots.shape):
        sources = sorted(foliage.shapes_of(plant).objects, key=lambda each: str(each.name))
        drawn = [each.data for each in sources if each.type == "MESH" and each.data.polygons]
        made = made.with_shoots(shoots, np.concatenate([_colour(each) for each in drawn]))
    return made.placed(current.in_metres(plant.matrix_world))


def _colour(data: Any) -> Floats:
    layer = data.color_attributes.get("colour")
    if layer is None or layer.domain != "POINT":
        return np.full((len(data.vertices), 3), _GREY)
    return floats(meshes.read(data, "colour")[:, :3])
