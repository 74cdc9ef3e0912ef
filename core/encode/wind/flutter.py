"""How freely leaves flutter and stream. That is prescribed, so nodes make it without keys."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...air.field import in_loop
from ...base.arrays import Floats, floats
from ...motion.modal.sway import Sway
from ...plant.organs import OrganKind
from ...plant.plant import Plant
from ...plant.subtrees import subtree_sum
from ...plant.sums import per_branch
from .trembling import has_leaves

# Hz. No two are in a simple ratio, and all show at 24 frames a second.
FREQUENCIES = (1.7, 2.9, 4.6)
HALF_SPEED = 6.0  # m/s at which flutter has half its full size
_SHOOT_ANGLE, _BLADE_ANGLE = 0.28, 0.12  # rad about each axis, at full size
_SHOOT_LENGTH = 0.45  # m. Longer shoots, such as a willow's strands, swing slower and less widely.
_TWIG_LENGTH, _TWIG_SHARE = 2.5, 0.15  # m of a branch's end that trail, or so much of the height
_TWIG_TRAIL, _TWIG_SPEED = 2.6, 20.0  # rad in all, and m/s at which half of that is reached
_NEEDLE_STREAMING = 0.35  # of a leafy shoot's


class Flutter(NamedTuple):
    amount: float  # as the user gave it
    frequency: Floats  # (3,) Hz, harmonics of the loop
    angle: float  # rad, of instanced shoots; 0 if there are none
    streaming: float  # 1 for leafy shoots, which also roll over
    tearing: float  # 1 for the usual number of leaves torn off; needles hold
    is_pendent: bool  # Its shoots hang from their joints, as a willow's do.


def flutter_of(plant: Plant, amount: float, period: float) -> Flutter:
    organs, shapes = plant.organs, plant.shapes
    rows = np.flatnonzero(shapes.instanced[organs.shape])
    if not len(rows):
        return Flutter(amount, in_loop(floats(FREQUENCIES), period), 0.0, 0.0, 0.0, False)
    centre = np.add.reduceat(shapes.vertices, shapes.vertex_start[:-1])
    reach = np.linalg.norm(centre, axis=1) / np.diff(shapes.vertex_start)
    length = 2 * np.median(organs.scale[rows] * reach[organs.shape[rows]])
    shortness = _SHOOT_LENGTH / max(float(length), _SHOOT_LENGTH)
    is_leafy = has_leaves(shapes)
    return Flutter(
        amount=amount,
        frequency=in_loop(shortness**0.8 * floats(FREQUENCIES), period),
        angle=amount * _SHOOT_ANGLE * shortness**0.5,
        streaming=amount * (1.0 if is_leafy else _NEEDLE_STREAMING),
        tearing=amount * is_leafy,
        is_pendent=bool(-np.median(centre[organs.shape[rows]] @ (1, 0, 1)) > 0),
    )


def airspeed_of(sway: Sway) -> Floats:
    """(nodes,) Eddies keep sheltered leaves astir, so this falls less than the mean wind does."""
    speed = sway.bending.speed
    share = np.sqrt(speed / max(np.quantile(speed, 0.9), 1e-30)).clip(0.3, 1)
    return floats(share * sway.parameters.wind_exposure**0.5)


def blade_flutter(sway: Sway) -> Floats:
    """(nodes,) rad. Their squares add up to that of a whole blade's angle."""
    skeleton, organs = sway.plant.skeleton, sway.plant.organs
    blades = organs.branch[(organs.kind == OrganKind.LEAF) & ~organs.nested]
    length = skeleton.segment_length
    share = length / per_branch(skeleton, length)[skeleton.branch]
    angle = sway.parameters.flutter * _BLADE_ANGLE
    return floats(angle * np.sqrt(share) * np.isin(skeleton.branch, blades))


def twig_trail(sway: Sway, knots: Floats) -> Floats:
    """(nodes, knots) rad by which leafy twigs trail in a storm, beyond what a beam would.

    Gusts whip them about, and a still picture of that shows them downwind more often than not.
    """
    skeleton, bending = sway.plant.skeleton, sway.bending
    extent = min(_TWIG_LENGTH, _TWIG_SHARE * np.ptp(skeleton.position[:, 2]) + 1e-9)
    reach = np.linalg.norm(bending.subtree_load.centre - skeleton.position, axis=1)
    is_leafy = subtree_sum(skeleton.parent, sway.loads.leaf_area) > 0
    share = is_leafy * skeleton.segment_length / extent * np.exp(-((2 * reach / extent) ** 2))
    air = np.outer(airspeed_of(sway), knots) * sway.parameters.wind_exposure**0.5 / _TWIG_SPEED
    flutter = flutter_of(sway.plant, sway.parameters.flutter, sway.period)
    amount = flutter.tearing * (not flutter.is_pendent)  # Needles and hanging strands need none.
    return floats(_TWIG_TRAIL * amount * share[:, None] * air**3 / (1 + air**3))
