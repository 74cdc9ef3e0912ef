"""What may move in a plant, about which axes, and the Plant that results.

Searches work on bodies alone. The skeleton and the shapes follow once, at the end.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, gather, ints, owners, rotations, unit
from ..base.indices import chain_ends, grouped
from ..plant.organs import OrganKind
from ..plant.plant import Plant
from ..plant.properties import JointLimits
from .boxes import Records
from .crowding import Crowding
from .flex import flexed, flexible, midribs
from .scene import JOINT_RADII, Scene
from .search import MOVER, Search

_UPRIGHT_AXES = ((0, 0, 1), (1, 0, 0), (0, 1, 0))
FOOT_RADII = 1.5  # A leaning stem's foot dips by no more than this many radii for each radian.
SEGMENT_END = 1e-6  # of a segment. A shoot stops short of the node, where its branch may change.


class Response:
    """A plant while it is being untangled."""

    def __init__(self, plant: Plant, scene: Scene) -> None:
        organs, skeleton = plant.organs, plant.skeleton
        self.plant, self.scene = plant, scene
        self.rest = scene.bodies.copy()  # as grown, but leaning with their shoots
        self.flex = np.zeros((len(organs), 2))  # radians of bend and twist

        bears = np.isin(np.arange(len(organs)), organs.bearer)
        turns = (organs.kind == OrganKind.LEAF) | (organs.kind == OrganKind.EAR)
        turns |= plant.shapes.instanced[organs.shape]
        self.movable = ints(np.flatnonzero(turns & ~bears & ~organs.nested))

        self.may_lean = plant.joint_limits.lean > 0 and not skeleton.is_wood.any()
        in_crown = skeleton.is_wood.any() and len(self.movable)
        self.crowding = Crowding.of(scene, self.movable) if in_crown else Crowding.none()
        self.root = chain_ends(skeleton.below)  # of each node
        self.tilt = np.tile(np.eye(3), (len(skeleton), 1, 1))  # of the shoot at each root
        self.rise = np.zeros(len(skeleton))  # m
        self.leaned = np.zeros(len(skeleton))  # radians of its lean limit that it has used

    def organ_search(
        self,
        rest: Records | None = None,
        rows: Ints | None = None,
        limits: JointLimits | None = None,
    ) -> Search:
        """Mover i is organ i of the `rows`, or of all movable ones. It moves about its joint."""
        plant, rows = self.plant, self.movable if rows is None else rows
        organs, skeleton, joint_limits = plant.organs, plant.skeleton, limits or plant.joint_limits
        movers = np.zeros(len(rows), MOVER)
        movers["first"], movers["end"] = np.arange(len(rows)), np.arange(len(rows)) + 1
        movers["pivot"], movers["axes"] = self.rest["origin"][rows], self.rest["axes"][rows, ::-1]
        movers["joint_limits"] = joint_limits.turn, joint_limits.pitch, joint_limits.twist
        # A blade twists along its midrib, not as a whole; an ear only spins on its stalk.
        movers["joint_limits"][organs.branch[rows] >= 0, 2] = 0
        movers["joint_limits"][organs.kind[rows] == OrganKind.EAR, 1:] = 0

        _, above, weight = skeleton.blend(organs.place[rows])
        span = skeleton.segment_length[above]
        on_twig = (organs.bearer[rows] < 0) & (organs.branch[rows] < 0) & (span > 0)
        if not self.may_lean and not joint_limits.plumb:
            twig = unit(skeleton.position[above] - skeleton.position[skeleton.below[above]])
            room = np.stack([weight - SEGMENT_END, 1 - weight - SEGMENT_END], axis=1)
            movers["axes"][on_twig, 0] = twig[on_twig]
            radius_change = skeleton.radius[above] - skeleton.radius[skeleton.below[above]]
            radius = skeleton.at(organs.place[rows], skeleton.radius)
            movers["taper"][on_twig] = radius_change[on_twig] / (radius * span)[on_twig]
            movers["slide"][on_twig] = np.clip(room * span[:, None], 0, joint_limits.slide)[on_twig]
        return Search.of(
            self.scene, self.rest if rest is None else rest, movers, rows, self.crowding
        )

    def move_organs(
        self, search: Search, active: Ints, moves: Floats, tolerated: int
    ) -> Iterator[None]:
        """Run an organ search. A bent blade that moves again is straightened."""
        yield from search.run(active, moves, tolerated)
        self.flex[self.movable[active[search.movers["moved"][active]]]] = 0

    def flex_blades(self, bodies: Ints, angles: Floats, moves: Floats) -> Iterator[None]:
        """Bend and twist the flexible blades among `bodies` by `angles`, and try the moves."""
        active = ints(
            np.flatnonzero(np.isin(self.movable, bodies) & flexible(self.plant)[self.movable])
        )
        if not len(active):
            return
        rows, shapes = self.movable[active], self.plant.shapes
        blades = flexed(self.plant, rows, np.tile(angles, (len(rows), 1)))
        triangle, start = gather(shapes.triangle_start, self.plant.organs.shape[rows])
        rest = self.rest.copy()
        self.scene, rest["shape"][rows] = self.scene.with_blades(
            blades.vertices, shapes.triangles[triangle], blades.vertex_start, start
        )
        search = self.organ_search(rest)
        yield from search.run(active, moves, 0)
        self.flex[rows[search.movers["moved"][active]]] = angles

    def lean_shoots(self, bodies: Ints, rounds: list[Floats], stems_only: bool) -> Iterator[None]:
        """Lean the shoots of the bodies. If `stems_only`, their movable leaves are ignored."""
        if not len(bodies):
            return
        plant, skeleton = self.plant, self.plant.skeleton
        leaf = self.leaves()[: len(plant.organs)]
        root = self.root[ints(np.ceil(plant.organs.place))]
        stems_first = ints(np.argsort(leaf, kind="stable"))
        roots, order, start = grouped(root[stems_first])
        members = stems_first[order]
        movers = np.zeros(len(roots), MOVER)
        movers["first"], movers["end"], movers["axes"] = start[:-1], start[1:], _UPRIGHT_AXES
        movers["pivot"] = skeleton.position[roots] + np.outer(self.rise[roots], (0, 0, 1))
        spare = np.maximum(plant.joint_limits.lean - self.leaned[roots], 0)
        movers["joint_limits"][:, 1:] = spare[:, None]
        movers["slide"][:, 1] = FOOT_RADII * skeleton.radius[roots] * spare

        search = Search.of(self.scene, self.scene.bodies.copy(), movers, members, self.crowding)
        # A shoot that is all leaves keeps them, or the whole mover would count as removed.
        search.states["removed"][: len(leaf)] = stems_only & leaf & np.isin(root, root[~leaf])
        active = ints(np.setdiff1d(search.states["mover"][bodies], -1))  # Obstacles have none.
        for number, moves in enumerate(rounds):
            yield from search.run(active, moves, min(number, 1))
            active = search.unresolved(active)
            if not len(active):
                break

        self._keep_leans(roots, movers, search.states["mover"])

    def _keep_leans(self, roots: Ints, movers: Records, shoot: Ints) -> None:
        """Record the leans that were made, and carry each body's rest pose with its `shoot`."""
        move, spare = movers["applied"], movers["joint_limits"][:, 1]
        tilt = rotations((1, 0, 0), move[:, 1] * spare) @ rotations((0, 1, 0), move[:, 2] * spare)
        rise = move[:, 3] * movers["slide"][:, 1]
        arm = self.rest["origin"] - movers["pivot"][shoot]
        self.rest["origin"] += np.einsum("bij,bj->bi", tilt[shoot], arm) - arm
        self.rest["origin"][:, 2] += rise[shoot]
        self.rest["axes"] = self.rest["axes"] @ tilt[shoot].transpose(0, 2, 1)
        self.tilt[roots] = tilt @ self.tilt[roots]
        self.rise[roots] += rise
        self.leaned[roots] += move[:, 3] * spare

    def leaves(self) -> Flags:
        """(bodies,) which are movable leaves."""
        leaf = np.zeros(len(self.rest), bool)
        leaf[self.movable] = self.plant.organs.kind[self.movable] != OrganKind.EAR
        return leaf

    def shoots(self) -> Flags:
        """(bodies,) which are movable and sit on wood, so that another twig could bear them."""
        organs, shoot = self.plant.organs, np.zeros(len(self.rest), bool)
        shoot[self.movable] = ((organs.bearer < 0) & (organs.branch < 0))[self.movable]
        return shoot & self.plant.skeleton.is_wood.any()

    def result(self) -> Plant:
        """The plant with its organs, its blades' shapes and its skeleton as the bodies now are."""
        plant, bodies = self.plant, self.scene.bodies[: len(self.plant.organs)]
        size = (bodies["scale"] / plant.organs.scale) ** 2
        organs = replace(
            plant.organs,
            scale=floats(bodies["scale"]),
            area=plant.organs.area * size,
            mass=plant.organs.mass * size,
            origin=floats(bodies["origin"]),
            rotation=floats(bodies["axes"].transpose(0, 2, 1)),
            place=self._places(),
            joint_radius=bodies["joint_reach"] / JOINT_RADII,
        )
        position, vertices = self._leaned_nodes(), plant.shapes.vertices

        # Midribs pass through their organs' own frames, where they may be bent.
        ribbed = ints(np.flatnonzero(organs.branch >= 0))
        local, node, start = midribs(plant, ribbed)
        position[node] = local
        bent = ints(np.flatnonzero(self.flex.any(axis=1)))
        if len(bent):
            blades, vertices = flexed(plant, bent, self.flex[bent]), vertices.copy()
            vertices[blades.vertex], position[blades.node] = blades.vertices, blades.nodes
        row = ribbed[owners(start)]
        turned = np.einsum("nij,nj->ni", organs.rotation[row], position[node])
        position[node] = organs.origin[row] + turned

        skeleton = replace(plant.skeleton, position=position)
        shapes = replace(plant.shapes, vertices=vertices)
        return replace(plant, skeleton=skeleton, shapes=shapes, organs=organs)

    def _leaned_nodes(self) -> Floats:
        skeleton = self.plant.skeleton
        position = skeleton.position.copy()
        node = np.flatnonzero((self.leaned[self.root] > 0) & (skeleton.parent >= 0))
        root = self.root[node]
        arm = position[node] - position[root]
        position[node] = position[root] + np.einsum("nij,nj->ni", self.tilt[root], arm)
        position[node, 2] += self.rise[root]
        return position

    def _places(self) -> Floats:
        """Each organ's place, after any slide along its twig."""
        skeleton, place = self.plant.skeleton, self.plant.organs.place
        below, above, _ = skeleton.blend(place)
        twig = skeleton.position[above] - skeleton.position[below]
        shift = (self.scene.bodies["origin"] - self.rest["origin"])[: len(place)]
        slid = (shift * twig).sum(axis=1) / np.maximum(np.square(twig).sum(axis=1), 1e-300)
        return floats(place + np.where(np.abs(slid) > SEGMENT_END / 2, slid, 0))
