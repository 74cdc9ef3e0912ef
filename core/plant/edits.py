"""What an artist has done to a tree, in order. Its recipe keeps that, and a regrow does it again.

An edit names nodes by id. Those of a drawn limb are numbered after all that grew, and so change
with the tree's age. They are named by the limb's slot and their rank in it, as a negative number.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..base.attachments import Geometry, Text
from ..base.errors import PlantSimError
from ..base.parameters import Group, curve, geometry, number, text

SLOT = 4096  # nodes that one drawn limb may have
MOST_EDITS = 2000


class Edit(NamedTuple):
    """
    kind      nodes                   values
    bend      a chain                 a rotation vector for each
    lengthen  a chain                 the factor on their segments
    thicken   the limb's first        the factor on its radius
    remove    the limb's first
    draw      the bearer, if known    slot, radius, the tree's height and radius then; the line
    prune                             the first triangle of `pruning`, and the end
    grow      those that were sawn    the triangles so used up; the share left of each segment
    """

    kind: str
    age: float  # years, of a tree that grows yearly when this was done; otherwise 0
    nodes: tuple[int, ...] = ()
    values: tuple[float, ...] = ()

    def is_sound(self) -> bool:
        nodes, values = len(self.nodes), len(self.values)
        counted = {
            "bend": nodes and values == 3 * nodes,
            "lengthen": nodes and values == 1 and self.values[0] > 0,
            "thicken": nodes == values == 1 and self.values[0] > 0,
            "remove": nodes == 1,
            "draw": nodes <= 1 and values >= 10 and values % 3 == 1 and min(self.values[:4]) > 0,
            "prune": values == 2,
            "grow": values == nodes + 1 and all(0 <= each <= 1 for each in self.values[1:]),
        }
        numbers = (self.age, *self.values, *self.nodes)
        return bool(counted.get(self.kind)) and all(abs(each) < 2**30 for each in numbers)


@dataclass(frozen=True)
class Shaping(Group):
    guides: Geometry | None = curve(
        "Guides", "A curve. Each spline that starts on the ground is a stem, and any other a limb"
    )
    clearance: float = number(
        0,
        "Clearance",
        "Branches and leaves are cut away up to this height",
        (0, 60),
        "m",
        usual=(0, 6),
    )
    clearance_over: Geometry | None = geometry(
        "Clear Over", "A path, road or roof. The clearance then holds only above this mesh"
    )
    edits: Text | None = text("Edits", "Limbs that were drawn, bent or cut", internal=True)


def packed(edits: Iterable[Edit]) -> Text | None:
    listed = list(edits)
    if len(listed) > MOST_EDITS:
        raise PlantSimError(f"a tree holds at most {MOST_EDITS:,} edits")
    return Text("edits", json.dumps(listed, separators=(",", ":"))) if listed else None


@lru_cache(maxsize=4)
def unpacked(stored: Text | None) -> tuple[Edit, ...]:
    try:
        edits = tuple(
            Edit(str(kind), float(age), (*map(math.trunc, nodes),), (*map(float, values),))
            for kind, age, nodes, values in (json.loads(stored.body) if stored else ())
        )
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise PlantSimError(f"the stored edits are damaged: {error}") from error
    if len(edits) > MOST_EDITS or not all(each.is_sound() for each in edits):
        raise PlantSimError("the stored edits are damaged: one has the wrong numbers")
    return edits
