"""Turns the scene's events into a ground and effects for the solver."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...core.base.arrays import Floats, Ints, Singles, floats, singles, unit
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.motion.effects.air import Wind
from ...core.motion.effects.debris import Debris, Throw
from ...core.motion.effects.events import Obstacle, Saw, Tug
from ...core.motion.effects.fire import Fire, Ignition
from ...core.motion.effects.rain import Rain
from ...core.motion.physics.ground import Ground
from ...core.motion.physics.wood import Specimen
from ...core.motion.physics.world import Effect, World
from ...core.pipeline.simulation import SimulationParameters
from ..blender import checks, current, meshes
from ..blender.sampling import sampling
from ..growing import sources
from ..wind import control
from . import events

MOST_OBSTACLE_VERTICES = 60_000_000  # summed over the frames on which they change shape: 720 MB
_GROUND_REACH = 2.5  # plant heights beyond the plants, within which the ground's shape is known


@dataclass(eq=False)
class Script:
    """All that happens in a simulation."""

    ground: Ground | None
    effects: list[Effect]
    fire: Fire | None = None
    rain: Rain | None = None
    debris: Debris | None = None
    models: list[Any] = field(default_factory=list)  # for each throw, the user's object or None


class _State(NamedTuple):
    """An event at one frame."""

    matrix: Floats
    size: float  # m, of an empty as it is drawn
    values: Any
    vertices: Singles | None  # in its own frame
    triangles: Ints | None

    @property
    def location(self) -> Floats:
        return floats(self.matrix[:3, 3])

    def corners(self) -> Floats:
        assert self.vertices is not None
        return floats((self.vertices @ self.matrix[:3, :3].T + self.location)[self.triangles])


def reading(
    specimens: Sequence[Specimen], parameters: SimulationParameters, *, timed: bool = True
) -> Steps[Script]:
    """Unless `timed`, only the ground, the obstacles and the wind, as they are at the start."""
    scene = current.scene()
    current.view_layer().update()
    frames = range(scene.frame_start, scene.frame_end + 1 if timed else scene.frame_start + 1)
    found = [e for e in events.in_scene() if timed or events.kind_of(e) in events.ROLES]
    tracks = yield from within(_tracks(found, frames), 0, 0.8)
    wind = yield from within(_wind(specimens, frames, parameters.physics_seed), 0.8, 1)

    def of_kind(kind: str) -> dict[Any, list[_State]]:
        return {event: track for event, track in tracks.items() if events.kind_of(event) == kind}

    def moments(kind: str) -> dict[Any, tuple[int, _State]]:
        """The events that happen once, and within the shot."""
        when = {e: max(t[0].values.frame - frames.start, 0) for e, t in of_kind(kind).items()}
        return {e: (step, tracks[e][step]) for e, step in when.items() if step < len(frames) - 1}

    script = Script(_ground(specimens, [track[0] for track in of_kind("ground").values()]), [])
    rate = sum(
        floats([_is_on(s, frame) * s.values.rate for s, frame in zip(track, frames, strict=True)])
        for track in of_kind("rain").values()
    )
    if np.any(rate):
        script.rain = Rain(floats(rate), parameters.rain, parameters.physics_seed, wind)
    if lit := [_ignition(event, *moment) for event, moment in moments("ignition").items()]:
        script.fire = Fire(lit, parameters.fire, parameters.physics_seed, script.rain)
    if thrown := moments("debris"):
        script.debris = Debris([_throw(*moment) for moment in thrown.values()])
        script.models = [
            next((child for child in event.children if child.type in sources.SURFACES), None)
            for event in thrown
        ]
    script.effects += filter(None, (wind, script.rain, script.fire, script.debris))
    for step, cut in moments("cut").values():
        script.effects.append(Saw(step, cut.corners(), floats(cut.matrix[:3, 0])))
    script.effects += [_Grab(track, frames) for track in of_kind("tug").values()]
    script.effects += [Obstacle(partial(_corners, track)) for track in of_kind("obstacle").values()]
    return script


def _tracks(found: list[Any], frames: range) -> Steps[dict[Any, list[_State]]]:
    for event in found:
        if (
            event.rigid_body
            and event.rigid_body.type == "ACTIVE"
            and not event.rigid_body.kinematic
        ):
            raise PlantSimError(f"{event.name!r} is a rigid body; bake it to keyframes first")
    tracks: dict[Any, list[_State]] = {event: [] for event in found}
    stored = 0

    def read(index: int, posed: Any) -> None:
        nonlocal stored
        event = found[index]
        kind, track = events.kind_of(event), tracks[event]
        checks.require_finite_transform(posed)
        matrix = current.in_metres(posed.matrix_world)
        vertices: Any
        triangles: Any
        vertices, triangles = track[-1][-2:] if track else (None, None)
        if kind == "obstacle" or (kind in ("cut", "ground") and not track):
            now, faces = _surface(posed)
            if not (track and np.array_equal(now, vertices)):
                vertices, stored = now, stored + len(now)
            if not (track and np.array_equal(faces, triangles)):
                triangles, stored = faces, stored + len(faces)
            if stored > MOST_OBSTACLE_VERTICES:
                raise PlantSimError(
                    f"the obstacle {event.name!r} is too detailed; use a simpler one"
                )
        size = float(np.linalg.norm(matrix[:3, :3], axis=0).max() * posed.empty_display_size)
        track.append(_State(matrix, size, events.values_of(posed), vertices, triangles))

    yield from sampling(found, frames, read)
    return tracks


def _surface(posed: Any) -> tuple[Singles, Ints]:
    if posed.type not in sources.SURFACES:
        raise PlantSimError(f"{posed.name!r} is not a mesh")
    mesh = posed.to_mesh()
    try:
        if mesh is None or not len(mesh.polygons):
            return np.zeros((0, 3), np.float32), np.zeros((0, 3), np.int32)
        vertices = singles(meshes.positions(mesh))
        if not np.isfinite(vertices).all():
            raise PlantSimError(f"{posed.name!r} has coordinates that are not finite")
        return vertices, meshes.triangles(mesh)[0]
    finally:
        posed.to_mesh_clear()


def _wind(specimens: Sequence[Specimen], frames: range, seed: int) -> Steps[Wind | None]:
    control_object = control.find_wind(current.scene())
    if control_object is None:
        return None
    blowing: list[tuple[float, float]] = []
    yield from sampling(
        [control_object], frames, lambda _, w: blowing.append(control.speed_and_direction(w))
    )
    speed, direction = map(floats, zip(*blowing, strict=True))
    return Wind(speed, direction, specimens[0].motion.wind_gusts, seed) if speed.any() else None


def _ground(specimens: Sequence[Specimen], states: list[_State]) -> Ground | None:
    if not states:
        return None
    nodes = np.concatenate(
        [
            each.plant.skeleton.position @ each.matrix[:3, :3].T + each.matrix[:3, 3]
            for each in specimens
        ]
    )
    low, high = nodes.min(axis=0), nodes.max(axis=0)
    reach = (high - low)[:2].max() / 2 + _GROUND_REACH * (high - low)[2]
    corners = np.concatenate([state.corners() for state in states])
    return Ground.of_triangles(corners, (low + high) / 2, reach)


def _is_on(state: _State, frame: int) -> bool:
    return bool(state.values.start_frame <= frame <= state.values.end_frame)


def _ignition(event: Any, step: int, state: _State) -> Ignition:
    if not state.size:
        raise PlantSimError(f"{event.name!r} has no size; scale it up")
    return Ignition(step, state.location, state.size)


def _throw(step: int, state: _State) -> Throw:
    values = state.values
    velocity = values.speed * unit(state.matrix[:3, 2])
    return Throw(step, state.location, velocity, values.radius, values.mass, values.bounce)


def _corners(track: list[_State], step: int) -> Floats:
    return track[min(step, len(track) - 1)].corners()


class _Grab:
    """A tug that chooses its wood when it takes hold, wherever that has moved or fallen to."""

    def __init__(self, track: list[_State], frames: range) -> None:
        self._track, self._node = track, -1
        self._holding = np.array([_is_on(*each) for each in zip(track, frames, strict=True)])
        self._path = self._targets = floats([state.location for state in track])

    def act(self, world: World) -> None:
        step = world.frame
        if not self._holding[step]:
            self._node = -1
            return
        if self._node < 0:
            distance = np.linalg.norm(world.position - self._path[step], axis=1)
            distance[world.wood.parent < 0] = np.inf
            within_reach = distance <= max(self._track[step].size, distance.min())
            self._node = int(np.argmax(world.wood.radius * within_reach))
            self._targets = self._path + (world.position[self._node] - self._path[step])
        Tug(self._node, self._targets, self._holding, self._track[step].values.force).act(world)
