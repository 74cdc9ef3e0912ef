"""Long, narrow leaves: a palm's leaflets, a bamboo's fans and a weeping willow's whips.

These are recognised by how they hang more than by their outline, and a general spray turns its
leaves to the light. A palm's frond is not one rigid shape: its rachis is wood that the grammar
draws, so it bends in the wind, and each leaflet is a shoot of its own that flutters on it.
"""

from __future__ import annotations

import math

import numpy as np

from ..base.arrays import Floats, floats, ints, unit
from ..base.randomness import normal, uniform
from ..plant.organs import Shapes
from ..plant.phenology import Year
from .parameters import Foliage
from .shoot import LEAF, UP, Shoot, blades_through, leaf_turns, merged, on_lines, twig_tubes

WHIP_LEAVES, FAN_LEAVES, SPRIG_FANS = 36, 6, 4  # of a natural shoot
# A shoot that stands for more than these is enlarged instead.
MOST_WHIPS, MOST_FANS, MOST_LEAFLETS = 12, 60, 16


def palm_leaflet(foliage: Foliage, size: float, variant: int) -> Shoot:
    """One leaflet or, where it stands for several, a comb of them that keeps the frond full."""
    index = np.arange(np.clip(round(size / 1.2), 1, MOST_LEAFLETS))
    aside = (index - index.mean())[:, None] * floats([0, 1, 0])
    origin, heading = 0.055 * foliage.leaf_size * aside, unit(floats([1, 0, 0]) + 0.025 * aside)
    arch = foliage.leaf_droop * (1.2 + 1.6 * uniform(variant, "leaflet arch", index))
    scale = np.full(len(index), foliage.leaf_size)
    leaves, area = _leaves(foliage, origin, heading, UP, scale, arch, variant)
    return Shoot(merged([leaves]), area)


def willow_whips(foliage: Foliage, size: float, variant: int) -> Shoot:
    """Shoots that arch out along +X and then hang, with leaves that point down and a little out."""
    whips = int(np.clip(round(size / 2.2), 1, MOST_WHIPS))
    each = int(np.clip(round(WHIP_LEAVES * size / whips), 4, 4 * WHIP_LEAVES))
    whip = np.arange(whips)
    draws = normal(variant, "whips", whip[:, None], np.arange(4))
    # More leaves make a whip denser as well as longer, so that its tip stays off the ground.
    usual = math.sqrt(each * WHIP_LEAVES) * foliage.leaf_spacing * foliage.leaf_size
    length = usual * np.exp(0.12 * draws[:, :1])
    out = foliage.leaf_size * (1.5 + 0.25 * draws[:, 1:2]) * np.sqrt(1 + 1.5 * whip)[:, None]
    share = floats([0, 0.06, 0.16, 0.33, 0.65, 1])
    radial = out * (1 - np.exp(-share / 0.11))
    sway = 0.025 * length * np.sin(4 * share + 2 * draws[:, 2:3]) * np.sqrt(share)
    turn = 1.3 * np.sin(2.4 * whip)[:, None]
    lines = np.stack(
        [
            radial * np.cos(turn) - sway * np.sin(turn),
            radial * np.sin(turn) + sway * np.cos(turn),
            -length * (share - 0.17 * (1 - np.exp(-share / 0.075))),
        ],
        axis=2,
    )
    index = np.arange(whips * each)
    jitter = normal(variant, "whip leaves", index[:, None], np.arange(5))
    along = 0.04 + 0.96 * (index % each + 1) / each
    origin, ahead = on_lines(lines, index // each, np.interp(along, share, np.arange(len(share))))
    around = leaf_turns(foliage.phyllotaxis, index) + 0.4 * jitter[:, 0]
    aside = np.stack([np.cos(around), np.sin(around), np.zeros(len(index))], axis=1)
    spread = (1.15 - foliage.leaf_droop) * np.exp(0.3 * jitter[:, 1:2])
    heading = unit(0.4 * ahead - 0.6 * UP + spread * aside)
    facing = aside + 0.3 * UP + 1.5 * foliage.leaf_scatter * jitter[:, 2:]
    scale = foliage.leaf_size * (1.1 - 0.4 * along**5) * np.exp(0.13 * jitter[:, 4])
    arch = 0.45 + 0.25 * jitter[:, 3]
    leaves, area = _leaves(foliage, origin, heading, facing, scale, arch, variant)
    radius = np.tile(np.where(share, 0.0016 - 0.001 * share, 0.0005), (whips, 1))
    wood = twig_tubes(lines, radius, floats(foliage.twig_colour))
    return Shoot(merged([wood, leaves]), area)


def bamboo_sprig(foliage: Foliage, size: float, variant: int) -> Shoot:
    """Wiry twigs, each ending in a drooping fan of leaves in two rows."""
    fans = int(np.clip(round(SPRIG_FANS * size), 1, MOST_FANS))
    fan = np.arange(fans)
    draws = normal(variant, "sprigs", fan[:, None], np.arange(4))
    length = foliage.leaf_size * 1.35 * fans**0.55
    rank = fan / fans
    side = np.where(fan == 0, 0, 1 - 2 * ((fan + variant) % 2))
    spread = side * np.radians(42 + 15 * rank + 7 * draws[:, 0])
    heading = unit(np.stack([np.cos(spread), np.sin(spread), 0.3 * draws[:, 1] * abs(side)], 1))
    start = np.where(fan == 0, 0, length * (0.8 - 0.75 * rank))
    reach = np.where(fan == 0, length, foliage.leaf_size * 0.8 + 0.3 * length * rank)
    steps = (reach * np.exp(0.15 * draws[:, 2] * abs(side)))[:, None] * np.linspace(0, 1, 3)
    lines = start[:, None, None] * floats([1, 0, 0]) + heading[:, None] * steps[:, :, None]
    lines[:, :, 2] -= 0.15 * np.square(lines[:, :, :2]).sum(axis=2) / length

    index = np.arange(fans * FAN_LEAVES)
    twig, row = index // FAN_LEAVES, index % FAN_LEAVES
    jitter = normal(variant, "fan leaves", index[:, None], np.arange(6))
    tip, ahead = on_lines(lines, twig, np.full(len(index), 2.0))
    origin = tip - ahead * (row * foliage.leaf_spacing * foliage.leaf_size)[:, None]
    left = unit(np.cross(UP, ahead) + 0.3 * draws[twig, 3:] * UP)
    angle = ((1 - 2 * (row % 2)) * np.radians(7 + 11 * row + 5 * jitter[:, 0]))[:, None]
    droop = foliage.leaf_droop * (1 + 0.45 * jitter[:, 1:2])
    heading = unit(np.cos(angle) * ahead + np.sin(angle) * left - droop * UP)
    facing = UP + foliage.leaf_scatter * jitter[:, 2:5]
    scale = foliage.leaf_size * (1.12 - 0.05 * row) * np.exp(0.12 * jitter[:, 5])
    arch = 0.5 + 0.2 * jitter[:, 1]
    leaves, area = _leaves(foliage, origin, heading, facing, scale, arch, variant)
    radius = (0.0006 + 0.0012 * reach)[:, None] * [0.4, 0.9, 0.7]
    wood = twig_tubes(lines, radius, floats(foliage.twig_colour))
    return Shoot(merged([wood, leaves]), area)


def _leaves(
    foliage: Foliage,
    origin: Floats,
    heading: Floats,
    facing: Floats,
    scale: Floats,
    arch: Floats,
    variant: int,
) -> tuple[Year, float]:
    """Folded strips that curve by `arch` radians, and their area."""
    share, half = floats(foliage.form.widths).T
    bend = arch[:, None] * share
    slope, step = (bend[:, 1:] + bend[:, :-1]) / 2, np.diff(share)
    midrib = np.zeros((len(origin), len(share), 3))
    midrib[:, 1:, 0] = np.cumsum(np.cos(slope) * step, axis=1)
    midrib[:, 1:, 2] = np.cumsum(-np.sin(slope) * step, axis=1)
    fold = math.radians(foliage.leaf_fold)
    rise = math.sin(fold) * np.stack([np.sin(bend), np.zeros_like(bend), np.cos(bend)], axis=2)
    wide = np.flatnonzero(half)
    margins = [
        (midrib + half[:, None] * (rise + floats([0, side * math.cos(fold), 0])))[:, wide]
        for side in (1, -1)
    ]
    local = np.concatenate([midrib, *margins], axis=1)
    uv = np.stack(
        [
            0.5 + 0.75 * np.concatenate([0 * half, half[wide], -half[wide]]),
            np.concatenate([share, share[wide], share[wide]]),
        ],
        axis=1,
    )
    triangles = _strip(half > 0)

    left = unit(np.cross(facing, heading))
    frame = np.stack([heading, left, np.cross(heading, left)], axis=1)
    vertices = origin[:, None] + scale[:, None, None] * (local @ frame)
    each = len(uv)
    shape = Shapes.single(
        vertices.reshape(-1, 3),
        (triangles + each * np.arange(len(origin))[:, None, None]).reshape(-1, 3),
        uv=np.tile(uv[triangles], (len(origin), 1, 1)),
        slot=LEAF,
        part=np.repeat(np.arange(len(origin)) + 1, each),
    )
    area = float(((half[1:] + half[:-1]) * step).sum() * np.square(scale).sum())
    return blades_through(foliage, shape, origin, variant), area


def _strip(wide: np.ndarray) -> np.ndarray:
    """Triangles between a midrib and two margins, which meet it wherever the leaf is not `wide`."""
    rib = np.arange(len(wide))
    left = np.where(wide, len(wide) + np.cumsum(wide) - 1, rib)
    right = np.where(wide, left + wide.sum(), rib)
    quads = [(rib[:-1], rib[1:], left[1:], left[:-1]), (right[:-1], right[1:], rib[1:], rib[:-1])]
    corners = np.transpose(quads, (2, 0, 1))[:, :, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return ints(corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)])
