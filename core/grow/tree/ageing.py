"""The parameters of the same tree some years on, and its crown as its neighbours meet it."""

from __future__ import annotations

import math
from numbers import Real

import numpy as np

from ...base.arrays import Floats, floats
from ...base.errors import PlantSimError
from ..yearly import neighbours
from ..yearly.grower import Moment
from .parameters import TreeParameters
from .size import size_at

TIMES = 6  # in a spell, at which the neighbours' sizes are kept
SAME_SPOT = 0.25  # m. A plant this near is an alternative to the tree, and no neighbour.


def older(tree: TreeParameters, years: float) -> TreeParameters:
    """A height or width that was given keeps its ratio to the species' usual one."""
    if not (isinstance(years, Real) and 0 < years < math.inf):
        raise PlantSimError(f"years must be a positive number, not {years!r}")
    moment = Moment.of(tree, 0)
    now, then = (size_at(tree.stature, moment.age + each) for each in (0, years))
    is_usual = math.isclose(moment.size.height, now.height, rel_tol=1e-6)
    return tree.updated(
        age=then.age,
        height=0 if is_usual else moment.size.height * then.height / now.height,
        crown_width=tree.crown_width * then.width / now.width,
    )


def crown_of(height: float, width: float, base: float) -> Floats:
    """(5,) as a spell holds it, over the plant's own foot. `base` is a share of the height."""
    return floats([0, 0, height * (1 + base) / 2, width / 2, height * (1 - base) / 2])


def crowns_through(tree: TreeParameters, height: float, width: float, years: float) -> Floats:
    """(TIMES, 5) of a tree of this size, from now until so many years on."""
    moment = Moment.of(tree, 0)
    age = moment.age
    if tree.growth == "yearly":  # A seedling's measured width says little of its crown to come.
        width = moment.size.width
    sizes = floats([size_at(tree.stature, age + each)[:2] for each in np.linspace(0, years, TIMES)])
    sizes = sizes / sizes[0] * (height, width)
    return floats([crown_of(h, w, tree.crown.crown_base) for h, w in sizes.tolist()])


def among(tree: TreeParameters, years: float, own: Floats, others: Floats) -> TreeParameters:
    """The `older` tree, which has spent those years among (TIMES, n, 5) crowns in its frame."""
    apart = np.hypot(others[-1, :, 0], others[-1, :, 1])
    gap = apart - others[-1, :, 3] - own[-1, 3] - 0.3 * (others[-1, :, 2] + others[-1, :, 4])
    near = np.argsort(gap)[: neighbours.MOST_NEIGHBOURS]
    near = near[(gap[near] < 0) & (apart[near] > SAME_SPOT)]
    age = Moment.of(tree, 0).age
    before = [each for each in neighbours.unpacked(tree.crown.neighbours) if each.ages[0] < age]
    spell = neighbours.Spell(age + np.linspace(0, years, TIMES), others[:, near])
    return older(tree, years).updated(neighbours=neighbours.packed([*before, spell]))
