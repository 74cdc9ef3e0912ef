"""Trees in rows along a curve."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints
from ..base.errors import PlantSimError
from ..base.randomness import normal, uniform
from ..spatial.land import on_terrain
from ..spatial.lines import arc_of, is_closed, leftward, points_at
from .layout import Layout, sunk
from .parameters import AvenueParameters

MOST_TREES = 100_000
TURN = 0.2  # rad either way. The wind poses each prototype only once.
_FOOT = 0.35  # m around a trunk, in which the ground's lowest point counts
_DEPTH = 0.02  # m


def places_along(avenue: AvenueParameters) -> Floats:
    """(trees, 3) m. An open row is centred on its line, and a closed one divided evenly."""
    if not avenue.path:
        raise PlantSimError("an avenue needs a curve as its path")
    rows, sides = list[Floats](), (0.5, -0.5) if avenue.width else (0.0,)
    for line, side in ((line, side) for line in avenue.path.lines for side in sides):
        row = line + side * avenue.width * leftward(line)
        level = arc_of(row * [1, 1, 0])
        gaps = level[-1] / avenue.spacing
        if gaps + sum(map(len, rows)) > MOST_TREES:
            raise PlantSimError(f"an avenue holds at most {MOST_TREES:,} trees; raise its spacing")
        if is_closed(line):
            along = np.linspace(0, level[-1], max(round(gaps), 1), endpoint=False)
        else:
            along = (
                np.arange(int(gaps + 1e-3) + 1) + (gaps - int(gaps + 1e-3)) / 2
            ) * avenue.spacing
        rows.append(points_at(row, np.interp(along, level, arc_of(row))))
    places = np.concatenate(rows)
    around = (
        places + _FOOT * floats([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])[:, None]
    )
    ground = on_terrain(around.reshape(-1, 3), avenue.terrain)[:, 2].reshape(5, -1)
    # Beside the terrain's edge there is none.
    places[:, 2] = np.maximum(ground.min(axis=0), ground[0] - _FOOT)
    return floats(places)


def planted(avenue: AvenueParameters, places: Floats, share: Floats, seed: int) -> Layout:
    """Prototypes come in their shares, in a loose order that keeps like ones apart."""
    index = np.arange(len(places))
    size = np.exp(avenue.size_variation * normal(seed, "tree size", index))
    breadth = size * np.exp(0.7 * avenue.size_variation * normal(seed, "tree breadth", index))
    shade, warmth = (normal(seed, purpose, index)[:, None] for purpose in ("shade", "warmth"))
    return Layout(
        position=sunk(places, _DEPTH * uniform(seed, "depth", index)),
        prototype=_in_turn(share, len(places), seed),
        turn=TURN * (2 * uniform(seed, "tree turn", index) - 1),
        scale=np.column_stack([breadth, breadth, size]),
        slope=np.zeros((len(places), 2)),
        tint=np.exp(0.06 * shade + warmth * (0.06, 0.015, -0.02)),
    )


def _in_turn(share: Floats, count: int, seed: int) -> Ints:
    rounds = np.arange(int(count * share.max() / share.sum()) + 2)[:, None]
    due = (
        rounds
        + uniform(seed, "mix", np.arange(len(share)))
        + 0.45 * uniform(seed, "turn", rounds, np.arange(len(share)))
    ) / share
    return ints(np.argsort(due.ravel(), kind="stable")[:count] % len(share))
