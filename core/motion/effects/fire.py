"""Fire: heat, fuel and moisture at every node.

A node has two fuels, its leaves and its wood. Each catches when it has taken in enough heat, burns
for a time that its thickness sets, and burns once. The fire has its own time step, the tick,
and solves for ignition times within it, so the result does not depend on the frame rate.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...base import randomness
from ...base.arrays import Floats, Ints, Singles, floats, ints, singles, starts
from ...base.errors import PlantSimError
from ...base.indices import means
from ...mechanics.loads import GRAVITY
from ..physics.wood import Wood
from ..physics.world import World
from .cells import cells_of
from .heat import Fronts, Sources, advance_fronts, flux_at
from .parameters import FireParameters
from .rain import Rain

LEAVES, WOOD = 0, 1  # rows of the arrays that have one for each fuel
TOO_WET = 0.5  # the wetness at which a part goes out, and cannot catch

_TICK = 0.125  # s, at a speed of 1 or more
_CELLS_HIGH = 16  # A cell is this share of its plant's height.
_SMALLEST_CELL = 0.15  # m. Flames have a least size, however small the plant.
_CROWN_BASE = 0.25  # the lowest share of the foliage, in which `crown_foot` ignites
_IGNITED_SHARE = 0.02  # share of the foliage that this ignition lights
_COMBUSTION_HEAT = 18000.0  # kJ/kg, the heat of combustion of dry plants
_CELL_POWER = 330.0  # kW for each m² of a cell's face: the limit set by the air supply
_FLAME_FLUX = 60.0  # kW/m² on a part that flames surround
_COOLING = 3.0  # kW/m² that a heated part loses again
_DRY_IGNITION = 22.0  # kJ/m² that light a dry leaf
_WATER_HEAT = 4.5  # Boiling off a kg of water takes this many times the heat to light a dry kg.
_LEAF_DEPTH, _HEATED_DEPTH = 0.001, 0.01  # m: wood of the first radius takes twice a leaf's heat
_LEAF_SECONDS = 2.6
_CHAR_RATE = 0.00022  # m/s, about twenty times the real rate
_CHAR_SHARE, _DEEPEST_CHAR = 0.25, 0.008  # of the radius, and m. Char then smothers the flames.
_SHORTEST_BURN = 2.0  # s, added for wood
_SPREAD_RATE = 0.8  # cells a second along a level twig
_SPREAD_RADIUS = 0.03  # m, at which a front is slower by √2
_RISE_FACTOR = 1.5  # Flames rise at this many times √(g·cell).
_FLAME_DRYING = 0.1  # 1/s of the wetness of a part in flames
_QUENCH_SECONDS = 1.2  # s for which a typical flame lasts after its fuel is soaked
_IGNITION_SECONDS = 0.5  # s in which an ignition spreads to its rim
_IGNITION_SIGMA = 0.3  # standard deviation of the logarithm of a branch's heat to ignite


class Ignition(NamedTuple):
    """Lights whatever is dry within `radius` m of a point, at one of the world's frames."""

    frame: int
    point: ArrayLike
    radius: float = 0.5


class Blaze(NamedTuple):
    """The burning cells at one tick."""

    time: float  # s
    node: Ints  # (cells,) one of each
    centre: Singles  # (cells, 3) m
    power: Singles  # (cells,) kW
    lean: Floats  # (3,) the flames' mean axis, over its upward part


def crown_foot(wood: Wood, plant: int) -> Ignition:
    """An ignition in the lowest part of a plant's foliage, where it is dense and central."""
    nodes = wood.nodes(plant)
    rest, fuel = wood.rest[nodes], wood.leaf_area[nodes] + 1e-6 * wood.length[nodes]
    size, low = _cell_size(rest), _lowest(_CROWN_BASE, fuel, rest[:, 2])
    cell = cells_of(rest[low], 2 * size)
    off_centre = ((rest - np.average(rest, axis=0, weights=fuel))[:, :2] ** 2).sum(axis=1)
    central = fuel / (1 + 4 * off_centre / (off_centre.mean() + size**2)) ** 2
    densest = low[cell == np.bincount(cell, central[low]).argmax()]
    gap = np.linalg.norm(rest[densest] - rest[densest].mean(axis=0), axis=1)
    point = rest[densest[gap.argmin()]]
    distance = np.linalg.norm(rest - point, axis=1)
    return Ignition(0, point, max(size, distance[_lowest(_IGNITED_SHARE, fuel, distance)].max()))


def _lowest(share: float, fuel: Floats, rank: Floats) -> Ints:
    """The nodes of lowest rank that together hold a share of the fuel."""
    order = np.argsort(rank, kind="stable")
    return ints(order[: np.searchsorted(np.cumsum(fuel[order]), share * fuel.sum()) + 1])


class Fire:
    """Put it after the wind and the rain among the effects. Times are seconds from frame 0."""

    def __init__(
        self,
        ignitions: Sequence[Ignition],
        parameters: FireParameters | None = None,
        seed: int = 0,
        rain: Rain | None = None,
    ) -> None:
        for frame, point, radius in ignitions:
            placed = np.shape(point) == (3,) and np.isfinite(floats(point)).all()
            if not (placed and 0 <= frame < math.inf and 0 < radius < math.inf):
                raise PlantSimError(
                    "an ignition needs a frame in the shot, a finite point and a radius above 0"
                )
        self.parameters, self.seed, self.rain = parameters or FireParameters(), seed, rain
        self.lit = np.zeros((2, 0))  # (fuels, nodes) when each catches; infinite if it has not
        self.out = np.zeros((2, 0))  # when its flames end
        self.lasts = np.zeros((2, 0))  # how long it burns if nothing puts it out
        self.blazes: list[Blaze] = []
        self._pending = sorted(ignitions, key=lambda ignition: ignition.frame)
        self.tick = _TICK / max(self.parameters.fire_speed, 1)
        self._ticks = self._missed = 0
        self._cuts = -1
        self._remaining: Floats = np.ones((2, 0))
        self.now = 0.0

    def burnt(self, time: float) -> Floats:
        """(fuels, nodes) the share of its burn time that has passed."""
        since = np.minimum(self.out, time) - self.lit
        return floats(np.clip(since / self.lasts, 0, 1))

    def intensity(self, blaze: Blaze) -> Floats:
        """(cells,) each one's power as a share of its limit."""
        return floats(blaze.power / (_CELL_POWER * self.size[blaze.node] ** 2))

    @property
    def report(self) -> dict[str, Any]:
        if not self.lit.size:
            return {}
        wood, caught = self.wood, self.lit[WOOD] <= self.now
        first = np.minimum.reduceat(self.lit.min(axis=0), wood.start[:-1])
        return {
            "ignitions_that_lit_nothing": self._missed,
            "caught_s": [float(time) if time <= self.now else None for time in first],
            "leaves_burnt": _share(wood.leaf_area, self.burnt(self.now)[LEAVES]),
            "wood_charred": _share(wood.length, floats(caught)),
            "wood_still_burning": _share(wood.length, floats(caught & (self.out[WOOD] > self.now))),
        }

    def act(self, world: World) -> None:
        if not self.lit.size:
            self._begin(world)
        before, self.now = self._ticks, (world.frame + 1) / world.fps
        while (start := self._ticks * self.tick) < self.now - 1e-9:
            self._ticks += 1
            self._step(world, start, start + self.tick)
        if self._ticks > before and self.blazes:
            # Other effects may lower these too, so apply only the change since the last call.
            leaves, wood = self.burnt(self.now)
            remaining = np.maximum([1 - leaves, (1 - wood * self._char) ** 3], 1e-9)
            world.foliage *= remaining[LEAVES] / self._remaining[LEAVES]
            world.soundness *= remaining[WOOD] / self._remaining[WOOD]
            self._remaining = remaining

    def _begin(self, world: World) -> None:
        self.wood, self.fps = world.wood, world.fps
        wood, speed, count = world.wood, self.parameters.fire_speed, len(world.wood)
        plants = map(wood.nodes, range(len(wood.specimens)))
        self.size = floats([_cell_size(wood.rest[nodes]) for nodes in plants])[wood.owner]
        skeletons = [each.plant.skeleton for each in wood.specimens]
        branch = np.concatenate([each.branch for each in skeletons])
        branch += starts([each.branches for each in skeletons])[wood.owner]
        heat_bias, time_bias = np.exp(
            _IGNITION_SIGMA * randomness.normal(self.seed, "fuel", [[0], [1]], branch)
        )

        self._quench_seconds = _QUENCH_SECONDS * time_bias**2 / max(speed, 1)

        depth = np.minimum(_CHAR_SHARE * wood.radius, _DEEPEST_CHAR)
        self._char = depth / wood.radius
        lasts = floats([np.full(count, _LEAF_SECONDS), _SHORTEST_BURN + depth / _CHAR_RATE])
        lasts *= np.sqrt(time_bias)
        leaves = wood.leaf_mass * (wood.leaf_area > 0)
        fuel = floats([leaves, wood.segment_mass * (1 - (1 - self._char) ** 2)])
        self._power, self.lasts = _COMBUSTION_HEAT * fuel / lasts, lasts / speed
        moist = 1 + _WATER_HEAT * self.parameters.fire_moisture
        thick = 1 + np.minimum(wood.radius, _HEATED_DEPTH) / _LEAF_DEPTH
        self._threshold = (
            _DRY_IGNITION * moist * heat_bias * floats([np.ones(count), thick]) / speed
        )
        self._spread = speed * _SPREAD_RATE * self.size / np.sqrt(1 + wood.radius / _SPREAD_RADIUS)
        self._spread *= (1 + _WATER_HEAT * FireParameters().fire_moisture) / moist
        self.lit, self.out = np.full((2, 2, count), np.inf)
        self._heat, self._travelled = np.zeros((2, 2, count))
        self._doused, self._remaining = np.zeros(count, bool), np.ones((2, count))

    def _step(self, world: World, start: float, end: float) -> None:
        wetness = self.rain.wetness if self.rain else np.zeros(len(self.wood))
        dryness = np.maximum(1 - wetness / TOO_WET, 0)
        while self._pending and self._pending[0].frame / world.fps < end:
            self._ignite(world, self._pending.pop(0), dryness)
        soaked = (dryness == 0) & (self.lit <= start) & (self.out > start)
        np.minimum(self.out, start + self._quench_seconds, out=self.out, where=soaked)
        self._doused |= soaked[WOOD]
        alight = (self.lit < end) & (self.out > start)
        if not alight.any():
            self._heat[:] = np.maximum(self._heat - _COOLING * (end - start), 0)
            return

        if self._cuts != len(world.cuts):
            self._build_cells(world)
        axis = world.air - world.velocity * world.loose[:, None]
        axis[:, 2] = _RISE_FACTOR * np.sqrt(GRAVITY * self.size)
        axis /= np.sqrt(np.einsum("nx,nx->n", axis, axis))[:, None]
        unlit = np.flatnonzero(np.isinf(self.lit).any(axis=0))
        flux = np.zeros(len(self.wood))
        flux[unlit] = flux_at(world.position[unlit], self._sources(world, axis, start, end))
        flux = _FLAME_FLUX * np.where(alight.any(axis=0), 1, np.tanh(flux / _FLAME_FLUX))

        gain = flux * dryness - _COOLING
        deficit = self._threshold - self._heat
        self._heat[:] = np.maximum(self._heat + gain * (end - start), 0)
        fuel, node = np.nonzero((self._heat >= self._threshold) & np.isinf(self.lit))
        self.lit[fuel, node] = start + deficit[fuel, node] / gain[node]
        along = np.einsum("nx,nx->n", world.position - world.tails(), axis)
        slope = along / np.maximum(self.wood.length, 1e-9)
        rate = self._spread * dryness
        fronts = Fronts(self._parent, self.wood.length, rate, slope, self._travelled, self._doused)
        advance_fronts(fronts, self.lit[WOOD], start, end)
        np.minimum(self.out, self.lit + self.lasts, out=self.out)
        wetness *= np.exp(-_FLAME_DRYING / _FLAME_FLUX * (end - start) * flux)

    def _ignite(self, world: World, ignition: Ignition, dryness: Floats) -> None:
        """Each segment that passes within reach is lit at its nearer end."""
        tails = world.tails()
        reach, offset = world.position - tails, floats(ignition.point) - tails
        along = np.einsum("nx,nx->n", offset, reach) / np.maximum(self.wood.length**2, 1e-18)
        along = np.clip(along, 0, 1)
        gap = np.linalg.norm(offset - along[:, None] * reach, axis=1) - self.wood.radius
        parent = self.wood.parent
        joined = (parent >= 0) & (world.body[parent] == world.body)
        node = np.where(joined & (along < 0.5), parent, np.arange(len(parent)))
        within = (gap <= ignition.radius) & (dryness[node] > 0)
        beyond = np.maximum(gap, 0) - max(gap.min(where=within, initial=ignition.radius), 0)
        delay = _IGNITION_SECONDS / self.parameters.fire_speed * beyond / ignition.radius
        for lit in self.lit:
            np.minimum.at(lit, node[within], ignition.frame / world.fps + delay[within])
        self._missed += not within.any()

    def _build_cells(self, world: World) -> None:
        """Cells are found at rest, and move with the wood. A cut splits cells and stops fronts."""
        wood, self._cuts = self.wood, len(world.cuts)
        foot = wood.rest[wood.start[:-1]][wood.owner]
        # A lone stem would otherwise run up the corner between four cells.
        self._cell = cells_of(wood.rest - foot + self.size[:, None] / 2, self.size, world.body)
        self._member = ints(np.unique(self._cell, return_index=True)[1])
        self._parent = ints(np.where(world.body[wood.parent] == world.body, wood.parent, -1))

    def _sources(self, world: World, axis: Floats, start: float, end: float) -> Sources:
        burning = np.maximum(
            np.minimum(self.out, end) - np.minimum(np.maximum(self.lit, start), end), 0
        )
        released = (self._power * burning).sum(axis=0) / (end - start)
        node = np.flatnonzero(released)
        if not len(node):
            return Sources(np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0), np.zeros(0))
        cell, released = self._cell[node], released[node]
        uncapped = np.bincount(cell, released)
        used = np.flatnonzero(uncapped)
        mean = means(cell, np.hstack([world.position[node], axis[node]]), released)[used]
        size = self.size[self._member[used]]
        most = _CELL_POWER * size**2
        power = most * np.tanh(uncapped[used] / most)
        lean = np.average(mean[:, 3:] / mean[:, 5:], axis=0, weights=power)
        self.blazes.append(
            Blaze(start, self._member[used], singles(mean[:, :3]), singles(power), lean)
        )
        return Sources(mean[:, :3], mean[:, 3:], power, size)


def _cell_size(rest: Floats) -> float:
    """m. A plant that lies or spreads is measured by some of its width instead."""
    extent = np.ptp(rest, axis=0)
    return float(max(max(extent[2], extent.max() / 8) / _CELLS_HIGH, _SMALLEST_CELL))


def _share(weight: Floats, values: Floats) -> float:
    return float((weight * values).sum() / max(weight.sum(), 1e-300))
