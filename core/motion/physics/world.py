"""Plants in one simulation, and the interface through which effects act on them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Flags, Floats, Ints, Singles, floats, ints, rotations, unit
from ...base.errors import PlantSimError
from ...mechanics.loads import GRAVITY, drag
from ...plant.subtrees import path_sum
from ...spatial.crossings import END_MARGIN
from .contacts import Obstacles
from .cuts import Cut
from .felling import Hinge
from .ground import Ground
from .parameters import STRONG_PULL, PhysicsParameters
from .poses import plant_poses
from .springs import Pins
from .stepping import Stepper
from .travel import carriage
from .wood import Specimen, Wood

MOST_SNAPS = 64  # Each makes an object of its own.
_MOST_FEET = 64  # of one plant, that the default ground passes through
_PULL_STRETCH = 0.02  # m by which a pull's spring stretches at its full force
_MOST_MOVED = 0.9  # share of a node's mass that a cut may move across it, so that none is 0
_THINNEST_SNAP = 0.1  # of the thickest radius of its plant. Green twigs fold rather than break.
# Fallen wood dissipates energy: its twigs and leaves rub, and its limbs bend plastically.
_LOOSE_VISCOSITY = 0.025  # s of viscosity
_YIELD_SHARE = 0.8  # share of its strength past which green wood bends permanently
_DRY_FRICTION = 1.0  # m/s² of deceleration by dry friction
_STILL, _SLOW = 0.001, 1.0  # m/s between which that friction fades out
_FRICTION_DELAY = 0.4  # s after a cut without that friction, so that a piece can begin to fall


class Effect(Protocol):
    def act(self, world: World) -> None:
        """Called before each frame. Reads the world, and adds to what acts on it."""


class World:
    """Arrays have a row for each node, in world space and SI units.

    Effects add to `force` and `air` and call `pull` and `obstruct`, all of which last one frame.
    They may lower `foliage` and `soundness`, and `cut`, which last.
    """

    def __init__(
        self,
        specimens: Sequence[Specimen],
        parameters: PhysicsParameters | None = None,
        fps: float = 24.0,
        ground: Ground | None = None,
        effects: Iterable[Effect] = (),
    ) -> None:
        """The ground is by default level with the foot of the nearest plant."""
        if not 1 <= fps < math.inf:
            raise PlantSimError(f"the frame rate must be at least 1, not {fps}")
        self.wood = wood = Wood.of(specimens)
        self.parameters = parameters or PhysicsParameters()
        self.fps, self.frame, self.effects = float(fps), 0, list(effects)
        self.ground = ground or _floor(wood)
        self.cuts: list[Cut] = []
        self.force, self.air = np.zeros((2, len(wood), 3))
        self.foliage, self.soundness = np.ones((2, len(wood)))
        self._stepper = Stepper(wood, self.parameters, self.ground)
        self._wood_mass = wood.wood_mass.copy()
        # The rest shape already includes the sag under this mass, so only changes in it are loads.
        self._preloaded_mass = self.mass.copy()
        self._hinges: list[Hinge] = []
        self._pins: list[tuple[int, Floats, Floats, Floats, float, float]] = []
        self._faces: list[tuple[Floats, Floats]] = []
        self._targets: dict[int, tuple[int, Floats]] = {}

    @property
    def position(self) -> Floats:
        return self._stepper.pose.position

    @property
    def turn(self) -> Floats:
        """(nodes, 4) quaternions from rest, as w, x, y, z."""
        return self._stepper.pose.turn

    @property
    def velocity(self) -> Floats:
        return self._stepper.past.velocity[:, 0]

    @property
    def mass(self) -> Floats:
        return self._wood_mass + self.foliage * self.wood.leaf_mass

    @property
    def body(self) -> Ints:
        """A rooted node's plant. What cut k set loose has the number of plants plus k."""
        return self._stepper.capsules.body

    @property
    def loose(self) -> Flags:
        return self._stepper.links.loose

    def tails(self) -> Floats:
        """Where the segment that leads to each node starts."""
        return self.position - self._stepper.pose.reach

    def rotation(self, node: int) -> Floats:
        """(3, 3) from rest."""
        w, v = self.turn[node, 0], self.turn[node, 1:]
        return rotations(unit(v), 2 * np.arctan2(np.linalg.norm(v), w))

    def poses(self, plant: int) -> Singles:
        """(nodes, 3, 4) of one plant in its own space, for skinning."""
        return plant_poses(self.wood, plant, self.position, self.turn)

    def stress(self) -> Floats:
        """Pa in the outermost fibres where each segment starts, beyond that of the rest shape."""
        links, bend = self._stepper.links, self._stepper.past.bend[:, 0]
        moment = links.bending * np.linalg.norm(np.cross(bend, links.axis), axis=1)
        return floats(moment * (links.parent >= 0) / self.wood.section_modulus)

    def pull(self, node: int, target: ArrayLike, force: float = STRONG_PULL) -> None:
        """Draw a node to where it should be at the end of this frame, with at most `force` N."""
        self._require_node(node)
        end = floats(target).copy()
        frame, start = self._targets.get(node, (-2, end))
        if frame != self.frame - 1:
            start = self.position[node].copy()
        self.pin(node, self.wood.rest[node], start, end, force, _PULL_STRETCH)
        self._targets[node] = (self.frame, end)

    def pin(
        self, node: int, point: Floats, start: Floats, end: Floats, force: float, travel: float
    ) -> None:
        """Tie a point of a link, given at rest, to a target that moves during this frame."""
        self._require_node(node)
        if not (np.isfinite([start, end]).all() and 0 <= force < math.inf):
            raise PlantSimError("a pull needs a finite target and a force of 0 or more")
        self._pins.append((node, point - self.wood.rest[node], start, end, force, travel))

    def obstruct(self, before: Floats, after: Floats) -> None:
        """Keep wood out of triangles (t, 3, 3) that move from `before` to `after` in this frame."""
        if before.shape != after.shape or not np.isfinite([before, after]).all():
            raise PlantSimError("an obstacle must keep its faces, at finite positions")
        if len(before):
            self._faces.append((before, after))

    def cut(
        self, place: float, toward: ArrayLike | None = None, *, snapped: bool = False
    ) -> Cut | None:
        """Set loose all beyond a place, unless its segment is cut already. A trunk is felled
        `toward` a direction, by default that of its lean.
        """
        node = math.ceil(place) if math.isfinite(place) else -1
        self._require_node(node)
        stepper, links = self._stepper, self._stepper.links
        below = links.parent[node]
        if below < 0:
            return None
        fraction = min(max(place - node + 1, END_MARGIN), 1 - END_MARGIN)
        body = len(self.wood.specimens) + len(self.cuts)
        cut = Cut(self.frame, node, float(fraction), body, int(self.body[node]), snapped)
        self.cuts.append(cut)

        piece = path_sum(links.parent, np.arange(len(self.wood)) == node) > 0
        self.body[piece] = stepper.capsules.family[piece] = body
        links.loose[piece], links.pendulum[piece] = True, 0
        links.viscosity[piece] = np.maximum(links.viscosity[piece], _LOOSE_VISCOSITY)
        yield_moment = _YIELD_SHARE * self.parameters.strength * 1e6 * self.wood.section_modulus
        links.yield_angle[piece] = (yield_moment / links.bending)[piece]
        stepper.detach(node, fraction)
        moved = (0.5 - fraction) * self.wood.segment_mass[node]
        moved = np.clip(moved, *self._wood_mass[[node, below]] * (-_MOST_MOVED, _MOST_MOVED))
        self._wood_mass[[below, node]] += (-moved, moved)
        self._preloaded_mass[below] += self._preloaded_mass[piece].sum()
        self._preloaded_mass[piece] = 0
        if hinge := Hinge.at(self, cut, None if toward is None else floats(toward)):
            self._hinges.append(hinge)
        return cut

    def advance(self) -> None:
        """Go on by one frame."""
        for effect in self.effects:
            effect.act(self)
        self._apply_hinges()
        stepper, leads, carried = self._stepper, None, None
        steps = max(math.ceil(self.parameters.substeps * 24 / self.fps - 1e-2), 1)
        if any(each.travel is not None for each in self.wood.specimens):
            leads, carried, stepper.links.hung[:] = carriage(
                self.wood, self.frame, self.fps, stepper.links.axis
            )
            if not self.frame:
                stepper.launch(carried, 1 / (self.fps * steps))
        self._apply_loads(carried)
        stepper.frame(1 / self.fps, steps, self._pop_pins(), self._pop_obstacles(), leads)
        self.force[:] = self.air[:] = 0
        self.frame += 1
        if self.parameters.snap:
            self._snap()

    def _require_node(self, node: int) -> None:
        if not 0 <= node < len(self.wood):
            raise PlantSimError(f"there is no node {node}: the plants have {len(self.wood):,}")

    def _apply_hinges(self) -> None:
        self._hinges = [hinge for hinge in self._hinges if hinge.holds(self)]
        hinged_to = self._stepper.capsules.hinged_to
        hinged_to[:] = -1
        for hinge in self._hinges:
            hinged_to[hinge.cut.body] = hinge.cut.parent_body
            hinge.act(self)

    def _apply_loads(self, carried: Floats | None) -> None:
        """`carried` is the velocity (nodes, 3) of plants that travel."""
        wood, links = self.wood, self._stepper.links
        if not np.isfinite(self.force.sum() + self.air.sum() + self.foliage.sum()):
            raise PlantSimError("an effect gave a force, a wind or a foliage that is not finite")
        links.mass[:] = self.mass
        links.force[:] = self.force
        links.force[:, 2] -= GRAVITY * (links.mass - self._preloaded_mass)
        damping = wood.mass_damping
        if self.cuts:
            damping = np.where(links.loose, self._dry_friction(), damping)
        links.drag[:] = damping * links.mass
        if self.cuts or self.air.any() or carried is not None:
            # A rooted plant's damping already includes the drag of its own motion.
            relative = self.air - self.velocity * links.loose[:, None]
            if carried is not None:
                carried = carried * ~links.loose[:, None]
                relative -= carried
                links.force[:] += links.drag[:, None] * carried
            speed = np.sqrt(np.einsum("nx,nx->n", relative, relative)) + 1e-9
            on_leaves, on_solids = drag(wood, speed, wood.streamlining)
            resistance = (self.foliage * on_leaves + on_solids) / speed
            links.drag[:] += resistance
            links.force[:] += resistance[:, None] * self.air

    def _dry_friction(self) -> Floats:
        """1/s for loose nodes: dry friction that acts only at low speeds, and so not in a fall."""
        fallen = [self.frame - cut.frame > _FRICTION_DELAY * self.fps for cut in self.cuts]
        lying = np.append(np.zeros(len(self.wood.specimens)), fallen)
        lying[[hinge.cut.body for hinge in self._hinges]] = 0
        speed = np.sqrt(np.einsum("nx,nx->n", self.velocity, self.velocity))
        return floats(
            lying[self.body] * _DRY_FRICTION * np.maximum(1 / (speed + _STILL) - 1 / _SLOW, 0)
        )

    def _pop_pins(self) -> Pins:
        pins, self._pins = self._pins, []
        node, offset, start, end, force, travel = zip(*pins, strict=True) if pins else [()] * 6
        points = (floats(each).reshape(-1, 3) for each in (offset, start, end))
        return Pins._make([ints(node), *points, floats(force), floats(travel)])

    def _pop_obstacles(self) -> Obstacles | None:
        faces, self._faces = self._faces, []
        return Obstacles.of(*map(np.concatenate, zip(*faces, strict=True))) if faces else None

    def _snap(self) -> None:
        """Break each body where it is most overloaded, which relieves the rest of it."""
        wood = self.wood
        overload = self.stress() - self.parameters.strength * 1e6 * self.soundness
        thickest = np.maximum.reduceat(wood.radius, wood.start[:-1])[wood.owner]
        nodes = np.flatnonzero((overload > 0) & (wood.radius >= _THINNEST_SNAP * thickest))
        nodes = nodes[np.argsort(-overload[nodes], kind="stable")]
        worst = nodes[np.unique(self.body[nodes], return_index=True)[1]]
        for node in worst[: MOST_SNAPS - sum(cut.snapped for cut in self.cuts)]:
            self.cut(node - 0.5, snapped=True)


def _floor(wood: Wood) -> Ground:
    feet = []
    for plant in range(len(wood.specimens)):
        roots = wood.rest[wood.nodes(plant)][wood.parent[wood.nodes(plant)] < 0]
        radius = wood.radius[wood.nodes(plant)][wood.parent[wood.nodes(plant)] < 0]
        if (travel := wood.specimens[plant].travel) is not None:
            roots[:, 2] = (travel[:, 2, :3] @ roots.T + travel[:, 2, 3:]).min(axis=0)
        if wood.specimens[plant].plant.skeleton.is_wood.any():  # Trees may have been joined.
            feet += roots[radius >= radius.max() / 10][:_MOST_FEET].tolist()
        else:
            feet.append([*roots[:, :2].mean(axis=0), roots[:, 2].min()])
    return Ground.under(floats(feet), float(np.ptp(wood.rest[:, 2])))
