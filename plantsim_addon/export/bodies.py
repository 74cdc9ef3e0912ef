"""What glTF can hold of a simulation: its bodies, and how each of them travels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.base.arrays import Floats, floats
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps
from ..blender import current
from ..blender.curves import continuous
from ..blender.sampling import sampling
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


def travel(piece: Any, frames: range) -> Steps[Floats | None]:
    """(frames, 7): a keyframed piece's location, and its quaternion as x, y, z, w."""
    if not (bakes.is_made(piece) and piece.animation_data and len(frames) > 1):
        return None
    poses: list[Any] = []
    yield from sampling(
        [piece], frames, lambda _, posed: poses.append(posed.matrix_world.decompose())
    )
    turns = continuous(floats([turn for _, turn, _ in poses]))
    return floats(np.c_[[location for location, _, _ in poses], np.roll(turns, -1, axis=1)])
