"""Every node that a tree has ever had, found by living its life again."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints
from ...base.progress import Progress, Steps
from ...plant.subtrees import path_sum
from .grower import Moment, part_way, sprouted
from .nodes import NEVER


class Annals(NamedTuple):
    """A row for each id. Times are ages of the tree."""

    position: Floats  # (ids, 3) m. Shed wood has moved on with the wood that bore it.
    parent: Ints
    radius: Floats  # m, at its last
    began: Floats  # when its segment set out
    born: Floats
    died: Floats
    fell: Floats  # NEVER for what is still there
    exponent: Floats  # of its share of that radius, as a power of its share of its life
    trunk: Floats  # m, the trunk's radius when it was last seen


def annals_of(moment: Moment) -> Steps[Annals]:
    life, stage = moment.life, moment.life.seedling()
    # Each id's segment (3), parent, radius, began, born, died, fell, trunk and radius × years.
    rows = np.zeros((0, 11))
    while life.age(stage.step) < moment.age - 1e-9 or not stage.step:
        yield Progress("Growing again", (life.age(stage.step) / moment.age) ** 2)
        start, stage = life.age(stage.step), life.next(stage)
        end = life.age(stage.step)
        nodes, began = stage.nodes, sprouted(stage.nodes, start)
        if stage.ids_used > len(rows):
            rows = np.pad(rows, ((0, 2 * stage.ids_used - len(rows)), (0, 0)))
        rows[nodes.node_id[nodes.born > start], 5] = began[nodes.born > start]
        if is_last := end >= moment.age - 1e-9:
            nodes = part_way(nodes, start, end, moment.age)
        ids, fell = nodes.node_id, NEVER if is_last else min(2 * end - start, moment.age)
        rows[ids, :3] = nodes.position - nodes.position[nodes.below]
        rows[ids, 3], rows[ids, 4], rows[ids, 6] = ids[nodes.below], nodes.radius, nodes.born
        rows[ids, 7], rows[ids, 8], rows[ids, 9] = (
            np.minimum(nodes.died, fell),
            fell,
            nodes.radius.max(),
        )
        lived = np.clip(
            np.minimum(nodes.died, min(end, moment.age)) - np.maximum(nodes.born, start), 0, None
        )
        rows[ids, 10] += (nodes.radius - nodes.ring / 2) * lived
    rows = rows[: stage.ids_used]
    parent, radius, began, born, died, fell, trunk, summed = rows[:, 3:].T.copy()
    # What was shed in the year of its birth was never seen.
    unseen = radius == 0
    radius[unseen], trunk[unseen], parent[0] = radius[~unseen].min(), np.inf, -1
    position = path_sum(ints(parent), rows[:, :3]) * moment.stretch_for(nodes)
    mean = summed / np.maximum(np.minimum(died, moment.age) - born, 1e-3)
    share = (mean - radius.min()) / np.maximum(radius - radius.min(), 1e-9)
    exponent = 1 / np.clip(share, 0.25, 0.7) - 1
    return Annals(floats(position), ints(parent), radius, began, born, died, fell, exponent, trunk)
