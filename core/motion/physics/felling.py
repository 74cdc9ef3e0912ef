"""Felling with a hinge and a wedge. A trunk cut clean through would stay on its stump, so a hinge
of wood is left on one side and a wedge pushes from the other, as in forestry.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, unit
from ...mechanics.loads import GRAVITY
from .cuts import Cut
from .wood import Wood

_THINNEST = 0.02  # m of radius; anything thinner just drops
_UPRIGHT_COSINE = 0.8  # cosine of the largest lean at which a piece could stand
_WEDGE_FORCE = 0.12  # the wedge's sideways force on the tree's centre, over its weight
_WEDGE_TILT = np.radians(12)  # tilt at which the wedge stops, and the tree falls by itself
_TEAR_TILT = np.radians(40)  # at which the hinge tears
_TIMEOUT = 8.0  # s after which the hinge is released, in case the tree has lodged in another
_STRENGTH, _TRAVEL = 20.0, 0.02  # the hinge's force over the tree's weight; m of stretch then
_UP = floats([0, 0, 1])


class Simulation(Protocol):
    """What a hinge needs of the simulation that holds it."""

    wood: Wood
    frame: int
    fps: float
    force: Floats

    @property
    def position(self) -> Floats: ...
    @property
    def mass(self) -> Floats: ...
    @property
    def body(self) -> Ints: ...
    @property
    def loose(self) -> Flags: ...
    def tails(self) -> Floats: ...
    def rotation(self, node: int) -> Floats: ...
    def pin(
        self, node: int, point: Floats, start: Floats, end: Floats, force: float, travel: float
    ) -> None: ...


@dataclass(frozen=True, eq=False)
class Hinge:
    cut: Cut
    ends: Floats  # (2, 3) m at rest
    axis: Floats  # (3,) about which the tree is to fall
    upright: Floats  # (3, 3) how the trunk was turned when it was cut

    @classmethod
    def at(cls, world: Simulation, cut: Cut, toward: Floats | None) -> Hinge | None:
        """A hinge for a fresh cut, if what it set loose would stand."""
        wood, node = world.wood, cut.node
        below, radius = wood.parent[node], wood.radius[node]
        point, piece = world.tails()[node], world.body == cut.body
        lean = unit(np.average(world.position[piece], 0, world.mass[piece]) - point)
        along = unit(world.position[node] - point)
        if (
            cut.snapped
            or world.loose[below]
            or radius < _THINNEST
            or min(lean[2], along[2]) < _UPRIGHT_COSINE
        ):
            return None
        ways = [way * (1, 1, 0) for way in (lean if toward is None else toward, floats([1, 0, 0]))]
        way = unit(next(way for way in ways if way.any()))
        axis = floats(np.cross(_UP, way))
        across = unit(axis - along * (axis @ along))
        ends = radius * (0.8 * np.cross(across, along) + np.outer([-1, 1], across))
        turn = world.rotation(node)
        rest = wood.rest[node] + (point - world.position[node] + ends) @ turn
        return cls(cut, floats(rest), axis, turn)

    def holds(self, world: Simulation) -> bool:
        age = (world.frame - self.cut.frame) / world.fps
        stump = world.wood.parent[self.cut.node]
        return self._tilt(world) < _TEAR_TILT and age < _TIMEOUT and not world.loose[stump]

    def act(self, world: Simulation) -> None:
        wood, node = world.wood, self.cut.node
        stump, piece = wood.parent[node], world.body == self.cut.body
        mass = world.mass[piece]
        ends = world.position[stump] + (self.ends - wood.rest[stump]) @ world.rotation(stump).T
        for rest, end in zip(self.ends, ends, strict=True):
            world.pin(node, rest, end, end, _STRENGTH * GRAVITY * mass.sum(), _TRAVEL)
        # The rest shape already includes the sag under its weight. So weight and wedge act at first
        # only through their moment, distributed as for a rigid body, and nothing sags or bends.
        arm, tilt = world.position[piece] - ends.mean(axis=0), self._tilt(world)
        swing, supported = np.cross(self.axis, arm), 1 - (tilt / _TEAR_TILT) ** 2
        toppling = -mass @ swing[:, 2]
        wedging = max(_WEDGE_FORCE * mass @ arm[:, 2] - toppling, 0) * (tilt < _WEDGE_TILT)
        turning = (supported * toppling + wedging) / (mass @ (swing**2).sum(axis=1))
        world.force[piece] += GRAVITY * mass[:, None] * (turning * swing + supported * _UP)

    def _tilt(self, world: Simulation) -> float:
        cosine = (np.trace(world.rotation(self.cut.node) @ self.upright.T) - 1) / 2
        return float(np.arccos(np.clip(cosine, -1, 1)))
