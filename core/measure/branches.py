"""Giving measured values to chosen branches, as rows of a plant's `branch_sway` table."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..base.arrays import Ints, ints
from ..base.attachments import Text
from ..base.errors import PlantSimError
from ..mechanics.measured import COLUMNS, measured_branches
from ..plant.plant import Plant


def branches_of(plant: Plant, organ_ids: Iterable[int]) -> Ints:
    """The branches that these organs are, or else that move them."""
    ids = np.unique(list(organ_ids))
    first_organ_id = plant.first_organ_id
    count = first_organ_id + len(plant.organs.place)
    if not len(ids) or ids.dtype.kind not in "iu" or ids[0] < 0 or ids[-1] >= count:
        raise PlantSimError(f"branches must be one or more organ ids from 0 to {count - 1}")
    node = np.ceil(plant.organs.place[ids[ids >= first_organ_id] - first_organ_id]).astype(int)
    return ints(np.union1d(ids[ids < first_organ_id], plant.skeleton.branch[node]))


def with_branches(
    table: Text | None, plant: Plant, branches: Ints, frequency: float, damping: float
) -> Text:
    """The table with these values for `branches`. A value of 0 keeps what a branch had."""
    hertz, ratio = measured_branches(table, len(plant.skeleton.branch_start) - 1)
    for column, value in ((hertz, frequency), (ratio, damping)):
        if value:
            column[branches] = value
    rows = [f"{b},{hertz[b]:.6g},{ratio[b]:.6g}" for b in np.flatnonzero(hertz + ratio)]
    return Text(table.name if table else "branches.csv", "\n".join([",".join(COLUMNS), *rows, ""]))
