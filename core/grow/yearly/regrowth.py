"""A pruned tree: buds break near the cuts, and the crown makes up what it has lost."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Ints, floats, ints, owners, starts, unit
from ...base.indices import rows_of
from ...base.randomness import normal, uniform
from ...plant.edits import Edit
from ...plant.subtrees import path_sum
from ...spatial.extents import mean_width
from ..tree.size import Size
from .nodes import Nodes

SPROUTS, MOST_SPROUTS = 70.0, 16  # for each metre of a cut's radius, and on one cut
HEADING = 0.5  # the share of its apices whose loss makes a tree start a new crown
SPROUTING = 9.0  # years in which a new crown loses the look of rods
FIRST_YEAR = 1.3  # m that they grow then, if the species is tall enough
SPEED = 1.7  # times the species' mean growth in height: the roots are those of a whole tree


class Setback(NamedTuple):
    """The crown that the latest pruning left."""

    age: float = 0.0  # 0 if there was none
    height: float = 0.0  # m
    width: float = 0.0
    base: float = 0.0  # m, from which a new crown has started; 0 if it kept the old one

    def of(self, size: Size, mean_growth: float) -> Size:
        """What a tree has regained of the size that it would have had."""
        if not self.age:
            return size

        speed = max(SPEED * mean_growth, min(FIRST_YEAR, size.height / 6))

        def regained(left: float, whole: float) -> float:
            lost = max(whole - left, 1e-9)
            return whole - lost * math.exp(-(size.age - self.age) * speed / lost)

        height, width = regained(self.height, size.height), regained(self.width, size.width)
        return size._replace(height=height, width=width)


def sawn(
    nodes: Nodes, cuts: Edit, age: float, first_id: int, earlier: Setback, seed: int
) -> tuple[Nodes, Setback]:
    """Less what was cut off, and with the first node of each sprout."""
    row, share = rows_of(nodes.node_id, ints(cuts.nodes)), floats(cuts.values[1:])
    row, share = row[row > 0], share[row > 0, None]
    tail, position = nodes.position[nodes.below[row]], nodes.position.copy()
    position[row] = tail + (position[row] - tail) * np.maximum(share, 0.02)
    is_cut = np.isin(np.arange(len(position)), row)
    kept = path_sum(nodes.parent, is_cut) - is_cut == 0
    left = nodes._replace(position=position, has_apex=nodes.has_apex & ~is_cut).chosen(kept)
    lost = 1 - left.has_apex.sum() / max(nodes.has_apex.sum(), 1)
    ends = ints(np.flatnonzero(is_cut[kept] & left.alive))
    left = _sprouting(left, ends, lost, (age, float(nodes.radius.min())), first_id, seed)
    living = left.position[left.has_apex] if left.has_apex.any() else left.position
    base = max(0.85 * float(living[:, 2].min()), 1e-3) if lost > HEADING else earlier.base
    width = max(mean_width(living) / 0.85, 0.2)
    return left, Setback(age, 1.02 * float(living[:, 2].max()) + 0.05, width, base)


def _sprouting(
    nodes: Nodes, ends: Ints, lost: float, birth: tuple[float, float], first_id: int, seed: int
) -> Nodes:
    """Each stump's last stretch is divided, so that every sprout has a node of its own.

    `birth` is the age and the radius with which they start.
    """
    wanted = (0.8 + SPROUTS * nodes.radius[ends]) * (0.2 + 0.8 * lost)
    count = ints(np.minimum(wanted + uniform(seed, "sprouts", nodes.node_id[ends]), MOST_SPROUTS))
    ends, count, start = ends[count > 0], count[count > 0], starts(count[count > 0])
    end, rank = ends[owners(start)], np.arange(start[-1]) - start[owners(start)]
    segment = nodes.position - nodes.position[nodes.below]
    length = np.linalg.norm(segment, axis=1, keepdims=True)
    stretch = (unit(segment) * np.minimum(0.8 * length, 0.05 + 2 * nodes.radius[:, None]))[end]
    seat = nodes.position[end] - stretch * (1 - (rank + 1) / (count[owners(start)] + 1))[:, None]
    nodes.position[ends] -= stretch[start[:-1]]

    added, index = len(nodes.parent), np.arange(len(end))
    like = {name: getattr(nodes, name)[end] for name in ("order", "born", "radius", "moment")}
    parent = ints(np.where(rank == 0, end, added + index - 1))
    nodes = nodes.with_shoots(first_id, parent, seat, has_apex=False, **like)
    last = start[1:] - 1
    stub = seat[last] + stretch[last] / (count[:, None] + 1)
    like_last = {name: values[last] for name, values in like.items()}
    nodes = nodes.with_shoots(
        first_id + len(end), ints(added + last), stub, has_apex=False, **like_last
    )

    axis, turn = unit(stretch), 2.4 * rank[:, None] + nodes.node_id[end, None]
    across = unit(np.cross(axis, [0.13, 0.97, 0.2]))
    aside = np.cos(turn) * across + np.sin(turn) * np.cross(axis, across)
    draws = normal(seed, "sprout", first_id + index[:, None], np.arange(4))
    aim = unit(aside * (0.65 + 0.2 * draws[:, 3:]) + 0.3 * axis + [0, 0, 0.8] + 0.12 * draws[:, :3])
    tip = seat + aside * like["radius"][:, None] + aim * (0.06 + 0.3 * like["radius"][:, None])
    tip[:, 2] = np.maximum(tip[:, 2], 0.02)
    return nodes.with_shoots(
        first_id + len(end) + len(last),
        ints(added + index),
        tip,
        aim=aim,
        order=like["order"] + 1,
        born=birth[0],
        radius=birth[1],
        vigour=(0.3 + 0.65 * lost) * (0.85 + 0.06 * draws[:, 0]),
    )
