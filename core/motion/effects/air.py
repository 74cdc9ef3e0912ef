"""The scene's wind as the air's velocity at every node.

It is the field that the wind bake uses: the same profile, shelter and gusts. Summing its waves at
every node and frame would cost more than the solver, so they are summed for cells of each plant at
rest, as one product of a matrix and a vector.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...air.field import Gusts, exposure, harmonics, heading, profile
from ...air.parameters import FASTEST_WIND, WindParameters
from ...base.arrays import Floats, floats, singles
from ...base.indices import means
from ...mechanics.loads import loads_of
from ...mechanics.modes import find_modes
from ..modal.sway import FASTEST_GUST, GUST_PERIODS, LOCK_IN, LOOP_SECONDS
from ..physics.world import World
from .cells import cells_of
from .series import held, series

_DIRECTIONS = 8  # from which shelter is found; it is interpolated between them
_CELLS_HIGH = 10  # over a plant's height


class Wind:
    """Speeds are m/s at 10 m; directions are degrees from the world's +X that it blows toward."""

    def __init__(
        self, speed: ArrayLike, direction: ArrayLike = 0, gusts: float = 0.4, seed: int = 0
    ) -> None:
        self.speed = series(speed, "the wind's speed", 0, FASTEST_WIND)
        self.direction = series(direction, "the wind's direction")
        self.gusts, self.seed = WindParameters(wind_gusts=gusts).wind_gusts, seed
        self._fields: list[_Field] = []

    def mean(self, frame: int) -> Floats:
        """(3,) m/s over open ground."""
        return floats(held(self.speed, frame) * heading(held(self.direction, frame))[0])

    def act(self, world: World) -> None:
        speed, direction = held(self.speed, world.frame), held(self.direction, world.frame)
        if not speed:
            return
        if not self._fields:
            self._fields = [_Field(self, world, p) for p in range(len(world.wood.specimens))]
        for field in self._fields:
            share = field.at((world.frame + 0.5) / world.fps, direction)
            world.air[field.nodes] += share @ (speed * heading(direction))


class _Field:
    """The wind about one plant. Its gusts drift as they do in the strongest wind of all frames."""

    def __init__(self, wind: Wind, world: World, index: int) -> None:
        specimen, self.nodes = world.wood.specimens[index], world.wood.nodes(index)
        plant, motion = specimen.plant, specimen.motion
        self._rest = rest = world.wood.rest[self.nodes]
        height = rest[:, 2] - rest[:, 2].min() + world.wood.radius[self.nodes]
        self._profile = profile(height) * motion.wind_exposure
        leaf_area = world.wood.leaf_area[self.nodes] / motion.wind_response
        self._foliage = floats(leaf_area * motion.wind_shelter)
        self._exposure: dict[int, Floats] = {}

        size = abs(np.linalg.det(specimen.matrix[:3, :3])) ** (1 / 3)
        main = find_modes(plant, loads_of(plant), motion).main_frequency / size
        strongest = int(wind.speed.argmax())
        speed, direction = held(wind.speed, strongest), held(wind.direction, strongest)
        lines = harmonics(LOOP_SECONDS[1], floats([main]), np.clip(2.5 * main, *FASTEST_GUST))
        eddy = GUST_PERIODS * speed / main
        self._gusts = Gusts.of(lines, speed, direction, wind.gusts, eddy, wind.seed)
        self._cell = cells_of(rest, np.ptp(rest, axis=0).max() / _CELLS_HIGH)
        waves = self._gusts.phasors(means(self._cell, rest))
        waves[np.abs(lines - main).argmin()] *= LOCK_IN
        waves = waves.transpose(0, 2, 1).reshape(len(lines), -1)
        self._waves = np.vstack([waves.real, waves.imag])

    def at(self, seconds: float, direction: float) -> Floats:
        """(nodes, 3) along, across and up the wind, as shares of its speed."""
        side, between = divmod(direction / 360 * _DIRECTIONS, 1)
        exposed = (1 - between) * self._exposed(int(side)) + between * self._exposed(int(side) + 1)
        clock = singles(self._gusts.clock(floats([seconds]))[0])
        gust = np.einsum("l,lc->c", clock, self._waves).reshape(-1, 3).take(self._cell, axis=0)
        # Foliage slows the mean wind more than it does the gusts.
        share = gust * (self._profile * exposed / np.sqrt(np.maximum(exposed, 0.25)))[:, None]
        share[:, 0] += self._profile * exposed
        return floats(share)

    def _exposed(self, side: int) -> Floats:
        side %= _DIRECTIONS
        if side not in self._exposure:
            self._exposure[side] = exposure(self._rest, self._foliage, side * 360 / _DIRECTIONS)
        return self._exposure[side]
