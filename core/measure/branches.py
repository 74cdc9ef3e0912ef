"""Giving measured values to chosen branches, as rows of a plant's `branch_sway` table."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints
from ..base.attachments import Text
from ..base.errors import PlantSimError
from ..mechanics.measured import COLUMNS, measured_branches
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from ..spatial.projection import nearest_segments


def branches_of(plant: Plant, organ_ids: Iterable[int]) -> Ints:
    """The branches that these organs are, or else that move them."""
    ids, skeleton, count = np.unique(list(organ_ids)), plant.skeleton, plant.id_count
    if not len(ids) or ids.dtype.kind not in "iu" or ids[0] < 0 or ids[-1] >= count:
        raise PlantSimError(f"branches must be one or more organ ids from 0 to {count - 1}")
    is_wood = skeleton.is_wood & np.isin(skeleton.branch_id, ids)
    chosen = np.isin(plant.organ_id, ids)
    if gone := {*ids.tolist()} - {*skeleton.branch_id[is_wood], *plant.organ_id[chosen]}:
        raise PlantSimError(f"the plant has no organ {min(gone)}; it may have been pruned")
    node = ints(np.ceil(plant.organs.place[chosen]))
    return ints(np.union1d(np.flatnonzero(is_wood), skeleton.branch[node]))


def with_branches(
    table: Text | None, plant: Plant, branches: Ints, frequency: float, damping: float
) -> Text:
    """The table with these values for `branches`. A value of 0 keeps what a branch had."""
    hertz, ratio = measured_branches(table, plant.skeleton)
    for column, value in ((hertz, frequency), (ratio, damping)):
        if value:
            column[branches] = value
    return _table(table, plant.skeleton.branch_id, hertz, ratio)


def renumbered(table: Text, before: Skeleton, after: Skeleton) -> Text:
    """The table for the same wood under other ids."""
    hertz, ratio = measured_branches(table, before)
    rows = np.flatnonzero(hertz + ratio)
    middle = before.at(floats(before.branch_start[rows + 1] - 1.5), before.position)
    tails = after.position[after.below]
    node, _ = nearest_segments(tails, after.position, middle, 0, len(after))
    return _table(table, after.branch_id[after.branch[node]], hertz[rows], ratio[rows])


def _table(table: Text | None, ids: Ints, hertz: Floats, ratio: Floats) -> Text:
    rows = [f"{ids[b]},{hertz[b]:.6g},{ratio[b]:.6g}" for b in np.flatnonzero(hertz + ratio)]
    return Text(table.name if table else "branches.csv", "\n".join([",".join(COLUMNS), *rows, ""]))
