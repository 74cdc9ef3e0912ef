"""The regrowth of a pruned broadleaf that has no yearly life, such as a grammar's willow."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, floats, ints, unit
from ..base.indices import rows_of
from ..base.randomness import normal
from ..grow.tree.parameters import TreeParameters
from ..grow.tree.size import size_of
from ..grow.yearly.regrowth import SPROUTS, Setback
from ..plant.plant import Plant

MOST_SPROUTS = 24
_LEAST_RADIUS = 0.015  # m, of a cut that sprouts
_THINNING = 0.3  # Their number falls as this power of the years.


def sprout_lines(
    plant: Plant, tree: TreeParameters, years: float, seed: int
) -> list[tuple[int, Floats, float]]:
    """The bearer, line and radius of each."""
    skeleton, stature = plant.skeleton, tree.stature
    ends = rows_of(skeleton.node_id, ints(plant.sawn[:, 0]))
    ends = ends[(ends >= 0) & (skeleton.radius[ends] > _LEAST_RADIUS)]
    ends = ends[np.argsort(-skeleton.radius[ends], kind="stable")]
    counts = np.ceil(SPROUTS * skeleton.radius[ends] / max(years, 1) ** _THINNING).astype(int)
    lines, along = [], np.linspace(0, 1, 9)[:, None]
    for number, end in enumerate(np.repeat(ends, counts)[:MOST_SPROUTS].tolist()):
        foot, draws = skeleton.position[end], normal(seed, "sprout", number, np.arange(4))
        regrown = Setback(1e-9, foot[2], 1).of(
            size_of(tree)._replace(age=years), stature.mature_height / stature.mature_age
        )
        length = (regrown.height - foot[2]) * (0.8 + 0.08 * draws[0])
        aside = floats([np.cos(2.4 * number), np.sin(2.4 * number), 0]) * (0.5 + 0.17 * draws[1])
        line = foot + length * along * unit(aside * (1.5 - 0.7 * along) + [0, 0, 1])
        if length > 0.1 + 2 * skeleton.radius[end]:
            lines.append((end, floats(line), min(0.007 * length, 0.6 * skeleton.radius[end])))
    return lines
