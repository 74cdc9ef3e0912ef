"""From plants and the scene's events to a bake, as jobs that write to Blender only at their end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats, floats
from ...core.base.indices import spread_out
from ...core.base.progress import Progress, Steps, within
from ...core.encode.takes.bodies import Body, bake, require_bakeable
from ...core.encode.takes.shoots import Shoots
from ...core.motion.physics.take import Take, run
from ...core.motion.physics.world import Effect, World
from ...core.pipeline.simulation import SimulationParameters
from ...core.spatial.extents import outermost
from ..blender import current, sampling
from . import bakes, burning, debris, pieces, rainfall, subjects, timeline
from .subjects import Subject
from .timeline import Script

_LEAF_ROOM, _FLAME_ROOM = 0.03, 0.25  # of the height: beside any plant, and above a burning one


def simulating(
    targets: Sequence[Any], parameters: SimulationParameters, effects: Iterable[Effect] = ()
) -> Steps[Any]:
    """Simulate the scene's frames, and return the bake's collection."""
    scene = current.scene()
    frames = scene.frame_end - scene.frame_start + 1
    plants = yield from within(subjects.reading(bakes.plants_of(targets), timed=True), 0, 0.1)
    for plant in plants:
        require_bakeable(len(plant.specimen.plant.skeleton), frames)
    world, script = yield from within(staging(plants, parameters), 0.1, 0.15)
    world.effects += effects
    take = yield from within(run(world, frames), 0.15, 0.75)
    return (yield from within(baking(take, plants, script, parameters), 0.75, 1))


def staging(
    plants: Sequence[Subject], parameters: SimulationParameters, *, timed: bool = True
) -> Steps[tuple[World, Script]]:
    specimens = [plant.specimen for plant in plants]
    script = yield from timeline.reading(specimens, parameters, timed=timed)
    yield Progress("Weighing the wood", 1)
    return World(
        specimens, parameters.physics, current.fps(), script.ground, script.effects
    ), script


def baking(
    take: Take, plants: Sequence[Subject], script: Script, parameters: SimulationParameters
) -> Steps[Any]:
    bodies: list[tuple[int, Body]] = []
    for index, plant in enumerate(plants):
        share = 0.7 / len(plants)
        shoots = Shoots.of(plant.specimen.plant, plant.mesh)
        steps = bake(take, index, plant.mesh.polygons, parameters.bake, shoots)
        found = yield from within(steps, share * index, share * (index + 1))
        bodies += [(index, body) for body in found if len(body.mesh.part)]
    fill = partial(_filling, take, plants, bodies, script)
    sources, thrown = [plant.source for plant in plants], [*filter(None, script.models)]
    writing = bakes.writing(sources, thrown, _report(take, bodies, script), fill)
    return (yield from within(writing, 0.7, 1))


def _filling(
    take: Take,
    plants: Sequence[Subject],
    bodies: list[tuple[int, Body]],
    script: Script,
    collection: Any,
) -> Steps[None]:
    first, made, counts = current.scene().frame_start, [], [0] * len(plants)
    for done, (index, body) in enumerate(bodies):
        source, loose = plants[index].source, body.loose_from is not None
        counts[index] += loose
        name = f"{source.name} Piece {counts[index]}" if loose else f"{source.name} Rooted"
        steps = pieces.baked_piece(plants[index], name, body, first)
        piece = yield from within(steps, done / len(bodies), (done + 1) / len(bodies))
        collection.objects.link(piece)
        made.append(
            burning.PlacedPiece(piece, body.mesh.polygons.place + take.world.wood.start[index])
        )
        yield Progress("Writing", (done + 1) / len(bodies))
    bakes.set_reach(collection, _reach(take, script) / current.metres())
    if script.fire or script.rain:
        burning.show(made, collection, script.fire, script.rain, first)
        yield Progress("Writing", 1)
    if script.rain:
        rainfall.show(script.rain, collection, first)
    if script.debris:
        with sampling.enabled([*filter(None, script.models)]):  # An earlier bake has hidden them.
            current.view_layer().update()
            debris.show(script.debris, collection, script.models, first)
    if current.metres() != 1:
        _scale_to_units(collection)


def _scale_to_units(collection: Any) -> None:
    """A bake is in metres, and one parent fits it into the scene."""
    objects: Any = bpy.data.objects
    parent = objects.new("Metres", None)
    parent.scale = [1 / current.metres()] * 3
    for each in collection.objects:
        if each.type != "LIGHT":
            each.parent = parent
            each.matrix_parent_inverse.identity()
    collection.objects.link(parent)


def _reach(take: Take, script: Script) -> Floats:
    """The farthest nodes in each of a cube's directions, at some frames, and room for flames."""
    poses = (take.position(frame) for frame in spread_out(len(take), 24))
    points = np.concatenate([outermost(pose) for pose in poses])
    leaves = _LEAF_ROOM * np.ptp(points[:, 2]) * floats([1, 1, 0])
    points = np.r_[points - leaves, points + leaves]
    flames = _FLAME_ROOM * np.ptp(points[:, 2]) if script.fire else 0
    return floats(np.r_[points, points + floats([0, 0, flames])])


def _report(take: Take, bodies: list[tuple[int, Body]], script: Script) -> dict[str, Any]:
    world = take.world
    report: dict[str, Any] = {
        "frames": len(take),
        "nodes": len(world.wood),
        "mass_kg": float(np.sum(world.wood.wood_mass + world.wood.leaf_mass)),
        "cuts": sum(not cut.snapped for cut in take.cuts),
        "snaps": sum(cut.snapped for cut in take.cuts),
        "bodies": len(bodies),
        "keys": max(body.weights.shape[1] for _, body in bodies),
        "error_m": max(body.error for _, body in bodies),
    }
    if script.rain:
        report["rain"] = {"most_mm_per_h": float(np.max(script.rain.rate))}
    effects = {"fire": script.fire, "debris": script.debris}
    return report | {name: effect.report for name, effect in effects.items() if effect}
