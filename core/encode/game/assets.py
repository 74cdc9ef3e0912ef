"""A game asset, and the data that the engines' scripts in core/data/engines read from its nodes."""

from __future__ import annotations

import base64
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Singles, singles
from ...base.files import DATA
from ...base.indices import means
from ...base.randomness import uniform
from ...io.exr import exr
from ...io.png import png
from ..gltf.document import Model
from ..gltf.parts import y_up
from .levels import Level
from .pivots import Pivots
from .rig import Rig

_SWAY_ROOM = 0.15  # of its size, round the bounds by which a plant is culled
_FLUTTER, _MOST_FLUTTER = 0.12, 0.08  # of a corner's distance from its card's middle, and m


class Breeze(NamedTuple):
    """The wind that a rig was fitted in."""

    speed: float  # m/s
    direction: float  # degrees from the plant's own +X
    seconds: float  # of the loop


class Asset(NamedTuple):
    levels: list[Level]
    rig: Rig | None
    breeze: Breeze
    pivots: Pivots | None  # if a shader is to move it, and not an armature

    @property
    def armature(self) -> Rig | None:
        return None if self.pivots else self.rig

    def models(self) -> list[Model]:
        models, points = [], y_up(np.concatenate([level.positions for level in self.levels]))
        room = _SWAY_ROOM * np.ptp(points, axis=0).max()
        bounds = [(points.min(axis=0) - room).tolist(), (points.max(axis=0) + room).tolist()]
        for index, level in enumerate(self.levels):
            until = self.levels[index + 1].distance if index + 1 < len(self.levels) else 0
            extras: dict[str, Any] = {
                "plantsim_range": [level.distance, until],
                "plantsim_bounds": bounds,
            }
            attributes, skin = {}, self.rig and self.rig.bound(level.place)
            if self.pivots:
                attributes["TEXCOORD_1"] = singles(self.pivots.uv[index] * (1, -1) + (0, 1))
            if self.pivots and self.rig and skin:
                # Engines carry UVs where they would drop an attribute of our own.
                bones = singles(skin.joints + skin.weights / 2 + 0.25)
                attributes |= {"TEXCOORD_2": bones[:, :2], "TEXCOORD_3": bones[:, 2:]}
                lean = singles(np.c_[y_up(skin.lean), _flutter(level)])
                attributes |= {"TEXCOORD_4": lean[:, :2], "TEXCOORD_5": lean[:, 2:]}
                skin = None
                extras |= {} if index else {"plantsim_wind": _wind(self.rig, self.breeze)}
            models.append(Model(level.parts, level.positions, attributes, skin, extras))
        return models

    def side_files(self, name: str) -> Iterator[tuple[str, bytes]]:
        if self.pivots:
            yield f"{name}_PivotPos_a_ParentIndexInt.exr", exr(self.pivots.positions)
            yield f"{name}_XVector_a_XExtentDividedBy2048.png", png(self.pivots.axes)


def scripts() -> Iterator[tuple[str, bytes]]:
    for path in sorted((DATA / "engines").iterdir()):
        yield path.name, path.read_bytes()


def _flutter(level: Level) -> Singles:
    """Whole millimetres, plus a phase as a share of a turn."""
    card, every = level.card + 1, np.arange(len(level.card))
    reach = np.linalg.norm(level.positions - means(card, level.positions)[card], axis=1)
    size = (card > 0) * np.minimum(_FLUTTER * reach, _MOST_FLUTTER)
    return singles(
        np.round(1000 * size) + 0.6 * uniform(0, "card", card) + 0.39 * uniform(0, "corner", every)
    )


def _wind(rig: Rig, breeze: Breeze) -> dict[str, Any]:
    """A point p moves by shift + turn × p. A row of half floats holds both for each bone."""
    shifts = rig.shifts - np.cross(rig.turns, rig.bones.heads)
    table = np.pad(y_up(np.stack([rig.turns, shifts], axis=2)), [(0, 0)] * 3 + [(0, 1)])
    turn = math.radians(breeze.direction)
    return {
        "speed": breeze.speed,
        "toward": [math.cos(turn), -math.sin(turn)],
        "seconds": breeze.seconds,
        "keys": len(table),
        "bones": table.shape[1],
        "table": base64.b64encode(table.astype("<f2").tobytes()).decode(),
    }
