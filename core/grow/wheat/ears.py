"""Which shoots show an ear, and how much of it is out of the flag sheath."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, Ints, floats, ints
from .cultivar import Cultivar
from .phytomers import Phytomers
from .shoots import Shoots

SEGMENTS = 2  # of the skeleton, through an ear
VARIANTS = 15
SPIKELET_LENGTH = 0.0115  # m
_BARE_NECK = 0.003  # m of peduncle that shows below the lowest spikelet, at least
_RIPENING = ((150, 340, 600, 900, 1600), (-1, 0, 0.1, 1, 3))  # °Cd after the flag collar, fading


@dataclass(frozen=True, eq=False)
class Ears:
    """One row for each ear that shows."""

    shoot: Ints
    variant: Ints
    hidden: Ints  # spikelets still in the sheath
    scale: Floats
    base: Floats  # m along the shoot to the lowest spikelet that shows
    length: Floats  # m from there to the tip, without awns

    def __len__(self) -> int:
        return len(self.shoot)


def emerged_ears(cultivar: Cultivar, shoots: Shoots, phytomers: Phytomers) -> Ears:
    variant = ints(shoots.chance.uniform("ear shape") * VARIANTS * (shoots.chance.variation > 0))
    scale = shoots.size * shoots.chance.factor("ear size", 0.04)
    scale *= np.where(shoots.order > 0, 0.95, 1)
    spikelets = spikelet_count(cultivar, variant, shoots.chance.variation)
    pitch = rachis_step(cultivar) * scale
    mouth = np.where(phytomers.from_top == 1, phytomers.collar, 0).max(axis=1)
    hidden = np.maximum(np.ceil((mouth + _BARE_NECK - phytomers.ear_base) / pitch), 0)
    shows = shoots.fertile & (shoots.time > shoots.flag_time) & (hidden < spikelets)
    return Ears(
        shoot=ints(np.flatnonzero(shows)),
        variant=variant[shows],
        hidden=ints(hidden[shows]),
        scale=scale[shows],
        base=(phytomers.ear_base + hidden * pitch)[shows],
        length=((spikelets - 1 - hidden) * pitch + SPIKELET_LENGTH * scale)[shows],
    )


def ear_fading(since_flag: ArrayLike) -> Floats:
    return floats(np.interp(floats(since_flag), *_RIPENING))


def spikelet_count(cultivar: Cultivar, variant: Ints, variation: float) -> Ints:
    return ints(cultivar.spikelets + np.round((variant % 5 - 2) * 0.7 * variation))


def rachis_step(cultivar: Cultivar) -> float:
    """m from one spikelet to the next, on the other side."""
    return (cultivar.ear_length - SPIKELET_LENGTH) / (cultivar.spikelets - 1)
