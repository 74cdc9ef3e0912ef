"""Links in sets that cores can solve at once: small subtrees, and the trunk that bears them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Ints, ints, starts
from ...base.indices import chain_ends
from ...plant.subtrees import subtree_sum

PARTS = 8  # whatever the number of threads, so that sums are always made in one order
_FEWEST_LINKS = 3000  # With fewer, waking the other cores costs more than it saves.


class Partition(NamedTuple):
    """A link's children are all in one part, or all in the trunk. Parents come first in each."""

    trunk: Ints
    order: Ints  # the other links, part by part
    start: Ints  # (parts + 1,) in that order

    @classmethod
    def of(cls, parent: Ints) -> Partition:
        """It still holds once links have been cut from their parents."""
        node = ints(np.arange(len(parent)))
        if len(parent) < _FEWEST_LINKS:
            return cls(node, node[:0], ints([0]))
        size = subtree_sum(parent, np.ones(len(parent)))
        in_trunk = (parent < 0) | (size[parent] > len(parent) / (4 * PARTS))
        bearer = chain_ends(np.where(in_trunk, node, parent))[~in_trunk]
        borne = np.bincount(bearer, minlength=len(parent))
        part = (np.cumsum(borne) - borne // 2 - 1)[bearer] * PARTS // max(len(bearer), 1)
        order = node[~in_trunk][np.argsort(part, kind="stable")]
        return cls(node[in_trunk], order, starts(np.bincount(part, minlength=PARTS)))
