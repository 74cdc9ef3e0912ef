"""Frequencies and damping ratios that were measured on chosen branches of a real plant."""

from __future__ import annotations

import numpy as np

from ..air.parameters import WindParameters
from ..base.arrays import Floats, ints
from ..base.attachments import Text
from ..base.errors import PlantSimError
from ..io.tables import read_table
from ..plant.skeleton import Skeleton

COLUMNS = ("branch", "frequency_hz", "damping_ratio")
_OTHER_NAMES = ("organ_id", "frequency", "damping")


def measured_branches(text: Text | None, skeleton: Skeleton) -> tuple[Floats, Floats]:
    """(branches,) Hz and damping ratios; 0 where nothing was measured.

    Rows name branches by id, and those of pruned branches are passed over.
    """
    branches = skeleton.branch_ids_used
    frequency, damping = np.zeros(branches), np.zeros(branches)
    if text is None or text.body.replace(" ", "").strip() == ",".join(COLUMNS):
        return frequency[skeleton.branch_id], damping[skeleton.branch_id]
    table = read_table(text.name, text.body, ragged=True)
    columns = [
        table.require(name, other) if table.find(name) is None else table.require(name)
        for name, other in zip(COLUMNS, _OTHER_NAMES, strict=True)
    ]
    if table.unit(columns[1]) not in ("", "hz") or table.unit(columns[2]) not in ("", "-"):
        raise PlantSimError(f"{text.name}: give frequencies in Hz, and damping as a plain ratio")
    branch = table.numbers(columns[0])
    for row in np.flatnonzero((branch % 1 != 0) | (branch < 0) | (branch >= branches))[:1]:
        raise table.fault(row, columns[0], f"the plant has branches 0 to {branches - 1}")
    for column, name, measured in zip(
        columns[1:], ("sway_frequency", "sway_damping"), (frequency, damping), strict=True
    ):
        values = np.nan_to_num(table.numbers(column, gaps=True))
        low, high = WindParameters.specs()[name].limits
        for row in np.flatnonzero((values < low) | (values > high))[:1]:
            raise table.fault(row, column, f"must be from {low:g} to {high:g}")
        measured[ints(branch)] = values
    return frequency[skeleton.branch_id], damping[skeleton.branch_id]
