"""How far each phytomer (internode, sheath and blade) of each shoot has grown and aged.

Everything is a closed form in thermal time, so any moment is computed without stepping through
the earlier ones. A shoot's age is counted in leaves: at age n its n-th collar shows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints
from .cultivar import Cultivar, broken_line
from .dimensions import Sizes
from .parameters import WheatParameters
from .shoots import DYING_TIME, RandomDraws, Shoots

COLLAR_GAP = 0.004  # m. A collar stands at least this far above the one before.
PERSISTENT_BLADES = 4  # at the top of a fertile shoot, which stay until harvest
_EMERGENCE = 1.1  # leaves of age from a blade's tip to its collar
_SMALLEST_BLADE = 0.004  # m. A shorter tip is still hidden in the whorl.
_INTERNODE_LEAD, _INTERNODE_SPAN = 0.3, 1.5  # leaves of age: start before its collar, duration
_PEDUNCLE_TIMES = (10.0, 320.0)  # °Cd after the flag leaf's collar
_YELLOWING_TIME = 190.0  # °Cd from a blade's first yellowing to its death
_DECAY_TIME = ((6, 520), (8, 170))  # rank from the top, and °Cd that its dead blade stays on
_ABORTIVE_RATE, _ABORTIVE_SIZE = 0.55, 0.74  # of a tiller that will die, against one that will not
_WALL = 0.0003  # m. A sheath is at least this much wider than its internode.


@dataclass(frozen=True, eq=False)
class Phytomers:
    """Arrays are (shoots, ranks), padded to the shoot with most leaves. Lengths in metres."""

    chance: RandomDraws
    final: Sizes
    from_top: Ints  # 1 for the flag leaf; under 1 in the padding
    azimuth: Floats  # rad, towards which the blade points
    emerged: Floats  # share of the blade's length that shows
    ageing: Floats  # 0 at the blade's first yellowing, 1 at its death; runs on both ways
    has_blade: Flags
    has_sheath: Flags
    node: Floats  # distance along the shoot to the top of the internode
    collar: Floats  # and to the top of the sheath
    ear_base: Floats  # (shoots,) and to the top of the peduncle, which may be in the flag sheath


def develop(parameters: WheatParameters, cultivar: Cultivar, shoots: Shoots) -> Phytomers:
    final, leaves = _final_sizes(parameters, cultivar, shoots)
    chance = shoots.chance.split(final.leaves)
    rank = np.arange(1, final.leaves + 1)
    from_top = leaves[:, None] + 1 - rank
    fertile = shoots.fertile[:, None]

    rate = leaves / (shoots.flag_time - shoots.birth) * np.where(shoots.fertile, 1, _ABORTIVE_RATE)
    age = (rate * (np.minimum(shoots.time, shoots.stop) - shoots.birth))[:, None]
    lags = (broken_line(lag, age) for lag in (cultivar.main_stem_lag, cultivar.tiller_lag))
    age = age - np.where(shoots.order[:, None] == 0, *lags)
    emerged = np.clip(1 + (age - rank) / _EMERGENCE, 0, 1) * (from_top >= 1)
    shows = emerged * final.blade_length >= np.where(rank == 1, 0, _SMALLEST_BLADE)

    expanded = shoots.birth[:, None] + rank / rate[:, None]
    life = broken_line(cultivar.leaf_life, from_top) + chance.around("leaf life", 20)
    life += cultivar.stay_green * (from_top <= PERSISTENT_BLADES) * fertile
    ageing = (shoots.time - expanded - life) / _YELLOWING_TIME
    decayed = ageing > 1 + broken_line(_DECAY_TIME, from_top) / _YELLOWING_TIME
    decayed &= np.where(fertile, from_top > PERSISTENT_BLADES, rank < np.floor(age) - 1)
    decayed[:, :-1] &= shows[:, 1:]
    decayed[:, -1] = False
    dying = (shoots.time - shoots.stop[:, None]) / DYING_TIME
    ageing = np.maximum(ageing, dying * chance.factor("starving", 0.15))

    elongated = np.clip((age - rank + _INTERNODE_LEAD) / _INTERNODE_SPAN, 0, 1)
    node = np.cumsum(final.internode_length * elongated * shows, axis=1)
    free = np.maximum(node + final.sheath_length * emerged, COLLAR_GAP) - COLLAR_GAP * rank
    collar = np.maximum.accumulate(free, axis=1) + COLLAR_GAP * rank
    at_crown = np.zeros_like(shows)
    at_crown[:, :-1] = node[:, 1:] == 0

    # Leaves alternate in a plane that drifts as the shoot grows.
    drift = np.cumsum(chance.around("phyllotaxis", 0.4), axis=1)
    start, end = _PEDUNCLE_TIMES
    heading = np.clip((shoots.time - shoots.flag_time - start) / (end - start), 0, 1)
    peduncle = cultivar.peduncle_length * parameters.stem_length * shoots.size
    peduncle *= _stunting(parameters, shoots) ** 0.5
    return Phytomers(
        chance=chance,
        final=final,
        from_top=ints(from_top),
        azimuth=shoots.heading[:, None] + np.pi * (rank - 0.5) + drift,
        emerged=emerged,
        ageing=ageing,
        has_blade=shows & ~decayed,
        has_sheath=shows & ~(decayed & at_crown),
        node=node,
        collar=collar,
        ear_base=node[:, -1] + peduncle * shoots.chance.factor("peduncle", 0.06) * heading,
    )


def _stunting(parameters: WheatParameters, shoots: Shoots) -> Floats:
    """Multiplies internodes. In a ragged crop a few shoots are much shorter than the rest."""
    return 1 - parameters.raggedness * 0.55 * shoots.chance.quantile("stunting") ** 2


def _final_sizes(
    parameters: WheatParameters, cultivar: Cultivar, shoots: Shoots
) -> tuple[Sizes, Ints]:
    """Every shoot's sizes when full grown, and its number of leaves."""
    kinds = [cultivar.sizes(order) for order in range(shoots.order.max() + 1)]
    leaves = ints([kind.leaves for kind in kinds])
    padded = floats([np.pad(kind, ((0, 0), (0, leaves.max() - kind.leaves))) for kind in kinds])
    typical = Sizes(*padded[shoots.order].transpose(1, 0, 2))

    chance = shoots.chance.split(typical.leaves)
    size = (shoots.size * np.where(shoots.fertile, 1, _ABORTIVE_SIZE))[:, None]
    leaf, stem = size * parameters.leaf_size, size * parameters.stem_length
    stem = stem * _stunting(parameters, shoots)[:, None]
    wide, girth = leaf * parameters.leaf_width, size**0.5
    inside = np.maximum(typical.sheath_width - _WALL, 0.5 * typical.sheath_width)
    # Tables give no width, or a token one, for internodes that were not measured.
    measured = typical.internode_width > 0.4 * typical.sheath_width
    internode_width = np.where(measured, typical.internode_width, 0.8 * typical.sheath_width)
    final = Sizes(
        blade_length=typical.blade_length * leaf * chance.factor("blade length", 0.05),
        blade_width=typical.blade_width * wide * chance.factor("blade width", 0.04),
        sheath_length=typical.sheath_length * size * chance.factor("sheath", 0.03),
        sheath_width=typical.sheath_width * girth,
        internode_length=typical.internode_length * stem * chance.factor("internode", 0.04),
        internode_width=np.minimum(internode_width, inside) * girth,
    )
    return final, leaves[shoots.order]
