"""A stand's wind: keys for its pool, the dynamics of each instance, and the gusts that cross it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ..air.parameters import WindParameters
from ..air.waves import Waves, waves_for
from ..base.arrays import Floats, Ints, floats, ints, starts
from ..base.progress import Steps, within
from ..base.randomness import normal
from ..encode.wind.branch_motion import BranchMotion, bake_branch_motion
from ..mechanics.modes import main_mode
from ..mesh.plant_mesh import PlantMesh
from ..plant.plant import Plant

_KEYS = 12
_LOOP = 60.0  # s, unless the user gives one
_TWIG_STRENGTHS = (1.0, 0.6, 0.3)
_OWN_TEMPO = 0.05  # standard deviation of frequency between instances of one size


class PoolMotion(NamedTuple):
    """Each list has an entry for each prototype."""

    motions: list[BranchMotion | None]
    vertices: list[Ints]  # those of its bake that the prototype holds
    dynamics: Floats  # (prototypes, 4): frequency, damping, lean and drag power
    strengths: tuple[float, ...]  # of branch motion, falling; sheltered plants take the weaker


class StandWind(NamedTuple):
    pool: PoolMotion
    attributes: dict[str, Floats]  # of each instance
    waves: Waves | None
    report: dict[str, Any]


def bake_pool(
    prototypes: Sequence[tuple[Plant, PlantMesh]], wind: WindParameters, seed: int, fps: float
) -> Steps[PoolMotion]:
    """Prototypes that follow each other with one Plant are baked together."""
    motions: list[BranchMotion | None] = []
    vertices, dynamics = [], []
    is_woody = bool(prototypes[0][0].skeleton.is_wood.any())
    wind = wind.updated(wind_direction=0, loop=_loop(wind, fps, 2 if is_woody else 6))
    for plant, pairs in groupby(prototypes, key=lambda pair: pair[0]):
        parts, motion = [mesh for _, mesh in pairs], None
        if wind.wind:
            done = len(motions) / len(prototypes), (len(motions) + len(parts)) / len(prototypes)
            whole = PlantMesh.joined(parts)
            baking = bake_branch_motion(plant, whole, wind, seed + len(motions), fps, _KEYS)
            motion = yield from within(baking, *done)
            mode = motion.report["frequency_hz"], motion.report["damping_ratio"]
            dynamics += [(*mode, motion.lean, motion.power)] * len(parts)
        else:
            dynamics += [(*main_mode(plant, wind), 0.0, 2.0)] * len(parts)
        motions += [motion] * len(parts)
        first = starts([len(part.place) for part in parts])
        vertices += np.split(ints(np.arange(first[-1])), first[1:-1])
    strengths = _TWIG_STRENGTHS if wind.wind and is_woody else (1.0,)
    return PoolMotion(motions, vertices, floats(dynamics), strengths)


def stand_wind(
    pool: PoolMotion,
    prototype: Ints,
    size: Floats,
    height: float,
    wind: WindParameters,
    seed: int,
    fps: float,
) -> StandWind:
    """For instances of these prototypes and sizes, whose mean height is `height`."""
    frequency, damping, lean, power = pool.dynamics[prototype].T
    frequency *= np.exp(_OWN_TEMPO * normal(seed, "tempo", np.arange(len(size)))) / size
    report: dict[str, Any] = {
        "frequency_hz": float(np.median(frequency)),
        "damping_ratio": float(np.median(damping)),
    }
    waves = None
    if wind.wind:
        frames = _loop(wind, fps, 1)
        waves = waves_for(floats(frequency), height, frames / fps, wind, seed)
        report["wind"] = {"speed_m_s": wind.wind, "loop_frames": frames}
    attributes = {"frequency": frequency, "damping": damping, "lean": lean, "drag_power": power}
    return StandWind(pool, attributes, waves, report)


def _loop(wind: WindParameters, fps: float, repeats: int) -> int:
    """Frames in a loop that fits `repeats` times into the stand's."""
    return wind.loop or round(_LOOP * fps / 6) * 6 // repeats
