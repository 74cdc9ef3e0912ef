"""Lodging: which shoots fall, where they give way, and how far they turn up again.

This is the crop after the storm, and not the storm: the user says how much lies and which way.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...base.arrays import Floats, eased, floats
from ...base.progress import Steps
from ...spatial.patches import patches, ripples
from .axes import Falls, ShootAxes, towards
from .cultivar import Cultivar, cultivar_for
from .ears import Ears
from .parameters import Lodging, WheatParameters
from .phytomers import Phytomers, develop
from .piling import Girths, piled
from .shoots import Shoots, sow
from .tubes import Tubes

_RIM = 0.4  # m over which stems go from upright to flat, at the edge of a patch
_STEM_TO_FALL = (0.03, 0.15)  # m to the top node. A shoot with less stem stands, or falls less.
_ROOT_BEND = (-0.015, 0.035)  # m along the shoot, between which a crown tips in the soil
_KINK = 0.025  # m of stem that folds where it buckles
_KINK_HEIGHT = (0.12, 0.38)  # of the way to the top node: the lowest internodes bear the most
_BUCKLED_FURTHER = 1.12  # Nothing is left to hold a buckled stem up.
_BUCKLED_SHARE = {"root": 0.0, "internode": 1.0, "both": 0.35}
_TUFT, _SWIRL = 0.22, 0.2  # m across the stems that go together, and rad by which they differ
_ROOM = 0.0012  # m around a stem, for the collars of its blades
_AWN_ROOM = 0.12  # of their length. Awns mesh with those of the next ear.


def is_lodged(parameters: WheatParameters) -> bool:
    """Whether lodging is asked for, of a crop that has stems enough to fall."""
    if not parameters.lodged.lodging:
        return False
    one = replace(parameters, rows=1, columns=1, variation=0)
    cultivar = cultivar_for(one)
    top_node = develop(one, cultivar, sow(one, cultivar, 0)).node[0, -1]
    return bool(top_node > np.mean(_STEM_TO_FALL))


def depth_in_patches(lodging: Lodging, seed: int, points: Floats, rim: float = _RIM) -> Floats:
    """For (n, 2) m: 0 where the crop stands, 1 where it lies, and over 0.5 for the lodged share."""
    if lodging.lodging in (0, 1):
        return np.full(len(points), lodging.lodging)
    # Patches are drawn out along the wind that laid them.
    along = towards(floats(np.radians(lodging.lodging_direction)))[0]
    x, y = 0.7 * points @ along, 1.2 * points @ (-along[1], along[0])
    size = lodging.lodging_patch
    field = patches(ripples(seed, "lodging", size), x, y)
    field += 0.25 * patches(ripples(seed, "lodging edge", size / 4), x, y)
    inside = (field - np.quantile(field, 1 - lodging.lodging)) * size / np.pi  # m, about
    # A small plot has a narrower rim, or it would be all rim.
    return eased(0.5 + inside / max(min(rim, np.ptp(inside) / 3), 1e-9))


def lodged(
    parameters: WheatParameters,
    cultivar: Cultivar,
    shoots: Shoots,
    phytomers: Phytomers,
    tubes: Tubes,
    ears: Ears,
    axes: ShootAxes,
) -> Steps[ShootAxes]:
    """The axes, with those of fallen shoots lying on each other."""
    if not parameters.lodged.lodging:
        return axes
    axes = replace(axes, falls=_falls(parameters.lodged, shoots, phytomers.node[:, -1]))

    stem = np.zeros(len(shoots))
    np.maximum.at(stem, tubes.shoot, tubes.radius * (1 + tubes.boot))
    ear = stem + _ROOM
    ear[ears.shoot] = cultivar.ear_width * 0.62 * ears.scale + _AWN_ROOM * cultivar.awn_length
    sown = floats([parameters.columns, parameters.rows])
    period = sown * (parameters.spacing, parameters.between_rows) if parameters.endless else None
    girths = Girths(stem + _ROOM, ear, cultivar.awn_length)
    return (yield from piled(axes, shoots.plant, girths, period))


def _falls(lodging: Lodging, shoots: Shoots, top_node: Floats) -> Falls:
    """As each shoot would fall if it were alone."""
    chance, seed = shoots.chance, shoots.chance.seed
    _, main_stem, plant = np.unique(shoots.plant, return_index=True, return_inverse=True)
    plants, crown = chance[main_stem[plant]], shoots.root[main_stem, :2]
    depth = depth_in_patches(lodging, seed, crown)[plant]
    swirl, sinking = (
        patches(ripples(seed, purpose, _TUFT), *crown.T)[plant] * chance.variation
        for purpose in ("swirl", "sinking")
    )
    heading = np.radians(lodging.lodging_direction) + _SWIRL * swirl + chance.around("fall", 0.1)

    buckled = plants.uniform("buckling") < _BUCKLED_SHARE[lodging.lodging_at]
    kink = top_node * np.interp(chance.quantile("kink"), (0, 1), _KINK_HEIGHT)
    hinge = np.where(buckled[:, None], np.add.outer(kink, (0, _KINK)), _ROOT_BEND)
    angle = np.radians(lodging.lodging_angle) * np.where(buckled, _BUCKLED_FURTHER, 1)
    angle *= depth * np.interp(top_node, _STEM_TO_FALL, (0, 1)) * np.exp(0.04 * sinking)
    recovery = lodging.lodging_recovery * chance.factor("recovery", 0.3) * shoots.fertile
    return Falls(angle[:, None] * towards(heading), floats(hinge), top_node, recovery.clip(0, 1))
