"""What glTF can hold of a simulation: its bodies, and how each of them travels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Matrix

from ...core.base.arrays import Floats, floats
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps
from ..blender import current, sampling
from ..blender.curves import continuous
from ..physics import bakes

MOST_PIECES = 40  # Each has its textures baked and stored for itself.


def with_pieces(objects: Sequence[Any]) -> list[Any]:
    """The objects, with all the bodies of a bake in place of any of its plants or pieces."""
    # A piece that the user has taken out of its bake is in none of the collections below.
    found = [each for each in objects if not bakes.token_of(each) or _is_piece(each)]
    tokens = {bakes.token_of(each) for each in objects}
    for collection in bakes.collections(current.scene()):
        if bakes.token_of(collection) not in tokens:
            continue
        if weather := {"fire", "rain"} & bakes.report_of(collection).keys():
            raise PlantSimError(f"glTF cannot hold the {min(weather)} of {collection.name!r}")
        pieces = list(filter(_is_piece, collection.objects))
        if len(pieces) > MOST_PIECES:
            raise PlantSimError(
                f"{collection.name!r} has {len(pieces)} pieces, and at most {MOST_PIECES} can be "
                "exported"
            )
        found += pieces
    return found


def _is_piece(candidate: Any) -> bool:
    is_mesh = getattr(candidate, "type", None) == "MESH"
    return is_mesh and bakes.is_made(candidate) and len(candidate.data.polygons) > 0


def travel(target: Any, frames: range) -> Steps[Floats | None]:
    """(frames, 7): a moving object's location, and its quaternion as x, y, z, w."""
    matrices = yield from sampling.travel(target, frames)
    if matrices is None:
        return None
    turns = continuous(floats([Matrix(each).decompose()[1][:] for each in matrices.tolist()]))
    return floats(np.c_[matrices[:, :3, 3], np.roll(turns, -1, axis=1)])
