"""Conifer shoots: a pine's upturned brushes and a spruce's flat sprays.

A spruce carries some twenty million needles, and a textured card looks like a card from the side.
So each needle is two triangles of its real length, and of about its real width and spacing.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats, owners, starts, unit
from ..base.randomness import normal, uniform
from ..plant.organs import Shapes
from . import seasons
from .fruit import buds, fruits
from .parameters import Foliage
from .shoot import LEAF, UP, Shoot, leaf_turns, merged, twig_tubes

FOOT = 0.2  # of a twig's radius. A thicker foot would break out of the wood that bears it.
TOPMOST = 3
MOST_NEEDLES = 12_000  # on one shoot. Past this they are fewer and broader.
MOST_TWIGS = 60  # on one shoot. A shoot that stands for more is enlarged instead.


class _Twigs(NamedTuple):
    lines: Floats  # (twigs, 3, 3): foot, middle and tip, in needle lengths
    needled: Floats  # (twigs,) the share of each, from its tip, that bears needles


def pine_shoot(foliage: Foliage, size: float, variant: int) -> Shoot:
    """A fan of bare twigs, each ending in a brush of its last two or three years' needles."""
    count = int(np.clip(round(4 * size), 1, MOST_TWIGS))
    index = np.arange(count)
    draws = normal(variant, "pine twigs", index[:, None], np.arange(4))
    length = 2.5 * math.sqrt(count) + 0.5
    rank = (index + 1) // 2 / max(count // 2, 1)  # 0 for the leader, 1 for the lowest pair
    side = np.where(index == 0, 0, 1 - 2 * (index % 2))
    spread = side * np.radians(28 + 22 * rank) + 0.14 * draws[:, 0]
    heading = np.stack([np.cos(spread), np.sin(spread), 0.05 + 0.2 * draws[:, 1]], axis=1)
    start = np.where(index == 0, 0, length * (0.62 - 0.36 * rank + 0.04 * side))
    reach = np.where(index == 0, length, (2.6 + 0.3 * length * rank) * np.exp(0.15 * draws[:, 2]))
    heading[0] = (1, 0, 0)
    origin = start[:, None] * [1, 0, 0]
    brush = np.minimum(2.3 * np.exp(0.15 * draws[:, 3]), 0.75 * reach)
    knee = origin + (reach - brush)[:, None] * unit(heading)
    tip = knee + brush[:, None] * unit(heading + 0.75 * UP)
    twigs = _Twigs(floats(np.stack([origin, knee, tip], axis=1)), floats(brush / reach))
    return _needled(foliage, twigs, variant)


def spruce_shoot(foliage: Foliage, size: float, variant: int) -> Shoot:
    """An axis with side twigs in a rough plane. The longer ones fork, and all are needled."""
    sides = int(np.clip(round(8 * size**0.52), 2, MOST_TWIGS))
    index = np.arange(sides)
    draws = normal(variant, "spruce twigs", index[:, None], np.arange(4))
    length = 1.5 * sides + 5
    along = 0.2 + 0.66 * (index // 2 * 2 + 0.3 * draws[:, 0]) / max(sides - 2, 1)
    spread = (1 - 2 * ((index + variant) % 2)) * np.radians(44 + 4 * draws[:, 1])
    reach = (2.2 + 0.38 * length * (1 - along)) * np.exp(0.2 * draws[:, 3])
    origin = (length * along.clip(0.15, 0.88))[:, None] * [1, 0, 0]
    ahead = reach[:, None] * unit(np.c_[np.cos(spread), np.sin(spread), 0.2 * draws[:, 2] - 0.08])

    forked = np.repeat(np.flatnonzero(reach > 4.8), 2)
    own = normal(variant, "spruce twiglets", np.arange(len(forked))[:, None], np.arange(3))
    turn = spread[forked] + np.resize([0.75, -0.75], len(forked)) + 0.1 * own[:, 0]
    way = unit(np.c_[np.cos(turn), np.sin(turn), 0.3 * own[:, 1] - 0.15])
    origin = np.vstack([[0, 0, 0], origin, origin[forked] + 0.5 * ahead[forked]])
    short = 0.36 * reach[forked] * np.exp(0.15 * own[:, 2])
    ahead = np.vstack([[length, 0, 0], ahead, way * short[:, None]])
    lines = origin[:, None] + ahead[:, None] * np.linspace(0, 1, 3)[:, None]
    lines[:, :, 2] -= 0.1 * (lines[:, :, 0] ** 2 + 7 * lines[:, :, 1] ** 2) / length
    return _needled(foliage, _Twigs(lines, np.append(0.88, np.full(len(lines) - 1, 0.96))), variant)


def _needled(foliage: Foliage, twigs: _Twigs, variant: int) -> Shoot:
    habit = foliage.form
    leg = np.diff(twigs.lines, axis=1)
    leg_length = np.linalg.norm(leg, axis=2)
    length = leg_length.sum(axis=1)
    coarser = max(length @ twigs.needled / habit.spacing / MOST_NEEDLES, 1)
    habit = habit._replace(spacing=habit.spacing * coarser, width=habit.width * coarser)
    start = starts(np.ceil(length * twigs.needled / habit.spacing).astype(int))
    twig = owners(start)
    index = np.arange(len(twig))
    draws = normal(variant, "needles", index[:, None], np.arange(5))
    from_tip = (start[twig + 1] - 1 - index) // habit.bunch * habit.bunch * habit.spacing
    outer = (from_tip < leg_length[twig, 1]).astype(int)
    ahead = unit(leg[twig, outer])
    back = from_tip - (1 - outer) * leg_length[twig, 1]
    foot = twigs.lines[twig, outer + 1] - back[:, None] * ahead

    left = unit(np.cross(UP, ahead))
    turn = (leaf_turns("spiral", index) + 0.3 * draws[:, 0])[:, None]
    aside = unit(np.cos(turn) * left + (1 - habit.flatness) * np.sin(turn) * np.cross(ahead, left))
    angle = np.interp(from_tip, [0, 0.5, 2], [habit.angles[1] / 2, *habit.angles[::-1]])
    angle = np.radians(angle + (3.5 + 1.5 * habit.bunch**0.75) * draws[:, 1])[:, None]
    heading = np.cos(angle) * ahead + np.sin(angle) * aside
    # A real needle is as thick as it is wide, so the flat ones face every way about their length.
    flat, roll = np.cross(ahead, aside), draws[:, 2:3]
    across = (np.cos(roll) * flat + np.sin(roll) * np.cross(heading, flat)) * habit.width / 2
    reach = 1 + 0.09 * draws[:, 3:4]
    # Its sides are nearly parallel, and one runs on to a point.
    tip, shoulder = foot + reach * heading, foot + 0.8 * reach * heading
    corners = np.stack(
        [foot - 0.8 * across, tip - 0.7 * across, shoulder + 1.3 * across, foot + 0.8 * across],
        axis=1,
    )

    # This year's needles, at the tips, are the lightest.
    fresh = np.exp(-((from_tip * foliage.form.width / 0.2) ** 2))[:, None]
    lead = 0.35 * draws[:, 4] + uniform(variant, "needle turning", 0) - 0.5
    shade = np.exp(foliage.colour_variation * (0.2 * draws[:, 4:] + (fresh - 0.4) * [1, 0.8, 0.3]))
    count = len(index)
    needles = Shapes.single(
        corners.reshape(-1, 3) * foliage.leaf_size,
        (4 * index[:, None] + [0, 1, 3, 1, 2, 3]).reshape(-1, 3),
        colour=(shade[:, None] * floats([0.8, 1.25, 1.15, 0.8])[:, None]).reshape(-1, 3),
        uv=[[0.45, 0], [0.55, 0], [0.5, 1]],
        slot=LEAF,
        part=np.repeat(np.arange(count) + 1, 4),
    )
    radius = foliage.leaf_size * (habit.core + 0.002 * length)[:, None] * [FOOT, 1, 0.8]
    wood = twig_tubes(twigs.lines * foliage.leaf_size, radius, floats(foliage.twig_colour))
    area = 0.815 * habit.width * float(reach.sum()) * foliage.leaf_size**2
    year = seasons.leaves_through(foliage, needles, foot * foliage.leaf_size, lead, variant)
    spurs = twigs.lines[:: 1 + len(twigs.lines) // 3, 2] * foliage.leaf_size
    # Cones are on the variant that the top of a crown gets.
    crop = min(round(foliage.fruiting), len(spurs)) * bool(
        foliage.fruit_size and variant == TOPMOST
    )
    cones = [fruits(foliage, spurs[:crop], variant)] if crop else []
    tips = buds(foliage, np.zeros((0, 3)), np.zeros((0, 3)), twigs.lines[:, 1:] * foliage.leaf_size)
    return Shoot(merged([wood, tips, *cones, year]), area, crop)
