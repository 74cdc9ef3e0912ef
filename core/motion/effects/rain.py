"""Rain wets plants, weighs their leaves down and shakes them.

No drop is traced: millions hit a tree each second. Each node gathers water at the rate that reaches
it through the foliage, and is struck at random by the large drops, since only those move a twig.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...air.field import exposure
from ...base import randomness
from ...base.arrays import Floats, floats
from ...mechanics.loads import GRAVITY
from ..physics.world import World
from .air import Wind
from .parameters import HEAVIEST_RAIN, RainParameters
from .series import held, series

FALL_SPEED = 8.0  # m/s, of a drop 3 mm across
DROP_MASS = 3.4e-5  # kg, of a drop 4 mm across: the size that carries most of the force's variance
SOAKING = 60.0  # mm/h times seconds to wet a part by two thirds: ten times the real rate
_THROUGHFALL = 0.45  # share of the rain that reaches even the most sheltered part
_PROJECTED_SHARE = 0.5  # share of an area that faces the rain, if it faces every way alike
_HELD_WATER = 0.05  # kg on each m² of a wet leaf


class Rain:
    """`rate` is in mm/h for each frame. The drops slant with `wind`."""

    def __init__(
        self,
        rate: ArrayLike,
        parameters: RainParameters | None = None,
        seed: int = 0,
        wind: Wind | None = None,
    ) -> None:
        self.rate = series(rate, "the rain's rate", 0, HEAVIEST_RAIN)
        self.parameters, self.seed, self.wind = parameters or RainParameters(), seed, wind
        self.wetness = np.zeros(0)  # (nodes,) from 0, dry, to 1
        self.reach = np.zeros(0)  # (nodes,) share of the rain that reaches each
        self.open_wetness = [0.0]  # for each frame, of a part that nothing shelters or heats
        self.bounds = np.zeros((2, 3))  # m, around the plants
        self.fps = 24.0

    def velocity(self, frame: int) -> Floats:
        """(3,) m/s of the drops."""
        blown = self.wind.mean(frame) if self.wind else np.zeros(3)
        return floats(blown - (0, 0, FALL_SPEED))

    def act(self, world: World) -> None:
        if not len(self.wetness):
            self._begin(world)
        rate = held(self.rate, world.frame)
        self.open_wetness.append(float(self._wetted(self.open_wetness[-1], rate)))
        if not self.open_wetness[-1]:
            return
        self.wetness[:] = self._wetted(self.wetness, rate * self.reach)
        leaves = self._leaf_area * world.foliage
        world.force[:, 2] -= GRAVITY * _HELD_WATER * leaves * self.wetness
        if rate and self.parameters.rain_shake:
            catch_area = _PROJECTED_SHARE * (leaves + self._solid_area) * self.reach * ~world.loose
            expected = floats(catch_area * rate / 3600 / DROP_MASS / world.fps)
            draws = randomness.uniform(self.seed, "drops", world.frame, np.arange(len(leaves)))
            # Shake scales only the fluctuation: a larger mean would just press the tree down.
            drops = expected + self.parameters.rain_shake * _fluctuation(expected, draws)
            world.force += np.outer(drops, DROP_MASS * world.fps * self.velocity(world.frame))

    def _begin(self, world: World) -> None:
        wood = world.wood
        response = floats([each.motion.wind_response for each in wood.specimens])[wood.owner]
        self._leaf_area, self._solid_area = wood.leaf_area / response, wood.solid_area / response
        plants = map(wood.nodes, range(len(wood.specimens)))
        open_sky = np.concatenate([exposure(wood.rest[p], self._leaf_area[p], 0) for p in plants])
        self.reach = _THROUGHFALL + (1 - _THROUGHFALL) * open_sky
        self.wetness, self.fps = np.zeros(len(wood)), world.fps
        self.bounds = floats([wood.rest.min(axis=0), wood.rest.max(axis=0)])

    def _wetted(self, wetness: Floats | float, rate: Floats | float) -> Floats:
        """A frame later. Exact for a steady rate, and so the same at any frame rate."""
        gain = rate / SOAKING
        decay = gain + 1 / self.parameters.rain_drying
        return np.asarray(gain / decay + (wetness - gain / decay) * np.exp(-decay / self.fps))


def _fluctuation(expected: Floats, draws: Floats) -> Floats:
    """Drops beyond those expected. One draw for each node, a burst or none, has the mean and the
    variance of a Poisson count, and is that count where drops are rare.
    """
    probability = expected / (1 + 2 * expected)
    burst = (1 + 2 * expected) / np.sqrt(1 + expected)
    return floats(burst * ((draws < probability) - probability))
