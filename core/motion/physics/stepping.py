"""The solver's state, and the order of its work in one step."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, unit
from ...spatial.morton import morton_order
from . import contacts, solver, springs
from .contacts import Capsules, Obstacles, Touches
from .ground import Ground
from .parameters import PhysicsParameters
from .solver import Links, Past, Pose, System
from .springs import Pins, Soles
from .wood import Wood

COLLIDING = 1500  # links of each plant, the thickest, that meet other wood
_MOST_PASSES = 3  # in a step, to settle which contacts touch and to follow large turns
_SETTLED = 0.02  # rad. A correction under this is linear enough to need no other.
# N/m with which wood presses on the ground or a mesh: a part for each m² of radius, and the least.
_ON_GROUND = (3e9, 1e6)
_ON_LINKS = 5e4  # N/m for each kg of a link, with which it presses on other wood


class Stepper:
    def __init__(self, wood: Wood, parameters: PhysicsParameters, ground: Ground) -> None:
        self.parameters, self.ground = parameters, ground
        count = len(wood)
        segment = wood.rest - wood.rest[np.where(wood.parent < 0, np.arange(count), wood.parent)]
        mass = wood.wood_mass + wood.leaf_mass
        self.links = Links(
            parent=wood.parent.copy(),
            loose=np.zeros(count, np.bool_),
            segment=floats(segment),
            axis=unit(segment),
            mass=mass,
            inertia=wood.segment_mass * (wood.radius**2 / 2 + wood.length**2 / 24),
            bending=wood.bending,
            viscosity=wood.viscosity.copy(),
            elastic=np.full(count, np.inf),
            hanging=wood.hanging.copy(),
            force=np.zeros((count, 3)),
            drag=np.zeros(count),
        )
        unturned = np.tile(floats([1, 0, 0, 0]), (count, 1))
        self.pose = Pose(wood.rest.copy(), unturned, self.links.segment.copy())
        self._spare = self.pose.copy()
        history = floats(np.stack([wood.rest, wood.rest], axis=1))
        self.past = Past(history, 0 * history, 0 * history, *np.zeros((2, count, 3)))
        self._system = System.empty(count)

        self.solid = ints(np.flatnonzero(wood.parent >= 0))
        self.capsules = Capsules(
            rest=wood.rest,
            radius=wood.radius,
            stiffness=_ON_LINKS * mass,
            family=np.full(count, -1, np.int32),
            body=wood.owner.copy(),
            hinged_to=np.full(len(wood.specimens) + count, -1, np.int32),
        )
        self._hard = self.capsules._replace(stiffness=_pressing(wood.radius))
        by_girth = self.solid[np.argsort(-wood.radius[self.solid], kind="stable")]
        plants = range(len(wood.specimens))
        self._thick = np.concatenate(
            [by_girth[wood.owner[by_girth] == p][:COLLIDING] for p in plants]
        )
        self.soles = self._new_soles(self.solid, np.zeros((len(self.solid), 3)), self.solid)

    def part(self, node: int, fraction: float) -> None:
        """Free a link from its parent, `fraction` of the way along it."""
        links, below = self.links, self.links.parent[node]
        ends = np.outer([fraction, fraction - 1], links.segment[node])
        links.parent[node] = -1
        # A chip of one link has only this to keep it from spinning wildly when it lands.
        links.inertia[node] += links.mass[node] * (links.segment[node] ** 2).sum() / 3
        links.segment[node] *= 1 - fraction
        self.pose.reach[node] *= 1 - fraction
        added = self._new_soles(ints([below, node]), floats(ends), ints([node, node]))
        both: list[Any] = [self.soles, added]
        self.soles = Soles._make(map(np.concatenate, zip(*both, strict=True)))

    def _new_soles(self, node: Ints, offset: Floats, like: Ints) -> Soles:
        radius, depth = self.capsules.radius[like], np.empty(len(node))
        soles = Soles.of(node, offset, self.links.axis[like], radius, _pressing(radius))
        springs.depths(soles, self.pose, self.ground, depth)
        # A trunk's foot must be free to rock in the ground that it grows from.
        return soles._replace(sunk=np.maximum(depth + radius * ~self.links.loose[node], 0))

    def frame(self, seconds: float, steps: int, pins: Pins, obstacles: Obstacles | None) -> None:
        sunk = self.soles.sunk
        eased = springs.PARTING_SPEED * seconds * self.links.loose[self.soles.node]
        np.maximum(sunk - eased, 0, out=sunk)
        self._thick = self._thick[morton_order(self.pose.position[self._thick])]
        for done in range(steps):
            self._step((done / steps, 1 / steps, seconds / steps), pins, obstacles)

    def _step(
        self, span: tuple[float, float, float], pins: Pins, obstacles: Obstacles | None
    ) -> None:
        links, past, system, friction = (
            self.links,
            self.past,
            self._system,
            self.parameters.friction,
        )
        before, pose, (passed, share, step) = self.pose, self._spare, span
        solver.predict(links, past, before, pose)
        met: list[Touches] = []
        if self.parameters.self_collision:
            met.append(
                contacts.between_links(self.capsules, links, self._thick, before, pose, step)
            )
        if obstacles is not None:
            met.append(
                contacts.with_obstacles(self._hard, obstacles, self.solid, before, pose, span)
            )
        for done in range(_MOST_PASSES):
            solver.begin(links, past, before, pose, system, step)
            springs.hold_pins(pins, pose, system.equations, passed + share)
            touching = springs.stand_on_ground(
                self.soles, before, pose, self.ground, system.equations, friction
            )
            for touches in met:
                touching += contacts.press(touches, before, pose, system.equations, friction)
            solver.eliminate(links, past, pose, system, step)
            if solver.correct(links, pose, system) < _SETTLED and (done or not touching):
                break
        springs.weigh(self.soles, system.change)
        solver.conclude(links, past, before, pose, step)
        self.pose, self._spare = pose, before


def _pressing(radius: Floats) -> Floats:
    return _ON_GROUND[0] * radius**2 + _ON_GROUND[1]
