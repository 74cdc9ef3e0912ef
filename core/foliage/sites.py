"""Where shoots grow on the wood, and the preferred direction of each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints, unit
from ..base.indices import chain_ends
from ..base.randomness import normal, uniform
from ..plant.skeleton import Skeleton
from ..plant.subtrees import subtree_sum
from .light import Light
from .parameters import Foliage
from .shoot import UP, leaf_turns

BOUGHS = 22  # at least, in a crown
LEAFY_RADII = 3.5  # Wood up to about this many times as thick as the tips bears shoots.


class Sites(NamedTuple):
    place: Floats
    heading: Floats  # (sites, 3) unit
    facing: Floats  # (sites, 3) unit; the side that the leaves show to the light
    scale: Floats
    dryness: Floats  # from 0 for a living shoot to 1 for a withered one

    @property
    def rotation(self) -> Floats:
        """(sites, 3, 3) of a shoot in its preferred pose."""
        left = unit(np.cross(self.facing + 1e-3, self.heading))
        return floats(np.stack([self.heading, left, np.cross(self.heading, left)], axis=2))

    def chosen(self, rows: Ints | Flags) -> Sites:
        return Sites(*(column[rows] for column in self))


def tips_of(skeleton: Skeleton, dead: Flags) -> Ints:
    """The ends of the living wood."""
    borne = np.bincount(skeleton.below[~dead], minlength=len(skeleton))
    return ints(np.flatnonzero((borne == 0) & ~dead))


def on_twigs(
    skeleton: Skeleton, dead: Flags, light: Light, foliage: Foliage, count: int, seed: int
) -> Sites:
    """One site at each tip, and as many along the thin wood as make up `count`."""
    tips = tips_of(skeleton, dead)
    index = np.arange(max(count - len(tips), 0))
    thinness = ~dead / (
        1 + (skeleton.radius / (LEAFY_RADII * np.median(skeleton.radius[tips]))) ** 4
    )
    in_bough = _in_boughs(skeleton, tips)
    lit = (
        (in_bough * ((0.8 - abs(foliage.shoot_droop)) * UP + 0.7 * light.outward * [1, 1, 0]))
        .sum(axis=1)
        .clip(-1.2, 0.8)
    )
    lit -= 0.9 * np.maximum(np.linalg.norm(in_bough, axis=1) - 0.9, 0)
    plenty = thinness * np.exp(1.5 * lit) / _crowding(skeleton, tips, thinness)
    leafy = np.cumsum(skeleton.segment_length * plenty)
    steps = (index + 0.2 + 0.6 * uniform(seed, "site", index)) / max(len(index), 1)
    along = np.interp(steps * leafy[-1], leafy, np.arange(len(skeleton)))
    # Forks are at the nodes, so joints keep away from those.
    place = floats(np.concatenate([tips, np.floor(along) + 0.2 + 0.6 * (along % 1)]))

    node = ints(np.ceil(place))
    frame = skeleton.frame[node]
    turn = leaf_turns(foliage.phyllotaxis, index)[:, None]
    heading = frame[:, :, 2].copy()
    beside = frame[len(tips) :]
    aside = np.cos(turn) * beside[:, :, 0] + np.sin(turn) * beside[:, :, 1]
    aside[:, 2] *= 0.3 + 0.7 * foliage.leaf_scatter
    heading[len(tips) :] += (1.3 - 0.6 * abs(foliage.shoot_droop)) * unit(aside)

    outward, opening = light.outward[node], light.opening[node]
    heading = unit(heading) + 0.15 * outward + 0.25 * opening - 0.2 * in_bough[node]
    heading[:, 2] *= 0.55 * foliage.shoot_tilt + 0.45 * abs(foliage.shoot_droop)
    heading[:, 2] -= foliage.shoot_droop * (1 + 1.5 * abs(foliage.shoot_droop))
    jitter = normal(seed, "site pose", np.arange(len(place))[:, None], np.arange(3))
    # A shoot that hangs or stands cannot face up, so it faces out.
    level = (1 - abs(foliage.shoot_droop)) * (1.3 - foliage.leaf_scatter)
    sideways = (0.55 * outward + 0.55 * opening + 0.45 * in_bough[node]) * [1, 1, 0]
    facing = level * UP + foliage.shoot_tilt * (sideways + 0.3 * foliage.leaf_scatter * jitter)
    scale = np.exp(0.12 * lit[node])
    return Sites(floats(place), unit(heading), unit(facing), scale / scale.mean(), 0 * place)


def _in_boughs(skeleton: Skeleton, tips: Ints) -> Floats:
    """(nodes, 3) from the middle of each one's bough, in that bough's radii.

    Leaves crowd on a bough's lit top, which parts a crown into masses with shade between them.
    """
    borne = subtree_sum(skeleton.parent, np.bincount(tips, minlength=len(skeleton)))
    is_inner = borne[skeleton.below] <= len(tips) / BOUGHS
    bough = chain_ends(np.where(is_inner, skeleton.below, np.arange(len(skeleton))))

    def mean(values: Floats) -> Floats:
        sums, counts = (np.bincount(bough[tips], w, len(skeleton)) for w in (values[tips], None))
        return floats((sums / np.maximum(counts, 1))[bough])

    offset = skeleton.position - np.column_stack([mean(part) for part in skeleton.position.T])
    radius = np.sqrt(mean(np.square(offset).sum(axis=1)))[:, None]
    return floats((offset * (radius > 0) / (radius + 1e-9)).clip(-1.5, 1.5))


def _crowding(skeleton: Skeleton, tips: Ints, thinness: Floats) -> Floats:
    """(nodes,) how much leafy wood is near each. Shoots added where it is dense would collide."""
    cell = 2.2 * float(np.median(skeleton.segment_length[tips]))
    amount = thinness + 2 * (np.bincount(tips, minlength=len(skeleton)))
    crowding = np.zeros(len(skeleton))
    for shift in (0, 0.5):
        x, y, z = np.floor(skeleton.position / cell + shift).astype(np.int64).T
        bucket = (x * 7919 + y * 89 + z) & 0x3FFFF
        crowding += np.bincount(bucket, amount)[bucket]
    return floats((crowding + 6) ** 1.5)


def thickest_branches(skeleton: Skeleton, count: int) -> Flags:
    """The `count` branches that bear the most wood. Whatever bears one of them is among them."""
    carried = subtree_sum(skeleton.parent, skeleton.segment_length)[skeleton.branch_start[:-1]]
    chosen = skeleton.is_stem
    chosen[np.argsort(-carried, kind="stable")[:count]] = True
    return chosen


def drawn_back(skeleton: Skeleton, sites: Sites, reach: float, excess: float, seed: int) -> Sites:
    """Sites moved down onto wood that has bark, and by `excess` metres at least.

    Each still aims at where its shoot would have been, so large sprays fill the same crown.
    """
    start = skeleton.at(sites.place, skeleton.position)
    node = ints(np.ceil(sites.place))
    barked = skeleton.has_bark[skeleton.branch]
    moving = moved = ~barked[node] | (excess > 0)
    while moving.any():
        below = skeleton.below[node]
        near = np.linalg.norm(skeleton.position[below] - start, axis=1) < excess
        moving = (near | ~barked[node]) & (skeleton.parent[below] >= 0)
        node = np.where(moving, below, node)
    moved &= node != np.ceil(sites.place)
    place = np.where(moved, node - 0.9 * uniform(seed, "spray", np.arange(len(node))), sites.place)
    aim = start + (reach - excess) * 0.6 * sites.heading - skeleton.at(place, skeleton.position)
    return sites._replace(place=floats(place), heading=unit(unit(aim) + 0.6 * sites.heading))


def under(sites: Sites, headroom: Floats) -> Sites:
    """Turned toward the level where they would rise above the crown, in shares of their reach."""
    rise = np.minimum(sites.heading[:, 2], np.maximum(headroom - 0.15, -0.2))
    level = unit(sites.heading[:, :2] + 1e-6) * np.sqrt(1 - rise**2)[:, None]
    return sites._replace(heading=floats(np.c_[level, rise]))
