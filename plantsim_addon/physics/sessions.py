"""What the viewport tools do, without their events and drawing.

A session never changes a plant. It hides it and shows a stand-in, so leaving restores it exactly.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats, floats, ints
from ...core.base.progress import Steps, finish, within
from ...core.encode.takes.bodies import MOST_PLANT_POSES
from ...core.encode.takes.rims import Rims
from ...core.mesh.skin import Binding, skin
from ...core.mesh.splitting import Split, split
from ...core.motion.effects.events import Saw
from ...core.motion.physics.parameters import STRONG_PULL
from ...core.motion.physics.take import Take
from ...core.motion.physics.world import World
from ...core.pipeline.simulation import SimulationParameters
from ...core.plant.plant import Plant
from ...core.warmup import jobs
from ..blender import current, meshes
from . import bakes, pieces, simulation, subjects
from .pointing import Handles, View
from .subjects import Subject
from .timeline import Script

LONGEST_TAKE = 120.0  # s
_STILL = 2e-4  # of a plant's size each second. Slower than this, there is nothing to see or keep.
_LEAFY = 0.5  # of a shoot's reach, within which the mouse is on its leaves


class StandIns:
    """One object for each plant, in its place."""

    def __init__(self, plants: Sequence[Subject]) -> None:
        self._plants, self.objects = plants, dict[int, Any]()
        sources = [plant.source for plant in plants]
        tokens = {bakes.token_of(source) for source in sources}
        earlier = [c for c in bakes.collections(current.scene()) if bakes.token_of(c) in tokens]
        self._hidden = [each for each in (*sources, *earlier) if not each.hide_viewport]
        self._selected = list(current.view_layer().objects.selected)

    def show(self, index: int, mesh: Split) -> None:
        plant = self._plants[index]
        pieces.remove(self.objects.pop(index, None))
        made = pieces.new_piece(plant, f"{plant.source.name} (Live)", mesh, np.zeros(3))
        made.matrix_world = (plant.specimen.matrix.T * [*[1 / current.metres()] * 3, 1]).tolist()
        current.scene().collection.objects.link(made)
        made.select_set(False)
        made.hide_viewport = False
        made.add_rest_position_attribute = False  # Its motion is no applied transform.
        if (space := getattr(bpy.context, "space_data", None)) and getattr(space, "local_view", 0):
            current.view_layer().update()
            made.local_view_set(space, True)
        self.objects[index] = made
        for each in self._hidden:
            each.hide_viewport = True

    def close(self) -> None:
        while self.objects:
            pieces.remove(self.objects.popitem()[1])
        for each in self._hidden:
            each.hide_viewport = False
        current.view_layer().update()
        for each in self._selected:
            each.select_set(True)


class Handling:
    """A simulation that the user pulls and cuts. All that moves is recorded."""

    def __init__(
        self, plants: Sequence[Subject], world: World, script: Script, chosen: SimulationParameters
    ) -> None:
        self._plants, self._script, self._parameters = plants, script, chosen
        self._size = float(np.ptp(world.wood.rest, axis=0).max())
        self._leaves = [_leaves(plant.specimen.plant) for plant in plants]
        self._room = min(LONGEST_TAKE * world.fps, MOST_PLANT_POSES // len(world.wood))
        self._skins: dict[int, tuple[Rims, Binding]] = {}
        self._stand_ins = StandIns(plants)
        self.force = STRONG_PULL
        self.held: int | None = None
        self._moving, self._quiet = False, 0
        self._begin(world)

    @classmethod
    def starting(cls, targets: Sequence[Any], chosen: SimulationParameters) -> Steps[Handling]:
        plants = yield from within(subjects.reading(bakes.plants_of(targets)), 0, 0.8)
        world, script = yield from within(simulation.staging(plants, chosen, timed=False), 0.8, 1)
        jobs.physics()  # so that no kernel is left to load at the first cut
        return cls(plants, world, script, chosen)

    @property
    def seconds(self) -> float:
        """Recorded so far."""
        return (len(self.take) - 1) / self.world.fps

    @property
    def is_full(self) -> bool:
        return len(self.take) >= self._room

    @property
    def has_changes(self) -> bool:
        return len(self.take) > 1

    def open(self) -> None:
        self._draw()

    def close(self) -> None:
        self._stand_ins.close()

    def restart(self) -> None:
        was = self.world
        self._begin(World(was.wood.specimens, was.parameters, was.fps, was.ground, was.effects))
        self._draw()

    def under(self, view: View, spot: Floats) -> int | None:
        world, wood = self.world, self.world.wood
        parts = [Handles(world.tails(), world.position, wood.radius, ints(range(len(wood))))]
        for index, (centre, _, radius, node) in enumerate(self._leaves):
            matrix, poses = wood.specimens[index].matrix, world.poses(index)[node]
            posed = np.einsum("nij,nj->ni", poses[..., :3], centre) + poses[..., 3]
            posed = posed @ matrix[:3, :3].T + matrix[:3, 3]
            scale = np.linalg.norm(matrix[:3, 0])
            parts.append(Handles(posed, posed, radius * scale, node + wood.start[index]))
        return Handles(*map(np.concatenate, zip(*parts, strict=True))).under(view, spot)

    def grab(self, view: View, spot: Floats) -> bool:
        node = self.under(view, spot)
        if node is not None:
            self.held = node + int(self.world.wood.parent[node] < 0)  # A root cannot move.
            self.target = self.world.position[self.held].copy()
            self._offset = view.project(self.target[None])[0][0] - spot
        return node is not None

    def drag(self, view: View, spot: Floats) -> None:
        depth = float(view.project(self.target[None])[1][0])
        self.target = view.unproject((spot + self._offset)[None], depth)[0]

    def release(self) -> None:
        self.held = None

    def stroke(self, view: View, spots: Sequence[Floats]) -> int:
        """Cut under a stroke, felling the way that it goes. Returns the number of cuts."""
        world, before = self.world, len(self.world.cuts)
        Saw(
            world.frame, view.sheet(floats(spots), world.position), view.heading(floats(spots))
        ).act(world)
        if len(world.cuts) > before:
            self._moving, self._quiet = True, 0
        return len(world.cuts) - before

    def step(self) -> bool:
        """Go on by a frame, unless all is at rest. Whether anything moved."""
        world = self.world
        if self.held is not None:
            world.pull(self.held, self.target, self.force)
        elif not self._moving:
            return False
        world.advance()
        if not self.is_full:
            self.take.keep()
        # A branch also stands still at the end of each swing, so rest takes a while to be sure of.
        quick = np.abs(world.velocity).max() > _STILL * self._size or self.held is not None
        self._quiet = 0 if quick else self._quiet + 1
        self._moving = self._quiet < world.fps
        self._draw()
        return True

    def keeping(self) -> Steps[Any]:
        """Bake the take, and lengthen the scene if it is too short for it."""
        baked = yield from simulation.baking(
            self.take, self._plants, self._script, self._parameters
        )
        scene = current.scene()
        scene.frame_end = max(scene.frame_end, scene.frame_start + len(self.take) - 1)
        return baked

    def _begin(self, world: World) -> None:
        self.world, self.take = world, Take(world)
        self.target, self._offset = np.zeros(3), np.zeros(2)
        self.held, self._moving = None, False

    def _draw(self) -> None:
        for index, plant in enumerate(self._plants):
            rims = Rims.of(self.world, index)
            if index not in self._skins or self._skins[index][0].cuts != rims.cuts:
                mesh = finish(split(rims.skeleton, plant.mesh.polygons, rims.cuts))
                self._stand_ins.show(index, mesh)
                self._skins[index] = rims, rims.bind(mesh)
            moved = skin(
                self._skins[index][1], rims.poses(self.world.poses(index), self.world.frame)
            )
            data = self._stand_ins.objects[index].data
            meshes.write(data, "position", "FLOAT_VECTOR", "POINT", moved)
            data.update_tag()


def _leaves(plant: Plant) -> Handles:
    """A ball for each instanced shoot, at rest in the plant's own space."""
    shapes, organs = plant.shapes, plant.organs
    rows = np.flatnonzero(shapes.instanced[organs.shape])
    points = np.split(shapes.vertices, shapes.vertex_start[1:-1]) if len(rows) else []
    middle = floats([each.mean(axis=0) for each in points]).reshape(-1, 3)[organs.shape[rows]]
    reach = floats([np.ptp(each, axis=0).mean() / 2 for each in points])[organs.shape[rows]]
    arm = np.einsum("nij,nj->ni", organs.rotation[rows], middle) * organs.scale[rows, None]
    centre = organs.origin[rows] + arm
    return Handles(
        centre, centre, _LEAFY * reach * organs.scale[rows], ints(np.ceil(organs.place[rows]))
    )
