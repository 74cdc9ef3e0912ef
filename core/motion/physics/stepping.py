"""The solver's state, and the order of its work in one step."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, unit
from ...spatial.morton import morton_order
from . import contacts, solver, springs
from .contacts import Capsules, Contacts, Obstacles
from .ground import Ground
from .parameters import PhysicsParameters
from .partition import Partition
from .solver import History, Links, Pose, System
from .springs import Pins, Sections
from .travel import Leads
from .wood import Wood

COLLIDING = 1500  # links of each plant, the thickest, that collide with other wood
_MOST_PASSES = 3  # in a step, to settle which contacts touch and to follow large turns
_CONVERGED = 0.02  # rad. A correction under this is linear enough to need no other.
# Contact stiffness against the ground or a mesh: N/m for each m² of radius², plus a constant N/m.
_GROUND_STIFFNESS = (3e9, 1e6)
_FIRMNESS = 1500.0  # N/m for each kg of the heaviest plant, if that is more than the constant
_LINK_STIFFNESS = 5e4  # N/m of contact stiffness against other wood, for each kg of a link


class Stepper:
    def __init__(self, wood: Wood, parameters: PhysicsParameters, ground: Ground) -> None:
        self.parameters, self.ground = parameters, ground
        # A thin limb may have to bear a whole fallen tree.
        heaviest = np.bincount(wood.owner, wood.wood_mass + wood.leaf_mass).max()
        self._firmness = max(_GROUND_STIFFNESS[1], _FIRMNESS * float(heaviest))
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
            yield_angle=np.full(count, np.inf),
            pendulum=wood.pendulum.copy(),
            hung=unit(segment),
            force=np.zeros((count, 3)),
            drag=np.zeros(count),
        )
        unturned = np.tile(floats([1, 0, 0, 0]), (count, 1))
        self.pose = Pose(wood.rest.copy(), unturned, self.links.segment.copy())
        self._spare = self.pose.copy()
        history = floats(np.stack([wood.rest, wood.rest], axis=1))
        self.past = History(history, 0 * history, 0 * history, *np.zeros((2, count, 3)))
        self._system, self._parts = System.empty(count), Partition.of(wood.parent)

        self.solid = ints(np.flatnonzero(wood.parent >= 0))
        self.capsules = Capsules(
            rest=wood.rest,
            radius=wood.radius,
            stiffness=_LINK_STIFFNESS * mass,
            family=np.full(count, -1, np.int32),
            body=wood.owner.copy(),
            hinged_to=np.full(len(wood.specimens) + count, -1, np.int32),
        )
        self._stiff = self.capsules._replace(stiffness=self._ground_stiffness(wood.radius))
        by_radius = self.solid[np.argsort(-wood.radius[self.solid], kind="stable")]
        plants = range(len(wood.specimens))
        self._thick = np.concatenate(
            [by_radius[wood.owner[by_radius] == p][:COLLIDING] for p in plants]
        )
        self.sections = self._new_sections(self.solid, np.zeros((len(self.solid), 3)), self.solid)

    def detach(self, node: int, fraction: float) -> None:
        """Free a link from its parent, `fraction` of the way along it."""
        links, below = self.links, self.links.parent[node]
        ends = np.outer([fraction, fraction - 1], links.segment[node])
        links.parent[node] = -1
        # Without this inertia, a piece of a single link would spin wildly when it lands.
        links.inertia[node] += links.mass[node] * (links.segment[node] ** 2).sum() / 3
        links.segment[node] *= 1 - fraction
        self.pose.reach[node] *= 1 - fraction
        added = self._new_sections(ints([below, node]), floats(ends), ints([node, node]))
        both: list[Any] = [self.sections, added]
        self.sections = Sections._make(map(np.concatenate, zip(*both, strict=True)))

    def _new_sections(self, node: Ints, offset: Floats, link: Ints) -> Sections:
        radius, depth = self.capsules.radius[link], np.empty(len(node))
        sections = Sections.of(
            node, offset, self.links.axis[link], radius, self._ground_stiffness(radius)
        )
        springs.depths(sections, self.pose, self.ground, depth)
        # A trunk's foot must be free to rock in the ground that it grows from.
        return sections._replace(sunk=np.maximum(depth + radius * ~self.links.loose[node], 0))

    def launch(self, velocity: Floats, step: float) -> None:
        """Start with the nodes under way at this velocity (nodes, 3)."""
        self.past.position[:, 1] -= velocity * step
        self.past.velocity[:] = velocity[:, None]

    def frame(
        self,
        seconds: float,
        steps: int,
        pins: Pins,
        obstacles: Obstacles | None,
        leads: Leads | None,
    ) -> None:
        sunk = self.sections.sunk
        released = springs.SEPARATION_SPEED * seconds * self.links.loose[self.sections.node]
        np.maximum(sunk - released, 0, out=sunk)
        self._thick = self._thick[morton_order(self.pose.position[self._thick])]
        for done in range(steps):
            if leads:  # The solver never corrects a root, which so goes where its past points.
                past, root = self.past, leads.root
                past.position[root, 1] = past.position[root, 0] - leads.move / steps
                past.spin[root] = leads.spin / steps
            self._step((done / steps, 1 / steps, seconds / steps), pins, obstacles)

    def _step(
        self, span: tuple[float, float, float], pins: Pins, obstacles: Obstacles | None
    ) -> None:
        links, past, system, parts = self.links, self.past, self._system, self._parts
        friction = self.parameters.friction
        before, pose, (passed, share, step) = self.pose, self._spare, span
        solver.predict(links, past, before, pose, parts)
        found: list[Contacts] = []
        if self.parameters.self_collision:
            found.append(
                contacts.between_links(self.capsules, links, self._thick, before, pose, step)
            )
        if obstacles is not None:
            found.append(
                contacts.with_obstacles(self._stiff, obstacles, self.solid, before, pose, span)
            )
        for done in range(_MOST_PASSES):
            solver.assemble(links, past, before, pose, system, step)
            springs.add_pin_springs(pins, pose, system.equations, passed + share)
            touching = springs.add_ground_springs(
                self.sections, before, pose, self.ground, system.equations, friction
            )
            for each in found:
                touching += contacts.add_springs(each, before, pose, system.equations, friction)
            solver.eliminate(links, past, pose, system, step, parts)
            solver.correct(links, pose, system, parts)
            if solver.largest_turn(system.change) < _CONVERGED and (done or not touching):
                break
        springs.update_normal_forces(self.sections, system.change)
        solver.update_history(links, past, before, pose, step)
        self.pose, self._spare = pose, before

    def _ground_stiffness(self, radius: Floats) -> Floats:
        return _GROUND_STIFFNESS[0] * radius**2 + self._firmness
